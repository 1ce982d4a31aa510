//! Files that the tasks of a cluster write.
//!
//! Each attempt at a task publishes to a hidden folder of its own. The driver then adopts the files of the attempts
//! that it has accepted, and publishes them as one machine would its own. The other attempts go with the hidden folder.

use super::{Files, guard::SUCCESS, locked};
use crate::{Error, Result};

/// Where an attempt publishes. It is a level down, since a write locks and tidies the folder above its own.
pub(crate) fn attempt_path(attempts: &str, attempt: &str) -> String {
    format!("{attempts}/{attempt}/files")
}

impl Files {
    /// Makes ready for tasks to write the rows. [`adopt`](Self::adopt) must follow.
    pub fn for_tasks(self) -> Result<Files> {
        if self.partitioning.is_flat() {
            locked(&self.adopted).insert(String::new());
            self.stage.check(&self.replaced())?;
        }
        Ok(self)
    }

    pub(crate) fn attempts(&self) -> String {
        self.stage.attempts()
    }

    /// Takes in the files of these attempts. They are named so that they read back in this order.
    pub fn adopt(&self, attempts: &[String]) -> Result<()> {
        if attempts.is_empty() && self.partitioning.is_flat() {
            return self.output("").map(drop);
        }
        let paths: Vec<_> = attempts.iter().map(|attempt| attempt_path(&self.attempts(), attempt)).collect();
        let (now, id, extension) =
            (jiff::Timestamp::now().as_microsecond(), self.stage.id(), self.encoding.extension());
        let mut whole = 0;
        self.stage.adopt(&paths, &mut |attempt, relative| {
            if relative == SUCCESS {
                whole += 1;
                return None;
            }
            let folder = &relative[..relative.rfind('/').map_or(0, |slash| slash + 1)];
            locked(&self.adopted).insert(folder.to_owned());
            Some(format!("{folder}part-{now}-{attempt:06}-{id}.{extension}"))
        })?;
        if whole == attempts.len() {
            return Ok(());
        }
        let error = Error::new("TASK_WRITE_FAILED", "the driver cannot see the files that the executors wrote");
        Err(error.with_help("write to a store, or to a folder that has the same path on every machine"))
    }
}

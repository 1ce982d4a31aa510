//! Writes a statement's rows to files, which appear whole or not at all.

mod guard;
mod partition;
mod stage;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

pub use stage::abandon;

use self::{partition::Partitioned, stage::Stage};
use crate::{
    Column, Context, Error, Lane, Options, Result, Sink, Worker,
    datetime::Zone,
    exec::locked,
    output::{Encoding, Format, Output},
    scan::local_path,
};

/// What a write makes of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One file, in place of any that is there.
    File,
    /// New files in a folder, beside those that are there.
    Append,
    /// New files in a folder, in place of those of the same partitions, or of all if there are no partition columns.
    Overwrite,
}

/// Files that are being written. Dropping this leaves the path as it was.
pub struct Files {
    context: Context,
    layout: Layout,
    encoding: Arc<dyn Encoding>,
    partitioning: partition::Scheme,
    /// By the partition's folder, which is empty if there are no partition columns.
    outputs: Mutex<HashMap<String, Arc<dyn Output>>>,
    stage: Stage,
}

impl Files {
    /// `partition_by` has positions in `columns`. The option `path` says where to write.
    pub fn create(
        context: &Context,
        format: Format,
        columns: &[Column],
        partition_by: &[usize],
        options: &Options,
        zone: &Zone,
        layout: Layout,
    ) -> Result<Files> {
        let partitioning = partition::Scheme::new(columns, partition_by, zone)?;
        let encoding = format(&partitioning.stored_columns(), options, zone)?;
        let path = options.get("path").filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| Error::new("INVALID_EMPTY_LOCATION", "a write needs a path"))?;
        let stage = Stage::beside(Path::new(local_path(path)?), layout == Layout::File)?;
        let files =
            Files { context: context.clone(), layout, encoding, partitioning, outputs: Mutex::default(), stage };
        if partition_by.is_empty() {
            // A result with no rows still has its file, and a folder that may not be replaced is refused at once.
            files.output("")?;
            files.check_replaced()?;
        }
        Ok(files)
    }

    /// Completes the files, and puts them at the path.
    pub fn publish(self) -> Result<()> {
        locked(&self.outputs).values().try_for_each(|output| output.close())?;
        let _one_at_a_time = self.stage.lock_target()?;
        let replaced = self.check_replaced()?;
        self.stage.publish(&replaced)
    }

    /// What publishing would replace, if it may.
    fn check_replaced(&self) -> Result<Vec<PathBuf>> {
        if self.layout == Layout::Append {
            return Ok(Vec::new());
        }
        let target = self.stage.target();
        guard::not_read(target, &self.context.inputs().paths())?;
        if self.layout == Layout::File {
            return Ok(Vec::new());
        }
        let replaced: Vec<_> = locked(&self.outputs).keys().map(|folder| target.join(folder)).collect();
        replaced.iter().try_for_each(|folder| guard::only_written_files(folder))?;
        Ok(replaced)
    }

    fn output(&self, folder: &str) -> Result<Arc<dyn Output>> {
        let mut outputs = locked(&self.outputs);
        if let Some(known) = outputs.get(folder) {
            return Ok(known.clone());
        }
        // The time in the name makes appended files read back in the order that they were written.
        let name = format!(
            "part-{}-{}.{}",
            jiff::Timestamp::now().as_microsecond(),
            self.stage.id(),
            self.encoding.extension()
        );
        let output = self.encoding.clone().start(self.stage.create(&Path::new(folder).join(name))?)?;
        outputs.insert(folder.to_owned(), output.clone());
        Ok(output)
    }
}

impl Sink for Files {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        match locked(&self.outputs).get("") {
            Some(only) => Output::lane(only.clone(), worker),
            None => Box::new(Partitioned::new(
                &self.partitioning,
                Box::new(|folder| Ok(Output::lane(self.output(folder)?, worker))),
            )),
        }
    }
}

#[cold]
fn trouble(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| Error::new("TASK_WRITE_FAILED", format!("{} could not be written: {error}", path.display()))
}

//! Writes a statement's rows to files, which appear whole or not at all.

mod attempts;
mod copies;
mod disk;
mod guard;
mod partition;
mod scratch;
mod upload;

use std::{
    collections::{HashMap, HashSet},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

pub(crate) use self::attempts::attempt_path;
use self::{disk::Disk, partition::Partitioned, upload::Uploads};
use crate::{
    Column, Context, Error, Lane, Options, Result, Sink, Worker,
    datetime::Zone,
    exec::locked,
    output::{Encoding, Format, Output},
    scan::table_log,
    store::Location,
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

/// Where new files wait until they are published: on disk, or on a store.
trait Stage: Send + Sync {
    /// Letters and digits that no other write has.
    fn id(&self) -> &str;

    /// A new file at this path below the target, or the target itself if that is one file.
    fn create(&self, relative: &str) -> Result<Box<dyn Write + Send>>;

    /// Fails if publishing would destroy what it may not.
    fn check(&self, replaced: &Replaced) -> Result<()>;

    /// Checks again, and puts the new files at the target.
    fn publish(&self, replaced: &Replaced) -> Result<()>;

    /// The path of a hidden folder that other machines may write below. It goes with the stage.
    fn attempts(&self) -> String;

    /// Makes new files of those in some folders below that one.
    fn adopt(&self, folders: &[String], rename: &mut Rename) -> Result<()>;
}

/// Takes the position of a folder and a file's path in it, and gives its path below the target if it is wanted.
type Rename<'a> = dyn FnMut(usize, &str) -> Option<String> + 'a;

/// What a write takes the place of.
#[derive(Default)]
struct Replaced {
    /// The folders whose files go, below the target. Each is empty, or ends in `/`.
    folders: Vec<String>,
    /// What the statement reads, of which the target may hold nothing.
    read: Vec<PathBuf>,
}

/// Removes all that has been written and not published, and then calls `exit`.
pub fn abandon<T>(exit: impl FnOnce() -> T) -> T {
    let folders = scratch::hold();
    crate::store::abandon();
    folders.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    exit()
}

/// Files that are being written. Dropping this leaves the path as it was.
pub struct Files {
    context: Context,
    layout: Layout,
    encoding: Arc<dyn Encoding>,
    partitioning: partition::Scheme,
    /// By the partition's folder, which is empty if there are no partition columns.
    outputs: Mutex<HashMap<String, Arc<dyn Output>>>,
    /// The partitions that tasks have written.
    adopted: Mutex<HashSet<String>>,
    stage: Box<dyn Stage>,
}

impl Files {
    /// `partition_by` has positions in `columns`. The option `path` says where to write. Next comes
    /// [`for_rows`](Self::for_rows) or [`for_tasks`](Self::for_tasks).
    pub fn new(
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
        let single = layout == Layout::File;
        let location = Location::of(path)?;
        if !single {
            table_log::check_write(&location)?;
        }
        let stage: Box<dyn Stage> = match location {
            Location::Local(path) => Box::new(Disk::beside(&path, single)?),
            Location::Remote(url) => Box::new(Uploads::to(url, single, &context.settings().temp_folder())?),
        };
        if !partitioning.is_flat() {
            (context.settings().before_churn)(context);
        }
        let (outputs, adopted) = Default::default();
        Ok(Files { context: context.clone(), layout, encoding, partitioning, outputs, adopted, stage })
    }

    /// Makes ready for this process to write the rows.
    pub fn for_rows(self) -> Result<Files> {
        if self.partitioning.is_flat() {
            // A result with no rows still has its file, and a folder that may not be replaced is refused at once.
            self.output("")?;
            self.stage.check(&self.replaced())?;
        }
        Ok(self)
    }

    /// Completes the files, and puts them at the path.
    pub fn publish(self) -> Result<()> {
        let outputs: Vec<_> = locked(&self.outputs).values().cloned().collect();
        self.context.pipeline(outputs.len(), &|worker| {
            while let Some(output) = worker.next_piece()?.and_then(|piece| outputs.get(piece as usize)) {
                output.close()?;
            }
            Ok(())
        })?;
        self.stage.publish(&self.replaced())
    }

    fn replaced(&self) -> Replaced {
        let read = self.context.inputs().paths();
        match self.layout {
            Layout::Append => Replaced::default(),
            Layout::File => Replaced { folders: Vec::new(), read },
            Layout::Overwrite => Replaced {
                folders: locked(&self.outputs).keys().chain(&*locked(&self.adopted)).cloned().collect(),
                read,
            },
        }
    }

    fn output(&self, folder: &str) -> Result<Arc<dyn Output>> {
        let mut outputs = locked(&self.outputs);
        if let Some(known) = outputs.get(folder) {
            return Ok(known.clone());
        }
        // The time in the name makes appended files read back in the order that they were written.
        let name = format!(
            "{folder}part-{}-{}.{}",
            jiff::Timestamp::now().as_microsecond(),
            self.stage.id(),
            self.encoding.extension()
        );
        let output = self.encoding.clone().start(self.stage.create(&name)?)?;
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

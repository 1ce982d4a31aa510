//! Bytes that are set aside: in memory while the budget lasts, and then in a file.

use std::{
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{Context, Error, Result, exec::Reservation};

/// One operator's chunks. Its file is made on first use, private and without a name, so it is gone after any exit.
pub struct Spill {
    context: Context,
    file: OnceLock<Result<File>>,
    end: AtomicU64,
}

/// Bytes that a [`Spill`] keeps.
pub enum Chunk {
    InMemory { bytes: Box<[u8]>, _held: Reservation },
    OnDisk { offset: u64, length: usize },
}

impl Chunk {
    /// Keeps `bytes` in memory, whatever the budget.
    pub fn in_memory(context: &Context, bytes: &[u8]) -> Chunk {
        Chunk::InMemory { bytes: bytes.into(), _held: context.memory().reserve(bytes.len()) }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Chunk::InMemory { bytes, .. } => bytes.len(),
            Chunk::OnDisk { length, .. } => *length,
        }
    }

    /// The bytes, if they are in memory.
    pub fn resident(&self) -> Option<&[u8]> {
        if let Chunk::InMemory { bytes, .. } = self { Some(bytes) } else { None }
    }
}

impl Spill {
    pub fn new(context: &Context) -> Spill {
        Spill { context: context.clone(), file: OnceLock::new(), end: AtomicU64::new(0) }
    }

    pub fn keep(&self, bytes: &[u8]) -> Result<Chunk> {
        // These can never be moved out again, so they leave as much room to the operators that come after.
        let memory = self.context.memory();
        if memory.has_room_for(bytes.len() + memory.limit() / 3) {
            Ok(Chunk::in_memory(&self.context, bytes))
        } else {
            self.write(bytes)
        }
    }

    /// Keeps `bytes` in the file, whatever the budget.
    pub fn write(&self, bytes: &[u8]) -> Result<Chunk> {
        Ok(Chunk::OnDisk { offset: self.append(bytes)?, length: bytes.len() })
    }

    /// Adds `bytes` to the file, and gives their offset.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        let offset = self.end.fetch_add(bytes.len() as u64, Relaxed);
        self.file()?.write_all_at(bytes, offset).map_err(|cause| self.failure(&cause))?;
        Ok(offset)
    }

    /// The bytes of one of this spill's chunks, read into `buffer` if need be.
    pub fn read<'a>(&self, chunk: &'a Chunk, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match *chunk {
            Chunk::InMemory { ref bytes, .. } => Ok(bytes),
            Chunk::OnDisk { offset, length } => {
                buffer.resize(length, 0);
                self.file()?.read_exact_at(buffer, offset).map_err(|cause| self.failure(&cause))?;
                Ok(buffer)
            }
        }
    }

    fn file(&self) -> Result<&File> {
        let made = self.file.get_or_init(|| tempfile::tempfile_in(self.folder()).map_err(|cause| self.failure(&cause)));
        made.as_ref().map_err(Clone::clone)
    }

    fn folder(&self) -> PathBuf {
        self.context.settings().temp_dir.clone().unwrap_or_else(std::env::temp_dir)
    }

    fn failure(&self, cause: &io::Error) -> Error {
        Error::new("SPILL_FAILED", format!("cannot use a temporary file in {}: {cause}", self.folder().display()))
            .with_help("choose another folder with --temp-dir, or raise --memory-limit")
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::Settings;

    fn spill_in(folder: PathBuf) -> Spill {
        Spill::new(&Context::new(Settings { memory_limit: Some(0), temp_dir: Some(folder), ..Settings::default() }))
    }

    #[test]
    fn the_file_has_no_name_to_open_or_to_leave_behind() {
        let folder = tempfile::tempdir().unwrap();
        let spill = spill_in(folder.path().into());
        let chunk = spill.keep(b"rows").unwrap();
        let file = spill.file().unwrap().metadata().unwrap();
        assert_eq!((file.len(), file.nlink()), (4, 0));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        assert_eq!(spill.read(&chunk, &mut Vec::new()).unwrap(), b"rows");
    }

    #[test]
    fn a_folder_that_is_missing_is_named() {
        let error = spill_in(tempfile::tempdir().unwrap().path().join("missing")).keep(b"rows").err().unwrap();
        assert!(error.message().contains("missing"), "{error}");
    }
}

//! Bytes that are set aside: in memory while the budget lasts, and then in a file.

use std::{
    fs::File,
    io,
    ops::Range,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{
        Mutex, OnceLock,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Release},
        },
    },
};

use crate::{
    Context, Error, Result,
    exec::{Reservation, locked},
};

/// Threads that write to one file take turns in the kernel, so there are up to this many.
const FILES: usize = 4;

/// The bits of an offset above these number its file.
const OFFSET_BITS: u32 = 56;

/// The kernel takes a few large writes in much less time than many small ones.
const LARGEST_WRITE: usize = 256 << 10;

/// One operator's chunks.
pub struct Spill {
    context: Context,
    outlets: Box<[Outlet; FILES]>,
}

/// A file that is made on first use, private and without a name, so it is gone after any exit.
#[derive(Default)]
struct Outlet {
    file: OnceLock<Result<File>>,
    written: AtomicU64,
    /// What follows the bytes that are written.
    pending: Mutex<Vec<u8>>,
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

    /// Its offsets, if it is on disk.
    pub(super) fn extent(&self) -> Option<Range<u64>> {
        if let &Chunk::OnDisk { offset, length } = self { Some(offset..offset + length as u64) } else { None }
    }

    /// The bytes, if they are in memory.
    pub fn resident(&self) -> Option<&[u8]> {
        if let Chunk::InMemory { bytes, .. } = self { Some(bytes) } else { None }
    }
}

impl Spill {
    pub fn new(context: &Context) -> Spill {
        Spill { context: context.clone(), outlets: Default::default() }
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

    /// Adds `bytes` to a file, and gives their offset.
    pub fn append(&self, mut bytes: &[u8]) -> Result<u64> {
        let free = self.outlets.iter().enumerate().find_map(|(at, outlet)| Some((at, outlet.pending.try_lock().ok()?)));
        let (number, mut pending) = free.unwrap_or_else(|| {
            let number = bytes.len() % FILES;
            (number, locked(&self.outlets[number].pending))
        });
        let outlet = &self.outlets[number];
        self.file(outlet)?;
        let offset = outlet.written.load(Acquire) + pending.len() as u64;
        let size = (self.context.working_memory() / 16).next_power_of_two().min(LARGEST_WRITE);
        while let Some((filling, rest)) = bytes.split_at_checked(size - pending.len()) {
            pending.extend_from_slice(filling);
            let outcome = self.write_out(outlet, &pending);
            pending.truncate(if outcome.is_ok() { 0 } else { size - filling.len() });
            bytes = outcome.map(|()| rest)?;
        }
        let room = size - pending.len();
        pending.reserve_exact(room);
        pending.extend_from_slice(bytes);
        Ok((number as u64) << OFFSET_BITS | offset)
    }

    /// The bytes of one of this spill's chunks, read into `buffer` if need be.
    pub fn read<'a>(&self, chunk: &'a Chunk, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        self.read_range(chunk, 0..chunk.len(), buffer)
    }

    /// As [`read`](Self::read), for some of the bytes.
    pub(super) fn read_range<'a>(
        &self,
        chunk: &'a Chunk,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        match *chunk {
            Chunk::InMemory { ref bytes, .. } => Ok(&bytes[range]),
            Chunk::OnDisk { offset, .. } => {
                buffer.resize(range.len(), 0);
                self.read_at(offset + range.start as u64, buffer).map(|()| &buffer[..])
            }
        }
    }

    /// The bytes of `chunks`, end to end. `buffer` never shrinks, so it is seldom filled with zeros first.
    pub(super) fn read_all<'a, 'c>(
        &self,
        chunks: impl Iterator<Item = &'c Chunk> + Clone,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let (length, mut at) = (chunks.clone().map(Chunk::len).sum(), 0);
        if buffer.len() < length {
            // Freed first, so that the two are never held together.
            *buffer = Vec::new();
            *buffer = vec![0; length + length / 16];
        }
        for chunk in chunks {
            let place = &mut buffer[at..at + chunk.len()];
            match *chunk {
                Chunk::InMemory { ref bytes, .. } => place.copy_from_slice(bytes),
                Chunk::OnDisk { offset, .. } => self.read_at(offset, place)?,
            }
            at += chunk.len();
        }
        Ok(&buffer[..length])
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let (outlet, offset) = self.place(offset);
        if offset + into.len() as u64 > outlet.written.load(Acquire) {
            let pending = &mut *locked(&outlet.pending);
            self.write_out(outlet, pending)?;
            *pending = Vec::new();
        }
        self.file(outlet)?.read_exact_at(into, offset).map_err(|cause| self.failure(&cause))
    }

    /// Puts `bytes` in the last places of `spent`, which have been read and will not be again, and then at the end.
    /// Growing the file is most of a write's cost. `take` gets the chunks that hold the bytes, in order.
    pub(super) fn write_over(
        &self,
        spent: &mut Vec<Range<u64>>,
        mut bytes: &[u8],
        take: &mut dyn FnMut(Chunk),
    ) -> Result<()> {
        while !bytes.is_empty() {
            let Some(room) = spent.pop() else { return self.write(bytes).map(take) };
            let (length, (outlet, offset)) =
                (bytes.len().min((room.end - room.start) as usize), self.place(room.start));
            self.file(outlet)?.write_all_at(&bytes[..length], offset).map_err(|cause| self.failure(&cause))?;
            take(Chunk::OnDisk { offset: room.start, length });
            spent.extend(Some(room.start + length as u64..room.end).filter(|rest| !rest.is_empty()));
            bytes = &bytes[length..];
        }
        Ok(())
    }

    fn place(&self, offset: u64) -> (&Outlet, u64) {
        (&self.outlets[(offset >> OFFSET_BITS) as usize], offset % (1 << OFFSET_BITS))
    }

    /// The caller holds the outlet's lock.
    fn write_out(&self, outlet: &Outlet, bytes: &[u8]) -> Result<()> {
        let offset = outlet.written.load(Acquire);
        self.file(outlet)?.write_all_at(bytes, offset).map_err(|cause| self.failure(&cause))?;
        outlet.written.store(offset + bytes.len() as u64, Release);
        Ok(())
    }

    fn file<'a>(&self, outlet: &'a Outlet) -> Result<&'a File> {
        let made =
            outlet.file.get_or_init(|| tempfile::tempfile_in(self.folder()).map_err(|cause| self.failure(&cause)));
        made.as_ref().map_err(Clone::clone)
    }

    fn folder(&self) -> PathBuf {
        self.context.settings().temp_folder()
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
        assert_eq!(spill.read(&chunk, &mut Vec::new()).unwrap(), b"rows");
        let file = spill.file(&spill.outlets[0]).unwrap().metadata().unwrap();
        assert_eq!((file.len(), file.nlink()), (4, 0));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_folder_that_is_missing_is_named() {
        let error = spill_in(tempfile::tempdir().unwrap().path().join("missing")).keep(b"rows").err().unwrap();
        assert!(error.message().contains("missing"), "{error}");
    }
}

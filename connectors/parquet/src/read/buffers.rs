//! Memory for pages, which serves one after another. A new buffer would have to be filled with zeros first.

use std::{
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

use bytes::Bytes;
use sparkql_runtime::exec::locked;

/// The spare bytes that are kept for each thread.
const MOST_SPARE: usize = 4 << 20;

pub(super) struct Buffers {
    /// Each with the thread that has it in its cache. The one that was freed last is last.
    spare: Mutex<Vec<(ThreadId, Vec<u8>)>>,
    most_spare: usize,
}

struct Lent {
    buffer: Vec<u8>,
    owner: Arc<Buffers>,
}

impl Buffers {
    pub fn new(threads: usize) -> Arc<Buffers> {
        Arc::new(Buffers { spare: Mutex::default(), most_spare: threads.saturating_mul(MOST_SPARE) })
    }

    /// The `length` bytes that `fill` leaves. It must write them all.
    pub fn filled<E>(
        self: &Arc<Self>,
        length: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Bytes, E> {
        let (this, mut spare) = (thread::current().id(), locked(&self.spare));
        let fitting =
            spare.iter().rposition(|(last, buffer)| *last == this && (length..=2 * length).contains(&buffer.len()));
        let buffer = fitting.map(|at| spare.remove(at).1);
        drop(spare);
        // The next page may be a little longer.
        let mut lent = Lent { buffer: buffer.unwrap_or_else(|| vec![0; length + length / 16]), owner: self.clone() };
        fill(&mut lent.buffer[..length])?;
        Ok(Bytes::from_owner(lent).slice(..length))
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        const SMALLEST_KEPT: usize = 32 << 10;
        if self.buffer.len() >= SMALLEST_KEPT {
            let mut spare = locked(&self.owner.spare);
            spare.push((thread::current().id(), std::mem::take(&mut self.buffer)));
            while spare.iter().map(|(_, buffer)| buffer.len()).sum::<usize>() > self.owner.most_spare {
                spare.remove(0);
            }
        }
    }
}

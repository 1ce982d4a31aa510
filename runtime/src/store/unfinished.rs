//! The uploads that this process has begun, so that a signal can discard their parts.

use std::{
    io,
    sync::{Arc, Mutex, Weak},
};

use super::{Pending, Store, Upload, Url};
use crate::exec::locked;

/// Empty once it is discarded, or being finished.
type Slot = Mutex<Option<Box<dyn Upload>>>;

static ALL: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

/// An [`Upload`] that [`abandon`] reaches.
pub(crate) struct Unfinished(Arc<Slot>);

pub(crate) fn abandon() {
    locked(&ALL).iter().filter_map(Weak::upgrade).for_each(|slot| Unfinished(slot).discard());
}

impl Unfinished {
    pub fn begin(store: &dyn Store, url: &Url) -> io::Result<Unfinished> {
        let (slot, mut all) = (Arc::new(Mutex::new(Some(store.create(url)?))), locked(&ALL));
        // Only as the list would grow, since there may be a great many partitions.
        if all.len() == all.capacity() {
            all.retain(|slot| slot.strong_count() > 0);
        }
        all.push(Arc::downgrade(&slot));
        Ok(Unfinished(slot))
    }

    pub fn part_size(&self) -> io::Result<usize> {
        Ok(locked(&self.0).as_ref().ok_or_else(discarded)?.part_size())
    }

    pub fn add(&self, part: Vec<u8>) -> io::Result<()> {
        locked(&self.0).as_mut().ok_or_else(discarded)?.add(part)
    }

    pub fn finish(&self, rest: Vec<u8>) -> io::Result<Pending<()>> {
        Ok(locked(&self.0).take().ok_or_else(discarded)?.finish(rest))
    }

    pub fn discard(&self) {
        *locked(&self.0) = None;
    }
}

fn discarded() -> io::Error {
    io::Error::other("the upload was given up")
}

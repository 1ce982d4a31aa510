//! The one budget that all the operators of a run draw on.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Counts the bytes that operators hold. Nothing is refused: an operator asks whether it should spill.
#[derive(Clone)]
pub struct Memory(Arc<Budget>);

struct Budget {
    limit: Option<usize>,
    held: AtomicUsize,
}

/// Bytes that count against the budget until this is dropped.
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

/// Half of what the machine has, or its container.
static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let total = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    usize::try_from(total / 2).unwrap_or(usize::MAX)
});

impl Memory {
    pub(super) fn new(limit: Option<u64>) -> Memory {
        let limit = limit.map(|limit| usize::try_from(limit).unwrap_or(usize::MAX));
        Memory(Arc::new(Budget { limit, held: AtomicUsize::new(0) }))
    }

    pub fn limit(&self) -> usize {
        self.0.limit.unwrap_or_else(|| *DEFAULT_LIMIT)
    }

    /// Whether operators may hold `bytes` more. A third of the limit is left for the buffers that they work in.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.0.held.load(Relaxed) + bytes <= self.limit() / 3 * 2
    }

    pub fn reserve(&self, bytes: usize) -> Reservation {
        self.0.held.fetch_add(bytes, Relaxed);
        Reservation { memory: self.clone(), bytes }
    }
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.memory.0.held.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}

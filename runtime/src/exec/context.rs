//! What all the pipelines of one run share.

use std::{
    num::NonZero,
    path::PathBuf,
    sync::{
        Arc, LazyLock, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use super::{Inputs, Memory, locked};
use crate::report::{MaxMalformed, Report};

/// How a run may use the machine. None of this changes a row of its result.
#[derive(Clone, Debug)]
pub struct Settings {
    pub threads: usize,
    /// Bytes that operators may hold before they spill. `None` leaves it to the machine's size.
    pub memory_limit: Option<u64>,
    /// Where spill files go. `None` is the system's folder.
    pub temp_dir: Option<PathBuf>,
    /// Bytes of a file that a thread takes at once.
    pub piece_size: usize,
    /// Past this many malformed records the run fails.
    pub max_malformed: Option<MaxMalformed>,
    /// Called before work that frees large blocks all the time, for a program that can tell its allocator.
    pub before_churn: fn(&Context),
}

pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

impl Default for Settings {
    fn default() -> Self {
        Settings {
            threads: *CORES,
            memory_limit: None,
            temp_dir: None,
            piece_size: 256 << 10,
            max_malformed: None,
            before_churn: |_| {},
        }
    }
}

impl Settings {
    pub fn temp_folder(&self) -> PathBuf {
        self.temp_dir.clone().unwrap_or_else(std::env::temp_dir)
    }
}

/// One run of a program. A clone is the same run.
#[derive(Clone)]
pub struct Context(Arc<Run>);

struct Run {
    settings: Settings,
    memory: Memory,
    inputs: Inputs,
    report: Mutex<Report>,
    started: i64,
    cancelled: AtomicBool,
    pieces_so_far: AtomicU64,
}

impl Context {
    pub fn new(settings: Settings) -> Context {
        Context::resumed(settings, jiff::Timestamp::now().as_microsecond(), 0)
    }

    /// For a task that carries on a run which began elsewhere. Its pieces are numbered from `first_piece`.
    pub(crate) fn resumed(settings: Settings, started: i64, first_piece: u64) -> Context {
        Context(Arc::new(Run {
            memory: Memory::new(settings.memory_limit),
            settings,
            inputs: Inputs::default(),
            report: Mutex::default(),
            started,
            cancelled: AtomicBool::new(false),
            pieces_so_far: AtomicU64::new(first_piece),
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn memory(&self) -> &Memory {
        &self.0.memory
    }

    pub fn inputs(&self) -> &Inputs {
        &self.0.inputs
    }

    /// What the run has found in its input so far.
    pub fn report(&self) -> Report {
        self.report_mut().clone()
    }

    pub(crate) fn report_mut(&self) -> MutexGuard<'_, Report> {
        locked(&self.0.report)
    }

    /// The bytes that one thread may use for an operator's buffers, which are not counted in [`memory`](Self::memory).
    pub fn working_memory(&self) -> usize {
        (self.memory().limit() / 4 / self.settings().threads.max(1)).max(16 << 10)
    }

    /// When the run began, as a timestamp: the one value of `current_timestamp()`.
    pub fn started(&self) -> i64 {
        self.0.started
    }

    /// Makes each pipeline end with [`Error::cancelled`](crate::Error::cancelled) at its next piece.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// The pieces of the pipelines that have ended.
    pub(crate) fn pieces_so_far(&self) -> &AtomicU64 {
        &self.0.pieces_so_far
    }
}

//! What a task sends.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use xxhash_rust::xxh64::xxh64;

use super::{
    Cell, Cells, Route,
    message::{Kind, Label, Orders, Origin, Summary, digest},
    wire::Wire,
};
use crate::{
    Result,
    exec::locked,
    operator::Rows,
    row::{Key, Writer},
};

/// The bytes that a lane holds for all destinations together, if that leaves each cell a fair size.
const HELD: usize = 16 << 20;
const SMALLEST_CELL: usize = 32 << 10;
const LARGEST_CELL: usize = 128 << 10;
/// The bytes that wait for the driver at one destination, before the next is used.
const WAITING_TOGETHER: u64 = 8 << 20;

pub struct Post {
    origin: Origin,
    route: Route,
    tasks: u32,
    partitions: u32,
    allowance: u64,
    rows: AtomicU64,
    outbox: Mutex<Outbox>,
}

struct Outbox {
    cells: Box<dyn Cells>,
    sent: u32,
    for_driver: u64,
    digest: u64,
    waiting: BTreeMap<u32, u64>,
}

/// One pipeline's end of an exchange.
pub struct SendLane<'a> {
    post: &'a Post,
    key: Key,
    /// One for each destination if rows go by key, and else only one.
    buffers: Vec<Rows>,
    current: usize,
    cell_size: usize,
}

impl Post {
    pub fn new(cells: Box<dyn Cells>, origin: Origin, route: Route, orders: &Orders) -> Post {
        let Orders { tasks, partitions, allowance, .. } = *orders;
        let outbox = Mutex::new(Outbox { cells, sent: 0, for_driver: 0, digest: 0, waiting: BTreeMap::new() });
        Post { origin, route, tasks, partitions, allowance, rows: AtomicU64::new(0), outbox }
    }

    pub fn lane(&self) -> SendLane<'_> {
        let count = if self.route == Route::ByKey { self.partitions as usize } else { 1 };
        let (buffers, cell_size) = ((0..count).map(|_| Rows::default()).collect(), HELD / count);
        let cell_size = cell_size.clamp(SMALLEST_CELL, LARGEST_CELL);
        SendLane { post: self, key: Key::default(), buffers, current: 0, cell_size }
    }

    /// A task has one thread.
    #[inline]
    pub fn count_row(&self) {
        self.rows.store(self.rows.load(Relaxed) + 1, Relaxed);
    }

    pub fn to_driver(&self, kind: Kind, contents: &[u8]) -> Result<()> {
        let outbox = &mut *locked(&self.outbox);
        outbox.for_driver += contents.len() as u64;
        outbox.digest += digest(contents);
        let mut destination = self.partitions;
        if outbox.for_driver > self.allowance {
            destination = (self.origin.task + (outbox.for_driver / WAITING_TOGETHER) as u32) % self.partitions;
            *outbox.waiting.entry(destination).or_default() += contents.len() as u64;
        }
        self.send(outbox, kind, destination, true, contents)
    }

    pub fn close(&self, summary: Summary) -> Result<()> {
        let outbox = &mut *locked(&self.outbox);
        if let Some(failure) = &summary.failure {
            let failure = failure.to_bytes();
            for (to, is_for_driver) in (0..self.partitions).flat_map(|to| [(to, false), (to, true)]) {
                self.send(outbox, Kind::Failure, to, is_for_driver, &failure)?;
            }
        }
        let waiting = outbox.waiting.clone().into_iter().collect();
        let summary = Summary { rows: self.rows.load(Relaxed), waiting, digest: outbox.digest, ..summary };
        self.send(outbox, Kind::Summary, self.partitions, true, &summary.to_bytes())?;
        outbox.cells.finish()
    }

    fn send_rows(&self, buffer: usize, rows: &[u8]) -> Result<()> {
        let destination = match self.route {
            Route::ByKey => buffer as u64,
            Route::InOrder | Route::ToOne => {
                u64::from(self.origin.task) * u64::from(self.partitions) / u64::from(self.tasks)
            }
            Route::ToAll | Route::ToFiles => return self.to_driver(Kind::Rows, rows),
        };
        self.send(&mut locked(&self.outbox), Kind::Rows, destination as u32, false, rows)
    }

    fn send(&self, outbox: &mut Outbox, kind: Kind, to: u32, is_for_driver: bool, contents: &[u8]) -> Result<()> {
        outbox.sent += 1;
        let bytes = Label { kind, origin: self.origin, number: outbox.sent }.seal(contents);
        outbox.cells.add(Cell { destination: to.cast_signed(), is_for_driver, bytes })
    }
}

impl SendLane<'_> {
    /// Starts the key of a row that goes by key.
    #[inline]
    pub fn key(&mut self) -> &mut Key {
        self.key.clear();
        &mut self.key
    }

    /// Starts a row, which [`push`](Self::push) ends.
    pub fn row(&mut self) -> &mut Writer {
        if self.buffers.len() > 1 {
            // Not the tables' hash: the keys that reach one task must still be spread over its tables.
            let hash = xxh64(self.key.words().as_flattened(), 0);
            self.current = (((hash >> 32) * self.buffers.len() as u64) >> 32) as usize;
        }
        self.buffers[self.current].begin()
    }

    pub fn push(&mut self) -> Result<()> {
        let rows = &mut self.buffers[self.current];
        rows.end()?;
        self.post.count_row();
        if rows.len() >= self.cell_size {
            self.post.send_rows(self.current, rows.bytes())?;
            rows.clear();
        }
        Ok(())
    }

    #[inline]
    pub fn end_block(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        let mut filled = self.buffers.iter().enumerate().filter(|(_, rows)| rows.len() > 0);
        filled.try_for_each(|(buffer, rows)| self.post.send_rows(buffer, rows.bytes()))
    }
}

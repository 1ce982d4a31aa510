//! The threads of a pipeline: who has which piece, whose turn it is, and which error counts.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use super::{Context, context::CORES, locked};
use crate::{Error, Result};

/// One thread of a pipeline.
pub struct Worker {
    context: Context,
    crew: Arc<Crew>,
    piece: Cell<Option<u64>>,
    position: Cell<u64>,
    has_turn: Cell<bool>,
    /// Whether a piece may turn out not to be wanted.
    may_stop: Cell<bool>,
    put_off: RefCell<PutOff>,
    chore: Cell<Option<Task>>,
}

type Task = Box<dyn FnOnce() -> Result<()> + Send>;

/// What waits for one piece's turn, and the bytes that it holds.
#[derive(Default)]
struct PutOff {
    tasks: Vec<Task>,
    bytes: usize,
}

impl PutOff {
    fn run(self) -> Result<()> {
        self.tasks.into_iter().try_for_each(|task| task())
    }
}

/// Past this many bytes that wait for their turn, threads wait with them.
const MOST_PUT_OFF: usize = 12 << 20;

#[derive(Default)]
struct Crew {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    next_piece: u64,
    /// The pieces that have not ended, in order.
    running: Vec<u64>,
    /// Those of them that their threads have left. Whoever ends the piece before one does its tasks.
    left: HashMap<u64, PutOff>,
    left_bytes: usize,
    /// The failure that comes first in the input, with its piece.
    failure: Option<(u64, Error)>,
    /// The last piece that is wanted.
    stopped: Option<u64>,
}

impl State {
    fn has_failed_before(&self, piece: u64) -> bool {
        self.failure.as_ref().is_some_and(|&(failed, _)| failed < piece)
    }
}

/// Generated code for a wide or deep query has large frames until it is optimised.
pub const STACK_SIZE: usize = 16 << 20;

/// Threads that all the runs in the process have started beside their callers.
static HELPERS: AtomicUsize = AtomicUsize::new(0);

impl Context {
    /// Calls `body` on up to `pieces` threads, this one among them. Of several errors, the first in the input counts.
    pub fn pipeline(&self, pieces: usize, body: &(dyn Fn(&Worker) -> Result<()> + Sync)) -> Result<()> {
        let crew = Arc::new(Crew::default());
        let work = || {
            let worker = Worker::new(self, crew.clone());
            if let Err(error) = body(&worker) {
                worker.fail(error);
            }
        };
        let threads = self.settings().threads;
        thread::scope(|scope| {
            let permits = (1..threads.min(pieces)).map_while(|_| Permit::take(threads.max(*CORES)));
            for permit in permits {
                // If the system has no thread to give, the others do its share.
                let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || {
                    let _permit = permit;
                    work();
                });
            }
            work();
        });
        let mut state = crew.state();
        self.pieces_so_far().fetch_add(state.next_piece, Relaxed);
        state.failure.take().map_or(Ok(()), |(_, error)| Err(error))
    }
}

struct Permit;

impl Permit {
    fn take(most: usize) -> Option<Permit> {
        HELPERS.fetch_update(Relaxed, Relaxed, |taken| (taken < most).then_some(taken + 1)).ok().map(|_| Permit)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        HELPERS.fetch_sub(1, Relaxed);
    }
}

impl Crew {
    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}

impl Worker {
    fn new(context: &Context, crew: Arc<Crew>) -> Worker {
        let (piece, position, has_turn, may_stop, put_off, chore) = Default::default();
        Worker { context: context.clone(), crew, piece, position, has_turn, may_stop, put_off, chore }
    }

    /// For what is computed between pipelines, such as a reader's options.
    pub fn alone(context: &Context) -> Worker {
        Worker::new(context, Arc::default())
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Ends this thread's piece and claims the next: 0, 1, 2 and so on across the pipeline's threads, until the source
    /// finds that it has no such piece. `None` after [`stop`](Self::stop).
    pub fn next_piece(&self) -> Result<Option<u64>> {
        self.leave_piece()?;
        let mut state = self.crew.state();
        if state.failure.is_some() || self.context.is_cancelled() {
            return Err(Error::cancelled());
        }
        if state.stopped.is_some() {
            return Ok(None);
        }
        let piece = state.next_piece;
        state.next_piece += 1;
        state.running.push(piece);
        self.piece.set(Some(piece));
        self.position.set((self.context.pieces_so_far().load(Relaxed) + piece) << 32);
        Ok(Some(piece))
    }

    /// A number for the current row that grows with the input's order, whichever thread asks, and across pipelines.
    #[inline]
    pub fn next_position(&self) -> u64 {
        self.position.replace(self.position.get() + 1)
    }

    /// Waits until all earlier pieces have ended. It is then this thread's turn until it claims another piece.
    pub fn wait_for_turn(&self) -> Result<()> {
        let Some(piece) = self.piece.get() else { return Ok(()) };
        let waited = self.crew.changed.wait_while(self.crew.state(), |state| state.running.first() != Some(&piece));
        if waited.unwrap_or_else(PoisonError::into_inner).has_failed_before(piece) || self.is_past_stop() {
            return Err(Error::cancelled());
        }
        self.has_turn.set(true);
        self.put_off.take().run()
    }

    /// As [`wait_for_turn`](Self::wait_for_turn), but quick enough for each row.
    #[inline]
    pub(super) fn keep_turn(&self) -> Result<()> {
        if self.has_turn.get() { Ok(()) } else { self.wait_for_turn() }
    }

    /// Has `task` done in this piece's turn, perhaps later and by another thread, so that this one need not wait.
    /// `bytes` is the memory that the task holds.
    pub fn in_turn(&self, bytes: usize, task: Task) -> Result<()> {
        let Some(piece) = self.piece.get() else { return task() };
        let mut put_off = self.put_off.borrow_mut();
        put_off.tasks.push(task);
        put_off.bytes += bytes;
        let state = self.crew.state();
        let (is_turn, has_room) =
            (state.running.first() == Some(&piece), state.left_bytes + put_off.bytes < MOST_PUT_OFF);
        drop((state, put_off));
        match (is_turn, has_room) {
            (true, _) => self.wait_for_turn(),
            (false, true) => Ok(()),
            (false, false) => self.do_chore().and_then(|()| self.wait_for_turn()),
        }
    }

    /// Offers work for the next time that it would hold up no other thread. It replaces the last offer, and may never
    /// be done.
    pub fn offer_chore(&self, chore: Task) {
        self.chore.set(Some(chore));
    }

    /// The first half of [`next_piece`](Self::next_piece), which can take long. A source that claims pieces under a
    /// lock calls this before it takes the lock.
    pub fn leave_piece(&self) -> Result<()> {
        self.end_piece();
        self.do_chore()
    }

    fn do_chore(&self) -> Result<()> {
        self.chore.take().map_or(Ok(()), |chore| chore())
    }

    /// Runs `read`, which may call [`stop`](Self::stop). Threads read ahead, but what they meet past the stop is as if
    /// it had not been read: no error, and no part of the report.
    pub fn until_stopped(&self, read: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.may_stop.set(true);
        let (outcome, turn) = (read(), self.keep_turn());
        if self.is_past_stop() {
            self.end_piece();
            return Ok(());
        }
        outcome.and(turn)
    }

    /// Tells the source that no rows after this piece's are wanted.
    pub fn stop(&self) {
        let (stopped, piece) = (&mut self.crew.state().stopped, self.piece.get().unwrap_or(u64::MAX));
        *stopped = Some(stopped.map_or(piece, |last| last.min(piece)));
    }

    fn is_past_stop(&self) -> bool {
        self.may_stop.get() && self.crew.state().stopped.is_some_and(|last| Some(last) < self.piece.get())
    }

    /// For a source, before it reports on its piece: fails if the piece is past a stop.
    pub(crate) fn confirm_piece(&self) -> Result<()> {
        if self.may_stop.get() { self.keep_turn() } else { Ok(()) }
    }

    /// For a source whose piece has many blocks: whether to go on to the next one.
    pub fn wants_more(&self) -> Result<bool> {
        let state = self.crew.state();
        let overtaken = state.failure.as_ref().is_some_and(|&(failed, _)| Some(failed) < self.piece.get());
        if overtaken || self.context.is_cancelled() { Err(Error::cancelled()) } else { Ok(state.stopped.is_none()) }
    }

    fn end_piece(&self) {
        let Some(piece) = self.piece.take() else { return };
        self.has_turn.set(false);
        let (put_off, mut state) = (self.put_off.take(), self.crew.state());
        if put_off.tasks.is_empty() {
            state.running.retain(|&running| running != piece);
        } else {
            state.left_bytes += put_off.bytes;
            state.left.insert(piece, put_off);
        }
        while let Some(&first) = state.running.first()
            && let Some(put_off) = state.left.remove(&first)
        {
            let bytes = put_off.bytes;
            if !state.has_failed_before(first) {
                drop(state);
                self.piece.set(Some(first));
                put_off.run().unwrap_or_else(|error| self.fail(error));
                self.piece.set(None);
                state = self.crew.state();
            }
            state.left_bytes -= bytes;
            state.running.remove(0);
        }
        // Waking costs a system call, and only a thread with a piece can be waiting.
        if !state.running.is_empty() {
            self.crew.changed.notify_all();
        }
    }

    fn fail(&self, error: Error) {
        let piece = self.piece.get().unwrap_or(u64::MAX);
        let mut state = self.crew.state();
        let rank = |piece, error: &Error| (error.is_cancelled(), piece);
        if state.failure.as_ref().is_none_or(|(failed, first)| rank(piece, &error) < rank(*failed, first)) {
            state.failure = Some((piece, error));
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if thread::panicking() {
            self.fail(Error::cancelled());
        }
        self.end_piece();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    fn each_piece(pieces: u64, visit: impl Fn(&Worker, u64) -> Result<()> + Sync) -> Result<()> {
        Context::new(Settings { threads: 4, ..Settings::default() }).pipeline(usize::MAX, &|worker| {
            while let Some(piece) = worker.next_piece()?.filter(|&piece| piece < pieces) {
                visit(worker, piece)?;
            }
            Ok(())
        })
    }

    #[test]
    fn turns_keep_the_order_of_pieces() {
        let seen = Mutex::new(Vec::new());
        each_piece(500, |worker, piece| worker.wait_for_turn().map(|()| seen.lock().unwrap().push(piece))).unwrap();
        assert_eq!(seen.into_inner().unwrap(), Vec::from_iter(0..500));
    }

    #[test]
    fn tasks_keep_the_order_of_pieces_up_to_the_first_that_fails() {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let outcome = each_piece(2000, |worker, piece| {
            // Some pieces have no task, and some hold so much that their threads wait.
            (0..piece % 3).try_for_each(|part| {
                let seen = seen.clone();
                let task = move || {
                    seen.lock().unwrap().push((piece, part));
                    if piece < 1501 { Ok(()) } else { Err(Error::new("FAILED", piece.to_string())) }
                };
                worker.in_turn(if piece % 50 == 1 { MOST_PUT_OFF } else { 1 }, Box::new(task))
            })
        });
        assert_eq!(outcome.unwrap_err().message(), "1501");
        let expected = (0..=1501).flat_map(|piece| (0..piece % 3).map(move |part| (piece, part)));
        assert_eq!(*seen.lock().unwrap(), Vec::from_iter(expected));
    }

    #[test]
    fn nothing_past_a_stop_counts() {
        for last in 0..50 {
            let (context, seen) =
                (Context::new(Settings { threads: 4, ..Settings::default() }), Mutex::new(Vec::new()));
            let read = |worker: &Worker| {
                while let Some(piece) = worker.next_piece()? {
                    if piece > last + 1 {
                        return Err(Error::new("FAILED", "too far"));
                    }
                    if piece == last {
                        worker.wait_for_turn().map(|()| worker.stop())?;
                    }
                    worker.confirm_piece().map(|()| seen.lock().unwrap().push(piece))?;
                }
                Ok(())
            };
            context.pipeline(usize::MAX, &|worker| worker.until_stopped(&mut || read(worker))).unwrap();
            assert_eq!(seen.into_inner().unwrap(), Vec::from_iter(0..=last));
        }
    }

    #[test]
    fn the_first_error_in_the_input_counts() {
        for _ in 0..50 {
            let outcome = each_piece(100, |_, piece| match piece {
                ..20 => Ok(()),
                _ => Err(Error::new("FAILED", piece.to_string())),
            });
            assert_eq!(outcome.unwrap_err().message(), "20");
        }
    }
}

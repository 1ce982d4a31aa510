//! One stage on one share.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    io::{BufWriter, Read, Write},
    sync::{Arc, Mutex, OnceLock, atomic::Ordering::Relaxed},
};

use super::{
    Head, Job, SendLane, Stage,
    inbox::Inbox,
    message::{Assignment, Kind, Label, Orders, Origin, Summary, cluster_failure},
    post::Post,
    wire::Wire,
};
use crate::{
    Arena, Context, Error, List, Options, Result, Settings,
    exec::{CORES, Range, locked},
    function::math::random,
    operator::Stored,
    row::{self, Reader},
    scan::share,
    write::attempt_path,
};

/// The numbers that all the pieces of an exchange's stages share. A row's position is one of them and 32 bits more.
const PIECES: u64 = 1 << 31;

/// Failures that another machine, or another moment, may not have.
const PASSING: [&str; 4] = ["FAILED_READ_FILE", "TASK_WRITE_FAILED", "SPILL_FAILED", "CLUSTER_FAILED"];

pub struct Task {
    orders: Orders,
    number: u32,
    context: Context,
    inbox: Mutex<Inbox>,
    post: Arc<Post>,
    attempt: OnceLock<String>,
}

/// Runs the task that `input` describes. The driver is told of a failure. It is given here too if it may pass.
pub fn work(job: &Job, input: &mut dyn Read, output: Box<dyn Write + Send>) -> Result<()> {
    let (mut output, mut orders, mut task) = (Some(output), None, None);
    let mut failure = Ok(());
    job.framing.read(input, &mut |cell| {
        let (label, contents) = Label::open(cell)?;
        match (label.kind, &task) {
            (Kind::Orders, _) => orders = Some(Orders::from_bytes(contents)),
            (Kind::Assignment, _) => {
                let (orders, output) = orders.take().zip(output.take()).ok_or_else(out_of_order)?;
                task = Some(Task::new(job, orders, Assignment::from_bytes(contents), output)?);
            }
            (_, Some((task, accepted))) if accepted.contains(&label.origin) && failure.is_ok() => {
                failure = match label.kind {
                    Kind::Failure => Err(Error::from_bytes(contents).without_place()),
                    _ => locked(&task.inbox).add(label, contents),
                };
            }
            (_, Some(_)) => {}
            (_, None) => return Err(out_of_order()),
        }
        Ok(())
    })?;
    let (task, _) = task.ok_or_else(out_of_order)?;
    let outcome = failure.and_then(|()| task.run(job)).and(share::flush());
    let ((began, ended), (notes, failed_fast)) = (share::bounds(), task.context.report().remarks());
    let (attempt, failure) = (task.attempt.get().cloned(), outcome.clone().err());
    task.post.close(Summary { began, ended, notes, failed_fast, attempt, failure, ..Summary::default() })?;
    outcome.or_else(|error| if PASSING.contains(&error.condition()) { Err(error) } else { Ok(()) })
}

fn out_of_order() -> Error {
    cluster_failure("a task was not told what to do")
}

impl Task {
    /// The task, and the origins whose cells count.
    fn new(job: &Job, orders: Orders, own: Assignment, out: Box<dyn Write + Send>) -> Result<(Task, HashSet<Origin>)> {
        let (stage, origin) = (&job.stages[orders.stage as usize], Origin { run: orders.run, task: own.task });
        let cells = job.framing.write(Box::new(BufWriter::new(out)), Head::new())?;
        let post = Arc::new(Post::new(cells, origin, stage.route, &orders));
        row::seed_hashes(orders.seed);
        random::seed_draws(orders.seed ^ (u64::from(orders.stage) << 32 | u64::from(own.task)));
        if let Some(folder) = &orders.folder {
            // A query over a store needs no such folder, and one over files says which it cannot find.
            let _ = std::env::set_current_dir(folder);
        }
        let relay = post.clone();
        share::assign(own.files, own.part, Box::new(move |tally| relay.to_driver(Kind::Tally, &tally.to_bytes())));

        // There may be a task on each of the machine's cores.
        let fair_memory = || (Context::new(Settings::default()).memory().limit() / *CORES) as u64;
        let settings = Settings {
            threads: 1,
            memory_limit: Some(orders.memory_limit.unwrap_or_else(fair_memory)),
            temp_dir: orders.temp_dir.clone(),
            max_malformed: orders.max_malformed,
            ..Settings::default()
        };
        let context = Context::resumed(settings, orders.started, pieces(job, &orders, own.task).start);
        let accepted = orders.accepted.iter().flat_map(|(_, origins)| origins).copied().collect();
        let inbox = Mutex::new(Inbox::new(&context));
        Ok((Task { orders, number: own.task, context, inbox, post, attempt: OnceLock::new() }, accepted))
    }

    fn run(&self, job: &Job) -> Result<()> {
        let (stage, arena) = (&job.stages[self.orders.stage as usize], Arena::new());
        let parameters: List = Reader::new(&self.orders.parameters.bytes).get(&arena);
        (stage.run)(&self.context, parameters, self)?;
        if stage.numbers_rows && self.context.pieces_so_far().load(Relaxed) > pieces(job, &self.orders, self.number).end
        {
            let error = Error::unsupported("keeping the order of so many rows in one of so many tasks");
            return Err(error.with_help("split the largest compressed files, or raise --task-size"));
        }
        Ok(())
    }

    /// The rows of an exchange that came to this task. They can be taken once.
    pub fn received(&self, exchange: u32) -> Stored {
        let origins = self.orders.accepted.iter().find(|(id, _)| *id == exchange);
        locked(&self.inbox).rows(origins.map_or(&[], |(_, origins)| origins))
    }

    pub fn lane(&self) -> SendLane<'_> {
        self.post.lane()
    }

    pub fn rows_wanted(&self) -> u64 {
        self.orders.rows_wanted.unwrap_or(u64::MAX)
    }

    pub fn share_of(&self, range: Range) -> Range {
        range.part(self.number.into(), self.orders.tasks.into())
    }

    /// Counts a row that is written to a file.
    #[inline]
    pub fn count_row(&self) {
        self.post.count_row();
    }

    /// A writer's options, with the path of a folder that only this attempt at the task has.
    pub fn redirected(&self, mut options: Options) -> Options {
        let attempt = self.attempt.get_or_init(|| format!("{}-{:016x}", self.number, RandomState::new().hash_one(())));
        options.set("path", &attempt_path(self.orders.attempts.as_deref().unwrap_or_default(), attempt));
        options
    }
}

/// The numbers for a task's pieces. They grow with the order of the exchange's rows.
fn pieces(job: &Job, orders: &Orders, task: u32) -> std::ops::Range<u64> {
    let (earlier, exchange) = (&job.stages[..orders.stage as usize], job.stages[orders.stage as usize].exchange);
    let count = |stages: &[Stage]| stages.iter().filter(|stage| stage.exchange == exchange).count() as u64;
    let of_stage = PIECES / count(job.stages);
    let of_task = of_stage / u64::from(orders.tasks);
    let first = of_stage * count(earlier) + of_task * u64::from(task);
    first..first + of_task
}

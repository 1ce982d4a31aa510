//! The driver's requests to the carrier, which is at the other end of standard input.

use std::{
    collections::{BTreeMap, HashMap},
    env,
    io::{self, BufReader, BufWriter},
    os::{fd::AsFd, unix::net::UnixStream},
};

use super::{
    Cell, Cells, Framing, Head,
    inbox::Inbox,
    message::{Assignment, Kind, Label, Orders, Origin, Summary, cluster_failure, digest},
    wire::Wire,
};
use crate::{Context, Error, Result, scan::STANDARD_INPUT};

/// The most bytes that one request fetches, unless a single destination has more.
const FETCHED_TOGETHER: u64 = 64 << 20;
const ALL_TASKS: i32 = -1;

pub struct Link {
    framing: &'static dyn Framing,
    socket: BufReader<UnixStream>,
    /// The cells that were for the driver.
    pub inbox: Inbox,
}

/// What has come from the tasks of one run, by their numbers.
#[derive(Default)]
struct Answers {
    summaries: HashMap<u32, Summary>,
    digests: HashMap<u32, u64>,
}

/// What one run is made of.
pub struct Request<'a> {
    pub orders: Orders,
    pub assignments: Vec<&'a Assignment>,
    /// The runs whose cells the tasks read.
    pub inputs: &'a [u32],
    /// The origins whose rows every task is given.
    pub copied: &'a [Origin],
}

impl Link {
    /// The link, and the number of tasks that the cluster can run at once.
    pub fn begin(context: &Context, framing: &'static dyn Framing) -> Result<(Link, u32)> {
        let socket = BufReader::new(io::stdin().as_fd().try_clone_to_owned().map_err(broken)?.into());
        // No scan may read from the link.
        context.inputs().bind(STANDARD_INPUT, io::empty());
        let mut link = Link { framing, socket, inbox: Inbox::new(context) };
        link.start(&[("verb", "begin".into())])?.finish()?;
        let cores = link.answer(&mut Answers::default())?.get("cores").and_then(|cores| cores.parse().ok());
        Ok((link, cores.unwrap_or(1).max(1)))
    }

    /// Runs the tasks, and gives their summaries. All that they sent to the driver is then in the inbox.
    pub fn run(&mut self, Request { orders, assignments, inputs, copied }: Request) -> Result<HashMap<u32, Summary>> {
        // The executors may be machines of another kind.
        let program = env::var_os("SPARKQL_TASK_PROGRAM").map_or_else(env::current_exe, |path| Ok(path.into()));
        let mut cells = self.start(&[
            ("verb", "run".into()),
            ("run", orders.run.to_string()),
            ("program", program.map_err(broken)?.to_string_lossy().into_owned()),
            ("partitions", orders.partitions.to_string()),
            ("inputs", listed(inputs)),
        ])?;
        let mut send = |destination, label: Label, contents: &[u8]| {
            cells.add(Cell { destination, is_for_driver: false, bytes: label.seal(contents) })
        };
        let label = |kind| Label { kind, origin: Origin::default(), number: 0 };
        send(ALL_TASKS, label(Kind::Orders), &orders.to_bytes())?;
        for &origin in copied {
            self.inbox.each(Kind::Rows, origin, &mut |label, rows| send(ALL_TASKS, label, rows))?;
        }
        for assignment in &assignments {
            send(assignment.task.cast_signed(), label(Kind::Assignment), &assignment.to_bytes())?;
        }
        cells.finish()?;

        let mut answers = Answers::default();
        self.answer(&mut answers)?;
        if assignments.iter().any(|assignment| !answers.summaries.contains_key(&assignment.task)) {
            return Err(cluster_failure("a task gave no answer"));
        }
        self.fetch_waiting(orders.run, &mut answers)?;
        let Answers { summaries, digests } = answers;
        if summaries.iter().any(|(task, it)| it.failure.is_none() && it.digest != *digests.get(task).unwrap_or(&0)) {
            let error = cluster_failure("a task that was run again gave other rows, or gave them in another order");
            return Err(
                error.with_help("see that the input does not change, and set --memory-limit if machines differ")
            );
        }
        Ok(summaries)
    }

    fn fetch_waiting(&mut self, run: u32, answers: &mut Answers) -> Result<()> {
        let mut waiting = BTreeMap::<u32, u64>::new();
        for &(destination, bytes) in answers.summaries.values().flat_map(|summary| &summary.waiting) {
            *waiting.entry(destination).or_default() += bytes;
        }
        while !waiting.is_empty() {
            let (mut destinations, mut size) = (Vec::new(), 0);
            while size < FETCHED_TOGETHER
                && let Some((destination, bytes)) = waiting.pop_first()
            {
                destinations.push(destination);
                size += bytes;
            }
            let head = [("verb", "fetch".into()), ("run", run.to_string()), ("destinations", listed(&destinations))];
            self.start(&head)?.finish()?;
            self.answer(answers)?;
        }
        Ok(())
    }

    fn start(&self, head: &[(&str, String)]) -> Result<Box<dyn Cells>> {
        let socket = BufWriter::new(self.socket.get_ref().try_clone().map_err(broken)?);
        self.framing
            .write(Box::new(socket), head.iter().map(|(name, value)| (name.to_string(), value.clone())).collect())
    }

    fn answer(&mut self, Answers { summaries, digests }: &mut Answers) -> Result<Head> {
        let head = self.framing.read(&mut self.socket, &mut |cell| {
            let (label, contents) = Label::open(cell)?;
            match label.kind {
                Kind::Summary => drop(summaries.insert(label.origin.task, Summary::from_bytes(contents))),
                Kind::Failure => {
                    if let Some(summary) = summaries.get_mut(&label.origin.task) {
                        summary.failure.get_or_insert_with(|| Error::from_bytes(contents));
                    }
                }
                _ => {
                    *digests.entry(label.origin.task).or_default() += digest(contents);
                    self.inbox.add(label, contents)?;
                }
            }
            Ok(())
        })?;
        head.get("error").cloned().map_or(Ok(head), |error| Err(cluster_failure(error)))
    }
}

fn listed(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
}

fn broken(error: io::Error) -> Error {
    cluster_failure(format!("the cluster cannot be reached: {error}"))
}

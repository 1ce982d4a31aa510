//! A compiled query with its arguments, and the ways to run it.

#[cfg(feature = "arrow")]
mod batches;
mod channel;
mod rows;
mod sink;

use std::{
    io, iter,
    marker::PhantomData,
    path::Path,
    sync::{Mutex, PoisonError},
};

#[cfg(feature = "arrow")]
pub use batches::Batches;
pub use rows::{RowStream, Rows};
use sparkql_runtime::{
    Arena, Column, Context, Program, Report, Result, Settings, Sink,
    datetime::Zone,
    exec::Prepared,
    function::Prepare,
    output::{self, Screen},
    report::MaxMalformed,
};

use self::sink::{PackedRows, Unpacker};
use crate::{argument::Bound, source::is_file_within, values::Struct};

/// Inputs of up to this many bytes are read sooner than a thread is started.
const TINY: u64 = 32 << 10;

/// A query that is ready to run, with rows of type `R`.
///
/// However it is run, malformed records are logged through the `log` facade as a warning with the target `sparkql`.
///
/// ```
/// let query = sparkql::sparkql!("SELECT id % 2 AS parity, count(*) AS n FROM range(9) GROUP BY 1 ORDER BY 1");
/// let rows = query.threads(2).memory_limit(64 << 20).temp_dir(std::env::temp_dir()).collect()?;
/// assert_eq!((rows[0].n, rows[1].n), (5, 4));
/// # Ok::<(), sparkql::Error>(())
/// ```
#[must_use = "a query does nothing until it is run"]
pub struct Query<R> {
    program: &'static Program,
    /// The paths that are not among the arguments. `None` if tiny inputs can give a large result.
    paths: Option<&'static [&'static str]>,
    arguments: Vec<Bound>,
    settings: Settings,
    rows: PhantomData<fn() -> R>,
}

pub fn query<R>(program: &'static Program, paths: Option<&'static [&'static str]>, arguments: Vec<Bound>) -> Query<R> {
    Query { program, paths, arguments, settings: Settings::default(), rows: PhantomData }
}

/// Stands for the rows of a `PIVOT ... IN (ANY)`. The data decides their columns, so they come only as Arrow's batches.
#[derive(Clone, Copy, Debug)]
pub enum Pivoted {}

impl<R> Query<R> {
    /// Uses at most this many threads, the one that runs the query among them. The default is one a core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads.max(1);
        self
    }

    /// Spills to disk past this many bytes. The default comes from the machine, or its container.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Spills into this folder, in place of the system's.
    pub fn temp_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.settings.temp_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Fails past this many malformed records.
    ///
    /// ```
    /// let query = sparkql::sparkql!("SELECT n FROM read_files(:path, schema => 'n INT')", path = &b"n\nx\n"[..]);
    /// assert_eq!(query.max_malformed(0).collect().unwrap_err().condition(), "TOO_MANY_MALFORMED_RECORDS");
    /// ```
    pub fn max_malformed(mut self, records: u64) -> Self {
        self.settings.max_malformed = Some(MaxMalformed::Count(records));
        self
    }

    /// Runs the query on this thread and its helpers, and gives all the rows.
    pub fn collect(self) -> Result<Vec<R>>
    where
        R: Struct + Send,
    {
        let gathered = Mutex::new((Unpacker::new(self.program), Vec::new()));
        self.start().deliver_to(&PackedRows(&|mut batch| {
            let (unpacker, rows) = &mut *gathered.lock().unwrap_or_else(PoisonError::into_inner);
            iter::from_fn(|| unpacker.next(&mut batch)).try_for_each(|row| row.map(|row| rows.push(row)))
        }))?;
        Ok(gathered.into_inner().unwrap_or_else(PoisonError::into_inner).1)
    }

    /// Starts the query, and gives its rows as they come. An error before the first row is given here. See [`Rows`].
    pub fn rows(mut self) -> Result<Rows<R>>
    where
        R: Struct,
    {
        let is_tiny = self.is_tiny();
        Rows::new(self.start(), is_tiny)
    }

    /// Starts the query, and gives its rows as Arrow's record batches. An error before the first row is given here.
    #[cfg(feature = "arrow")]
    pub fn batches(mut self) -> Result<Batches> {
        let is_tiny = self.is_tiny();
        Batches::new(self.start(), is_tiny)
    }

    /// Starts the query on a thread of its own, and gives its rows to async code. See [`RowStream`].
    pub fn stream(self) -> RowStream<R>
    where
        R: Struct,
    {
        RowStream::new(self.start())
    }

    /// Runs a script for the files that it writes, and gives its report.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let out = folder.path().join("numbers");
    /// sparkql::sparkql!("INSERT OVERWRITE DIRECTORY USING json OPTIONS (path :out) SELECT * FROM range(3)", out).execute()?;
    /// assert!(out.join("_SUCCESS").exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn execute(self) -> Result<Report> {
        let run = self.start();
        run.deliver_to(&PackedRows(&|_| Ok(()))).map(|()| run.context.report())
    }

    /// Prints the result as a table, and any report of malformed records on standard error.
    ///
    /// ```
    /// sparkql::sparkql!("SELECT 'Accra' AS capital").show()?;
    /// # Ok::<(), sparkql::Error>(())
    /// ```
    pub fn show(self) -> Result<()> {
        let (zone, run) = (Zone::prepare(self.program.zone)?, self.start());
        let outcome = run.prepared(|result| {
            let table = output::table(&result.columns(Column::new), Screen::of_stdout(), &zone);
            let table = table.start(Box::new(io::stdout()))?;
            result.deliver_to(&table).and_then(|()| table.close())
        });
        if !run.context.report().is_empty() {
            eprintln!("{}", run.context.report());
        }
        outcome
    }

    fn is_tiny(&mut self) -> bool {
        self.paths.is_some_and(|paths| paths.iter().all(|path| is_file_within(path.as_ref(), TINY)))
            && self.arguments.iter_mut().all(|argument| match argument {
                Bound::Source(_, source) => source.is_within(TINY),
                _ => true,
            })
    }

    fn start(self) -> Run {
        #[cfg(feature = "stores")]
        sparkql_stores::supply();
        let context = Context::new(self.settings);
        let arguments = self.arguments.into_iter().map(|argument| argument.lend_to(&context)).collect();
        Run { program: self.program, arguments, context }
    }
}

/// One run of a query, whatever its rows.
struct Run {
    program: &'static Program,
    arguments: Vec<Bound>,
    context: Context,
}

impl Run {
    fn deliver_to(&self, sink: &dyn Sink) -> Result<()> {
        self.prepared(|result| result.deliver_to(sink))
    }

    /// Runs the query as far as its result, and leaves the rest to `finish`.
    fn prepared(&self, finish: impl FnOnce(Prepared) -> Result<()>) -> Result<()> {
        let arena = Arena::new();
        let values = self.arguments.iter().zip(self.program.parameters).map(|(argument, parameter)| {
            argument
                .value(parameter.ty, &arena)
                .map_err(|error| error.with_note(format!("it is the value of :{}", parameter.name)))
        });
        let outcome = self.program.prepare(&self.context, arena.try_collect(values)?, &arena).and_then(finish);
        if log::log_enabled!(target: "sparkql", log::Level::Warn) && !self.context.report().is_empty() {
            log::warn!(target: "sparkql", "{}", self.context.report());
        }
        outcome
    }
}

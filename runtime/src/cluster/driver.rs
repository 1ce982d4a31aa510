//! Runs one statement's stages, and decides which tasks' results count.
//!
//! A task with a part of a file guesses where its first record starts. It is *accepted* once the task before it has
//! been, if that one ended at the same place; else it is run again from there. Only the rows, counts, files and errors
//! of accepted tasks are used, so a wrong guess costs time and changes nothing.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, RandomState},
};

use super::{
    Job, Route, Stage,
    deal::deal,
    link::{Link, Request},
    message::{Assignment, Kind, Orders, Origin, Summary},
    wire::Wire,
};
use crate::{
    Context, Result, Value,
    operator::Stored,
    row::Writer,
    scan::share::{Divisible, Mark, Tally},
    write::Files,
};

/// The bytes that all the tasks of a run may send with their summaries.
const ALLOWANCE: u64 = 32 << 20;
/// Rows that wait for the driver lie at so many destinations, or more, so that each has few enough to be fetched.
const FETCHED_PARTITIONS: u32 = 1024;
/// A scan's tasks start in waves that grow, so that an early error or a limit ends it soon.
const FIRST_WAVE_A_CORE: usize = 16;
const WAVE_GROWTH: usize = 4;

pub struct Driver<'a> {
    context: &'a Context,
    job: &'static Job,
    parameters: Writer,
    link: Link,
    cores: u32,
    seed: u64,
    runs: u32,
    exchanges: HashMap<u32, Exchange>,
    /// The folder for the attempts at writing.
    attempts: Option<String>,
}

#[derive(Default)]
struct Exchange {
    accepted: Vec<Origin>,
    is_copied: bool,
    rows_wanted: Option<u64>,
    /// The accepted attempts that wrote rows.
    written: Vec<String>,
}

/// One task of the current stage.
struct Slot {
    assignment: Assignment,
    /// Its last result, unless that has been found wrong.
    result: Option<Outcome>,
    /// Where it last said that it ended. That is most often right, even if its start was not.
    ended: Option<Mark>,
    /// Set if the task before it read past all of its part.
    is_empty: bool,
}

struct Outcome {
    origin: Origin,
    rows_wanted: Option<u64>,
    summary: Summary,
}

impl<'a> Driver<'a> {
    pub fn begin(context: &'a Context, job: &'static Job, values: &[Value]) -> Result<Driver<'a>> {
        let ((link, cores), mut parameters) = (Link::begin(context, job.framing)?, Writer::default());
        parameters.put(values);
        let (seed, exchanges) = (RandomState::new().hash_one(()), HashMap::new());
        Ok(Driver { context, job, parameters, link, cores, seed, runs: 0, exchanges, attempts: None })
    }

    /// Tells that no more of an exchange's rows are wanted than `counts` add up to.
    pub fn limit(&mut self, exchange: u32, counts: &[u64]) {
        let rows = counts.iter().fold(0, |sum: u64, &count| sum.saturating_add(count));
        self.exchanges.entry(exchange).or_default().rows_wanted = Some(if counts[0] == 0 { 0 } else { rows });
    }

    /// Makes the stages that write do so on behalf of `files`.
    pub fn delegate(&mut self, files: &Files) {
        self.attempts = Some(files.attempts());
    }

    /// The attempts of an exchange whose files are to be published, in order.
    pub fn written(&self, exchange: u32) -> &[String] {
        &self.exchanges[&exchange].written
    }

    /// The rows of an exchange that came to the driver. They can be taken once.
    pub fn received(&mut self, exchange: u32) -> Stored {
        self.link.inbox.rows(&self.exchanges[&exchange].accepted)
    }

    /// Runs a stage to its end. `scan` is its scan, if it has one.
    pub fn run(&mut self, number: usize, scan: Option<Divisible>) -> Result<()> {
        let stage = &self.job.stages[number];
        self.exchanges.entry(stage.exchange).or_default().is_copied = stage.route == Route::ToAll;
        let count = if stage.is_spread { self.cores } else { 1 };
        let assignments = match &scan {
            Some(scan) => deal(scan, self.job.task_size, self.cores)?,
            None => (0..count).map(|task| Assignment { task, ..Assignment::default() }).collect(),
        };
        let slot = |assignment| Slot { assignment, result: None, ended: None, is_empty: false };
        let mut slots: Vec<_> = assignments.into_iter().map(slot).collect();
        let mut wave = match (&scan, self.rows_wanted(stage)) {
            (Some(_), Some(_)) => 1,
            _ => FIRST_WAVE_A_CORE * self.cores as usize,
        };
        let (mut settled, mut lines) = (0, 0);
        while settled < slots.len() && self.rows_wanted(stage) != Some(0) {
            let window = settled..slots.len().min(settled + wave);
            self.start(number, slots.len() as u32, &mut slots[window.clone()])?;
            for at in window {
                let expected = at.checked_sub(1).and_then(|before| slots[before].ended);
                slots[at].check_start(expected);
                if at == settled && self.rows_wanted(stage) != Some(0) {
                    settled += usize::from(self.accept(stage, &mut slots[at], scan.as_ref(), &mut lines)?);
                }
            }
            wave = slots.len().min(wave * WAVE_GROWTH);
        }
        scan.filter(|_| self.rows_wanted(stage) != Some(0)).map_or(Ok(()), |scan| scan.enter(None))
    }

    fn rows_wanted(&self, stage: &Stage) -> Option<u64> {
        self.exchanges[&stage.exchange].rows_wanted
    }

    /// Runs those of `slots` that have no result.
    fn start(&mut self, number: usize, tasks: u32, slots: &mut [Slot]) -> Result<()> {
        let mut due: Vec<_> = slots.iter_mut().filter(|slot| slot.result.is_none() && !slot.is_empty).collect();
        if due.is_empty() {
            return Ok(());
        }
        self.runs += 1;
        let (stage, run) = (&self.job.stages[number], self.runs);
        let (copied, shuffled): (Vec<_>, Vec<_>) =
            stage.reads.iter().map(|id| &self.exchanges[id]).partition(|exchange| exchange.is_copied);
        let inputs: BTreeSet<_> = shuffled.iter().flat_map(|it| &it.accepted).map(|origin| origin.run).collect();
        let copied: Vec<_> = copied.iter().flat_map(|exchange| &exchange.accepted).copied().collect();
        let orders = self.orders(number, tasks, due.len());
        let (rows_wanted, assignments) = (orders.rows_wanted, due.iter().map(|slot| &slot.assignment).collect());
        let mut summaries =
            self.link.run(Request { orders, assignments, inputs: &Vec::from_iter(inputs), copied: &copied })?;
        for slot in &mut due {
            let origin = Origin { run, task: slot.assignment.task };
            slot.result = summaries.remove(&origin.task).map(|summary| Outcome { origin, rows_wanted, summary });
            slot.ended = slot.result.as_ref().and_then(|result| result.summary.ended);
        }
        Ok(())
    }

    fn orders(&self, number: usize, tasks: u32, in_run: usize) -> Orders {
        let (stage, settings) = (&self.job.stages[number], self.context.settings());
        Orders {
            run: self.runs,
            stage: number as u32,
            tasks,
            partitions: match stage.route {
                Route::ByKey | Route::InOrder | Route::ToFiles => self.cores,
                Route::ToOne => 1,
                Route::ToAll => FETCHED_PARTITIONS.max(in_run as u32),
            },
            allowance: ALLOWANCE.min(self.job.task_size) / in_run as u64,
            seed: self.seed,
            started: self.context.started(),
            parameters: self.parameters.clone(),
            folder: std::env::current_dir().ok(),
            memory_limit: settings.memory_limit,
            temp_dir: settings.temp_dir.clone(),
            max_malformed: settings.max_malformed,
            accepted: stage.reads.iter().map(|&id| (id, self.exchanges[&id].accepted.clone())).collect(),
            rows_wanted: self.rows_wanted(stage),
            attempts: self.attempts.clone(),
        }
    }

    /// Takes the result of the task whose turn it is, unless it must run again. `lines` counts those of its file so far.
    fn accept(&mut self, stage: &Stage, slot: &mut Slot, scan: Option<&Divisible>, lines: &mut u64) -> Result<bool> {
        let Some(Outcome { origin, rows_wanted, summary }) = slot.result.take() else { return Ok(slot.is_empty) };
        let exchange = self.exchanges.entry(stage.exchange).or_default();
        // It read on where one machine would have stopped, so its errors and its counts are not the query's.
        if exchange.rows_wanted.is_some_and(|left| summary.rows >= left && rows_wanted != Some(left)) {
            return Ok(false);
        }
        if slot.assignment.part.is_none_or(|part| part.from == 0) {
            *lines = 0;
        }
        let lines_before = *lines;
        self.context.report_mut().add_remarks(summary.notes, summary.failed_fast);
        if let Some(scan) = scan {
            self.link.inbox.each(Kind::Tally, origin, &mut |_, tally| {
                let tally = Tally::from_bytes(tally);
                *lines += tally.lines;
                scan.enter(Some(tally))
            })?;
            self.link.inbox.remove(Kind::Tally, origin);
        }
        if let Some(mut failure) = summary.failure {
            failure.0.place.iter_mut().for_each(|(_, line)| *line += lines_before);
            return Err(failure);
        }
        exchange.accepted.push(origin);
        exchange.written.extend(summary.attempt.filter(|_| summary.rows > 0));
        exchange.rows_wanted = exchange.rows_wanted.map(|left| left.saturating_sub(summary.rows));
        Ok(true)
    }
}

impl Slot {
    /// Drops its result unless it began at `expected`, where the task before it ended.
    fn check_start(&mut self, expected: Option<Mark>) {
        let Some((part, expected)) = self.assignment.part.as_mut().filter(|part| part.from > 0).zip(expected) else {
            return;
        };
        self.is_empty = part.is_passed_at(expected);
        if self.is_empty || self.result.as_ref().is_none_or(|result| result.summary.began != Some(expected)) {
            (part.start, self.result) = (Some(expected), None);
        }
        if self.is_empty {
            self.ended = Some(expected);
        }
    }
}

//! Finds the columns of CSV files.
//!
//! The kernels confirm that a column keeps to the type that it has so far, and only what they decline is looked at
//! afresh. A column of strings is not looked at again.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use fearless_simd::Level;

use super::{
    cells::kernel_for,
    format::Csv,
    framing::Scratch,
    head::Layout,
    header::find_places,
    kernel::{Kernel, Outcome, ROWS},
    record::text_at,
    walk::{Step, Walk},
};
use crate::{
    Column, Context, Options, Result, Type,
    exec::locked,
    field::Guess,
    scan::{Boundary, Framing, Head, Source, Table, Window},
    simd,
};

/// The columns of the first file that has any. With `inferSchema`, their types fit all the files.
pub fn infer_schema(context: &Context, options: &Options) -> Result<Vec<Column>> {
    infer_at(Some(simd::level()), context, options)
}

pub(super) fn infer_at(level: Option<Level>, context: &Context, options: &Options) -> Result<Vec<Column>> {
    let survey = Survey { csv: Csv::new(options)?, files: Mutex::default() };
    let source = Source::open(context, &Table::EMPTY, options, survey)?;
    let Survey { csv, files } = &source.framing;
    context.pipeline(if csv.infers_types { source.pieces() } else { 1 }, &|worker| {
        source.each_piece(worker, &mut |piece, layout, scratch| {
            if !csv.infers_types {
                if !layout.names.is_empty() {
                    worker.stop();
                }
                return Ok(());
            }
            let Some(mut guesses) = locked(files).get(&piece.file.name).map(|seen| seen.guesses.clone()) else {
                return Ok(());
            };
            let mut walk = Walk::new(csv, layout, piece.text, scratch, level);
            guess_piece(&mut walk, &mut guesses);
            let (offset, lines) = walk.lines_so_far();
            piece.know_lines(offset, lines);
            if let Some(seen) = locked(files).get_mut(&piece.file.name) {
                seen.guesses.iter_mut().zip(guesses).for_each(|(known, guess)| *known = known.merge(guess));
            }
            Ok(())
        })
    })?;

    let files = locked(files);
    let mut seen = source.files().iter().filter_map(|file| files.get(&file.name)).filter(|seen| !seen.names.is_empty());
    let Some(Seen { names, mut guesses }) = seen.next().cloned() else { return Ok(Vec::new()) };
    for other in seen {
        let by_name = (csv.enforces_schema.is_none() && other.names != names).then(|| {
            find_places(&[&other.names], names.iter().map(String::as_str)).into_iter().collect::<Option<Vec<_>>>()
        });
        let places = by_name.flatten().unwrap_or_else(|| (0..other.names.len()).collect());
        guesses.iter_mut().zip(places).for_each(|(known, place)| *known = known.merge(other.guesses[place]));
    }
    Ok(names.iter().zip(guesses).map(|(name, guess)| Column::new(name, csv.rules.type_of(guess), true)).collect())
}

/// Reads files as CSV, and remembers the columns of each: a file may have a header and no piece.
struct Survey {
    csv: Csv,
    files: Mutex<HashMap<Arc<str>, Seen>>,
}

#[derive(Clone)]
struct Seen {
    names: Vec<String>,
    guesses: Vec<Guess>,
}

impl Framing for Survey {
    type Layout = Layout;
    type Scratch = Scratch;

    fn open(&self, window: Window, head: &mut Head) -> Result<Option<(Layout, Boundary)>> {
        let opened = self.csv.open(window, head)?;
        if let Some((Layout { names, .. }, _)) = &opened {
            let seen = Seen { names: names.clone(), guesses: vec![Guess::Nothing; names.len()] };
            locked(&self.files).insert(head.file.name.clone(), seen);
        }
        Ok(opened)
    }

    fn guess(&self, layout: &Layout, text: &[u8]) -> Option<Boundary> {
        self.csv.guess(layout, text)
    }

    fn cut(
        &self,
        layout: &Layout,
        scratch: &mut Scratch,
        window: Window,
        state: u8,
        wanted: usize,
    ) -> Option<Boundary> {
        self.csv.cut(layout, scratch, window, state, wanted)
    }

    fn line_break(&self, layout: &Layout) -> u8 {
        layout.line_end
    }
}

/// A header that is repeated, as where files were joined end to end, says nothing of the types.
fn guess_piece(walk: &mut Walk, guesses: &mut [Guess]) {
    let (csv, header) = (walk.csv, &walk.layout.header_line[..]);
    let mut open: Vec<Open> = (0..guesses.len()).map(|place| Open { place, declined: 0 }).collect();
    let mut words = [0; ROWS];
    loop {
        let mut widen = |place: usize, text: Option<&str>| {
            if let Some(text) = text {
                guesses[place] = guesses[place].merge(csv.rules.guess(text));
            }
        };
        match walk.step() {
            Step::Batch => {
                open.retain(|column| guesses[column.place] != Guess::String);
                for Open { place, declined } in &mut open {
                    *declined = confirm(walk, *place, guesses[*place], &mut words);
                    walk.flagged |= *declined;
                }
                if open.is_empty() {
                    return;
                }
            }
            Step::Flagged(row) if walk.text[walk.record(row)] != *header => {
                for column in open.iter().filter(|column| column.declined >> row & 1 == 1) {
                    widen(column.place, walk.field(row, column.place));
                }
            }
            Step::Plain(record) if walk.text[record.clone()] != *header => {
                open.iter().for_each(|column| widen(column.place, text_at(csv, walk.parsed, column.place)));
            }
            Step::End => return,
            _ => {}
        }
    }
}

/// A column that is not yet known to hold strings, and the rows of the batch that may widen it.
struct Open {
    place: usize,
    declined: u64,
}

/// Gives the rows of the batch whose field is not seen to keep to `guess`.
fn confirm(walk: &mut Walk, place: usize, guess: Guess, words: &mut [u64; ROWS]) -> u64 {
    let rules = &walk.csv.rules;
    let kernel = match guess {
        Guess::Nothing => Kernel::Decline,
        Guess::Decimal(_) => kernel_for(Type::Int, rules),
        Guess::BigInt => Kernel::Integer { largest: 1 << f64::MANTISSA_DIGITS },
        Guess::Timestamp | Guess::DateOrTimestamp if rules.date_format.is_some() => Kernel::Decline,
        Guess::DateOrTimestamp if rules.timestamp_format.is_some() => Kernel::Decline,
        _ => kernel_for(rules.type_of(guess), rules),
    };
    let Outcome { mut converted, empty } = walk.convert(place, kernel, words);
    if matches!(kernel, Kernel::Integer { .. } | Kernel::Double { .. }) {
        converted &= !walk.leading_zeros();
    }
    walk.regular & !converted & !empty
}

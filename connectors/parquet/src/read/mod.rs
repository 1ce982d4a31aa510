//! Reads Parquet. The `parquet` crate decodes pages to Arrow, and `sparkql_arrow` makes rows of that. This module
//! decides what need not be decoded, and shares the rest among threads. It does the two commonest steps itself: Snappy,
//! and a dictionary's keys. It gets bytes from `Contents` alone, so it never knows where a file is.

mod buffers;
mod chunks;
mod fields;
mod footer;
mod group;
mod keys;
mod layout;
mod pages;
mod runs;
mod spark;
mod statistics;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

use arrow_schema::Field;
use sparkql_arrow::read::{Failure, Format, Outline, Parts, Scan, damaged, guarded, sql_type, survey_with};
use sparkql_runtime::{
    Context, Options, Result,
    exec::locked,
    scan::{File, Files, Survey, Table},
};

use self::{
    footer::Footer,
    group::Group,
    layout::Layout,
    spark::{Calendars, Rebase},
};

/// A scan of the files that the option `path` names.
pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
    scan(Files::list(context, table, options)?, options)
}

/// A scan of files that are known already, such as those of a table's snapshot.
pub fn scan(files: Files, options: &Options) -> Result<Scan> {
    Ok(Scan::new(files, options, Box::new(Parquet { rebase: Rebase::new(options)?, last: Mutex::default() })))
}

pub fn survey(context: &Context, options: &Options) -> Result<Survey> {
    survey_with(context, options, &|files, file| {
        let footer = Footer::read(files, file, false)?;
        let about = footer.metadata.file_metadata();
        let fields = guarded(|| fields::all(about.schema_descr()))?;
        let ty = sql_type(&Field::new_struct("", fields, false)).map_err(Failure::Unfit)?;
        Ok(Outline { ty: spark::restored(ty, about), rows: about.num_rows().try_into().ok() })
    })
}

struct Parquet {
    rebase: Rebase,
    /// Most files have the schema of the one before.
    last: Mutex<Option<Arc<Layout>>>,
}

impl Parquet {
    fn layout(&self, scan: &Scan, footer: &Footer) -> Result<Arc<Layout>, Failure> {
        let about = footer.metadata.file_metadata();
        let (schema, calendars) = (about.schema_descr_ptr(), Calendars::of(about, &self.rebase));
        let last = locked(&self.last).clone();
        if let Some(last) = last.filter(|last| last.suits(&schema, calendars)) {
            return Ok(last);
        }
        let layout = Arc::new(guarded(|| Layout::new(scan, schema, calendars))?);
        *locked(&self.last) = Some(layout.clone());
        Ok(layout)
    }
}

impl Format for Parquet {
    fn shares_files(&self) -> bool {
        true
    }

    fn open(&self, scan: &Scan, file: &File) -> Result<Parts, Failure> {
        let footer = Arc::new(Footer::read(scan.files(), file, !scan.conditions().is_empty())?);
        let layout = self.layout(scan, &footer)?;
        scan.report_unknown(file, &layout.binding);
        let (mut wanted, mut first) = (Vec::new(), 0u64);
        let groups = footer.metadata.row_groups();
        for (position, group) in groups.iter().enumerate() {
            // The groups are taken to lie evenly. A damaged offset could then lose none.
            let is_own = scan.files().is_own(footer.contents.size() / groups.len() as u64 * position as u64);
            let rows = u64::try_from(group.num_rows()).map_err(damaged)?;
            if rows > 0 && is_own && guarded(|| Ok(statistics::may_match(scan, &layout, &footer.metadata, group)))? {
                wanted.push((position, first));
            }
            first = first.saturating_add(rows);
        }
        let bytes = footer.contents.size() / wanted.len().max(1) as u64;
        let (settings, mut wanted) = (scan.files().context().settings().clone(), wanted.into_iter());
        let mut start_next = move || {
            let (position, first) = wanted.next()?;
            Some(guarded(|| Group::start(&footer, &layout, position, first, &settings)))
        };
        // On a store, each group is on its way while the one before it is read.
        let mut upcoming = start_next();
        let groups = std::iter::from_fn(move || std::mem::replace(&mut upcoming, start_next()));
        Ok(Box::new(groups.flat_map(move |group| match group {
            Ok(group) => group.parts(bytes),
            Err(failure) => Box::new(std::iter::once(Err(failure))),
        })))
    }
}

/// The library's error, for bytes that it cannot decode.
fn undecodable(error: parquet::errors::ParquetError) -> Failure {
    arrow_schema::ArrowError::from(error).into()
}

//! The schema of files that state their own.

use std::{collections::BTreeMap, sync::Mutex};

use sparkql_runtime::{
    Column, Context, Error, Options, Result, Type,
    exec::locked,
    scan::{File, Files, Survey, Table, infer_partitions},
};

use super::{Failure, schema::merged};

/// What one file says of itself.
pub struct Outline {
    /// A struct of its columns.
    pub ty: Type,
    pub rows: Option<u64>,
}

/// As in Spark, the schema is that of the first file, or with the option `mergeSchema` that of all together.
pub fn survey_with(
    context: &Context,
    options: &Options,
    outline: &(dyn Fn(&Files, &File) -> Result<Outline, Failure> + Sync),
) -> Result<Survey> {
    let files = Files::list(context, &Table::EMPTY, options)?;
    let (all, merges) = (files.all(), options.flag("mergeSchema")?.unwrap_or(false));
    let outlines = Mutex::new(BTreeMap::new());
    context.pipeline(if merges { all.len() } else { 1 }, &|worker| {
        while let Some(position) = worker.next_piece()?.map(|piece| piece as usize).filter(|&it| it < all.len()) {
            match outline(&files, &all[position]) {
                Ok(outline) => drop(locked(&outlines).insert(position, outline)),
                Err(failure) => failure.settle(&files, &all[position])?,
            }
            if !merges && !locked(&outlines).is_empty() {
                break;
            }
        }
        Ok(())
    })?;
    let (mut whole, mut rows_seen, mut bytes_seen) = (Type::Void, Some(0.0), 0.0);
    for (&position, outline) in locked(&outlines).iter() {
        whole = merged(whole, outline.ty).map_err(|why| {
            let message = format!("the schema of {} does not fit those before it ({why})", all[position].name);
            Error::new("CANNOT_MERGE_SCHEMAS", message).with_help("write a schema with a type that fits all the files")
        })?;
        rows_seen = rows_seen.zip(outline.rows).map(|(before, rows)| before + rows as f64);
        bytes_seen += all[position].size.unwrap_or(0) as f64;
    }
    let Type::Struct(fields) = whole else {
        return Err(Error::new("UNABLE_TO_INFER_SCHEMA", "cannot infer a schema: there is no file that can be read"));
    };
    let bytes = all.iter().map(|file| file.size).sum::<Option<u64>>();
    Ok(Survey {
        columns: fields.iter().map(|field| Column::new(field.name, field.ty, true)).collect(),
        partitions: infer_partitions(all),
        rows: rows_seen.zip(bytes).map(|(rows, bytes)| (rows * bytes as f64 / bytes_seen) as u64),
        bytes,
        ..Survey::default()
    })
}

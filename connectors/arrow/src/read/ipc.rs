//! Arrow's files and streams.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_schema::{Field, SchemaRef};
use sparkql_runtime::{
    Context, Options, Result,
    exec::locked,
    scan::{File, Files, Survey, Table},
};

use super::{
    Batches, Binding, Failure, Format, Outline, Part, Parts, Scan, Walk, damaged, guarded,
    messages::{Message, Messages},
    sql_type, survey_with,
};

/// A batch that has more rows is shared among threads.
pub(super) const PIECE_ROWS: usize = 1 << 16;

/// A scan of Arrow's files or streams, or of the [`Batches`] that are bound to the path.
pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
    let batches = options.get("path").and_then(|path| context.inputs().object::<Batches>(path));
    let format: Box<dyn Format> = batches.map_or(Box::new(Ipc), |batches| Box::new(Batches::clone(&batches)));
    Ok(Scan::new(Files::list(context, table, options)?, options, format))
}

pub fn survey(context: &Context, options: &Options) -> Result<Survey> {
    survey_with(context, options, &|files, file| {
        let (schema, _) = guarded(|| Messages::open(files, file))?;
        let ty = sql_type(&Field::new_struct("", schema.fields().clone(), false)).map_err(Failure::Unfit)?;
        Ok(Outline { ty, rows: None })
    })
}

struct Ipc;

impl Format for Ipc {
    fn open(&self, scan: &Scan, file: &File) -> Result<Parts, Failure> {
        let (schema, messages) = guarded(|| Messages::open(scan.files(), file))?;
        let binding = Arc::new(Binding::of_fields(scan, schema.fields())?);
        scan.report_unknown(file, &binding);
        let mut reader = Reader { messages, schema, binding, dictionaries: Arc::default(), rows: 0, current: None };
        Ok(Box::new(std::iter::from_fn(move || guarded(|| reader.next_part()).transpose())))
    }
}

struct Reader {
    messages: Messages,
    schema: SchemaRef,
    binding: Arc<Binding>,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
    /// In the batches so far.
    rows: u64,
    /// A batch, and how many of its rows have been dealt.
    current: Option<(Arc<Encoded>, usize)>,
}

/// A batch, which the first thread to need it decodes.
struct Encoded {
    message: Message,
    schema: SchemaRef,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
    first: u64,
    rows: usize,
    decoded: Mutex<Option<RecordBatch>>,
}

impl Reader {
    fn next_part(&mut self) -> Result<Option<Part>, Failure> {
        loop {
            if let Some((batch, start)) = self.current.take().filter(|(batch, start)| *start < batch.rows) {
                let (count, binding) = (PIECE_ROWS.min(batch.rows - start), self.binding.clone());
                let bytes = if start == 0 { batch.message.size() } else { 0 };
                self.current = Some((batch.clone(), start + count));
                let read = move |walk: &mut Walk| {
                    let rows = guarded(|| Ok(batch.decode(&binding)?.slice(start, count)))?;
                    walk.batch(&binding, batch.first + start as u64, &rows).map(drop)
                };
                return Ok(Some(Part { bytes, read: Box::new(read) }));
            }
            let Some(message) = self.messages.next()? else { return Ok(None) };
            let header = message.header()?;
            if let Some(dictionary) = header.header_as_dictionary_batch() {
                let known = Arc::make_mut(&mut self.dictionaries);
                read_dictionary(&message.body.read()?, dictionary, &self.schema, known, &header.version())?;
                continue;
            }
            let batch = header.header_as_record_batch().ok_or_else(|| damaged("a message is out of place"))?;
            let rows = usize::try_from(batch.length()).map_err(damaged)?;
            let (schema, dictionaries, first) = (self.schema.clone(), self.dictionaries.clone(), self.rows);
            self.rows += rows as u64;
            self.current =
                Some((Encoded { message, schema, dictionaries, first, rows, decoded: None.into() }.into(), 0));
        }
    }
}

impl Encoded {
    fn decode(&self, binding: &Binding) -> Result<RecordBatch, Failure> {
        let mut decoded = locked(&self.decoded);
        if let Some(batch) = &*decoded {
            return Ok(batch.clone());
        }
        let (header, columns) = (self.message.header()?, binding.positions());
        if columns.is_empty() {
            return Ok(StructArray::new_empty_fields(self.rows, None).into());
        }
        let batch = header.header_as_record_batch().ok_or_else(|| damaged("a message is out of place"))?;
        let (body, schema) = (self.message.body.read()?, self.schema.clone());
        let batch = read_record_batch(&body, batch, schema, &self.dictionaries, Some(&columns), &header.version())?;
        Ok(decoded.insert(batch).clone())
    }
}

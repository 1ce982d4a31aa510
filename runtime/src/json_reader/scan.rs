//! A scan of JSON files.

use std::fmt::Display;

use super::{
    JsonOptions,
    convert::{Converter, Misfit},
    layout::Json,
    records::{Content, Record, each_batch},
    rescue::rescued,
    shape::{Fields, Member, Shape},
};
use crate::{
    Arena, Context, Options, Result, Value, Variant, Worker,
    datetime::Zone,
    field::{Origin, Rules},
    json::{Cause, Kind, Node},
    scan::{Divisible, Fault, File, Piece, ReadOptions, Role, Rows, Source, Table, VisitBlock},
};

pub struct Scan {
    source: Source<Json>,
    rules: Rules,
    fields: Fields,
    /// The columns that the query reads, and then those that only must not be null.
    width: usize,
    required: Vec<(usize, &'static str)>,
    whole: Option<usize>,
    corrupt: Option<usize>,
    rescued: Option<usize>,
}

/// What is wrong with a record, but for where it is.
struct Wrong<'a> {
    column: Option<&'static str>,
    value: &'a [u8],
    cause: &'a dyn Display,
}

impl Scan {
    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        let json = Json::new(JsonOptions::new(options)?, &ReadOptions::new(options)?);
        let rules = Rules::new(options, Zone::UTC, Origin::File)?;
        let source = Source::open(context, table, options, json)?;
        let checks = source.checks_unread_columns();
        let (mut read, mut width) = (0.., table.columns.iter().filter(|slot| slot.is_read).count());
        let (mut members, mut required) = (Vec::new(), Vec::new());
        let (mut whole, mut corrupt, mut rescued) = (None, None, None);
        for slot in table.columns {
            let (name, is_required) = (slot.column.name, !slot.column.nullable);
            let place = match slot.is_read {
                true => read.next(),
                false => is_required.then_some(width).inspect(|_| width += 1),
            };
            required.extend(place.filter(|_| is_required).map(|place| (place, name)));
            match slot.role {
                Role::Field if checks || place.is_some() => {
                    members.push(Member { name, shape: Shape::new(slot.column.ty, slot.paths, checks), place });
                }
                Role::Field => {}
                Role::Whole => whole = place,
                Role::Corrupt => corrupt = place,
                Role::Rescued => rescued = place,
            }
        }
        Ok(Scan { source, rules, fields: Fields::new(members), width, required, whole, corrupt, rescued })
    }

    pub fn keep_files(mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<Scan> {
        self.source.keep_files(wanted).map(|()| self)
    }

    pub fn divisible(&self) -> Divisible<'_> {
        self.source.divisible()
    }

    pub fn pieces(&self) -> usize {
        self.source.pieces()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut VisitBlock) -> Result<()> {
        self.source.each_piece(worker, &mut |piece, layout, scratch| {
            each_batch(&self.source.framing, piece, layout, scratch, &mut |piece, records, arena| {
                self.read(piece, records, arena, visit)
            })
        })
    }

    /// Tells whether more records are wanted.
    fn read<'a>(
        &self,
        piece: &mut Piece,
        records: &[Record<'a>],
        arena: &'a Arena,
        visit: &mut VisitBlock,
    ) -> Result<bool> {
        let text = piece.text;
        let mut rows = Rows::new(self.width, records.len());
        for record in records {
            if rows.is_full() || matches!(record.content, Content::TooLong) {
                if !rows.flush(piece, visit)? {
                    return Ok(false);
                }
                piece.check_length(record.start..record.end)?;
            }
            let row = rows.add(record.start);
            let wrong = match record.content {
                Content::Value(value) => self.fill(row, value, arena),
                _ => Some(self.salvage(row, record, text, arena)),
            };
            let lacking = self.required.iter().find(|&&(place, _)| row[place].is_null());
            if wrong.is_some() || lacking.is_some() {
                let fault = self.fault(row, record, text, wrong, lacking.map(|&(_, name)| name), arena);
                rows.spoil(fault);
            }
        }
        rows.flush(piece, visit)
    }

    #[inline]
    fn fill<'a>(&self, row: &mut [Value<'a>], value: Node<'a>, arena: &'a Arena) -> Option<Wrong<'a>> {
        if !self.source.framing.is_variant {
            return self.fill_fields(row, value, arena);
        }
        if let Some(place) = self.whole {
            row[place] = Value::Variant(Variant::from(value));
        }
        None
    }

    fn fill_fields<'a>(&self, row: &mut [Value<'a>], value: Node<'a>, arena: &'a Arena) -> Option<Wrong<'a>> {
        if value.kind() != Kind::Object {
            return Some(Wrong { column: None, value: value.raw().as_bytes(), cause: &"not a JSON object" });
        }
        if self.fields.members.is_empty() && self.rescued.is_none() {
            return None;
        }
        let mut converter = Converter::new(arena, &self.rules, Origin::File);
        converter.object(value, &self.fields, row);
        if let Some(place) = self.rescued.filter(|_| converter.saw_stray_key || converter.misfit.is_some()) {
            row[place] = Value::or_null(rescued(value, &self.fields, &converter));
        }
        let Misfit { value, cause, column } = converter.misfit?;
        Some(Wrong { column, value: value.raw().as_bytes(), cause: arena.one(cause) })
    }

    /// Reads what can be read of a record that is not JSON.
    fn salvage<'a>(&self, row: &mut [Value<'a>], record: &Record<'a>, text: &'a [u8], arena: &'a Arena) -> Wrong<'a> {
        let bytes = &text[record.start..record.end];
        match record.content {
            Content::Broken(fault) => {
                let near = if fault.cause == Cause::CutShort {
                    bytes
                } else {
                    text.get(fault.offset..record.end).unwrap_or(bytes)
                };
                Wrong { column: None, value: near, cause: &fault.cause }
            }
            Content::Lossy(object) if !self.source.framing.is_variant => {
                self.fill_fields(row, object, arena);
                let mut wrong = Wrong { column: None, value: bytes, cause: &Cause::NotUtf8 };
                for (_, value, member) in Converter::new(arena, &self.rules, Origin::File).matches(object, &self.fields)
                {
                    let Some(member) = member.filter(|_| value.raw().contains(char::REPLACEMENT_CHARACTER)) else {
                        continue;
                    };
                    member.place.into_iter().for_each(|place| row[place] = Value::Null);
                    if wrong.column.is_none() {
                        (wrong.column, wrong.value) = (Some(member.name), value.raw().as_bytes());
                    }
                }
                wrong
            }
            _ => Wrong { column: None, value: bytes, cause: &Cause::NotUtf8 },
        }
    }

    /// Fills the corrupt-record column. `lacking` is a `NOT NULL` column that has no value.
    fn fault<'a>(
        &self,
        row: &mut [Value<'a>],
        record: &Record,
        text: &'a [u8],
        wrong: Option<Wrong<'a>>,
        lacking: Option<&'static str>,
        arena: &'a Arena,
    ) -> Fault<'a> {
        let bytes = &text[record.start..record.end];
        if let Some(place) = self.corrupt {
            row[place] =
                Value::Str(str::from_utf8(bytes).unwrap_or_else(|_| arena.str(&String::from_utf8_lossy(bytes))));
        }
        let Wrong { column, value, cause } =
            wrong.unwrap_or(Wrong { column: lacking, value: bytes, cause: &"no value, but the column is NOT NULL" });
        Fault { record: record.start..record.end, column, value, cause, lacks_value: lacking.is_some() }
    }
}

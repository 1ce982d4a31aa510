//! Infers a schema from all of the input.
//!
//! What is noted about each place in the records does not depend on their order, so threads note it apart.

use std::sync::Mutex;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::{
    JsonOptions,
    layout::Json,
    records::{Content, each_batch},
};
use crate::{
    Arena, Column, Context, Field, Options, Result, Type,
    datetime::Zone,
    decimal::{Decimal, MAX_PRECISION},
    exec::locked,
    field::{Guess, Origin, Rules},
    json::{Kind, Node, pack},
    scan::{Mode, ReadOptions, Source, Table},
};

/// The columns of the files that `options` names, in the order of their names.
pub fn infer_schema(context: &Context, options: &Options) -> Result<Vec<Column>> {
    let (json, common) = (JsonOptions::new(options)?, ReadOptions::new(options)?);
    let rules = Rules::new(options, Zone::UTC, Origin::File)?;
    let inference = Inference { options: &json, rules: &rules, origin: Origin::File };
    let source = Source::open(context, &Table::EMPTY, options, Json::new(json.clone(), &common))?;
    let all = Mutex::new(Seen::default());
    context.pipeline(source.pieces(), &|worker| {
        let mut seen = Seen::default();
        source.each_piece(worker, &mut |piece, layout, scratch| {
            each_batch(&source.framing, piece, layout, scratch, &mut |piece, records, arena| {
                for record in records {
                    match record.content {
                        Content::Value(value) | Content::Lossy(value) => inference.note(&mut seen, value, arena),
                        Content::Broken(_) => {}
                        Content::TooLong => piece.check_length(record.start..record.end)?,
                    }
                    if !matches!(record.content, Content::Value(value) if value.kind() == Kind::Object) {
                        seen.kinds |= MALFORMED;
                    }
                }
                Ok(true)
            })
        })?;
        locked(&all).merge(seen);
        Ok(())
    })?;
    let all = &mut *locked(&all);
    if all.kinds & MALFORMED != 0 && common.mode == Mode::Permissive {
        all.field(&common.corrupt_column).kinds |= STRING;
    }
    Ok(inference.fields_of(all).into_iter().map(|Field { name, ty }| Column { name, ty, nullable: true }).collect())
}

const BOOLEAN: u16 = 1;
const LONG: u16 = 1 << 1;
/// An integer that a double would not hold exactly.
const INEXACT: u16 = 1 << 2;
const DECIMAL: u16 = 1 << 3;
const DOUBLE: u16 = 1 << 4;
const TIMESTAMP: u16 = 1 << 5;
const STRING: u16 = 1 << 6;
const ARRAY: u16 = 1 << 7;
const OBJECT: u16 = 1 << 8;
/// Only for the records as a whole.
const MALFORMED: u16 = 1 << 9;

/// The values that have stood in one place.
#[derive(Default)]
pub(super) struct Seen {
    kinds: u16,
    /// A bit for each [`Kind`] of value that can tell nothing new.
    settled: u16,
    /// The most digits that a decimal had before its point, and after it.
    whole_digits: u8,
    scale: u8,
    elements: Option<Box<Seen>>,
    fields: Vec<Named>,
    positions: HashMap<String, usize, RandomState>,
    /// The same for the names that can be packed.
    short_positions: HashMap<u128, usize, RandomState>,
}

struct Named {
    name: String,
    seen: Seen,
}

impl Seen {
    fn field(&mut self, name: &str) -> &mut Seen {
        let position = self.position(name);
        &mut self.fields[position].seen
    }

    fn position(&mut self, name: &str) -> usize {
        let position = *self.positions.entry_ref(name).or_insert(self.fields.len());
        if position == self.fields.len() {
            self.fields.push(Named { name: name.to_owned(), seen: Seen::default() });
            self.short_positions.extend(pack(name).map(|packed| (packed, position)));
        }
        position
    }

    fn merge(&mut self, other: Seen) {
        self.kinds |= other.kinds;
        (self.whole_digits, self.scale) = (self.whole_digits.max(other.whole_digits), self.scale.max(other.scale));
        if let Some(elements) = other.elements {
            self.elements.get_or_insert_default().merge(*elements);
        }
        for field in other.fields {
            self.field(&field.name).merge(field.seen);
        }
    }

    fn decimal(&mut self, text: &str) -> Option<u16> {
        let Decimal { precision, scale, .. } = Decimal::parse(text).ok()?;
        (self.whole_digits, self.scale) =
            (self.whole_digits.max(precision.saturating_sub(scale)), self.scale.max(scale));
        Some(DECIMAL)
    }
}

pub(super) struct Inference<'a> {
    pub options: &'a JsonOptions,
    pub rules: &'a Rules,
    pub origin: Origin,
}

impl Inference<'_> {
    #[inline(always)]
    pub fn note<'a>(&self, seen: &mut Seen, value: Node<'a>, arena: &'a Arena) {
        let kind = value.kind();
        // One branch passes over most values, where one for each kind would often be guessed wrong.
        if (1 << Kind::Null as u16 | seen.settled) >> kind as u16 & 1 == 1 {
            return;
        }
        seen.kinds |= match kind {
            Kind::Null => 0,
            Kind::Bool | Kind::Number if self.options.primitives_as_string => STRING,
            Kind::Bool => BOOLEAN,
            Kind::Number => self.number(seen, value),
            Kind::String => self.string(seen, value.string(arena).unwrap_or_default()),
            Kind::Array => self.array(seen.elements.get_or_insert_default(), value, arena),
            Kind::Object => self.object(seen, value, arena),
        };
        seen.settled |= u16::from(kind == Kind::Bool) << Kind::Bool as u16;
        seen.settled |= u16::from(seen.kinds & STRING != 0) << Kind::String as u16;
    }

    fn array<'a>(&self, elements: &mut Seen, array: Node<'a>, arena: &'a Arena) -> u16 {
        array.elements().for_each(|element| self.note(elements, element, arena));
        ARRAY
    }

    fn object<'a>(&self, seen: &mut Seen, object: Node<'a>, arena: &'a Arena) -> u16 {
        for (key, value) in object.members() {
            let known = key.packed().and_then(|packed| seen.short_positions.get(&packed).copied());
            let position = known.unwrap_or_else(|| seen.position(key.string(arena).unwrap_or_default()));
            self.note(&mut seen.fields[position].seen, value, arena);
        }
        OBJECT
    }

    fn number(&self, seen: &mut Seen, value: Node) -> u16 {
        if let Some(integer) = value.integer() {
            return if integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS { LONG } else { LONG | INEXACT };
        }
        let text = value.raw();
        // An exponent has a letter, and so have NaN and the infinities.
        let (has_point, has_letter) = text
            .bytes()
            .fold((false, false), |(point, letter), byte| (point | (byte == b'.'), letter | (byte >= b'A')));
        let overflows = || value.double().is_some_and(f64::is_infinite) && !text.ends_with("Infinity");
        match has_point || has_letter {
            false => seen.decimal(text).unwrap_or(DOUBLE) | INEXACT,
            true if self.options.prefers_decimal => seen.decimal(text).unwrap_or(DOUBLE),
            true if self.origin == Origin::File && (has_letter || text.len() > 300) && overflows() => STRING,
            true => DOUBLE,
        }
    }

    fn string(&self, seen: &mut Seen, text: &str) -> u16 {
        let JsonOptions { prefers_decimal, infers_timestamp, .. } = *self.options;
        let guess = (prefers_decimal || infers_timestamp).then(|| self.rules.guess(text));
        match guess {
            // Spark reads an empty string as a null, where it infers.
            _ if text.is_empty() => 0,
            Some(Guess::Int | Guess::BigInt | Guess::LongBigInt | Guess::Decimal(_) | Guess::Double)
                if prefers_decimal =>
            {
                seen.decimal(text).unwrap_or(STRING)
            }
            Some(Guess::Date | Guess::Timestamp) if infers_timestamp && self.rules.timestamp(text).is_ok() => TIMESTAMP,
            _ => STRING,
        }
    }

    /// `None` for a place that Spark leaves out: one with only empty objects, or with only nulls if it is told to.
    pub fn type_of(&self, seen: &Seen) -> Option<Type> {
        let keeps_digits = self.origin == Origin::File && seen.kinds & INEXACT != 0;
        let double = if keeps_digits { Type::String } else { Type::Double };
        Some(match seen.kinds & !INEXACT {
            0 if self.options.drops_null_fields => return None,
            BOOLEAN => Type::Boolean,
            LONG => Type::BigInt,
            TIMESTAMP => Type::Timestamp,
            kinds @ 1.. if kinds & !(LONG | DECIMAL) == 0 => {
                let precision = seen.whole_digits.max(if kinds & LONG == 0 { 0 } else { 20 }) + seen.scale;
                if precision <= MAX_PRECISION { Type::Decimal(precision.max(1), seen.scale) } else { double }
            }
            kinds @ 1.. if kinds & !(LONG | DECIMAL | DOUBLE) == 0 => double,
            ARRAY => Type::array(self.type_of(seen.elements.as_ref()?)?),
            OBJECT => Type::structure(Some(self.fields_of(seen)).filter(|fields| !fields.is_empty())?),
            _ => Type::String,
        })
    }

    fn fields_of(&self, seen: &Seen) -> Vec<Field> {
        let named = seen.fields.iter().filter(|field| !field.name.is_empty());
        let mut fields: Vec<_> =
            named.filter_map(|field| Some(Field::new(&field.name, self.type_of(&field.seen)?))).collect();
        fields.sort_by(|left, right| left.name.encode_utf16().cmp(right.name.encode_utf16()));
        fields
    }
}

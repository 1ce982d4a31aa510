//! The functions and operators on dates, timestamps and intervals.
//!
//! A `TIMESTAMP_NTZ` behaves as a `TIMESTAMP` would in UTC, so most functions of one are the other's in that zone.

pub mod epoch;
pub mod field;
pub mod interval;
pub mod make;
pub mod operator;
pub mod shift;
pub mod text;
pub mod truncate;

use crate::{Type, datetime::Zone};

/// The zone in which values of a timestamp type are read.
#[inline]
fn zone_for(ty: Type, session: &Zone) -> &Zone {
    if ty == Type::TimestampNtz { Zone::UTC } else { session }
}

/// The entry of `table` that has `name` among its names, in any letter case.
fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let has_name = |names: &str| names.split(' ').any(|each| each.eq_ignore_ascii_case(name));
    table.iter().find(|(names, _)| has_name(names)).map(|&(_, entry)| entry)
}

//! Types and column definitions.

use sparkql_runtime::{Field, Type, Unit, error::quoted};

use super::{Node, Rule, literal};
use crate::{Diagnostic, Result, syntax::ColumnDefinition};

const MAX_PRECISION: u32 = 38;

pub fn data_type(node: Node) -> Result<Type> {
    if let Some(collation) = node.find(Rule::collated_type)
        && !collation.get(Rule::name).name().single().is_some_and(|name| name.is("utf8_binary"))
    {
        return Err(Diagnostic::unsupported("COLLATE", collation.span()));
    }
    let node = node.first();
    let nested = |index| data_type(node.nth(Rule::data_type, index));
    Ok(match node.rule() {
        Rule::array_type => Type::array(nested(0)?),
        Rule::map_type => Type::map(nested(0)?, nested(1)?),
        Rule::struct_type => {
            Type::structure(columns(node)?.iter().map(|column| Field::new(&column.name.text, column.ty)))
        }
        Rule::interval_type => {
            let mut units = node.all(Rule::unit);
            units.next().map_or(Ok(Type::Interval), |from| interval_type(&from, units.next().as_ref()))?
        }
        _ => simple_type(&node)?,
    })
}

/// The column definitions among the parts of `node`.
pub fn columns(node: Node) -> Result<Vec<ColumnDefinition>> {
    node.each(Rule::column, |column| {
        let ty = data_type(column.get(Rule::data_type))?;
        Ok(ColumnDefinition { name: column.get(Rule::identifier).ident(), ty, nullable: !column.has(Rule::NOT) })
    })
}

/// `INTERVAL from [TO to]`
pub fn interval_type(from: &Node, to: Option<&Node>) -> Result<Type> {
    let unit = |node: &Node| {
        let units = [Unit::Year, Unit::Month, Unit::Day, Unit::Hour, Unit::Minute, Unit::Second];
        units.into_iter().find(|unit| unit.name() == literal::unit(node)).ok_or_else(|| node.unexpected())
    };
    let (first, last) = (unit(from)?, unit(to.unwrap_or(from))?);
    match to {
        Some(to) if first >= last || (first <= Unit::Month && last > Unit::Month) => {
            let message = format!("an interval cannot run from {} to {}", first.name(), last.name());
            Err(Diagnostic::new("INTERVAL_FROM_TO_INVALID", message, from.span().to(to.span())))
        }
        _ if first <= Unit::Month => Ok(Type::YearMonth(first, last)),
        _ => Ok(Type::DayTime(first, last)),
    }
}

fn simple_type(node: &Node) -> Result<Type> {
    let name = node.get(Rule::identifier).ident().text.to_lowercase();
    let sizes: Vec<u32> = node.each(Rule::number, |size| size.integer())?;
    let error = |condition, problem: &str| {
        Diagnostic::new(condition, format!("{} {problem}", quoted(node.trimmed_text())), node.span())
    };
    Ok(match (name.as_str(), sizes.as_slice()) {
        ("timestamp", [] | [6]) if node.has(Rule::WITHOUT) => Type::TimestampNtz,
        ("timestamp" | "timestamp_ltz", [] | [6]) => Type::Timestamp,
        ("time", _) => return Err(Diagnostic::unsupported("the TIME type", node.span())),
        _ if node.has(Rule::ZONE) => return Err(error("UNSUPPORTED_DATATYPE", "is not a type")),
        ("void", []) => Type::Void,
        ("boolean", []) => Type::Boolean,
        ("tinyint" | "byte", []) => Type::TinyInt,
        ("smallint" | "short", []) => Type::SmallInt,
        ("int" | "integer", []) => Type::Int,
        ("bigint" | "long", []) => Type::BigInt,
        ("float" | "real", []) => Type::Float,
        ("double", []) => Type::Double,
        ("string", []) | ("char" | "character" | "varchar", [_]) => Type::String,
        ("binary", []) => Type::Binary,
        ("date", []) => Type::Date,
        ("timestamp_ntz", [] | [6]) => Type::TimestampNtz,
        ("variant", []) => Type::Variant,
        ("decimal" | "dec" | "numeric", [] | [_] | [_, _]) => {
            let (precision, scale) = (*sizes.first().unwrap_or(&10), *sizes.get(1).unwrap_or(&0));
            if precision > MAX_PRECISION {
                return Err(error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "has more than 38 digits"));
            }
            if scale > precision {
                return Err(error("UNSUPPORTED_DATATYPE", "has a scale greater than its precision"));
            }
            Type::Decimal(precision as u8, scale as u8)
        }
        ("char" | "character" | "varchar", []) => {
            return Err(error("DATATYPE_MISSING_SIZE", "needs a length").with_help("STRING holds text of any length"));
        }
        ("array" | "map" | "struct", []) => {
            return Err(error("INCOMPLETE_TYPE_DEFINITION", "needs the types of what it holds, between < and >"));
        }
        _ => return Err(error("UNSUPPORTED_DATATYPE", "is not a type")),
    })
}

//! Strings, numbers, and typed and interval literals.

use sparkql_runtime::Type;

use super::{Node, Rule, data_type};
use crate::{Diagnostic, Result, syntax::Literal};

pub fn number(node: &Node) -> String {
    let sign = if node.has(Rule::minus) { "-" } else { "" };
    format!("{sign}{}", node.get(Rule::number).text().to_uppercase())
}

/// Neighbouring strings, joined.
pub fn strings(node: &Node) -> String {
    node.parts().map(|part| string(&part)).collect()
}

pub fn string(node: &Node) -> String {
    let text = node.text();
    if text.starts_with(['r', 'R']) {
        return text[2..text.len() - 1].to_owned();
    }
    let quote = char::from(text.as_bytes()[0]);
    let mut rest = &text[1..text.len() - 1];
    // UTF-16, since two `\u` escapes can be the halves of one character.
    let mut units = Vec::new();
    while let Some(at) = rest.find(['\\', quote]) {
        units.extend(rest[..at].encode_utf16());
        let after = &rest[at + 1..];
        let length = if rest[at..].starts_with(quote) {
            units.push(quote as u16);
            1
        } else {
            unescape(after, &mut units)
        };
        rest = &after[length..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units)
}

/// Appends the escape that `text` starts with, after its backslash, and returns its length.
fn unescape(text: &str, units: &mut Vec<u16>) -> usize {
    let code = |start: usize, end: usize, radix| {
        let digits = text.get(start..end).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
        Some((u32::from_str_radix(digits, radix).ok()?, end))
    };
    let Some(first) = text.chars().next() else { return 0 };
    let numeric = match first {
        'u' => code(1, 5, 16),
        'U' => code(1, 9, 16),
        '0' | '1' => code(0, 3, 8),
        _ => None,
    };
    let (code, length) = numeric.unwrap_or_else(|| {
        let meant = match first {
            '0' => '\0',
            'b' => '\u{8}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'Z' => '\u{1a}',
            other => other,
        };
        (meant.into(), first.len_utf8())
    });
    // These two keep their backslash, for LIKE to read.
    if matches!(first, '%' | '_') {
        units.push(b'\\'.into());
    }
    match u16::try_from(code) {
        Ok(unit) => units.push(unit),
        Err(_) => units.extend(&*char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf16(&mut [0; 2])),
    }
    length
}

pub fn typed(node: &Node) -> Result<Literal> {
    let ty = match node.get(Rule::literal_type).text().to_lowercase().as_str() {
        "date" => Type::Date,
        "timestamp" | "timestamp_ltz" => Type::Timestamp,
        "timestamp_ntz" => Type::TimestampNtz,
        "interval" => Type::Interval,
        "x" => Type::Binary,
        _ => return Err(Diagnostic::unsupported("the TIME type", node.span())),
    };
    Ok(Literal::Typed(ty, strings(&node.get(Rule::strings))))
}

pub fn interval(node: &Node) -> Result<Literal> {
    let Some(to) = node.find(Rule::unit) else {
        let parts = node.all(Rule::interval_part).map(|part| (amount(&part), unit(&part.get(Rule::unit))));
        return Ok(Literal::Interval(parts.collect()));
    };
    let part = node.get(Rule::interval_part);
    match part.find(Rule::string) {
        Some(text) if node.all(Rule::interval_part).count() == 1 => {
            let ty = data_type::interval_type(&part.get(Rule::unit), Some(&to))?;
            Ok(Literal::IntervalRange { negated: part.has(Rule::minus), text: string(&text), ty })
        }
        _ => Err(node.get(Rule::TO).unexpected().with_help("write one string, as in INTERVAL '1-2' YEAR TO MONTH")),
    }
}

fn amount(part: &Node) -> String {
    let Some(text) = part.find(Rule::string).map(|text| string(&text)) else { return number(part) };
    match (part.has(Rule::minus), text.strip_prefix('-')) {
        (false, _) => text,
        (true, Some(positive)) => positive.to_owned(),
        (true, None) => format!("-{}", text.trim_start_matches('+')),
    }
}

/// In lower case and singular.
pub fn unit(node: &Node) -> String {
    node.text().to_lowercase().trim_end_matches('s').to_owned()
}

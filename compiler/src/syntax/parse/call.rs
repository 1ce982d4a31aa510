//! Calls, their special spellings, and windows.

use super::{Node, Rule, expr};
use crate::{
    Diagnostic, Result,
    syntax::{Call, Expr, ExprKind, Frame, FrameBound, FrameUnit, Ident, Name, SortKey, Window},
};

const TIME_UNITS: [&str; 11] =
    ["year", "quarter", "month", "week", "day", "dayofyear", "hour", "minute", "second", "millisecond", "microsecond"];

pub fn call(node: Node) -> Result<Call> {
    let name = node.get(Rule::name).name();
    let in_session = matches!(name.parts.as_slice(), [.., home, _] if home.is("session"));
    let mut call = Call { in_session, ..Call::new(function_name(name)?, Vec::new()) };
    let mut keywords = Vec::new();
    for part in node.parts() {
        match part.rule() {
            Rule::expr if !call.named.is_empty() => {
                let message = "an argument without a name cannot follow one with a name";
                return Err(Diagnostic::new("UNEXPECTED_POSITIONAL_ARGUMENT", message, part.span()));
            }
            Rule::expr => call.args.push(expr::expr(part)?),
            Rule::named_argument => call.named.push((part.first().ident(), expr::inner(part)?)),
            Rule::DISTINCT => call.distinct = true,
            Rule::IGNORE => call.ignore_nulls = true,
            Rule::RESPECT => call.respect_nulls = true,
            Rule::within_group => call.within_group = sort_keys(part.get(Rule::order_by))?,
            Rule::call_filter => call.filter = Some(expr::inner(part)?),
            Rule::window => call.over = Some(window(part)?),
            Rule::trim_side => keywords.push(part.first()),
            Rule::FROM | Rule::FOR | Rule::IN | Rule::PLACING => keywords.push(part),
            _ => {}
        }
    }
    respell(&mut call, &keywords)?;
    Ok(call)
}

/// A function's name, without the qualifiers that say only where Spark keeps it.
pub fn function_name(mut name: Name) -> Result<Ident> {
    let is_home =
        |part: &Ident| ["system", "builtin", "session", "spark_catalog", "default"].iter().any(|home| part.is(home));
    let last = name.parts.len() - 1;
    if !name.parts[..last].iter().all(is_home) {
        return Err(Diagnostic::new("UNRESOLVED_ROUTINE", format!("there is no function {name}"), name.span()));
    }
    Ok(name.parts.swap_remove(last))
}

/// Turns a call with `keywords` among its arguments into the plain call that it stands for.
fn respell(call: &mut Call, keywords: &[Node]) -> Result<()> {
    use Rule::{BOTH, FOR, FROM, IN, LEADING, PLACING, TRAILING};
    let rules: Vec<_> = keywords.iter().map(Node::rule).collect();
    let args = &mut call.args;
    let name = match (call.name.text.to_lowercase().as_str(), rules.as_slice(), args.as_mut_slice()) {
        ("extract", [FROM], [field, _]) => {
            quote_word(field);
            "extract"
        }
        ("substr" | "substring", [FROM], [_, _])
        | ("substr" | "substring", [FROM] | [FOR] | [FROM, FOR], [_, _, _]) => "substring",
        ("overlay", [PLACING, FROM], [_, _, _]) | ("overlay", [PLACING, FROM, FOR], [_, _, _, _]) => "overlay",
        ("position", [IN], [_, _]) => "locate",
        // The grammar reads `a IN (b)` as a test.
        ("position", [], [Expr { kind: ExprKind::InList { value, list }, .. }]) if list.len() == 1 => {
            *args = vec![(**value).clone(), list.remove(0)];
            "locate"
        }
        ("trim", [FROM] | [BOTH, FROM], [_] | [_, _]) => "trim",
        ("trim", [LEADING, FROM], [_] | [_, _]) => "ltrim",
        ("trim", [TRAILING, FROM], [_] | [_, _]) => "rtrim",
        ("timestampadd" | "dateadd" | "date_add", [], [unit, _, _]) => {
            time_unit(unit)?;
            "timestampadd"
        }
        ("timestampdiff" | "datediff" | "date_diff" | "timediff", [], [unit, _, _]) => {
            time_unit(unit)?;
            "timestampdiff"
        }
        _ => return keywords.first().map_or(Ok(()), |keyword| Err(keyword.unexpected())),
    };
    call.name.text = name.to_owned();
    Ok(())
}

/// Takes a bare word as the string that it spells.
fn quote_word(word: &mut Expr) {
    if let ExprKind::Name(name) = &word.kind
        && let Some(only) = name.single()
    {
        *word = Expr::string(&only.text, word.span);
    }
}

fn time_unit(unit: &mut Expr) -> Result<()> {
    quote_word(unit);
    if unit.as_string().is_some_and(|text| TIME_UNITS.contains(&text.to_lowercase().as_str())) {
        return Ok(());
    }
    let message = format!("the unit must be one of {}", TIME_UNITS.join(", ").to_uppercase());
    Err(Diagnostic::new("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message, unit.span))
}

/// The sort keys among the parts of `node`.
pub fn sort_keys(node: Node) -> Result<Vec<SortKey>> {
    node.each(Rule::sort_key, |key| {
        let descending = key.has(Rule::DESC);
        let nulls_first = if key.has(Rule::NULLS) { key.has(Rule::FIRST) } else { !descending };
        Ok(SortKey { expr: expr::inner(key)?, descending, nulls_first })
    })
}

pub fn window(node: Node) -> Result<Window> {
    if let Some(name) = node.find(Rule::identifier) {
        return Ok(Window::Named(name.ident()));
    }
    let (mut partition_by, mut order_by) = (Vec::new(), Vec::new());
    for part in node.parts() {
        match part.rule() {
            Rule::partition_by | Rule::cluster_by | Rule::distribute_by => partition_by = expr::list(part)?,
            Rule::order_by | Rule::sort_by => order_by = sort_keys(part)?,
            _ => {}
        }
    }
    Ok(Window::Spec { partition_by, order_by, frame: node.maybe(Rule::frame, frame)? })
}

fn frame(node: Node) -> Result<Frame> {
    Ok(Frame {
        unit: if node.has(Rule::ROWS) { FrameUnit::Rows } else { FrameUnit::Range },
        start: frame_bound(node.get(Rule::frame_bound))?,
        end: node.all(Rule::frame_bound).nth(1).map_or(Ok(FrameBound::CurrentRow), frame_bound)?,
        span: node.span(),
    })
}

fn frame_bound(node: Node) -> Result<FrameBound> {
    Ok(match (node.maybe(Rule::expr, expr::expr)?, node.has(Rule::PRECEDING)) {
        _ if node.has(Rule::CURRENT) => FrameBound::CurrentRow,
        (None, true) => FrameBound::UnboundedPreceding,
        (None, false) => FrameBound::UnboundedFollowing,
        (Some(offset), true) => FrameBound::Preceding(offset),
        (Some(offset), false) => FrameBound::Following(offset),
    })
}

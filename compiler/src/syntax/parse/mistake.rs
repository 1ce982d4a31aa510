//! Syntax errors, in plain words.

use pest::error::{Error, ErrorVariant, InputLocation};
use sparkql_runtime::error::quoted;

use super::Rule;
use crate::{Diagnostic, Span, syntax::too_deep};

/// Points at the first token that the grammar could not take.
pub fn describe(error: &Error<Rule>, text: &str, tokens: &[Span]) -> Diagnostic {
    let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
    // pest's only other error is that the stack is nearly full.
    let ErrorVariant::ParsingError { positives: expected, .. } = &error.variant else {
        return too_deep(Span::new(position, position));
    };
    let spelling = |token: &Span| &text[token.start..token.end];
    if let Some(error) = tokens.iter().find_map(|token| unclosed(spelling(token), token.start)) {
        return error;
    }
    let (before, after) = tokens.split_at(tokens.partition_point(|token| token.end <= position));
    let found = after.first().copied();
    if let Some(comma) = comma_before_from(text, &tokens[before.len().saturating_sub(2)..]) {
        return Diagnostic::new("TRAILING_COMMA_IN_SELECT", "the select list ends with a comma", comma);
    }
    let expected = if expected == &[Rule::script] { &[Rule::statement] } else { expected.as_slice() };
    let ends_statement = found.is_none_or(|token| spelling(&token) == ";");
    let follows = |word: &str| before.last().is_some_and(|token| spelling(token).eq_ignore_ascii_case(word));
    let is_string = found.is_some_and(|token| spelling(&token).starts_with(['\'', '"']));
    let advice = match expectation(expected) {
        _ if is_string && (follows("from") || follows("join")) => ": a path goes in read_files(...)".to_owned(),
        _ if ends_statement && expected.contains(&Rule::close) => ": missing ')'".to_owned(),
        Some(what) => format!(": expected {what}"),
        None => String::new(),
    };
    let end = before.last().map_or(0, |token| token.end);
    Diagnostic { span: found.unwrap_or(Span::new(end, end)), ..unexpected(text, found, &advice) }
}

/// `token` is `None` at the end of the text.
pub fn unexpected(text: &str, token: Option<Span>, advice: &str) -> Diagnostic {
    let what = token.map_or("end of input".to_owned(), |token| quoted(&text[token.start..token.end]));
    let span = token.unwrap_or(Span::new(text.len(), text.len()));
    Diagnostic::new("PARSE_SYNTAX_ERROR", format!("syntax error at or near {what}{advice}"), span)
}

/// The error for a token that opens something which nothing closes.
fn unclosed(token: &str, start: usize) -> Option<Diagnostic> {
    let (condition, message) = match token {
        "'" | "\"" => ("PARSE_SYNTAX_ERROR", "this string has no closing quote"),
        "`" => ("PARSE_SYNTAX_ERROR", "this name has no closing backquote"),
        _ if token.starts_with("/*") => ("UNCLOSED_BRACKETED_COMMENT", "this comment has no closing */"),
        _ => return None,
    };
    Some(Diagnostic::new(condition, message, Span::new(start, start + 1)))
}

/// Finds `, FROM` at the start of `tokens` or one later, since the grammar looks past `FROM` to see if it is a name.
fn comma_before_from(text: &str, tokens: &[Span]) -> Option<Span> {
    let is = |token: Span, spelling| text[token.start..token.end].eq_ignore_ascii_case(spelling);
    tokens.windows(2).take(2).find(|pair| is(pair[0], ",") && is(pair[1], "from")).map(|pair| pair[0])
}

/// The likeliest of the things that could have stood there.
fn expectation(expected: &[Rule]) -> Option<&'static str> {
    const LIKELY: [(Rule, &str); 16] = [
        (Rule::statement, "a statement, such as SELECT or CREATE"),
        (Rule::BY, "BY"),
        (Rule::THEN, "THEN"),
        (Rule::END, "WHEN, ELSE or END"),
        (Rule::WHEN, "WHEN"),
        (Rule::expr, "an expression"),
        (Rule::item, "an expression"),
        (Rule::condition, "an expression"),
        (Rule::value, "an expression"),
        (Rule::signed_number, "an expression"),
        (Rule::sort_key, "an expression"),
        (Rule::data_type, "a type"),
        (Rule::query, "a query"),
        (Rule::source, "a table or a subquery"),
        (Rule::relation, "a table or a subquery"),
        (Rule::close, "')'"),
    ];
    // Only the look past a keyword, to see whether it is a name, tries both of these.
    if expected.contains(&Rule::THEN) && expected.contains(&Rule::WHERE) {
        return None;
    }
    let likely = LIKELY.iter().find(|(rule, _)| expected.contains(rule)).map(|(_, what)| *what);
    likely.or(matches!(expected, [Rule::identifier | Rule::name]).then_some("a name"))
}

//! Words such as `today` in the place of a date or a timestamp. The clock is the run's, not the compiler's.

use sparkql_runtime::Type;

use super::{
    coerce::convert,
    functions::{called, declared},
};
use crate::{
    Span,
    plan::{Expr, Op},
};

/// What `expr` gives, if it only reads a literal as a time, and that is such a word.
pub fn moment_read_by(expr: &Expr) -> Option<Expr> {
    let [text] = expr.args.as_slice() else { return None };
    let word = text.as_str()?;
    let reads = matches!(expr.op, Op::Cast(_))
        || matches!(called(expr), Some("to_date" | "try_to_date" | "to_timestamp" | "try_to_timestamp"));
    reads.then(|| named_moment(word, expr.ty, expr.span))?
}

/// The value of type `ty` that `word` stands for.
pub fn named_moment(word: &str, ty: Type, span: Span) -> Option<Expr> {
    if !matches!(ty, Type::Date | Type::Timestamp | Type::TimestampNtz) {
        return None;
    }
    let from_today = |days| {
        let today = declared("current_date", Vec::new(), span)?;
        declared("date_add", vec![today, Expr::integer(days, Type::Int, span)], span)
    };
    let moment = match word.trim().to_ascii_lowercase().as_str() {
        "epoch" => Ok(Expr::integer(0, ty, span)),
        "now" => declared("current_timestamp", Vec::new(), span),
        "yesterday" => from_today(-1),
        "today" => from_today(0),
        "tomorrow" => from_today(1),
        _ => return None,
    };
    Some(convert(moment.ok()?, ty))
}

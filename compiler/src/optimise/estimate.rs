//! Guesses how many rows an operator gives, from the sizes of the files.

use crate::plan::{Comparison, Expr, Format, JoinKind, Literal, Op, Plan, Script};

/// For files that cannot be seen at compile time, and for what has no bound.
const UNKNOWN_ROWS: f64 = 1e7;

/// About how many rows all the operators of `script` handle. It errs on the high side, and ignores filters.
pub fn work(script: &Script) -> f64 {
    let mut rows = 0.0;
    for statement in &script.statements {
        statement.query.plan.visit(&mut |plan| {
            rows += match plan {
                // A few bytes of a compressed column may hold many rows.
                Plan::Scan(scan) if scan.source.format.is_columnar() => {
                    scan.source.bytes.map_or(UNKNOWN_ROWS, |bytes| bytes as f64 / 10.0).max(unfiltered_rows(plan))
                }
                // A record that is large is much work, however few there are.
                Plan::Scan(scan) => scan.source.bytes.map_or(UNKNOWN_ROWS, |bytes| bytes as f64 / 30.0),
                _ => unfiltered_rows(plan),
            }
        });
    }
    rows
}

pub fn rows(plan: &Plan) -> f64 {
    estimate(plan).0
}

/// The rows of `plan` if its filters let everything through.
pub fn unfiltered_rows(plan: &Plan) -> f64 {
    estimate(plan).1
}

/// The rows with the filters, and without.
fn estimate(plan: &Plan) -> (f64, f64) {
    let (filtered, unfiltered): (Vec<_>, Vec<_>) = plan.inputs().into_iter().map(estimate).unzip();
    let (all, share) = (given(plan, &unfiltered), |input: usize| filtered[input] / unfiltered[input]);
    let rows = match plan {
        // A share of a size that is not known is no reason to change the written order of a join.
        Plan::Filter { condition, .. } if all != UNKNOWN_ROWS => filtered[0] * selectivity(condition),
        Plan::Join(join) => match join.kind {
            JoinKind::Inner => all * share(0) * share(1),
            JoinKind::Semi => filtered[0] * share(1).min(0.5),
            JoinKind::Anti => filtered[0] / 2.0,
            _ => given(plan, &filtered),
        },
        _ => given(plan, &filtered),
    };
    (rows.max(1.0), all)
}

/// The rows that the operator gives for these numbers of rows from its inputs, if it filters nothing.
fn given(plan: &Plan, inputs: &[f64]) -> f64 {
    let number =
        |expr: &Expr| if let Some(&Literal::Integer(number)) = expr.as_literal() { Some(number as f64) } else { None };
    let rows = match plan {
        Plan::Scan(scan) => {
            let record_bytes = match scan.source.format {
                Format::Json | Format::Text => 200,
                Format::Csv | Format::Arrow => 10 * scan.source.schema.len().max(1),
                _ => 4 * scan.source.schema.len().max(1),
            };
            let guess = scan.source.bytes.map_or(UNKNOWN_ROWS, |bytes| bytes as f64 / record_bytes as f64);
            scan.source.rows.map_or(guess, |rows| rows as f64)
        }
        Plan::Values { rows, .. } => rows.len() as f64,
        Plan::Range { start, end, step, .. } => match (number(start), number(end), number(step)) {
            (Some(start), Some(end), Some(step)) if step != 0.0 => (end - start) / step,
            _ => UNKNOWN_ROWS,
        },
        Plan::LastRound { .. } => 100.0,
        Plan::Stored { rows, .. } => rows.unwrap_or(UNKNOWN_ROWS),
        Plan::With { .. } => inputs[1],
        Plan::Generate(_) => inputs[0] * 4.0,
        Plan::Expand { rows, .. } => inputs[0] * rows.len() as f64,
        Plan::Aggregate(aggregate) if aggregate.keys.is_empty() => 1.0,
        Plan::Aggregate(_) => inputs[0] / 4.0,
        Plan::Limit { count, .. } => count.as_ref().and_then(number).map_or(inputs[0], |count| count.min(inputs[0])),
        Plan::Join(join) => {
            let has_equality = |it: &Expr| it.any(&|part| part.op == Op::Compare(Comparison::Equal));
            match join.kind {
                JoinKind::Semi | JoinKind::Anti | JoinKind::Single(_) | JoinKind::Mark(_) => inputs[0],
                _ if join.keys.is_empty() && !join.condition.as_ref().is_some_and(has_equality) => {
                    inputs[0] * inputs[1]
                }
                _ => inputs[0].max(inputs[1]),
            }
        }
        _ => inputs.iter().sum(),
    };
    rows.max(1.0)
}

fn selectivity(condition: &Expr) -> f64 {
    match condition.op {
        Op::And => condition.args.iter().map(selectivity).product::<f64>().max(0.01),
        Op::Or => condition.args.iter().map(selectivity).sum::<f64>().min(1.0),
        Op::Not => 1.0 - selectivity(&condition.args[0]) * 0.9,
        // Decorrelation leaves these.
        Op::Compare(Comparison::Equal | Comparison::Same) if condition.args[0] == condition.args[1] => 1.0,
        Op::Compare(Comparison::Equal | Comparison::Same) | Op::IsNull => 0.1,
        Op::Compare(Comparison::NotEqual) => 0.9,
        Op::Call(function) if matches!(function.path.rsplit("::").next(), Some("like" | "ilike")) => 0.1,
        Op::In => 0.2,
        _ => 0.4,
    }
}

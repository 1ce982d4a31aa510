//! Queries, with one clause to a line.

use std::fmt::{self, Display, Formatter};

use super::{clause, expr::value, list, optional, separated, string, tuple, word};
use crate::syntax::{
    Alias, AsOf, Body, Clauses, Cte, Expr, ExprKind, Generator, GroupBy, Grouping, Join, JoinCondition, JoinKind,
    JsonColumn, LateralView, PipeKind, Pivot, Property, Query, Relation, RelationKind, Sample, SampleSize, Select,
    SetOp, SetOperand, Step, Unpivot, with_stack,
};

/// `query` in parentheses, indented if it has several lines.
pub fn subquery(query: &Query) -> impl Display {
    fmt::from_fn(move |out| {
        let text = query.to_string();
        if !text.contains('\n') {
            return write!(out, "({text})");
        }
        // A line break in backquotes is part of a name, and one in a string is always an escape.
        let mut indented = String::from("(\n  ");
        let (mut quote, mut escaped) = (None, false);
        for character in text.chars() {
            indented.push(character);
            match (quote, character) {
                _ if std::mem::take(&mut escaped) => {}
                (Some('\''), '\\') => escaped = true,
                (Some(open), _) if open == character => quote = None,
                (None, '\'' | '`') => quote = Some(character),
                (None, '\n') => indented.push_str("  "),
                _ => {}
            }
        }
        write!(out, "{indented}\n)")
    })
}

/// `query`, where a set operator or a pipe operator takes it.
fn term(query: &Query) -> impl Display {
    let is_bare = query.with.is_empty() && query.clauses.is_empty();
    fmt::from_fn(move |out| match query.body {
        Body::Select(_) | Body::Values(_) if is_bare => query.fmt(out),
        _ => subquery(query).fmt(out),
    })
}

/// Values in parentheses. A struct alone would be read as its fields, so it goes inside another.
fn row(values: &[Expr]) -> impl Display {
    fmt::from_fn(move |out| match values {
        [only @ Expr { kind: ExprKind::Struct(_), .. }] => write!(out, "struct({only})"),
        _ => write!(out, "({})", list(values)),
    })
}

impl Display for Query {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        with_stack(|| {
            clause(if self.recursive { "WITH RECURSIVE " } else { "WITH " }, &self.with, "\n").fmt(out)?;
            match &self.body {
                // Without parentheses the last operator would take the clauses.
                Body::Pipe { .. } if !self.clauses.is_empty() => write!(out, "({})", self.body)?,
                body => body.fmt(out)?,
            }
            self.clauses.fmt(out)
        })
    }
}

impl Display for Cte {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (columns, level) =
            (clause(" (", &self.columns, ")"), optional(" MAX RECURSION LEVEL ", &self.max_recursion));
        write!(out, "{}{columns}{level} AS {}", self.name, subquery(&self.query))
    }
}

impl Display for Body {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Body::Select(select) => select.fmt(out),
            Body::Values(rows) => write!(out, "VALUES {}", list(rows.iter().map(|values| row(values)))),
            Body::Set { first, rest } => write!(out, "{}\n{}", term(first), separated(rest, "\n")),
            Body::Nested(query) => subquery(query).fmt(out),
            Body::Pipe { input, operators } => {
                term(input).fmt(out)?;
                operators.iter().try_for_each(|operator| write!(out, "\n|> {}", operator.kind))
            }
        }
    }
}

impl Display for SetOperand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let op = match self.op {
            SetOp::Union => "UNION",
            SetOp::Intersect => "INTERSECT",
            SetOp::Except => "EXCEPT",
        };
        write!(out, "{op}{}\n{}", word(self.all, " ALL"), term(&self.query))
    }
}

impl Display for Clauses {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        clause("\nORDER BY ", &self.order_by, "").fmt(out)?;
        clause("\nDISTRIBUTE BY ", &self.distribute_by, "").fmt(out)?;
        clause("\nSORT BY ", &self.sort_by, "").fmt(out)?;
        write!(out, "{}{}", optional("\nLIMIT ", &self.limit), optional("\nOFFSET ", &self.offset))
    }
}

impl Display for Select {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "SELECT {}{}", word(self.distinct, "DISTINCT "), list(&self.items))?;
        write!(out, "{}{}", optional("\nFROM ", &self.from), optional("\nWHERE ", &self.filter))?;
        write!(out, "{}{}", optional("\nGROUP BY ", &self.group_by), optional("\nHAVING ", &self.having))?;
        let windows: Vec<_> = self.windows.iter().map(|(name, window)| format!("{name} AS {window}")).collect();
        write!(out, "{}{}", clause("\nWINDOW ", &windows, ""), optional("\nQUALIFY ", &self.qualify))
    }
}

impl Display for GroupBy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", clause("", &self.listed, " "), list(&self.groupings))
    }
}

impl Display for Grouping {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let keys = |keys: &Vec<Expr>| tuple(keys).to_string();
        match self {
            Grouping::Keys(keys) => tuple(keys).fmt(out),
            Grouping::Rollup(sets) => write!(out, "ROLLUP({})", list(sets.iter().map(keys))),
            Grouping::Cube(sets) => write!(out, "CUBE({})", list(sets.iter().map(keys))),
            Grouping::Sets(groupings) => write!(out, "GROUPING SETS ({})", list(groupings)),
        }
    }
}

impl Display for Relation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        with_stack(|| match (&self.kind, &self.alias) {
            (RelationKind::Step { .. }, Some(alias)) => write!(out, "({}) {alias}", self.kind),
            (kind, alias) => write!(out, "{kind}{}", optional(" ", alias)),
        })
    }
}

impl Display for Alias {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "AS {}{}", self.name, clause("(", &self.columns, ")"))
    }
}

impl Display for RelationKind {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            RelationKind::Table { name, as_of, options } => {
                write!(out, "{name}{}{}", optional(" ", as_of), clause(" WITH (", options, ")"))
            }
            RelationKind::Subquery { query, lateral } => {
                write!(out, "{}{}", word(*lateral, "LATERAL "), subquery(query))
            }
            RelationKind::Function { call, lateral } => write!(out, "{}{call}", word(*lateral, "LATERAL ")),
            RelationKind::Generator { generator, lateral } => write!(out, "{}{generator}", word(*lateral, "LATERAL ")),
            RelationKind::Step { input, step } if matches!(**step, Step::Sample(_)) => write!(out, "({input}) {step}"),
            RelationKind::Step { input, step } => write!(out, "{input}\n{step}"),
        }
    }
}

impl Display for Generator {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Generator::Unnest { arrays, ordinality } => {
                write!(out, "UNNEST({}){}", list(arrays), word(*ordinality, " WITH ORDINALITY"))
            }
            Generator::JsonTable { text, path, columns, fails } => {
                let columns = list(columns.iter().map(|(name, column)| format!("{name} {column}")));
                write!(
                    out,
                    "JSON_TABLE({text}, {} COLUMNS ({columns}){})",
                    string(path),
                    word(*fails, " ERROR ON ERROR")
                )
            }
        }
    }
}

impl Display for JsonColumn {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let JsonColumn::Path { ty, exists, path } = self else { return out.write_str("FOR ORDINALITY") };
        write!(out, "{}{}{}", ty.sql(), word(*exists, " EXISTS"), optional(" PATH ", &path.as_deref().map(string)))
    }
}

impl Display for AsOf {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            AsOf::Version(version) => write!(out, "VERSION AS OF {}", value(version)),
            AsOf::Timestamp(time) => write!(out, "TIMESTAMP AS OF {}", value(time)),
        }
    }
}

impl Display for Property {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} = {}", string(&self.key.text), self.value)
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Step::Join(join) => join.fmt(out),
            Step::LateralView(LateralView { outer, call, table, columns }) => {
                let (outer, columns) = (word(*outer, "OUTER "), clause(" AS ", columns, ""));
                write!(out, "LATERAL VIEW {outer}{call}{}{columns}", optional(" ", table))
            }
            Step::Pivot(Pivot { aggregates, columns, values }) => {
                let values = values.as_ref().map_or("ANY".to_owned(), |values| list(values).to_string());
                write!(out, "PIVOT ({} FOR {} IN ({values}))", list(aggregates), tuple(columns))
            }
            Step::Unpivot(Unpivot { include_nulls, values, name, groups }) => {
                let groups = groups.iter().map(|(names, label)| format!("{}{}", tuple(names), optional(" AS ", label)));
                let nulls = word(*include_nulls, "INCLUDE NULLS ");
                write!(out, "UNPIVOT {nulls}({} FOR {name} IN ({}))", tuple(values), list(groups))
            }
            Step::Sample(Sample { size, seed }) => {
                match size {
                    SampleSize::Percent(percent) => write!(out, "TABLESAMPLE ({percent} PERCENT)")?,
                    SampleSize::Rows(rows) => write!(out, "TABLESAMPLE ({rows} ROWS)")?,
                }
                clause(" REPEATABLE (", seed.as_slice(), ")").fmt(out)
            }
        }
    }
}

impl Display for Join {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let kind = match self.kind {
            JoinKind::Inner => word(self.condition == JoinCondition::None, "CROSS "),
            JoinKind::Left => "LEFT ",
            JoinKind::Right => "RIGHT ",
            JoinKind::Full => "FULL ",
            JoinKind::Semi => "LEFT SEMI ",
            JoinKind::Anti => "LEFT ANTI ",
        };
        write!(out, "{}{kind}JOIN ", word(self.condition == JoinCondition::Natural, "NATURAL "))?;
        match &self.right {
            Relation { kind: RelationKind::Step { .. }, alias: None, .. } => write!(out, "({})", self.right)?,
            right => right.fmt(out)?,
        }
        match &self.condition {
            JoinCondition::On(test) => write!(out, " ON {test}"),
            JoinCondition::Using(columns) => write!(out, " USING ({})", list(columns)),
            JoinCondition::None | JoinCondition::Natural => Ok(()),
        }
    }
}

impl Display for PipeKind {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            PipeKind::Select(select) => select.fmt(out),
            PipeKind::Extend(items) => write!(out, "EXTEND {}", list(items)),
            PipeKind::Set(assignments) => {
                write!(out, "SET {}", list(assignments.iter().map(|(name, value)| format!("{name} = {value}"))))
            }
            PipeKind::Drop(names) => write!(out, "DROP {}", list(names)),
            PipeKind::As(name) => write!(out, "AS {name}"),
            PipeKind::Where(test) => write!(out, "WHERE {test}"),
            PipeKind::Aggregate { items, keys } => {
                write!(out, "AGGREGATE{}{}", clause(" ", items, ""), clause(" GROUP BY ", keys, ""))
            }
            PipeKind::Step(step) => step.fmt(out),
            PipeKind::Combine(operand) => operand.fmt(out),
            PipeKind::Clauses(clauses) if clauses.is_empty() => out.write_str("LIMIT ALL"),
            PipeKind::Clauses(clauses) => out.write_str(clauses.to_string().trim_start()),
        }
    }
}

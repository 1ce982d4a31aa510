//! A plan as `sparkql explain` shows it: an operator a line, above its inputs.

use std::fmt::{self, Display, Formatter};

use sparkql_runtime::{Arena, Type, cast, error::Printable, function::Declaration, types::quote_if_needed};

use super::*;

impl Display for Script {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for Statement { query, target, .. } in &self.statements {
            let columns = listed(&query.columns);
            let line = match target {
                Target::Result => format!("Result {columns}"),
                Target::Headings => format!("Pivot's headings {columns}"),
                Target::Files(write) => format!("Write {:?} {} {columns}", write.format, path(&write.options)),
            };
            if let Plan::Stages(stages) = &query.plan {
                staged(out, stages, &line)?;
                continue;
            }
            writeln!(out, "{}", Printable(&line))?;
            tree(out, &query.plan, 1, &Senders::new())?;
        }
        Ok(())
    }
}

/// The stages in the order that they run, and then what the driver does. `end` says what becomes of the rows.
fn staged(out: &mut Formatter, stages: &Stages, end: &str) -> fmt::Result {
    let (mut senders, mut count) = (Senders::new(), 0);
    for exchange in &stages.exchanges {
        let columns = listed(exchange.columns());
        let sending = match &exchange.route {
            Route::ByKey(keys) => {
                format!("Send {columns} by {}", listed(keys.iter().map(|&at| exchange.columns()[at])))
            }
            Route::InOrder => format!("Send {columns} in order"),
            Route::ToOne => format!("Send {columns} to one task"),
            Route::ToAll if stages.last.outer_stores().contains(&exchange.id) => {
                format!("Send {columns} to the driver")
            }
            Route::ToAll => format!("Send {columns} to all tasks"),
            Route::ToFiles => end.to_owned(),
        };
        let first =
            clause("keeping the first", exchange.first.iter().map(Expr::to_string).reduce(|a, b| a + " + " + &b));
        let why = clause("(it cannot spread", exchange.bottleneck.map(|step| format!("{step})")));
        for stage in &exchange.stages {
            count += 1;
            senders.entry(exchange.id).or_default().push(count);
            let tasks = if stage.is_spread { "many tasks" } else { "one task" };
            writeln!(out, "Stage {count}, on {tasks}: {}", Printable(&format!("{sending}{first}{why}")))?;
            tree(out, &stage.query.plan, 1, &senders)?;
        }
    }
    if stages.writing().is_some() {
        return writeln!(out, "On the driver: Publish the files");
    }
    writeln!(out, "On the driver: {}", Printable(end))?;
    tree(out, &stages.last, 1, &senders)
}

/// The numbers of each exchange's stages.
type Senders = std::collections::HashMap<u32, Vec<usize>>;

fn tree(out: &mut Formatter, plan: &Plan, mut depth: usize, senders: &Senders) -> fmt::Result {
    let received = if let Plan::Stored { id, .. } = plan { senders.get(id) } else { None };
    let received = received.map(|from| format!("Receive {} from stage {}", listed(plan.own_columns()), listed(from)));
    if let Some(line) = received.or_else(|| line(plan)) {
        writeln!(out, "{}{}", "  ".repeat(depth), Printable(line.trim_end()))?;
        depth += 1;
    }
    plan.inputs().into_iter().try_for_each(|input| tree(out, input, depth, senders))
}

fn line(plan: &Plan) -> Option<String> {
    let own = listed(plan.own_columns());
    Some(match plan {
        Plan::Keep { .. } | Plan::Stages(_) => return None,
        Plan::Scan(Scan { source, file_filters, tests, .. }) => {
            let mut tested: Vec<_> = tests.iter().map(|test| source.schema[test.column].name).collect();
            tested.dedup();
            format!(
                "Scan {:?} {} {own}{}{}",
                source.format,
                path(&source.options),
                clause("in files where", file_filters),
                clause("skipping by", tested)
            )
        }
        Plan::Values { rows, .. } => format!("Values {own} ({} rows)", rows.len()),
        Plan::Range { start, end, step, .. } => format!("Range {own} from {start} to {end} by {step}"),
        Plan::Project { columns, .. } => format!("Project {}", listed(assigned(columns))),
        Plan::Filter { condition, .. } => format!("Filter {condition}"),
        Plan::Generate(node) => {
            format!("Explode{} {} into {own}", if node.outer { " outer" } else { "" }, node.collection)
        }
        Plan::Expand { rows, .. } => {
            format!("Expand {own} = {}", listed(rows.iter().map(|row| format!("({})", listed(row)))))
        }
        Plan::Aggregate(node) => {
            format!("Aggregate{}{}", clause("to", assigned(&node.calls)), clause("by", assigned(&node.keys)))
        }
        Plan::Window(node) => {
            let (by, order) = (clause("by", &node.partition), clause("in order of", &node.order));
            format!("Window {}{by}{order}{}", listed(assigned(&node.calls)), clause("keeping the first", node.limit))
        }
        Plan::Sort { keys, limit, .. } => format!("Sort {}{}", listed(keys), clause("keeping the first", limit)),
        Plan::Limit { count, offset, .. } => format!("Limit {}{}", listed(count), clause("after", offset)),
        Plan::Join(join) => {
            let kind = match &join.kind {
                JoinKind::Single(_) => "Single".to_owned(),
                JoinKind::Mark(mark) => format!("Mark {mark}"),
                other => format!("{other:?}"),
            };
            let keys = join
                .keys
                .iter()
                .map(|key| format!("{} {} {}", key.left, if key.null_matches { "<=>" } else { "=" }, key.right));
            format!("Join {kind}{}{}", clause("on", keys), clause("where", &join.condition))
        }
        Plan::Union { .. } => format!("Union {own}"),
        Plan::Recursive(_) => format!("Recursive {own}"),
        Plan::With { stored, .. } => format!("With a store of {}", listed(&stored.columns)),
        Plan::Stored { .. } => format!("Stored {own}"),
        Plan::LastRound { .. } => format!("Last round {own}"),
    })
}

fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The items after some words, or nothing if there are none.
fn clause(words: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    let items = listed(items);
    if items.is_empty() { items } else { format!(" {words} {items}") }
}

fn assigned(pairs: &[(Column, impl Display)]) -> impl Iterator<Item = String> {
    pairs.iter().map(|(column, value)| format!("{column} = {value}"))
}

/// Only the path: another option may hold a secret.
fn path(options: &[(String, Expr)]) -> String {
    listed(path_among(options))
}

fn sql_name(function: &Declaration) -> &str {
    function.sql[0].split('(').next().unwrap_or_default()
}

impl Display for Column {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}#{}", quote_if_needed(self.name), self.id.0)
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let args: Vec<_> = self.args.iter().map(Expr::to_string).collect();
        let between = |operator: &str| format!("({})", args.join(&format!(" {operator} ")));
        let call = |name: &str| format!("{name}({})", args.join(", "));
        out.write_str(&match &self.op {
            Op::Column(column) => column.to_string(),
            Op::Literal(Literal::Null) => "NULL".to_owned(),
            Op::Literal(literal) => cast::shown(literal.to_value(self.ty, &Arena::new()), self.ty),
            Op::Parameter(index) => format!("${}", index + 1),
            Op::Call(function) => match sql_name(function) {
                name if args.len() == 2 && !name.starts_with(char::is_alphabetic) => between(name),
                name => call(name),
            },
            Op::Cast(OnFailure::Error) => format!("{}::{}", args[0], self.ty),
            Op::Cast(OnFailure::Null) => format!("try_cast({} AS {})", args[0], self.ty),
            Op::Compare(comparison) => between(["=", "<>", "<", "<=", ">", ">=", "<=>"][*comparison as usize]),
            Op::And => between("AND"),
            Op::Or => between("OR"),
            Op::Not => format!("NOT {}", args[0]),
            Op::IsNull => format!("({} IS NULL)", args[0]),
            Op::In => format!("({} IN ({}))", args[0], args[1..].join(", ")),
            Op::Case => call("case"),
            Op::Coalesce => call("coalesce"),
            Op::Let(column) => format!("(let {column} = {} in {})", args[0], args[1]),
            Op::Lambda(columns) => format!("({}) -> {}", listed(columns), args[0]),
            Op::List => call(if matches!(self.ty, Type::Array(_)) { "array" } else { "struct" }),
            Op::Field(index) => match self.args[0].ty {
                Type::Struct(fields) => format!("{}.{}", args[0], quote_if_needed(fields[*index].name)),
                _ => call("field"),
            },
            Op::VariantPath(steps) => {
                let steps = steps.iter().map(|step| match step {
                    PathStep::Key(key) => format!(".{}", quote_if_needed(key)),
                    PathStep::Index(index) => format!("[{index}]"),
                });
                match (steps.collect::<String>(), &self.args[0].op) {
                    (steps, Op::VariantPath(_)) => format!("{}{steps}", args[0]),
                    (steps, _) => format!("{}:{}", args[0], steps.trim_start_matches('.')),
                }
            }
            Op::Subquery(_) => call("subquery"),
        })
    }
}

impl Display for SortKey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let nulls = match (self.descending, self.nulls_first) {
            (false, false) => " NULLS LAST",
            (true, true) => " NULLS FIRST",
            _ => "",
        };
        write!(out, "{}{}{nulls}", self.expr, if self.descending { " DESC" } else { "" })
    }
}

impl Display for AggregateCall {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (name, distinct) = (sql_name(self.function), if self.distinct { "DISTINCT " } else { "" });
        let (order, filter) = (clause("ORDER BY", &self.order), clause("WHERE", &self.filter));
        out.write_str(if self.partial.saves { "partial " } else { "" })?;
        match &self.partial.merges {
            Some(states) => write!(out, "{name}(MERGE {states}{filter})"),
            None => write!(out, "{name}({distinct}{}{order}{filter})", listed(&self.args)),
        }
    }
}

impl Display for WindowCall {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            WindowCall::Offset { value, offset, .. } => write!(out, "Offset({value}, {offset})"),
            WindowCall::Nth { value, nth, frame, .. } => write!(out, "Nth({value}, {nth}) {frame}"),
            WindowCall::Aggregate { call, frame } => write!(out, "{call} {frame}"),
            ranking => write!(out, "{ranking:?}"),
        }
    }
}

impl Display for Frame {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let bound = |bound: &Bound, unbounded: &str| match bound {
            Bound::Unbounded => unbounded.to_owned(),
            Bound::Rows(rows) => format!("row {rows:+}"),
            Bound::Peers => "its ties".to_owned(),
            Bound::Value(value) => value.to_string(),
        };
        write!(out, "from {} to {}", bound(&self.start, "the start"), bound(&self.end, "the end"))
    }
}

//! Queries.

use super::{Node, Rule, call, expr, relation};
use crate::{
    Diagnostic, Result, Span,
    syntax::{
        Body, Clauses, Cte, Expr, ExprKind, GroupBy, Grouping, Ident, PipeKind, PipeOperator, Query, Relation,
        RelationKind, Select, SetOp, SetOperand, SortKey, Step, Window,
    },
};

pub fn query(node: Node) -> Result<Query> {
    let first = node.parts().find(|part| part.rule() != Rule::with).expect("the grammar requires a term");
    let query = with(&node, tail(term(first)?, &node)?)?;
    Ok(Query { span: node.span(), ..query })
}

/// `query`, under the `WITH` among the parts of `node`, if there is one.
pub fn with(node: &Node, query: Query) -> Result<Query> {
    let Some(with) = node.find(Rule::with) else { return Ok(query) };
    let ctes = with.each(Rule::cte, |cte| {
        Ok(Cte {
            name: cte.first().ident(),
            columns: cte.listed_idents(),
            max_recursion: cte.maybe(Rule::number, |level| level.integer())?,
            query: term(cte.get(Rule::nested_query))?,
        })
    })?;
    let query = if query.with.is_empty() { query } else { query.nested() };
    Ok(Query { with: ctes, recursive: with.has(Rule::RECURSIVE), ..query })
}

pub fn term(node: Node) -> Result<Query> {
    let span = node.span();
    Ok(match node.rule() {
        Rule::nested_query => query(node.first())?,
        Rule::table_query => {
            let kind = RelationKind::Table { name: node.get(Rule::name).name(), as_of: None, options: Vec::new() };
            Query::all_of(Relation::new(kind, span))
        }
        Rule::values if node.has(Rule::alias) => Query::all_of(relation::values(node)?),
        Rule::values => values(node)?,
        Rule::from_first if !node.has(Rule::SELECT) => Query::all_of(from(node.first())?),
        _ => Query::new(Body::Select(Box::new(select(&node)?)), span),
    })
}

/// The rows of `VALUES`, without their alias.
pub fn values(node: Node) -> Result<Query> {
    let span = node.span();
    Ok(Query::new(Body::Values(node.each(Rule::expr, row)?), span))
}

/// The values of `(a, b)` or `struct(a, b)`, or a value alone.
fn row(node: Node) -> Result<Vec<Expr>> {
    Ok(match expr::expr(node)? {
        Expr { kind: ExprKind::Struct(items), .. } if !items.is_empty() => {
            items.into_iter().map(|item| item.expr).collect()
        }
        value => vec![value],
    })
}

fn from(node: Node) -> Result<Relation> {
    relation::relation(node.get(Rule::relation))
}

fn select(node: &Node) -> Result<Select> {
    Ok(Select {
        distinct: node.has(Rule::DISTINCT),
        items: expr::items(node)?,
        from: node.maybe(Rule::from, from)?,
        filter: node.maybe(Rule::filter, expr::inner)?,
        group_by: node.maybe(Rule::group_by, group_by)?,
        having: node.maybe(Rule::having, expr::inner)?,
        windows: node.maybe(Rule::windows, windows)?.unwrap_or_default(),
        qualify: node.maybe(Rule::qualify, expr::inner)?,
    })
}

fn windows(node: Node) -> Result<Vec<(Ident, Window)>> {
    node.each(Rule::named_window, |named| Ok((named.first().ident(), call::window(named.get(Rule::window))?)))
}

fn group_by(node: Node) -> Result<GroupBy> {
    let span = node.span();
    let suffix = node.parts().find(|part| matches!(part.rule(), Rule::ROLLUP | Rule::CUBE | Rule::trailing_sets));
    let Some(suffix) = suffix else {
        return Ok(GroupBy { listed: Vec::new(), groupings: groupings(&node, false)?, span });
    };
    if node.has(Rule::rollup) || node.has(Rule::grouping_sets) {
        return Err(suffix.unexpected());
    }
    let keys = node.each(Rule::grouping_keys, |keys| grouping_keys(keys, false))?;
    let (listed, grouping) = match suffix.rule() {
        Rule::ROLLUP => (Vec::new(), Grouping::Rollup(keys)),
        Rule::CUBE => (Vec::new(), Grouping::Cube(keys)),
        _ => (keys.concat(), Grouping::Sets(groupings(&suffix.first(), true)?)),
    };
    Ok(GroupBy { listed, groupings: vec![grouping], span })
}

/// `(a, b)` is two keys `in_sets`, and elsewhere one struct.
fn groupings(node: &Node, in_sets: bool) -> Result<Vec<Grouping>> {
    let mut groupings = Vec::new();
    for part in node.parts() {
        groupings.push(match part.rule() {
            Rule::grouping_keys => Grouping::Keys(grouping_keys(part, in_sets)?),
            Rule::grouping_sets => Grouping::Sets(self::groupings(&part, true)?),
            Rule::rollup => {
                let keys = part.each(Rule::grouping_keys, |keys| grouping_keys(keys, true))?;
                if part.has(Rule::CUBE) { Grouping::Cube(keys) } else { Grouping::Rollup(keys) }
            }
            _ => continue,
        });
    }
    Ok(groupings)
}

fn grouping_keys(node: Node, in_sets: bool) -> Result<Vec<Expr>> {
    if in_sets && node.text().starts_with('(') {
        Ok(node.maybe(Rule::expr, row)?.unwrap_or_default())
    } else if node.has(Rule::expr) {
        expr::list(node)
    } else {
        Err(node.unexpected().with_help("for one group of all the rows, leave GROUP BY out"))
    }
}

fn is_in_tail(part: &Node) -> bool {
    matches!(part.rule(), Rule::set_operand | Rule::pipe_operator)
        || part.rule() == Rule::clauses && part.parts().next().is_some()
}

/// The first of the set operators, clauses and pipe operators among the parts of `node`.
pub fn tail_start<'a>(node: &Node<'a>) -> Option<Node<'a>> {
    node.parts().find(is_in_tail)
}

/// Applies the set operators, clauses and pipe operators among the parts of `node` to `query`.
pub fn tail(mut query: Query, node: &Node) -> Result<Query> {
    let parts: Vec<_> = node.parts().filter(is_in_tail).collect();
    let runs: Vec<_> = parts.chunk_by(|a, b| a.rule() == b.rule()).collect();
    let links = runs.len().saturating_sub(1);
    for run in runs {
        let parts = run.iter().map(|part| part.clone().chained(links));
        let span = run.iter().map(Node::span).fold(query.span, Span::to);
        query = match run[0].rule() {
            Rule::set_operand => combine(query, parts.map(|part| set_operand(part?)).collect::<Result<_>>()?),
            Rule::pipe_operator => {
                let operators = parts.map(|part| pipe_operator(part?)).collect::<Result<_>>()?;
                Query::new(Body::Pipe { input: Box::new(query), operators }, span)
            }
            _ => arrange(query, &run[0].clone().chained(links)?)?,
        };
        query.span = span;
    }
    Ok(query)
}

fn set_operand(node: Node) -> Result<SetOperand> {
    let op = match node.first().rule() {
        Rule::UNION => SetOp::Union,
        Rule::INTERSECT => SetOp::Intersect,
        _ => SetOp::Except,
    };
    let query = term(node.parts().last().expect("the grammar requires a term"))?;
    Ok(SetOperand { op, all: node.has(Rule::ALL), query })
}

/// `INTERSECT` binds tighter than the other operators.
fn combine(first: Query, operands: Vec<SetOperand>) -> Query {
    let set = |first: Query, rest: Vec<SetOperand>| match rest.last() {
        Some(last) => {
            let span = first.span.to(last.query.span);
            Query::new(Body::Set { first: Box::new(first), rest }, span)
        }
        None => first,
    };
    let mut operands = operands.into_iter().peekable();
    let intersect = |query, operands: &mut std::iter::Peekable<_>| {
        set(query, std::iter::from_fn(|| operands.next_if(|next: &SetOperand| next.op == SetOp::Intersect)).collect())
    };
    let first = intersect(first, &mut operands);
    let mut rest = Vec::new();
    while let Some(operand) = operands.next() {
        rest.push(SetOperand { query: intersect(operand.query, &mut operands), ..operand });
    }
    set(first, rest)
}

fn arrange(query: Query, node: &Node) -> Result<Query> {
    let clauses = clauses(node)?;
    let mut query = if query.clauses.is_empty() || clauses.is_empty() { query } else { query.nested() };
    if let Some(clause) = node.find(Rule::windows) {
        let Body::Select(select) = &mut query.body else { return Err(clause.unexpected()) };
        select.windows.extend(windows(clause)?);
    }
    if !clauses.is_empty() {
        query.clauses = clauses;
    }
    Ok(query)
}

fn clauses(node: &Node) -> Result<Clauses> {
    let mut clauses = Clauses::default();
    for part in node.parts() {
        let clashes = match part.rule() {
            Rule::cluster_by => !clauses.order_by.is_empty(),
            Rule::distribute_by | Rule::sort_by => !clauses.order_by.is_empty() || node.has(Rule::cluster_by),
            _ => false,
        };
        if clashes {
            let message = "ORDER BY and CLUSTER BY cannot be used with another clause that arranges rows";
            return Err(Diagnostic::new("UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message, part.span()));
        }
        match part.rule() {
            Rule::order_by => clauses.order_by = call::sort_keys(part)?,
            Rule::sort_by => clauses.sort_by = call::sort_keys(part)?,
            Rule::distribute_by => clauses.distribute_by = expr::list(part)?,
            Rule::cluster_by => {
                clauses.distribute_by = expr::list(part)?;
                let ascending = |key: &Expr| SortKey { expr: key.clone(), descending: false, nulls_first: true };
                clauses.sort_by = clauses.distribute_by.iter().map(ascending).collect();
            }
            Rule::limit => clauses.limit = part.maybe(Rule::expr, expr::expr)?,
            Rule::offset => clauses.offset = Some(expr::inner(part)?),
            _ => {}
        }
    }
    Ok(clauses)
}

fn pipe_operator(node: Node) -> Result<PipeOperator> {
    let first = node.first();
    let kind = match first.rule() {
        Rule::SELECT => PipeKind::Select(Box::new(select(&node)?)),
        Rule::EXTEND => PipeKind::Extend(expr::items(&node)?),
        Rule::SET => PipeKind::Set(node.each(Rule::assignment, |assignment| {
            let target = assignment.first();
            let column = target.name().single().cloned();
            let column = column.ok_or_else(|| target.unexpected().with_note("SET takes a column, with no dot"))?;
            Ok((column, expr::inner(assignment)?))
        })?),
        Rule::DROP_WORD => PipeKind::Drop(node.names()),
        Rule::AS => PipeKind::As(node.get(Rule::identifier).ident()),
        Rule::filter => PipeKind::Where(expr::inner(first)?),
        Rule::AGGREGATE => {
            let items = expr::items(&node)?;
            let keys = node.maybe(Rule::pipe_keys, |keys| expr::items(&keys))?.unwrap_or_default();
            if items.is_empty() && keys.is_empty() {
                return Err(first.unexpected().with_note("AGGREGATE needs aggregates, GROUP BY, or both"));
            }
            PipeKind::Aggregate { items, keys }
        }
        Rule::set_operand => PipeKind::Combine(Box::new(set_operand(first)?)),
        Rule::clauses if !is_in_tail(&first) || first.has(Rule::windows) => return Err(first.unexpected()),
        Rule::clauses => PipeKind::Clauses(Box::new(clauses(&first)?)),
        Rule::sample => PipeKind::Step(Box::new(Step::Sample(relation::sample(first)?))),
        _ => match first.find(Rule::alias) {
            Some(alias) => return Err(alias.unexpected().with_help("name the result with |> AS")),
            None => PipeKind::Step(Box::new(relation::step(&first)?)),
        },
    };
    Ok(PipeOperator { kind, span: node.span() })
}

//! What stands in `FROM`.

use super::{Node, Rule, call, data_type::data_type, expr, literal, query};
use crate::{
    Diagnostic, Result,
    syntax::{
        AsOf, Expr, ExprKind, Generator, Ident, Join, JoinCondition, JoinKind, JsonColumn, LateralView, Literal, Pivot,
        Property, Relation, RelationKind, Sample, SampleSize, Step, Unpivot,
    },
};

pub fn relation(node: Node) -> Result<Relation> {
    let steps = node.parts().count() - 1;
    let node = node.chained(steps)?;
    let mut relation = source(node.first())?;
    for part in node.parts().skip(1) {
        relation = aliased(relation.then(step(&part)?, part.span()), &part);
    }
    Ok(relation)
}

/// `relation`, under the alias among the parts of `node`, if there is one.
fn aliased(relation: Relation, node: &Node) -> Relation {
    let Some(alias) = node.find(Rule::alias) else { return relation };
    relation.with_alias(alias.get(Rule::identifier).ident(), alias.listed_idents())
}

pub fn values(node: Node) -> Result<Relation> {
    Ok(aliased(Relation::subquery(query::values(node.clone())?, false), &node))
}

fn source(node: Node) -> Result<Relation> {
    let lateral = node.has(Rule::LATERAL);
    let first = node.parts().nth(lateral.into()).expect("the grammar requires a source");
    let span = first.span();
    let mut relation = match first.rule() {
        Rule::source_group => source_group(first)?,
        Rule::values => values(first)?,
        Rule::unnest | Rule::json_table => {
            Relation::new(RelationKind::Generator { generator: Box::new(generator(first)?), lateral }, span)
        }
        Rule::call => {
            Relation::new(RelationKind::Function { call: Box::new(call::call(first)?), lateral: false }, span)
        }
        _ => {
            let as_of = node.maybe(Rule::as_of, as_of)?;
            Relation::new(RelationKind::Table { name: first.name(), as_of, options: properties(&node)? }, span)
        }
    };
    match &mut relation.kind {
        RelationKind::Subquery { lateral: flag, .. } | RelationKind::Function { lateral: flag, .. } => *flag |= lateral,
        RelationKind::Table { .. } | RelationKind::Step { .. } if lateral => {
            let message = "LATERAL must be followed by a subquery or a table function";
            return Err(Diagnostic::new(
                "INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC",
                message,
                span,
            ));
        }
        _ => {}
    }
    let relation = aliased(relation, &node);
    Ok(match node.find(Rule::sample) {
        Some(clause) => relation.then(Step::Sample(sample(clause.clone())?), clause.span()),
        None => relation,
    })
}

fn source_group(node: Node) -> Result<Relation> {
    if let Some(query) = node.find(Rule::query) {
        return Ok(Relation::subquery(query::query(query)?, false));
    }
    match (relation(node.first())?, query::tail_start(&node)) {
        (relation, None) => Ok(relation),
        (Relation { kind: RelationKind::Subquery { query, lateral: false }, alias: None, .. }, _) => {
            Ok(Relation::subquery(query::tail(*query, &node)?, false))
        }
        (_, Some(tail)) => Err(tail.unexpected()),
    }
}

fn generator(node: Node) -> Result<Generator> {
    if node.rule() == Rule::unnest {
        return Ok(Generator::Unnest { arrays: node.each(Rule::expr, expr::expr)?, ordinality: node.has(Rule::WITH) });
    }
    let columns = node.each(Rule::json_column, |column| {
        let (exists, path) = (column.has(Rule::EXISTS), column.find(Rule::strings).map(|path| literal::strings(&path)));
        let ty = column.maybe(Rule::data_type, data_type)?;
        Ok((column.first().ident(), ty.map_or(JsonColumn::Ordinality, |ty| JsonColumn::Path { ty, exists, path })))
    })?;
    let (path, fails) = (literal::strings(&node.get(Rule::strings)), node.has(Rule::error_on_error));
    Ok(Generator::JsonTable { text: expr::inner(node)?, path, columns, fails })
}

fn as_of(node: Node) -> Result<AsOf> {
    let value = expr::value(node.get(Rule::value))?;
    Ok(if node.has(Rule::VERSION) || node.has(Rule::SYSTEM_VERSION) {
        AsOf::Version(value)
    } else {
        AsOf::Timestamp(value)
    })
}

/// The properties in parentheses among the parts of `node`.
pub fn properties(node: &Node) -> Result<Vec<Property>> {
    let Some(list) = node.find(Rule::properties) else { return Ok(Vec::new()) };
    list.each(Rule::property, |property| {
        let key = property.first();
        let key = if key.rule() == Rule::string { Ident::new(literal::string(&key), key.span()) } else { dotted(&key) };
        let value = property.maybe(Rule::expr, expr::expr)?.unwrap_or_else(|| Expr::string("", key.span));
        Ok(Property { key, value })
    })
}

/// A name whose dots are only text.
pub fn dotted(name: &Node) -> Ident {
    let parts: Vec<_> = name.idents().into_iter().map(|part| part.text).collect();
    Ident::new(parts.join("."), name.span())
}

pub fn sample(node: Node) -> Result<Sample> {
    let invalid = || Diagnostic::new("INVALID_SAMPLE_FRACTION", "a sample must be from 0 to 100 percent", node.span());
    let size = match node.maybe(Rule::expr, expr::expr)? {
        Some(rows) if node.has(Rule::ROWS) => SampleSize::Rows(rows),
        Some(Expr { kind: ExprKind::Literal(Literal::Number(percent)), .. }) => {
            SampleSize::Percent(percent.parse().map_err(|_| invalid())?)
        }
        Some(_) => return Err(invalid()),
        None => {
            let count = |index| node.nth(Rule::number, index).integer::<u32>().map(f64::from);
            SampleSize::Percent(100.0 * count(0)? / count(1)?)
        }
    };
    if matches!(size, SampleSize::Percent(percent) if !(0.0..=100.0).contains(&percent)) {
        return Err(invalid());
    }
    Ok(Sample { size, seed: node.maybe(Rule::signed_number, |seed| seed.integer())? })
}

pub fn step(node: &Node) -> Result<Step> {
    Ok(match node.rule() {
        Rule::lateral_view => Step::LateralView(LateralView {
            outer: node.has(Rule::OUTER),
            call: call::call(node.get(Rule::call))?,
            table: node.find(Rule::identifier).map(|table| table.ident()),
            columns: node.find(Rule::lateral_columns).map(|columns| columns.idents()).unwrap_or_default(),
        }),
        Rule::pivot => {
            let values = node.get(Rule::pivot_values);
            let values = if values.has(Rule::ANY_WORD) { None } else { Some(expr::items(&values)?) };
            Step::Pivot(Pivot { aggregates: expr::items(node)?, columns: node.names(), values })
        }
        Rule::unpivot => Step::Unpivot(unpivot(node)),
        _ => Step::Join(join(node)?),
    })
}

fn unpivot(node: &Node) -> Unpivot {
    let label = |group: &Node| match group.find(Rule::string) {
        Some(text) => Some(Ident::new(literal::string(&text), text.span())),
        None => group.idents().pop(),
    };
    Unpivot {
        include_nulls: node.has(Rule::INCLUDE),
        values: node.get(Rule::unpivot_values).idents(),
        name: node.get(Rule::identifier).ident(),
        groups: node.all(Rule::unpivot_group).map(|group| (group.names(), label(&group))).collect(),
    }
}

fn join(node: &Node) -> Result<Join> {
    const KINDS: [(Rule, JoinKind); 5] = [
        (Rule::SEMI, JoinKind::Semi),
        (Rule::ANTI, JoinKind::Anti),
        (Rule::LEFT, JoinKind::Left),
        (Rule::RIGHT, JoinKind::Right),
        (Rule::FULL, JoinKind::Full),
    ];
    let kind = KINDS.into_iter().find(|(word, _)| node.has(*word)).map_or(JoinKind::Inner, |(_, kind)| kind);
    let right = source(node.get(Rule::source))?;
    let condition = match node.find(Rule::ON).or_else(|| node.find(Rule::USING)) {
        Some(word) if node.has(Rule::NATURAL) => return Err(word.unexpected()),
        Some(word) if word.rule() == Rule::ON => JoinCondition::On(expr::inner(node.clone())?),
        Some(_) => JoinCondition::Using(node.listed_idents()),
        None if node.has(Rule::NATURAL) => JoinCondition::Natural,
        None => JoinCondition::None,
    };
    Ok(Join { kind, right, condition })
}

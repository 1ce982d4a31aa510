//! Joins: their conditions, `USING`, and `LATERAL`.

use std::collections::HashSet;

use super::{
    Resolver,
    block::{Clause, Env, Outer},
    generator::{graft, is_generator},
    namespace::{Attribute, Namespace, Reach, Table},
    with_suggestion,
};
use crate::{
    Diagnostic, Result,
    plan::{self, Comparison, Expr, Plan},
    syntax::{ExprKind, Ident, Join, JoinCondition, JoinKind, Literal, RelationKind},
    typing,
};

impl Resolver<'_> {
    pub(super) fn join(&mut self, left: Table, join: &Join, env: Env) -> Result<Table> {
        if !join.right.kind.is_lateral() {
            let right = self.relation(&join.right, env)?;
            return self.joined(left, right, join, false, env);
        }
        check_lateral(join)?;
        if let Some(rows) = self.generated(&left.names, join, env)? {
            let rows = self.aliased(rows, &join.right)?;
            let names = left.names.all().chain(rows.names.all()).collect();
            let condition = self.on(&join.condition, &names, env)?;
            return Ok(Table { plan: graft(left.plan, rows.plan).filter(condition), names });
        }
        let outer = Outer { layers: std::slice::from_ref(&left.names), outer: env.outer };
        let before = self.outer_aggregates.len();
        let right = self.relation(&join.right, Env { outer: Some(&outer), ..env })?;
        for aggregate in self.outer_aggregates.split_off(before) {
            self.block(env, &left.names, Clause::Other("FROM")).adopt(aggregate)?;
        }
        let reads = right.plan.outer_columns();
        let lateral = left.names.all().any(|attribute| reads.contains_key(&attribute.column.id));
        self.joined(left, right, join, lateral, env)
    }

    /// The right side of a lateral join, if it is a generator that can be grafted on the left side.
    fn generated(&mut self, left: &Namespace, join: &Join, env: Env) -> Result<Option<Table>> {
        if join.kind != JoinKind::Inner && !is_unconditional(&join.condition) {
            return Ok(None);
        }
        let (mut block, span) = (self.block(env, left, Clause::Other("FROM")), join.right.span);
        // With no `ON` at all, Spark leaves out a row that has nothing to give, even from a left join.
        let outer = join.kind == JoinKind::Left && join.condition != JoinCondition::None;
        Ok(match &join.right.kind {
            RelationKind::Function { call, .. } if is_generator(&call.name.text) => {
                Some(block.generator(call, outer, span)?)
            }
            RelationKind::Generator { generator, .. } => Some(block.special_generator(generator, outer, span)?),
            _ => None,
        })
    }

    fn on(&mut self, condition: &JoinCondition, names: &Namespace, env: Env) -> Result<Option<Expr>> {
        let JoinCondition::On(written) = condition else { return Ok(None) };
        if is_unconditional(condition) {
            return Ok(None);
        }
        let mut block = self.block(env, names, Clause::Other("ON"));
        typing::condition(&mut block, written, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE").map(Some)
    }

    fn joined(&mut self, left: Table, right: Table, join: &Join, lateral: bool, env: Env) -> Result<Table> {
        let span = join.right.span;
        let using = match &join.condition {
            JoinCondition::Using(names) => names.clone(),
            JoinCondition::Natural => {
                let shared = left
                    .names
                    .outputs()
                    .filter(|output| right.names.named(output.column.name).iter().any(Attribute::is_output));
                shared.map(|output| Ident::new(output.column.name, span)).collect()
            }
            JoinCondition::On(_) | JoinCondition::None => Vec::new(),
        };
        let mut conditions =
            Vec::from_iter(self.on(&join.condition, &left.names.all().chain(right.names.all()).collect(), env)?);
        let mut pairs = Vec::new();
        for name in &using {
            let pair = [using_column(name, &left.names, "left")?, using_column(name, &right.names, "right")?];
            let [left, right] = pair.map(|side| Expr::column(side.column, name.span));
            conditions.push(typing::compare(Comparison::Equal, left, right)?);
            pairs.push(pair);
        }

        let (kind, pads_left, pads_right) = match join.kind {
            JoinKind::Inner => (plan::JoinKind::Inner, false, false),
            JoinKind::Left => (plan::JoinKind::Left, false, true),
            JoinKind::Right => (plan::JoinKind::Right, true, false),
            JoinKind::Full => (plan::JoinKind::Full, true, true),
            JoinKind::Semi => (plan::JoinKind::Semi, false, false),
            JoinKind::Anti => (plan::JoinKind::Anti, false, false),
        };
        let padded = |attribute: Attribute, pads| if pads { attribute.nullable() } else { attribute };
        let has_right = !matches!(join.kind, JoinKind::Semi | JoinKind::Anti);
        let lefts = left.names.all().map(|attribute| padded(attribute, pads_left));
        let both = lefts.chain(right.names.all().filter(|_| has_right).map(|attribute| padded(attribute, pads_right)));

        // The keys come first, once each. The sides' own are then reached only through their tables' names.
        let (mut keys, mut merged, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        for (&[left, right], name) in pairs.iter().zip(&using) {
            let (left, right) = (padded(left, pads_left), padded(right, pads_right));
            match join.kind {
                JoinKind::Full => {
                    let sides = [left, right].map(|side| Expr::column(side.column, name.span));
                    let value = typing::call(&self.ids, "coalesce", sides.into(), name.span)?;
                    let column = self.ids.column_for(left.column.name, &value);
                    merged.push((column, value));
                    keys.push(column.into());
                    hidden.extend([left, right]);
                }
                JoinKind::Right => {
                    keys.push(right);
                    hidden.push(left);
                }
                _ => {
                    keys.push(left);
                    hidden.extend(has_right.then_some(right));
                }
            }
        }
        let paired: HashSet<_> = pairs.iter().flatten().map(|side| side.column.id).collect();
        let (qualified, others): (Vec<_>, Vec<_>) =
            both.filter(|each| !paired.contains(&each.column.id)).partition(|each| each.reach == Reach::Qualified);
        let hidden = hidden.into_iter().map(|side| Attribute { reach: Reach::Qualified, ..side });
        let names = hidden.chain(qualified).chain(keys).chain(others).collect();

        let condition = Expr::all(conditions);
        let join = plan::Join { kind, left: left.plan, right: right.plan, keys: Vec::new(), condition, lateral };
        Ok(Table { plan: Plan::Join(Box::new(join)).project(merged), names })
    }
}

fn is_unconditional(condition: &JoinCondition) -> bool {
    match condition {
        JoinCondition::On(condition) => condition.kind == ExprKind::Literal(Literal::Boolean(true)),
        other => *other == JoinCondition::None,
    }
}

fn check_lateral(join: &Join) -> Result<()> {
    let (condition, message) = match (join.kind, &join.condition) {
        (_, JoinCondition::Using(_)) => {
            ("UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "a lateral join takes ON, not USING")
        }
        (_, JoinCondition::Natural) => ("INCOMPATIBLE_JOIN_TYPES", "a lateral join cannot be NATURAL"),
        (JoinKind::Inner | JoinKind::Left, _) => return Ok(()),
        _ => ("INVALID_LATERAL_JOIN_TYPE", "a lateral join must be an inner, cross or left join"),
    };
    Err(Diagnostic::new(condition, message, join.right.span))
}

/// The first column of that name, in its own spelling.
fn using_column(name: &Ident, names: &Namespace, side: &str) -> Result<Attribute> {
    names.named(&name.text).iter().copied().find(Attribute::is_output).ok_or_else(|| {
        let message = format!("the {side} side of the join has no column named `{}`", name.text);
        let known: Vec<_> = names.outputs().map(|output| output.column.name).collect();
        with_suggestion(Diagnostic::new("UNRESOLVED_USING_COLUMN_FOR_JOIN", message, name.span), &name.text, &known)
    })
}

//! `GROUP BY`: its keys, its grouping sets, and `grouping()`.

use std::collections::{HashMap, HashSet};

use sparkql_runtime::Type;

use super::{
    block::{Block, Clause, Within, is_fixed},
    derived::Definition,
    regroup::{Regroup, same},
    select::{Output, at_ordinal, ordinal},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Expr, Plan},
    syntax::{self, GroupBy},
    typing::{self, Scope},
};

/// As many as a cube of 12 keys has. Each input row is aggregated once for each.
const MOST_SETS: usize = 4096;

/// Positions among the keys.
type Set = Vec<usize>;

#[derive(Default)]
pub struct Grouping {
    pub keys: Vec<Expr>,
    /// `None` for a plain list of keys.
    sets: Option<Vec<Set>>,
}

/// `grouping(key)`, or `grouping_id(..)`.
pub struct GroupingCall {
    column: Column,
    is_id: bool,
    args: Vec<Expr>,
    span: Span,
}

impl Grouping {
    fn position(&self, key: &Expr) -> Option<usize> {
        self.keys.iter().position(|known| same(known, key))
    }

    fn add(&mut self, key: Expr) -> Result<usize> {
        if key.ty.contains(&|ty| ty == Type::Variant) {
            let message = format!("values of type {} cannot be grouping keys", key.ty.sql());
            return Err(Diagnostic::new("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message, key.span)
                .with_help("cast the variant to the type that it holds, as in v:name::string"));
        }
        Ok(self.position(&key).unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        }))
    }

    /// Keys that need no resolving, as in a pivot.
    pub fn by(keys: impl IntoIterator<Item = Expr>) -> Result<Grouping> {
        let mut grouping = Grouping::default();
        keys.into_iter().try_for_each(|key| grouping.add(key).map(drop))?;
        Ok(grouping)
    }

    /// The keys whose absence from a set gives the bits of `call`, highest first.
    fn bits(&self, call: &GroupingCall) -> Result<Set> {
        let positions: Option<Set> = call.args.iter().map(|arg| self.position(arg)).collect();
        if !call.is_id {
            let message = "the argument of grouping() is not a grouping key";
            return positions.ok_or_else(|| Diagnostic::new("GROUPING_COLUMN_MISMATCH", message, call.span));
        }
        let all: Set = (0..self.keys.len()).collect();
        if !call.args.is_empty() && positions.as_ref() != Some(&all) {
            let message = "the arguments of grouping_id() must be all the grouping keys, in their order";
            return Err(Diagnostic::new("GROUPING_ID_COLUMN_MISMATCH", message, call.span));
        }
        if all.len() > 64 {
            let message = "grouping_id() has room for only 64 keys";
            return Err(Diagnostic::new("GROUPING_SIZE_LIMIT_EXCEEDED", message, call.span));
        }
        Ok(all)
    }
}

pub fn written_keys(groupings: &[syntax::Grouping]) -> Vec<&syntax::Expr> {
    let mut keys = Vec::new();
    for grouping in groupings {
        match grouping {
            syntax::Grouping::Keys(own) => keys.extend(own),
            syntax::Grouping::Rollup(units) | syntax::Grouping::Cube(units) => keys.extend(units.iter().flatten()),
            syntax::Grouping::Sets(sets) => keys.extend(written_keys(sets)),
        }
    }
    keys
}

fn check_count(sets: usize, span: Span) -> Result<()> {
    if sets > MOST_SETS {
        return Err(Diagnostic::unsupported(format_args!("more than {MOST_SETS} grouping sets"), span));
    }
    Ok(())
}

/// Each union of one of `left` and one of `right`.
fn product(left: &[Set], right: &[Set], span: Span) -> Result<Vec<Set>> {
    check_count(left.len() * right.len(), span)?;
    Ok(left.iter().flat_map(|left| right.iter().map(|right| [left.as_slice(), right].concat())).collect())
}

impl Block<'_, '_> {
    pub fn grouping(&mut self, group_by: &GroupBy, outputs: &[Output]) -> Result<Grouping> {
        self.clause = Clause::GroupBy;
        if let [syntax::Grouping::Keys(keys)] = group_by.groupings.as_slice()
            && let [key] = keys.as_slice()
            && self.means_all(key, &self.input)
        {
            return self.group_by_all(outputs, key.span);
        }
        let mut grouping = Grouping::default();
        self.set(&group_by.listed, &mut grouping)?;
        let mut sets = vec![Set::new()];
        for each in &group_by.groupings {
            sets = product(&sets, &self.sets(each, &mut grouping, group_by.span)?, group_by.span)?;
        }
        let is_plain = group_by.groupings.iter().all(|each| matches!(each, syntax::Grouping::Keys(_)));
        Ok(Grouping { sets: (!is_plain).then_some(sets), ..grouping })
    }

    fn sets(&mut self, written: &syntax::Grouping, grouping: &mut Grouping, span: Span) -> Result<Vec<Set>> {
        let mut units =
            |units: &[Vec<_>]| units.iter().map(|keys| self.set(keys, grouping)).collect::<Result<Vec<_>>>();
        match written {
            syntax::Grouping::Keys(keys) => units(std::slice::from_ref(keys)),
            syntax::Grouping::Rollup(written) => {
                check_count(written.len(), span)?;
                let units = units(written)?;
                Ok((0..=units.len()).rev().map(|length| units[..length].concat()).collect())
            }
            syntax::Grouping::Cube(written) => units(written)?
                .into_iter()
                .try_fold(vec![Set::new()], |sets, unit| product(&sets, &[unit, Set::new()], span)),
            syntax::Grouping::Sets(written) => {
                let mut sets = Vec::new();
                for each in written {
                    sets.extend(self.sets(each, grouping, span)?);
                    check_count(sets.len(), span)?;
                }
                Ok(sets)
            }
        }
    }

    fn set(&mut self, keys: &[syntax::Expr], grouping: &mut Grouping) -> Result<Set> {
        let mut set = Set::new();
        for key in keys {
            let (value, aggregated) = match ordinal(key) {
                Some(position) => {
                    let output = at_ordinal(&self.outputs, position, "GROUP_BY_POS_OUT_OF_RANGE", key.span)?;
                    (Expr::column(output.column, key.span), "GROUP_BY_POS_AGGREGATE")
                }
                None => (typing::expr(self, key)?, "GROUP_BY_AGGREGATE"),
            };
            for value in self.over_input(vec![value], aggregated)? {
                set.push(grouping.add(value)?);
            }
        }
        Ok(set)
    }

    /// Writes out the items of the select list that `keys` refer to. `aggregated` is the condition if one aggregates.
    fn over_input(&self, mut keys: Vec<Expr>, aggregated: &'static str) -> Result<Vec<Expr>> {
        let definitions: HashMap<_, _> =
            self.derived.0.iter().flat_map(|each| each.columns().iter().map(move |column| (column.id, each))).collect();
        for key in &mut keys {
            let span = key.span;
            key.rewrite(&mut |expr| {
                if let Some(Definition::Value(_, value)) = expr.as_column().and_then(|c| definitions.get(&c.id)) {
                    *expr = value.clone();
                }
            });
            for (id, column) in key.columns() {
                let (condition, what) = match definitions.get(&id) {
                    None if self.aggregated().any(|each| each == column) => (aggregated, "an aggregate"),
                    None => continue,
                    Some(Definition::Window(..)) => ("UNSUPPORTED_EXPR_FOR_OPERATOR", "a window function"),
                    Some(Definition::Generator(..)) => ("UNRESOLVED_COLUMN.WITH_SUGGESTION", "a generator's column"),
                    Some(Definition::Value(..)) => {
                        ("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY", "another alias of the select list")
                    }
                };
                return Err(Diagnostic::new(condition, format!("a grouping key cannot read {what}"), span));
            }
        }
        Ok(keys)
    }

    /// The columns that stand for aggregates and for `grouping()`.
    fn aggregated(&self) -> impl Iterator<Item = Column> {
        self.aggregates.iter().map(|&(column, _)| column).chain(self.groupings.iter().map(|call| call.column))
    }

    fn group_by_all(&self, outputs: &[Output], span: Span) -> Result<Grouping> {
        let roots = self.aggregated().map(|column| column.id);
        let no_keys = self.derived.tainted(roots, |each| each.is_window() || each.is_generator());
        let keys = outputs.iter().filter(|(output, _)| !no_keys.contains(&output.column.id));
        let keys = keys.map(|&(output, span)| Expr::column(output.column, span)).collect();
        let mut keys = self.over_input(keys, "GROUP_BY_AGGREGATE")?;
        let input: HashSet<_> = self.input.all().map(|attribute| attribute.column.id).collect();
        // A generator works on groups, so its arguments are keys like any other item.
        let is_key = |arg: &&Expr| !is_fixed(arg) && arg.columns().keys().all(|id| input.contains(id));
        for definition in &self.derived.0 {
            if let Definition::Generator(_, plan) = definition {
                plan.visit(&mut |plan| keys.extend(plan.exprs().into_iter().filter(is_key).cloned()));
            }
        }
        let grouping = Grouping::by(keys)?;
        let reads_rows = |each: &Definition| each.reads().iter().any(|id| input.contains(id));
        if grouping.keys.is_empty() && self.derived.0.iter().any(reads_rows) {
            let message = "no selected item can be a key, and one reads a column outside its aggregate";
            return Err(Diagnostic::new("UNRESOLVED_ALL_IN_GROUP_BY", message, span).with_help("list the keys"));
        }
        Ok(grouping)
    }

    /// From here on, the clauses see groups.
    pub fn enter(&mut self, grouping: &Grouping) {
        let keys: HashSet<_> = grouping.keys.iter().filter_map(Expr::as_column).map(|key| key.id).collect();
        self.kept = self.input.all().filter(|attribute| keys.contains(&attribute.column.id)).collect();
        self.is_grouped = true;
    }

    pub fn grouping_call(&mut self, is_id: bool, args: &[syntax::Expr], span: Span) -> Result<Expr> {
        if !is_id && args.len() != 1 {
            return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "grouping() takes one key", span));
        }
        let in_place = matches!(self.clause, Clause::Select | Clause::Having | Clause::Qualify | Clause::OrderBy);
        if !in_place || self.within == Within::Aggregate {
            return Err(no_sets(span));
        }
        let args = typing::arguments(self, args)?;
        let args = self.over_input(args, "GROUPING_COLUMN_MISMATCH")?;
        let column = self.ids().column("grouping", if is_id { Type::BigInt } else { Type::TinyInt }, false);
        self.groupings.push(GroupingCall { column, is_id, args, span });
        Ok(Expr::column(column, span))
    }

    /// There are no grouping sets, so there can be no call of `grouping()`.
    pub fn refuse_groupings(&self) -> Result<()> {
        self.groupings.first().map_or(Ok(()), |call| Err(no_sets(call.span)))
    }

    /// Aggregates `plan`, and tells how to read the keys above it.
    pub fn group(&mut self, mut plan: Plan, grouping: Grouping) -> Result<(Plan, Regroup)> {
        let name = |key: &Expr| key.as_column().map_or("key", |column| column.name);
        let mut keys: Vec<_> =
            grouping.keys.iter().map(|key| (self.ids().column_for(name(key), key), key.clone())).collect();
        match &grouping.sets {
            Some(sets) if sets.len() > 1 || !keys.is_empty() || !self.groupings.is_empty() => {
                plan = self.expand(plan, &grouping, sets, &mut keys)?;
            }
            _ => self.refuse_groupings()?,
        }
        let written = keys.iter().map(|&(key, _)| key).zip(grouping.keys);
        let regroup = Regroup::new(self.input.all().map(|attribute| attribute.column.id), written);
        Ok((plan.aggregate(keys, std::mem::take(&mut self.aggregates)), regroup))
    }

    /// Repeats each row for each set, with nulls for the keys that the set lacks. The set's number becomes one more
    /// key, and so does each `grouping()`.
    fn expand(&self, plan: Plan, grouping: &Grouping, sets: &[Set], keys: &mut Vec<(Column, Expr)>) -> Result<Plan> {
        let (ids, span) = (self.ids(), Span::default());
        let mut rows = vec![Vec::new(); sets.len()];
        let mut computed = Vec::new();
        for (position, (key, value)) in keys.iter_mut().enumerate() {
            if value.as_column().is_none() {
                let column = ids.column_for(key.name, value);
                computed.push((column, std::mem::replace(value, Expr::column(column, span))));
            }
            for (row, set) in rows.iter_mut().zip(sets) {
                row.push(if set.contains(&position) { value.clone() } else { Expr::null(value.ty, span) });
            }
            key.nullable = rows.iter().any(|row| row[position].nullable);
        }
        let mut made: Vec<_> = keys.iter().map(|&(key, _)| key).collect();
        made.push(ids.column("set", Type::Int, false));
        rows.iter_mut().zip(0..).for_each(|(row, number)| row.push(Expr::integer(number, Type::Int, span)));
        for call in &self.groupings {
            let bits = grouping.bits(call)?;
            for (row, set) in rows.iter_mut().zip(sets) {
                let value = bits.iter().fold(0_i64, |value, key| value << 1 | i64::from(!set.contains(key)));
                row.push(Expr::integer(value.into(), call.column.ty, span));
            }
            made.push(call.column);
        }
        let columns: Vec<_> = made.iter().map(|key| ids.column(key.name, key.ty, key.nullable)).collect();
        *keys = made.into_iter().zip(&columns).map(|(key, &column)| (key, Expr::column(column, span))).collect();
        Ok(Plan::Expand { input: Box::new(plan.project(computed)), columns, rows })
    }
}

fn no_sets(span: Span) -> Diagnostic {
    let message = "grouping() and grouping_id() describe the groups of ROLLUP, CUBE or GROUPING SETS";
    Diagnostic::new("UNSUPPORTED_GROUPING_EXPRESSION", message, span)
}

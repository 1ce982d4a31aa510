//! Walking the tree, to read it or to change it.

use std::{any::Any, convert::Infallible};

use super::*;

/// Anything in the tree that holds expressions, relations or queries.
pub trait Tree {
    /// Hands `visitor` the outermost expressions, relations and queries in this, or this itself if it is one.
    fn walk<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error>;

    /// As [`Tree::walk`], to change them.
    fn walk_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error>;

    /// Calls `action` on every `T`, parents before their children.
    fn visit<'a, T: Part>(&'a self, mut action: impl FnMut(&'a T)) {
        self.exists(|part| {
            action(part);
            false
        });
    }

    /// Whether `test` holds for any `T`.
    fn exists<'a, T: Part>(&'a self, mut test: impl FnMut(&'a T) -> bool) -> bool {
        self.walk(&mut Search(&mut |part| part.downcast_ref().is_some_and(&mut test))).is_err()
    }

    /// What `pick` finds in each `T`, parents before their children.
    fn collect<'a, T: Part, U>(&'a self, mut pick: impl FnMut(&'a T) -> Option<U>) -> Vec<U> {
        let mut found = Vec::new();
        self.visit(|part| found.extend(pick(part)));
        found
    }

    /// Calls `change` on every `T`, children before their parents, so what it puts in the tree is not walked again.
    fn rewrite<T: Part>(&mut self, mut change: impl FnMut(&mut T)) {
        let Ok(()) = self.walk_mut(&mut BottomUp(&mut |part| part.downcast_mut().into_iter().for_each(&mut change)));
    }
}

/// What a walk stops at: an [`Expr`], a [`Relation`] or a [`Query`].
pub trait Part: Any {
    /// Walks what is directly inside this.
    fn walk_children<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error>;

    fn walk_children_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error>;
}

/// A walk that reads. Each method goes on to the children unless it is overridden. An error stops the walk.
pub trait Visitor<'a>: Sized {
    type Error;

    fn expr(&mut self, expr: &'a Expr) -> Result<(), Self::Error> {
        expr.walk_children(self)
    }

    fn relation(&mut self, relation: &'a Relation) -> Result<(), Self::Error> {
        relation.walk_children(self)
    }

    fn query(&mut self, query: &'a Query) -> Result<(), Self::Error> {
        query.walk_children(self)
    }
}

/// A walk that changes the tree in place, in the manner of a [`Visitor`].
pub trait Rewriter: Sized {
    type Error;

    fn expr(&mut self, expr: &mut Expr) -> Result<(), Self::Error> {
        expr.walk_children_mut(self)
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<(), Self::Error> {
        relation.walk_children_mut(self)
    }

    fn query(&mut self, query: &mut Query) -> Result<(), Self::Error> {
        query.walk_children_mut(self)
    }
}

/// Stops, with an error, at the first part that passes the test.
struct Search<'a, 'f>(&'f mut dyn FnMut(&'a dyn Any) -> bool);

impl<'a> Search<'a, '_> {
    fn part(&mut self, part: &'a impl Part) -> Result<(), ()> {
        if self.0(part) { Err(()) } else { part.walk_children(self) }
    }
}

impl<'a> Visitor<'a> for Search<'a, '_> {
    type Error = ();

    fn expr(&mut self, expr: &'a Expr) -> Result<(), ()> {
        self.part(expr)
    }

    fn relation(&mut self, relation: &'a Relation) -> Result<(), ()> {
        self.part(relation)
    }

    fn query(&mut self, query: &'a Query) -> Result<(), ()> {
        self.part(query)
    }
}

struct BottomUp<'f>(&'f mut dyn FnMut(&mut dyn Any));

impl BottomUp<'_> {
    fn part(&mut self, part: &mut impl Part) -> Result<(), Infallible> {
        part.walk_children_mut(self).map(|()| self.0(part))
    }
}

impl Rewriter for BottomUp<'_> {
    type Error = Infallible;

    fn expr(&mut self, expr: &mut Expr) -> Result<(), Infallible> {
        self.part(expr)
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<(), Infallible> {
        self.part(relation)
    }

    fn query(&mut self, query: &mut Query) -> Result<(), Infallible> {
        self.part(query)
    }
}

/// Writes both walks of a type from one list of its shapes, each with the children that it binds.
macro_rules! children {
    ($(impl $(<$($generic:ident),+>)? for $type:ty { $($shape:pat => [$($child:expr),*],)+ })+) => {$(
        impl $(<$($generic: Tree),+>)? Tree for $type {
            fn walk<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error> {
                match self { $($shape => { $($child.walk(visitor)?;)* })+ }
                Ok(())
            }

            fn walk_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error> {
                match self { $($shape => { $($child.walk_mut(rewriter)?;)* })+ }
                Ok(())
            }
        }
    )+};
}

/// Makes a type one that walks stop at, by the walkers' method and the fields that hold its children.
macro_rules! part {
    ($type:ty, $method:ident, [$($field:ident),+]) => {
        impl Tree for $type {
            fn walk<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error> {
                with_stack(|| visitor.$method(self))
            }

            fn walk_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error> {
                with_stack(|| rewriter.$method(self))
            }
        }

        impl Part for $type {
            fn walk_children<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error> {
                $(self.$field.walk(visitor)?;)+
                Ok(())
            }

            fn walk_children_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error> {
                $(self.$field.walk_mut(rewriter)?;)+
                Ok(())
            }
        }
    };
}

part!(Expr, expr, [kind]);
part!(Relation, relation, [kind]);
part!(Query, query, [with, body, clauses]);

impl<T: Tree> Tree for [T] {
    fn walk<'a, V: Visitor<'a>>(&'a self, visitor: &mut V) -> Result<(), V::Error> {
        self.iter().try_for_each(|each| each.walk(visitor))
    }

    fn walk_mut<R: Rewriter>(&mut self, rewriter: &mut R) -> Result<(), R::Error> {
        self.iter_mut().try_for_each(|each| each.walk_mut(rewriter))
    }
}

children! {
    impl<T> for Vec<T> { list => [list[..]], }
    impl<T> for Box<T> { boxed => [**boxed], }
    impl<T> for Option<T> { Some(value) => [value], None => [], }
    impl<T> for (Ident, T) { (_, value) => [value], }
    impl for (Name, Expr) { (_, value) => [value], }
    impl for (Expr, Expr) { (first, second) => [first, second], }

    impl for ExprKind {
        Self::Literal(_) | Self::Parameter(_) | Self::Name(_) | Self::Star { .. } => [],
        Self::Field { base, .. } | Self::Path { base, .. } => [base],
        Self::Subscript { base, index } => [base, index],
        Self::Unary(_, value) | Self::IsNull { value, .. } | Self::IsBoolean { value, .. } => [value],
        Self::Cast { value, .. } | Self::Collate { value, .. } => [value],
        Self::Binary(_, left, right) => [left, right],
        Self::And(terms) | Self::Or(terms) => [terms],
        Self::Between { value, low, high } => [value, low, high],
        Self::InList { value, list } => [value, list],
        Self::InQuery { value, query } => [value, query],
        Self::Like { value, pattern, .. } => [value, pattern],
        Self::LikeMany { value, patterns, .. } => [value, patterns],
        Self::Case { operand, branches, otherwise } => [operand, branches, otherwise],
        Self::Struct(items) => [items],
        Self::Call(call) => [call],
        Self::Lambda { body, .. } => [body],
        Self::Subquery(query) | Self::Exists(query) => [query],
    }
    impl for Call { Self { args, named, within_group, filter, over, .. } => [args, named, within_group, filter, over], }
    impl for Item { Self { expr, .. } => [expr], }
    impl for SortKey { Self { expr, .. } => [expr], }
    impl for Window {
        Self::Named(_) => [],
        Self::Spec { partition_by, order_by, frame } => [partition_by, order_by, frame],
    }
    impl for Frame { Self { start, end, .. } => [start, end], }
    impl for FrameBound {
        Self::Preceding(offset) | Self::Following(offset) => [offset],
        Self::UnboundedPreceding | Self::CurrentRow | Self::UnboundedFollowing => [],
    }

    impl for Cte { Self { query, .. } => [query], }
    impl for Body {
        Self::Select(select) => [select],
        Self::Values(rows) => [rows],
        Self::Set { first, rest } => [first, rest],
        Self::Nested(query) => [query],
        Self::Pipe { input, operators } => [input, operators],
    }
    impl for SetOperand { Self { query, .. } => [query], }
    impl for Clauses {
        Self { order_by, distribute_by, sort_by, limit, offset } => [order_by, distribute_by, sort_by, limit, offset],
    }
    impl for Select {
        Self { items, from, filter, group_by, having, windows, qualify, .. } =>
            [items, from, filter, group_by, having, windows, qualify],
    }
    impl for GroupBy { Self { listed, groupings, .. } => [listed, groupings], }
    impl for Grouping {
        Self::Keys(keys) => [keys],
        Self::Rollup(sets) | Self::Cube(sets) => [sets],
        Self::Sets(groupings) => [groupings],
    }
    impl for RelationKind {
        Self::Table { as_of, options, .. } => [as_of, options],
        Self::Subquery { query, .. } => [query],
        Self::Function { call, .. } => [call],
        Self::Generator { generator, .. } => [generator],
        Self::Step { input, step } => [input, step],
    }
    impl for Generator { Self::Unnest { arrays, .. } => [arrays], Self::JsonTable { text, .. } => [text], }
    impl for AsOf { Self::Version(value) | Self::Timestamp(value) => [value], }
    impl for Property { Self { value, .. } => [value], }
    impl for Step {
        Self::Join(Join { right, condition, .. }) => [right, condition],
        Self::LateralView(LateralView { call, .. }) => [call],
        Self::Pivot(Pivot { aggregates, values, .. }) => [aggregates, values],
        Self::Sample(Sample { size: SampleSize::Rows(rows), .. }) => [rows],
        Self::Sample(_) | Self::Unpivot(_) => [],
    }
    impl for JoinCondition { Self::On(test) => [test], Self::None | Self::Using(_) | Self::Natural => [], }
    impl for PipeOperator { Self { kind, .. } => [kind], }
    impl for PipeKind {
        Self::Select(select) => [select],
        Self::Extend(items) => [items],
        Self::Set(assignments) => [assignments],
        Self::Where(test) => [test],
        Self::Aggregate { items, keys } => [items, keys],
        Self::Step(step) => [step],
        Self::Combine(operand) => [operand],
        Self::Clauses(clauses) => [clauses],
        Self::Drop(_) | Self::As(_) => [],
    }

    impl for Script { Self { statements } => [statements], }
    impl for Statement { Self { kind, .. } => [kind], }
    impl for StatementKind {
        Self::Query(query) | Self::CreateView { query, .. } | Self::SetVariablesFrom { query, .. } => [query],
        Self::CreateSource { storage, .. } => [storage],
        Self::CreateTable(table) => [table],
        Self::Insert(insert) => [insert],
        Self::InsertDirectory { storage, query } => [storage, query],
        Self::CreateRoutine(routine) => [routine],
        Self::Describe(describe) => [describe],
        Self::Declare { value, .. } | Self::SetTimeZone(value) => [value],
        Self::SetVariables(assignments) => [assignments],
        Self::Set { .. } | Self::Reset(_) | Self::Drop { .. } | Self::Command { .. } => [],
    }
    impl for Describe { Self { limit, .. } => [limit], }
    impl for Storage { Self { options, .. } => [options], }
    impl for CreateTable { Self { storage, query, .. } => [storage, query], }
    impl for Insert { Self { partition, query, .. } => [partition, query], }
    impl for Routine { Self { parameters, body, .. } => [parameters, body], }
    impl for Parameter { Self { default, .. } => [default], }
    impl for RoutineBody { Self::Scalar { value, .. } => [value], Self::Table { query, .. } => [query], }
}

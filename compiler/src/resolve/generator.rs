//! The functions that give rows: `explode` and its relatives.
//!
//! A generator is built over [`Plan::unit`], which is just right for a table function. Anywhere else, [`graft`] puts it
//! over the rows that its arguments read.

use sparkql_runtime::Type;

use super::{
    aggregate::{is_aggregate, unsupported_clause},
    block::{Block, Clause},
    derived::Definition,
    folded,
    namespace::Table,
    star,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Expr, Generate, Plan, Query},
    syntax::{self, Call, ExprKind, Generator, Item},
    typing::{self, Scope},
};

/// How many rows `stack` may make of one.
const MOST_STACKED: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Explode,
    PosExplode,
    Inline,
    VariantExplode,
    Stack,
    JsonTuple,
}

/// The generator of this name, and whether it keeps a row that has nothing to give.
fn kind(name: &str) -> Option<(Kind, bool)> {
    let (plain, outer) = name.strip_suffix("_outer").map_or((name, false), |plain| (plain, true));
    let kind = match plain {
        "explode" => Kind::Explode,
        "posexplode" => Kind::PosExplode,
        "inline" => Kind::Inline,
        "variant_explode" => Kind::VariantExplode,
        "stack" if !outer => Kind::Stack,
        "json_tuple" if !outer => Kind::JsonTuple,
        _ => return None,
    };
    Some((kind, outer))
}

pub fn is_generator(name: &str) -> bool {
    kind(&folded(name)).is_some()
}

pub fn misplaced(name: &str, clause: Clause, span: Span) -> Diagnostic {
    let (condition, place) = match clause {
        Clause::Select | Clause::Extend => ("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", "another expression"),
        _ => ("UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", clause.name()),
    };
    Diagnostic::new(condition, format!("{name}() gives rows, so it cannot stand in {place}"), span)
        .with_help(format!("name its columns in FROM: `, LATERAL {name}(...) AS t`"))
}

/// Puts `input` in the place of the one row under `operators`.
pub fn graft(input: Plan, mut operators: Plan) -> Plan {
    let mut leaf = &mut operators;
    while !leaf.inputs().is_empty() {
        leaf = leaf.inputs_mut().swap_remove(0);
    }
    *leaf = input;
    operators
}

impl Block<'_, '_> {
    /// The columns of `item`, if it is a generator.
    pub fn generator_item(&mut self, item: &Item) -> Result<Option<Vec<Column>>> {
        let ExprKind::Call(call) = &item.expr.kind else { return Ok(None) };
        if !is_generator(&call.name.text) {
            return Ok(None);
        }
        let table = self.generator(call, false, item.expr.span)?;
        let Query { plan, columns } = table.renamed(self.ids(), &item.aliases, "UDTF_ALIAS_NUMBER_MISMATCH")?.into();
        self.derived.0.push(Definition::Generator(columns.clone(), plan));
        Ok(Some(columns))
    }

    /// With `outer`, a row that has nothing to give is kept, whatever the function's name.
    pub fn generator(&mut self, call: &Call, outer: bool, span: Span) -> Result<Table> {
        let name = folded(&call.name.text);
        let Some((kind, keeps)) = kind(&name) else {
            let is_function = typing::is_function(&name) || is_aggregate(&name);
            let condition = if is_function { "UNSUPPORTED_GENERATOR.NOT_GENERATOR" } else { "ROUTINE_NOT_FOUND" };
            return Err(Diagnostic::new(
                condition,
                format!("{name}() is not a function that gives rows"),
                call.name.span,
            ));
        };
        if !call.is_plain() {
            return Err(unsupported_clause(&name, "DISTINCT, FILTER or OVER", span));
        }
        let mut args = typing::arguments(self, &call.args)?;
        for (label, value) in &call.named {
            let known = match kind {
                Kind::Explode | Kind::PosExplode => label.is("collection"),
                Kind::Inline | Kind::VariantExplode => label.is("input"),
                Kind::Stack | Kind::JsonTuple => false,
            };
            if !known {
                let message = format!("{name}() has no parameter named `{}`", label.text);
                return Err(Diagnostic::new("UNRECOGNIZED_PARAMETER_NAME", message, label.span));
            }
            args.push(typing::expr(self, value)?);
        }
        let query = match (kind, args.len()) {
            (Kind::Stack, 2..) => self.stack(args, span)?,
            (Kind::JsonTuple, 2..) => self.json_tuple(args, span)?,
            (Kind::Stack | Kind::JsonTuple, _) => return Err(wrong_count(&name, "two or more arguments", span)),
            (_, 1) => self.explode(&name, kind, args.remove(0), outer || keeps)?,
            _ => return Err(wrong_count(&name, "one argument", span)),
        };
        Ok(query.into())
    }

    /// `outer` is as for [`Block::generator`].
    pub fn special_generator(&mut self, generator: &Generator, outer: bool, span: Span) -> Result<Table> {
        let query = match generator {
            Generator::Unnest { arrays, ordinality } => self.unnest(arrays, *ordinality, outer, span)?,
            Generator::JsonTable { text, path, columns, fails } => {
                let rows = self.json_rows(text, path, *fails, span)?;
                let (plan, ordinality, row) = self.numbered(rows, outer)?;
                let Query { plan, columns: cells } =
                    self.projected(plan, [("cells".to_owned(), self.json_cells(columns, row)?)]);
                self.projected(plan, self.json_columns(columns, &ordinality, &Expr::column(cells[0], span))?)
            }
        };
        Ok(query.into())
    }

    fn unnest(&mut self, arrays: &[syntax::Expr], numbers: bool, outer: bool, span: Span) -> Result<Query> {
        let mut arrays = typing::arguments(self, arrays)?;
        if let Some(other) = arrays.iter().find(|array| !matches!(array.ty, Type::Array(_))) {
            let message = format!("UNNEST takes arrays, and this is {}", other.ty.sql());
            return Err(Diagnostic::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, other.span));
        }
        let is_alone = arrays.len() == 1;
        let elements = if is_alone {
            arrays.remove(0)
        } else {
            let or_empty = |array| self.call("coalesce", vec![array, self.call("array", Vec::new(), span)?], span);
            self.call("arrays_zip", arrays.into_iter().map(or_empty).collect::<Result<_>>()?, span)?
        };
        let (plan, ordinality, element) = self.numbered(elements, outer)?;
        let mut values = if is_alone {
            vec![("col".to_owned(), element)]
        } else {
            let fields = star::fields(&element, span)?.into_iter().enumerate();
            fields.map(|(position, field)| (format!("col{position}"), field.value)).collect()
        };
        values.extend(numbers.then(|| ("ordinality".to_owned(), ordinality)));
        Ok(self.projected(plan, values))
    }

    /// A row for each element of `array`, its number from 1, and the element.
    fn numbered(&self, array: Expr, outer: bool) -> Result<(Plan, Expr, Expr)> {
        let span = array.span;
        let Query { plan, columns } = self.explode("posexplode", Kind::PosExplode, array, outer)?;
        let [position, element] = [0, 1].map(|at| Expr::column(columns[at], span));
        Ok((plan, self.call("+", vec![position, Expr::integer(1, Type::BigInt, span)], span)?, element))
    }

    fn explode(&self, name: &str, kind: Kind, mut collection: Expr, outer: bool) -> Result<Query> {
        let column = |name, ty, nullable: bool| self.ids().column(name, ty, nullable || outer);
        let span = collection.span;
        if kind == Kind::VariantExplode && collection.ty == Type::Void {
            collection = typing::cast(collection, Type::Variant)?;
        }
        let position = matches!(kind, Kind::PosExplode | Kind::VariantExplode).then(|| column("pos", Type::Int, false));
        let (key, value) = match (kind, collection.ty) {
            (Kind::Explode | Kind::PosExplode, Type::Array(&element))
            | (Kind::Inline, Type::Array(&element @ Type::Struct(_))) => (None, column("col", element, true)),
            (Kind::Explode | Kind::PosExplode, Type::Map(&key, &value)) => {
                (Some(column("key", key, false)), column("value", value, true))
            }
            (Kind::VariantExplode, Type::Variant) => {
                (Some(column("key", Type::String, true)), column("value", Type::Variant, false))
            }
            _ => return Err(no_collection(name, kind, &collection)),
        };
        let generate = Generate { input: Plan::unit(), collection, outer, position, key, value: Some(value) };
        let plan = Plan::Generate(Box::new(generate));
        if kind != Kind::Inline {
            return Ok(Query { columns: plan.own_columns(), plan });
        }
        let fields = star::fields(&Expr::column(value, span), span)?;
        Ok(self.projected(plan, fields.into_iter().map(|field| (field.name.to_owned(), field.value))))
    }

    fn projected(&self, plan: Plan, values: impl IntoIterator<Item = (String, Expr)>) -> Query {
        let values: Vec<_> =
            values.into_iter().map(|(name, value)| (self.ids().column_for(&name, &value), value)).collect();
        Query { columns: values.iter().map(|&(column, _)| column).collect(), plan: plan.project(values) }
    }

    fn stack(&self, mut cells: Vec<Expr>, span: Span) -> Result<Query> {
        let count = cells.remove(0);
        let refuse =
            |condition, needs| Diagnostic::new(condition, format!("the number of rows must be {needs}"), count.span);
        if count.ty != Type::Int {
            return Err(refuse("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "an INT".to_owned()));
        }
        let height = typing::constant_integer(&count)?
            .ok_or_else(|| refuse("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "a constant".to_owned()))?;
        let height = usize::try_from(height).ok().filter(|height| (1..=MOST_STACKED).contains(height));
        let height = height
            .ok_or_else(|| refuse("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", format!("from 1 to {MOST_STACKED}")))?;
        let width = cells.len().div_ceil(height);
        let mut columns = Vec::new();
        for position in 0..width {
            let mut typed = cells.iter().skip(position).step_by(width).filter(|cell| cell.ty != Type::Void);
            let ty = typed.next().map_or(Type::Void, |cell| cell.ty);
            if let Some(other) = typed.find(|cell| !typing::same_shape(cell.ty, ty)) {
                let message = format!("this is {}, and the values above it are {}", other.ty.sql(), ty.sql());
                return Err(Diagnostic::new("DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES", message, other.span));
            }
            columns.push(self.ids().column(&format!("col{position}"), ty, true));
        }
        let mut cells = cells.into_iter();
        let mut cell = |column: &Column| {
            cells.next().map_or(Ok(Expr::null(column.ty, span)), |cell| typing::cast(cell, column.ty))
        };
        let rows = (0..height).map(|_| columns.iter().map(&mut cell).collect()).collect::<Result<_>>()?;
        Ok(Query { plan: Plan::Expand { input: Box::new(Plan::unit()), columns: columns.clone(), rows }, columns })
    }

    fn json_tuple(&self, args: Vec<Expr>, span: Span) -> Result<Query> {
        if let Some(other) = args.iter().find(|arg| arg.ty != Type::String) {
            let message = format!("json_tuple() takes only strings, and this is {}", other.ty.sql());
            return Err(Diagnostic::new("DATATYPE_MISMATCH.NON_STRING_TYPE", message, other.span));
        }
        let width = args.len() - 1;
        let tuple = self.call("json_tuple", args, span)?;
        let column = self.ids().column_for("tuple", &tuple);
        let value = |position: usize| {
            let index = Expr::integer(position as i128, Type::Int, span);
            Ok((format!("c{position}"), typing::subscript(Expr::column(column, span), index, span)?))
        };
        let values = (0..width).map(value).collect::<Result<Vec<_>>>()?;
        Ok(self.projected(Plan::unit().project(vec![(column, tuple)]), values))
    }
}

fn wrong_count(name: &str, takes: &str, span: Span) -> Diagnostic {
    Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", format!("{name}() takes {takes}"), span)
}

fn no_collection(name: &str, kind: Kind, given: &Expr) -> Diagnostic {
    let takes = match kind {
        Kind::Inline => "an array of structs",
        Kind::VariantExplode => "a variant",
        _ => "an array or a map",
    };
    let message = format!("{name}() takes {takes}, and this is {}", given.ty.sql());
    let mistake = Diagnostic::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, given.span);
    match given.ty {
        Type::Variant => mistake.with_help("variant_explode() takes a variant"),
        Type::Array(_) | Type::Map(..) => mistake.with_help("explode() takes any array or map"),
        _ => mistake,
    }
}

//! Matches arguments to parameters, and casts to the types that a routine declares.

use sparkql_runtime::Type;

use crate::{
    Diagnostic, Result,
    syntax::{Call, ColumnDefinition, Expr, ExprKind, Ident, Item, Query, Relation, Routine},
};

pub fn check_parameters(routine: &Routine) -> Result<()> {
    for (index, parameter) in routine.parameters.iter().enumerate() {
        let name = &parameter.name;
        if routine.parameters[..index].iter().any(|earlier| earlier.name.is(&name.text)) {
            let message = format!("{} has two parameters called {name}", routine.name);
            return Err(Diagnostic::new("DUPLICATE_ROUTINE_PARAMETER_NAMES", message, name.span));
        }
    }
    Ok(())
}

/// The value of each parameter, in order.
pub fn assign(routine: &Routine, call: &Call) -> Result<Vec<Expr>> {
    let Routine { name: routine_name, parameters, .. } = routine;
    let wrong_count = || {
        let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.to_string()).collect();
        let given = call.args.len() + call.named.len();
        let message = format!("{routine_name}({}) cannot be called with {given} argument(s)", names.join(", "));
        Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, call.name.span)
    };
    if call.args.len() > parameters.len() {
        return Err(wrong_count());
    }
    let mut given: Vec<_> = (0..parameters.len()).map(|index| call.args.get(index)).collect();
    for (name, value) in &call.named {
        let Some(index) = parameters.iter().position(|parameter| parameter.name.is(&name.text)) else {
            let message = format!("{routine_name} has no parameter called {name}");
            return Err(Diagnostic::new("UNRECOGNIZED_PARAMETER_NAME", message, name.span));
        };
        if given[index].replace(value).is_some() {
            let message = format!("the parameter {name} of {routine_name} is given twice");
            return Err(Diagnostic::new("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", message, name.span));
        }
    }
    let values = parameters.iter().zip(given).map(|(parameter, given)| match given.or(parameter.default.as_ref()) {
        Some(value) => Ok(cast(value.clone(), parameter.ty)),
        None if call.named.is_empty() => Err(wrong_count()),
        None => {
            let message = format!("{routine_name} needs a value for {}", parameter.name);
            Err(Diagnostic::new("REQUIRED_PARAMETER_NOT_FOUND", message, call.name.span))
        }
    });
    values.collect()
}

/// `value` as a `ty`, if there is one.
pub fn cast(value: Expr, ty: Option<Type>) -> Expr {
    match ty {
        // A string stays a literal, so that it can be a path, a schema or a format.
        Some(Type::String) if value.as_string().is_some() => value,
        Some(ty) => Expr { span: value.span, kind: ExprKind::Cast { value: Box::new(value), ty, or_null: false } },
        None => value,
    }
}

/// The rows of `query`, with the names and types of `columns`, if there are any.
pub fn cast_columns(query: Query, name: &Ident, columns: &[ColumnDefinition]) -> Query {
    if columns.is_empty() {
        return query;
    }
    let span = query.span;
    let item = |column: &ColumnDefinition| Item {
        aliases: vec![column.name.clone()],
        ..cast(Expr::name(column.name.clone()), Some(column.ty)).into()
    };
    let names = columns.iter().map(|column| column.name.clone()).collect();
    let rows = Relation::subquery(query, false).with_alias(name.clone(), names);
    Query::select(columns.iter().map(item).collect(), Some(rows), span)
}

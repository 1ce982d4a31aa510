//! The special forms that read a CSV record by a schema, which is a constant.

use sparkql_runtime::{Type, csv::TextReader, datetime::Zone};

use super::{
    Form,
    json::{options_after, schema_argument},
};
use crate::{Diagnostic, Result, plan::Expr, typing::constant::constant_text};

pub fn from_csv(mut form: Form) -> Result<Expr> {
    let map = form.args.get(2).cloned();
    let reader = reader(&mut form, 2)?;
    let [text, schema] = form.exactly()?;
    let ty = schema_argument(&schema)?;
    let Type::Struct(fields) = ty else {
        let message = format!("from_csv gives a struct, not {}", ty.sql());
        return Err(Diagnostic::new("INVALID_SCHEMA.NON_STRUCT_TYPE", message, schema.span));
    };
    reader.check(fields).map_err(Diagnostic::at(schema.span))?;
    let call = form.declared([text].into_iter().chain(map).collect())?;
    Ok(Expr { ty, ..call })
}

pub fn schema_of_csv(mut form: Form) -> Result<Expr> {
    let reader = reader(&mut form, 1)?;
    let [text] = form.exactly()?;
    let Some(record) = constant_text(&text)?.filter(|_| text.ty == Type::String) else {
        let message = "schema_of_csv takes a constant string that is not null";
        return Err(Diagnostic::new("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", message, text.span));
    };
    Ok(Expr::string(reader.type_of(&record).sql(), form.span))
}

/// A reader for the options that may follow `count` arguments. No type depends on the time zone.
fn reader(form: &mut Form, count: usize) -> Result<TextReader> {
    TextReader::new(&options_after(form, count)?, Zone::UTC).map_err(Diagnostic::at(form.span))
}

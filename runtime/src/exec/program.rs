//! A compiled script, as a front end runs it.

use super::{
    Context, Sink,
    pivot::{Headings, Pivot, Spread},
};
use crate::{Arena, Column, Result, Type, Value};

/// Runs some statements. It takes a value for each parameter.
pub type Run = fn(&Context, &[Value], &dyn Sink) -> Result<()>;

pub struct Program {
    pub parameters: &'static [Parameter],
    /// The columns of the result, unless the script only writes files.
    pub columns: Option<&'static [Column]>,
    /// If one of those stands for columns that the data decides.
    pub pivot: Option<Pivot>,
    /// The time zone in which the result is shown.
    pub zone: &'static str,
    pub run: Run,
}

pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
}

/// A program that has run as far as it must to know its result's columns.
pub struct Prepared<'a> {
    program: &'static Program,
    context: &'a Context,
    parameters: &'a [Value<'a>],
    headings: Option<Headings<'a>>,
}

impl Program {
    pub fn prepare<'a>(
        &'static self,
        context: &'a Context,
        parameters: &'a [Value],
        arena: &'a Arena,
    ) -> Result<Prepared<'a>> {
        let headings =
            self.pivot.as_ref().map(|pivot| Headings::find(pivot, context, parameters, arena)).transpose()?;
        Ok(Prepared { program: self, context, parameters, headings })
    }
}

impl Prepared<'_> {
    /// What `make` makes of each column's name, its type, and whether it can be null. [`Column::new`] will do, but keeps
    /// each name for as long as the process lives.
    pub fn columns<T>(&self, make: impl Fn(&str, Type, bool) -> T) -> Vec<T> {
        let mut columns = Vec::new();
        for (position, column) in self.program.columns.unwrap_or_default().iter().enumerate() {
            let Some(headings) = self.headings.as_ref().filter(|headings| headings.pivot.position == position) else {
                columns.push(make(column.name, column.ty, column.nullable));
                continue;
            };
            for heading in &headings.names {
                let measures = headings.pivot.measures.iter();
                columns.extend(measures.map(|it| make(&format!("{heading}{}", it.name), it.ty, it.nullable)));
            }
        }
        columns
    }

    pub fn deliver_to(&self, sink: &dyn Sink) -> Result<()> {
        match &self.headings {
            Some(headings) => (self.program.run)(self.context, self.parameters, &Spread { headings, sink }),
            None => (self.program.run)(self.context, self.parameters, sink),
        }
    }
}

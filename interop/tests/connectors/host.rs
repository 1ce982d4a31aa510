//! Hosts for the compiler: one that has the connectors at hand, as the command line does, and one that has none.

use std::collections::HashMap;

use sparkql_compiler::{
    Host, Source,
    expand::Macros,
    plan::{Connector, Script},
};
use sparkql_runtime::{Context, Options, Result};

#[derive(Default)]
pub struct Connected(HashMap<String, String>);

impl Host for Connected {
    fn survey(&mut self, connector: Connector, options: &Options) -> Option<Result<String>> {
        let survey = match connector {
            Connector::Stores => sparkql_stores::survey,
            Connector::Delta => sparkql_delta::survey,
            _ => sparkql_parquet::survey,
        };
        Some(survey(&Context::new(self.settings()), options).map(|survey| survey.to_text()))
    }

    fn remembered_schema(&mut self, key: &str) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn remember_schema(&mut self, key: &str, schema: &str) {
        self.0.insert(key.to_owned(), schema.to_owned());
    }
}

pub struct Offline;

impl Host for Offline {}

pub fn planned(sql: &str, host: &mut dyn Host) -> Result<Script, String> {
    let source = Source::new("query", sql);
    sparkql_compiler::planned(&source, &Macros::default(), host).map_err(|mistake| mistake.render(&source))
}

pub fn columns(relation: &str, host: &mut dyn Host) -> String {
    let script = planned(&format!("SELECT * FROM {relation}"), host).unwrap();
    assert!(script.connectors().contains(&Connector::Stores));
    let columns =
        script.statements[0].query.columns.iter().map(|column| format!("{} {}", column.name, column.ty.sql()));
    columns.collect::<Vec<_>>().join(", ")
}

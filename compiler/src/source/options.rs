//! A source's options: expressions for the run, of which some have a value already.

use std::path::Path;

use sparkql_runtime::{
    Column, Error, Options,
    error::quoted,
    scan::{ReadOptions, STANDARD_INPUT},
    store::Location,
};

use crate::{
    Diagnostic, Host, Result, Span,
    plan::{Expr, Op, Parameter},
    syntax::parse_schema,
    typing,
};

/// Only the compiler reads these.
pub(super) const COMPILE_TIME: &[&str] = &["sample", "schema", "format"];
/// A schema can be found without these. That of a Delta table is then its latest.
const RUN_TIME: &[&str] = &["badRecordsPath", "maxMalformed", "versionAsOf", "timestampAsOf"];
/// These add columns.
const COLUMN_NAMES: &[&str] = &["columnNameOfCorruptRecord", "rescuedDataColumn", "singleVariantColumn"];

pub(super) struct Given {
    exprs: Vec<(String, Expr)>,
    /// Those whose value is known.
    pub known: Options,
    /// See [`FileSource::is_saved`](crate::plan::FileSource::is_saved).
    pub is_saved: bool,
    pub span: Span,
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|each| each.eq_ignore_ascii_case(name))
}

impl Given {
    pub fn new(
        exprs: Vec<(String, Expr)>,
        parameters: &[Parameter],
        zone: &str,
        host: &dyn Host,
        span: Span,
    ) -> Result<Given> {
        let mut given = Given { exprs: Vec::new(), known: Options::default(), is_saved: false, span };
        for (name, expr) in exprs {
            if given.has(&name) {
                let message = format!("the option {} is given twice", quoted(&name));
                return Err(Diagnostic::new("DUPLICATE_KEY", message, expr.span));
            }
            match value_of(&expr, parameters, host)? {
                Some(value) => given.known.set(&name, &value),
                None if is_among(&name, COMPILE_TIME) || is_among(&name, COLUMN_NAMES) => {
                    return Err(not_known(&name, expr.span));
                }
                None => {}
            }
            given.exprs.push((name, expr));
        }
        if !given.has("path") {
            let message = "no files are named: give the option path";
            return Err(Diagnostic::new("INVALID_OPTIONS.MISSING_PATH", message, span));
        }
        if zone != "UTC" {
            given.set_default("timeZone", zone);
        }
        Ok(given)
    }

    pub fn names(&self) -> impl Iterator<Item = (&str, Span)> {
        self.exprs.iter().map(|(name, expr)| (name.as_str(), expr.span))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|(given, _)| given.eq_ignore_ascii_case(name))
    }

    pub fn span_of(&self, name: &str) -> Span {
        self.names().find(|(given, _)| given.eq_ignore_ascii_case(name)).map_or(self.span, |(_, span)| span)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let expr = Expr::string(value, self.span_of(name));
        self.exprs.retain(|(given, _)| !given.eq_ignore_ascii_case(name));
        self.exprs.push((name.to_owned(), expr));
        self.known.set(name, value);
    }

    /// Notes that the host has saved the pipe which was looked at. The program reads that copy, unless it was a sample.
    pub fn read_saved_pipe(&mut self) {
        if !self.has("sample") {
            self.set("path", STANDARD_INPUT);
            self.is_saved = true;
        }
    }

    pub fn set_default(&mut self, name: &str, value: &str) {
        if !self.has(name) {
            self.set(name, value);
        }
    }

    /// Checks each known value by itself, so that an error points at its option, and then all of them together.
    pub fn check<T>(&self, check: impl Fn(&Options) -> Result<T, Error>) -> Result<T> {
        check(&self.known).map_err(|error| {
            let fails_alone = |option: &(&str, &str)| check(&Options::new(&[*option])).err().as_ref() == Some(&error);
            let span = self.known.iter().find(fails_alone).map_or(self.span, |(name, _)| self.span_of(name));
            Diagnostic { error, span }
        })
    }

    pub fn common(&self) -> Result<ReadOptions> {
        self.check(|options| options.get("path").map(Location::of).transpose().and_then(|_| ReadOptions::new(options)))
    }

    /// The columns that the option `schema` spells.
    pub fn schema(&self) -> Result<Option<Vec<Column>>> {
        let columns = self.known.get("schema").map(parse_schema).transpose();
        columns.map_err(|inner| Diagnostic { span: self.span_of("schema"), ..inner })
    }

    /// The path that the compiler can look at: the sample's, or else the source's own.
    pub fn visible_path(&self) -> Option<&str> {
        self.known.get("sample").or(self.known.get("path"))
    }

    /// The last text that the script spells in the path, as in `:day || '.csv'`.
    pub fn path_ending(&self) -> Option<&str> {
        let mut ending = None;
        self.path()?.visit(&mut |part| ending = part.as_str());
        ending
    }

    fn path(&self) -> Option<&Expr> {
        self.exprs.iter().find(|(name, _)| name.eq_ignore_ascii_case("path")).map(|(_, expr)| expr)
    }

    /// The options for reading the files now, with relative paths taken from `base`.
    pub fn for_looking(&self, base: &Path) -> Result<Options> {
        let Some(path) = self.visible_path() else {
            let message = "the path is not known until the program runs, so its files cannot be looked at";
            let help = "write the schema, or name a file like them with the option sample";
            return Err(Diagnostic::new("UNABLE_TO_INFER_SCHEMA", message, self.span_of("path")).with_help(help));
        };
        let mut options = Options::default();
        for (name, value) in self.known.iter().filter(|(name, _)| !is_among(name, COMPILE_TIME)) {
            options.set(name, value);
        }
        for (name, path) in [("path", Some(path)), ("basePath", self.known.get("basePath"))] {
            if let Some(path) = path {
                match Location::of(path).map_err(Diagnostic::at(self.span_of(name)))? {
                    Location::Local(path) if path == *STANDARD_INPUT => options.set(name, STANDARD_INPUT),
                    Location::Local(path) => options.set(name, &base.join(path).to_string_lossy()),
                    Location::Remote(_) => options.set(name, path),
                }
            }
        }
        Ok(options)
    }

    /// Fails if an option that could change the schema has no value yet.
    pub fn require_values(&self) -> Result<()> {
        let matters = |name| !is_among(name, RUN_TIME) && !is_among(name, &["path"]);
        let unknown = self.names().find(|&(name, _)| matters(name) && self.known.get(name).is_none());
        unknown.map_or(Ok(()), |(name, span)| Err(not_known(name, span)))
    }

    /// The path, if the script spells it out. A parameter's value must not get into the code.
    pub fn shown_path(&self) -> String {
        self.path().and_then(Expr::as_str).unwrap_or("files").to_owned()
    }

    pub fn for_run(mut self) -> Vec<(String, Expr)> {
        self.exprs.retain(|(name, _)| !is_among(name, COMPILE_TIME));
        self.exprs
    }
}

fn not_known(name: &str, span: Span) -> Diagnostic {
    let message = format!("the option {name} decides the columns, so it must be known when the query is compiled");
    Diagnostic::new("INVALID_OPTIONS.NOT_CONSTANT", message, span)
}

/// The value of `expr`, if it is a constant but for parameters that the host knows.
fn value_of(expr: &Expr, parameters: &[Parameter], host: &dyn Host) -> Result<Option<String>> {
    let mut expr = expr.clone();
    expr.rewrite(&mut |part| {
        if let Op::Parameter(position) = part.op
            && let Some(text) = parameters.get(position).and_then(|parameter| host.parameter(&parameter.name))
            && let Ok(value) = typing::cast(Expr::string(text, part.span), part.ty)
        {
            *part = value;
        }
    });
    typing::constant_text(&expr)
}

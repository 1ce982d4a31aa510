//! Scans of files. The columns are entries in a table, and the runtime does the reading.

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sparkql_runtime::{
    Type,
    scan::{METADATA, Role},
};

use super::{
    Generator,
    code::{Code, native, number},
    flow::Flow,
    wide::MOST_UNBOXED,
};
use crate::{
    Result,
    plan::{Column, ColumnId, ColumnTest, Expr, Format, Op, Plan, Read, Scan, Script},
};

/// What all of a script does with its sources.
#[derive(Default)]
pub struct Uses {
    rescanned: HashSet<u32>,
    /// The ways into each column, as positions of fields. An empty one is the whole value.
    paths: HashMap<ColumnId, BTreeSet<Vec<usize>>>,
}

impl Uses {
    pub fn of(script: &Script) -> Uses {
        let (mut uses, mut scanned) = (Uses::default(), HashSet::new());
        for statement in &script.statements {
            uses.whole(&statement.query.columns);
            statement.query.plan.visit(&mut |plan| {
                match plan {
                    Plan::Scan(scan) if !scanned.insert(scan.source.id) => drop(uses.rescanned.insert(scan.source.id)),
                    Plan::Generate(node) => return uses.note(&node.collection, node.value),
                    Plan::Recursive(node) => {
                        node.step.plan.visit(&mut |plan| {
                            if let Plan::Scan(scan) = plan {
                                uses.rescanned.insert(scan.source.id);
                            }
                        });
                    }
                    _ => {}
                }
                plan.queries().into_iter().for_each(|query| uses.whole(&query.columns));
                plan.exprs().into_iter().for_each(|expr| uses.note(expr, None));
            });
        }
        uses
    }

    fn whole(&mut self, columns: &[Column]) {
        for column in columns {
            self.paths.entry(column.id).or_default().insert(Vec::new());
        }
    }

    /// Notes the ways into columns that `expr` takes. If it is exploded, they go on as those into `element` do.
    fn note(&mut self, expr: &Expr, element: Option<Column>) {
        let mut further = element.and_then(|element| self.paths.get(&element.id)).cloned();
        let mut pending = vec![expr];
        while let Some(mut expr) = pending.pop() {
            let mut path = Vec::new();
            while let Op::Field(position) = expr.op {
                path.insert(0, position);
                expr = &expr.args[0];
            }
            let paths =
                further.take().unwrap_or([Vec::new()].into()).into_iter().map(|rest| [&path[..], &rest].concat());
            match expr.as_column() {
                Some(column) => self.paths.entry(column.id).or_default().extend(paths),
                None => pending.extend(&expr.args),
            }
        }
    }

    /// `None` if all of the value may be read.
    fn parts(&self, columns: &[Column]) -> Option<BTreeSet<&Vec<usize>>> {
        let paths: BTreeSet<_> = columns
            .iter()
            .map(|column| self.paths.get(&column.id))
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        paths.first().is_some_and(|first| !first.is_empty()).then_some(paths)
    }
}

impl Generator<'_> {
    pub(super) fn scan(&mut self, scan: &Scan) -> Result<Flow> {
        let mut flow = Flow::over(&self.open_scan(scan)?, format!("Scan {}", scan.source.name));
        self.record_columns(scan, &mut flow);
        flow.push(self.file_columns(scan, &quote!(file), &|_| true));
        Ok(flow)
    }

    /// Finds the files, and gives the resource that reads them.
    pub(super) fn open_scan(&mut self, scan: &Scan) -> Result<Ident> {
        let source = &scan.source;
        let module = match source.format {
            Format::Csv => quote!(rt::csv),
            Format::Json => quote!(rt::json_reader),
            Format::Text => quote!(rt::scan::text),
            Format::Parquet => quote!(sparkql_parquet),
            Format::Arrow => quote!(sparkql_arrow),
            Format::Delta => quote!(sparkql_delta),
            Format::DeltaHistory => quote!(sparkql_delta::history),
            Format::DeltaDetail => quote!(sparkql_delta::detail),
        };
        let reader = quote!(#module::Scan);
        let open = if source.format.connector().is_some() { quote!(#module::open) } else { quote!(#reader::open) };
        let (table, options) = (self.table(scan), self.options(&source.options)?);
        let mut opened = self.attempt(quote!(#open(context, &#table, &#options)), source.span);
        if let Some(condition) = Expr::all(scan.file_filters.clone()) {
            let bindings = self.file_columns(scan, &quote!(file), &|column| condition.reads(column.id));
            let holds = self.condition(&condition)?;
            opened = quote!(#opened.keep_files(&mut |file| { #bindings Ok(#holds) })?);
        }
        for test in &scan.tests {
            opened.extend(self.only_where(test)?);
        }
        let own = self.key_sets.extract_if(.., |(id, _)| scan.columns.iter().any(|(column, _)| column.id == *id));
        // The nearest join comes last, and was chosen to leave the fewest rows.
        for (id, keys) in Vec::from_iter(own).into_iter().rev() {
            if let Some(&(_, Read::Data(position))) = scan.columns.iter().find(|(column, _)| column.id == id) {
                let position = number(position);
                opened.extend(quote!(.only_among(#position, #keys)));
            }
        }
        Ok(self.resource(&source.name, reader, opened))
    }

    /// The call that tells a connector's scan of a test.
    fn only_where(&mut self, ColumnTest { column, fields, test, operands }: &ColumnTest) -> Result<TokenStream> {
        let (column, fields) = (number(*column), fields.iter().copied().map(number));
        let test = format_ident!("{}", format!("{test:?}"));
        let operands = operands.iter().map(|operand| Ok(self.expr(operand)?.boxed())).collect::<Result<Vec<_>>>()?;
        Ok(
            quote!(.only_where(#column, &[#(#fields),*], rt::scan::Test::#test, (|| Ok(arena.list(&[#(#operands),*])))())),
        )
    }

    /// An `rt::Options` of string expressions.
    pub(super) fn options(&mut self, options: &[(String, Expr)]) -> Result<TokenStream> {
        let mut pairs = Vec::new();
        for (name, expr) in options {
            let value = match self.expr(expr)? {
                value if value.nullable => self.attempt(quote!(rt::options::not_null(#name, #value)), expr.span),
                value => quote!(#value),
            };
            pairs.push(quote!((#name, #value)));
        }
        Ok(quote!(rt::Options::new(&[#(#pairs),*])))
    }

    /// A constant `rt::scan::Table`.
    fn table(&mut self, scan: &Scan) -> Ident {
        let source = &scan.source;
        let mut readers = vec![Vec::new(); source.schema.len()];
        for &(column, read) in &scan.columns {
            if let Read::Data(position) = read {
                readers[position].push(column);
            }
        }
        let mut slots = Vec::new();
        for ((column, role), readers) in source.schema.iter().zip(&source.roles).zip(readers) {
            let (name, ty) = (column.name, self.sql_type(column.ty));
            let how = if readers.is_empty() { quote!(check) } else { quote!(read) };
            let required = (!column.nullable).then(|| quote!(.not_null()));
            let role = match role {
                Role::Field => quote!(),
                Role::Whole => quote!(.role(rt::scan::Role::Whole)),
                Role::Corrupt => quote!(.role(rt::scan::Role::Corrupt)),
                Role::Rescued => quote!(.role(rt::scan::Role::Rescued)),
            };
            let parts = self.uses.parts(&readers).map(|paths| {
                let paths = paths.iter().map(|path| path.iter().map(|&position| number(position)).collect::<Vec<_>>());
                quote!(.only(&[#(&[#(#paths),*]),*]))
            });
            slots.push(quote!(rt::scan::Slot::#how(#name, #ty) #required #role #parts));
        }
        let partitions = (!source.partitions.is_empty()).then(|| {
            let columns = self.sql_columns(source.partitions.iter().copied());
            quote!(.partitioned_by(#columns))
        });
        let rescanned = self.uses.rescanned.contains(&source.id).then(|| quote!(.rescanned()));
        let id = number(source.id as usize);
        let table = quote!(rt::scan::Table::new(#id, &[#(#slots),*]) #partitions #rescanned);
        self.constant(&format!("{} table", source.name), quote!(rt::scan::Table), table)
    }

    /// Binds the columns that come from an `rt::scan::Record` or a connector's block. Those hold only what is read.
    fn record_columns(&mut self, scan: &Scan, flow: &mut Flow) {
        let data = |&(column, read)| if let Read::Data(position) = read { Some((column, position)) } else { None };
        let mut positions: Vec<_> = scan.columns.iter().filter_map(data).map(|(_, position)| position).collect();
        positions.sort_unstable();
        positions.dedup();
        let place = |position: usize| positions.partition_point(|&other| other < position);
        if positions.len() > MOST_UNBOXED && !scan.source.format.is_columnar() {
            let (list, table) = (self.names.fresh("values"), self.table(scan));
            flow.push(quote!(let #list = record.values(&#table, arena);));
            for (column, position) in scan.columns.iter().filter_map(data) {
                flow.push(self.bind_listed(column, &list, place(position)));
            }
            return;
        }
        for (column, position) in scan.columns.iter().filter_map(data) {
            let (place, native) = (number(place(position)), native(column.ty));
            let sparkql_runtime::Column { name, nullable, .. } = scan.source.schema[position];
            let get = if nullable { quote!(get) } else { quote!(required) };
            let value = if scan.source.format.is_columnar() {
                let values = self.names.fresh(&format!("{name} column"));
                flow.before_rows(quote!(let #values = block.column::<#native>(#place);));
                quote!(#values.#get(record))
            } else {
                quote!(record.#get::<#native>(#place))
            };
            flow.push(self.bind(column, &Code::new(value, column.ty, nullable)));
        }
    }

    /// Binds those of the `wanted` columns that come from `file`, an `&rt::scan::File`.
    fn file_columns(&mut self, scan: &Scan, file: &TokenStream, wanted: &dyn Fn(Column) -> bool) -> TokenStream {
        let mut bindings = TokenStream::new();
        for &(column, read) in scan.columns.iter().filter(|(column, _)| wanted(*column)) {
            let value = match read {
                Read::Data(_) => continue,
                Read::Partition(position) => {
                    let position = number(position);
                    Code::unboxed(quote!(#file.partition(#position)), column.ty)
                }
                Read::Metadata => Code::new(quote!(#file.metadata(arena)), METADATA, false),
                Read::FileName => Code::new(quote!(#file.url()), Type::String, false),
            };
            bindings.extend(self.bind(column, &value));
        }
        bindings
    }
}

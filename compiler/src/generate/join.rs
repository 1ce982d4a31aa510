//! Code for hash joins. The right side is a sink, and the look-up is one more step of the left's pipelines.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sparkql_runtime::Type;

use super::{
    Generator,
    carry::{Carried, hash_key},
    code::{Code, number},
    flow::{Flow, Handover},
};
use crate::{
    Result,
    plan::{Column, Join, JoinKind, Op, Plan},
};

/// A join's right side, once it is stored.
struct Built {
    /// An `rt::operator::join::JoinTable`.
    table: Ident,
    right: Carried,
    /// The arena for one match.
    scratch: Ident,
}

impl Join {
    fn keeps_right(&self) -> bool {
        matches!(self.kind, JoinKind::Right | JoinKind::Full)
    }

    fn keeps_left(&self) -> bool {
        !matches!(self.kind, JoinKind::Inner | JoinKind::Right | JoinKind::Semi)
    }

    fn keys_only(&self) -> bool {
        matches!(self.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_)) && self.condition.is_none()
    }

    /// The position of each key by which a columnar scan below the left can leave rows out, and the scan's column.
    fn sifted_columns(&self) -> Vec<(usize, Column)> {
        let is_integer = |ty: Type| ty.is_integer() || matches!(ty, Type::Date | Type::Timestamp | Type::TimestampNtz);
        if self.keeps_left() || !self.keys.iter().all(|key| is_integer(key.left.ty)) {
            return Vec::new();
        }
        let keys = self.keys.iter().map(|key| match (&key.left.op, &key.left.args[..]) {
            (Op::Cast(_), [narrow]) if narrow.ty.is_integer() && key.left.ty == Type::BigInt => narrow,
            _ => &key.left,
        });
        keys.enumerate().filter_map(|(at, key)| Some((at, scanned_as(&self.left, key.as_column()?)?))).collect()
    }
}

fn scanned_as(plan: &Plan, column: Column) -> Option<Column> {
    if let Plan::Scan(scan) = plan {
        return scan.source.format.is_columnar().then_some(column);
    }
    let (input, column) = plan.origin_of(column)?;
    scanned_as(plan.inputs()[input], column)
}

impl Generator<'_> {
    pub(super) fn join(&mut self, join: &Join) -> Result<Flow> {
        let sifted = join.sifted_columns();
        let built = self.build(join, if sifted.is_empty() { 0 } else { join.keys.len() })?;
        for (key, column) in sifted {
            let (table, key) = (&built.table, number(key));
            self.key_sets.push((column.id, quote!(#table.key_set(#key))));
        }
        let mut flow = self.flow(&join.left)?;
        self.probe(&mut flow, join, &built.table)?;
        self.narrow(&mut flow, join, &built.table, &built.right)?;
        let scratch = &built.scratch;
        flow.start(quote!(let mut #scratch = rt::Arena::new();));
        match join.kind {
            JoinKind::Inner | JoinKind::Right => {
                flow.nest(quote!(while let Some(mut row) = matches.next_row()?));
                flow.push(built.new_arena());
                flow.push(self.try_match(join, &built)?);
            }
            JoinKind::Left | JoinKind::Full => {
                flow.push(quote!(let mut has_joined = false;));
                flow.nest(quote!(while let Some(row) = matches.next_or_null(&mut has_joined)?));
                let matched = self.try_match(join, &built)?;
                flow.push(self.or_nulls(join, &built, &quote!(#matched has_joined = true;)));
            }
            JoinKind::Single(span) => {
                let only = self.names.fresh("only");
                flow.start(quote!(let mut #only = rt::operator::join::OnlyMatch::default();));
                let (arena, matched) = (built.new_arena(), self.try_match(join, &built)?);
                let keep = self.attempt(quote!(#only.keep(whole)), span);
                flow.push(quote! {
                    while let Some(whole) = matches.next_row()? {
                        #arena
                        let mut row = whole;
                        #matched
                        #keep;
                    }
                });
                flow.nest(quote!(for row in [#only.take()]));
                let read = self.read_carried(&built.right, &quote!(row));
                flow.push(self.or_nulls(join, &built, &read));
            }
            JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => self.any_match(&mut flow, join, &built)?,
        }
        flow.describe("join");
        Ok(if join.keeps_right() { self.add_unmatched(flow, join, &built) } else { flow })
    }

    fn build(&mut self, join: &Join, key_sets: usize) -> Result<Built> {
        let mut flow = self.flow(&join.right)?;
        let (keeps_left, keeps_right, keys_only) = (join.keeps_left(), join.keeps_right(), join.keys_only());
        let key_sets = number(key_sets);
        let shape = quote! {
            rt::operator::join::Shape {
                keeps_left: #keeps_left, keeps_right: #keeps_right, keys_only: #keys_only, key_sets: #key_sets
            }
        };
        let ty = quote!(rt::operator::join::Join);
        let (sink, lane) =
            (self.resource("join", ty.clone(), quote!(#ty::new(context, #shape))), self.names.fresh("lane"));
        flow.lane(&lane, quote!(#sink.lane(worker)));

        // With no null key in the table, the left's nulls need no test.
        let (mut keys, mut tests) = (Vec::new(), Vec::new());
        for key in &join.keys {
            let (name, value) = (self.names.fresh("key"), self.expr(&key.right)?);
            flow.push(quote!(let #name = #value;));
            tests.extend((value.nullable && !key.null_matches).then(|| quote!(#name.is_some())));
            keys.push(name);
        }
        let mut can_match = tests.into_iter().reduce(|all, test| quote!(#all && #test));
        if let Some(can_match) = can_match.take_if(|_| !keeps_right) {
            flow.push(quote!(if !(#can_match) { continue; }));
        }
        let (can_match, right) = (can_match.unwrap_or(quote!(true)), self.carry(&join.right.columns()));
        let row = right.write(&quote!(row));
        flow.push(quote! {
            let key = #lane.key();
            #(key.put(#keys);)*
            let row = #lane.row(#can_match);
            #row
            #lane.push()?;
        });
        flow.describe("keep for a join");
        self.run(flow);
        let table = self.resource("table", quote!(rt::operator::join::JoinTable), quote!(#sink.finish()?));
        Ok(Built { table, right, scratch: self.names.fresh("scratch") })
    }

    /// Looks each row up. The steps that follow have its columns again, and `matches`.
    fn probe(&mut self, flow: &mut Flow, join: &Join, table: &Ident) -> Result<()> {
        let (probe, joined) = (self.names.fresh("probe"), self.names.fresh("joined"));
        flow.start(quote!(let mut #probe = #table.probe(worker);));
        let keys = self.evaluate(flow, join.keys.iter().map(|key| &key.left))?;
        let (key, columns) = (hash_key(&keys), join.left.columns());
        let (left, written) = (self.carry(&columns), self.values_of(&columns));
        let (write, read) = (left.write(&quote!(row)), self.read_carried(&left, &quote!(row)));
        let names = self.values_of(&columns);
        let (types, now) = (names.iter().map(Code::rust_type), written.iter().zip(&names));
        let now = now.map(|(written, read)| written.widened(read.nullable));

        let probed = quote!(rt::operator::join::Probed);
        let (resume, wanted) = (
            quote!(&mut |later| #joined(#probed::Later(later))),
            (!join.keeps_left()).then(|| quote!(Some(matches) if matches.is_empty() => {})),
        );
        flow.push(quote! {
            match #probe.find(#key) {
                #wanted
                Some(matches) => #joined(#probed::Now(matches, (#(#now,)*)))?,
                None => {
                    let row = #probe.row();
                    #write
                    #probe.push(#resume)?;
                }
            }
        });
        flow.hand_over(Handover {
            table: table.clone(),
            end_block: quote!(#probe.end_block(#resume)?; #joined(#probed::EndOfBlock)?;),
            closure: joined,
            argument: quote!(#probed<(#(#types,)*)>),
            pattern: quote!((mut matches, (#(#names,)*))),
            arms: quote! {
                #probed::Now(matches, columns) => (matches, columns),
                #probed::Later(rt::operator::join::Later { matches, mut row, arena }) => {
                    #read
                    (matches, (#(#names,)*))
                }
            },
        });
        Ok(())
    }

    /// Binds the right's columns from `row`, and goes on to the next match unless the condition holds.
    fn try_match(&mut self, join: &Join, built: &Built) -> Result<TokenStream> {
        let (read, table) = (self.read_carried(&built.right, &quote!(row)), &built.table);
        let holds = join.condition.as_ref().map(|condition| self.condition(condition)).transpose()?;
        let test = holds.map(|holds| quote!(if !#holds { continue; }));
        let mark = join.keeps_right().then(|| quote!(#table.mark(row);));
        Ok(quote!(#read #test #mark))
    }

    /// Makes the right's columns null if `row` is `None`. Else `read` binds them.
    fn or_nulls(&mut self, join: &Join, built: &Built, read: &TokenStream) -> TokenStream {
        let (arena, columns) = (built.new_arena(), join.right.columns());
        let values = self.values_of(&columns);
        let (values, nulls) = (values.iter().map(Code::optional), columns.iter().map(|_| quote!(None)));
        let names = columns.iter().map(|&column| self.declare(column, true));
        quote! {
            #arena
            let (#(#names,)*) = match row {
                Some(mut row) => {
                    #read
                    (#(#values,)*)
                }
                None => (#(#nulls,)*),
            };
        }
    }

    /// The joins that give each left row once at most.
    fn any_match(&mut self, flow: &mut Flow, join: &Join, built: &Built) -> Result<()> {
        let arena = built.new_arena();
        flow.push(if join.keys_only() {
            quote!(let found = !matches.is_empty();)
        } else {
            let matched = self.try_match(join, built)?;
            quote! {
                let mut found = false;
                while let Some(mut row) = matches.next_row()? {
                    #arena
                    #matched
                    found = true;
                    break;
                }
            }
        });
        // Later steps leave a row out by `continue`.
        flow.nest(quote!(for found in [found]));
        flow.push(match join.kind {
            JoinKind::Mark(mark) => self.bind(mark, &Code::new(quote!(found), Type::Boolean, false)),
            JoinKind::Anti => quote!(if found {
                continue;
            }),
            _ => quote!(if !found {
                continue;
            }),
        });
        flow.push(arena);
        Ok(())
    }

    /// `matched`, and then the right rows that it did not mark.
    fn add_unmatched(&mut self, matched: Flow, join: &Join, built: &Built) -> Flow {
        let (left, right) = (join.left.columns(), join.right.columns());
        let columns = [&left[..], &right].concat();
        let joined = self.values_of(&columns);
        let mut unmatched = Flow::over(&built.table, "Take the right rows that had no match");
        unmatched.push(quote!(let mut row = record;));
        unmatched.push(self.read_carried(&built.right, &quote!(row)));
        let padded = left.iter().map(|column| Code::null(column.ty)).chain(self.values_of(&right)).collect();
        self.merge(vec![(matched, joined), (unmatched, padded)], &columns)
    }

    fn values_of(&self, columns: &[Column]) -> Vec<Code> {
        columns.iter().map(|&column| self.column(column)).collect()
    }
}

impl Built {
    /// Starts an empty `arena` for what follows, so that it does not grow with a left row's matches.
    fn new_arena(&self) -> TokenStream {
        let scratch = &self.scratch;
        quote!(#scratch.reset(); let arena = &#scratch;)
    }
}

//! Rewrites a plan into one that gives the same rows sooner. It knows nothing of SQL's syntax or of Rust's.
//!
//! A rule may keep an expression from being evaluated for rows that are left out anyway. None may move an expression
//! out of a branch that guards it.

mod decorrelate;
mod estimate;
mod inline;
mod join_order;
mod paths;
mod prune;
mod push_filters;
mod reduce;
mod repeats;
mod scan_tests;
mod share;
mod stores;
mod subqueries;
mod substitute;
mod top_n;

pub use estimate::work;

use crate::{
    Result,
    plan::{Ids, Query, Script},
};

type Rule = fn(&mut Query, &Ids);

const RULES: &[Rule] = &[
    stores::gather_stores,
    inline::remove_aliases,
    prune::prune_columns,
    push_filters::push_filters,
    repeats::store_repeated_aggregates,
    reduce::sink_semi_joins,
    join_order::order_joins,
    join_order::find_keys,
    reduce::sift_by_keys,
    prune::prune_columns,
    top_n::limit_sorts,
    top_n::limit_windows,
    inline::inline_single_uses,
    paths::follow_before_storing,
    prune::prune_columns,
    scan_tests::tell_scans,
    paths::find_keys_together,
    paths::split_steps,
    share::share_subexpressions,
    prune::mark_stored_columns,
];

pub fn script(mut script: Script) -> Result<Script> {
    for statement in &mut script.statements {
        subqueries::remove(&mut statement.query.plan, &script.ids)?;
        RULES.iter().for_each(|rule| rule(&mut statement.query, &script.ids));
    }
    Ok(script)
}

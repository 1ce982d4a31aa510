//! Spark SQL over CSV, JSON and Parquet files, checked and compiled with your program.
//!
//! ```
//! use sparkql::sparkql;
//!
//! let file = b"id,country\n7,Ghana\n12,Nepal\nthirteen,Peru\n".to_vec();
//! let mut rows = sparkql!(
//!     "SELECT id, country FROM read_files(:path, schema => 'id INT NOT NULL, country STRING') WHERE id > :min",
//!     path = file,
//!     min = 10,
//! )
//! .rows()?;
//! for row in &mut rows {
//!     let row = row?;
//!     assert_eq!((row.id, row.country.as_deref()), (12, Some("Nepal")));
//! }
//! assert_eq!(rows.report().malformed(), 1);
//! # Ok::<(), sparkql::Error>(())
//! ```
//!
//! [`sparkql!`] and [`sparkql_file!`] compile a query where it is used. The module `build`, behind the feature of that
//! name, compiles a folder of queries from a build script. Each gives a [`Query`].

#![forbid(unsafe_code)]

mod argument;
#[cfg(feature = "build")]
pub mod build;
mod link;
mod query;
mod source;
mod values;

pub use argument::Argument;
/// The dates and times in rows and parameters.
pub use jiff;
#[cfg(feature = "arrow")]
pub use query::Batches;
pub use query::{Pivoted, Query, RowStream, Rows};
pub use source::Source;
/// The crates of the batches that a query gives and takes.
#[cfg(feature = "arrow")]
pub use sparkql_arrow::{arrow_array, arrow_schema};
/// Compiles a query, checking it and its arguments. No data is read until it runs.
///
/// As an expression it takes the SQL and a value for each parameter, and gives a [`Query`]. A row has a field for each
/// column, which is an `Option` only if the column can be null.
///
/// ```
/// let wanted = vec![2, 4];
/// let rows = sparkql::sparkql!("SELECT id * 10 AS tens FROM range(5) WHERE id IN (:wanted)", wanted).collect()?;
/// assert_eq!(rows.iter().map(|row| row.tens).collect::<Vec<_>>(), [20, 40]);
/// # Ok::<(), sparkql::Error>(())
/// ```
///
/// As an item it makes a module with `Params`, `Row` and `query`, so that rows can be named and returned. Its attributes
/// go on the rows.
///
/// ```
/// sparkql::sparkql! {
///     #[derive(serde::Serialize)]
///     pub mod squares = "SELECT id * id AS square FROM range(:count)";
/// }
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let rows: Vec<squares::Row> = squares::query(squares::Params { count: 3 }).collect()?;
/// assert_eq!(serde_json::to_string(&rows[2])?, r#"{"square":4}"#);
/// # Ok(())
/// # }
/// ```
pub use sparkql_macros::sparkql;
/// As [`sparkql!`], with the SQL in a file. The path is relative to the package's folder.
///
/// ```
/// let rows = sparkql::sparkql_file!("examples/sql/top_posters.sql", input = "examples/data/events.jsonl").collect()?;
/// assert_eq!(rows[0].posts, 3);
/// # Ok::<(), sparkql::Error>(())
/// ```
pub use sparkql_macros::sparkql_file;
pub use sparkql_runtime::{Error, Report, Result, report::Malformed};
pub use values::{Decimal, Interval, Variant};

/// Brings in the modules that `sparkql::build::compile_dir` made: one for each query file, under the file's name.
///
/// The package `examples/build_step` in the repository shows it at work.
#[macro_export]
macro_rules! include_queries {
    () => {
        ::core::include!(::core::concat!(::core::env!("OUT_DIR"), "/sparkql_queries.rs"));
    };
}

/// What generated code calls. It changes with each release.
#[doc(hidden)]
pub mod private {
    #[cfg(feature = "arrow")]
    pub use sparkql_arrow;
    #[cfg(feature = "delta")]
    pub use sparkql_delta;
    #[cfg(feature = "parquet")]
    pub use sparkql_parquet;
    pub use sparkql_runtime as runtime;
    #[cfg(feature = "stores")]
    pub use sparkql_stores;

    pub use crate::{
        argument::{Bound, argument},
        query::query,
        source::{FromBytes, FromPath, FromReader, source},
        values::{Cells, FromValue, Struct},
    };
}

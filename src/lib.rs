//! Spark SQL over raw CSV and JSON, compiled to native code.

#[doc(hidden)]
pub use sparkql_runtime as runtime;

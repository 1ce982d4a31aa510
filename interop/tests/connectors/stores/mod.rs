mod credentials;
mod inference;
mod listing;
mod reading;
mod web;
mod writing;

use sparkql::{Query, Result, sparkql};

use crate::assert_fails;

sparkql! {
    mod numbered = "SELECT n FROM read_files(:path, format => 'json', schema => 'n BIGINT NOT NULL')";
}

fn query(path: &str) -> Query<numbered::Row> {
    numbered::query(numbered::Params { path: path.into() })
}

fn numbers_of(query: Query<numbered::Row>) -> Result<Vec<i64>> {
    Ok(query.collect()?.into_iter().map(|row| row.n).collect())
}

fn numbers(path: &str) -> Result<Vec<i64>> {
    numbers_of(query(path))
}

/// A line of JSON for each number, of about a hundred bytes that do not compress to nothing.
fn lines(numbers: impl IntoIterator<Item = i64>) -> String {
    let line =
        |n: i64| format!("{{\"n\":{n},\"pad\":\"{:080x}\"}}\n", (n as u128).wrapping_mul(u128::MAX / 0x9e37_79b9));
    numbers.into_iter().map(line).collect()
}

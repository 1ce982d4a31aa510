//! A query in a macro: `cargo run --example harvest`.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]

use sparkql::{jiff::civil::date, sparkql};

fn main() -> sparkql::Result<()> {
    let mut rows = sparkql!(
        "SELECT fruit, crates, picked
         FROM read_files(:path, schema => 'fruit STRING NOT NULL, crates INT NOT NULL, picked DATE NOT NULL')
         WHERE picked >= :since",
        path = "examples/data/harvest.csv",
        since = date(2031, 9, 1),
    )
    .rows()?;
    for row in &mut rows {
        let row = row?;
        println!("{} crates of {} on {}", row.crates, row.fruit, row.picked.strftime("%-d %B"));
    }
    eprintln!("{}", rows.report());
    Ok(())
}

//! `cargo run -p build-step-example -- examples/data/harvest.csv`

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]

sparkql::include_queries!();

fn totals(path: &str) -> Result<String, Box<dyn std::error::Error>> {
    Ok(serde_json::to_string(&total::query(total::Params { path: path.into() }).collect()?)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{}", totals(&std::env::args().nth(1).ok_or("name a CSV file")?)?);
    Ok(())
}

#[test]
fn sums_the_good_records() {
    assert_eq!(totals("../data/harvest.csv").unwrap(), r#"[{"records":2,"crates":15,"last_picked":"2031-11-02"}]"#);
}

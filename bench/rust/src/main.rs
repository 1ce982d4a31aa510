//! Run it in the folder of `race`'s inputs. It prints the best time of each job.

use std::{
    error::Error,
    fs::File,
    hint::black_box,
    io::{BufRead, BufReader},
    time::{Duration, Instant},
};

use serde::Deserialize;
use sparkql::{jiff::civil::DateTime, sparkql, sparkql_file};

sparkql::include_queries!();

type Outcome = Result<u64, Box<dyn Error>>;

/// Prints the best time of `job`, and gives its answer.
fn time(name: &str, runs: usize, job: impl Fn() -> Outcome) -> Outcome {
    let (mut best, mut answer) = (Duration::MAX, 0);
    for _ in 0..runs {
        let start = Instant::now();
        answer = black_box(job()?);
        best = best.min(start.elapsed());
    }
    println!("| {name} | {best:.1?} |");
    Ok(answer)
}

#[derive(Deserialize)]
struct Event {
    did: String,
    time_us: i64,
    commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    collection: String,
}

/// Something of each field, so that both sides must read them all.
fn weight(texts: [&str; 2], number: i64) -> u64 {
    (texts[0].len() + texts[1].len()) as u64 + number.unsigned_abs() % 7
}

fn events_by_sparkql() -> Outcome {
    let query = sparkql!(
        "SELECT did, time_us, commit.collection FROM read_files('firehose.jsonl',
           schema => 'did STRING NOT NULL, time_us BIGINT NOT NULL, commit STRUCT<collection STRING>')"
    );
    let mut rows = query.threads(1).rows()?;
    rows.try_fold(0, |sum, row| {
        let row = row?;
        Ok(sum + weight([&row.did, row.collection.as_deref().unwrap_or_default()], row.time_us))
    })
}

fn events_by_serde_json() -> Outcome {
    let (mut file, mut line, mut sum) =
        (BufReader::with_capacity(1 << 18, File::open("firehose.jsonl")?), String::new(), 0);
    while file.read_line(&mut line)? > 0 {
        let event: Event = serde_json::from_str(&line)?;
        sum += weight([&event.did, event.commit.as_ref().map_or("", |commit| &commit.collection)], event.time_us);
        line.clear();
    }
    Ok(sum)
}

#[derive(Deserialize)]
struct Trip {
    id: i64,
    vendor: String,
    started: DateTime,
    km: f64,
    payment: String,
    tip: f64,
}

fn trips_by_sparkql() -> Outcome {
    let query = sparkql!(
        "SELECT * FROM read_files('trips.csv', schema => 'id BIGINT NOT NULL, vendor STRING NOT NULL,
           started TIMESTAMP_NTZ NOT NULL, km DOUBLE NOT NULL, payment STRING NOT NULL, tip DOUBLE NOT NULL')"
    );
    let mut rows = query.threads(1).rows()?;
    rows.try_fold(0, |sum, row| {
        let row = row?;
        Ok(sum
            + weight([&row.vendor, &row.payment], row.id + i64::from(row.started.second()) + (row.km + row.tip) as i64))
    })
}

fn trips_by_csv() -> Outcome {
    let mut reader = csv::ReaderBuilder::new().buffer_capacity(1 << 18).from_path("trips.csv")?;
    reader.deserialize().try_fold(0, |sum, trip| {
        let Trip { id, vendor, started, km, payment, tip } = trip?;
        Ok(sum + weight([&vendor, &payment], id + i64::from(started.second()) + (km + tip) as i64))
    })
}

fn small_inputs() -> Outcome {
    let csv: String = (0..100).map(|n| format!("{n},c{n:05}\n")).collect();
    let json: String = (0..40).map(|n| format!("{{\"id\":{n},\"country\":\"c{n:03}\"}}\n")).collect();
    std::fs::write("small.csv", format!("id,country\n{csv}"))?;
    time("a CSV file of 1 kB", 5000, || {
        let query = sparkql!(
            "SELECT * FROM read_files('small.csv', schema => 'id INT, country STRING') WHERE id > :min",
            min = 10
        );
        Ok(query.rows()?.count() as u64)
    })?;
    time("JSON of 1 kB, in memory", 5000, || {
        let query = sparkql!(
            "SELECT max(e:country::string) AS last FROM read_files(:path, singleVariantColumn => 'e')",
            path = json.clone().into_bytes()
        );
        Ok(query.collect()?.len() as u64)
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("| job | time |\n| --- | --- |");
    time("json-count, macro", 5, || Ok(sparkql_file!("queries/json-count.sql").collect()?.len() as u64))?;
    time("json-count, build step", 5, || Ok(json_count::query(json_count::Params {}).collect()?.len() as u64))?;
    time("csv-drop, macro", 5, || Ok(sparkql_file!("queries/csv-drop.sql").collect()?.len() as u64))?;
    time("csv-drop, build step", 5, || Ok(csv_drop::query(csv_drop::Params {}).collect()?.len() as u64))?;
    assert_eq!(
        time("JSON rows, sparkql", 3, events_by_sparkql)?,
        time("JSON rows, serde_json", 3, events_by_serde_json)?
    );
    assert_eq!(time("CSV rows, sparkql", 3, trips_by_sparkql)?, time("CSV rows, csv", 3, trips_by_csv)?);
    small_inputs().map(drop)
}

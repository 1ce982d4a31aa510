//! Totals each CSV file that is posted to it.
//!
//! ```sh
//! cargo run -p upload-service-example
//! curl --data-binary @examples/data/harvest.csv http://127.0.0.1:8080
//! ```

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]

use std::io::Read;

use serde_json::{Value, json};
use tiny_http::{Response, Server};

const LARGEST_UPLOAD: usize = 64 << 20;

sparkql::sparkql! {
    #[derive(serde::Serialize)]
    mod totals = "
        SELECT fruit, sum(crates) AS crates
        FROM read_files(:upload, schema => 'fruit STRING, crates INT, picked DATE', mode => 'DROPMALFORMED')
        GROUP BY fruit ORDER BY fruit";
}

fn total(upload: Vec<u8>) -> sparkql::Result<Value> {
    let mut rows = totals::query(totals::Params { upload: upload.into() }).memory_limit(256 << 20).rows()?;
    let totals = rows.by_ref().collect::<sparkql::Result<Vec<_>>>()?;
    let report = rows.report();
    let rejected: Vec<_> = report.examples().map(|bad| json!({"line": bad.line, "reason": bad.reason()})).collect();
    Ok(json!({"totals": totals, "malformed": report.malformed(), "first_malformed": rejected}))
}

fn answer(body: &mut dyn Read) -> (u16, Value) {
    let mut upload = Vec::new();
    match body.take(LARGEST_UPLOAD as u64 + 1).read_to_end(&mut upload) {
        Err(error) => (400, json!({"error": error.to_string()})),
        Ok(size) if size > LARGEST_UPLOAD => (413, json!({"error": "the upload is larger than 64 MiB"})),
        Ok(_) => match total(upload) {
            Ok(totals) => (200, totals),
            Err(error) => {
                (422, json!({"error": error.message(), "condition": error.condition(), "line": error.line()}))
            }
        },
    }
}

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    for mut request in Server::http("127.0.0.1:8080")?.incoming_requests() {
        std::thread::spawn(move || {
            let (status, body) = answer(request.as_reader());
            request.respond(Response::from_string(format!("{body}\n")).with_status_code(status))
        });
    }
    Ok(())
}

#[test]
fn answers_with_totals_or_the_cause() {
    let (status, body) = answer(&mut &include_bytes!("../../data/harvest.csv")[..]);
    assert_eq!(
        (status, &body["totals"][0], &body["malformed"]),
        (200, &json!({"fruit": "medlar", "crates": 3}), &json!(2))
    );
    assert_eq!(answer(&mut &b"name,age\nash,3\n"[..]).0, 422);
}

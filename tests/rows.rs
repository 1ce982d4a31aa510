//! The macros, as a program uses them.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]

use std::{
    collections::BTreeMap,
    io::{self, Read},
    sync::{Mutex, mpsc},
};

use sparkql::{
    Decimal,
    jiff::{SignedDuration, civil::date},
    sparkql,
};

#[test]
fn each_type_has_the_rust_type_that_one_expects() {
    let rows = sparkql!(
        "SELECT 1.50 AS price, DATE '2024-02-29' AS day, TIMESTAMP '1969-12-31 23:59:59.5' AS at,
                TIMESTAMP_NTZ '2024-03-01 10:00:00' AS wall, INTERVAL 90 MINUTES AS long, X'CAFE' AS bytes,
                array(1, NULL) AS list, map('k', named_struct('in', 2L)) AS nested, map(1.5D, 'a') AS pairs,
                parse_json('{\"b\":1,\"a\":[]}') AS type, NULL AS self"
    )
    .collect()
    .unwrap();
    let row = &rows[0];
    assert_eq!((row.price.to_string(), row.day), ("1.50".to_owned(), date(2024, 2, 29)));
    assert_eq!((row.at.as_millisecond(), row.wall), (-500, date(2024, 3, 1).at(10, 0, 0, 0)));
    assert_eq!((row.long, &row.bytes[..], row.self_), (SignedDuration::from_mins(90), &b"\xca\xfe"[..], None));
    assert_eq!(row.list, [Some(1), None]);
    let nested: &BTreeMap<String, _> = &row.nested;
    assert_eq!(nested["k"].as_ref().unwrap().r#in, Some(2));
    assert_eq!(row.pairs, [(1.5, Some("a".to_owned()))]);
    assert_eq!(row.r#type.to_string(), r#"{"a":[],"b":1}"#);
}

#[test]
fn a_date_that_jiff_cannot_hold_is_an_error() {
    let error = sparkql!("SELECT DATE '+12024-01-01' AS far").collect().unwrap_err();
    assert_eq!(error.condition(), "CAST_OVERFLOW");
}

sparkql!(mod optional = "SELECT id FROM range(4) WHERE (id >= :least OR :least IS NULL) AND id NOT IN (:skipped)");

#[test]
fn parameters_take_options_and_lists() {
    let ids = |least, skipped| {
        let rows = optional::query(optional::Params { least, skipped }).collect().unwrap();
        rows.iter().map(|row| row.id).collect::<Vec<_>>()
    };
    assert_eq!(ids(None, vec![1]), [0, 2, 3]);
    assert_eq!(ids(Some(2), vec![]), [2, 3]);
}

#[test]
fn a_parameter_stays_a_value() {
    let text = String::from("'; DROP TABLE t; --");
    assert_eq!(sparkql!("SELECT :text::string AS text", text).collect().unwrap()[0].text.as_ref(), Some(&text));
    let above = |least: &str| {
        let least: Decimal = least.parse().unwrap();
        sparkql!("SELECT price FROM VALUES (1.01) AS t(price) WHERE price > :least", least)
            .collect()
            .map(|rows| rows.len())
    };
    assert_eq!(above("1.005"), Ok(1));
    assert_eq!(above("1.00999999999").unwrap_err().condition(), "INVALID_PARAMETER_VALUE");
}

sparkql!(mod numbers = "SELECT 100 div n AS share, n FROM read_files(:path, schema => 'n INT NOT NULL')");

fn counting_to(last: i32) -> Vec<u8> {
    std::iter::once("n".to_owned()).chain((1..=last).map(|n| n.to_string())).collect::<Vec<_>>().join("\n").into()
}

#[test]
fn rows_come_in_order_and_an_error_names_its_line() {
    for last in [3, 200_000] {
        let content = [counting_to(last), b"\n0\n".to_vec()].concat();
        let path = sparkql::Source::reader(io::Cursor::new(content));
        let error = match numbers::query(numbers::Params { path }).threads(3).rows() {
            Ok(rows) => (1..).zip(rows).find_map(|(n, row)| row.map(|row| assert_eq!(row.n, n)).err()).unwrap(),
            Err(error) => error,
        };
        assert_eq!((error.condition(), error.line()), ("DIVIDE_BY_ZERO", Some(u64::from(last.unsigned_abs()) + 2)));
        assert!(error.to_string().contains("tests/rows.rs"), "{error}");
    }
}

#[test]
fn dropping_the_rows_lets_go_of_an_endless_reader() {
    struct Endless {
        _alive: mpsc::Sender<()>,
    }
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.iter_mut().zip(b"1\n".iter().cycle()).for_each(|(byte, next)| *byte = *next);
            Ok(buffer.len())
        }
    }
    let (alive, gone) = mpsc::channel();
    let path = sparkql::Source::reader(b"n\n".chain(Endless { _alive: alive }));
    assert_eq!(numbers::query(numbers::Params { path }).rows().unwrap().take(5).flatten().count(), 5);
    assert_eq!(gone.recv(), Err(mpsc::RecvError));
}

#[test]
fn collecting_logs_the_malformed_records() {
    struct Kept(Mutex<String>);
    impl log::Log for Kept {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push_str(&record.args().to_string());
        }
        fn flush(&self) {}
    }
    static KEPT: Kept = Kept(Mutex::new(String::new()));
    log::set_logger(&KEPT).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    assert_eq!(numbers::query(numbers::Params { path: b"n\n5\nfive\n".to_vec().into() }).collect().unwrap().len(), 1);
    let logged = KEPT.0.lock().unwrap();
    assert!(logged.contains("1 malformed") && logged.contains("line 3"), "{logged}");
}

use std::{fs, io::Write, path::Path, sync::Mutex};

use fastrand::Rng;

use super::{Scan, infer_schema};
use crate::{
    Context, Field, Options, Report, Result, Settings, Type,
    scan::{Role, Slot, Table},
    testing::{check, damage},
};

const PLACE: Type = Type::Struct(&[Field { name: "x", ty: Type::Int }, Field { name: "y", ty: Type::Int }]);
static TYPED: Table = Table::new(
    1,
    &[
        Slot::read("id", Type::Int),
        Slot::read("name", Type::String),
        Slot::check("tags", Type::Array(&Type::Int)),
        Slot::read("at", PLACE).only(&[&[1]]),
        Slot::read("_corrupt_record", Type::String).role(Role::Corrupt),
    ],
);
static IDS: Table = Table::new(1, &[Slot::read("id", Type::Int)]);
static WHOLE: Table = Table::new(1, &[Slot::read("v", Type::Variant).role(Role::Whole)]);

/// The rows in order, or the error; and the report.
type Outcome = (Result<Vec<String>>, Report);

fn context(threads: usize, piece_size: usize) -> Context {
    Context::new(Settings { threads, piece_size, ..Settings::default() })
}

fn options(path: &Path, more: &[(&str, &str)]) -> Options {
    Options::new(&[&[("path", path.to_str().unwrap())], more].concat())
}

fn read(context: &Context, table: &Table, options: &Options) -> Outcome {
    let rows = Mutex::new(Vec::new());
    let outcome = Scan::open(context, table, options).and_then(|scan| {
        context.pipeline(scan.pieces(), &|worker| {
            scan.each_block(worker, &mut |block| {
                let mut found = Vec::new();
                while let Some(record) = block.next_record()? {
                    found.push(format!("{:?}", record.0));
                }
                worker.wait_for_turn().map(|()| rows.lock().unwrap().extend(found))
            })
        })
    });
    (outcome.map(|()| rows.into_inner().unwrap()), context.report())
}

fn read_text(text: &str, table: &Table, more: &[(&str, &str)]) -> Outcome {
    let context = context(2, 16);
    context.inputs().bind("in", std::io::Cursor::new(text.to_owned()));
    read(&context, table, &options(Path::new("in"), more))
}

fn ids(ids: impl IntoIterator<Item = usize>) -> Vec<String> {
    ids.into_iter().map(|id| format!("[I32({id})]")).collect()
}

/// A record with `space` between its members, and whether it fits [`TYPED`].
fn record(rng: &mut Rng, id: usize, space: &str) -> (String, bool) {
    let fits = rng.u8(..8) > 0;
    let name = ["\"ash\"", r#""},\n{\"id\":""#, "'é🌲'", "null", &format!("\"{}\"", "long ".repeat(rng.usize(..1500)))]
        [rng.usize(..5).min(rng.usize(..6))]
    .to_owned();
    let inner =
        if rng.bool() { format!(r#""more":[{{{space}"id":0}},{space}{{{space}"id":0}}],"#) } else { String::new() };
    let tag = if fits { "2" } else { "\"two\"" };
    (
        format!(r#"{{{space}"id":{id},{space}"name":{name},{inner}"tags":[1,{tag}],"at":{{"x":1,"y":{id}}}{space}}}"#),
        fits,
    )
}

/// A file in one of the layouts, and which of its records fit.
fn file(rng: &mut Rng) -> (Vec<u8>, Vec<bool>) {
    let (open, space, between, close) = [
        ("", "", "\n", "\n"),
        ("\u{feff}", " ", "\r\n\r\n", ""),
        ("", "", "\r", "\r"),
        ("", "", " ", ""),
        ("", "\n", "\n", "\n"),
        ("[\n", "\n  ", ",\n", "\n]\n"),
        ("[\n", "", ",", "]"),
        ("[", "", ",", "]\n"),
    ][rng.usize(..8)];
    let (records, fits): (Vec<_>, Vec<_>) = (0..rng.usize(1..60)).map(|id| record(rng, id, space)).unzip();
    ([open, &records.join(between), close].concat().into_bytes(), fits)
}

fn save(folder: &Path, name: &str, text: &[u8], compresses: bool) {
    let mut file =
        fs::File::create(folder.join(format!("{name}.json{}", if compresses { ".gz" } else { "" }))).unwrap();
    match compresses {
        true => flate2::write::GzEncoder::new(file, flate2::Compression::fast()).write_all(text).unwrap(),
        false => file.write_all(text).unwrap(),
    }
}

fn any_context(rng: &mut Rng) -> Context {
    context(rng.usize(1..=4), 1 << rng.usize(3..12) | rng.usize(..8))
}

#[test]
fn piece_size_and_thread_count_change_nothing() {
    check(80, |rng| {
        let folder = tempfile::tempdir().unwrap();
        for name in 0..rng.usize(1..=3) {
            let mut text = file(rng).0;
            if rng.bool() {
                damage(rng, &mut text, b"{}[],:\"\n\r\\ 1\xff");
            }
            save(folder.path(), &name.to_string(), &text, rng.u8(..4) == 0);
        }
        let mode = ("mode", ["PERMISSIVE", "DROPMALFORMED", "FAILFAST"][rng.usize(..3)]);
        let (table, more) = [
            (&TYPED, ("locale", "en-US")),
            (&TYPED, ("multiLine", "true")),
            (&TYPED, ("multiLine", "false")),
            (&TYPED, ("lineSep", ",")),
            (&WHOLE, ("singleVariantColumn", "v")),
        ][rng.usize(..5)];
        let options = options(folder.path(), &[mode, more]);
        assert_eq!(read(&any_context(rng), table, &options), read(&context(1, 1 << 20), table, &options));
        assert_eq!(infer_schema(&any_context(rng), &options), infer_schema(&context(1, 1 << 20), &options));
    });
}

#[test]
fn each_record_is_a_row_or_is_written_under_bad_records_path_once() {
    check(40, |rng| {
        let (folder, rejects) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (text, fits) = file(rng);
        save(folder.path(), "in", &text, rng.bool());
        let options = options(folder.path(), &[("badRecordsPath", rejects.path().to_str().unwrap())]);
        let context = any_context(rng);
        // A second scan of the view adds nothing.
        let (rows, report) = [(); 2].map(|()| read(&context, &TYPED, &options))[1].clone();
        let (good, bad): (Vec<_>, Vec<_>) = (0..fits.len()).partition(|&id| fits[id]);
        let rows = rows.unwrap();
        assert!(
            rows.len() == good.len()
                && good.iter().zip(&rows).all(|(id, row)| row.starts_with(&format!("[I32({id}),")))
        );
        assert_eq!((report.records(), report.left_out()), (fits.len() as u64, bad.len() as u64));

        let written: String = report.bad_record_files().iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        assert_eq!(written.lines().count(), bad.len());
        let line_break = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        for (line, id) in written.lines().zip(bad) {
            let entry: serde_json::Value = serde_json::from_str(line).unwrap();
            let record = entry["record"].as_str().unwrap();
            assert!(record.contains(&format!("\"y\":{id}}}")), "{record}");
            let start = memchr::memmem::find(&text, record.as_bytes()).unwrap();
            assert_eq!(entry["line"], 1 + memchr::memchr_iter(line_break, &text[..start]).count());
        }
    });
}

#[test]
fn a_long_line_of_records_is_not_held_whole() {
    let records: Vec<_> = (0..100_000).map(|id| format!("{{\"id\":{id}}}")).collect();
    for text in [records.concat(), format!("[{}]", records.join(","))] {
        let context = context(2, 64 << 10);
        context.inputs().bind("in", std::io::Cursor::new(text));
        let (rows, _) = read(&context, &IDS, &options(Path::new("in"), &[("maxRecordSize", "1100k")]));
        assert_eq!(rows.unwrap(), ids(0..100_000));
    }
}

#[test]
fn a_record_past_the_limit_is_refused_by_its_line() {
    for (space, length) in [("", 300), ("", 30_000), ("\n", 300), ("\n", 30_000)] {
        let text = format!("{{{space}\"id\":0}}\n{{\"id\":1,\"s\":\"{}\"}}\n{{\"id\":2}}\n", "x".repeat(length));
        let error = read_text(&text, &IDS, &[("maxRecordSize", "256")]).0.unwrap_err();
        assert_eq!((error.condition(), error.line()), ("RECORD_TOO_LARGE", Some(2 + space.len() as u64)));
        assert_eq!(read_text(&text, &IDS, &[]).0.unwrap(), ids(0..3));
    }
}

#[test]
fn a_record_of_many_tokens_ends_where_its_brackets_do() {
    let record = |id| format!("{{\n\"a\":[{{\"b\":[{}0]}}],\"id\":{id}}}", "[1],{},".repeat(5000));
    assert_eq!(read_text(&(record(0) + &record(1)), &IDS, &[]).0.unwrap(), ids(0..2));
}

#[test]
fn an_array_that_is_cut_off_is_reported() {
    for end in ["", ",", ", {\"id\":", " {\"id\":2}]"] {
        let (rows, report) =
            read_text(&format!("[\n{{\"id\":0}},\n{{\"id\":1}}{end}"), &IDS, &[("mode", "DROPMALFORMED")]);
        assert_eq!((rows.unwrap(), report.malformed()), (ids(0..2), 1), "{end}");
    }
}

#[test]
fn limits_on_malformed_records_fail_the_scan() {
    let text = "{\"id\":0}\nx\n{\"id\":\"two\"}\n{\"id\":3}\n";
    for (limit, passes) in [("2", true), ("1", false), ("50%", true), ("49.9%", false)] {
        assert_eq!(read_text(text, &IDS, &[("maxMalformed", limit)]).0.is_ok(), passes, "{limit}");
    }
    assert!(read_text(&"x\n".repeat(99), &IDS, &[]).0.is_ok());
    assert_eq!(read_text(&"x\n".repeat(100), &IDS, &[]).0.unwrap_err().message(), "all 100 records are malformed");
}

#[test]
fn the_report_gives_the_line_column_cause_and_value() {
    let (_, report) = read_text("{\"id\":1}\n\n{\"id\":\"\\u001b\"}\n{\"id\":\x1b\n", &IDS, &[]);
    let shown = "warning: 2 malformed records of 3 read: kept, with nulls for what could not be read
  in, line 3: column id: not an INT: '\"\\u001b\"'
  in, line 4: expected a value: '\\u{1b}'";
    assert_eq!(report.to_string(), shown);
    let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!((&json["columns"]["id"], &json["examples"][1]["line"]), (&1.into(), &4.into()));
}

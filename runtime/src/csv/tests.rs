use std::{fs, io::Cursor, sync::Mutex};

use fastrand::Rng;
use fearless_simd::Level;

use super::{
    Record, Scan, Writer,
    cells::{Batch, Cells, Spare, kernel_for},
    infer::infer_at,
    kernel::{Fields, ROWS, first_rows},
};
use crate::{
    Context, Options, Report, Result, Settings, Type, Value,
    datetime::{self, Zone},
    field::{Origin, Rules},
    scan::{Role, Slot, Table},
    simd::{self, bits},
    testing::{check, damage},
};

const FIELDS: [Slot; 9] = [
    Slot::read("id", Type::Int),
    Slot::read("name", Type::String),
    Slot::read("x", Type::Double),
    Slot::check("small", Type::TinyInt),
    Slot::read("price", Type::Decimal(25, 2)),
    Slot::read("day", Type::Date),
    Slot::read("at", Type::Timestamp),
    Slot::read("ok", Type::Boolean),
    Slot::read("note", Type::String),
];
const CORRUPT: Slot = Slot::read("_corrupt_record", Type::String).role(Role::Corrupt);
const RESCUED: Slot = Slot::read("rest", Type::String).role(Role::Rescued);
static TABLES: [Table; 5] = [
    Table::new(1, &FIELDS),
    Table::new(1, &[FIELDS[0], CORRUPT, FIELDS[1], FIELDS[6]]),
    Table::new(1, &[FIELDS[0].not_null(), FIELDS[2], FIELDS[1], RESCUED]),
    Table::new(1, &[FIELDS[1]]),
    Table::new(1, &[Slot::check("id", Type::Int), Slot::check("name", Type::String)]),
];
static PAIRS: Table = Table::new(1, &[FIELDS[0], FIELDS[1]]);

fn context(threads: usize, piece_size: usize) -> Context {
    Context::new(Settings { threads, piece_size, ..Settings::default() })
}

fn value(record: Record<'_>, column: usize, ty: Type) -> Value<'_> {
    match ty {
        Type::Boolean => Value::or_null(record.get::<bool>(column)),
        Type::TinyInt => Value::or_null(record.get::<i8>(column)),
        Type::Int | Type::Date => Value::or_null(record.get::<i32>(column)),
        Type::Float => Value::or_null(record.get::<f32>(column)),
        Type::Double => Value::or_null(record.get::<f64>(column)),
        Type::Decimal(..) => Value::or_null(record.get::<i128>(column)),
        Type::String => Value::or_null(record.get::<&str>(column)),
        _ => Value::or_null(record.get::<i64>(column)),
    }
}

/// The rows in order, or the error.
fn read(context: &Context, level: Option<Level>, table: &Table, options: &Options) -> Result<Vec<String>> {
    let (mut scan, rows) = (Scan::open(context, table, options)?, Mutex::new(Vec::new()));
    scan.level = level;
    context.pipeline(scan.pieces(), &|worker| {
        scan.each_block(worker, &mut |block| {
            let mut found = Vec::new();
            while let Some(record) = block.next_record()? {
                let read = table.columns.iter().filter(|slot| slot.is_read).enumerate();
                found.push(format!(
                    "{:?}",
                    Vec::from_iter(read.map(|(column, slot)| value(record, column, slot.column.ty)))
                ));
            }
            worker.wait_for_turn().map(|()| rows.lock().unwrap().extend(found))
        })
    })?;
    Ok(rows.into_inner().unwrap())
}

fn read_text(text: &str, table: &Table, more: &[(&str, &str)]) -> (Result<Vec<String>>, Report) {
    let context = context(2, 4 << 10);
    context.inputs().bind("in", Cursor::new(text.to_owned()));
    let options = Options::new(&[&[("path", "in")], more].concat());
    (read(&context, Some(simd::level()), table, &options), context.report())
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn digits(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect()
}

/// A value of `ty` in a common spelling, whose number has up to `most` digits on each side of its point.
fn spelling(rng: &mut Rng, ty: Type, most: usize) -> String {
    let sign = pick(rng, &["", "", "-"]);
    match ty {
        Type::Boolean => pick(rng, &["true", "false", "TRUE", "False"]).to_owned(),
        Type::TinyInt => rng.i8(-127..).to_string(),
        Type::Int | Type::BigInt => format!("{sign}{}", digits(rng, most + 2)),
        Type::Decimal(_, scale) => format!("{sign}{}.{}", digits(rng, most), digits(rng, scale.into())),
        Type::Float | Type::Double => format!("{sign}{}.{}", digits(rng, most), digits(rng, most)),
        Type::Date => {
            let (year, month) = (rng.i32(1..=9999), rng.u32(1..=12));
            format!("{year:04}-{month:02}-{:02}", rng.u32(1..=datetime::days_in_month(2023, month)))
        }
        Type::Timestamp | Type::TimestampNtz => {
            let (date, between, fraction) = (spelling(rng, Type::Date, 0), pick(rng, &[' ', 'T']), digits(rng, 9));
            let fraction = if rng.bool() { format!(".{fraction}") } else { String::new() };
            let offset = if ty == Type::Timestamp { pick(rng, &["", "", "Z", "+05:30", "-08"]) } else { "" };
            format!("{date}{between}{:02}:{:02}:{:02}{fraction}{offset}", rng.u8(..24), rng.u8(..60), rng.u8(..60))
        }
        _ => {
            let parts = ["ash", "elm", "NA", "é🌲", " ", ",", ";", "\"", "\\", "#", "\n", "\r\n", "some longer text "];
            (0..rng.usize(..4)).map(|_| parts[rng.usize(..parts.len()).min(rng.usize(..parts.len() + 9))]).collect()
        }
    }
}

#[test]
fn the_kernels_take_common_spellings_and_agree_with_the_rules() {
    let rules = Rules::new(&Options::default(), Zone::UTC, Origin::File).unwrap();
    let numbers = [Type::TinyInt, Type::Int, Type::BigInt, Type::Float, Type::Double, Type::Decimal(10, 3)];
    let others = [Type::Decimal(38, 18), Type::Boolean, Type::Date, Type::Timestamp, Type::TimestampNtz];
    check(600, |rng| {
        let (ty, rows) = (pick(rng, &[&numbers[..], &others].concat()), rng.usize(1..=ROWS));
        let (is_damaged, most) = (rng.u8(..4) > 0, pick(rng, &[2, 3, 7]));
        let (mut text, mut spans, mut fields) = (Vec::new(), [0; ROWS], Vec::new());
        for span in &mut spans[..rows] {
            let most = if is_damaged { most + rng.usize(..=most) } else { most };
            let mut field = spelling(rng, ty, most).into_bytes();
            if is_damaged && rng.bool() {
                damage(rng, &mut field, b"00112239-.:+/eTZ ");
            }
            *span = (text.len() | (text.len() + field.len()) << 16) as u32;
            text.extend([&field[..], pick(rng, &[b",", b"1", b"."])].concat());
            fields.push(String::from_utf8(field).unwrap());
        }
        text.extend([b'9'; 8]);
        for (name, level) in simd::all_levels() {
            let mut batch = Batch { columns: vec![Cells::NULLS], text: "", spare: Spare::default() };
            let cells = &mut batch.columns[0];
            let outcome =
                kernel_for(ty, &rules).convert(level, Fields { text: &text, spans: &spans, rows }, &mut cells.words);
            cells.present = outcome.converted & first_rows(rows);
            for row in bits(cells.present) {
                let found = value(Record { batch: &batch, row }, 0, ty);
                assert_eq!(
                    format!("{:?}", rules.read(&fields[row], ty)),
                    format!("Ok({found:?})"),
                    "{name}: {}",
                    fields[row]
                );
            }
            let is_all_common = !is_damaged && !matches!(ty, Type::Float | Type::Decimal(38, _));
            assert!(!is_all_common || batch.columns[0].present == first_rows(rows), "{name}: {fields:?}");
        }
    });
}

/// A file for `table` in some dialect, and the options that read it.
fn file(rng: &mut Rng, table: &Table) -> (Vec<u8>, Vec<(&'static str, &'static str)>) {
    let (separator, line_end) = (pick(rng, &[",", ",", ";", "\t", "||"]), pick(rng, &["\n", "\n", "\r\n", "\r"]));
    let (has_header, quotes_all, escaped) = (rng.bool(), rng.u8(..4) == 0, pick(rng, &["\"\"", "\"\"", "\\\""]));
    let mut options = vec![("sep", separator), ("header", if has_header { "true" } else { "false" })];
    let choices: [(_, &[_]); 16] = [
        ("lineSep", &["\n", "\r"]),
        ("mode", &["DROPMALFORMED", "FAILFAST"]),
        ("escape", &["\"", "\\"]),
        ("multiLine", &["true", "false"]),
        ("comment", &["#"]),
        ("nullValue", &["NA", "7"]),
        ("emptyValue", &["3"]),
        ("ignoreLeadingWhiteSpace", &["true"]),
        ("ignoreTrailingWhiteSpace", &["true"]),
        ("timeZone", &["Europe/Berlin"]),
        ("locale", &["de"]),
        ("dateFormat", &["yyyy-MM-dd", "yyyy-dd-MM"]),
        ("timestampFormat", &["yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss"]),
        ("quote", &[""]),
        ("maxCharsPerColumn", &["30"]),
        ("unescapedQuoteHandling", &["STOP_AT_CLOSING_QUOTE", "SKIP_VALUE", "RAISE_ERROR"]),
    ];
    for (name, values) in choices {
        options.extend((rng.u8(..8) == 0).then(|| (name, pick(rng, values))));
    }

    let mut columns: Vec<_> =
        table.columns.iter().filter(|slot| slot.role == Role::Field).map(|slot| slot.column).collect();
    let mut text = Vec::new();
    if has_header {
        rng.shuffle(&mut columns);
        text.extend((Vec::from_iter(columns.iter().map(|column| column.name)).join(separator) + line_end).bytes());
    }
    let (lines, faults) = (pick(rng, &[3, 30, 200]), pick(rng, &[0, 2, 30]));
    for _ in 0..lines {
        let fields = columns.iter().map(|column| {
            let field = if rng.u8(..6) == 0 { String::new() } else { spelling(rng, column.ty, 8) };
            let is_quoted = quotes_all || field.contains([',', ';', '"', '\n']);
            if is_quoted { format!("\"{}\"", field.replace('"', escaped)) } else { field }
        });
        let mut line = (Vec::from_iter(fields).join(separator) + line_end).into_bytes();
        if rng.u8(..100) < faults {
            damage(rng, &mut line, b"\"\"\"\\,;\t\n\r #x0\xff\xfe");
        }
        text.extend(line);
    }
    text.truncate(text.len() - rng.usize(..2));
    (text, options)
}

#[test]
fn levels_pieces_and_threads_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.csv");
    check(80, |rng| {
        let table = &TABLES[rng.usize(..TABLES.len())];
        let (text, more) = file(rng, table);
        fs::write(&path, &text).unwrap();
        let options = Options::new(&[&[("path", path.to_str().unwrap()), ("inferSchema", "true")], &more[..]].concat());
        let outcome = |level, threads, piece_size| {
            let run = context(threads, piece_size);
            let rows = read(&run, level, table, &options).map(|rows| (rows, run.report().to_json()));
            (rows, infer_at(level, &context(threads, piece_size), &options))
        };
        let expected = outcome(None, 1, 1 << 20);
        for (name, level) in simd::all_levels() {
            let (threads, piece_size) = (rng.usize(1..4), pick(rng, &[40, 700, 1 << 20]));
            assert_eq!(outcome(Some(level), threads, piece_size), expected, "{name}, {piece_size}, {more:?}");
        }
    });
}

#[test]
fn a_piece_of_several_windows_keeps_its_rows_and_lines() {
    let line = |id: usize| match id % 1000 {
        7 => format!("{id},\"{}\"\n", "tall\n".repeat(if id == 7 { 20_000 } else { 2 })),
        _ => format!("{id},ash\n"),
    };
    let text = (0..20_000).map(line).collect::<String>() + "x,elm\n";
    let context = context(1, 1 << 20);
    context.inputs().bind("in", Cursor::new(text.clone()));
    let rows = read(&context, Some(simd::level()), &PAIRS, &Options::new(&[("path", "in")])).unwrap();
    assert_eq!(rows.len(), 20_001);
    assert!(rows.iter().zip(0..20_000).all(|(row, id)| row.starts_with(&format!("[I32({id}), Str("))));
    assert_eq!(context.report().examples().next().unwrap().line, text.lines().count() as u64);
}

#[test]
fn what_is_written_reads_back() {
    let (rules, table) = (Rules::new(&Options::default(), Zone::UTC, Origin::File).unwrap(), &TABLES[0]);
    check(100, |rng| {
        let more =
            [("header", "true"), ("sep", pick(rng, &[",", ";", "\t", "::"])), ("comment", pick(rng, &["", "-"]))];
        let writer = Writer::new(FIELDS.map(|slot| slot.column.ty), &Options::new(&more), Zone::UTC).unwrap();
        let (mut text, mut expected) = (String::new(), Vec::new());
        writer.header(&mut text, FIELDS.map(|slot| slot.column.name));
        for _ in 0..20 {
            let nulls = pick(rng, &[0, 5, 10]);
            // A line that is whole if `\"` is a quote is read that way, so such a text may not span lines.
            let is_clear = |text: &String| !(text.is_empty() || text.contains("\\\"") && text.contains('\n'));
            let texts = FIELDS.map(|slot| {
                Some(spelling(rng, slot.column.ty, 7)).filter(|text| is_clear(text) && rng.u8(..10) >= nulls)
            });
            let typed = |(text, slot): (_, Slot)| {
                Option::as_deref(text).map_or(Value::Null, |text| rules.read(text, slot.column.ty).unwrap())
            };
            let mut row = Vec::from_iter(texts.iter().zip(FIELDS).map(typed));
            writer.row(&mut text, &row);
            row.remove(3);
            expected.push(format!("{row:?}"));
        }
        let (rows, report) = read_text(&text, table, &more);
        assert_eq!(rows.unwrap(), expected, "{text}");
        assert!(report.is_empty(), "{report}");
    });
}

#[test]
fn the_header_is_found_below_titles_and_with_any_separator() {
    let heads = [
        "id;name\n1;a,b\n2;c,d\n",
        "Stock, in May\nid;name\n1;a,b\n2;c,d\n",
        "Stock; in May\nid,name\n1,\"a,b\"\n2,\"c,d\"\n",
        "Stock\n\nname|id\ra,b|1\rc,d|2\r",
        "sep=:\nid:name:more\n1:a,b:\n::\n2:c,d:\n",
    ];
    for text in heads {
        let rows = read_text(text, &PAIRS, &[("header", "true")]).0;
        assert_eq!(rows.unwrap(), [r#"[I32(1), Str("a,b")]"#, r#"[I32(2), Str("c,d")]"#], "{text}");
    }
}

#[test]
fn inferring_from_numbers_with_a_decimal_comma_is_noted() {
    let notes = |text, more: &[(&str, &str)]| {
        read_text(text, &PAIRS, &[&[("header", "true"), ("inferSchema", "true")], more].concat()).1.notes()
    };
    assert!(notes("id;name\n1;1.234,5\n", &[])[0].contains("locale"));
    assert!(notes("id;name\n1;1.234,5\n", &[("locale", "de")]).is_empty());
    assert!(notes("id;name\n1;1,234.5\n", &[]).is_empty());
}

#[test]
fn long_strings_and_the_records_around_them_are_whole() {
    let (bare, quoted) = ("é".repeat(3 << 20), "a\"\n".repeat(1 << 19));
    let text = format!("1,{bare}\n2,b\n3,\"{}\"\nx,{bare}\n5,e", quoted.replace('"', "\"\""));
    let rows = [(Some(1i32), &*bare), (Some(2), "b"), (Some(3), &quoted), (None, &bare), (Some(5), "e")];
    let rows = rows.map(|(id, name)| format!("{:?}", [Value::or_null(id), Value::Str(name)]));
    assert!(read_text(&text, &PAIRS, &[]).0.unwrap() == rows);
}

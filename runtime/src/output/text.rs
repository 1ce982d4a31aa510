//! The formats that have a line for each row: CSV, JSON Lines, text and the table.

use std::{
    io::{self, Read, Write},
    mem,
    sync::{Arc, Mutex},
};

use super::{Encoding, Output, Screen, table::Table, write_failure};
use crate::{
    Arena, Column, Error, Lane, Options, Result, Type, Value, Worker,
    datetime::{Digits, Zone},
    exec::locked,
    json_reader,
    scan::{self, text::line_separator},
};

/// The options of a reader that would change what Spark writes.
const UNSUPPORTED: [&str; 2] = ["locale", "singleVariantColumn"];

pub fn csv(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    check_names("the CSV writer", options, crate::csv::OPTIONS)?;
    let writer = crate::csv::Writer::new(columns.iter().map(|column| column.ty), options, zone)?;
    let is_word = |text: &&str| !text.is_empty() && text.chars().all(char::is_alphabetic);
    let extension =
        options.read("extension", "letters, such as tsv", |text| Some(text).filter(is_word).map(str::to_owned))?;
    let mut header = String::new();
    writer.header(&mut header, columns.iter().map(|column| column.name));
    let encode: Encode = Box::new(move |out, row, _| writer.row(out, row));
    Ok(Arc::new(Text { header, ..Text::new(extension.as_deref().unwrap_or("csv"), options, encode)? }))
}

pub fn json(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    check_names("the JSON writer", options, &[json_reader::OPTIONS, crate::json::Style::OPTIONS].concat())?;
    let (style, end) = (crate::json::Style::with_options(options, zone, Digits::Micros)?, line_end(options)?);
    let template = crate::json::Template::new(Type::structure(columns.iter().map(|column| column.field())), &style);
    let encode: Encode = Box::new(move |out, row, arena| {
        template.write(out, &Value::List(row), &style, arena);
        out.push_str(&end);
    });
    Ok(Arc::new(Text::new("json", options, encode)?))
}

pub fn text(columns: &[Column], options: &Options, _: &Zone) -> Result<Arc<dyn Encoding>> {
    check_names("the text writer", options, scan::text::OPTIONS)?;
    let ([Column { ty: Type::String, .. }], end) = (columns, line_end(options)?) else {
        return Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "a text file takes one column, of strings"));
    };
    let encode: Encode = Box::new(move |out, row, _| out.extend([row[0].get().unwrap_or_default(), end.as_str()]));
    Ok(Arc::new(Text::new("txt", options, encode)?))
}

/// The layout of Spark's `show`.
pub fn table(columns: &[Column], screen: Screen, zone: &Zone) -> Arc<dyn Encoding> {
    let (table, columns, zone) = (Some(Table::new(screen, columns)), columns.to_vec(), zone.clone());
    let encode: Encode = Box::new(move |out, row, _| Table::encode(out, row, &columns, &zone));
    Arc::new(Text { extension: "txt".into(), header: String::new(), encode, codec: None, charset: None, table })
}

/// A table has one list of options, so a writer takes those of its format's reader.
fn check_names(writer: &str, options: &Options, of_format: &[&str]) -> Result<()> {
    options.check_names(writer, &[scan::OPTIONS, scan::TEXT_OPTIONS, of_format, &["codec"]])?;
    match UNSUPPORTED.iter().find(|name| options.get(name).is_some()) {
        Some(name) => Err(Error::unsupported(format_args!("the option {name} in {writer}"))),
        None => Ok(()),
    }
}

fn line_end(options: &Options) -> Result<String> {
    Ok(line_separator(options)?.unwrap_or("\n").to_owned())
}

/// Adds the text of one row to a buffer, line break and all.
type Encode = Box<dyn for<'a> Fn(&mut String, &'a [Value<'a>], &'a Arena) + Send + Sync>;

struct Text {
    extension: String,
    header: String,
    encode: Encode,
    codec: Option<Codec>,
    /// `None` for UTF-8.
    charset: Option<Charset>,
    table: Option<Table>,
}

#[derive(Clone, Copy)]
struct Charset {
    encoding: &'static encoding_rs::Encoding,
    name: &'static str,
    highest: char,
}

impl Charset {
    fn labelled(label: &str) -> Option<Charset> {
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).filter(|it| it.output_encoding() == *it)?;
        // The library takes ASCII and Latin-1 for windows-1252, whose further characters other readers would misread.
        let (name, highest) = match label.to_ascii_lowercase() {
            label if encoding != encoding_rs::WINDOWS_1252 || label.contains("1252") => (encoding.name(), char::MAX),
            label if label.contains("ascii") || label.contains("ansi") => ("US-ASCII", '\x7f'),
            _ => ("ISO-8859-1", '\u{ff}'),
        };
        Some(Charset { encoding, name, highest })
    }

    fn encode(self, text: &str) -> Result<Vec<u8>> {
        match self.encoding.encode(text) {
            (encoded, _, false) if text.chars().all(|character| character <= self.highest) => Ok(encoded.into_owned()),
            _ => Err(Error::new(
                "MALFORMED_CHARACTER_CODING",
                format!("a value has a character that {} lacks", self.name),
            )),
        }
    }
}

#[derive(Clone, Copy)]
enum Codec {
    Gzip,
    Zstd,
    Bzip2,
}

impl Text {
    fn new(extension: &str, options: &Options, encode: Encode) -> Result<Text> {
        let codecs = [
            ("none", None),
            ("uncompressed", None),
            ("gzip", Some(Codec::Gzip)),
            ("zstd", Some(Codec::Zstd)),
            ("bzip2", Some(Codec::Bzip2)),
        ];
        let codec = options.choice("compression", &codecs)?.or(options.choice("codec", &codecs)?).flatten();
        let charset =
            |name| options.read(name, "an encoding such as UTF-8 or ISO-8859-1, and not UTF-16", Charset::labelled);
        let charset = charset("encoding")?.or(charset("charset")?).filter(|it| it.encoding != encoding_rs::UTF_8);
        Ok(Text { extension: extension.into(), header: String::new(), encode, codec, charset, table: None })
    }

    /// The bytes for `text`. Each run of text is compressed by itself, so that all threads can compress; the three
    /// formats allow for such parts in a row.
    fn bytes(&self, text: String) -> Result<Vec<u8>> {
        let encoded = match self.charset {
            None => text.into_bytes(),
            Some(charset) => charset.encode(&text)?,
        };
        let mut packed = Vec::new();
        let outcome = match self.codec {
            None => return Ok(encoded),
            Some(Codec::Gzip) => {
                flate2::bufread::GzEncoder::new(&*encoded, Default::default()).read_to_end(&mut packed).map(drop)
            }
            Some(Codec::Bzip2) => {
                bzip2::bufread::BzEncoder::new(&*encoded, Default::default()).read_to_end(&mut packed).map(drop)
            }
            Some(Codec::Zstd) => zstd::stream::copy_encode(&*encoded, &mut packed, zstd::DEFAULT_COMPRESSION_LEVEL),
        };
        outcome.map(|()| packed).map_err(write_failure)
    }
}

impl Encoding for Text {
    fn extension(&self) -> String {
        self.extension.clone() + self.codec.map_or("", |codec| [".gz", ".zst", ".bz2"][codec as usize])
    }

    fn start(self: Arc<Self>, mut out: Box<dyn Write + Send>) -> Result<Arc<dyn Output>> {
        out.write_all(&self.bytes(self.header.clone())?).map_err(write_failure)?;
        Ok(Arc::new(Lines { stream: Mutex::new(Stream { out, table: self.table.clone() }), text: self }))
    }
}

struct Lines {
    text: Arc<Text>,
    stream: Mutex<Stream>,
}

struct Stream {
    out: Box<dyn Write + Send>,
    table: Option<Table>,
}

impl Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.table {
            Some(table) => self.out.write_all(table.take(&String::from_utf8_lossy(bytes)).as_bytes()),
            None => self.out.write_all(bytes),
        }
    }

    fn end(&mut self) -> io::Result<()> {
        self.out.write_all(self.table.take().map(Table::finish).unwrap_or_default().as_bytes())?;
        self.out.flush()
    }
}

impl Output for Lines {
    fn lane<'a>(self: Arc<Self>, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Box::new(LinesLane { lines: self, worker, held: String::new(), room: 0, arena: Arena::new() })
    }

    fn close(&self) -> Result<()> {
        locked(&self.stream).end().map_err(write_failure)
    }
}

/// One block can explode into any number of rows.
const MOST_HELD: usize = 2 << 20;

struct LinesLane<'a> {
    lines: Arc<Lines>,
    worker: &'a Worker,
    held: String,
    /// What the next block is likely to need.
    room: usize,
    arena: Arena,
}

impl Lane for LinesLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.arena.reset();
        if self.held.is_empty() {
            self.held.reserve(self.room);
        }
        (self.lines.text.encode)(&mut self.held, row, &self.arena);
        if self.held.len() > MOST_HELD { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        self.room = self.held.len().min(MOST_HELD) * 9 / 8;
        let (bytes, lines) = (self.lines.text.bytes(mem::take(&mut self.held))?, self.lines.clone());
        self.worker
            .in_turn(bytes.capacity(), Box::new(move || locked(&lines.stream).write(&bytes).map_err(write_failure)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_charset_takes_only_its_own_characters() {
        let encoded = |label, text| Charset::labelled(label).unwrap().encode(text).ok();
        assert_eq!(encoded("windows-1252", "é€"), Some(vec![0xe9, 0x80]));
        assert_eq!([encoded("ISO-8859-1", "é"), encoded("latin1", "€")], [Some(vec![0xe9]), None]);
        assert_eq!([encoded("US-ASCII", "e"), encoded("US-ASCII", "é")], [Some(vec![b'e']), None]);
    }
}

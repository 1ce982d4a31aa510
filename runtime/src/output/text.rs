//! The formats that have a line for each row: CSV, JSON Lines, text and the table.

use std::{
    io::{self, Read, Write},
    sync::{Arc, Mutex},
};

use super::{Encoding, Output, Screen, table::Table, write_failure};
use crate::{
    Arena, Column, Error, Lane, Options, Result, Type, Value, Worker,
    datetime::{Digits, Zone},
    exec::locked,
};

/// The options of every format here.
const OPTIONS: &[&str] = &["path", "compression", "codec", "encoding", "charset"];

pub fn csv(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    options.check_names("the CSV writer", &[OPTIONS, crate::csv::WRITE_OPTIONS])?;
    let writer = crate::csv::Writer::new(columns.iter().map(|column| column.ty), options, zone)?;
    let mut header = String::new();
    writer.header(&mut header, columns.iter().map(|column| column.name));
    Ok(Arc::new(Text { header, ..Text::new("csv", options, Box::new(move |out, row, _| writer.row(out, row)))? }))
}

pub fn json(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    options.check_names("the JSON writer", &[OPTIONS, &["lineSep"], crate::json::Style::OPTIONS])?;
    let (style, end) = (crate::json::Style::with_options(options, zone, Digits::Micros)?, line_end(options));
    let ty = Type::structure(columns.iter().map(|column| column.field()));
    let encode: Encode = Box::new(move |out, row, arena| {
        style.write(out, Value::List(row), ty, arena);
        out.push_str(&end);
    });
    Ok(Arc::new(Text::new("json", options, encode)?))
}

pub fn text(columns: &[Column], options: &Options, _: &Zone) -> Result<Arc<dyn Encoding>> {
    options.check_names("the text writer", &[OPTIONS, &["lineSep"]])?;
    let ([Column { ty: Type::String, .. }], end) = (columns, line_end(options)) else {
        return Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "a text file takes one column, of strings"));
    };
    let encode: Encode = Box::new(move |out, row, _| out.extend([row[0].get().unwrap_or_default(), end.as_str()]));
    Ok(Arc::new(Text::new("txt", options, encode)?))
}

/// The layout of Spark's `show`.
pub fn table(columns: &[Column], screen: Screen, zone: &Zone) -> Arc<dyn Encoding> {
    let (table, columns, zone) = (Some(Table::new(screen, columns)), columns.to_vec(), zone.clone());
    let encode: Encode = Box::new(move |out, row, _| Table::encode(out, row, &columns, &zone));
    Arc::new(Text { extension: "txt", header: String::new(), encode, codec: None, charset: None, table })
}

fn line_end(options: &Options) -> String {
    options.get("lineSep").unwrap_or("\n").to_owned()
}

/// Adds the text of one row to a buffer, line break and all.
type Encode = Box<dyn for<'a> Fn(&mut String, &'a [Value<'a>], &'a Arena) + Send + Sync>;

struct Text {
    extension: &'static str,
    header: String,
    encode: Encode,
    codec: Option<Codec>,
    /// `None` for UTF-8.
    charset: Option<&'static encoding_rs::Encoding>,
    table: Option<Table>,
}

#[derive(Clone, Copy)]
enum Codec {
    Gzip,
    Zstd,
    Bzip2,
}

impl Text {
    fn new(extension: &'static str, options: &Options, encode: Encode) -> Result<Text> {
        let codecs = [
            ("none", None),
            ("uncompressed", None),
            ("gzip", Some(Codec::Gzip)),
            ("zstd", Some(Codec::Zstd)),
            ("bzip2", Some(Codec::Bzip2)),
        ];
        let codec = options.choice("compression", &codecs)?.or(options.choice("codec", &codecs)?).flatten();
        let charset = |name| {
            let writable = |label: &str| {
                encoding_rs::Encoding::for_label(label.as_bytes()).filter(|it| it.output_encoding() == *it)
            };
            options.read(name, "an encoding such as UTF-8 or ISO-8859-1, and not UTF-16", writable)
        };
        let charset = charset("encoding")?.or(charset("charset")?).filter(|&charset| charset != encoding_rs::UTF_8);
        Ok(Text { extension, header: String::new(), encode, codec, charset, table: None })
    }

    /// The bytes for `text`, in `spare` unless they are its own. Each run of text is compressed by itself, so that all
    /// threads can compress; the three formats allow for such parts in a row.
    fn bytes<'a>(&self, text: &'a str, spare: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let encoded = match self.charset.map(|charset| charset.encode(text)) {
            None if self.codec.is_none() => return Ok(text.as_bytes()),
            None => text.as_bytes().into(),
            Some((encoded, _, false)) => encoded,
            Some((_, charset, true)) => {
                let message = format!("a value has a character that {} lacks", charset.name());
                return Err(Error::new("MALFORMED_CHARACTER_CODING", message));
            }
        };
        spare.clear();
        let packed = match self.codec {
            None => (&*encoded).read_to_end(spare).map(drop),
            Some(Codec::Gzip) => {
                flate2::bufread::GzEncoder::new(&*encoded, Default::default()).read_to_end(spare).map(drop)
            }
            Some(Codec::Bzip2) => {
                bzip2::bufread::BzEncoder::new(&*encoded, Default::default()).read_to_end(spare).map(drop)
            }
            Some(Codec::Zstd) => zstd::stream::copy_encode(&*encoded, &mut *spare, zstd::DEFAULT_COMPRESSION_LEVEL),
        };
        packed.map(|()| spare.as_slice()).map_err(write_failure)
    }
}

impl Encoding for Text {
    fn extension(&self) -> String {
        self.extension.to_owned() + self.codec.map_or("", |codec| [".gz", ".zst", ".bz2"][codec as usize])
    }

    fn start(self: Arc<Self>, mut out: Box<dyn Write + Send>) -> Result<Arc<dyn Output>> {
        out.write_all(self.bytes(&self.header, &mut Vec::new())?).map_err(write_failure)?;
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
    fn end(&mut self) -> io::Result<()> {
        self.out.write_all(self.table.take().map(Table::finish).unwrap_or_default().as_bytes())?;
        self.out.flush()
    }
}

impl Output for Lines {
    fn lane<'a>(self: Arc<Self>, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Box::new(LinesLane { lines: self, worker, held: String::new(), spare: Vec::new(), arena: Arena::new() })
    }

    fn close(&self) -> Result<()> {
        locked(&self.stream).end().map_err(write_failure)
    }
}

struct LinesLane<'a> {
    lines: Arc<Lines>,
    worker: &'a Worker,
    held: String,
    spare: Vec<u8>,
    arena: Arena,
}

impl Lane for LinesLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        // One block can explode into any number of rows.
        const MOST_HELD: usize = 4 << 20;
        self.arena.reset();
        (self.lines.text.encode)(&mut self.held, row, &self.arena);
        if self.held.len() > MOST_HELD { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        let bytes = self.lines.text.bytes(&self.held, &mut self.spare)?;
        self.worker.wait_for_turn()?;
        let Stream { out, table } = &mut *locked(&self.lines.stream);
        let laid_out = table.as_mut().map(|table| table.take(&self.held));
        out.write_all(laid_out.as_ref().map_or(bytes, String::as_bytes)).map_err(write_failure)?;
        self.held.clear();
        Ok(())
    }
}

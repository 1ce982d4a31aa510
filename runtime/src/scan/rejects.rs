//! The file that a scan writes under `badRecordsPath`.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::tally::Spotted;
use crate::{
    Error, Result,
    json::write_string,
    report::Report,
    store::{self, Location, Service, Unfinished, Url},
};

/// It is made for the first bad record, and written as the scan goes, so that it is there even if the run fails.
#[derive(Default)]
pub(super) struct Rejects(Option<(PathBuf, Out)>);

enum Out {
    File(fs::File),
    /// With the lines that do not fill a part yet.
    Object(Unfinished, Vec<u8>),
}

impl Rejects {
    pub fn write(&mut self, folder: &Location, source: &str, records: &[Spotted], report: &mut Report) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let (path, out) = match &mut self.0 {
            Some(open) => open,
            absent => {
                let (path, out) = match folder {
                    Location::Local(folder) => create(folder).map_err(|error| failed(folder, &error))?,
                    Location::Remote(folder) => start_upload(folder)?,
                };
                report.add_bad_record_file(path.clone());
                absent.insert((path, out))
            }
        };
        let mut lines = String::new();
        records.iter().for_each(|record| write_line(&mut lines, source, record));
        out.add(lines.as_bytes()).map_err(|error| failed(path, &error))
    }

    /// An object on a store appears only now.
    pub fn finish(&mut self) -> Result<()> {
        match self.0.take() {
            Some((path, Out::Object(upload, rest))) => {
                upload.finish(rest).and_then(|pending| pending()).map_err(|error| failed(&path, &error))
            }
            _ => Ok(()),
        }
    }
}

impl Out {
    fn add(&mut self, lines: &[u8]) -> io::Result<()> {
        match self {
            Out::File(file) => file.write_all(lines),
            Out::Object(upload, held) => {
                held.extend_from_slice(lines);
                while held.len() >= upload.part_size()? {
                    let rest = held.split_off(upload.part_size()?);
                    upload.add(std::mem::replace(held, rest))?;
                }
                Ok(())
            }
        }
    }
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::new("TASK_WRITE_FAILED", format!("cannot write bad records to {}: {error}", path.display()))
}

fn prefix() -> String {
    jiff::Timestamp::now().strftime("bad-records-%Y%m%dT%H%M%S-").to_string()
}

fn start_upload(folder: &Url) -> Result<(PathBuf, Out)> {
    if folder.service() == Service::Web {
        return Err(Error::unsupported("writing to a web address"));
    }
    let url = folder.join(&format!("{}{:016x}.json", prefix(), RandomState::new().hash_one(())));
    let path = PathBuf::from(url.to_string());
    let upload = Unfinished::begin(store::of(&url)?, &url).map_err(|error| failed(&path, &error))?;
    Ok((path, Out::Object(upload, Vec::new())))
}

fn create(folder: &Path) -> io::Result<(PathBuf, Out)> {
    fs::create_dir_all(folder)?;
    let (prefix, mut builder) = (prefix(), tempfile::Builder::new());
    builder.prefix(&prefix).suffix(".json").permissions(fs::Permissions::from_mode(0o666));
    let (file, path) = builder.tempfile_in(folder)?.keep()?;
    Ok((folder.join(path.file_name().unwrap_or_default()), Out::File(file)))
}

fn write_line(out: &mut String, source: &str, Spotted { what, record, .. }: &Spotted) {
    out.push_str(r#"{"path":"#);
    write_string(out, source);
    out.push_str(r#","line":"#);
    out.push_str(itoa::Buffer::new().format(what.line));
    out.push_str(r#","record":"#);
    write_string(out, &String::from_utf8_lossy(record));
    out.push_str(r#","reason":"#);
    write_string(out, &what.reason());
    if simdutf8::basic::from_utf8(record).is_err() {
        out.push_str(r#","base64":"#);
        write_string(out, &BASE64_STANDARD.encode(record));
    }
    out.push_str("}\n");
}

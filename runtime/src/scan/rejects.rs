//! The file that a scan writes under `badRecordsPath`.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::ledger::Spotted;
use crate::{Error, Result, json::write_string, report::Report};

/// It is made for the first bad record, and written as the scan goes, so that it is there even if the run fails.
#[derive(Default)]
pub(super) struct Rejects(Option<fs::File>);

impl Rejects {
    pub fn write(&mut self, folder: &Path, source: &str, records: &[Spotted], report: &mut Report) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let failed = |error: io::Error| {
            Error::new("TASK_WRITE_FAILED", format!("cannot write bad records under {}: {error}", folder.display()))
        };
        let file = match &mut self.0 {
            Some(file) => file,
            absent => {
                let (file, path) = create(folder).map_err(failed)?;
                report.add_bad_record_file(path);
                absent.insert(file)
            }
        };
        let mut lines = String::new();
        records.iter().for_each(|record| write_line(&mut lines, source, record));
        file.write_all(lines.as_bytes()).map_err(failed)
    }
}

fn create(folder: &Path) -> io::Result<(fs::File, PathBuf)> {
    fs::create_dir_all(folder)?;
    let prefix = jiff::Timestamp::now().strftime("bad-records-%Y%m%dT%H%M%S-").to_string();
    let mut builder = tempfile::Builder::new();
    builder.prefix(&prefix).suffix(".json").permissions(fs::Permissions::from_mode(0o666));
    let (file, path) = builder.tempfile_in(folder)?.keep()?;
    Ok((file, folder.join(path.file_name().unwrap_or_default())))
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

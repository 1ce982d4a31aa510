//! `sparkql test`: holds each query file to the snapshot beside it.

use std::{
    env, fs, io, panic,
    path::Path,
    process::{Command, ExitCode, Stdio},
    thread,
};

use sparkql_compiler::{
    Source,
    syntax::{self, Body, PipeKind, Query, StatementKind},
};
use sparkql_runtime::{Settings, error::Printable, program::Failure};

use crate::print::print;

/// The first line of a snapshot, before the number of its format.
const MARK: &str = "sparkql snapshot ";
const FORMAT: &str = "1";

pub fn test(folder: &Path, accept: bool) -> Result<ExitCode, Failure> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
    let mut files = found.map_err(|error| Failure::Call(error.to_string()))?;
    files.retain(|file| file.path().extension().is_some_and(|extension| extension == "sql") && file.path().is_file());
    if files.is_empty() {
        return Err(Failure::Call(format!("{} has no .sql files", folder.display())));
    }
    let mut failed = 0;
    for files in files.chunks(Settings::default().threads) {
        let outcomes = thread::scope(|scope| {
            let running: Vec<_> = files.iter().map(|file| scope.spawn(|| judge(file.path(), accept))).collect();
            running
                .into_iter()
                .map(|each| each.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect::<Vec<_>>()
        });
        for (file, outcome) in files.iter().zip(outcomes) {
            let (verdict, details) = match outcome.unwrap_or_else(|error| Err(error.to_string())) {
                Ok(verdict) => (verdict, String::new()),
                Err(details) => ("FAILED", details),
            };
            failed += usize::from(verdict == "FAILED");
            print(&format!("{verdict} {}\n", Printable(&file.path().to_string_lossy())))?;
            details.lines().try_for_each(|line| print(&format!("    {}\n", Printable(line))))?;
        }
    }
    print(&format!("{} passed, {failed} failed\n", files.len() - failed))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// A word for a file that passes, or the text that shows why it does not.
fn judge(file: &Path, accept: bool) -> io::Result<Result<&'static str, String>> {
    let (path, now) = (file.with_extension("snap"), snapshot(file)?);
    let before = match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        before => Some(before?.replace("\r\n", "\n")),
    };
    if before.as_ref().is_some_and(|before| before.lines().next() != now.lines().next()) {
        return Ok(Err(format!("{} is not a snapshot of format {FORMAT}, and is left as it is", path.display())));
    }
    Ok(match before {
        Some(before) if before == now => Ok("ok"),
        _ if accept => fs::write(&path, now).map(|()| Ok("accepted"))?,
        Some(before) => {
            Err(similar::TextDiff::from_lines(&before, &now).unified_diff().header("snapshot", "now").to_string())
        }
        None => Err(format!("it has no snapshot; --accept would write this one:\n{now}")),
    })
}

/// What a query gives. It has conditions and counts but no messages, whose words may change between releases.
fn snapshot(file: &Path) -> io::Result<String> {
    let source = Source::read(file)?;
    let parameters = source.text.lines().filter_map(|line| line.strip_prefix("-- param:"));
    let parameters: Vec<_> = parameters.map(|parameter| format!("--param={}", parameter.trim())).collect();
    let call = |words: &[&std::ffi::OsStr]| {
        let (folder, name) = (std::path::absolute(file)?.with_file_name(""), file.file_name().unwrap_or_default());
        Command::new(env::current_exe()?)
            .args(words)
            .args(&parameters)
            .arg("--")
            .arg(name)
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
    };
    // One thread makes sums of doubles the same to the last digit.
    let report = tempfile::NamedTempFile::new()?;
    let run = call(&[
        "run".as_ref(),
        "--format=json".as_ref(),
        "--threads=1".as_ref(),
        "--report".as_ref(),
        report.path().as_ref(),
    ])?;
    let mut text = format!("{MARK}{FORMAT}\n");
    if !run.status.success() {
        let said = String::from_utf8_lossy(&run.stderr);
        let condition = said.lines().find_map(|line| line.strip_prefix("error: [")?.split(['.', ']']).next());
        // A missing tool or parameter is no answer of the query's.
        let condition =
            condition.filter(|_| run.status.code() == Some(1)).ok_or_else(|| io::Error::other(said.to_string()))?;
        return Ok(text + &format!("error: {condition}\n"));
    }
    text += &format!("schema: {}", String::from_utf8_lossy(&call(&["schema".as_ref(), "--ddl".as_ref()])?.stdout));
    let report: serde_json::Value = serde_json::from_reader(&report)?;
    text += &format!("malformed: {}\n", report["malformed"]);
    let rows = String::from_utf8_lossy(&run.stdout);
    let mut rows: Vec<_> = rows.split_inclusive('\n').collect();
    if !is_ordered(&source) {
        rows.sort_unstable();
    }
    Ok(text + &rows.concat())
}

fn is_ordered(source: &Source) -> bool {
    let script = syntax::parse(&source.text);
    let last = script.as_ref().ok().and_then(|script| script.statements.last());
    last.is_some_and(|last| matches!(&last.kind, StatementKind::Query(query) if sorts(query)))
}

fn sorts(query: &Query) -> bool {
    !query.clauses.order_by.is_empty()
        || match &query.body {
            Body::Nested(inner) => sorts(inner),
            Body::Pipe { operators, .. } => {
                let mut last = operators.iter().rev().map_while(|operator| match &operator.kind {
                    PipeKind::Clauses(clauses) => Some(clauses),
                    _ => None,
                });
                last.any(|clauses| !clauses.order_by.is_empty())
            }
            _ => false,
        }
}

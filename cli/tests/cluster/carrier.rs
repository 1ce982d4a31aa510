//! Plays Spark's part, and plays it unkindly: every task runs twice, each destination gets its cells from one attempt
//! or the other, and they arrive in reverse.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Read, Write},
    os::unix::{fs::PermissionsExt, net::UnixStream},
    process::{Command, Output, Stdio},
    thread,
};

use arrow_ipc::reader::StreamReader;
use sparkql_arrow::{
    CellStream,
    arrow_array::{cast::AsArray, types::Int32Type},
};
use sparkql_runtime::cluster::{Cell, Framing, Head};

const CORES: &str = "3";

/// Stands for spark-submit: tells where the socket is, and stays until that has been used.
const LAUNCHER: &str = r#"#!/bin/sh
for socket; do :; done
echo "$socket" > "$SPARK_HOME/socket"
while [ -S "$socket" ]; do sleep 0.1; done
"#;

/// What a call of `sparkql submit` gave, and how many tasks each of its runs had.
pub struct Submitted {
    pub output: Output,
    pub runs: Vec<usize>,
}

/// Runs `command`, which is a call of `sparkql submit` without its master.
pub fn submit(command: &mut Command, between_attempts: &(dyn Fn() + Sync)) -> Submitted {
    let home = tempfile::tempdir().unwrap();
    let (launcher, socket) = (home.path().join("bin/spark-submit"), home.path().join("socket"));
    fs::create_dir(home.path().join("bin")).unwrap();
    // Another test's child could hold a file open that this process wrote, and it could then not be run.
    fs::write(home.path().join("text"), LAUNCHER).unwrap();
    assert!(Command::new("cp").arg(home.path().join("text")).arg(&launcher).status().unwrap().success());
    fs::set_permissions(launcher, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(Command::new("mkfifo").arg(&socket).status().unwrap().success());
    let mut pipe = fs::File::options().read(true).write(true).open(&socket).unwrap();
    let mut told = BufReader::new(pipe.try_clone().unwrap()).lines();
    thread::scope(|scope| {
        let carrier = scope.spawn(move || match told.next().unwrap().unwrap().as_str() {
            "" => Vec::new(),
            path => serve(&UnixStream::connect(path).unwrap(), between_attempts),
        });
        let output = command.args(["--master", "played"]).env("SPARK_HOME", home.path()).output().unwrap();
        // In case Spark was never wanted.
        writeln!(pipe).unwrap();
        Submitted { output, runs: carrier.join().unwrap() }
    })
}

fn serve(link: &UnixStream, between_attempts: &dyn Fn()) -> Vec<usize> {
    let (mut requests, mut sent, mut runs) = (BufReader::new(link), HashMap::<String, Vec<Cell>>::new(), Vec::new());
    while !requests.fill_buf().unwrap().is_empty() {
        let (head, cells) = read(&mut requests);
        if head["verb"] == "run" {
            let inputs: Vec<_> = head["inputs"].split_whitespace().flat_map(|run| &sent[run]).collect();
            let tasks = cells.iter().filter(|cell| cell.destination >= 0);
            runs.push(tasks.clone().count());
            let outputs = tasks.flat_map(|own| {
                let for_all = cells.iter().filter(|cell| cell.destination < 0);
                let received =
                    inputs.iter().copied().filter(|it| it.destination == own.destination && !it.is_for_driver);
                let given: Vec<_> =
                    for_all.clone().take(1).chain([own]).chain(for_all.skip(1)).chain(received).collect();
                let first = attempt(&head["program"], &given);
                between_attempts();
                let is_first =
                    |cell: &Cell| cell.destination % 2 == 1 || cell.destination.to_string() == head["partitions"];
                let second = attempt(&head["program"], &given).into_iter().filter(|cell| !is_first(cell));
                first.into_iter().filter(is_first).chain(second).collect::<Vec<_>>()
            });
            let outputs = outputs.collect::<Vec<_>>().into_iter().rev().collect();
            sent.insert(head["run"].clone(), outputs);
        }
        let wanted = head.get("destinations").or(head.get("partitions")).map_or("", String::as_str);
        let is_wanted =
            |cell: &&Cell| cell.is_for_driver && wanted.split(' ').any(|it| it == cell.destination.to_string());
        let answer: Vec<_> = head.get("run").iter().flat_map(|&run| &sent[run]).filter(is_wanted).collect();
        write(link.try_clone().unwrap(), [("cores".into(), CORES.into())].into(), &answer);
    }
    runs
}

fn attempt(program: &str, given: &[&Cell]) -> Vec<Cell> {
    let mut task = Command::new(program);
    task.arg("--task").current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut task = task.spawn().unwrap();
    write(task.stdin.take().unwrap(), Head::new(), given);
    let ended = task.wait_with_output().unwrap();
    assert!(matches!(ended.status.code(), Some(0 | 75)), "{}", String::from_utf8_lossy(&ended.stderr));
    read(&ended.stdout[..]).1
}

fn read(input: impl Read) -> (Head, Vec<Cell>) {
    let (stream, mut cells) = (StreamReader::try_new(input, None).unwrap(), Vec::new());
    let head = stream.schema().metadata().iter().map(|(name, value)| (name.clone(), value.clone())).collect();
    for batch in stream.map(Result::unwrap) {
        cells.extend((0..batch.num_rows()).map(|row| Cell {
            destination: batch["destination"].as_primitive::<Int32Type>().value(row),
            is_for_driver: batch["for_driver"].as_boolean().value(row),
            bytes: batch["bytes"].as_binary::<i64>().value(row).to_vec(),
        }));
    }
    (head, cells)
}

fn write(out: impl Write + Send + 'static, head: Head, cells: &[&Cell]) {
    let mut stream = CellStream.write(Box::new(out), head).unwrap();
    cells.iter().for_each(|&cell| stream.add(Cell { bytes: cell.bytes.clone(), ..*cell }).unwrap());
    stream.finish().unwrap();
}

//! `sparkql submit` gives what `sparkql run` gives. No Spark is needed: `carrier` plays its part.

mod carrier;
#[path = "../common/mod.rs"]
#[allow(dead_code)]
mod common;

use std::{
    fmt::Write,
    fs,
    path::Path,
    process::{Command, Output},
};

use carrier::Submitted;
use tempfile::TempDir;

const VIEWS: &str = "
    CREATE TEMP VIEW trips (id INT, zone INT, rider STRING, km DECIMAL(5,1), note STRING) USING csv
      OPTIONS (path 'trips.csv', header 'true', mode 'DROPMALFORMED');
    CREATE TEMP VIEW zones (zone INT, name STRING) USING csv OPTIONS (path 'zones.csv');
    CREATE TEMP VIEW events USING json OPTIONS (path 'events', singleVariantColumn 'e');";

/// Queries whose rows have an order.
const ORDERED: &[&str] = &[
    "SELECT * FROM trips WHERE km > 90",
    "SELECT id, name FROM trips LEFT JOIN zones USING (zone) WHERE id % 50 = 0",
    "SELECT id FROM trips WHERE zone = 3 LIMIT 40 OFFSET 7",
    "SELECT id FROM trips LIMIT 0",
    "SELECT id FROM trips OFFSET 1990",
    "SELECT id, zone FROM trips ORDER BY zone DESC LIMIT 70",
    "SELECT id FROM trips WHERE id < 300 ORDER BY rider",
    "SELECT id FROM trips WHERE id % 500 = 0 UNION ALL SELECT -1 UNION ALL SELECT e:n::int FROM events WHERE day = 2",
    "SELECT id, sum(km) OVER (ORDER BY zone ROWS 2 PRECEDING) AS s FROM trips WHERE id % 40 = 0",
    "SELECT id FROM range(5000, 0, -3) WHERE id % 100 = 0",
    "SELECT e, day, _metadata.file_name FROM events WHERE e:n::int % 60 = 0",
];

const UNORDERED: &[&str] = &[
    "SELECT count(*), sum(km), avg(km), first(id), last(id), max_by(id, zone), median(km) FROM trips",
    "SELECT count(*), max(id), count(DISTINCT zone) FROM trips WHERE id < 0",
    "SELECT zone, collect_list(id), first(rider), mode(rider), count_if(km > 50) FROM trips GROUP BY ROLLUP (zone)",
    "SELECT first(n), last(n) FROM (SELECT id AS n FROM trips UNION ALL SELECT e:n::int FROM events)",
    "SELECT zone, count(*), count(DISTINCT rider), sum(DISTINCT km) FILTER (WHERE id > 99), count(DISTINCT km) FROM trips GROUP BY 1",
    "SELECT count(DISTINCT 6000 div id) FILTER (WHERE id > 0), count(DISTINCT zone, rider), min(note) FILTER (WHERE id > 5) FROM trips",
    "SELECT zone, collect_list(DISTINCT rider) FROM trips GROUP BY zone",
    "SELECT DISTINCT zone, rider FROM trips",
    "SELECT * FROM (SELECT rider, zone, km FROM trips) PIVOT (max(km) FOR zone IN (1, 2, 3))",
    "SELECT a.id, b.id AS other FROM trips a FULL JOIN trips b ON a.id = b.id * 7 AND a.km < b.km",
    "SELECT name, count(id) FROM trips RIGHT JOIN zones USING (zone) GROUP BY name",
    "SELECT a.rider, count(*) FROM trips a JOIN trips b ON a.rider = b.rider AND a.id < 50 GROUP BY 1",
    "SELECT count(id), count(name) FROM trips FULL JOIN zones ON id < zones.zone - 3",
    "SELECT id FROM trips WHERE km > (SELECT max(km) - 1 FROM trips)",
    "SELECT id FROM trips t WHERE km = (SELECT max(km) FROM trips WHERE rider = t.rider)",
    "SELECT zone, zone NOT IN (SELECT zone FROM trips) AS a, zone NOT IN (SELECT id FROM trips WHERE id > 4) AS b FROM zones",
    "SELECT zone FROM trips EXCEPT ALL SELECT e:n::int % 9 FROM events",
    "SELECT id, rank() OVER (PARTITION BY rider ORDER BY km) AS r, lag(id) OVER (PARTITION BY zone ORDER BY -id) AS l FROM trips",
    "SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY zone ORDER BY rider) AS n FROM trips) WHERE n <= 2",
    "WITH RECURSIVE chain(n) AS (SELECT min(id) + 1 FROM trips UNION ALL SELECT id * 2 FROM chain JOIN trips ON id = n) FROM chain",
    "WITH drawn AS (SELECT id, uuid() AS u FROM trips) SELECT count(*) FROM drawn a JOIN drawn b USING (id, u)",
    "SELECT count(DISTINCT m), count(DISTINCT now), min_by(id, m), max_by(id, m), count(DISTINCT r)
     FROM (SELECT id, monotonically_increasing_id() AS m, current_timestamp() AS now, rand(7) AS r FROM trips)",
    "SELECT sum(n) FROM (SELECT count(*) AS n FROM trips GROUP BY floor(rand() * 20))",
];

/// A folder of inputs. Some notes span lines, and look like records themselves; a few records are malformed.
fn inputs() -> TempDir {
    let (folder, mut trips) = (tempfile::tempdir().unwrap(), "id,zone,rider,km,note\n".to_owned());
    for id in 0..2000 {
        let zone = if id % 97 == 0 { String::new() } else { (id * id % 11).to_string() };
        let km = if id % 171 == 170 { "far".to_owned() } else { format!("{}.{}", id * 37 % 100, id % 10) };
        let note = if id % 13 == 0 { "\"see\n9,9,r9,9.9,x\nthere\"" } else { "plain" };
        writeln!(trips, "{id},{zone},r{},{km},{note}", id * 7 % 31).unwrap();
    }
    fs::write(folder.path().join("trips.csv"), trips).unwrap();
    fs::write(folder.path().join("zones.csv"), "1,north\n3,south\n3,east\n70,moon\n").unwrap();
    for (day, part) in (1..=3).flat_map(|day| (0..4).map(move |part| (day, part))) {
        let lines = (0..50).map(|n| format!("{{\"n\":{},\"tags\":[\"a\",{n}]}}\n", day * 1000 + part * 50 + n));
        let day = folder.path().join(format!("events/day={day}"));
        fs::create_dir_all(&day)
            .and_then(|()| fs::write(day.join(format!("{part}.json")), String::from_iter(lines)))
            .unwrap();
    }
    folder
}

fn call(verb: &str, folder: &Path, sql: &str, flags: &[&str]) -> Command {
    let mut command = common::sparkql();
    command.current_dir(folder).args([verb, "--format", "json", "-e", sql]).args(flags);
    command
}

fn submit(folder: &Path, sql: &str, flags: &[&str]) -> Submitted {
    carrier::submit(call("submit", folder, sql, flags).arg("--task-size=10KB"), &|| {})
}

fn said(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    said.lines().filter(|line| !line.contains("cannot be spread") && !line.contains("written to")).collect()
}

/// Runs a script both ways. It must print and say the same.
fn compare(folder: &Path, sql: &str, flags: &[&str]) -> Submitted {
    let (alone, spread) = (call("run", folder, sql, flags).output().unwrap(), submit(folder, sql, flags));
    assert_eq!((spread.output.status, said(&spread.output)), (alone.status, said(&alone)));
    assert!(!alone.status.success() || spread.output.stdout == alone.stdout, "{sql}");
    spread
}

/// The lines of all the files below a folder, in the order of their names.
fn lines(folder: &Path) -> Vec<String> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let texts = files.filter(|file| file.file_type().is_file()).map(|file| fs::read_to_string(file.path()).unwrap());
    String::from_iter(texts).lines().map(str::to_owned).collect()
}

/// One script writes the rows of all the queries, so that only two programs are built.
fn compare_rows(queries: &[&str], is_ordered: bool) {
    let insert = |(at, query)| format!("INSERT OVERWRITE DIRECTORY :out || '/{at}' USING json {query};\n");
    let (folder, sql) = (inputs(), VIEWS.to_owned() + &String::from_iter(queries.iter().enumerate().map(insert)));
    let alone = call("run", folder.path(), &sql, &["--param=out=alone"]).output().unwrap();
    assert!(alone.status.success(), "{}", said(&alone));
    assert_eq!(said(&submit(folder.path(), &sql, &["--param=out=spread"]).output), said(&alone));
    for (at, query) in queries.iter().enumerate() {
        let mut both = ["alone", "spread"].map(|out| lines(&folder.path().join(format!("{out}/{at}"))));
        both.iter_mut().filter(|_| !is_ordered).for_each(|lines| lines.sort());
        assert_eq!(both[1], both[0], "{query}");
    }
}

#[test]
fn rows_keep_their_order() {
    compare_rows(ORDERED, true);
}

#[test]
fn regrouped_rows_are_the_same() {
    compare_rows(UNORDERED, false);
}

#[test]
fn a_wrong_guess_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    // The field is longer than a task's run-up, and its lines could be records.
    let field = format!("\"{}\"", "7,inner\n".repeat(12_000));
    fs::write(folder.path().join("long.csv"), format!("1,a\n2,{field}\nx,bad\n{}y,bad\n", "3,c\n".repeat(9000)))
        .unwrap();
    let sql =
        "SELECT n, count(*), sum(length(s)) FROM read_files('long.csv', schema => 'n INT, s STRING', header => false)
               GROUP BY n ORDER BY n";
    let Submitted { output, runs } = compare(folder.path(), sql, &[]);
    assert!(said(&output).contains("line 21004") && runs.len() > 2, "{runs:?}");
}

#[test]
fn malformed_records_are_counted_placed_and_kept_once() {
    let folder = inputs();
    let sql = VIEWS.replace("mode 'DROPMALFORMED'", "badRecordsPath :bad")
        + "SELECT id FROM trips UNION ALL SELECT zone FROM trips";
    let alone = call("run", folder.path(), &sql, &["--param=bad=alone", "--report=alone.json"]).output().unwrap();
    let spread = submit(folder.path(), &sql, &["--param=bad=spread", "--report=spread.json"]).output;
    assert_eq!((&spread.stdout, said(&spread)), (&alone.stdout, said(&alone)));
    let [kept, kept_alone] = ["spread", "alone"].map(|name| lines(&folder.path().join(name)));
    assert_eq!((kept.len(), kept), (11, kept_alone));
    let report = |name: &str| lines(&folder.path().join(name))[0].split("bad_record_files").next().map(str::to_owned);
    assert_eq!(report("spread.json"), report("alone.json"));

    for limit in ["--max-malformed=9", "--max-malformed=0.5%"] {
        let output = submit(folder.path(), &sql, &["--param=bad=over", limit]).output;
        assert!(said(&output).contains("TOO_MANY_MALFORMED_RECORDS") && output.stdout.is_empty(), "{}", said(&output));
    }
}

#[test]
fn the_first_error_names_its_line_and_a_limit_may_come_before_it() {
    let folder = inputs();
    let sql = VIEWS.replace("'DROPMALFORMED'", ":mode") + "SELECT 9 div (id - :zero) FROM trips LIMIT :rows";
    let with = |mode, zero, rows| {
        let flags = [format!("--param=mode={mode}"), format!("--param=zero={zero}"), format!("--param=rows={rows}")];
        let flags = flags.each_ref().map(String::as_str);
        let (alone, spread) =
            (call("run", folder.path(), &sql, &flags).output().unwrap(), submit(folder.path(), &sql, &flags));
        let error = |output| said(output).split_once("error: ").map(|(_, error)| error.to_owned());
        assert_eq!(error(&spread.output), error(&alone));
        assert!(!alone.status.success() || alone.stdout == spread.output.stdout);
        (error(&alone).unwrap_or_default(), spread.runs)
    };
    assert!(with("PERMISSIVE", 1500, 1501).0.contains("trips.csv, line 1734"));
    assert!(with("FAILFAST", 1500, 1501).0.contains("trips.csv, line 200"));
    assert_eq!(with("PERMISSIVE", 1500, 1500).0, "");
    assert_eq!(with("FAILFAST", 1500, 5), (String::new(), vec![1]));
}

#[test]
fn a_task_that_fails_only_when_run_again_fails_the_query() {
    let folder = inputs();
    let sql =
        VIEWS.to_owned() + "INSERT OVERWRITE DIRECTORY 'out' USING csv SELECT name, count(*) FROM zones GROUP BY 1";
    let lose = || drop(fs::remove_file(folder.path().join("zones.csv")));
    let output = carrier::submit(&mut call("submit", folder.path(), &sql, &[]), &lose).output;
    assert!(said(&output).contains("FILE_NOT_EXIST") && !folder.path().join("out").exists(), "{}", said(&output));
}

#[test]
fn rows_from_attempts_that_differ_are_not_mixed() {
    let (folder, sql) = (inputs(), VIEWS.to_owned() + "SELECT * FROM trips");
    let trips = folder.path().join("trips.csv");
    let change = || {
        let text = fs::read_to_string(&trips).unwrap();
        let (from, to) = if text.contains("plain") { ("plain", "other") } else { ("other", "plain") };
        fs::write(&trips, text.replace(from, to)).unwrap();
    };
    let output = carrier::submit(call("submit", folder.path(), &sql, &[]).arg("--task-size=10KB"), &change).output;
    assert!(said(&output).contains("gave other rows") && output.stdout.is_empty(), "{}", said(&output));
}

#[test]
fn only_accepted_attempts_are_published_and_only_their_partitions_replaced() {
    let folder = inputs();
    let sql = VIEWS.to_owned()
        + "CREATE TABLE kept (id INT, zone INT) USING csv PARTITIONED BY (zone) LOCATION 'kept';
           INSERT OVERWRITE kept SELECT id, zone FROM trips;
           INSERT OVERWRITE kept SELECT -id, zone FROM trips WHERE zone = 3;
           SELECT * FROM (SELECT zone, id FROM kept) PIVOT (sum(id) FOR zone IN (ANY))";
    assert!(compare(folder.path(), &sql, &[]).output.status.success());
    let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.into_iter().all(|name| !name.to_string_lossy().starts_with('.')));
}

#[test]
fn what_a_cluster_cannot_do_is_named() {
    let folder = inputs();
    let piped = submit(folder.path(), "SELECT * FROM read_files('-', format => 'csv', schema => 'a INT')", &[]).output;
    assert!(said(&piped).contains("does not support reading standard input on a cluster"), "{}", said(&piped));

    let sql = VIEWS.to_owned() + "SELECT rank() OVER (ORDER BY km) FROM trips";
    let mut explain = common::sparkql();
    let plan =
        explain.current_dir(&folder).args(["explain", "--stages", "--task-size=10KB", "-e", &sql]).output().unwrap();
    assert!(String::from_utf8_lossy(&plan.stdout).contains("a window with no partitions"));

    let mut lacking = call("submit", folder.path(), "SELECT 1", &["--master=local"]);
    let lacking = lacking.env("PATH", "").env_remove("SPARK_HOME").output().unwrap();
    assert!(said(&lacking).contains("pip install pyspark"));
}

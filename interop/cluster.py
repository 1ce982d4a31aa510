#!/usr/bin/env python3
"""Checks `sparkql submit` on a real Spark cluster of two executor processes, against `sparkql run`.

    pip install pyspark==4.3.0 pyarrow duckdb
    SPARKQL=target/release/sparkql python interop/cluster.py quick     # or: all, speed

`quick` runs a few workloads and kills an executor. `all` runs every workload, TPC-H, Delta and S3 too, and one call through
spark-submit itself. `speed` times three workloads, two of them beside Spark SQL.
"""
from __future__ import annotations

import argparse
import contextlib
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet
from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parent.parent
RACE = runpy.run_path(str(ROOT / "bench/race"))
WORKLOADS = tomllib.loads((ROOT / "bench/workloads.toml").read_text())
MASTER = "local-cluster[2,1,1024]"
SMALL_SCALE = 0.01
QUICK = ["json-explode", "csv-join", "csv-latest", "csv-to-parquet"]
COMPARED = ["json-explode", "csv-drop"]
TIMED = ["csv-groups", *COMPARED]
LEAST_SPEED_UP = 5
# Stands for spark-submit, so that one application serves all the calls. It tells where the socket is, and stays until that is used.
LAUNCHER = """#!/bin/sh
for socket; do :; done
echo "$socket" > "$SPARK_HOME/socket"
while [ -S "$socket" ]; do sleep 0.1; done
"""
Rows = list[list[Any]]


class Cluster:
    """One Spark application, which carries each call of `sparkql submit` with sparkql's own driver."""

    def __init__(self, session: SparkSession, home: Path) -> None:
        self.session, self.spark, self.home = session, session.sparkContext, home
        self.carrier = runpy.run_path(str(ROOT / "cli/src/submit/driver.py"))["Carrier"](self.spark)
        self.after_run: Callable[[], None] = lambda: None
        answer = self.carrier.answer

        def watched(head: dict[str, str], cells: list[Any]) -> Any:
            reply = answer(head, cells)
            if head["verb"] == "run":
                self.after_run()
            return reply

        self.carrier.answer = watched
        (home / "bin").mkdir()
        (home / "bin/spark-submit").write_text(LAUNCHER)
        (home / "bin/spark-submit").chmod(0o755)
        os.mkfifo(home / "socket")
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            self.carrier.serve((self.home / "socket").read_text().strip())

    def submit(self, sql: str, *flags: str) -> Answer:
        return sparkql("submit", sql, "--master", MASTER, *flags, SPARK_HOME=str(self.home))

    def executors(self) -> list[int]:
        """The process ids of both executors, once both are up. A task's worker is the child of a daemon, which is theirs."""

        def executor(_: object) -> int:
            time.sleep(0.2)
            return parent(os.getppid())

        for _ in range(300):
            if len(found := set(self.spark.parallelize(range(2), 2).map(executor).collect())) == 2:
                return sorted(found)
        raise TimeoutError("the second executor did not start")


def parent(process: int) -> int:
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def kill_own(process: int) -> None:
    ancestor = process
    while ancestor not in (0, os.getpid()):
        ancestor = parent(ancestor)
    assert ancestor, f"{process} was not started by this script"
    os.kill(process, signal.SIGKILL)


class Answer:
    """All that a script gave: its rows, its report, and the files that it wrote."""

    def __init__(self, printed: str) -> None:
        self.rows: Rows = [list(json.loads(line).values()) for line in printed.splitlines()]
        self.report = json.loads(Path("report.json").read_text())
        self.bad_records = [Path(file).read_text() for file in self.report.pop("bad_record_files")]
        tables = map(pyarrow.parquet.read_table, sorted(Path("out.parquet").glob("part-*")))
        self.written = [row for table in tables for row in table.to_pylist()]
        shutil.rmtree("out.parquet", ignore_errors=True)

    def differences(self, other: Answer) -> list[str]:
        parts = [part for part in ["report", "bad_records", "written"] if getattr(self, part) != getattr(other, part)]
        return parts + ([] if RACE["same"](self.rows, other.rows) else ["rows"])


def sparkql(verb: str, sql: str, *flags: str, **environment: str) -> Answer:
    command = [os.environ["SPARKQL"], verb, "-e", sql, "--format=json", "--report=report.json", *flags]
    done = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"sparkql {verb} failed on\n{sql}\n{done.stderr}")
    return Answer(done.stdout)


def verdict(name: str, faults: list[str]) -> bool:
    print(f"{name}: {'wrong ' + ', '.join(faults) if faults else 'ok'}", flush=True)
    return not faults


def compare(cluster: Cluster, name: str, sql: str) -> bool:
    return verdict(name, cluster.submit(sql, "--task-size=1MB").differences(sparkql("run", sql)))


def link_inputs(names: list[str], scale: float) -> None:
    files = {file for name in names for file in WORKLOADS[name]["inputs"]}
    folder = RACE["make_inputs"](ROOT / "bench", files, scale)
    for file in files:
        Path(file).symlink_to(folder / file)


def killing(cluster: Cluster) -> list[bool]:
    """One executor dies while it scans and writes. Another dies with a stage's accepted rows, which Spark must make again."""
    view = WORKLOADS["csv-drop"]["sparkql"].split(";")[0].replace("mode 'DROPMALFORMED'", "badRecordsPath 'bad'")
    writing = f"{view}; INSERT OVERWRITE DIRECTORY 'out.parquet' USING parquet SELECT * FROM trips"
    grouping = f"{view}; SELECT zone, count(*), count(DISTINCT card), first(id), sum(riders) FROM trips GROUP BY 1 ORDER BY 1"
    tracker, victim, killed = cluster.spark.statusTracker(), cluster.executors()[0], threading.Event()

    def kill_in_mid_stage() -> None:
        while not killed.wait(0.01):
            stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
            if any(4 <= stage.numCompletedTasks < stage.numTasks - 4 for stage in stages):
                kill_own(victim)
                killed.set()

    def kill_after_stage() -> None:
        kill_own(victim)
        cluster.after_run = lambda: None

    threading.Thread(target=kill_in_mid_stage, daemon=True).start()
    answer = cluster.submit(writing, "--task-size=150KB")
    faults = answer.differences(sparkql("run", writing)) + ([] if killed.is_set() and answer.bad_records else ["set-up"])
    victim, cluster.after_run = cluster.executors()[0], kill_after_stage
    later = cluster.submit(grouping, "--task-size=500KB").differences(sparkql("run", grouping))
    return [verdict("an executor killed in a stage", faults), verdict("an executor killed after a stage", later)]


def tpch(cluster: Cluster) -> list[bool]:
    check = runpy.run_path(str(ROOT / "bench/tpch/check"))
    subprocess.run([*cargo_run("tpch-data"), Path.cwd(), str(SMALL_SCALE)], cwd=ROOT, check=True)
    views = ""
    for table in check["TABLES"]:
        schema = ", ".join(f"{name} {kind}" for name, kind in check["columns"](table).items())
        views += f"CREATE TEMP VIEW {table} ({schema}) USING csv OPTIONS (path '{table}.csv', header 'true');\n"
    return [compare(cluster, f"TPC-H {number}", views + check["query"](number)) for number in range(1, 23)]


def on_s3(cluster: Cluster, bucket: Path) -> bool:
    """Reads CSV from the store, overwrites Parquet there twice, and reads that back."""
    shutil.copy("trips.csv", bucket)
    sql = WORKLOADS["csv-to-parquet"]["sparkql"].replace("'trips.csv'", "'s3://test/trips.csv'")
    on_store, read_back = sql.replace("'out.parquet'", "'s3://test/out'"), "SELECT * FROM parquet.`s3://test/out`"
    written, alone = [cluster.submit(on_store, "--task-size=1MB") for _ in range(2)][-1], sparkql("run", sql)
    shutil.copytree(bucket / "out", "out.parquet")
    files = [file.relative_to(bucket / "out") for file in (bucket / "out").rglob("*") if file.is_file()]
    faults = [f"left-over {file}" for file in files if not re.fullmatch(r"part-[^/]*|_SUCCESS", str(file))]
    faults += ["written"] if Answer("").written != alone.written else []
    faults += ["report"] if written.report != alone.report else []
    return verdict("S3", faults + cluster.submit(read_back, "--task-size=100KB").differences(sparkql("run", read_back)))


def delta(cluster: Cluster, store: Path) -> list[bool]:
    """The fixtures, and a shallow clone of one, whose log names files in another bucket."""
    fixtures, clone = ROOT / "interop/fixtures/delta", store / "other/clone"
    shutil.copytree(fixtures / "vectors", store / "test/vectors")
    shutil.copytree(fixtures / "vectors", clone, ignore=shutil.ignore_patterns("*.parquet"))
    for commit in clone.glob("_delta_log/*.json"):
        commit.write_text(commit.read_text().replace('"part-', '"s3://test/vectors/part-'))
    tables = [*map(str, sorted(fixtures.iterdir())), "s3://other/clone"]
    return [compare(cluster, f"Delta, {Path(table).name}", f"SELECT * FROM delta.`{table}`") for table in tables]


def through_spark_submit() -> bool:
    sql = WORKLOADS["csv-drop"]["sparkql"]
    answer = sparkql("submit", sql, "--master", MASTER, "--task-size=1MB", "--conf", "spark.ui.enabled=false")
    return verdict("through spark-submit", answer.differences(sparkql("run", sql)))


def speed(cluster: Cluster, name: str) -> bool:
    """Times a call on each engine, after one that warms it up. Spark SQL's is on small inputs, since it takes so long."""
    sql, small = WORKLOADS[name]["sparkql"], RACE["make_inputs"](ROOT / "bench", set(WORKLOADS[name]["inputs"]), SMALL_SCALE)

    def spark_sql(folder: Path) -> Rows:
        session = cluster.session.newSession()
        statements = sql.replace("path '", f"path '{folder}/").split(";")
        return [list(row) for row in [session.sql(statement) for statement in statements][-1].collect()]

    def timed(run: Callable[[], Rows]) -> tuple[float, Rows]:
        start = time.perf_counter()
        rows = run()
        return time.perf_counter() - start, rows

    cluster.submit(sql)
    ours, got = timed(lambda: cluster.submit(sql).rows)
    shuffled = sum(run.map(lambda cell: len(cell[1][1])).sum() for run in cluster.carrier.runs.values())
    print(f"{name}: {Path(WORKLOADS[name]['inputs'][0]).stat().st_size} bytes read, {shuffled} shuffled, {ours:.2f} s", flush=True)
    if name not in COMPARED:
        return verdict(name, [] if RACE["same"](got, sparkql("run", sql).rows) else ["rows"])
    spark_sql(small)
    theirs, want = timed(lambda: spark_sql(Path.cwd()))
    print(f"{name}: Spark SQL takes {theirs:.2f} s, {theirs / ours:.1f} times as long", flush=True)
    return verdict(name, ([] if RACE["same"](got, want) else ["rows"]) + ([] if theirs >= LEAST_SPEED_UP * ours else ["speed"]))


def cargo_run(package: str) -> list[str]:
    return [os.environ.get("CARGO", "cargo"), "run", "--quiet", "--package", package, "--"]


@contextlib.contextmanager
def s3_server(folder: Path) -> Iterator[None]:
    """Puts the server's address and keys in the environment, which the executors inherit."""
    with subprocess.Popen([*cargo_run("s3-server"), folder], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        variables = dict(pair.split("=", 1) for pair in server.stdout.readline().split())
        assert variables, "the S3 server did not start"
        os.environ.update(variables)
        yield


@contextlib.contextmanager
def spark(home: Path) -> Iterator[Cluster]:
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF",
                "spark.sql.session.timeZone": "UTC", "spark.sql.shuffle.partitions": "2"}
    with SparkSession.builder.master(MASTER).config(map=dict(settings)).getOrCreate() as session:
        cluster = Cluster(session, home)
        cluster.executors()
        yield cluster


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", choices=["quick", "all", "speed"])
    parser.add_argument("--only", default="", help="run the workloads whose name matches")
    parser.add_argument("--scale", type=float, default=5, help="of the inputs for `speed`")
    args = parser.parse_args()
    program = shutil.which(os.environ.get("SPARKQL", "sparkql")) or sys.exit("no sparkql program: put it on PATH or name it in SPARKQL")
    os.environ.update(SPARKQL=os.path.abspath(program), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable,
                      PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = [name for name in {"quick": QUICK, "all": list(WORKLOADS), "speed": TIMED}[args.checks] if re.search(args.only, name)]
    with contextlib.ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(contextlib.chdir(work))
        link_inputs(names if args.checks == "speed" else [*names, "csv-drop"], args.scale if args.checks == "speed" else SMALL_SCALE)
        passed = []
        if args.checks == "all":
            passed.append(through_spark_submit())
            (work / "store/test").mkdir(parents=True)
            stack.enter_context(s3_server(work / "store"))
        cluster = stack.enter_context(spark(work))
        if args.checks == "speed":
            passed += [speed(cluster, name) for name in names]
        else:
            passed += [compare(cluster, name, WORKLOADS[name]["sparkql"]) for name in names]
            passed += [on_s3(cluster, work / "store/test"), *delta(cluster, work / "store"), *tpch(cluster)] if args.checks == "all" else []
            passed += killing(cluster)
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())

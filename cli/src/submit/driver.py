"""Carries the tasks and the cells of sparkql's programs on Spark.

`sparkql submit` hands this file to spark-submit, with the path of a socket. A program at the other end says which tasks
to run. Each request and each answer is an Arrow stream: a head in its metadata, and cells as its rows. Nothing here looks
inside a cell.
"""
from __future__ import annotations

import contextlib
import functools
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from typing import IO, NamedTuple

from pyspark import RDD, Broadcast, SparkConf, SparkContext, SparkFiles, TaskContext

try:
    import pyarrow as pa
except ImportError:
    sys.exit(f"sparkql needs pyarrow beside Spark: {sys.executable} -m pip install pyarrow")

Head = dict[str, str]
# A destination; whether the cell is for the driver; its bytes.
Cell = tuple[int, tuple[bool, bytes]]

ALL_TASKS = -1
# The status of a task that has told the driver of a failure which another attempt may not have.
MAY_PASS = 75
ATTEMPTS = 3
# The tasks to plan for when executors come and go.
DYNAMIC_CORES = 200


def read(source: IO[bytes] | BufferedIOBase) -> tuple[Head, Iterator[Cell]]:
    stream = pa.ipc.open_stream(source)
    head = {name.decode(): value.decode() for name, value in (stream.schema.metadata or {}).items()}
    rows = (row for batch in stream for row in zip(*(column.to_pylist() for column in batch.columns)))
    return head, ((destination, (for_driver, cell)) for destination, for_driver, cell in rows)


def write(sink: IO[bytes] | BufferedIOBase, head: Head, cells: Iterable[bytes]) -> None:
    schema = pa.schema([("bytes", pa.large_binary())], metadata=head)
    with pa.ipc.new_stream(sink, schema) as stream:
        for cell in cells:
            stream.write_batch(pa.record_batch([[cell]], schema=schema))
    sink.flush()


class Run(NamedTuple):
    """What the tasks of one run share."""

    program: str
    for_all: Broadcast[list[bytes]]
    user: str

    def task(self, own: bytes, received: Iterable[Cell]) -> Iterator[Cell]:
        def cells() -> Iterator[bytes]:
            orders, *copied = self.for_all.value
            yield from [orders, own, *copied]
            yield from (cell for _, (for_driver, cell) in received if not for_driver)

        spill = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or tempfile.gettempdir()
        command, environment = [SparkFiles.get(self.program), "--task"], {**os.environ, "TMPDIR": spill, "USER": self.user}
        with tempfile.TemporaryFile() as said:
            try:
                child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=said, env=environment)
            except OSError as error:
                raise failure(f"the program cannot be started ({error.strerror}); --target builds for another machine") from None
            assert child.stdin and child.stdout
            try:
                # The program reads all its cells before it sends any. If it ends early, its status tells why.
                with contextlib.suppress(BrokenPipeError):
                    write(child.stdin, {}, cells())
                with contextlib.suppress(pa.ArrowInvalid, OSError):
                    yield from read(child.stdout)[1]
                child.stdout.close()
                status = child.wait()
            finally:
                child.kill()
                child.wait()
            context = TaskContext.get()
            if status != 0 and (status != MAY_PASS or not context or context.attemptNumber() + 1 < ATTEMPTS):
                said.seek(0)
                raise failure(said.read().decode(errors="replace").strip() or f"the program ended with status {status}")

    def listed_tasks(self, own: Iterable[bytes]) -> Iterator[Cell]:
        for cell in own:
            yield from self.task(cell, [])

    def receiving_task(self, own: dict[int, bytes], number: int, received: Iterable[Cell]) -> Iterator[Cell]:
        if number in own:
            yield from self.task(own[number], received)
        # Spark keeps a Python worker only if it has read all its input.
        for _ in received:
            pass


def failure(message: str) -> RuntimeError:
    """An error whose message can be found again in the trace that Spark makes of it."""
    return RuntimeError(f"<sparkql>{message.removeprefix('error: ').encode().hex()}</sparkql>")


def cause(error: Exception) -> str:
    if ours := re.search(r"<sparkql>([0-9a-f]+)</sparkql>", str(error)):
        return "a task failed: " + " ".join(bytes.fromhex(ours[1]).decode().split())
    lines = [line.strip(": ") for line in str(error).splitlines() if "Exception" in line or "Error" in line]
    return "Spark failed: " + "; ".join(lines[:2] or str(error).splitlines()[:1])


def for_the_driver(cells: Iterable[Cell]) -> Iterator[bytes]:
    return (cell for _, (for_driver, cell) in cells if for_driver)


class Carrier:
    def __init__(self, spark: SparkContext) -> None:
        self.spark = spark
        self.is_busy = False
        self.programs: set[str] = set()
        self.folder = tempfile.TemporaryDirectory(prefix="sparkql-programs-")
        # Spark keeps the shuffle of each run for as long as it is here.
        self.runs: dict[str, RDD[Cell]] = {}

    def serve(self, path: str) -> None:
        """Answers requests until the other end closes the socket."""
        with socket.socket(socket.AF_UNIX) as link, contextlib.suppress(ConnectionError):
            link.connect(path)
            threading.Thread(target=self.cancel_when_closed, args=[link.dup()], daemon=True).start()
            with link.makefile("rb") as requests, link.makefile("wb") as answers:
                while requests.peek(1):  # type: ignore[attr-defined]
                    head, cells = read(requests)
                    request, self.is_busy = list(cells), True
                    try:
                        answer = self.answer(head, request)
                    except Exception as error:  # noqa: BLE001 - the user is told, in the program's words.
                        answer = {"error": cause(error)}, []
                    self.is_busy = False
                    write(answers, *answer)

    def cancel_when_closed(self, link: socket.socket) -> None:
        """A program that is killed leaves no job running."""
        with link:
            watch = select.poll()
            watch.register(link, select.POLLHUP)
            watch.poll()
        if self.is_busy:
            self.spark.cancelAllJobs()

    def answer(self, head: Head, cells: list[Cell]) -> tuple[Head, list[bytes]]:
        if head["verb"] == "begin":
            self.runs.clear()
            return {"cores": str(self.cores())}, []
        if head["verb"] == "run":
            self.runs[head["run"]] = self.plan(head, cells)
        destinations = [int(number) for number in (head.get("destinations") or head["partitions"]).split()]
        return {}, self.spark.runJob(self.runs[head["run"]], for_the_driver, destinations)

    def cores(self) -> int:
        if str(self.spark.getConf().get("spark.dynamicAllocation.enabled")).lower() == "true":
            return max(self.spark.defaultParallelism, DYNAMIC_CORES)
        if not self.programs:
            # Spark counts the executors that have reported, and a standalone cluster starts before any has.
            self.spark.parallelize([0], 1).count()
        return self.spark.defaultParallelism

    def plan(self, head: Head, cells: list[Cell]) -> RDD[Cell]:
        if head["program"] not in self.programs:
            # An executor that starts late fetches every program, which by then may have left sparkql's cache.
            self.spark.addFile(shutil.copy(head["program"], self.folder.name))
            self.programs.add(head["program"])
        for_all = self.spark.broadcast([cell for task, (_, cell) in cells if task == ALL_TASKS])
        run = Run(os.path.basename(head["program"]), for_all, os.environ.get("USER", ""))
        own = {task: cell for task, (_, cell) in cells if task != ALL_TASKS}
        if inputs := [self.runs[number] for number in head["inputs"].split()]:
            received = self.spark.union(inputs)
            if received.getNumPartitions() != inputs[0].getNumPartitions():
                raise RuntimeError("this Spark does not unite shuffles partition by partition")
            sent = received.mapPartitionsWithIndex(functools.partial(run.receiving_task, own))
        else:
            sent = self.spark.parallelize(list(own.values()), len(own)).mapPartitions(run.listed_tasks)
        return sent.partitionBy(int(head["partitions"]) + 1, int)


def main() -> None:
    with SparkContext(conf=SparkConf().setIfMissing("spark.ui.showConsoleProgress", "false")) as spark:
        Carrier(spark).serve(sys.argv[1])


if __name__ == "__main__":
    main()

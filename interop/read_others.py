#!/usr/bin/env python3
"""Checks that sparkql reads the Parquet and Arrow that PyArrow, DuckDB, Polars and Spark write.

    SPARKQL=target/release/sparkql interop/read_others.py [WRITER...]   # needs pyarrow, duckdb, polars; pyspark 4.3, Java 17

Each writer stores the same table in several ways. sparkql must give that table back, whole and through each filter.
"""
from __future__ import annotations

import datetime as dt
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

Row = dict[str, Any]
Files = Iterator[Path]
ROWS = 10_000
START = dt.datetime(1969, 6, 1, tzinfo=dt.UTC)
COLUMNS: dict[str, tuple[pa.DataType, Callable[[int], object]]] = {
    "flag": (pa.bool_(), lambda n: n % 3 == 0),
    "tiny": (pa.int8(), lambda n: n % 256 - 128),
    # In version 2, DuckDB misencodes a page whose first such value has the top bit set.
    "unsigned": (pa.uint32(), lambda n: n * 400_000 if n % 2048 > 9 else n),
    "real": (pa.float64(), lambda n: n / 7),
    "cents": (pa.decimal128(9, 2), lambda n: Decimal(n - 5000) / 100),
    "wide": (pa.decimal128(30, 4), lambda n: Decimal(n - 5000) * 10**20),
    "shop": (pa.string(), lambda n: f"shop {n // 1000}"),
    "text": (pa.string(), lambda n: f"é{n}" * (n % 7)),
    "blob": (pa.binary(), lambda n: n.to_bytes(2, "big")),
    "day": (pa.date32(), lambda n: START.date() + dt.timedelta(days=n)),
    "at": (pa.timestamp("us", "UTC"), lambda n: START + dt.timedelta(hours=n, microseconds=n)),
    "list": (pa.list_(pa.list_(pa.int32())), lambda n: [[n, None], None, []][: n % 4]),
    "map": (pa.map_(pa.string(), pa.int64()), lambda n: [("a", n), ("b", None)][: n % 3]),
    "pair": (pa.struct([("a", pa.int64()), ("b", pa.list_(pa.string()))]), lambda n: {"a": n if n % 5 else None, "b": [str(n)]}),
}
FILTERS: dict[str, Callable[[Row], bool]] = {
    "true": lambda _: True,
    "cents < -49 AND wide < 0 AND shop = 'shop 0'":
        lambda row: None not in (row["cents"], row["wide"]) and row["cents"] < -49 and row["shop"] == "shop 0",
    "unsigned > 3900000000 AND pair.a IS NULL": lambda row: (row["unsigned"] or 0) > 39e8 and (row["pair"] or {}).get("a") is None,
}


def by_pyarrow(table: pa.Table, folder: Path) -> Files:
    delta = {"id": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "blob": "DELTA_LENGTH_BYTE_ARRAY", "real": "BYTE_STREAM_SPLIT"}
    ways: dict[str, dict[str, Any]] = {
        "default": {},
        "int96": {"use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False, "compression": "gzip"},
        "delta": {"use_dictionary": False, "column_encoding": delta, "data_page_version": "2.0", "compression": "brotli"},
        "outgrown": {"dictionary_pagesize_limit": 100, "data_page_size": 500, "store_decimal_as_integer": True, "compression": "lz4"},
    }
    for name, way in ways.items():
        pq.write_table(table, path := folder / f"{name}.parquet", row_group_size=3000, **way)
        yield path
    for new, name, codec in (pa.ipc.new_file, "file.arrow", "lz4"), (pa.ipc.new_stream, "stream.arrows", "zstd"):
        with new(folder / name, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
            writer.write_table(table, max_chunksize=3000)
        yield folder / name


def by_duckdb(table: pa.Table, folder: Path) -> Files:
    for version in "V1", "V2":
        path = folder / f"{version}.parquet"
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' (PARQUET_VERSION {version}, ROW_GROUP_SIZE 2048)")
        yield path


def by_polars(table: pa.Table, folder: Path) -> Files:
    # Polars has no maps.
    frame = pl.DataFrame(table.drop_columns("map")).with_columns(pl.col("shop").cast(pl.Categorical))
    frame.write_parquet(folder / "default.parquet", row_group_size=3000)
    frame.write_ipc(folder / "file.arrow")
    frame.write_ipc_stream(folder / "stream.arrows")
    yield from sorted(folder.iterdir())


def by_spark(table: pa.Table, folder: Path) -> Files:
    from pyspark.sql import SparkSession

    pq.write_table(table, folder / "input.parquet")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    with SparkSession.builder.master("local[1]").config(map={**quiet}).getOrCreate() as spark:
        for name in "standard", "legacy":
            spark.conf.set("spark.sql.parquet.writeLegacyFormat", name == "legacy")
            spark.read.parquet(str(folder / "input.parquet")).write.option("parquet.block.size", 1 << 16).parquet(str(folder / name))
            yield folder / name


WRITERS = {"pyarrow": by_pyarrow, "duckdb": by_duckdb, "polars": by_polars, "spark": by_spark}


def read(path: Path, condition: str) -> pa.Table:
    sql = f"SELECT * FROM read_files(:path) WHERE {condition}"
    call = [os.environ.get("SPARKQL", "sparkql"), "run", "-e", sql, "--param", f"path={path}", "--format", "arrow"]
    return pa.ipc.open_stream(subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout).read_all()


def main() -> int:
    chance = random.Random(1)
    arrays = {name: pa.array([make(n) if chance.random() > 0.1 else None for n in range(ROWS)], kind) for name, (kind, make) in COLUMNS.items()}
    table, failed = pa.table({"id": range(ROWS), **arrays}), 0
    for writer in sys.argv[1:] or WRITERS:
        with tempfile.TemporaryDirectory() as folder:
            for path in WRITERS[writer](table, Path(folder)):
                rows = table.drop_columns(["map"] if writer == "polars" else []).to_pylist()
                wrong = [sql for sql, holds in FILTERS.items() if read(path, sql).to_pylist() != list(filter(holds, rows))]
                print(f"{writer} {path.name}: {f'wrong rows where {wrong}' if wrong else 'ok'}", flush=True)
                failed += bool(wrong)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())

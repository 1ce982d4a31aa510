#!/usr/bin/env python3
"""Checks that Spark, DuckDB and PyArrow read back the Parquet and Arrow that sparkql writes, for every type.

    SPARKQL=target/release/sparkql interop/read_back.py     # needs pyspark 4.3, Java 17, duckdb and pyarrow

Spark runs the same query, and so gives the expected rows and types. DuckDB must read the same values from sparkql's file as
from the one that Spark writes.
"""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

# `n` is a small number that is often repeated, `wide` takes all of 64 bits, and both are sometimes null.
COLUMNS = {
    "void": "NULL",
    "boolean": "n % 3 = 0",
    "tinyint": "CAST(n AS TINYINT)",
    "smallint": "CAST(id * 3 - 30000 AS SMALLINT)",
    "int": "CAST(wide >> 32 AS INT)",
    "bigint": "wide",
    "ascending": "CASE id WHEN 5 THEN -9223372036854775807 WHEN 6 THEN 9223372036854775807 ELSE id * id END",
    "float": "CAST(n / 8 AS FLOAT)",
    "double": "CASE n WHEN 1 THEN double('NaN') WHEN 2 THEN double('-Infinity') ELSE wide / 7 END",
    "decimal_9": "CAST(id / 100 AS DECIMAL(9, 2))",
    "decimal_18": "CAST(n * 1000000007 AS DECIMAL(18, 3))",
    "decimal_22": "CAST(n AS DECIMAL(22, 2))",
    "decimal_38": "CAST(wide AS DECIMAL(38, 18))",
    "string": "repeat('é' || wide, CAST(id % 9 AS INT))",
    "repeated": "'shop ' || n",
    "char": "CAST(n AS CHAR(4))",
    "binary": "unhex(hex(wide))",
    "date": "date_add(DATE'1500-01-01', CAST(id * 17 AS INT))",
    "timestamp": "timestamp_micros(id * 1000000000001 - 15000000000000000)",
    "timestamp_ntz": "CAST(timestamp_micros(n * 86400000001) AS TIMESTAMP_NTZ)",
    "year_month": "make_ym_interval(0, CAST(n AS INT))",
    "day_time": "INTERVAL '1 02:03:04.5' DAY TO SECOND * n",
    "hours": "CAST(INTERVAL '1' HOUR * n AS INTERVAL HOUR)",
    "variant": """parse_json('{"z":[' || n || ',1.5,null],"a":{"b":"' || wide || '"}}')""",
    "array": "CASE WHEN n > 0 THEN array(n, NULL, wide) WHEN n < 0 THEN slice(array(n), 1, 0) END",
    "map": "CASE WHEN n IS NOT NULL THEN map('k', n, 'other', wide) END",
    "struct": "CASE WHEN n <> 0 THEN named_struct('a', wide, 'b c', named_struct('d', string(n))) END",
    "nested": "array(named_struct('m', map(id, array(array(n), NULL)), 'v', parse_json(string(n))), NULL)",
}
INPUT = "SELECT id, nullif(id % 11 - 5, 4) AS n, CASE WHEN id % 13 <> 1 THEN xxhash64(id) END AS wide FROM range(:rows)"


def query() -> str:
    columns = ", ".join(f"{value} AS `{name}`" for name, value in COLUMNS.items())
    return f"SELECT id, {columns} FROM ({INPUT})"


def sparkql(sql: str, *flags: str) -> bytes:
    return subprocess.run([os.environ.get("SPARKQL", "sparkql"), "run", "-e", sql, *flags], check=True, stdout=subprocess.PIPE).stdout


def as_text(frame: DataFrame) -> list[tuple[str, ...]]:
    texts = [f"hex(`{name}`)" if name == "binary" else f"string(`{name}`)" for name in frame.columns]
    return [tuple(row) for row in frame.orderBy("id").selectExpr(*texts).collect()]


def by_duckdb(folder: Path) -> object:
    rows = duckdb.sql("SELECT * FROM read_parquet($files) ORDER BY id", params={"files": f"{folder}/*.parquet"})
    return rows.types, rows.select("COLUMNS(*)::VARCHAR").fetchall()


def parquet_checks(spark: SparkSession, folder: Path, rows: int) -> Iterator[tuple[str, bool]]:
    expected = spark.sql(query(), args={"rows": rows})
    expected.write.parquet(str(folder / "spark"))
    expected_text, expected_by_duckdb = as_text(expected), by_duckdb(folder / "spark")

    for codec in ["snappy", "zstd", "gzip", "lz4_raw", "none"] if rows else ["snappy"]:
        sparkql("INSERT OVERWRITE DIRECTORY USING parquet OPTIONS (path :out, compression :codec) " + query(),
                f"--param=rows={rows}", f"--param=out={folder / codec}", f"--param=codec={codec}")
        read = spark.read.parquet(str(folder / codec))
        yield f"Spark, {codec}", read.dtypes == expected.dtypes and as_text(read) == expected_text
        yield f"DuckDB, {codec}", by_duckdb(folder / codec) == expected_by_duckdb

    read = spark.read.parquet(str(folder / "snappy"))
    for condition in ["`double` > 1e300", "`string` >= 'é92'", "`decimal_22` = -5", "`tinyint` IS NULL"]:
        yield f"Spark, where {condition}", read.where(condition).count() == expected.where(condition).count()


def arrow_checks(folder: Path, rows: int) -> Iterator[tuple[str, bool]]:
    """Holds the Arrow to the Parquet that is in the folder."""
    sparkql(query(), f"--param=rows={rows}", "--output", str(folder / "all.arrow"))
    file = pa.ipc.open_file(folder / "all.arrow").read_all()
    stream = pa.ipc.open_stream(sparkql(query(), f"--param=rows={rows}", "--format=arrow")).read_all()
    file.validate(full=True)
    # PyArrow cannot show months in Python, and Parquet has intervals as integers.
    names = [name for name in file.column_names if name not in ("year_month", "day_time", "hours")]
    expected_by_pyarrow = repr(pq.read_table(folder / "snappy").select(names).to_pylist())
    for name, table in [("file", file), ("stream", stream)]:
        yield f"PyArrow, {name}", repr(table.select(names).to_pylist()) == expected_by_pyarrow
    intervals = "SELECT year_month::VARCHAR, epoch_us(day_time) FROM stream"
    from_parquet = f"SELECT to_months(year_month)::VARCHAR, day_time FROM '{folder}/snappy/*.parquet'"
    yield "DuckDB, intervals in Arrow", duckdb.sql(intervals).fetchall() == duckdb.sql(from_parquet).fetchall()


def main() -> int:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = SparkSession.builder.master("local[1]").config(map={
        "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "UTC", "spark.sql.shuffle.partitions": "1",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS", "spark.sql.variant.writeShredding.enabled": "false"}).getOrCreate()
    failures = 0
    for rows in [20_000, 0]:
        with tempfile.TemporaryDirectory() as folder:
            for name, passed in chain(parquet_checks(spark, Path(folder), rows), arrow_checks(Path(folder), rows)):
                print(f"{'ok' if passed else 'FAILED'}: {rows} rows, {name}", flush=True)
                failures += not passed
    spark.stop()
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

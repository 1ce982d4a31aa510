"""Writes Delta tables with the `deltalake` package, and checks that sparkql reads each version as that package does.

    python interop/delta_tables.py              # needs deltalake and pyarrow; SPARKQL names the command line
    python interop/delta_tables.py --fixtures   # writes the small tables in interop/fixtures/delta again
"""

import argparse
import datetime as dt
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import uuid
import zlib
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, TableFeatures, write_deltalake

Action = dict[str, Any]
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
NOON = dt.datetime(2024, 3, 5, 12, 0, 0, 123456, dt.UTC)


def actions(table: Path, kind: str) -> list[Action]:
    lines = [line for commit in sorted(table.glob("_delta_log/*.json")) for line in commit.read_text().splitlines()]
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def commit(table: Path, operation: str, changes: list[Action]) -> None:
    """Adds a commit of a kind that deltalake reads and does not write."""
    lines = [json.dumps(action) + "\n" for action in [{"commitInfo": {"operation": operation}}, *changes]]
    (table / f"_delta_log/{DeltaTable(table).version() + 1:020}.json").write_text("".join(lines))


def change_schema(table: Path, operation: str, change: Callable[[list[Action]], None]) -> None:
    metadata = actions(table, "metaData")[-1]
    schema = json.loads(metadata["schemaString"])
    change(schema["fields"])
    commit(table, operation, [{"metaData": metadata | {"schemaString": json.dumps(schema)}}])


def z85(data: bytes) -> str:
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    return "".join(Z85[word // 85**place % 85] for (word,) in words for place in reversed(range(5)))


def bitmap(rows: list[int]) -> bytes:
    """A 64-bit Roaring bitmap of at most 4,096 rows in each 65,536, after Delta's magic number."""
    groups = {high: [row & 0xFFFF for row in rows if row >> 16 == high] for high in sorted({row >> 16 for row in rows})}
    head = struct.pack("<II", 12346, len(groups)) + b"".join(struct.pack("<HH", high, len(low) - 1) for high, low in groups.items())
    bodies = [struct.pack(f"<{len(low)}H", *low) for low in groups.values()]
    offsets = [len(head) + 4 * len(groups) + sum(map(len, bodies[:at])) for at in range(len(groups))]
    return struct.pack("<IQI", 1681511377, 1, 0) + head + struct.pack(f"<{len(groups)}I", *offsets) + b"".join(bodies)


def delete_rows(table: Path, add: Action, rows: list[int], *, inline: bool) -> Action:
    data, name = bitmap(rows), uuid.uuid4()
    vector: Action = {"storageType": "i", "pathOrInlineDv": z85(data), "sizeInBytes": len(data), "cardinality": len(rows)}
    if not inline:
        (table / f"deletion_vector_{name}.bin").write_bytes(struct.pack(">BI", 1, len(data)) + data + struct.pack(">I", zlib.crc32(data)))
        vector |= {"storageType": "u", "pathOrInlineDv": z85(name.bytes), "offset": 1}
    remove = {"path": add["path"], "dataChange": True, "deletionVector": add.get("deletionVector")}
    commit(table, "DELETE", [{"remove": remove}, {"add": add | {"deletionVector": vector}}])
    return add | {"deletionVector": vector}


def scalars() -> dict[str, pa.Array]:
    values: list[tuple[str, pa.DataType, Any, Any]] = [
        ("flag", pa.bool_(), True, False),
        ("tiny", pa.int8(), -128, 127),
        ("small", pa.int16(), -300, 300),
        ("whole", pa.int32(), -(2**31), 7),
        ("single", pa.float32(), 1.5, -0.25),
        ("double", pa.float64(), 1e300, 0.1),
        ("money", pa.decimal128(20, 2), Decimal("123456789012345678.90"), Decimal("0.05")),
        ("text", pa.string(), "a b/c=d%20+é#?", "東京"),
        ("day", pa.date32(), dt.date(2024, 2, 29), dt.date(1969, 12, 31)),
        ("instant", pa.timestamp("us", "UTC"), NOON, NOON.replace(microsecond=0)),
        ("wall", pa.timestamp("us"), NOON.replace(tzinfo=None), NOON.replace(year=1960, tzinfo=None)),
    ]
    return {"id": pa.array([0, 1, 2])} | {name: pa.array([one, other, None], ty) for name, ty, one, other in values}


def types(table: Path) -> None:
    nested = {
        "bytes": pa.array([b"\x00\xff", b"", None]),
        "list": pa.array([[1, None], [], None]),
        "map": pa.array([[("a", [1])], [], None], pa.map_(pa.string(), pa.list_(pa.int32()))),
        "point": pa.array([{"x": 1, "tags": [{"k": "v"}]}, {"x": None, "tags": None}, None]),
    }
    write_deltalake(table, pa.table(scalars() | nested))


def partition_types(table: Path) -> None:
    columns = scalars()
    del columns["double"]
    write_deltalake(table, pa.table(columns | {"last": [1, 2, 3]}), partition_by=list(columns)[:0:-1])


def sales(table: Path) -> None:
    """Its partition column is in the middle, it gains a column, and its oldest commits are only in a checkpoint."""
    write_deltalake(table, pa.table({"id": [1, 2, 3], "shop": ["a b", "c", None], "price": [10, 20, 30]}), partition_by=["shop"], name="sales")
    write_deltalake(table, pa.table({"id": [4], "shop": ["c"], "price": [40]}), mode="append")
    DeltaTable(table).create_checkpoint()
    DeltaTable(table).delete("id = 2")
    write_deltalake(table, pa.table({"id": [5], "shop": ["a b"], "price": [50], "note": ["new"]}), mode="append", schema_mode="merge")
    (table / f"_delta_log/{0:020}.json").unlink()


def reworked(table: Path) -> None:
    for start in range(0, 30, 10):
        write_deltalake(table, pa.table({"id": range(start, start + 10), "n": [start] * 10}), mode="append")
    DeltaTable(table).update({"n": "n + 1"}, predicate="id % 2 = 0")
    DeltaTable(table).optimize.compact()
    DeltaTable(table).compact_logs(1, 3)
    DeltaTable(table).alter.add_feature(TableFeatures.V2Checkpoint, allow_protocol_versions_increase=True)
    DeltaTable(table).create_checkpoint()
    DeltaTable(table).restore(1)
    DeltaTable(table).delete()


def vectors(table: Path, count: int = 10) -> None:
    for start in (0, count):
        rows = pa.table({"id": range(start, start + count)})
        write_deltalake(table, rows, mode="append", configuration={"delta.enableDeletionVectors": "true"})
    first, second = actions(table, "add")
    first = delete_rows(table, first, [0], inline=True)
    delete_rows(table, first, [0, 3, count - 1], inline=False)
    delete_rows(table, second, list(range(1, count, max(2, count // 5000))), inline=False)


def mapped(table: Path, mode: str = "name") -> None:
    """Two columns swap their names, and so do two fields."""
    pairs = [{"x": 1, "y": 2}, {"x": 3, "y": 4}]
    rows = pa.table({"id": [1, 2], "part": ["p", "q"], "a": ["a1", "a2"], "b": ["b1", "b2"], "pairs": [pairs, pairs[:1]], "gone": [0, 0]})
    write_deltalake(table, rows, partition_by=["part"], configuration={"delta.columnMapping.mode": mode})

    def swap(fields: list[Action]) -> None:
        for one, other in (fields[2:4], fields[4]["type"]["elementType"]["fields"]):
            one["name"], other["name"] = other["name"], one["name"]
        del fields[5]

    change_schema(table, "RENAME COLUMN", swap)


FIXTURES: dict[str, Callable[[Path], None]] = {"sales": sales, "vectors": vectors, "mapped": mapped, "mapped_by_id": lambda at: mapped(at, "id")}
OTHERS: dict[str, Callable[[Path], None]] = {
    "types": types,
    "partition types %": partition_types,
    "reworked": reworked,
    "many_vectors": lambda at: vectors(at, 600_000),
}


def ask(sql: str, table: Path) -> pa.Table:
    command = [os.environ.get("SPARKQL", "sparkql"), "run", "-e", sql, "--format=arrow", f"--param=path={table}"]
    return pa.ipc.open_stream(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout).read_all()


def differences(table: Path) -> list[str]:
    view, found = "CREATE TEMP VIEW t USING delta OPTIONS (path :path);", []
    history = [(each["version"], each["operation"]) for each in DeltaTable(table).history()]
    for version, _ in history:
        ours = ask(f"{view} SELECT * FROM t VERSION AS OF {version} ORDER BY id", table)
        theirs = pa.table(DeltaTable(table, version=version).scan())
        if ours.column_names != theirs.column_names or ours.to_pylist() != sorted(theirs.to_pylist(), key=lambda row: row["id"]):
            found.append(f"version {version}: {ours.slice(0, 5).to_pylist()} against {theirs.slice(0, 5).to_pylist()}")
    if [(row["version"], row["operation"]) for row in ask("DESCRIBE HISTORY :path", table).to_pylist()] != history:
        found.append("its history")
    [detail], latest = ask("DESCRIBE DETAIL :path", table).to_pylist(), DeltaTable(table)
    if (detail["id"], detail["numFiles"], detail["partitionColumns"]) != (latest.metadata().id, len(latest.file_uris()), latest.metadata().partition_columns):
        found.append(f"its detail: {detail}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fixtures", action="store_true")
    if parser.parse_args().fixtures:
        folder = Path(__file__).parent / "fixtures/delta"
        shutil.rmtree(folder, ignore_errors=True)
        for name, write in FIXTURES.items():
            write(folder / name)
        return 0
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, write in (FIXTURES | OTHERS).items():
            write(Path(scratch, name))
            found = differences(Path(scratch, name))
            print(f"{name}: {'; '.join(found) or 'the same'}", flush=True)
            failures += len(found)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

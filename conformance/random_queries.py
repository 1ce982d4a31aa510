"""Seeded, well-typed queries over small tables. None can fail at run time, or depend on the order of rows."""
from __future__ import annotations

import re
from collections.abc import Callable
from random import Random

Columns = dict[str, str]  # name to type

LITERALS = {
    "int": ["0", "1", "2", "3", "-1", "7", "-12"],
    "bigint": ["0L", "2L", "-3L", "40L"],
    "double": ["0D", "0.5D", "-2.25D", "3D", "12.75D"],
    "decimal": ["0.00", "1.50", "-2.25", "10.05", "3.00"],
    "string": ["''", "'a'", "'ab'", "'Ab c'", "'é'", "' 7'", "'b,a'", "'2'"],
    "boolean": ["true", "false"],
    "date": ["DATE '2024-02-29'", "DATE '2023-12-31'", "DATE '2024-03-01'", "DATE '1969-07-20'"],
    "array": ["array(1, 2)", "array(3, NULL, 3)", "array(0)", "cast(array() AS array<int>)"],
}
SQL_TYPE = {"decimal": "decimal(6,2)", "array": "array<int>"}
# In a form, `{int}` is any expression of that type, `{T}` one of the form's own, and `{X}` one of a type chosen once.
ANY_TYPE = ["coalesce({T}, {T})", "if({boolean}, {T}, {T})", "nullif({T}, {T})", "greatest({T}, {T})", "nvl2({X}, {T}, {T})",
            "CASE WHEN {boolean} THEN {T} WHEN {boolean} THEN {T} END", "CASE {X} WHEN {X} THEN {T} ELSE {T} END"]
FORMS = {
    "int": ["({int} + {int})", "({int} - {int})", "({int} * {int} % 100)", "(- {int})", "abs({int})", "pmod({int}, 4)",
            "length({string})", "size({array})", "try_element_at({array}, 2)", "array_max({array})", "month({date})",
            "dayofweek({date})", "try_cast({string} AS int)", "cast({boolean} AS int)", "instr({string}, 'b')",
            "({int} & {int})", "try_mod({int}, {int})", "aggregate({array}, 0, (s, x) -> s + coalesce(x, {int}))"],
    "bigint": ["({bigint} + {int})", "({int} div 2)", "floor({double})", "cast({decimal} AS bigint)", "({bigint} % 3)",
               "array_position({array}, {int})"],
    "double": ["({double} + {int})", "({double} - {double})", "({int} / 4)", "round({double})", "abs({double})", "sign({int})"],
    "decimal": ["({decimal} + {int})", "({decimal} - {decimal})", "({decimal} * 1.5)", "round({decimal}, 1)",
                "try_divide({decimal}, {decimal})", "cast({double} AS decimal(12,1))", "bround({decimal})"],
    "string": ["({string} || {string})", "upper({string})", "substr({string}, {int}, 2)", "trim({string})", "reverse({string})",
               "cast({int} AS string)", "cast({decimal} AS string)", "cast({array} AS string)", "lpad({string}, 3, 'xy')",
               "concat_ws('-', {string}, {string})", "replace({string}, 'a', {string})", "date_format({date}, 'yy/M/d')",
               "regexp_replace({string}, '[ab]+', '<$0>')", "split_part({string}, ',', -1)", "array_join({array}, '+')"],
    "boolean": ["({X} = {X})", "({X} < {X})", "({X} >= {X})", "({X} <=> {X})", "({X} IS NULL)", "({X} IN ({X}, {X}))",
                "({X} BETWEEN {X} AND {X})", "({boolean} AND {boolean})", "({boolean} OR {boolean})", "(NOT {boolean})",
                "({int} < {decimal})", "({bigint} <> {double})", "({string} LIKE '%a_')", "({boolean} IS NOT TRUE)",
                "array_contains({array}, {int})", "exists({array}, x -> x > {int})", "({int} NOT IN (1, 2, NULL))"],
    "date": ["date_add({date}, {int})", "add_months({date}, {int})", "last_day({date})", "trunc({date}, 'MM')"],
    "array": ["array({int}, {int})", "sort_array({array})", "array_distinct({array})", "concat({array}, {array})",
              "transform({array}, x -> x + {int})", "filter({array}, x -> x <> {int})", "array_except({array}, {array})"],
}
AGGREGATES = [("count(*)", "bigint"), ("count({X})", "bigint"), ("count(DISTINCT {X})", "bigint"), ("sum({int})", "bigint"),
              ("sum(DISTINCT {int})", "bigint"), ("sum({decimal})", "decimal"), ("avg({decimal})", "decimal"),
              ("sum({double})", "double"), ("min({T})", "T"), ("max({T})", "T"), ("bool_or({boolean})", "boolean"),
              ("count_if({boolean})", "bigint")]
FRAMES = ["", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
          "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING"]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"]
SET_OPERATORS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng, self.names = Random(seed), 0

    def tables(self) -> str:
        """The statements that make t0, t1 and t2, each with a column of each type.

        In half the sets no cell is null, since the code for a column that cannot be null is different.
        """
        nulls = self.rng.choice([0, 0.2])

        def cell(kind: str) -> str:
            value = "NULL" if self.rng.random() < nulls else self.rng.choice(LITERALS[kind])
            return f"cast({value} AS {SQL_TYPE.get(kind, kind)})"

        def rows(count: int) -> str:
            return ",\n  ".join("(" + ", ".join(map(cell, LITERALS)) + ")" for _ in range(count))

        names = ", ".join(f"a_{kind}" for kind in LITERALS)
        return "".join(f"CREATE TEMP VIEW t{n} AS SELECT * FROM VALUES\n  {rows(count)} AS v({names});\n"
                       for n, count in enumerate([6, 4, 2]))

    def name(self) -> str:
        self.names += 1
        return f"c{self.names}"

    def kind(self) -> str:
        return self.rng.choice([*LITERALS, "int", "int", "string"])

    def fill(self, form: str, kind: str, columns: Columns, depth: int) -> str:
        kinds = {"T": kind, "X": self.kind()}
        return re.sub(r"\{(\w+)\}", lambda hole: self.expr(kinds.get(hole[1], hole[1]), columns, depth), form)

    def expr(self, kind: str, columns: Columns, depth: int = 2) -> str:
        if depth > 0 and self.rng.random() < 0.65:
            return self.fill(self.rng.choice(FORMS[kind] * 2 + ANY_TYPE), kind, columns, depth - 1)
        fitting = [name for name, its in columns.items() if its == kind]
        return self.rng.choice(fitting if fitting and self.rng.random() < 0.85 else LITERALS[kind])

    def select(self, items: list[tuple[str, str]], rest: str, start: str = "SELECT") -> tuple[str, Columns]:
        names = [self.name() for _ in items]
        listed = ", ".join(f"{text} AS {name}" for (text, _), name in zip(items, names))
        return f"{start} {listed} {rest}", {name: kind for (_, kind), name in zip(items, names)}

    def some(self, columns: Columns, most: int) -> list[tuple[str, str]]:
        return self.rng.sample(list(columns.items()), self.rng.randint(1, min(most, len(columns))))

    def query(self, depth: int) -> tuple[str, Columns]:
        if depth == 0:
            kinds = ["int", *self.rng.sample(list(LITERALS), 4)]
            return self.select([(f"a_{kind}", kind) for kind in kinds], f"FROM t{self.rng.choice([0, 0, 1, 1, 2])}")
        steps: list[Callable[[str, Columns], tuple[str, Columns]]] = [
            self.project, self.project, self.join, self.join, self.group, self.group, self.window, self.combine,
            self.subquery, self.subquery, self.explode, self.top]
        text, columns = self.query(depth - 1)
        return self.rng.choice(steps)(f"({text})", columns)

    def project(self, table: str, columns: Columns) -> tuple[str, Columns]:
        items = [(self.expr(kind, columns, 3), kind) for kind in (self.kind() for _ in range(3))]
        where = self.rng.choice(["", f" WHERE {self.expr('boolean', columns)}"])
        return self.select(items + self.some(columns, 2), f"FROM {table}{where}", self.rng.choice(["SELECT", "SELECT DISTINCT"]))

    def link(self, left: Columns, right: Columns) -> str:
        pairs = [(a, b) for a in left for b in right if left[a] == right[b]]
        operator = self.rng.choice(["=", "=", "=", "<=>", "<", "<>"])
        return f" {operator} ".join(self.rng.choice(pairs)) if pairs else "true"

    def join(self, table: str, columns: Columns) -> tuple[str, Columns]:
        (other, theirs), how = self.query(self.rng.randrange(2)), self.rng.choice(JOINS)
        on = self.link(columns, theirs) + self.rng.choice(["", f" AND {self.expr('boolean', columns | theirs, 1)}"])
        seen = columns if "SEMI" in how or "ANTI" in how else columns | theirs
        where = self.rng.choice(["", "", f" WHERE {self.expr('boolean', seen, 1)}"])
        return self.select(self.some(seen, 6), f"FROM {table} {how} ({other}) ON {on}{where}")

    def aggregate(self, columns: Columns, plain: bool = False) -> tuple[str, str]:
        form, kind = self.rng.choice([each for each in AGGREGATES if not plain or "DISTINCT" not in each[0]])
        kind = self.kind() if kind == "T" else kind
        only = f" FILTER (WHERE {self.expr('boolean', columns, 1)})" if not plain and self.rng.random() < 0.2 else ""
        return self.fill(form, kind, columns, 1) + only, kind

    def group(self, table: str, columns: Columns) -> tuple[str, Columns]:
        keys = self.some(columns, 2) if self.rng.random() < 0.8 else []
        by = self.rng.choice([" GROUP BY {}"] * 3 + [" GROUP BY ROLLUP ({})", " GROUP BY CUBE ({})"]) if keys else ""
        having = self.rng.choice(["", "", " HAVING count(*) > 1"])
        rest = f"FROM {table}{by.format(', '.join(name for name, _ in keys))}{having}"
        return self.select(keys + [self.aggregate(columns) for _ in range(3)], rest)

    def total_order(self, columns: Columns) -> str:
        names = self.rng.sample(list(columns), len(columns))
        return ", ".join(name + self.rng.choice(["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]) for name in names)

    def window(self, table: str, columns: Columns) -> tuple[str, Columns]:
        [(key, _)], [(value, kind)], (call, call_kind) = self.some(columns, 1), self.some(columns, 1), self.aggregate(columns, True)
        by = self.rng.choice(["", f"PARTITION BY {key} "])
        over = f"{by}ORDER BY {self.total_order(columns)}"
        # Rows that tie are equal in each column, so one call that tells them apart gives the same rows in any order.
        exact = self.rng.choice([(f"row_number() OVER ({over})", "int"), (f"lag({value}) OVER ({over})", kind),
                                 (f"{call} OVER ({over} {self.rng.choice(FRAMES)})", call_kind)])
        items = [exact, (f"{self.rng.choice(['rank', 'dense_rank'])}() OVER ({by}ORDER BY {value})", "int")]
        first = self.rng.choice(["", "", f" QUALIFY row_number() OVER ({over}) <= 2"])
        return self.select(items + self.some(columns, 3), f"FROM {table}{first}")

    def combine(self, table: str, columns: Columns) -> tuple[str, Columns]:
        (other, theirs), items = self.query(self.rng.randrange(2)), self.some(columns, 2)
        first, names = self.select(items, f"FROM {table}")
        second, _ = self.select([(self.expr(kind, theirs, 1), kind) for _, kind in items], f"FROM ({other})")
        return f"{first} {self.rng.choice(SET_OPERATORS)} {second}", names

    def subquery(self, table: str, columns: Columns) -> tuple[str, Columns]:
        # Below a correlated subquery, Spark can lose the sort under a LIMIT and then keep the wrong rows.
        if "LIMIT" in table:
            return self.project(table, columns)
        other, theirs = self.query(self.rng.randrange(2))
        rows = f"FROM ({other}) WHERE " + self.rng.choice([self.link(columns, theirs)] * 2 + [self.expr("boolean", theirs, 1)])
        [(value, kind)], (call, call_kind), negated = self.some(theirs, 1), self.aggregate(theirs, True), self.rng.choice(["", "NOT "])
        test = self.rng.choice([f"{negated}EXISTS (SELECT 1 {rows})", f"{self.expr(kind, columns, 0)} {negated}IN (SELECT {value} {rows})"])
        items, name = self.some(columns, 3), self.name()
        return self.rng.choice([
            self.select(items, f"FROM {table} WHERE {test}"),
            self.select(items, f"FROM {table} WHERE {test} OR {self.expr('boolean', columns, 1)}"),
            self.select([*items, (f"(SELECT {call} {rows})", call_kind)], f"FROM {table}"),
            self.select([*items, (name, call_kind)], f"FROM {table}, LATERAL (SELECT {call} AS {name} {rows})"),
            self.select([*items, (value, kind)],
                        f"FROM {table} LEFT JOIN LATERAL (SELECT {value} {rows} ORDER BY {value} DESC LIMIT 2) ON true")])

    def explode(self, table: str, columns: Columns) -> tuple[str, Columns]:
        at, value, outer = self.name(), self.name(), self.rng.choice(["", "OUTER "])
        rest = f"FROM {table} LATERAL VIEW {outer}posexplode({self.expr('array', columns, 1)}) x AS {at}, {value}"
        return self.select([(at, "int"), (value, "int"), *self.some(columns, 3)], rest)

    def top(self, table: str, columns: Columns) -> tuple[str, Columns]:
        limit = f"LIMIT {self.rng.randint(1, 4)}"
        return f"SELECT * FROM (SELECT * FROM {table} ORDER BY {self.total_order(columns)} {limit})", columns

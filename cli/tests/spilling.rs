//! Spilling changes neither the rows nor their order.

mod common;

use common::{run, sparkql};

/// Joins of each kind, over a union and with one key that has a third of the rows, and a window after them.
const JOINS: &str = "
    WITH big AS (SELECT id AS v, if(id % 3 = 0, 7, id) AS k, 'text ' || id AS s FROM range(20000))
    SELECT a.id, f.v, l.s,
      a.id IN (SELECT k FROM big) AS listed, (SELECT v FROM big WHERE big.v = a.id + 1) AS next,
      sum(f.v) OVER (PARTITION BY a.id % 2 ORDER BY f.v ROWS 2000 PRECEDING) AS w
    FROM (SELECT id FROM range(15000) UNION ALL SELECT id FROM range(18000, 40000)) a
    FULL JOIN big f ON a.id = f.k AND f.v % 5 > 0
    LEFT JOIN big l ON 'text ' || (a.id * 2) = l.s
    WHERE NOT EXISTS (SELECT 1 FROM big x WHERE x.k = a.id + 3 AND x.v % 7 < a.id % 5)";

#[test]
fn joins_and_windows_give_the_same_rows_with_little_memory() {
    let flags = ["--format", "json", "--threads", "3", "--memory-limit", "100K"];
    let spilled = sparkql().args(["run", "-e", JOINS]).args(flags).output().unwrap();
    assert!(spilled.status.success(), "{}", String::from_utf8_lossy(&spilled.stderr));
    let rows = run(JOINS);
    assert_eq!(rows.lines().count(), 44_694);
    assert!(spilled.stdout == rows.as_bytes(), "the rows differ");
}

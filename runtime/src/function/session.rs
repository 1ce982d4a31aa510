//! What a row can ask about the run that it is in.

use super::functions;
use crate::{Arena, Worker};

functions!(
    /// A number that is different for each row and grows with the input's order. The numbers have gaps.
    #[sql("monotonically_increasing_id() -> BIGINT")]
    #[example("monotonically_increasing_id() >= 0", "true")]
    #[inline]
    pub fn monotonically_increasing_id(worker: &Worker) -> i64 {
        worker.next_position() as i64
    }

    /// Always 0: to a query, the input is one partition however many threads read it.
    #[sql("spark_partition_id() -> INT")]
    #[example("spark_partition_id()", "0")]
    pub fn spark_partition_id() -> i32 {
        0
    }

    /// The name of the user who runs the query.
    #[sql("current_user() -> STRING")]
    #[sql("session_user() -> STRING")]
    #[sql("user() -> STRING")]
    #[example("current_user() = user()", "true")]
    pub fn current_user<'a>(_run: &Worker, arena: &'a Arena) -> &'a str {
        arena.str(&["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default())
    }
);

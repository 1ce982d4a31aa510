//! Why a file gives no more rows.

use std::{
    cell::Cell,
    error, io,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use arrow_schema::ArrowError;
use sparkql_runtime::Error;

/// Only the [`Scan`](super::Scan) knows which file a part belongs to, so it adds the name.
pub enum Failure {
    /// The bytes cannot be had, or make no sense. The options may say to pass over such a file.
    Unreadable(io::Error),
    /// The file is sound, but does not fit the schema.
    Unfit(Error),
    /// An error that is complete as it is.
    Query(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Unreadable(error)
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Failure {
        match error {
            ArrowError::ParquetError(why) => damaged(why.trim_start_matches("Parquet error: ")),
            error => damaged(error),
        }
    }
}

/// The failure for bytes that are not what the format allows.
pub fn damaged(why: impl Into<Box<dyn error::Error + Send + Sync>>) -> Failure {
    io::Error::new(io::ErrorKind::InvalidData, format!("it is damaged or cut off ({})", why.into())).into()
}

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Runs a library on bytes that may be damaged. Arrow's and Parquet's decoders meet some such bytes with a panic, which
/// here becomes an error and prints nothing. What `decode` was changing must not be used after an error.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static QUIETENED: Once = Once::new();
    QUIETENED.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(damaged("its parts contradict each other")))
}

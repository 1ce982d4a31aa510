//! Queries that go through the connectors, from end to end.

mod bucket;
mod columnar;
mod delta;
mod host;
mod stores;
mod writing;

#[track_caller]
fn assert_fails<T>(outcome: sparkql::Result<T>, condition: &str, words: &str) -> String {
    let Err(error) = outcome else { panic!("it did not fail with {condition}") };
    let message = error.to_string();
    assert!(error.condition() == condition && message.contains(words), "{message}");
    message
}

//! The build script compiles all of `queries/` in one batch, and the test runs them. `cargo insta review` shows changes.

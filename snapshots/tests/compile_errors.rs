//! In the `sparkql` crate's own tests, trybuild would build every connector a second time.

#[test]
fn compile_errors_point_at_the_mistake() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

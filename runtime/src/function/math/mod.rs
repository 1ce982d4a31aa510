//! The mathematical functions.

pub mod integer;
pub mod real;
pub mod round;

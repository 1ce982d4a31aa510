//! The mathematical functions.

pub mod integer;
pub mod random;
pub mod real;
pub mod round;

//! The procedural macros of sparkql.

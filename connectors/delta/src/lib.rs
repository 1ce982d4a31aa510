//! Reads Delta tables for sparkql's queries.

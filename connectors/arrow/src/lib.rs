//! Reads and writes Arrow for sparkql's queries.

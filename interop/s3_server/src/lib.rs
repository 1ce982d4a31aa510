//! An S3 server on the loopback address, for tests.

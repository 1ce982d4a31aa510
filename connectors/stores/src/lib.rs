//! S3, Google Cloud Storage, Azure and HTTPS for sparkql's queries.

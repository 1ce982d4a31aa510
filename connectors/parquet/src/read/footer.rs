//! The metadata at the end of a file.

use std::{io, sync::Arc};

use bytes::Bytes;
use parquet::file::{
    FOOTER_SIZE,
    metadata::{FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy},
};
use sparkql_arrow::read::{Failure, damaged, guarded};
use sparkql_runtime::{
    Error,
    scan::{Contents, File, Files, Opened},
};

use super::{buffers::Buffers, undecodable};

/// This much of the end is read at once. It holds most footers, and all of a small file.
const TAIL: u64 = 128 << 10;

pub(super) struct Footer {
    pub contents: Contents,
    pub metadata: ParquetMetaData,
    /// All the bytes, if they came with the footer.
    pub whole: Option<Bytes>,
    pub buffers: Arc<Buffers>,
}

impl Footer {
    pub fn read(files: &Files, file: &File, with_statistics: bool) -> Result<Footer, Failure> {
        let contents = match files.open(file)? {
            Opened::Contents(contents) => contents,
            Opened::Pipe(mut pipe) => files.save(&mut pipe)?,
        };
        let size = contents.size();
        let tail = Bytes::from(contents.read(size.saturating_sub(TAIL)..size)?);
        let Some((before, Ok(end))) =
            tail.split_last_chunk::<FOOTER_SIZE>().map(|(it, end)| (it, FooterTail::try_new(end)))
        else {
            let why = if size == 0 { "it is empty" } else { "it is not Parquet, or is cut off before its footer" };
            return Err(io::Error::new(io::ErrorKind::InvalidData, why).into());
        };
        if end.is_encrypted_footer() {
            return Err(Failure::Unfit(Error::unsupported("encrypted Parquet")));
        }
        let encoded = match before.len().checked_sub(end.metadata_length()) {
            Some(start) => tail.slice(start..before.len()),
            None => {
                let stop = size - FOOTER_SIZE as u64;
                let start = stop.checked_sub(end.metadata_length() as u64);
                contents.read(start.ok_or_else(|| damaged("its footer is longer than it is"))?..stop)?.into()
            }
        };
        let statistics =
            if with_statistics { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
        let options = ParquetMetaDataOptions::new()
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_column_stats_policy(statistics);
        let decode =
            || ParquetMetaDataReader::decode_metadata_with_options(&encoded, Some(&options)).map_err(undecodable);
        let buffers = Buffers::new(files.context().settings().threads);
        Ok(Footer { metadata: guarded(decode)?, whole: (size <= TAIL).then_some(tail), contents, buffers })
    }
}

//! Reads a column that is not nested as keys into its dictionary, so that only the values of wanted rows are looked up.
//!
//! It declines any other page, and any damage. The library then reads on from the same row, and names what is wrong.

use std::ops::Range;

use arrow_array::ArrayRef;
use bytes::Bytes;
use parquet::{basic::Encoding, column::page::Page};
use sparkql_arrow::read::{BLOCK_ROWS, Decoded};

use super::{pages::Pages, runs::Runs};

pub(super) struct Keys {
    pages: Pages,
    dictionary: ArrayRef,
    is_optional: bool,
    /// The rows that are left of the page.
    rows: Range<usize>,
    /// A 1 for each row that is not null, if the column is optional.
    levels: Runs,
    keys: Runs,
}

pub(super) fn are_keys(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}

impl Keys {
    /// `decode` gives the values of a page of the column.
    pub fn new(mut pages: Pages, is_optional: bool, decode: &dyn Fn(Page) -> Option<ArrayRef>) -> Option<Keys> {
        let Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY, .. } =
            pages.get_next_page().ok()??
        else {
            return None;
        };
        let count = Some(num_values as usize).filter(|count| (1..=buf.len()).contains(count))?;
        let dictionary = decode(as_data(&buf, num_values, is_optional)).filter(|values| values.len() == count)?;
        let nothing = || Runs::new(Bytes::new(), 0);
        Some(Keys { pages, dictionary, is_optional, rows: 0..0, levels: nothing()?, keys: nothing()? })
    }

    /// `rows` come after those that were read before.
    pub fn read(&mut self, rows: Range<usize>) -> Option<Decoded> {
        while self.rows.end <= rows.start {
            let next = self.pages.peek_next_page().ok()??;
            match self.rows.end + next.num_levels? {
                end if end <= rows.start => (_, self.rows) = (self.pages.skip_next_page().ok()?, end..end),
                _ => self.turn_page()?,
            }
        }
        while self.rows.start < rows.start {
            self.take(BLOCK_ROWS.min(rows.start - self.rows.start))?;
        }
        let (mut keys, nulls) = self.take(rows.len())?;
        if !nulls.is_empty() {
            let mut next = 0;
            let spread = nulls.iter().map(|&is_null| {
                let key = keys[next];
                next += usize::from(!is_null);
                key
            });
            keys = spread.collect();
        }
        Some(Decoded::Keyed { dictionary: self.dictionary.clone(), keys, nulls })
    }

    /// A list as long as `count` that starts with the keys of those rows that are not null, and which ones are, if any.
    fn take(&mut self, count: usize) -> Option<(Vec<usize>, Vec<bool>)> {
        let (mut keys, mut nulls, mut done, mut known) = (vec![0; count], Vec::new(), 0, 0);
        while done < count {
            while self.rows.is_empty() {
                self.turn_page()?;
            }
            let rows = self.rows.len().min(count - done);
            let mut present = rows;
            if self.is_optional && !self.levels.pass_repeated(1, rows)? {
                let levels = &mut keys[known..known + rows];
                self.levels.read(levels)?;
                present = levels.iter().sum();
                if present < rows {
                    nulls.resize(count, false);
                    nulls[done..].iter_mut().zip(levels).for_each(|(is_null, level)| *is_null = *level == 0);
                }
            }
            self.keys.read(&mut keys[known..known + present])?;
            (done, known, self.rows.start) = (done + rows, known + present, self.rows.start + rows);
        }
        Some((keys, nulls))
    }

    fn turn_page(&mut self) -> Option<()> {
        let page = self.pages.get_next_page().ok()?.filter(|page| are_keys(page.encoding()))?;
        let bytes = page.buffer();
        let levels = match page {
            Page::DataPage { .. } if !self.is_optional => 0..0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                4..4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize
            }
            Page::DataPageV2 { rep_levels_byte_len: start, def_levels_byte_len: length, .. } => {
                start as usize..start as usize + length as usize
            }
            _ => return None,
        };
        let (&width, keys) = bytes.get(levels.end..)?.split_first().unwrap_or((&0, &[]));
        (self.levels, self.keys) = (Runs::new(bytes.slice(levels), 1)?, Runs::new(bytes.slice_ref(keys), width)?);
        self.rows = self.rows.end..self.rows.end + page.num_values() as usize;
        Some(())
    }
}

/// A page of data that has a dictionary's values.
fn as_data(values: &[u8], count: u32, is_optional: bool) -> Page {
    let mut levels = Vec::new();
    if is_optional {
        // One run of ones, with its header in five bytes.
        levels.extend((0..5).map(|at| ((u64::from(count) * 2) >> (7 * at)) as u8 & 0x7f | u8::from(at < 4) << 7));
        levels.push(1);
    }
    Page::DataPageV2 {
        buf: [&levels, values].concat().into(),
        num_values: count,
        encoding: Encoding::PLAIN,
        num_nulls: 0,
        num_rows: count,
        def_levels_byte_len: levels.len() as u32,
        rep_levels_byte_len: 0,
        is_compressed: false,
        statistics: None,
    }
}

//! Decompresses Snappy, which takes most of the time of a scan.
//!
//! A stream is a list of *literals*, which give bytes, and *copies* of earlier bytes. Each starts with a tag that tells
//! where the next one does, so the processor waits for one load after another. Numbers compress to a few new bytes
//! and then a copy, and this takes both from one load. The `snap` crate needs half as long again for them.

/// How to read the copy that starts with a tag.
#[derive(Clone, Copy)]
struct Form {
    /// The bits of its offset that are in the two bytes after the tag, and those that the tag holds.
    following: u16,
    high: u16,
    /// More than [`LONGEST_COPY`] unless the tag is that of a copy of two or three bytes.
    length: u32,
}

const LONGEST_COPY: usize = 64;

const FORMS: [Form; 256] = {
    let (mut forms, mut tag) = ([Form { following: 0, high: 0, length: u32::MAX }; 256], 0);
    while tag < 256 {
        match tag & 3 {
            1 => forms[tag] = Form { following: 0xff, high: (tag as u16 >> 5) << 8, length: (tag as u32 >> 2 & 7) + 4 },
            2 => forms[tag] = Form { following: 0xffff, high: 0, length: (tag as u32 >> 2) + 1 },
            _ => {}
        }
        tag += 1;
    }
    forms
};

/// The number of bytes that `compressed` stands for, and its stream.
pub(super) fn split(compressed: &[u8]) -> Option<(usize, &[u8])> {
    let mut stream = compressed;
    let length = if compressed.is_empty() { 0 } else { super::runs::varint(&mut stream)? };
    (length / LONGEST_COPY <= stream.len()).then_some((length, stream))
}

/// `None` unless `stream` is sound, and fills `out` exactly.
pub(super) fn decompress(stream: &[u8], out: &mut [u8]) -> Option<()> {
    let (mut read, mut written) = (0, 0);
    while read < stream.len() {
        (read, written) = quickly(stream, out, read, written)?;
        if read < stream.len() {
            (read, written) = one_plainly(stream, out, read, written)?;
        }
    }
    (written == out.len()).then_some(())
}

/// Goes on until it meets something rare, or is near either end. It moves a fixed number of bytes each time, and what
/// comes next overwrites those that are too many.
#[inline(always)]
fn quickly(stream: &[u8], out: &mut [u8], mut read: usize, mut written: usize) -> Option<(usize, usize)> {
    let (Some(last_read), Some(last_written)) = (stream.len().checked_sub(8), out.len().checked_sub(LONGEST_COPY + 4))
    else {
        return Some((read, written));
    };
    while read <= last_read && written <= last_written {
        let mut word = u64::from_le_bytes(*stream[read..].first_chunk()?);
        // A literal of up to four bytes.
        if word & 0b1111_0011 == 0 {
            let (tag, literal) = (usize::from(word as u8), word >> 8);
            let count = tag / 4 + 1;
            (read, word) = (read + 1 + count, word >> 16 >> (tag * 2));
            // A whole number is stored at once, since a load that spans two recent stores must wait for both.
            if let (offset @ 8.., length) = copy_at(word)
                && count + length == 8
                && let Some(since) = out.get_mut(written.wrapping_sub(offset)..written + 8)
            {
                let (earlier, copied) = (u64::from_le_bytes(*since.first_chunk()?), !0xff << (tag * 2));
                *since.last_chunk_mut()? = (earlier & copied | literal & !copied).to_le_bytes();
                (read, written) = (read + 1 + (word & 3) as usize, written + 8);
                continue;
            }
            out[written..written + 4].copy_from_slice(&(literal as u32).to_le_bytes());
            written += count;
        }
        let (offset, length) = copy_at(word);
        let from = written.checked_sub(offset)?;
        if length <= 16 && length <= offset {
            out.copy_within(from..from + 16, written);
        } else if length > LONGEST_COPY {
            break;
        } else if length <= offset {
            out.copy_within(from..from + LONGEST_COPY, written);
        } else if offset == 8 || offset == 4 {
            let (first, last) = (*out[from..].first_chunk::<4>()?, *out[written - 4..].first_chunk::<4>()?);
            out[written..written + LONGEST_COPY].as_chunks_mut().0.as_chunks_mut().0.fill([first, last]);
        } else {
            break;
        }
        (read, written) = (read + 1 + (word & 3) as usize, written + length);
    }
    Some((read, written))
}

/// The offset and the length of the copy that `word` starts with.
#[inline(always)]
fn copy_at(word: u64) -> (usize, usize) {
    let Form { following, high, length } = FORMS[usize::from(word as u8)];
    (usize::from((word >> 8) as u16 & following | high), length as usize)
}

#[inline(always)]
fn one_plainly(stream: &[u8], out: &mut [u8], read: usize, written: usize) -> Option<(usize, usize)> {
    let (&tag, rest) = stream[read..].split_first()?;
    let number = |bytes| Some(rest.get(..bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)));
    let (size, copy) = (usize::from(tag >> 2), FORMS[usize::from(tag)]);
    let (length, offset, bytes) = match tag & 3 {
        0 => {
            let bytes = size.saturating_sub(59);
            let literal = rest.get(bytes..)?.get(..=if bytes == 0 { size } else { number(bytes)? })?;
            out[written..].get_mut(..literal.len())?.copy_from_slice(literal);
            return Some((read + 1 + bytes + literal.len(), written + literal.len()));
        }
        1 => (copy.length as usize, usize::from(copy.high) | number(1)?, 1),
        2 => (size + 1, number(2)?, 2),
        _ => (size + 1, number(4)?, 4),
    };
    let stretch = out.get_mut(written.checked_sub(offset).filter(|_| offset > 0)?..written + length)?;
    // A copy may overlap itself, and then repeats its start.
    let mut filled = offset;
    while filled < stretch.len() {
        let count = filled.min(stretch.len() - filled);
        stretch.copy_within(..count, filled);
        filled += count;
    }
    Some((read + 1 + bytes, written + length))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Records of one width that differ in their first bytes, some of them repeated.
    fn any_bytes(rng: &mut Rng) -> Vec<u8> {
        let (mut bytes, mut record) = (Vec::new(), vec![0; if rng.bool() { 8 } else { rng.usize(1..20) }]);
        let (varying, most) = (rng.usize(..=record.len()), u8::MAX >> rng.u8(..8));
        for _ in 0..rng.usize(..200) {
            record[..varying].fill_with(|| rng.u8(..=most));
            bytes.extend(record.repeat(if rng.u8(..4) == 0 { rng.usize(..12) } else { 1 }));
        }
        bytes
    }

    #[test]
    fn gives_what_the_library_does_for_sound_streams_and_damaged_ones() {
        let rng = &mut Rng::with_seed(5);
        for _ in 0..500 {
            let mut compressed = snap::raw::Encoder::new().compress_vec(&any_bytes(rng)).unwrap();
            for _ in 0..4 {
                let ours = split(&compressed).and_then(|(length, stream)| {
                    let mut out = vec![7; length];
                    decompress(stream, &mut out).map(|()| out)
                });
                assert_eq!(ours, snap::raw::Decoder::new().decompress_vec(&compressed).ok());
                let at = rng.usize(..compressed.len());
                compressed[at] = rng.u8(..) >> u8::from(at < 3);
            }
        }
    }
}

//! Tells which encoding a text has, and turns it into UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::stream::{Stream, buffered, unsupported};

pub(super) fn encoding_named(label: &str) -> Option<&'static Encoding> {
    // Java's names for a few encodings are no labels.
    let label = label.to_ascii_lowercase().replace("latin-1", "latin1").replace("utf-8-sig", "utf-8");
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The encoding of a text that starts so, and the length of its byte-order mark.
pub(super) fn encoding_of(signature: &[u8], unmarked: &'static Encoding) -> io::Result<(&'static Encoding, usize)> {
    match signature {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err(unsupported("the encoding UTF-32")),
        _ => Ok(Encoding::for_bom(signature).unwrap_or((unmarked, 0))),
    }
}

/// Text in another encoding, as UTF-8. What cannot be decoded becomes a byte that no UTF-8 has, so that its record is
/// malformed.
pub(super) struct Transcoded {
    raw: BufReader<Stream>,
    /// `None` after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl Transcoded {
    pub fn new(raw: Stream, encoding: &'static Encoding) -> Transcoded {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        Transcoded { raw: buffered(raw), decoder, decoded: Cursor::default() }
    }
}

impl Read for Transcoded {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder
            && self.decoded.fill_buf()?.is_empty()
        {
            let raw = self.raw.fill_buf()?;
            let (is_last, mut taken, mut filled) = (raw.is_empty(), 0, 0);
            let decoded = self.decoded.get_mut();
            // A byte gives at most three, and the decoder may hold back a few from before.
            decoded.resize(3 * raw.len() + 32, 0);
            loop {
                let (outcome, read, written) =
                    decoder.decode_to_utf8_without_replacement(&raw[taken..], &mut decoded[filled..], is_last);
                (taken, filled) = (taken + read, filled + written);
                let DecoderResult::Malformed(..) = outcome else { break };
                decoded[filled] = 0xff;
                filled += 1;
            }
            decoded.truncate(filled);
            self.decoded.set_position(0);
            self.raw.consume(taken);
            self.decoder.take_if(|_| is_last);
        }
        self.decoded.read(into)
    }
}

//! Cuts Arrow's two kinds of file into messages: a stream by following their lengths, and a file by its footer.

use std::{
    io::{self, BufReader, Cursor, Read},
    ops::Range,
    sync::Arc,
    vec,
};

use arrow_buffer::Buffer;
use arrow_ipc::{convert::try_fb_to_schema, reader::read_footer_length, root_as_footer, root_as_message};
use arrow_schema::SchemaRef;
use sparkql_runtime::scan::{Contents, File, Files, Opened};

use super::{Failure, damaged};

const MAGIC: &[u8] = b"ARROW1";
/// What stands before a length, since Arrow 0.15.
const CONTINUATION: [u8; 4] = [0xff; 4];

pub(super) struct Message {
    header: Vec<u8>,
    pub body: Body,
}

pub(super) enum Body {
    Read(Buffer),
    At(Contents, Range<u64>),
}

pub(super) enum Messages {
    /// All that is in a pipe must be read in turn.
    Piped(Box<dyn Read + Send>),
    /// The offset of the next.
    InOrder(Contents, u64),
    /// The offset of each, with the dictionaries first.
    Listed(Contents, vec::IntoIter<u64>),
}

impl Message {
    pub fn header(&self) -> Result<arrow_ipc::Message<'_>, Failure> {
        root_as_message(&self.header).map_err(|_| damaged("a message has no valid header"))
    }

    pub fn size(&self) -> u64 {
        self.header.len() as u64 + self.header().map_or(0, |header| header.bodyLength() as u64)
    }

    /// The next in `input` and the length of its body, which follows. `None` for the mark at the end.
    fn header_in(input: &mut dyn Read) -> Result<Option<(Vec<u8>, u64)>, Failure> {
        let mut length = CONTINUATION;
        for _ in 0..2 {
            if length == CONTINUATION {
                length.copy_from_slice(&exactly(input, 4)?);
            }
        }
        let header = match u32::from_le_bytes(length) {
            0 => return Ok(None),
            length => exactly(input, length.into())?,
        };
        let message = Message { header, body: Body::Read(Buffer::default()) };
        let body = message.header()?.bodyLength().try_into().map_err(damaged)?;
        Ok(Some((message.header, body)))
    }

    fn at(contents: &Contents, offset: u64) -> Result<Option<(Message, u64)>, Failure> {
        let mut input = BufReader::with_capacity(4096, contents.reader(offset));
        let Some((header, length)) = Message::header_in(&mut input)? else { return Ok(None) };
        let start = input.get_ref().offset() - input.buffer().len() as u64;
        let end = start.checked_add(length).filter(|&end| end <= contents.size()).ok_or_else(cut_off)?;
        Ok(Some((Message { header, body: Body::At(contents.clone(), start..end) }, end)))
    }
}

impl Body {
    pub fn read(&self) -> io::Result<Buffer> {
        match self {
            Body::Read(buffer) => Ok(buffer.clone()),
            Body::At(contents, range) => contents.read(range.clone()).map(Buffer::from),
        }
    }
}

/// A damaged length costs no more memory than the input has bytes.
fn exactly(input: &mut dyn Read, length: u64) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::with_capacity(length.min(16 << 20) as usize);
    if input.take(length).read_to_end(&mut bytes)? as u64 == length { Ok(bytes) } else { Err(cut_off()) }
}

fn cut_off() -> Failure {
    damaged("it is not Arrow, or ends before the mark that ends a stream")
}

impl Messages {
    /// The schema, and the messages that follow it.
    pub fn open(files: &Files, file: &File) -> Result<(SchemaRef, Messages), Failure> {
        let mut messages = match files.open(file)? {
            Opened::Contents(contents) if contents.read(0..contents.size().min(6))? == MAGIC => {
                return Messages::listed(contents);
            }
            Opened::Contents(contents) => Messages::InOrder(contents, 0),
            Opened::Pipe(mut pipe) => {
                let start = exactly(&mut pipe, MAGIC.len() as u64)?;
                let (is_file, mut whole) = (start == MAGIC, Cursor::new(start).chain(pipe));
                if is_file {
                    return Messages::listed(files.save(&mut whole)?);
                }
                Messages::Piped(Box::new(BufReader::new(whole)))
            }
        };
        let first = messages.next()?.ok_or_else(cut_off)?;
        Ok((schema(first.header()?.header_as_schema())?, messages))
    }

    fn listed(contents: Contents) -> Result<(SchemaRef, Messages), Failure> {
        let mut tail = [0; 10];
        let end = contents.size().checked_sub(tail.len() as u64).ok_or_else(|| damaged("it has no footer"))?;
        contents.read_exact_at(&mut tail, end)?;
        let footer = contents.read(end.saturating_sub(read_footer_length(tail)? as u64)..end)?;
        let footer = root_as_footer(&footer).map_err(|_| damaged("it has no valid footer"))?;
        let blocks = [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
        let offsets: Vec<_> = blocks.map(|block| block.offset() as u64).collect();
        Ok((schema(footer.schema())?, Messages::Listed(contents, offsets.into_iter())))
    }

    pub fn next(&mut self) -> Result<Option<Message>, Failure> {
        Ok(match self {
            Messages::Piped(pipe) => match Message::header_in(pipe)? {
                Some((header, length)) => Some(Message { header, body: Body::Read(exactly(pipe, length)?.into()) }),
                None if pipe.read(&mut [0])? > 0 => return Err(more_follows()),
                None => None,
            },
            Messages::InOrder(contents, offset) => match Message::at(contents, *offset)? {
                Some((message, end)) => {
                    *offset = end;
                    Some(message)
                }
                None if contents.size() - *offset > 8 => return Err(more_follows()),
                None => None,
            },
            Messages::Listed(contents, offsets) => match offsets.next() {
                Some(offset) => Some(Message::at(contents, offset)?.ok_or_else(|| damaged("a batch is missing"))?.0),
                None => None,
            },
        })
    }
}

fn more_follows() -> Failure {
    damaged("more follows the mark that ends its stream")
}

fn schema(schema: Option<arrow_ipc::Schema>) -> Result<SchemaRef, Failure> {
    let schema = schema.ok_or_else(|| damaged("it has no schema"))?;
    if !schema.endianness().equals_to_target_endianness() {
        return Err(Failure::Unfit(sparkql_runtime::Error::unsupported("Arrow in another machine's byte order")));
    }
    Ok(Arc::new(try_fb_to_schema(schema)?))
}

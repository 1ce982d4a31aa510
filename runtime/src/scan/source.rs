//! Deals a source's files out to threads, piece by piece.
//!
//! A small file is one piece, and so is a compressed one that has enough others after it. A large file of plain text is
//! cut into ranges that threads read for themselves. Any other is read by one thread at a time, while the rest parse.

use std::{
    io::{Cursor, Read},
    mem,
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use super::{
    Boundary, File, Files, Framing, Mode, Piece, ReadOptions, Role, Table,
    ahead::Upcoming,
    buffer::Buffer,
    compression::{EXPANSION, seems_compressed, text_size},
    cursor::{Cut, Reader},
    decode::{self, Plain, Raw, Text},
    file::unreadable,
    framing::Mark,
    piece::Account,
    share::Divisible,
    tally::Tally,
    task::{self, Part},
};
use crate::{
    Context, Error, Options, Result, Worker,
    exec::{Input, locked},
};

/// A piece numbers its rows with 32 bits, so no larger file is made one piece.
const LARGEST_WHOLE: u64 = 256 << 20;

/// The files of one scan.
pub struct Source<F: Framing> {
    pub framing: F,
    files: Files,
    dealer: Mutex<Dealer<F::Layout>>,
    upcoming: Upcoming,
    /// A pipe is opened ahead, to see whether it is worth any threads.
    opened_ahead: Mutex<Option<Input>>,
    pipe_is_short: bool,
}

/// Turns a piece into rows.
pub type Visit<'a, F> = dyn FnMut(&mut Piece, &<F as Framing>::Layout, &mut <F as Framing>::Scratch) -> Result<()> + 'a;

struct Dealer<L> {
    next_file: usize,
    /// The size of the files from `next_file` on, once the first piece is dealt.
    bytes_left: Option<u64>,
    shared: Option<Shared<L>>,
}

/// A file that is being shared among threads.
enum Shared<L> {
    Ranges { file: usize, layout: Arc<L>, plain: Plain, next: u64, end: u64, last_end: Arc<Handover> },
    Stream { file: usize, layout: Arc<L>, text: Text, buffer: Buffer, next: Mark },
}

/// Where a piece ends, for the piece after it. `None` if its thread failed.
type Handover = OnceLock<Option<Mark>>;

/// Sees to it that no thread waits for ever.
struct Promise(Arc<Handover>);

impl Drop for Promise {
    fn drop(&mut self) {
        self.0.get_or_init(|| None);
    }
}

enum Work<L> {
    Whole,
    /// The lines above a shared file's first record.
    Head(u64),
    Range {
        layout: Arc<L>,
        plain: Plain,
        range: Range<u64>,
        start: Arc<Handover>,
        end: Promise,
    },
    /// Text that is in the thread's buffer already.
    Held(Arc<L>, Cut),
}

/// A file's position, and what is to be done with it.
type Dealt<L> = (usize, Work<L>);

/// What one thread keeps from piece to piece.
struct Hand<'a, 'v, F: Framing> {
    worker: &'a Worker,
    visit: &'a mut Visit<'v, F>,
    buffer: Buffer,
    scratch: F::Scratch,
}

impl<F: Framing> Source<F> {
    /// Finds the files. `options` has `timeZone` set to the session's, unless the user set it or it is UTC.
    pub fn open(context: &Context, table: &Table, options: &Options, framing: F) -> Result<Source<F>> {
        let files = Files::list(context, table, options)?;
        let dealer = Mutex::new(Dealer { next_file: 0, bytes_left: None, shared: None });
        let (upcoming, opened_ahead) = (Upcoming::new(context), Mutex::default());
        let mut source = Source { framing, files, dealer, upcoming, opened_ahead, pipe_is_short: false };
        source.open_ahead()?;
        Ok(source)
    }

    /// Leaves out the files for which `wanted` is false, unopened.
    pub fn keep_files(&mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<()> {
        self.files.keep(wanted)
    }

    pub fn files(&self) -> &[File] {
        self.files.all()
    }

    pub fn divisible(&self) -> Divisible<'_> {
        self.files.divisible(true)
    }

    pub fn options(&self) -> &ReadOptions {
        &self.files.ledger.options
    }

    /// Whether the types of nullable columns that the query does not read must be checked. They need not be where no
    /// row could change and no limit be passed.
    pub fn checks_unread_columns(&self) -> bool {
        let options = self.options();
        options.mode != Mode::Permissive
            || options.max_malformed.or(self.files.context().settings().max_malformed).is_some()
            || [Role::Corrupt, Role::Rescued].iter().any(|&role| self.files.table().wanted(role).is_some())
    }

    /// About how many threads the files can keep busy.
    pub fn pieces(&self) -> usize {
        // Opening a file takes about as long as reading this much of it.
        const OPENING: u64 = 16 << 10;
        let bytes = self.files().iter().map(|file| match text_size(file) {
            Some(size) => size + OPENING,
            None if self.pipe_is_short => 0,
            None => u64::MAX,
        });
        match bytes.fold(0, u64::saturating_add) {
            u64::MAX => usize::MAX,
            bytes => bytes.saturating_sub(OPENING).div_ceil(self.piece_size() as u64).try_into().unwrap_or(usize::MAX),
        }
    }

    /// Gives `visit` this thread's share of the text. It is called with no empty piece.
    pub fn each_piece(&self, worker: &Worker, visit: &mut Visit<F>) -> Result<()> {
        let mut hand = Hand { worker, visit, buffer: Buffer::default(), scratch: F::Scratch::default() };
        loop {
            worker.leave_piece()?;
            let mut dealer = locked(&self.dealer);
            let Some(number) = worker.next_piece()? else { return Ok(()) };
            let dealt = self.deal(&mut dealer, &mut hand);
            drop(dealer);
            let Some((file, work)) = dealt? else { return self.files.end(worker, number) };
            let mut tally = self.files.tally_of(&self.files()[file]);
            self.carry_out(file, work, number, &mut tally, &mut hand)?;
            self.files.ledger.enter(worker, number, Some(tally))?;
        }
    }

    fn piece_size(&self) -> usize {
        self.files.context().settings().piece_size.max(1)
    }

    fn reader<'a>(&'a self, file: &'a File, text: &'a mut Text, buffer: &'a mut Buffer) -> Reader<'a, F> {
        Reader { framing: &self.framing, files: &self.files, file, text, buffer }
    }

    fn open_ahead(&mut self) -> Result<()> {
        let [file @ File { size: None, .. }] = self.files() else { return Ok(()) };
        let failed = |error| unreadable(&file.name, &error);
        let (input, length) = match self.open_input(file).map_err(failed)? {
            Input::File(opened) => {
                let length = opened.metadata().map_err(failed)?.len();
                self.files.context().inputs().expect(length);
                (Input::File(opened), length)
            }
            Input::Stream(mut stream) => {
                let mut start = Vec::new();
                let length = stream.by_ref().take(self.piece_size() as u64).read_to_end(&mut start).map_err(failed)?;
                // A terminal would wait for a second end.
                let rest = if length < self.piece_size() { Box::new(std::io::empty()) } else { stream };
                (Input::Stream(Box::new(Cursor::new(start).chain(rest))), length as u64)
            }
        };
        self.pipe_is_short = length * EXPANSION < self.piece_size() as u64;
        self.opened_ahead = Mutex::new(Some(input));
        Ok(())
    }

    fn open_input(&self, file: &File) -> std::io::Result<Input> {
        if !file.is_stream() {
            return decode::open(file);
        }
        locked(&self.opened_ahead).take().map_or_else(|| self.files.take_stream(file), Ok)
    }

    /// `None` for a file that the options say to pass over.
    fn open_text(&self, position: usize) -> Result<Option<Text>> {
        let (file, context) = (&self.files()[position], self.files.context());
        let raw = match file.object() {
            Some(_) => self.upcoming.take(self.files(), position).map(Raw::Remote),
            None => self.open_input(file).map(Raw::Local),
        };
        match raw.and_then(|raw| decode::text_of(raw, file, self.options().encoding, context)) {
            Ok(text) => Ok(Some(text)),
            Err(error) => self.files.forgive(file, &error).map(|()| None),
        }
    }

    /// The work of the piece that has just been claimed, or `None` if there is none left.
    fn deal(&self, dealer: &mut Dealer<F::Layout>, hand: &mut Hand<F>) -> Result<Option<Dealt<F::Layout>>> {
        if let Some(mut shared) = dealer.shared.take()
            && let Some(dealt) = self.deal_shared(&mut shared, hand)?
        {
            dealer.shared = Some(shared);
            return Ok(Some(dealt));
        }
        let bytes_left = dealer.bytes_left.get_or_insert_with(|| self.files.expect_all());
        let position = dealer.next_file;
        let Some(file) = self.files().get(position) else { return Ok(None) };
        *bytes_left -= file.size.unwrap_or(0);
        dealer.next_file += 1;
        let is_whole = file.size.is_some_and(|size| match seems_compressed(file) {
            true => size <= LARGEST_WHOLE && size <= (2 * *bytes_left).max(self.piece_size() as u64 / EXPANSION),
            false => size <= self.piece_size() as u64,
        });
        if is_whole && task::part().is_none() {
            return Ok(Some((position, Work::Whole)));
        }
        let (shared, lines) = self.share(position)?.unzip();
        dealer.shared = shared;
        Ok(Some((position, Work::Head(lines.unwrap_or(0)))))
    }

    /// Opens a file for all threads, and counts the lines above its first record.
    fn share(&self, file: usize) -> Result<Option<(Shared<F::Layout>, u64)>> {
        let (part, mut buffer) = (task::part().unwrap_or(Part::WHOLE), Buffer::default());
        let Some(mut text) = self.open_text(file)? else { return Ok(task::pass_over()) };
        // A file that turns out not to be plain text is all for the task that has its start.
        let is_plain = matches!(text, Text::Plain(_));
        let mut reader = self.reader(&self.files()[file], &mut text, &mut buffer);
        let opened = if is_plain || part.from == 0 { reader.open()? } else { None };
        let Some((layout, mut start, mut lines)) = opened else { return Ok(task::pass_over()) };
        if part.from > 0 {
            let found = part.start.map_or_else(|| reader.find(&layout, start, part.from), |known| Ok(Some(known)))?;
            let Some(found) = found else { return Ok(None) };
            (start, lines) = (found, 0);
            task::begin_at(start);
        }
        let layout = Arc::new(layout);
        let shared = match text {
            Text::Plain(plain) => {
                let (end, last_end) = (plain.length.min(part.to), Arc::new(Some(start).into()));
                Shared::Ranges { file, layout, plain, next: start.offset, end, last_end }
            }
            text => {
                task::end_at(Mark::END);
                Shared::Stream { file, layout, text, buffer, next: start }
            }
        };
        Ok(Some((shared, lines)))
    }

    fn deal_shared(&self, shared: &mut Shared<F::Layout>, hand: &mut Hand<F>) -> Result<Option<Dealt<F::Layout>>> {
        Ok(Some(match shared {
            Shared::Ranges { file, layout, plain, next, end, last_end } => {
                let is_abandoned = matches!(last_end.get(), Some(Some(Mark { state: Boundary::LAST, .. })));
                if *next >= *end || is_abandoned {
                    self.files.advance(end.saturating_sub(*next));
                    last_end.get().into_iter().flatten().for_each(|&mark| task::end_at(mark));
                    return Ok(None);
                }
                let range = *next..(*end).min(*next + self.piece_size() as u64);
                *next = range.end;
                let start = mem::take(last_end);
                let (layout, plain, end) = (layout.clone(), plain.clone(), Promise(last_end.clone()));
                (*file, Work::Range { layout, plain, range, start, end })
            }
            Shared::Stream { file, layout, text, buffer, next } => {
                let mut reader = self.reader(&self.files()[*file], text, buffer);
                let Some(cut) = reader.next(layout, &mut hand.scratch, *next, self.piece_size())? else {
                    return Ok(None);
                };
                hand.buffer.take(buffer, cut.start.offset..cut.end.offset);
                *next = cut.end;
                (*file, Work::Held(layout.clone(), cut))
            }
        }))
    }

    fn carry_out(
        &self,
        position: usize,
        work: Work<F::Layout>,
        number: u64,
        tally: &mut Tally,
        hand: &mut Hand<F>,
    ) -> Result<()> {
        let (file, Hand { worker, visit, buffer, scratch }) = (&self.files()[position], hand);
        let mut read = |cut: Cut, layout: &F::Layout, buffer: &Buffer, scratch: &mut F::Scratch, tally: &mut Tally| {
            let mut piece = Piece {
                text: cut.text(buffer),
                state: cut.start.state,
                is_last: cut.end.state == Boundary::LAST,
                file,
                start: cut.start.offset,
                line_break: self.framing.line_break(layout),
                account: Account { ledger: &self.files.ledger, worker, number, tally },
                known: (0, 0),
            };
            visit(&mut piece, layout, scratch)?;
            if cut.is_truncated {
                return Err(piece.locate(self.options().too_long(), piece.text.len()));
            }
            piece.account.tally.lines += piece.line_at(piece.text.len()) - 1;
            Ok(())
        };
        match work {
            Work::Head(lines) => tally.lines = lines,
            Work::Held(layout, cut) => read(cut, &layout, buffer, scratch, tally)?,
            Work::Range { layout, plain, range, start, end } => {
                let mut text = Text::Plain(plain);
                let mut reader = self.reader(file, &mut text, buffer);
                let guessed = reader.guess(&layout, scratch, range.clone(), start.get().copied().flatten())?;
                let start = start.wait().ok_or_else(Error::cancelled)?;
                let cut = match guessed {
                    Some(cut) if cut.start == start => Some(cut),
                    _ if start.offset >= range.end => None,
                    _ => reader.next(&layout, scratch, start, (range.end - start.offset) as usize)?,
                };
                end.0.get_or_init(|| Some(cut.map_or(start, |cut| cut.end)));
                self.files.advance(range.end - range.start);
                cut.map_or(Ok(()), |cut| read(cut, &layout, buffer, scratch, tally))?;
            }
            Work::Whole => {
                let Some(mut text) = self.open_text(position)? else { return Ok(()) };
                let mut reader = self.reader(file, &mut text, buffer);
                let Some((layout, mut next, lines)) = reader.open()? else { return Ok(()) };
                tally.lines = lines;
                while let Some(cut) = reader.next(&layout, scratch, next, self.piece_size())? {
                    read(cut, &layout, reader.buffer, scratch, tally)?;
                    if !worker.wants_more()? {
                        break;
                    }
                    next = cut.end;
                }
                if let Text::Plain(plain) = text {
                    self.files.advance(plain.length);
                }
            }
        }
        Ok(())
    }
}

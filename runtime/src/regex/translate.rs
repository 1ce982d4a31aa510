//! From Java's syntax to Rust's. Flags are applied here, so the pattern that comes out means the same to each engine.

use std::{fmt::Write, mem};

pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const WORD: &str = "0-9A-Za-z_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// No look-around: `$` is the very end, and the result is of no use if it says that it `backtracks`.
    Automaton,
    Backtracking,
}

#[derive(Default)]
pub(super) struct Translation {
    pub pattern: String,
    /// The one text that the pattern matches, if it is that simple.
    pub literal: Option<String>,
    pub backtracks: bool,
    pub has_end: bool,
    pub names: Vec<Option<String>>,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    multi_line: bool,
    dot_all: bool,
    unix_lines: bool,
    comments: bool,
}

/// What a backslash and the text after it stand for, inside a class or outside.
enum Escape {
    Char(char),
    Class(String),
}

type Outcome<T = ()> = Result<T, String>;

struct Translator<'a> {
    rest: &'a str,
    target: Target,
    flags: Flags,
    /// For each open group: where it starts in the output, and the flags around it.
    open: Vec<(usize, Flags)>,
    /// Where the last thing that can be repeated starts in the output.
    atom: Option<usize>,
    made: Translation,
}

pub(super) fn translate(source: &str, target: Target) -> Outcome<Translation> {
    let made = Translation { literal: (!source.is_empty()).then(String::new), ..Translation::default() };
    let mut translator = Translator { rest: source, target, flags: Flags::default(), open: vec![], atom: None, made };
    while let Some(next) = translator.next_outside_comments() {
        translator.step(next)?;
    }
    if translator.open.is_empty() { Ok(translator.made) } else { Err("a group is not closed".into()) }
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn next_outside_comments(&mut self) -> Option<char> {
        loop {
            match self.next()? {
                '#' if self.flags.comments => drop(self.until("\n")),
                space if self.flags.comments && space.is_ascii_whitespace() => {}
                next => return Some(next),
            }
        }
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    /// The text up to `end`, which is passed over, or else all that is left.
    fn until(&mut self, end: &str) -> &'a str {
        let before;
        (before, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        before
    }

    fn emit(&mut self, atom: &str) {
        self.atom = Some(self.made.pattern.len());
        self.made.pattern.push_str(atom);
        self.made.literal = None;
    }

    fn emit_backtracking(&mut self, atom: &str) {
        self.made.backtracks = true;
        self.emit(atom);
    }

    fn emit_class(&mut self, class: &str) {
        let folds = self.flags.ignore_case && self.flags.unicode_case;
        self.emit(&if folds { format!("(?i:{class})") } else { class.to_owned() });
    }

    fn emit_char(&mut self, char: char) {
        if self.flags.ignore_case {
            return self.emit_class(&format!("[{}]", self.range(char, char)));
        }
        let literal = self.made.literal.take();
        self.emit(&spelled(char));
        self.made.literal = literal.map(|literal| literal + char.encode_utf8(&mut [0; 4]));
    }

    fn line_end(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_END }
    }

    fn step(&mut self, next: char) -> Outcome {
        let line_end = self.line_end();
        match next {
            '\\' => self.backslash()?,
            '[' => self.class(0).map(|class| self.emit_class(&class))?,
            '(' => self.open_group()?,
            ')' => {
                let (start, flags) = self.open.pop().ok_or("a ) has no ( before it")?;
                self.emit(")");
                (self.atom, self.flags) = (Some(start), flags);
            }
            '|' => {
                self.emit("|");
                self.atom = None;
            }
            '*' | '+' | '?' => self.repeat(&next.to_string())?,
            '{' => {
                let closed = self.rest.contains('}');
                let counts = self.until("}");
                if !closed || !counts.starts_with(|first: char| first.is_ascii_digit()) {
                    return Err("a { must start a count, or have a backslash before it".into());
                }
                self.repeat(&format!("{{{counts}}}"))?;
            }
            '.' if self.flags.dot_all => self.emit("(?s:.)"),
            '.' => self.emit(&format!("[^{line_end}]")),
            '^' if self.flags.multi_line => {
                self.emit_backtracking(&format!(r"(?:(?<![^{line_end}])(?!(?<=\r)\n)(?!\z))"));
            }
            '^' => self.emit(r"\A"),
            '$' if self.flags.multi_line => self.emit_backtracking(&format!(r"(?:(?![^{line_end}])(?!(?<=\r)\n))")),
            '$' => self.end(),
            _ => self.emit_char(next),
        }
        Ok(())
    }

    fn end(&mut self) {
        self.made.has_end = true;
        match self.target {
            Target::Automaton => self.emit(r"\z"),
            Target::Backtracking if self.flags.unix_lines => self.emit(r"(?=\n?\z)"),
            Target::Backtracking => self.emit(&format!(r"(?:(?=(?:\r\n|[{LINE_END}])?\z)(?!(?<=\r)\n))")),
        }
    }

    fn repeat(&mut self, count: &str) -> Outcome {
        let start = self.atom.ok_or_else(|| format!("{count} has nothing before it to repeat"))?;
        self.emit(count);
        self.atom = None;
        if self.eat("?") {
            self.made.pattern.push('?');
        } else if self.eat("+") {
            self.made.pattern.insert_str(start, "(?>");
            self.made.pattern.push(')');
            self.made.backtracks = true;
        }
        Ok(())
    }

    fn open_group(&mut self) -> Outcome {
        let around = (self.made.pattern.len(), self.flags);
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_backtracking(&format!("({kind}"));
        } else if self.eat("?<") {
            let name = self.until(">");
            if !name.starts_with(char::is_alphabetic) || !name.chars().all(|char| char.is_ascii_alphanumeric()) {
                return Err("a group's name has only letters and digits".into());
            }
            self.made.names.push(Some(name.to_owned()));
            self.emit("(");
        } else if self.eat("?") {
            if self.set_flags()? == ')' {
                (self.atom, self.made.literal) = (None, None);
                return Ok(());
            }
            self.emit("(?:");
        } else {
            self.made.names.push(None);
            self.emit("(");
        }
        self.open.push(around);
        self.atom = None;
        Ok(())
    }

    /// Returns the `:` or `)` that ends the flags.
    fn set_flags(&mut self) -> Outcome<char> {
        let mut on = true;
        loop {
            match self.next().ok_or("a group is not closed")? {
                end @ (':' | ')') => return Ok(end),
                '-' => on = false,
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                'm' => self.flags.multi_line = on,
                's' => self.flags.dot_all = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                other => return Err(format!("{other} is not a flag")),
            }
        }
    }

    fn backslash(&mut self) -> Outcome {
        match self.next().ok_or("it ends with a backslash")? {
            'Q' => self.until(r"\E").chars().for_each(|char| self.emit_char(char)),
            'A' => self.emit(r"\A"),
            'z' => self.emit(r"\z"),
            'Z' => self.end(),
            'G' => self.emit_backtracking(r"\G"),
            'R' => self.emit(&format!(r"(?:\r\n|[\x0b\x0c{LINE_END}])")),
            // Up to Java 18, any letter is part of a word here, though not for `\w`.
            letter @ ('b' | 'B') => self.emit(&format!(r"\{letter}")),
            'k' if self.eat("<") => {
                let name = self.until(">");
                let at = self.made.names.iter().position(|each| each.as_deref() == Some(name));
                self.back_reference(at.ok_or_else(|| format!("no group is named {name}"))? + 1);
            }
            digit @ '1'..='9' => {
                let mut group = digit as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|next| next.to_digit(10))
                    && group * 10 + digit as usize <= self.made.names.len()
                {
                    group = group * 10 + digit as usize;
                    self.next();
                }
                self.back_reference(group);
            }
            other => match self.escape(other)? {
                Escape::Char(char) => self.emit_char(char),
                Escape::Class(class) => self.emit(&class),
            },
        }
        Ok(())
    }

    fn back_reference(&mut self, group: usize) {
        if group > self.made.names.len() {
            return self.emit(r"[^\s\S]");
        }
        self.emit_backtracking(&format!(r"(?{}:\{group})", if self.flags.ignore_case { "i" } else { "" }));
    }

    fn escape(&mut self, letter: char) -> Outcome<Escape> {
        let class = |members: &str| Escape::Class(format!("[{}{members}]", if letter < 'a' { "^" } else { "" }));
        Ok(match letter {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if self.flags.unicode_classes => Escape::Class(format!(r"\{letter}")),
            'd' | 'D' => class("0-9"),
            'w' | 'W' => class(WORD),
            's' | 'S' => class(r"\x20\t-\r"),
            'h' | 'H' => class(r"\t\x{180e}\p{Zs}"),
            'v' | 'V' => class(&format!(r"\x0b\x0c{LINE_END}")),
            'p' | 'P' if self.eat("{") => class(&property(self.until("}"))),
            'p' | 'P' => class(&property(&self.next().map(String::from).unwrap_or_default())),
            't' => Escape::Char('\t'),
            'n' => Escape::Char('\n'),
            'r' => Escape::Char('\r'),
            'f' => Escape::Char('\x0c'),
            'a' => Escape::Char('\x07'),
            'e' => Escape::Char('\x1b'),
            'c' => Escape::Char(char::from(self.next().ok_or(r"it ends with \c")? as u8 ^ 64)),
            '0' | 'x' | 'u' => {
                let code = self.code(letter).and_then(char::from_u32);
                Escape::Char(code.ok_or_else(|| format!(r"\{letter} is not followed by a character's code"))?)
            }
            _ if letter.is_ascii_alphanumeric() => return Err(format!(r"\{letter} is not supported")),
            _ => Escape::Char(letter),
        })
    }

    fn code(&mut self, letter: char) -> Option<u32> {
        let (length, radix) = match letter {
            'x' if self.eat("{") => return u32::from_str_radix(self.until("}"), 16).ok(),
            'x' => (2, 16),
            'u' => (4, 16),
            _ => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                (self.rest.chars().take(most).take_while(|char| char.is_digit(8)).count(), 8)
            }
        };
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(length)?;
        let code = u32::from_str_radix(digits, radix).ok()?;
        if (0xd800..0xdc00).contains(&code) && self.eat(r"\u") {
            let low = u32::from_str_radix(self.rest.get(..4)?, 16).ok()?.checked_sub(0xdc00)?;
            self.rest = &self.rest[4..];
            return Some(0x10000 + ((code - 0xd800) << 10) + low);
        }
        Some(code)
    }

    /// Reads a class, after its `[`.
    fn class(&mut self, depth: usize) -> Outcome<String> {
        if depth > 100 {
            return Err("its classes are nested too deep".into());
        }
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut first = true;
        loop {
            let next = self.next_outside_comments().ok_or("a [ is not closed")?;
            match (next, mem::take(&mut first)) {
                (']', false) => return Ok(class + "]"),
                ('[', _) => class += &self.class(depth + 1)?,
                ('&', false) if self.eat("&") => class += "&&",
                ('\\', _) if self.eat("Q") => {
                    class.extend(self.until(r"\E").chars().map(|char| self.range(char, char)))
                }
                _ => match self.member(next)? {
                    Escape::Class(inner) => class += &inner,
                    Escape::Char(low)
                        if !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-") =>
                    {
                        match self.next().map(|next| self.member(next)).transpose()? {
                            Some(Escape::Char(high)) if low <= high => class += &self.range(low, high),
                            _ => return Err(format!("the range from {low} has no proper end")),
                        }
                    }
                    Escape::Char(char) => class += &self.range(char, char),
                },
            }
        }
    }

    fn member(&mut self, first: char) -> Outcome<Escape> {
        match first {
            '\\' => self.next().ok_or("a [ is not closed".into()).and_then(|letter| self.escape(letter)),
            _ => Ok(Escape::Char(first)),
        }
    }

    /// A range inside a class, with the other case of its ASCII letters if case is ignored.
    fn range(&self, low: char, high: char) -> String {
        let mut members = format!("{}-{}", spelled(low), spelled(high));
        for (first, last) in [('a', 'z'), ('A', 'Z')] {
            let (low, high) = (low.max(first), high.min(last));
            if self.flags.ignore_case && low <= high {
                let _ = write!(members, "{}-{}", char::from(low as u8 ^ 32), char::from(high as u8 ^ 32));
            }
        }
        members
    }
}

fn spelled(char: char) -> String {
    if char.is_ascii_alphanumeric() { char.into() } else { format!(r"\x{{{:x}}}", u32::from(char)) }
}

/// The members of `\p{name}`.
fn property(name: &str) -> String {
    const POSIX: &str = "Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space";
    if POSIX.split(' ').any(|posix| posix == name) {
        return format!("[:{}:]", name.to_lowercase());
    }
    let members = match name {
        "javaLowerCase" => r"\p{Lowercase}",
        "javaUpperCase" => r"\p{Uppercase}",
        "javaWhitespace" => r"\t-\r\x1c-\x1f[\p{Z}--[\x{a0}\x{2007}\x{202f}]]",
        "javaDigit" | "IsDigit" => r"\p{Nd}",
        "javaLetter" => r"\p{L}",
        "javaLetterOrDigit" => r"\p{L}\p{Nd}",
        "IsAlnum" => r"\p{Alphabetic}\p{Nd}",
        "InBasicLatin" => r"\x00-\x7f",
        "InCombiningDiacriticalMarks" => r"\x{300}-\x{36f}",
        "InGreek" => r"\x{370}-\x{3ff}",
        "InCyrillic" => r"\x{400}-\x{4ff}",
        "InHiragana" => r"\x{3040}-\x{309f}",
        "InKatakana" => r"\x{30a0}-\x{30ff}",
        "InCJKUnifiedIdeographs" => r"\x{4e00}-\x{9fff}",
        _ => return format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name)),
    };
    members.to_owned()
}

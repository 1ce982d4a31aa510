//! Reading a short text from left to right.

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// The text without the spaces and control characters around it.
    pub fn trimmed(text: &'a [u8]) -> Self {
        let matters = |byte: &u8| *byte > b' ' && *byte != 0x7f;
        let end = text.iter().rposition(matters).map_or(0, |last| last + 1);
        Cursor(&text[text.iter().position(matters).unwrap_or(0)..end])
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count);
        taken
    }

    pub fn count(self, test: impl Fn(&u8) -> bool) -> usize {
        self.0.iter().take_while(|byte| test(byte)).count()
    }

    pub fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.count(test))
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.first() == Some(&byte);
        self.take(found.into());
        found
    }

    /// Passes over `word`, in any letter case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.take(if found { word.len() } else { 0 });
        found
    }

    pub fn eat_spaces(&mut self) -> bool {
        !self.take_while(|&byte| byte <= b' ').is_empty()
    }

    /// 1 or -1, if a sign is next.
    pub fn sign(&mut self) -> Option<i32> {
        if self.eat(b'-') { Some(-1) } else { self.eat(b'+').then_some(1) }
    }

    /// The number in the next `least` to `most` digits. `most` is at most 9.
    pub fn number(&mut self, least: usize, most: usize) -> Option<u32> {
        let digits = self.count(u8::is_ascii_digit).min(most);
        (digits >= least).then(|| self.take(digits).iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
    }

    /// The microseconds in up to `most` digits after a point. Finer digits are dropped.
    pub fn fraction(&mut self, most: usize) -> u32 {
        let digits = self.take(self.count(u8::is_ascii_digit).min(most));
        (0..6).fold(0, |sum, place| sum * 10 + digits.get(place).map_or(0, |digit| u32::from(digit - b'0')))
    }
}

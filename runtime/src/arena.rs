//! Memory for the values that a record gives rise to.

use std::cell::Cell;

use bumpalo::Bump;

use crate::{Result, Value};

/// Each thread of a pipeline has one arena, and empties it between records. So values own nothing, and generated code
/// has nothing to drop.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    spare_text: Cell<String>,
    spare_bytes: Cell<Vec<u8>>,
}

impl Arena {
    pub fn new() -> Arena {
        Arena::default()
    }

    #[inline]
    pub fn reset(&mut self) {
        self.bump.reset();
    }

    #[inline]
    pub fn str(&self, text: &str) -> &str {
        self.bump.alloc_str(text)
    }

    /// A copy to change in place.
    #[inline]
    pub fn str_mut(&self, text: &str) -> &mut str {
        self.bump.alloc_str(text)
    }

    #[inline]
    pub fn slice<T: Copy>(&self, items: &[T]) -> &mut [T] {
        self.bump.alloc_slice_copy(items)
    }

    #[inline]
    pub fn filled<T: Copy>(&self, count: usize, item: T) -> &mut [T] {
        self.bump.alloc_slice_fill_copy(count, item)
    }

    /// As [`collect`](Self::collect), with no check for room at each item.
    #[inline]
    pub fn exactly<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> &mut [T] {
        self.bump.alloc_slice_fill_iter(items)
    }

    #[inline]
    pub fn one<T: Copy>(&self, item: T) -> &T {
        self.bump.alloc(item)
    }

    #[inline]
    pub fn list<'a>(&'a self, values: &[Value<'a>]) -> &'a [Value<'a>] {
        self.slice(values)
    }

    /// The lists, end to end.
    pub fn joined<'a>(&'a self, lists: &[&[Value<'a>]]) -> &'a [Value<'a>] {
        let mut all = self.vec(lists.iter().map(|list| list.len()).sum());
        lists.iter().for_each(|list| all.extend_from_slice_copy(list));
        all.into_bump_slice()
    }

    /// The text that `write` writes.
    #[inline]
    pub fn text(&self, write: impl FnOnce(&mut String)) -> &str {
        let mut text = self.spare_text.take();
        text.clear();
        write(&mut text);
        let kept = self.str(&text);
        self.spare_text.set(text);
        kept
    }

    #[inline]
    pub fn try_text(&self, write: impl FnOnce(&mut String) -> Result<()>) -> Result<&str> {
        let mut outcome = Ok(());
        let text = self.text(|text| outcome = write(text));
        outcome.map(|()| text)
    }

    /// The bytes that `write` writes.
    #[inline]
    pub fn bytes(&self, write: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
        let mut bytes = self.spare_bytes.take();
        bytes.clear();
        write(&mut bytes);
        let kept = self.slice(&bytes);
        self.spare_bytes.set(bytes);
        kept
    }

    /// A list to grow. `into_bump_slice` ends it.
    #[inline]
    pub fn vec<T: Copy>(&self, capacity: usize) -> bumpalo::collections::Vec<'_, T> {
        bumpalo::collections::Vec::with_capacity_in(capacity, &self.bump)
    }

    pub fn collect<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &mut [T] {
        bumpalo::collections::Vec::from_iter_in(items, &self.bump).into_bump_slice_mut()
    }

    pub fn try_collect<T: Copy>(&self, items: impl IntoIterator<Item = Result<T>>) -> Result<&mut [T]> {
        let items = items.into_iter();
        let mut kept = self.vec(items.size_hint().0);
        for item in items {
            kept.push(item?);
        }
        Ok(kept.into_bump_slice_mut())
    }
}

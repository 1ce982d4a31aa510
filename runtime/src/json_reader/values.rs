//! Walks a file value by value, through the commas and brackets of the arrays at its top.

use super::CHUNK;
use crate::{
    json::{self, Cause, Dialect, Fault, Index, Indexed, Kind, Node},
    scan::Boundary,
};

/// What may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    /// After a comma, or at an element.
    Element,
    FirstElement,
    AfterElement,
}

pub(super) enum Step {
    /// A value starts here.
    Value,
    End,
    /// The offset counts from where the walk stands.
    Broken(Fault),
}

pub(super) struct Walk<'t> {
    text: &'t [u8],
    pub at: usize,
    place: Place,
    dialect: Dialect,
    opens_arrays: bool,
    /// Before this offset the kernels are not tried again, since they took little of their last chunk.
    plain_until: usize,
}

impl<'t> Walk<'t> {
    /// `state` is that of a boundary, which is always at the start of a value.
    pub fn new(text: &'t [u8], state: u8, dialect: Dialect, opens_arrays: bool) -> Walk<'t> {
        let place = if state == 0 { Place::Top } else { Place::Element };
        Walk { text, at: 0, place, dialect, opens_arrays, plain_until: 0 }
    }

    pub fn state(&self) -> u8 {
        (self.place != Place::Top).into()
    }

    pub fn is_in_array(&self) -> bool {
        self.place != Place::Top
    }

    /// Goes to the start of the next record.
    pub fn step(&mut self) -> Step {
        loop {
            self.at += json::blank_length(&self.text[self.at..], self.dialect);
            self.place = match (self.place, self.text.get(self.at)) {
                (_, None) => return Step::End,
                (Place::Top, Some(b'[')) if self.opens_arrays => Place::FirstElement,
                (Place::FirstElement | Place::AfterElement, Some(b']')) => Place::Top,
                (Place::AfterElement, Some(b',')) => Place::Element,
                (Place::AfterElement, _) => {
                    return Step::Broken(Fault { cause: Cause::Expected("',' or ']'"), offset: 0 });
                }
                _ => return Step::Value,
            };
            self.at += 1;
        }
    }

    /// Passes the value that the walk stands at.
    pub fn pass(&mut self, length: usize) {
        self.at += length;
        if self.is_in_array() {
            self.place = Place::AfterElement;
        }
    }

    /// Runs the kernels over some text from the value that the walk stands at, unless they are unlikely to take it.
    pub fn index<'a>(&mut self, index: &'a mut Index) -> Option<Indexed<'a>>
    where
        't: 'a,
    {
        if self.at < self.plain_until {
            return None;
        }
        self.plain_until = self.at + CHUNK / 4;
        Some(index.document(super::valid_prefix(&self.text[self.at..self.text.len().min(self.at + CHUNK)])))
    }

    /// The records that the kernels accept, from the start of their chunk.
    pub fn accepted<'a>(&self, indexed: &'a Indexed<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let takes_arrays = self.is_in_array() || !self.opens_arrays;
        indexed.containers(self.is_in_array()).take_while(move |value| takes_arrays || value.kind() == Kind::Object)
    }

    /// See [`Framing::cut`](crate::scan::Framing::cut). After a syntax error, the rest of the file is one record.
    pub fn cut(mut self, index: &mut Index, wanted: usize, is_last: bool) -> Option<Boundary> {
        loop {
            match self.step() {
                Step::Value if self.at >= wanted => return Some(Boundary { offset: self.at, state: self.state() }),
                Step::Value => {}
                Step::End => return None,
                Step::Broken(_) => break,
            }
            let before = wanted - self.at;
            let accepted = self.index(index).and_then(|indexed| {
                self.accepted(&indexed).map(Node::span).take_while(|span| span.start < before).last()
            });
            match accepted.map_or_else(|| json::value_end(&self.text[self.at..], self.dialect), |span| Ok(span.end)) {
                Ok(length) => self.pass(length),
                Err(_) => break,
            }
        }
        is_last.then_some(Boundary { offset: self.text.len(), state: Boundary::LAST })
    }
}

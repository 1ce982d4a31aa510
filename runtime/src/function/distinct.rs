//! The set behind the functions that compare elements or keys.

use std::collections::HashMap;

use bumpalo::collections::Vec;
use foldhash::fast::RandomState;

use crate::{Arena, List, Value};

/// Values without repeats, in the order they came. A few are searched one by one, which allocates nothing; more are
/// hashed.
pub struct Distinct<'a> {
    values: Vec<'a, Value<'a>>,
    positions: HashMap<Value<'a>, usize, RandomState>,
}

const FEW: usize = 16;

impl<'a> Distinct<'a> {
    pub fn of(values: impl IntoIterator<Item = Value<'a>>, arena: &'a Arena) -> Self {
        let values = values.into_iter();
        let mut set = Distinct { values: arena.vec(values.size_hint().0.min(FEW)), positions: HashMap::default() };
        for value in values {
            set.insert(value);
        }
        set
    }

    pub fn position(&self, value: &Value<'a>) -> Option<usize> {
        if self.values.len() <= FEW {
            self.values.iter().position(|known| known == value)
        } else {
            self.positions.get(value).copied()
        }
    }

    pub fn contains(&self, value: &Value<'a>) -> bool {
        self.position(value).is_some()
    }

    /// Whether the value was new.
    pub fn insert(&mut self, value: Value<'a>) -> bool {
        if self.contains(&value) {
            return false;
        }
        self.values.push(value);
        if self.values.len() > FEW {
            let hashed = self.positions.len();
            self.positions.extend(self.values[hashed..].iter().copied().zip(hashed..));
        }
        true
    }

    pub fn into_list(self) -> List<'a> {
        self.values.into_bump_slice()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn it_keeps_the_first_of_each_value() {
        check(200, |rng| {
            let values: std::vec::Vec<_> = (0..rng.usize(..80)).map(|_| Value::I32(rng.i32(0..40))).collect();
            let firsts = values.iter().enumerate().filter(|&(at, value)| !values[..at].contains(value));
            let arena = Arena::new();
            let set = Distinct::of(values.iter().copied(), &arena);
            assert!(firsts.enumerate().all(|(position, (_, value))| set.position(value) == Some(position)));
        });
    }
}

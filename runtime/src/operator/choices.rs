//! Finds a value among constants, with no branch for each.

use super::index::KeyIndex;
use crate::row::{Key, KeyPart};

/// Numbers distinct constants: 0, 1, 2 and so on.
pub struct Choices {
    index: KeyIndex,
}

impl Choices {
    pub fn new<'a>(constants: &[impl KeyPart<'a>]) -> Choices {
        let (mut index, mut key) = (KeyIndex::new(), Key::default());
        for &constant in constants {
            key.clear();
            key.put(constant);
            index.add(key.hash(), key.words());
        }
        Choices { index }
    }

    /// The number of `value`. `scratch` is any key that is not in use.
    #[inline(always)]
    pub fn find<'a>(&self, value: impl KeyPart<'a>, scratch: &mut Key) -> Option<usize> {
        if let Some(word) = Key::word(value) {
            return self.index.find(scratch.hash_of(&[word]), &[word]);
        }
        scratch.clear();
        scratch.put(value);
        self.index.find(scratch.hash(), scratch.words())
    }
}

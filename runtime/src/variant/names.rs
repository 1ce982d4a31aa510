//! Finds many members of an object in one pass.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::Variant;
use crate::{
    Arena, List, Result, Value,
    function::Prepare,
    json::{self, Key},
};

/// Distinct names, each with its position.
pub struct Names(HashMap<String, usize, RandomState>);

impl Names {
    /// The text that `names` are prepared from: a JSON array.
    pub fn spell(names: &[String]) -> String {
        let mut text = String::from("[");
        for (position, name) in names.iter().enumerate() {
            text.extend((position > 0).then_some(','));
            json::write_string(&mut text, name);
        }
        text + "]"
    }

    /// For each name, what [`Variant::field`] gives.
    pub fn find<'a>(&self, object: Variant<'a>, arena: &'a Arena) -> List<'a> {
        let values = arena.collect(std::iter::repeat_n(Value::Null, self.0.len()));
        let Some(node) = object.json() else {
            self.0
                .iter()
                .for_each(|(name, &position)| values[position] = Value::or_null(object.field(&Key::new(name))));
            return values;
        };
        for (key, value) in node.members() {
            if let Some(&position) = key.string(arena).and_then(|key| self.0.get(key)) {
                values[position] = Value::Variant(value.into());
            }
        }
        values
    }
}

impl Prepare for Names {
    fn prepare(text: &str) -> Result<Names> {
        let (arena, mut names) = (Arena::new(), HashMap::default());
        let list = Variant::parse(text, &arena).map_err(|refusal| refusal.error(text))?;
        for name in list.elements().filter_map(|name| name.json()?.string(&arena)) {
            let position = names.len();
            names.entry(name.to_owned()).or_insert(position);
        }
        Ok(Names(names))
    }
}

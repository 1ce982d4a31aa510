//! Copies of a variant with one place changed.

use super::{Builder, Path, Step, Variant, View, binary::too_deep, builder::repeated_key, key_order, path::not_a_path};
use crate::{Arena, Error, Result, error::quoted, function::Prepare, json::MAX_DEPTH};

/// The path of an edit. Spark has another condition for a wrong one than for a path that is read.
pub struct Target(Path);

impl Prepare for Target {
    fn prepare(text: &str) -> Result<Target> {
        let path = Path::parse(text).ok_or_else(|| not_a_path(INVALID_PATH, text))?;
        if path.steps.len() > MAX_DEPTH { Err(too_deep()) } else { Ok(Target(path)) }
    }
}

const INVALID_PATH: &str = "INVALID_VARIANT_PATH";
const MISMATCH: &str = "VARIANT_PATH_TYPE_MISMATCH";

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    /// Adds a member, or moves the later elements up. Makes what is missing on the way.
    Insert(Variant<'a>),
    /// Replaces a value, or makes it and what is missing on the way.
    Set(Variant<'a>),
    /// Replaces a value that is there.
    Replace(Variant<'a>),
    /// Adds an element to an array that is there.
    Append(Variant<'a>),
    /// Removes a value that is there.
    Delete,
}

impl<'a> Edit<'a> {
    pub fn apply(self, variant: Variant<'a>, Target(path): &Target, arena: &'a Arena) -> Result<Variant<'a>> {
        if path.steps.is_empty() && !matches!(self, Edit::Append(_)) {
            return Err(not_a_path(INVALID_PATH, &path.text));
        }
        if matches!(self, Edit::Delete) && path.follow(variant).is_none() {
            return Ok(variant);
        }
        Builder::build(arena, |out| Editor { edit: self, path, arena, out }.write(Some(variant), &path.steps))
    }

    /// As [`Edit::apply`], but `None` if the variant does not fit the edit.
    pub fn try_apply(self, variant: Variant<'a>, target: &Target, arena: &'a Arena) -> Result<Option<Variant<'a>>> {
        match self.apply(variant, target, arena) {
            Err(error) if matches!(error.condition(), MISMATCH | "VARIANT_DUPLICATE_KEY") => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn creates(self) -> bool {
        matches!(self, Edit::Insert(_) | Edit::Set(_))
    }
}

struct Editor<'a, 'b> {
    edit: Edit<'a>,
    path: &'b Path,
    arena: &'a Arena,
    out: &'b mut Builder,
}

impl<'a> Editor<'a, '_> {
    /// Writes what takes the place of `old`, which is `steps` away from the target.
    fn write(&mut self, old: Option<Variant<'a>>, steps: &[Step]) -> Result<()> {
        // A null has no members and no elements, so it stands for a container that is missing.
        let (view, old) = (old.map(|old| old.view(self.arena)), old.unwrap_or(Variant::NULL));
        match (steps, view, self.edit) {
            ([Step::Key(name), rest @ ..], None | Some(View::Object), _) => self.object(old, name, rest)?,
            ([Step::Index(position), rest @ ..], None | Some(View::Array), _) => self.array(old, *position, rest)?,
            ([], _, Edit::Insert(new) | Edit::Set(new) | Edit::Replace(new)) => self.out.variant(new, self.arena),
            ([], Some(View::Array), Edit::Append(new)) => {
                let array = self.out.open();
                old.elements().chain([new]).for_each(|element| self.out.element().variant(element, self.arena));
                self.out.close_array(array);
            }
            _ => {
                let wanted = if let [Step::Key(_), ..] = steps { "an object" } else { "an array" };
                let path = quoted(&self.path.text);
                return Err(Error::new(MISMATCH, format!("the path {path} needs {wanted} where the variant has none")));
            }
        }
        Ok(())
    }

    fn object(&mut self, old: Variant<'a>, name: &str, rest: &[Step]) -> Result<()> {
        let members = old.members(self.arena);
        let (before, mut after) = members.split_at(members.partition_point(|(key, _)| key_order(key, name).is_lt()));
        let taken = after.first().filter(|(key, _)| *key == name).map(|&(_, value)| value);
        after = &after[usize::from(taken.is_some())..];

        let object = self.out.open();
        before.iter().for_each(|&(key, value)| self.out.member(key).variant(value, self.arena));
        match (self.edit, rest) {
            (Edit::Insert(_), []) if taken.is_some() => return Err(repeated_key(name)),
            (Edit::Delete, []) => {}
            _ if taken.is_some() || self.edit.creates() => {
                self.out.member(name);
                self.write(taken, rest)?;
            }
            _ => {}
        }
        after.iter().for_each(|&(key, value)| self.out.member(key).variant(value, self.arena));
        self.out.close_object(object);
        Ok(())
    }

    fn array(&mut self, old: Variant<'a>, position: usize, rest: &[Step]) -> Result<()> {
        let (array, mut elements, mut missing) = (self.out.open(), old.elements(), position);
        for element in elements.by_ref().take(position) {
            self.out.element().variant(element, self.arena);
            missing -= 1;
        }
        let taken = if let (Edit::Insert(_), []) = (self.edit, rest) { None } else { elements.next() };
        if (taken.is_some() || self.edit.creates()) && !matches!((self.edit, rest), (Edit::Delete, [])) {
            // Each null takes a byte, and up to four for its offset.
            self.out.check_limits(5 * missing)?;
            (0..missing).for_each(|_| self.out.element().null());
            self.out.element();
            self.write(taken, rest)?;
        }
        elements.for_each(|element| self.out.element().variant(element, self.arena));
        self.out.close_array(array);
        Ok(())
    }
}

/// `variant` without the members that are null, at any depth, and without such elements if `in_arrays`.
pub fn strip_nulls<'a>(variant: Variant<'a>, in_arrays: bool, arena: &'a Arena) -> Result<Variant<'a>> {
    fn write<'a>(out: &mut Builder, variant: Variant<'a>, in_arrays: bool, arena: &'a Arena) {
        match variant.view(arena) {
            View::Array => {
                let array = out.open();
                for element in variant.elements().filter(|element| !(in_arrays && element.is_null())) {
                    write(out.element(), element, in_arrays, arena);
                }
                out.close_array(array);
            }
            View::Object => {
                let object = out.open();
                for &(key, value) in variant.members(arena).iter().filter(|(_, value)| !value.is_null()) {
                    write(out.member(key), value, in_arrays, arena);
                }
                out.close_object(object);
            }
            _ => out.variant(variant, arena),
        }
    }
    Builder::build(arena, |out| {
        write(out, variant, in_arrays, arena);
        Ok(())
    })
}

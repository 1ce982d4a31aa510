//! Parts of JSON text as text again, by the rules of Hive's `get_json_object`.

use super::{Key, Kind, Node, write_plain, write_string};
use crate::{Arena, Result, Value, function::Prepare};

/// A path such as `$.rows[*]['id']`. Text that is no path selects nothing.
pub struct Selector(Option<Vec<Step>>);

enum Step {
    Key(String),
    Index(usize),
    /// `[*]`
    Each,
}

impl Prepare for Selector {
    fn prepare(text: &str) -> Result<Selector> {
        Ok(Selector(parse(text)))
    }
}

fn parse(text: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (text.strip_prefix('$')?, Vec::new());
    // A wildcard for a key matches nothing.
    let key = |name: &str| Some(name.trim_start()).filter(|name| !name.is_empty() && *name != "*").map(str::to_owned);
    while !rest.trim_start().is_empty() {
        let (step, after) = if let Some(name) = rest.strip_prefix('.') {
            let (name, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
            (Step::Key(key(name)?), after)
        } else if let Some(name) = rest.trim_start().strip_prefix("['") {
            let (name, after) = name.split_once("']").filter(|(name, _)| !name.contains(['\'', '?']))?;
            (Step::Key(key(name)?), after)
        } else {
            match rest.strip_prefix('[')?.split_once(']')? {
                ("*", after) => (Step::Each, after),
                (digits, _) if digits.contains('+') => return None,
                (digits, after) => (Step::Index(digits.trim_start().parse().ok()?), after),
            }
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

impl Selector {
    /// One string as its text, and anything else as JSON. Several matches make an array.
    pub fn select<'a>(&self, node: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
        let steps = self.0.as_deref()?;
        if !steps.iter().any(|step| matches!(step, Step::Each)) {
            return find(node, steps).map(|found| to_text(found, arena));
        }
        let mut found = false;
        let text = arena.text(|out| found = Matches { out, arena }.write(node, steps, Layer::Outer));
        found.then_some(text)
    }

    /// Whether `text` is a path with no wildcard.
    pub fn is_simple(text: &str) -> bool {
        parse(text).is_some_and(|steps| !steps.iter().any(|step| matches!(step, Step::Each)))
    }

    /// The value at a simple path, by the rules of `JSON_TABLE`: of several members with one name the first counts, even
    /// if it is null.
    pub fn first<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        self.0.as_ref()?.iter().try_fold(root, |node, step| match step {
            Step::Key(name) => {
                let name = Key::new(name);
                node.members().find(|(key, _)| key.is(&name)).map(|(_, value)| value)
            }
            Step::Index(position) => node.element(*position),
            Step::Each => None,
        })
    }
}

/// Follows steps that have no wildcard.
fn find<'a>(node: Node<'a>, steps: &[Step]) -> Option<Node<'a>> {
    match steps {
        [] => Some(node),
        [Step::Key(name), rest @ ..] => values_named(node, name).find_map(|value| find(value, rest)),
        [Step::Index(position), rest @ ..] => find(node.element(*position)?, rest),
        [Step::Each, ..] => None,
    }
}

/// The values of an object's members that have this name and are not null.
pub fn values_named<'a>(object: Node<'a>, name: &str) -> impl Iterator<Item = Node<'a>> {
    let name = Key::new(name);
    object.members().filter(move |(key, value)| key.is(&name) && !value.is_null()).map(|(_, value)| value)
}

/// How a wildcard shows its matches.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    /// In an array only if there are several.
    Outer,
    /// In an array.
    Inner,
    /// After `[*][*]`, where an array that matches gives its elements.
    Flat,
}

struct Matches<'a, 'b> {
    out: &'b mut String,
    arena: &'a Arena,
}

impl<'a> Matches<'a, '_> {
    /// Appends what `steps` select, and tells whether that is anything.
    fn write(&mut self, node: Node<'a>, steps: &[Step], layer: Layer) -> bool {
        match (node.kind(), steps) {
            (Kind::Array, []) if layer == Layer::Flat => self.each(node, steps, layer) > 0,
            (_, []) => {
                self.separate();
                write_compact(self.out, node, self.arena);
                true
            }
            (Kind::Object, [Step::Key(name), rest @ ..]) => {
                values_named(node, name).any(|value| self.write(value, rest, layer))
            }
            (Kind::Array, [Step::Index(position), rest @ ..]) => {
                let layer = if let [Step::Each, ..] = rest { Layer::Inner } else { layer };
                node.element(*position).is_some_and(|element| self.write(element, rest, layer))
            }
            (Kind::Array, [Step::Each, Step::Each, rest @ ..]) => self.array(node, rest, Layer::Flat, true),
            (Kind::Array, [Step::Each, rest @ ..]) => {
                let next = if layer == Layer::Flat { layer } else { Layer::Inner };
                self.array(node, rest, next, layer == Layer::Inner)
            }
            _ => false,
        }
    }

    /// Appends the matches in each element. They stand in brackets if there are several, or `always`.
    fn array(&mut self, node: Node<'a>, steps: &[Step], layer: Layer, always: bool) -> bool {
        let start = self.out.len();
        self.separate();
        let bracket = self.out.len();
        self.out.push('[');
        let count = self.each(node, steps, layer);
        match count {
            0 if !always => self.out.truncate(start),
            1 if !always => drop(self.out.remove(bracket)),
            _ => self.out.push(']'),
        }
        count > 0
    }

    fn each(&mut self, array: Node<'a>, steps: &[Step], layer: Layer) -> usize {
        array.elements().filter(|&element| self.write(element, steps, layer)).count()
    }

    fn separate(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with('[') {
            self.out.push(',');
        }
    }
}

/// A key that some object in `root` has twice.
pub fn repeated_key<'a>(root: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
    let mut keys = arena.vec(0);
    // Most objects have no two keys that even hash alike.
    let may_repeat = |object: &Node| {
        let mut seen = [false; 256];
        object.members().any(|(key, _)| {
            let Some(key @ [first, ..]) = key.plain_string().map(str::as_bytes) else { return true };
            let sample = u32::from_le_bytes([*first, key[key.len() / 2], key[key.len() - 1], key.len() as u8]);
            let hash = (sample.wrapping_mul(0x9e37_79b9) >> 24) as u8;
            std::mem::replace(&mut seen[usize::from(hash)], true)
        })
    };
    root.objects().filter(may_repeat).find_map(|object| {
        keys.clear();
        keys.extend(object.members().filter_map(|(key, _)| key.string(arena)));
        keys.sort_unstable_by_key(|key| (key.len(), *key));
        keys.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
    })
}

/// A string's text, and anything else as [`write_compact`] spells it.
pub fn to_text<'a>(node: Node<'a>, arena: &'a Arena) -> &'a str {
    node.string(arena).unwrap_or_else(|| arena.text(|out| write_compact(out, node, arena)))
}

/// Appends a value as Spark copies one: with no space, and with its strings and fractions respelled.
pub fn write_compact<'a>(out: &mut String, node: Node<'a>, arena: &'a Arena) {
    copy(out, node, |out, fraction| write_plain(out, Value::or_null(fraction.double())), arena);
}

/// As [`to_text`], but a fraction keeps all its digits.
pub fn to_exact_text<'a>(node: Node<'a>, arena: &'a Arena) -> &'a str {
    node.string(arena).unwrap_or_else(|| arena.text(|out| copy(out, node, write_exact, arena)))
}

/// Java's `BigDecimal.toString`, of a number of any length.
fn write_exact(out: &mut String, number: Node) {
    let (mantissa, exponent) = number.raw().split_once(['e', 'E']).unwrap_or((number.raw(), "0"));
    let Ok(exponent) = exponent.parse::<i32>() else { return out.push_str(number.raw()) };
    let scale = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64) - i64::from(exponent);
    let mut digits: String = mantissa.chars().filter(char::is_ascii_digit).skip_while(|&digit| digit == '0').collect();
    if digits.is_empty() {
        digits.push('0');
    } else if mantissa.starts_with('-') {
        out.push('-');
    }
    let magnitude = digits.len() as i64 - 1 - scale;
    let is_plain = scale >= 0 && magnitude >= -6;
    let places = if is_plain { scale as usize } else { digits.len() - 1 };
    out.extend(std::iter::repeat_n('0', (places + 1).saturating_sub(digits.len())));
    out.push_str(&digits);
    if places > 0 {
        out.insert(out.len() - places, '.');
    }
    if !is_plain {
        out.push_str(&format!("E{magnitude:+}"));
    }
}

fn copy<'a>(out: &mut String, node: Node<'a>, write_fraction: impl Fn(&mut String, Node) + Copy, arena: &'a Arena) {
    match node.kind() {
        Kind::String => write_string(out, node.string(arena).unwrap_or_default()),
        Kind::Number if node.raw() == "-0" => out.push('0'),
        Kind::Number if node.raw().contains(['.', 'e', 'E', 'N', 'I']) => write_fraction(out, node),
        Kind::Null | Kind::Bool | Kind::Number => out.push_str(node.raw()),
        Kind::Array => {
            out.push('[');
            for (position, element) in node.elements().enumerate() {
                out.extend((position > 0).then_some(','));
                copy(out, element, write_fraction, arena);
            }
            out.push(']');
        }
        Kind::Object => {
            out.push('{');
            for (position, (key, value)) in node.members().enumerate() {
                out.extend((position > 0).then_some(','));
                copy(out, key, write_fraction, arena);
                out.push(':');
                copy(out, value, write_fraction, arena);
            }
            out.push('}');
        }
    }
}

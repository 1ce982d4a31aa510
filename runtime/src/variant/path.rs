//! Paths into a variant that are given as text: `$.items[0]['unit price']`.

use super::Variant;
use crate::{Error, Result, error::quoted, function::Prepare, json::Key};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug)]
pub struct Path {
    pub text: String,
    pub steps: Vec<Step>,
}

impl Path {
    pub fn parse(text: &str) -> Option<Path> {
        let (mut rest, mut steps) = (text.strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            let (step, after) = if let Some(name) = rest.strip_prefix('.') {
                let length = Some(name.find(['.', '[']).unwrap_or(name.len())).filter(|&length| length > 0)?;
                (Step::Key(name[..length].to_owned()), &name[length..])
            } else {
                bracketed(rest.strip_prefix('[')?)?
            };
            steps.push(step);
            rest = after;
        }
        Some(Path { text: text.to_owned(), steps })
    }

    /// The variant that the path leads to.
    pub fn follow<'a>(&self, start: Variant<'a>) -> Option<Variant<'a>> {
        self.steps.iter().try_fold(start, |variant, step| match step {
            Step::Key(name) => variant.field(&Key::new(name)),
            Step::Index(position) => variant.element(*position),
        })
    }
}

/// The step that follows a `[`, and the text after its `]`.
fn bracketed(text: &str) -> Option<(Step, &str)> {
    if let Some(quote) = text.chars().next().filter(|first| matches!(first, '\'' | '"')) {
        let (name, rest) = text[1..].split_once(quote)?;
        return Some((Step::Key(name.to_owned()), rest.strip_prefix(']')?));
    }
    let (digits, rest) = text.split_once(']').filter(|(digits, _)| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
    Some((Step::Index(digits.parse::<i32>().ok()? as usize), rest))
}

impl Prepare for Path {
    fn prepare(text: &str) -> Result<Path> {
        Path::parse(text).ok_or_else(|| not_a_path("INVALID_VARIANT_GET_PATH", text))
    }
}

pub(super) fn not_a_path(condition: &'static str, text: &str) -> Error {
    Error::new(condition, format!("{} is not a path to a part of a variant", quoted(text)))
        .with_help("a path is $ and then steps such as .name, ['name'] or [0]")
}

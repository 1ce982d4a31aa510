//! The options of a reader, a writer or a function, as names and text.

use std::str::FromStr;

use crate::{
    Error, Result,
    error::{nearest, quoted},
};

/// Letter case does not count in a name, and of two options with one name the later counts.
///
/// A message shows a value only once its option is known, since an unknown one may hold a credential.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<(String, String)>);

impl Options {
    pub fn new(pairs: &[(&str, &str)]) -> Options {
        Options(pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.retain(|(given, _)| !given.eq_ignore_ascii_case(name));
        self.0.push((name.to_owned(), value.to_owned()));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The option as `read` takes it. `wanted` tells what that is, for the message if it gives `None`.
    pub fn read<T>(&self, name: &str, wanted: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        self.get(name).map(|value| read(value).ok_or_else(|| invalid(name, wanted, value))).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", |value| value.to_ascii_lowercase().parse().ok())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.read(name, "a number", |value| value.trim().parse().ok())
    }

    /// The one of `choices` that the option names, in any letter case.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        if let Some(&(_, chosen)) = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)) {
            return Ok(Some(chosen));
        }
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        Err(suggesting(invalid(name, &format!("one of {}", words.join(", ")), value), value, words))
    }

    /// Refuses an option that is in none of the lists. `of` names what takes them: `the JSON reader`.
    pub fn check_names(&self, of: &str, known: &[&[&str]]) -> Result<()> {
        self.iter().try_for_each(|(name, _)| check_name(name, of, known))
    }
}

/// Refuses an option's name that is in none of the lists, and suggests the nearest.
pub fn check_name(name: &str, of: &str, known: &[&[&str]]) -> Result<()> {
    let known = known.iter().copied().flatten().copied();
    if known.clone().any(|each| each.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let error = Error::new("INVALID_OPTIONS.UNKNOWN_OPTION", format!("{of} has no option {}", quoted(name)));
    Err(suggesting(error, name, known))
}

/// The value of an option that was computed.
pub fn not_null<'a>(name: &str, value: Option<&'a str>) -> Result<&'a str> {
    value.ok_or_else(|| Error::new("INVALID_OPTIONS.INVALID_VALUE", format!("the option {name} is null")))
}

/// The error for an option whose `value` is not what is `wanted`.
pub fn invalid(name: &str, wanted: &str, value: &str) -> Error {
    Error::new("INVALID_OPTIONS.INVALID_VALUE", format!("the option {name} must be {wanted}, not {}", quoted(value)))
}

fn suggesting<'a>(error: Error, given: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    match nearest(given, known) {
        Some(near) => error.with_help(format!("did you mean {near}?")),
        None => error,
    }
}

/// A count of bytes such as `4096`, `64k`, `128MiB` or `1.5GB`. As in Spark, each unit is 1,024 of the one before.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit.strip_suffix("ib").or_else(|| unit.strip_suffix('b')).unwrap_or(unit) {
        "" => 0,
        "k" => 1,
        "m" => 2,
        "g" => 3,
        "t" => 4,
        _ => return None,
    };
    let bytes = number.trim().parse::<f64>().ok()? * 1024f64.powi(power);
    (bytes >= 1.0).then_some(bytes as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_option_is_named_without_its_value() {
        let options = Options::new(&[("HEADER", "True"), ("inferShema", "hunter2")]);
        assert_eq!(options.flag("header").unwrap(), Some(true));
        let message = options.check_names("the reader", &[&["header"], &["inferSchema"]]).unwrap_err().to_string();
        assert!(message.contains("did you mean inferSchema?") && !message.contains("hunter2"), "{message}");
    }

    #[test]
    fn sizes_take_units() {
        let sizes = ["12", "2k", "1.5 MiB", "1GB", "", "-1", "1x"].map(parse_size);
        assert_eq!(sizes, [Some(12), Some(2048), Some(3 << 19), Some(1 << 30), None, None, None]);
    }
}

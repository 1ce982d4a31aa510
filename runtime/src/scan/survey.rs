//! What a connector tells the compiler about some files.
//!
//! The compiler links no connector, so it asks its host. The question and the answer may pass between two programs, and
//! the answer may be kept, so both have a form as text.

use super::{File, Listing};
use crate::{Column, Context, Error, Options, Result, Type};

/// The option that tells a reader that its schema came from the files, so that they are not meant to hold more.
pub const INFERRED_SCHEMA: &str = "inferredSchema";

/// The function `survey` of a connector. It takes a reader's options.
pub type Surveyor = fn(&Context, &Options) -> Result<Survey>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// Those in the files. Each may be null.
    pub columns: Vec<Column>,
    pub partitions: Vec<Column>,
    pub bytes: Option<u64>,
    /// About how many all the files have.
    pub rows: Option<u64>,
    /// The files as [text](Listing::to_text), if they are what was asked for.
    pub listing: String,
}

impl Survey {
    pub fn to_text(&self) -> String {
        let spelled = |columns: &[Column]| Type::structure(columns.iter().map(|column| column.field())).sql();
        let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        pack([
            &spelled(&self.columns),
            &spelled(&self.partitions),
            &number(self.bytes),
            &number(self.rows),
            &self.listing,
        ])
    }

    /// `parse` reads the type of a struct as its columns.
    pub fn from_text(text: &str, parse: &dyn Fn(&str) -> Option<Vec<Column>>) -> Option<Survey> {
        let [columns, partitions, bytes, rows, listing] = unpack(text).try_into().ok()?;
        let (bytes, rows) = (bytes.parse().ok(), rows.parse().ok());
        Some(Survey {
            columns: parse(columns)?,
            partitions: parse(partitions)?,
            bytes,
            rows,
            listing: listing.to_owned(),
        })
    }
}

impl Listing {
    /// It has what tells the files' format and partitions, and whether they have changed, but no way to open them.
    pub fn to_text(&self) -> String {
        let file = |file: &File| {
            let (size, modified) = (file.size.unwrap_or(0).to_string(), file.modified.to_string());
            let keys = file.keys.iter().flat_map(|(name, value)| [name.as_str(), value.as_deref().unwrap_or_default()]);
            pack([&*file.name, &size, &modified].into_iter().chain(keys))
        };
        pack([pack(&self.notes), pack(self.files.iter().map(file))])
    }

    pub fn from_text(text: &str) -> Listing {
        let file = |text| {
            let [name, size, modified, ref keys @ ..] = unpack(text)[..] else { return None };
            let key = |&[name, value]: &[&str; 2]| (name.to_owned(), (!value.is_empty()).then(|| value.to_owned()));
            let keys = keys.as_chunks().0.iter().map(key).collect();
            Some(File::known(name.as_ref(), size.parse().ok()?, modified.parse().ok()?, keys))
        };
        let [notes, files] = unpack(text)[..] else { return Listing::default() };
        let notes = unpack(notes).into_iter().map(str::to_owned).collect();
        Listing { files: unpack(files).into_iter().filter_map(file).collect(), roots: Vec::new(), notes }
    }
}

impl Options {
    pub fn to_text(&self) -> String {
        pack(self.iter().flat_map(|(name, value)| [name, value]))
    }

    pub fn from_text(text: &str) -> Options {
        Options::new(&Vec::from_iter(unpack(text).as_chunks().0.iter().map(|&[name, value]| (name, value))))
    }
}

impl Error {
    /// It leaves out the SQL and the record.
    pub fn to_text(&self) -> String {
        let notes = self.notes().iter().map(String::as_str);
        pack([self.full_condition(), self.message(), self.help().unwrap_or_default()].into_iter().chain(notes))
    }

    pub fn from_text(text: &str) -> Option<Error> {
        let [condition, message, help, ref notes @ ..] = unpack(text)[..] else { return None };
        let error = Error::new(crate::types::intern_name(condition), message);
        let error = notes.iter().copied().fold(error, Error::with_note);
        Some(if help.is_empty() { error } else { error.with_help(help) })
    }
}

/// Each text after its length, so that it may hold anything.
fn pack(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| format!("{}:{}", text.as_ref().len(), text.as_ref())).collect()
}

fn unpack(mut packed: &str) -> Vec<&str> {
    let next = || {
        let (length, rest) = packed.split_once(':')?;
        let text;
        (text, packed) = rest.split_at_checked(length.parse().ok()?)?;
        Some(text)
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back() {
        let options = Options::new(&[("path", "3:é\n"), ("", "")]);
        assert!(Options::from_text(&options.to_text()).iter().eq(options.iter()));
        let error = Error::new("A.B", "1:").with_note("one").with_note("two").with_help("do");
        assert_eq!(Error::from_text(&error.to_text()), Some(error));
    }
}

//! How a SQL function is declared: once, as a plain Rust function under its SQL signature. Type checking, code
//! generation, the reference and its tests all come from that.
//!
//! ```text
//! functions!(
//!     /// The first `count` characters of `text`.
//!     #[sql("left(STRING, INT) -> STRING")]
//!     #[example("left('Zürich', 2)", "Zü")]
//!     pub fn left(text: &str, count: i32) -> &str { ... }
//! );
//! ```
//!
//! An example is an expression and its value cast to a string, or `NULL`. A function with no example is internal: the
//! compiler calls it, and the reference leaves it out.
//!
//! # The SQL signature
//!
//! Several `sql` lines give one function several names or shapes. Several functions may share a name: a call takes the
//! one that needs the mildest casts, and the first of equals.
//!
//! | parameter | takes |
//! | --- | --- |
//! | `STRING`, `ARRAY<INT>`, ... | that type, or one that Spark casts to it implicitly |
//! | `STRICT INT` | that type, or one that widens to it: never a string, and nothing that could be cut |
//! | `NUMERIC`, `INTEGRAL`, `DECIMAL`, `STRUCT`, `YEAR_MONTH`, `DAY_TIME` | any type of that kind |
//! | `ANY` | any type, as it is |
//! | `T`, `U`, `K`, `V`, `ARRAY<T>`, `MAP<K, V>`, `STRUCT<a: T>` | any type; all uses of a letter widen to one type |
//! | `ORDERED T` | a type that has an order (write `ORDERED` at one use) |
//! | `(T, INT) -> U` | a lambda |
//! | `CONST STRING` | only a constant |
//! | `STRING = ' '` | an argument that may be left out, with its default |
//! | `STRING...` | all further arguments, if any |
//! | `input: VARIANT` | an argument that may be given by name |
//!
//! The result is a type, which may use the letters, or `?` with a `#[typed(rule)]` line after the `sql` lines: a
//! [`Rule`] that gives the type from the arguments, and may refuse them. Under a stated type, a rule only refuses.
//!
//! # The Rust signature
//!
//! Parameters stand for the SQL arguments in order. A null argument makes the result null without a call, unless its
//! parameter is an `Option`, a `Value` or a `Typed`. Such a parameter is null too where a shape has no argument for it.
//!
//! | parameter | receives |
//! | --- | --- |
//! | `i32`, `&str`, `List`, ... | the argument, in the Rust type that [`Type`] names |
//! | `Decimal` | a decimal with its precision and scale |
//! | `Value`, `Typed` | an argument of any type, null too; `Typed` has its type as well |
//! | `NotNull<Value>`, `NotNull<Typed>` | the same, but never null |
//! | `&[X]`, for `...` | the further arguments, each as an `X` of this table |
//! | `&mut dyn FnMut(Value, ..) -> Result<Value>` | a lambda. The SQL may leave out a last `INT` parameter |
//! | `&P`, where `P:` [`Prepare`] | a string argument, prepared: once if it is a constant. Name `P` by its path from `crate::` |
//! | `&[(&str, &str)]` | a constant map of options |
//!
//! These stand for no argument: `&Arena`; `&Zone`, the session's time zone; `&Worker`; and `Type`, the result's type.
//! A function that takes a `&Worker` may give another value at each call, so the optimiser leaves it where it is.
//! If its value holds for a whole run, as the current date does, the parameter's name ends in `run`.
//!
//! The result is one of the Rust types (`i128` or `Decimal` for a decimal) or a `Value`; in an `Option` if it can be
//! null; in a `Result` if it can fail.

use std::{any::Any, cell::RefCell, rc::Rc, sync::OnceLock};

use super::boxed::Boxed;
use crate::{Options, Result, Type, Value, datetime::Zone};

/// One Rust function behind one or more SQL signatures.
#[derive(Debug)]
pub struct Declaration {
    pub sql: &'static [&'static str],
    pub rule: Option<Rule>,
    pub doc: &'static str,
    pub examples: &'static [(&'static str, &'static str)],
    /// From the crate's root on: `sparkql_runtime::function::string::left`.
    pub path: &'static str,
    /// The name and the type of each Rust parameter.
    pub parameters: &'static [(&'static str, &'static str)],
    pub returns: &'static str,
    /// `None` for an aggregate.
    pub boxed: Option<Boxed>,
}

impl PartialEq for Declaration {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

/// Gives a call's type from its arguments, after their implicit casts.
pub type Rule = fn(&[Argument]) -> Result<Type>;

/// What is known of an argument at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub ty: Type,
    pub constant: Option<Value<'a>>,
    /// The column or field that the argument names, if it does.
    pub name: Option<&'a str>,
}

/// Marks a parameter of any type for which a null makes the result null.
pub type NotNull<T> = T;

/// Declares the functions of a module, and lists them in its `DECLARATIONS`.
macro_rules! functions {
    ($(
        $(#[doc = $doc:literal])*
        $(#[sql($sql:expr)])+
        $(#[typed($rule:expr)])?
        $(#[example($call:expr, $answer:literal)])*
        $(#[allow($lint:path)])?
        $(#[inline $(($how:ident))?])?
        pub fn $name:ident $(<$($life:lifetime),+>)? ($($parameter:ident: $ty:ty),* $(,)?) -> $returns:ty $body:block
    )*) => {
        $(
            $(#[doc = $doc])*
            $(#[allow($lint)])?
            $(#[inline $(($how))?])?
            pub fn $name $(<$($life),+>)? ($($parameter: $ty),*) -> $returns $body
        )*

        pub const DECLARATIONS: &[$crate::function::Declaration] = &[$($crate::function::Declaration {
            sql: &[$($sql),+],
            rule: [$(Some($rule as $crate::function::Rule),)? None][0],
            doc: concat!($($doc, "\n"),*),
            examples: &[$(($call, $answer)),*],
            path: concat!(module_path!(), "::", stringify!($name)),
            parameters: &[$((stringify!($parameter), stringify!($ty))),*],
            returns: stringify!($returns),
            boxed: Some(|mut _given, _arena| {
                use $crate::function::boxed;
                let function = $name;
                $(let $parameter = boxed::take_next(&mut _given, _arena)?;)*
                boxed::Give::give(function($($parameter),*))
            }),
        }),*];
    };
}
pub(crate) use functions;

/// Something that is costly to make from text: a pattern, a format, a path, a time zone.
pub trait Prepare: Sized + Send + Sync + 'static {
    fn prepare(text: &str) -> Result<Self>;
}

/// A constant that is prepared when a row first reaches it.
pub struct Prepared<P> {
    text: &'static str,
    made: OnceLock<Result<P>>,
}

impl<P: Prepare> Prepared<P> {
    pub const fn new(text: &'static str) -> Self {
        Prepared { text, made: OnceLock::new() }
    }

    #[inline(always)]
    pub fn get(&self) -> Result<&P> {
        if let Some(Ok(made)) = self.made.get() { Ok(made) } else { self.make() }
    }

    #[cold]
    fn make(&self) -> Result<&P> {
        self.made.get_or_init(|| P::prepare(self.text)).as_ref().map_err(Clone::clone)
    }
}

/// Prepares text that is not a constant. Each thread remembers the last few, since columns repeat themselves.
pub fn prepare<P: Prepare>(text: &str) -> Result<Rc<P>> {
    const REMEMBERED: usize = 32;
    thread_local!(static RECENT: RefCell<Vec<(String, Rc<dyn Any>)>> = const { RefCell::new(Vec::new()) });
    let known = RECENT.with_borrow(|recent| {
        recent.iter().rev().filter(|(known, _)| known == text).find_map(|(_, made)| made.clone().downcast().ok())
    });
    if let Some(made) = known {
        return Ok(made);
    }
    let made = Rc::new(P::prepare(text)?);
    RECENT.with_borrow_mut(|recent| {
        if recent.len() == REMEMBERED {
            recent.remove(0);
        }
        recent.push((text.to_owned(), made.clone()));
    });
    Ok(made)
}

/// What `make` gives for a constant map of options. Each thread remembers the last few, since each row has the same.
pub(crate) fn configured<P: 'static>(
    options: &[(&str, &str)],
    zone: &Zone,
    make: fn(&Options, &Zone) -> Result<P>,
) -> Result<Rc<P>> {
    const REMEMBERED: usize = 16;
    type Made = (Options, Zone, Rc<dyn Any>);
    thread_local!(static RECENT: RefCell<Vec<Made>> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        let is_alike = |known: &&Made| known.0.iter().eq(options.iter().copied()) && known.1.id() == zone.id();
        if let Some(made) = recent.iter().filter(is_alike).find_map(|known| known.2.clone().downcast().ok()) {
            return Ok(made);
        }
        let options = Options::new(options);
        let made = Rc::new(make(&options, zone)?);
        recent.truncate(REMEMBERED - 1);
        recent.insert(0, (options, zone.clone(), made.clone()));
        Ok(made)
    })
}

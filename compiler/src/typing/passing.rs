//! The Rust signature of a declaration: how each argument is passed, and so where a null ends the call.

use sparkql_runtime::function::Declaration;

use crate::plan::Expr;

/// What a Rust parameter receives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    Arena,
    Zone,
    Worker,
    ResultType,
    One(Form),
    /// All further arguments, in a slice.
    Rest(Form),
    Lambda,
    /// A constant map, as pairs of strings.
    Options,
}

/// The Rust form of one SQL value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    pub held: Held,
    /// Whether it is in an `Option`.
    pub optional: bool,
    /// Whether it can stand for a null.
    pub nullable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Held {
    /// In the Rust type that its SQL type names.
    Native,
    Decimal,
    Value,
    Typed,
    /// Made from a string by this type, whose path starts at the runtime's root.
    Prepared(String),
}

#[derive(Clone, Debug)]
pub struct RustSignature {
    pub parameters: Vec<Passing>,
    pub result: Form,
    pub fallible: bool,
}

impl RustSignature {
    pub fn of(declaration: &Declaration) -> RustSignature {
        let repeats = declaration.sql.iter().any(|text| text.contains("..."));
        let types = declaration.parameters.iter().map(|(_, ty)| bare(ty));
        let parameters = types.map(|ty| match ty.as_str() {
            "Type" => Passing::ResultType,
            "&[(&str,&str)]" => Passing::Options,
            _ if ty.contains("FnMut") => Passing::Lambda,
            _ => match (ty.rsplit([':', '&']).next(), within(&ty, "&[", "]")) {
                (Some("Arena"), _) => Passing::Arena,
                (Some("Zone"), _) if ty == "&Zone" => Passing::Zone,
                (Some("Worker"), _) => Passing::Worker,
                (_, Some(each)) if repeats && each != "u8" => Passing::Rest(Form::of(each)),
                _ => Passing::One(Form::of(&ty)),
            },
        });
        let returns = bare(declaration.returns);
        let success = within(&returns, "Result<", ">");
        let result = Form::of(success.unwrap_or(&returns));
        RustSignature { parameters: parameters.collect(), result, fallible: success.is_some() }
    }

    /// Each parameter with the arguments that it receives.
    pub fn pair<'a>(&'a self, mut args: &'a [Expr]) -> impl Iterator<Item = (&'a Passing, &'a [Expr])> {
        self.parameters.iter().map(move |passing| {
            let count = match passing {
                Passing::One(_) | Passing::Lambda | Passing::Options => args.len().min(1),
                Passing::Rest(_) => args.len(),
                Passing::Arena | Passing::Zone | Passing::Worker | Passing::ResultType => 0,
            };
            (passing, args.split_off(..count).unwrap_or_default())
        })
    }

    /// Whether a call with `args` can give null.
    pub fn gives_null(&self, args: &[Expr]) -> bool {
        self.result.nullable
            || self.pair(args).any(|(passing, args)| match passing {
                Passing::One(form) | Passing::Rest(form) => !form.nullable && args.iter().any(|arg| arg.nullable),
                _ => false,
            })
    }
}

impl Form {
    fn of(ty: &str) -> Form {
        let (optional, not_null) = (within(ty, "Option<", ">"), within(ty, "NotNull<", ">"));
        let held = match optional.or(not_null).unwrap_or(ty) {
            "Decimal" => Held::Decimal,
            "Value" => Held::Value,
            "Typed" => Held::Typed,
            other => other.strip_prefix("&crate::").map_or(Held::Native, |path| Held::Prepared(path.to_owned())),
        };
        let nullable = optional.is_some() || not_null.is_none() && matches!(held, Held::Value | Held::Typed);
        Form { held, optional: optional.is_some(), nullable }
    }
}

fn within<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// A Rust type without its lifetimes and spaces.
fn bare(ty: &str) -> String {
    let mut pieces = ty.split('\'');
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'));
    first.into_iter().chain(rest).flat_map(str::split_whitespace).collect::<String>().replace("<>", "")
}

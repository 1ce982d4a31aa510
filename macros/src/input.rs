//! What can be written in the macros.

use syn::{
    Attribute, Expr, Ident, LitStr, Token, Visibility,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

pub enum Input {
    Call(Call),
    Modules(Vec<Module>),
}

/// `"SELECT ...", name = value, ...`
pub struct Call {
    pub script: LitStr,
    pub arguments: Vec<Argument>,
}

/// `name = value`, or just `name` for a variable of that name.
pub struct Argument {
    pub name: Ident,
    pub value: Expr,
}

/// `#[derive(...)] pub mod name = "SELECT ...";`
pub struct Module {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub script: LitStr,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> syn::Result<Input> {
        if input.peek(Token![#]) || input.peek(Token![pub]) || input.peek(Token![mod]) {
            return Ok(Input::Modules(input.parse_terminated(Module::parse, Token![;])?.into_iter().collect()));
        }
        let script = input.parse().map_err(|error| {
            syn::Error::new(error.span(), "expected a string literal; values go in as parameters: \"... :id\", id = 7")
        })?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(Input::Call(Call {
            script,
            arguments: input.parse_terminated(Argument::parse, Token![,])?.into_iter().collect(),
        }))
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> syn::Result<Argument> {
        let name = Ident::parse_any(input)?;
        let value = match input.parse::<Option<Token![=]>>()? {
            Some(_) => input.parse()?,
            None => Expr::Verbatim(quote::quote!(#name)),
        };
        Ok(Argument { name, value })
    }
}

impl Parse for Module {
    fn parse(input: ParseStream) -> syn::Result<Module> {
        let (attributes, visibility) = (Attribute::parse_outer(input)?, input.parse()?);
        input.parse::<Token![mod]>()?;
        let name = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok(Module { attributes, visibility, name, script: input.parse()? })
    }
}

use sparkql::build::{Config, Error, Macros, syntax::Expr};

fn main() -> Result<(), Error> {
    let mut macros = Macros::default();
    macros.scalar("or_zero", |call| {
        let span = call.name.span;
        Ok(Expr::call("zeroifnull", call.args.clone(), span))
    });
    Config::new().derive("serde::Serialize").macros(macros).compile_dir("queries")
}

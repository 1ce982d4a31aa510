//! Compiles each query file into a module, so that one call of rustc builds them all.

use std::{env, fmt::Write, fs, path::Path};

use sparkql_compiler::{Host, Source, expand::Macros, generate, planned};

struct Fixed;

impl Host for Fixed {}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=queries");
    let (mut modules, mut queries) = (String::new(), String::new());
    for entry in fs::read_dir("queries")? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".sql")) else { continue };
        let source = Source::read(&path)?;
        let compiled = planned(&source, &Macros::default(), &mut Fixed)
            .and_then(|plan| Ok((plan.to_string(), generate::pretty(generate::program(&plan, &source)?)?)));
        match compiled {
            Ok((plan, items)) => {
                writeln!(
                    modules,
                    "#[allow(warnings, clippy::all)] mod {name} {{ use sparkql_runtime as rt; {items} }}"
                )?;
                writeln!(queries, "({name:?}, {plan:?}, Some(&{name}::PROGRAM)),")?;
            }
            Err(mistake) => {
                writeln!(queries, "({name:?}, {:?}, None),", format!("error: {}", mistake.render(&source)))?
            }
        }
    }
    let list = format!("static QUERIES: &[(&str, &str, Option<&Program>)] = &[{queries}];");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("queries.rs"), modules + &list)?)
}

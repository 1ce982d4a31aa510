//! Puts the source of the runtime and the connectors into the program, which builds them on the user's machine.

use std::{
    env,
    fmt::Write,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `cargo package` leaves out a folder that holds a `Cargo.toml`, so `carried` links to the files under other names.
    let carried = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("carried");
    let (mut files, mut hasher) = (String::new(), DefaultHasher::new());
    for entry in walkdir::WalkDir::new(&carried).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        println!("cargo::rerun-if-changed={}", entry.path().canonicalize()?.display());
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&carried)?.to_string_lossy();
            let name = name.replace("manifest.toml", "Cargo.toml").replace("workspace.lock", "Cargo.lock");
            (&name, fs::read(entry.path())?).hash(&mut hasher);
            writeln!(files, "({name:?}, include_bytes!({:?})),", entry.path())?;
        }
    }
    let code = format!(
        "pub const FINGERPRINT: &str = \"{:x}\";\nconst FILES: &[(&str, &[u8])] = &[{files}];",
        hasher.finish()
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("carried.rs"), code)?)
}

//! The source of the runtime and the connectors, which this program carries, as a cargo workspace.

use std::{fs, path::Path};

use sparkql_compiler::plan::Connector;
use sparkql_runtime::program::Failure;

use super::trouble;

include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Writes the workspace. Its root is an empty library with a feature for each connector.
pub fn unpack(home: &Path) -> Result<(), Failure> {
    for &(name, content) in FILES.iter().chain(&[("Cargo.toml", manifest().as_bytes()), ("src/lib.rs", b"")]) {
        let path = home.join(name);
        // Cargo would build a file again that had been written again.
        if fs::read(&path).is_ok_and(|there| there == content) {
            continue;
        }
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(&path, content)).map_err(trouble(&path))?;
    }
    Ok(())
}

fn manifest() -> String {
    let lines = |line: fn(Connector) -> String| Connector::ALL.map(line).join("\n");
    format!(
        include_str!("workspace.toml"),
        version = env!("CARGO_PKG_VERSION"),
        rust_version = env!("CARGO_PKG_RUST_VERSION"),
        license = env!("CARGO_PKG_LICENSE"),
        paths = lines(|it| format!("sparkql-{it}.path = 'connectors/{it}'")),
        dependencies = lines(|it| format!("sparkql-{it} = {{ workspace = true, optional = true }}")),
        features = lines(|it| format!("{it} = ['dep:sparkql-{it}']")),
    )
}

//! The examples in the manual work as they are written, and its links lead somewhere.
//!
//! | block | is |
//! | --- | --- |
//! | `sql` | given to `sparkql run`. A line `-- param: NAME=VALUE` binds a parameter |
//! | `sh`, starting with `sparkql` | given to the shell |
//! | `text`, straight after one of those | what it must print |
//! | `rust` | a doctest of `interop/src/lib.rs` |
//!
//! A page's examples run in order, in a folder of their own that holds a copy of `examples/`. `s3://bucket` is on the
//! loopback address, which starts with the files of `examples/data`. Each block that is not run is named on standard error.

#[allow(dead_code)]
mod common;

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use s3_server::{ACCESS_KEY, SECRET_KEY, Server};
use similar::TextDiff;
use tempfile::TempDir;
use walkdir::WalkDir;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[derive(Default)]
struct Page {
    /// From the root of the repository.
    path: PathBuf,
    blocks: Vec<Block>,
    links: Vec<String>,
    anchors: Vec<String>,
}

struct Block {
    place: String,
    language: String,
    code: String,
    output: Option<String>,
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|it| Path::new("docs").join(it.unwrap().file_name()));
    let paths = ["README.md".into(), "ARCHITECTURE.md".into()].into_iter().chain(docs);
    paths.filter(|path| path.extension() == Some("md".as_ref())).map(Page::read).collect()
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let source = fs::read_to_string(root().join(&path)).unwrap();
        let mut page = Page { path, ..Page::default() };
        let (mut text, mut is_after_example) = (String::new(), false);
        for (event, range) in Parser::new(&source).into_offset_iter() {
            match event {
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(name) = kind { name.into() } else { String::new() };
                    let place = format!("{}:{}", page.path.display(), source[..range.start].lines().count() + 1);
                    page.blocks.push(Block { place, language, code: String::new(), output: None });
                    text.clear();
                }
                Event::End(TagEnd::CodeBlock) => {
                    let is_output = is_after_example && page.blocks.pop_if(|block| block.language == "text").is_some();
                    let block = page.blocks.last_mut().unwrap();
                    *if is_output { block.output.insert(String::new()) } else { &mut block.code } = text.clone();
                    is_after_example = !is_output && block.is_for_the_command_line();
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into());
                }
                Event::Start(Tag::Heading { .. } | Tag::Paragraph) => (text, is_after_example) = (String::new(), false),
                Event::End(TagEnd::Heading(_)) => {
                    let words = text.to_lowercase().replace(' ', "-");
                    page.anchors.push(words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), ""));
                }
                _ => {}
            }
        }
        page
    }
}

impl Block {
    /// `submit` needs Spark.
    fn is_for_the_command_line(&self) -> bool {
        let is_call = self.code.starts_with("sparkql ") && !self.code.contains("sparkql submit");
        self.language == "sql" || self.language == "sh" && is_call
    }
}

/// Where one page's examples run.
struct Desk {
    folder: TempDir,
    server: Server,
}

impl Desk {
    fn new() -> io::Result<Desk> {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("examples"))?;
        copy("examples/sql", &folder.path().join("examples/sql"))?;
        copy("examples/data", &folder.path().join("examples/data"))?;
        copy("examples/data", &folder.path().join("served/bucket"))?;
        let server = Server::start(&folder.path().join("served"), s3_server::listener()?)?;
        Ok(Desk { folder, server })
    }

    /// What is wrong with the example, if anything is.
    fn fault(&self, block: &Block) -> Option<String> {
        let sparkql = common::sparkql();
        let mut shell = Command::new("sh");
        shell.current_dir(&self.folder).envs(sparkql.get_envs().map(|(name, value)| (name, value.unwrap())));
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_")) {
            shell.env_remove(name);
        }
        shell.envs([
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ENDPOINT_URL", self.server.endpoint()),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ]);
        let script = if block.language == "sql" { r#"sparkql run "$@""# } else { &block.code };
        shell.arg("-ec").arg(format!("exec 2>&1; sparkql() {{ \"$0\" \"$@\"; }}\n{script}")).arg(sparkql.get_program());
        let parameters = block.code.lines().filter_map(|line| line.strip_prefix("-- param:"));
        shell.args(["-e", &block.code]).args(parameters.map(|parameter| format!("--param={}", parameter.trim())));

        let ended = shell.output().unwrap();
        let printed = String::from_utf8(ended.stdout).unwrap();
        match &block.output {
            Some(shown) if *shown == printed => None,
            Some(shown) => Some(format!("prints otherwise:\n{}", TextDiff::from_lines(shown, &printed).unified_diff())),
            None if ended.status.success() => None,
            None => Some(format!("fails:\n{printed}")),
        }
    }
}

fn copy(folder: &str, to: &Path) -> io::Result<()> {
    let from = root().join(folder);
    for entry in WalkDir::new(&from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(&from).unwrap());
        if entry.file_type().is_dir() { fs::create_dir_all(copy) } else { fs::copy(entry.path(), copy).map(drop) }?;
    }
    Ok(())
}

#[test]
fn examples_run_as_shown() {
    let mut faults = Vec::new();
    for page in pages() {
        let desk = Desk::new().unwrap();
        for block in page.blocks.iter().filter(|block| block.is_for_the_command_line()) {
            faults.extend(desk.fault(block).map(|fault| format!("{} {fault}", block.place)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_other_block_is_a_doctest_or_is_named() {
    let doctests = fs::read_to_string(root().join("interop/src/lib.rs")).unwrap();
    for page in pages() {
        for Block { place, language, code, .. } in page.blocks.iter().filter(|block| !block.is_for_the_command_line()) {
            let why = match language.as_str() {
                "rust" => {
                    let is_listed = doctests.contains(&format!("\"../../{}\"", page.path.display()));
                    assert!(is_listed, "{place}: add the page to interop/src/lib.rs");
                    continue;
                }
                "sh" => "it needs cargo, Python or Spark",
                "" | "text" | "toml" => "it is no program",
                _ => panic!("{place}: nothing runs a block of `{language}`"),
            };
            // Unlike `eprintln!`, this is shown when the test passes.
            writeln!(io::stderr(), "not run: {place}, as {why}: {}", code.lines().next().unwrap()).unwrap();
        }
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let pages = pages();
    let mut broken = Vec::new();
    for page in &pages {
        let here = root().join(&page.path);
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { here.clone() } else { here.with_file_name(file) };
            let has_anchor = || Page::read(target.clone()).anchors.iter().any(|known| known == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

use std::{
    fs,
    io::Write,
    path::Path,
    sync::{Mutex, Once},
};

use super::{ReadOptions, Slot, Table, infer_partitions, list, text::Scan};
use crate::{Context, Error, Options, Result, Settings, Type, testing::check};

static LINES: Table = Table::new(0, &[Slot::read("value", Type::String)]);

fn options(path: &Path, more: &[(&str, &str)]) -> Options {
    Options::new(&[&[("path", path.to_str().unwrap())], more].concat())
}

/// The lines of text files, each of which is first shown to `see`.
fn read(context: &Context, options: &Options, see: &(dyn Fn(&str) -> Result<()> + Sync)) -> Result<Vec<String>> {
    let (scan, lines) = (Scan::open(context, &LINES, options)?, Mutex::new(Vec::new()));
    context.pipeline(scan.pieces(), &|worker| {
        scan.each_block(worker, &mut |block| {
            worker.wait_for_turn()?;
            while let Some(record) = block.next_record()? {
                let line = record.get(0).unwrap_or("NULL");
                see(line)?;
                lines.lock().unwrap().push(line.to_owned());
            }
            Ok(())
        })
    })?;
    Ok(lines.into_inner().unwrap())
}

fn in_pieces(piece_size: usize) -> Context {
    Context::new(Settings { threads: 3, piece_size, ..Settings::default() })
}

fn read_bytes(name: &str, bytes: &[u8], more: &[(&str, &str)]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read(&in_pieces(64), &options(folder.path(), more), &|_| Ok(()))
}

fn compressed(extension: &str, text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    match extension {
        "gz" => flate2::write::GzEncoder::new(&mut bytes, Default::default()).write_all(text).unwrap(),
        "deflate" => flate2::write::ZlibEncoder::new(&mut bytes, Default::default()).write_all(text).unwrap(),
        "bz2" => bzip2::write::BzEncoder::new(&mut bytes, Default::default()).write_all(text).unwrap(),
        "zst" => zstd::stream::copy_encode(text, &mut bytes, 0).unwrap(),
        _ => bytes.extend(text),
    }
    bytes
}

#[test]
fn lines_are_the_same_however_they_are_cut_compressed_and_encoded() {
    check(100, |rng| {
        let line = |length| "é".repeat(length) + "x";
        let lines: Vec<_> = (0..rng.usize(1..40)).map(|_| line([0, 3, 20, 3000][rng.usize(..4)])).collect();
        let (separator, more) =
            [("\n", None), ("\r\n", None), ("\r", None), ("||", Some(("lineSep", "||")))][rng.usize(..4)];
        let text = lines.join(separator) + if rng.bool() { separator } else { "" };
        let bytes = match rng.bool() {
            true => text.into_bytes(),
            false => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let (folder, extension) = (tempfile::tempdir().unwrap(), ["txt", "txt", "gz", "zst"][rng.usize(..4)]);
        let stored = compressed(extension, &bytes);
        fs::write(folder.path().join(format!("in.{extension}")), &stored).unwrap();
        let context = in_pieces(rng.usize(5..500));
        assert_eq!(read(&context, &options(folder.path(), more.as_slice()), &|_| Ok(())).unwrap(), lines);
        assert_eq!(context.inputs().progress(), (stored.len() as u64, stored.len() as u64));
    });
}

#[test]
fn a_compressed_file_that_is_cut_off_is_an_error_that_names_it() {
    let text: String = (0..500).map(|number| format!("{number}\n")).collect();
    for extension in ["gz", "deflate", "bz2", "zst"] {
        let (name, bytes) = (format!("in.{extension}"), compressed(extension, text.as_bytes()));
        assert_eq!(read_bytes(&name, &bytes.repeat(2), &[]).unwrap().len(), 1000);
        assert!(read_bytes(&name, &[&bytes[..], b"more\n"].concat(), &[]).is_err(), "{name}");
        assert!(read_bytes(&name, b"", &[]).unwrap().is_empty());
        for kept in [3, bytes.len() / 2, bytes.len() - 1] {
            let error = read_bytes(&name, &bytes[..kept], &[]).unwrap_err();
            assert!(error.message().contains(&name) && error.message().contains("cut off"), "{error}");
        }
        for kept in (1..bytes.len()).step_by(37) {
            let lines = read_bytes(&name, &bytes[..kept], &[("ignoreCorruptFiles", "true")]).unwrap();
            assert!(lines.iter().zip(text.lines()).all(|(read, whole)| read == whole), "{name} cut at {kept}");
        }
    }
}

#[test]
fn a_compression_is_known_though_its_first_part_holds_nothing() {
    let skippable_frame = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    for (first, extension) in [(skippable_frame, "zst"), (compressed("bz2", b""), "bz2")] {
        assert_eq!(read_bytes("in", &[first, compressed(extension, b"a\n")].concat(), &[]).unwrap(), ["a"]);
    }
}

#[test]
fn what_an_encoding_cannot_decode_costs_one_record() {
    assert_eq!(read_bytes("in", b"\xe9\n", &[("encoding", "latin1")]).unwrap(), ["é"]);
    assert_eq!(read_bytes("in", b"a\n\xe9\nb", &[]).unwrap(), ["a", "NULL", "b"]);
    assert_eq!(read_bytes("in", b"\xff\xfea\0\n\0\0\xd8\n\0b\0", &[]).unwrap(), ["a", "NULL", "b"]);
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_an_error() {
    let (file, cut) = (tempfile::NamedTempFile::new().unwrap(), Once::new());
    fs::write(&file, "line\n".repeat(20_000)).unwrap();
    let shrink = |_: &str| {
        cut.call_once(|| file.as_file().set_len(50_000).unwrap());
        Ok(())
    };
    let error = read(&in_pieces(1000), &options(file.path(), &[]), &shrink).unwrap_err();
    assert!(error.message().ends_with("became shorter while it was being read"), "{error}");
}

#[test]
fn an_error_in_generated_code_names_the_record() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, (1..=900).map(|line| format!("{line}\r\n")).collect::<String>()).unwrap();
    let fail = |line: &str| if line.starts_with("77") { Err(Error::new("FAILED", line)) } else { Ok(()) };
    let error = read(&in_pieces(50), &options(file.path(), &[]), &fail).unwrap_err();
    assert_eq!((error.file(), error.line()), (file.path().to_str(), Some(77)));
}

#[test]
fn a_stream_is_saved_only_for_a_table_that_is_scanned_again() {
    for table in [LINES, LINES.rescanned()] {
        let (context, options) = (in_pieces(64), options(Path::new("given"), &[]));
        context.inputs().bind("given", &b"a\nb\n"[..]);
        assert_eq!(Scan::open(&context, &table, &options).unwrap().pieces(), 0);
        assert_eq!(read(&context, &options, &|_| Ok(())).ok(), table.rescanned.then(|| vec!["a".into(), "b".into()]));
    }
}

#[test]
fn paths_name_files_as_in_spark() {
    let root = tempfile::tempdir().unwrap();
    let names =
        "d/a.csv d/b.txt d/_SUCCESS d/.a.crc d/late/c.csv e/[x].csv p/y=1/s=a%2Fb/f p/y=3000000000/s=2/f p/stray";
    for path in names.split(' ').map(|name| root.path().join(name)) {
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "")).unwrap();
    }
    let listed = |path: &str, more: &[(&str, &str)]| list(&ReadOptions::new(&options(&root.path().join(path), more))?);
    for (path, more, files, notes) in [
        ("d", None, "d/a.csv d/b.txt", 1),
        ("d/_SUCCESS", None, "d/_SUCCESS", 0),
        ("d/*", None, "d/a.csv d/b.txt d/late/c.csv", 0),
        ("{d/late,d}/[^b].???", None, "d/a.csv d/late/c.csv", 0),
        ("e/[x].csv", None, "e/[x].csv", 0),
        ("d", Some(("recursiveFileLookup", "true")), "d/a.csv d/b.txt d/late/c.csv", 0),
        ("d", Some(("pathGlobFilter", "*.{txt,log}")), "d/b.txt", 1),
        ("d", Some(("modifiedBefore", "2001-01-01T00:00:00")), "", 1),
        ("p", None, "p/y=1/s=a%2Fb/f p/y=3000000000/s=2/f", 1),
    ] {
        let listing = listed(path, more.as_slice()).unwrap();
        let found = listing.files.iter().map(|file| file.path.strip_prefix(&root).unwrap().to_str().unwrap());
        assert_eq!((found.collect::<Vec<_>>().join(" ").as_str(), listing.notes.len()), (files, notes), "{path}");
    }
    let base = root.path().join("p");
    let types = |path, more| {
        infer_partitions(&listed(path, more).unwrap().files).iter().map(|column| column.ty).collect::<Vec<_>>()
    };
    assert_eq!([types("p", &[]), types("p/y=1", &[])], [vec![Type::BigInt, Type::String], vec![Type::String]]);
    let with_base = [("basePath", base.to_str().unwrap())];
    assert_eq!(types("p/y=1", &with_base), [Type::Int, Type::String]);
    assert_eq!(listed("d/*.json", &[]).err().unwrap().condition(), "PATH_NOT_FOUND");
    let remote = list(&ReadOptions::new(&options(Path::new("s3://key:secret@bucket/x"), &[])).unwrap()).err().unwrap();
    assert_eq!(remote.message(), "a path that starts with s3:// may not hold a credential");
}

//! Holds the kernels, at each vector level, to the plain parser, and both to serde_json.

use fastrand::Rng;
use serde_json::Value as Tree;

use super::*;
use crate::{simd, testing};

pub(super) const MARKS: &[u8] = b"{}[]:,\"\"\\\\ \n\t\r0019.-+eEutfn'/\x00\x0c\x1a\x7f";

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn random_string(rng: &mut Rng, out: &mut String) {
    let long = "0123456789".repeat(7);
    let plain = ["a", "b", "k", "é", "ｚ", "🍰", " ", "{", "]", ":", ",", "a name of 17 bytes", &long];
    let escaped = [
        r#"\""#,
        r"\\",
        r"\\\\",
        r"\n",
        r"\/",
        r"\u0061",
        r"\u0000",
        r"\u00e9",
        r"\u07FF",
        r"\u0800",
        r"\uffff",
        r"\ud83c\udf70",
    ];
    out.push('"');
    for _ in 0..[0, 1, 1, 1, 2, 9][rng.usize(..6)] {
        out.push_str(if rng.u8(..4) == 0 { pick(rng, &escaped) } else { pick(rng, &plain) });
    }
    out.push('"');
}

/// Valid JSON, with `spaces` between its tokens.
pub(crate) fn random_json(rng: &mut Rng, depth: u32, spaces: &[&str], out: &mut String) {
    out.push_str(pick(rng, spaces));
    match rng.u8(..if depth == 0 { 5 } else { 10 }) {
        0 => out.push_str(pick(rng, &["true", "false", "null"])),
        1 | 2 => {
            out.push_str(pick(rng, &["", "", "-"]));
            out.push_str(pick(rng, &["0", "7", "300", "70000", "9223372036854775808", &"12345678".repeat(5)]));
            out.push_str(pick(rng, &["", "", "", ".0", ".25", ".000100"]));
            out.push_str(pick(rng, &["", "", "", "", "e3", "E-02", "e+0"]));
        }
        3 | 4 => random_string(rng, out),
        kind => {
            let is_object = kind > 6;
            out.push(if is_object { '{' } else { '[' });
            for position in 0..rng.usize(..6) {
                out.push_str(if position > 0 { "," } else { "" });
                if is_object {
                    out.push_str(pick(rng, spaces));
                    random_string(rng, out);
                    out.extend([pick(rng, spaces), ":"]);
                }
                random_json(rng, depth - 1, spaces, out);
            }
            out.extend([pick(rng, spaces), if is_object { "}" } else { "]" }]);
        }
    }
    out.push_str(pick(rng, spaces));
}

fn maybe_damaged(rng: &mut Rng, spaces: &[&str]) -> String {
    let mut text = String::new();
    let (depth, compact) = (rng.u32(..4), rng.bool());
    random_json(rng, depth, if compact { &[""] } else { spaces }, &mut text);
    let mut bytes = text.into_bytes();
    if rng.bool() {
        testing::damage(rng, &mut bytes, MARKS);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn assert_same(node: Node, tree: &Tree, arena: &Arena) {
    assert_eq!(&serde_json::from_str::<Tree>(node.raw()).unwrap(), tree);
    assert_eq!(node.is_null(), tree.is_null());
    assert_eq!(node.boolean(), tree.as_bool());
    assert_eq!(node.string(arena), tree.as_str());
    assert_eq!(node.integer(), node.raw().parse().ok());
    assert_eq!(node.double(), node.raw().parse().ok());
    assert_eq!(node.elements().count(), tree.as_array().map_or(0, Vec::len));
    node.elements().enumerate().for_each(|(position, element)| assert_same(element, &tree[position], arena));
    let keys: Vec<_> = node.members().map(|(key, _)| key.string(arena).unwrap()).collect();
    let known = tree.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    for key in known.chain(keys).chain(["", "a", "a\":", "a name of 17 byte"]) {
        match (node.field(&Key::new(key)), tree.get(key)) {
            (Some(field), Some(tree)) => assert_eq!(&serde_json::from_str::<Tree>(field.raw()).unwrap(), tree),
            (field, tree) => assert!(field.is_none() && tree.is_none(), "{key:?} in {node:?}"),
        }
    }
    for (key, tree) in tree.as_object().into_iter().flatten() {
        assert_same(node.field(&Key::new(key)).unwrap(), tree, arena);
    }
}

fn by_plain_parser<'a>(text: &str, dialect: Dialect, arena: &'a Arena) -> Option<Node<'a>> {
    let (value, end) = parse_prefix(text.as_bytes(), dialect, arena).ok()?;
    (end + blank_length(&text.as_bytes()[end..], dialect) == text.len()).then_some(value)
}

/// `found` is what the kernels made of `text`.
fn assert_agreement(text: &str, found: Option<Node>) {
    let arena = Arena::new();
    let plain = by_plain_parser(text, Dialect::STRICT, &arena);
    assert_eq!(found.map(Node::raw), plain.map(Node::raw), "{text:?}");
    match serde_json::from_str(text) {
        Ok(tree) => [found, plain].iter().for_each(|node| assert_same(node.expect(text), &tree, &arena)),
        Err(error) => assert!(found.is_none() || error.to_string().contains("out of range"), "{text:?}"),
    }
}

fn indexes() -> Vec<Index> {
    let listings = [tokens::Listing::Table, tokens::Listing::Compress];
    simd::all_levels().into_iter().flat_map(|(_, level)| listings.map(|listing| Index::new(level, listing))).collect()
}

#[test]
fn each_line_gets_its_own_verdict() {
    let mut indexes = indexes();
    testing::check(60, |rng| {
        let lines: Vec<_> = (0..rng.usize(..40)).map(|_| maybe_damaged(rng, &["", "", " ", "\t", "\r"])).collect();
        let text = lines.join("\n") + pick(rng, &["", "\n"]);
        for index in &mut indexes {
            let indexed = index.lines(&text);
            assert!(indexed.lines().map(|line| &text[line.span]).eq(text.split_terminator('\n')));
            indexed.lines().for_each(|line| assert_agreement(&text[line.span], line.value));
        }
    });
}

#[test]
fn documents_agree() {
    let mut indexes = indexes();
    testing::check(600, |rng| {
        let text = maybe_damaged(rng, &["", "", " ", "\r\n", &" ".repeat(70)]);
        for index in &mut indexes {
            assert_agreement(&text, index.document(&text).root());
        }
    });
}

#[test]
fn containers_reach_as_far_as_the_plain_parser() {
    let mut indexes = indexes();
    testing::check(300, |rng| {
        let separator = pick(rng, &["", ","]);
        let values: Vec<_> = (0..6).map(|_| format!("[{}]\n", maybe_damaged(rng, &["", "\n"]))).collect();
        let text = values.join(separator);
        let (mut expected, mut rest) = (Vec::new(), text.as_str());
        while let Ok(end) = value_end(rest.as_bytes(), Dialect::STRICT)
            && rest[..end].ends_with([']', '}'])
        {
            expected.push(rest[..end].trim_start());
            rest = rest[end..].trim_start_matches([' ', '\t', '\r', '\n']).strip_prefix(separator).unwrap_or("");
        }
        for index in &mut indexes {
            let indexed = index.document(&text);
            assert_eq!(indexed.containers(separator == ",").map(Node::raw).collect::<Vec<_>>(), expected, "{text:?}");
        }
    });
}

const LENIENT: Dialect = Dialect {
    comments: true,
    unquoted_keys: true,
    leading_zeros: true,
    any_escape: true,
    control_characters: true,
    ..Dialect::SPARK
};

#[test]
fn lenient_text_is_copied_as_strict_json() {
    testing::check(2000, |rng| {
        let (text, arena) = (maybe_damaged(rng, &["", " ", "/* ] */", "// \"\n"]), Arena::new());
        if let Some(node) = by_plain_parser(&text, LENIENT, &arena) {
            assert_agreement(node.raw(), Some(node));
        }
    });
}

#[test]
fn each_lenient_spelling_needs_its_option() {
    let arena = Arena::new();
    for (text, strict, cause) in [
        (r#"{'a"':'it\'s'}"#, r#"{"a\"":"it's"}"#, "allowSingleQuotes"),
        ("[1,/* two */2] // end", "[1,2]", "allowComments"),
        ("{größe_1:1}", r#"{"größe_1":1}"#, "allowUnquotedFieldNames"),
        ("[-007.5,00]", "[-7.5,0]", "allowNumericLeadingZeros"),
        ("[NaN,+INF,-INF]", "[NaN,Infinity,-Infinity]", "allowNonNumericNumbers"),
        (r#""\q\é""#, r#""qé""#, "allowBackslashEscapingAnyCharacter"),
        ("\"a\tb\"", r#""a\tb""#, "allowUnquotedControlChars"),
        (r#""\ud83cx\udf70""#, r#""?x?""#, "surrogate"),
    ] {
        assert_eq!(parse(text, LENIENT, &arena).unwrap().raw(), strict);
        assert!(parse(text, Dialect::STRICT, &arena).unwrap_err().cause.to_string().contains(cause), "{text}");
    }
}

#[test]
fn a_value_that_is_cut_anywhere_is_cut_short() {
    testing::check(40, |rng| {
        let mut text = String::from("[");
        random_json(rng, 2, &["", " "], &mut text);
        for end in 0..=text.len() {
            let fault = value_end(&text.as_bytes()[..end], Dialect::STRICT).unwrap_err();
            assert_eq!(fault, Fault { cause: Cause::CutShort, offset: end }, "{text:?}");
        }
    });
}

#[test]
fn nesting_stops_at_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let text = [nested(MAX_DEPTH), nested(MAX_DEPTH + 1), nested(100_000), nested(1)].join("\n");
    for index in &mut indexes() {
        assert!(index.lines(&text).lines().map(|line| line.value.is_some()).eq([true, false, false, true]));
    }
    assert_eq!(value_end(nested(MAX_DEPTH).as_bytes(), Dialect::STRICT), Ok(2 * MAX_DEPTH));
    let fault = value_end(nested(MAX_DEPTH + 1).as_bytes(), Dialect::STRICT);
    assert_eq!(fault, Err(Fault { cause: Cause::TooDeep, offset: MAX_DEPTH }));
}

#[test]
fn written_strings_read_back() {
    testing::check(500, |rng| {
        let text: String =
            (0..rng.usize(..9)).map(|_| pick(rng, &["seven b", "é", "\"", "\\", "\n", "\x1f"])).collect();
        let mut written = String::new();
        write_string(&mut written, &text);
        assert_eq!(serde_json::from_str::<String>(&written).unwrap(), text);
    });
}

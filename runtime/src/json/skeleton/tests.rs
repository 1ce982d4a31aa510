//! Holds the short cut, at each vector level, to the kernels.

use fastrand::Rng;

use super::Skeleton;
use crate::{
    json::{
        Index, Indexed,
        node::{is_closing, is_opening},
        tests::{MARKS, random_json},
        tokens::{Listing, Tokens},
    },
    simd, testing,
};

/// Each token's mark, start and match.
fn tokens_of(indexed: &Indexed) -> Vec<(u8, u32, Option<usize>)> {
    let tape = &indexed.tape;
    let token = |(token, &mark)| {
        let link = (is_opening(mark) || is_closing(mark)).then(|| tape.links[token] as usize);
        (mark, tape.starts[token], link)
    };
    tape.marks.iter().enumerate().map(token).collect()
}

fn indexed<'a>(index: &'a mut Index, text: &'a str, has_lines: bool) -> Indexed<'a> {
    if has_lines { index.lines(text) } else { index.document(text) }
}

/// Like one of `shapes`, or like the start of one and the end of another, and at times damaged.
fn variation(rng: &mut Rng, shapes: &[String]) -> String {
    let [first, second] = [(); 2].map(|()| shapes[rng.usize(..shapes.len())].as_bytes());
    let mut bytes = first.to_vec();
    match rng.u8(..8) {
        0 => testing::damage(rng, &mut bytes, MARKS),
        1 => bytes = [&first[..rng.usize(..=first.len())], &second[rng.usize(..=second.len())..]].concat(),
        _ => {}
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn following_gives_the_tokens_and_faults_of_the_kernels() {
    let mut followed = 0;
    testing::check(120, |rng| {
        let has_lines = rng.bool();
        let spaces = ["", " ", "\r", &" ".repeat(40), if has_lines { "\t" } else { "\n" }];
        let spaces = &spaces[..rng.usize(1..=spaces.len())];
        let shape = |_| {
            let mut text = String::new();
            random_json(rng, 3, spaces, &mut text);
            text
        };
        let shapes: Vec<_> = (0..4).map(shape).collect();
        let levels = simd::all_levels();
        let level = levels[rng.usize(..levels.len())].1;
        let [mut learning, mut kernels] = [0, usize::MAX].map(|pause| {
            let mut index = Index::new(level, Listing::Table);
            index.skeletons = [(); 2].map(|()| Skeleton::after(pause));
            index
        });
        for _ in 0..60 {
            let lines: Vec<_> =
                (0..if has_lines { rng.usize(..4) } else { 1 }).map(|_| variation(rng, &shapes)).collect();
            let text = lines.join("\n") + ["", "\n"][rng.usize(..2)];
            let skeleton = &mut learning.skeletons[usize::from(!has_lines)];
            followed += usize::from(skeleton.follow(level, text.as_bytes(), &mut Tokens::default()).is_ok());
            let (found, expected) = (indexed(&mut learning, &text, has_lines), indexed(&mut kernels, &text, has_lines));
            assert_eq!(found.faults, expected.faults, "{text:?}");
            if expected.faults.is_empty() {
                assert_eq!(tokens_of(&found), tokens_of(&expected), "{text:?}");
            }
        }
    });
    assert!(followed > 1000, "only {followed} texts took the short cut");
}

#[test]
fn keys_that_never_repeat_are_left_to_the_kernels() {
    let mut index = Index::default();
    for number in 0..400 {
        let text: String = (0..100).map(|line| format!("{{\"key {number} {line}\":[{line},\"text\"]}}\n")).collect();
        assert!(index.lines(&text).lines().all(|line| line.value.is_some()));
    }
    assert!(index.skeletons[0].pause > 0 && index.skeletons[0].automaton.steps.is_empty());
}

#[test]
fn a_string_may_run_to_the_end_of_the_longest_text() {
    let mut index = Index::default();
    index.skeletons[0] = Skeleton::after(0);
    assert!(index.lines("[\"\"]").root().is_some());
    for length in super::follow::LONGEST_TEXT - 70..super::follow::LONGEST_TEXT {
        for end in ["\"]", "\\", "\"", ""] {
            let text = ["[\"", &"x".repeat(length), end].concat();
            index.skeletons[0].credit = super::MOST_CREDIT;
            assert_eq!(index.lines(&text).root().is_some(), end == "\"]");
        }
    }
}

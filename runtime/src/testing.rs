//! What the property tests share.

use std::time::{Duration, Instant};

use fastrand::Rng;

/// Runs `property` on `rounds` fixed seeds, or on new ones for `SPARKQL_FUZZ_SECONDS`. A failure names its seed.
pub fn check(rounds: u64, mut property: impl FnMut(&mut Rng)) {
    struct Seed(u64);
    impl Drop for Seed {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("the property failed for seed {}", self.0);
            }
        }
    }
    let seconds = std::env::var("SPARKQL_FUZZ_SECONDS").map_or(0, |text| text.parse().expect("whole seconds"));
    let end = Instant::now() + Duration::from_secs(seconds);
    let fresh = std::iter::repeat_with(|| fastrand::u64(..)).take_while(|_| Instant::now() < end);
    for seed in (0..rounds).chain(fresh).map(Seed) {
        property(&mut Rng::with_seed(seed.0));
    }
}

/// Damages `text` in one to three places, with bytes taken from `marks`.
pub fn damage(rng: &mut Rng, text: &mut Vec<u8>, marks: &[u8]) {
    for _ in 0..rng.usize(1..=3) {
        let (at, mark) = (rng.usize(..=text.len()), marks[rng.usize(..marks.len())]);
        let end = text.len().min(at + [0, 1, 1, rng.usize(..20)][rng.usize(..4)]);
        text.splice(at..end, (at == end || rng.bool()).then_some(mark));
    }
}

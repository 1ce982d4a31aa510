//! The engine for patterns that need no backtracking.

use std::{
    cell::RefCell,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use regex_automata::{
    Anchored, Input, MatchKind, meta,
    util::{prefilter::Prefilter, primitives::NonMaxUsize, syntax},
};

/// The start and the end of each group in turn.
pub(super) type Slots = [Option<NonMaxUsize>];

pub(super) struct Automaton {
    regex: meta::Regex,
    /// Finds the first place where a match can start.
    start: Option<Prefilter>,
    number: u64,
}

type NumberedCache = (u64, Box<meta::Cache>);

thread_local! {
    /// The library's own pool takes a lock for each search on all threads but one. Here each has the memory of its last
    /// few automata, by their numbers.
    static CACHES: RefCell<[Option<NumberedCache>; 64]> = const { RefCell::new([const { None }; _]) };
}

impl Automaton {
    /// The error is the cause, in a few words.
    pub fn new(pattern: &str) -> Result<Automaton, String> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let tree = syntax::parse(pattern)
            .map_err(|error| error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned())?;
        let regex = meta::Regex::builder().build_from_hir(&tree).map_err(|error| error.to_string())?;
        let start = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &tree).filter(Prefilter::is_fast);
        Ok(Automaton { regex, start, number: MADE.fetch_add(1, Relaxed) })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.with_cache(|cache| self.regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some())
    }

    pub fn search(&self, text: &str, from: usize, slots: &mut Slots) -> bool {
        self.with_cache(|cache| {
            let mut input = Input::new(text).range(from..);
            // Groups take three passes unless it is known where the match starts, and most often it is at the first try.
            if let Some(start) = self.start.as_ref().filter(|_| slots.len() > 2) {
                let Some(first) = start.find(text.as_bytes(), input.get_span()) else { return false };
                input.set_start(first.start);
                if self.regex.search_slots_with(cache, &input.clone().anchored(Anchored::Yes), slots).is_some() {
                    return true;
                }
            }
            self.regex.search_slots_with(cache, &input, slots).is_some()
        })
    }

    #[inline(always)]
    fn with_cache<T>(&self, search: impl FnOnce(&mut meta::Cache) -> T) -> T {
        CACHES.with_borrow_mut(|caches| {
            let place = &mut caches[self.number as usize % caches.len()];
            place.take_if(|(number, _)| *number != self.number);
            search(&mut place.get_or_insert_with(|| (self.number, Box::new(self.regex.create_cache()))).1)
        })
    }
}

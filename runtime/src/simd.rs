//! Which vector instructions the kernels use, and the bit tricks that they share.

use std::sync::LazyLock;

pub use fearless_simd::Level;

/// Runs a kernel at a level. Each level is a copy of the kernel, and a user waits for them all to build. With debug
/// assertions they are slow at any level, so such a build has only the lowest.
macro_rules! dispatch {
    ($level:expr, $simd:ident => $kernel:expr) => {{
        #[cfg(all(target_arch = "x86_64", debug_assertions, not(test)))]
        let outcome = {
            let $simd = $level.as_sse2().expect("x86-64 has SSE2");
            $kernel
        };
        #[cfg(not(all(target_arch = "x86_64", debug_assertions, not(test))))]
        let outcome = fearless_simd::dispatch!($level, $simd => $kernel);
        outcome
    }};
}
pub(crate) use dispatch;

/// The best level that this CPU has, or the one that `SPARKQL_SIMD` names if the CPU has that.
pub fn level() -> Level {
    static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
        let wanted = std::env::var("SPARKQL_SIMD").unwrap_or_default();
        all_levels().into_iter().find(|(name, _)| *name == wanted).map_or_else(Level::new, |(_, level)| level)
    });
    *CHOSEN
}

/// Each level that this CPU has, with its name.
pub fn all_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [(if best.is_fallback() { "scalar" } else { "neon" }, Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// Whether `compress` on bytes is one instruction in what [`dispatch`] runs at this level.
pub fn compresses_natively(level: Level) -> bool {
    match level {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => cfg!(any(test, not(debug_assertions))),
        _ => false,
    }
}

/// A 1 in each byte of a word.
pub const ONES: u64 = u64::MAX / 255;

/// The places of the set bits, lowest first.
#[inline(always)]
pub fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        // The remainder changes nothing, but spares a bounds check in an array of 64.
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// Bit `i` is set if an odd number of bits `0..=i` are.
#[inline(always)]
pub fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, by| bits ^ (bits << by))
}

/// The first bytes of `text`, with spaces for any that it lacks.
#[inline(always)]
pub fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    padded_with(text, b' ')
}

#[inline(always)]
pub fn padded_with<const N: usize>(text: &[u8], filler: u8) -> [u8; N] {
    text.first_chunk().copied().unwrap_or_else(|| {
        let mut block = [filler; N];
        block[..text.len()].copy_from_slice(text);
        block
    })
}

//! Asks the processor for memory that will soon be read.

#![allow(unsafe_code)]

/// Starts to load the first and the last cache line of `count` items from `at` on, and does not wait. They may be out
/// of range.
#[inline(always)]
pub(super) fn prefetch<T>(items: &[T], at: usize, count: usize) {
    let start = items.as_ptr().wrapping_add(at);
    prefetch_line(start.cast());
    prefetch_line(start.wrapping_add(count).cast::<i8>().wrapping_sub(1));
}

/// As [`prefetch`], for an item that lies within one line.
#[inline(always)]
pub(super) fn prefetch_one<T>(items: &[T], at: usize) {
    prefetch_line(items.as_ptr().wrapping_add(at).cast());
}

#[inline(always)]
fn prefetch_line(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, which is only a hint and cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

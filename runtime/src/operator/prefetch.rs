//! Asks the processor for memory that will soon be read.

#![allow(unsafe_code)]

/// Starts to load the cache line of `items[at]`, and does not wait. `at` may be out of range.
#[inline(always)]
pub(super) fn prefetch<T>(items: &[T], at: usize) {
    let address = items.as_ptr().wrapping_add(at).cast::<i8>();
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

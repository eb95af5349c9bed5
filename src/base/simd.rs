//! What the processor offers: the widest vectors, and asking for memory ahead.

use fearless_simd::Level;

#[cfg(test)]
thread_local! {
    /// Tests set this on the threads of a pool, to run the code that narrower processors get.
    pub(crate) static FORCED_LEVEL: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// The instruction set to draw with.
#[inline]
pub(crate) fn simd_level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED_LEVEL.get() {
        return level;
    }
    Level::new()
}

/// Starts to load a cache line, where the processor cannot guess the order. The address need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// Starts to load what the next pushes will write to. Many lists are more streams than the processor follows by itself.
#[inline(always)]
pub(crate) fn prefetch_past<T>(list: &[T]) {
    const BYTES_AHEAD: usize = 128;
    prefetch(list.as_ptr_range().end.wrapping_byte_add(BYTES_AHEAD));
}

/// The lanes that a mask has, from the lowest up.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

//! Loads, stores and hints that the kernels share.

use pulp::Simd;

/// The vector that starts at `values[at]`.
///
/// # Safety
/// `at + S::F64_LANES` must not exceed `values.len()`.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd>(values: &[f64], at: usize) -> S::f64s {
    debug_assert!(at + S::F64_LANES <= values.len());
    // SAFETY: the caller keeps the lanes in bounds, and any bits form a valid vector.
    unsafe { values.as_ptr().add(at).cast::<S::f64s>().read_unaligned() }
}

/// Overwrites the vector that starts at `values[at]`.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
pub(crate) unsafe fn store<S: Simd>(values: &mut [f64], at: usize, vector: S::f64s) {
    debug_assert!(at + S::F64_LANES <= values.len());
    // SAFETY: the caller keeps the lanes in bounds.
    unsafe { values.as_mut_ptr().add(at).cast::<S::f64s>().write_unaligned(vector) }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and changes nothing that a program can observe.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

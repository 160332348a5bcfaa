//! Growing large arrays with few page faults.

/// Makes room for `additional` items, and at once for the whole if it will grow by the factor
/// `growth`. Room that is never written takes no memory.
pub fn reserve<T>(items: &mut Vec<T>, additional: usize, growth: f64) {
    let needed = items.len() + additional;
    if needed <= items.capacity() {
        return;
    }
    let margin = if growth > 1.0 { 1.25 } else { 1.0 };
    let expected = (needed as f64 * growth * margin) as usize;
    if items.try_reserve(expected.max(needed) - items.len()).is_err() {
        items.reserve_exact(additional);
    }
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(items);
}

/// A fault on a huge page maps 512 small ones at once, and later passes miss the TLB less.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(items: &mut Vec<T>) {
    /// Below this, a last huge page that is half used wastes too large a share.
    const LEAST_BYTES: usize = 8 << 20;
    let n_bytes = items.capacity() * size_of::<T>();
    if n_bytes >= LEAST_BYTES {
        // SAFETY: `sysconf` only reads a constant. The advice covers the pages of a live
        // allocation, and changes neither their contents nor their protection.
        unsafe {
            let start = items.as_mut_ptr().cast::<u8>();
            let lead = start.addr() % libc::sysconf(libc::_SC_PAGESIZE).max(1) as usize;
            libc::madvise(start.wrapping_sub(lead).cast(), lead + n_bytes, libc::MADV_HUGEPAGE);
        }
    }
}

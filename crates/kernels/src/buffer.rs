//! Large buffers. The first touch of a 4 KB page costs more than a pass over it, so ask for huge pages.

/// `length` zeros.
pub fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(length);
    prefer_huge_pages(&mut values);
    values
}

#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within `values`, and the advice changes none of its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

//! What both sides of the boundary need: raw arrays, C texts, and panics held back.

use std::any::Any;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The text of a caught panic.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// Locks a value that is sound at every moment, so that poison does not matter.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a panic out of foreign frames, to raise it again once they have returned.
#[derive(Default)]
pub(crate) struct HeldPanic(Mutex<Option<Box<dyn Any + Send>>>);

impl HeldPanic {
    pub(crate) fn catch<T>(&self, action: impl FnOnce() -> T) -> Option<T> {
        let hold = |payload| _ = lock(&self.0).get_or_insert(payload);
        catch_unwind(AssertUnwindSafe(action)).map_err(hold).ok()
    }

    pub(crate) fn is_held(&self) -> bool {
        lock(&self.0).is_some()
    }

    pub(crate) fn resume(&self) {
        let payload = lock(&self.0).take();
        if let Some(payload) = payload {
            resume_unwind(payload);
        }
    }
}

/// `text` for C, where a zero byte would end it early.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// A copy of a C text, or `None` for null.
///
/// # Safety
/// `text` is null or ends in a zero byte.
pub(crate) unsafe fn read_text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// The array at `first`, or `None` for null.
///
/// # Safety
/// `first` is null, or points to `length` values that stay as they are for `'a`.
pub(crate) unsafe fn optional<'a, T>(first: *const T, length: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, length) })
}

/// As [`optional`], where null is allowed only for an empty array.
///
/// # Safety
/// As for [`optional`].
pub(crate) unsafe fn array<'a, T>(first: *const T, length: usize) -> &'a [T] {
    assert!(!first.is_null() || length == 0, "null was passed for an array of {length} values");
    // SAFETY: the caller's promise.
    unsafe { optional(first, length) }.unwrap_or_default()
}

/// As [`array`], for writing.
///
/// # Safety
/// `first` is null, or points to `length` values that nothing else uses for `'a`.
pub(crate) unsafe fn array_mut<'a, T>(first: *mut T, length: usize) -> &'a mut [T] {
    if length == 0 {
        return &mut [];
    }
    assert!(!first.is_null(), "null was passed for an array of {length} values");
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(first, length) }
}

/// The start of `values`, or null for `None`.
pub(crate) fn pointer<T>(values: Option<&[T]>) -> *const T {
    values.map_or(std::ptr::null(), <[T]>::as_ptr)
}

//! The sizes past which input is refused.

use logitlab_core::memory;

use crate::error::{Fault, Result};

/// The longest line, or CSV record, in bytes.
pub const LINE_BYTES: usize = 256 << 20;

/// The most lines in a file that is held in memory.
pub const LINES: u64 = u32::MAX as u64;

/// The most features.
pub const FEATURES: usize = (1 << 31) - 3;

/// The most classes.
pub const CLASSES: usize = 100_000;

/// The most levels of a text column that was not declared categorical.
pub const UNDECLARED_LEVELS: usize = 1000;

/// Refuses data that would take more memory than there is.
pub(crate) fn require_memory(n_bytes: f64) -> Result<()> {
    // Asking the system takes longer than reading a small file.
    const ALWAYS_FITS: f64 = (128 << 20) as f64;
    if n_bytes < ALWAYS_FITS || n_bytes < 0.9 * memory::total_bytes() as f64 {
        return Ok(());
    }
    let (needed, total) = (n_bytes / 1e9, memory::total_bytes() as f64 / 1e9);
    Err(Fault::Invalid(format!(
        "the data would take about {needed:.1} GB, and there are {total:.1} GB of memory"
    )))
}

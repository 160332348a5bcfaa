//! Whether a method's state would fit in memory.

use std::sync::OnceLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::Declined;

/// Requests below this are granted without asking the system, which takes time.
const ALWAYS_FITS: f64 = (64 << 20) as f64;

/// The bytes of memory that this machine, or this container, has.
pub fn total_bytes() -> u64 {
    static TOTAL: OnceLock<u64> = OnceLock::new();
    *TOTAL.get_or_init(|| {
        let memory = MemoryRefreshKind::nothing().with_ram();
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    })
}

/// Declines if `what` needs more than half of the memory, which leaves room for the data.
pub fn require(what: &str, n_bytes: f64) -> Result<(), Declined> {
    if n_bytes < ALWAYS_FITS || n_bytes <= total_bytes() as f64 / 2.0 {
        return Ok(());
    }
    let (needed, total) = (n_bytes / 1e9, total_bytes() as f64 / 1e9);
    Err(Declined::new(format!(
        "{what} would take {needed:.1} GB, more than half of the {total:.1} GB of memory"
    )))
}

/// As [`require`], for `copies` square matrices of `order` rows.
pub fn require_matrices(order: usize, copies: f64) -> Result<(), Declined> {
    let n_bytes = 8.0 * copies * order as f64 * order as f64;
    require(&format!("the {order} × {order} matrix"), n_bytes)
}

/// As [`require`], for summing and factorising a Hessian: the matrix, and each thread's share.
pub fn require_hessian(order: usize) -> Result<(), Declined> {
    require_matrices(order, 1.0 + 1.5 * logitlab_kernels::parallel::n_threads() as f64)
}

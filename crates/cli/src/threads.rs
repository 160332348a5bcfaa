//! The thread pool.

use std::num::NonZeroUsize;

/// Starts the global pool with the calling thread as a member, so that it works instead of
/// waiting. `None` uses every core. Call it at most once.
#[allow(dead_code)]
pub fn start(n_threads: Option<NonZeroUsize>) -> anyhow::Result<()> {
    let n_threads = n_threads.map_or(0, NonZeroUsize::get);
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(n_threads)
        .use_current_thread()
        .build_global()?)
}

//! The thread pool.

use std::num::NonZeroUsize;

const MOST: usize = 1024;

/// Starts the global pool with the calling thread as a member, so that it works instead of
/// waiting. `None` uses every core. Call it at most once.
pub fn start(n_threads: Option<NonZeroUsize>) -> anyhow::Result<()> {
    let n_threads = n_threads.map_or(0, NonZeroUsize::get);
    anyhow::ensure!(n_threads <= MOST, "--threads {n_threads} is past the limit of {MOST}");
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(n_threads)
        .use_current_thread()
        .build_global()?)
}

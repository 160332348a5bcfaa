//! Threads over fixed chunks. How work is cut depends on its size and the thread count alone,
//! and results are combined in order, so scheduling never changes a bit.
//!
//! Every threaded loop goes through [`run`], which uses the current rayon pool unless a plugin's
//! host has lent its own.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

/// Multiply-adds below which a chunk costs less than waking a thread for it (about 30 µs).
const LEAST_CHUNK_COST: usize = 40_000;

/// Chunks per thread, so that a thread that starts late or runs slowly is not waited for.
const CHUNKS_PER_THREAD: usize = 4;

/// A thread pool that belongs to someone else.
pub trait Executor: Send + Sync {
    /// The number of threads in the pool.
    fn n_threads(&self) -> usize;
    /// Calls `task` once with each of `0..n_tasks`, and returns when all have ended.
    fn run(&self, n_tasks: usize, task: &(dyn Fn(usize) + Sync));
}

static LENT: OnceLock<Box<dyn Executor>> = OnceLock::new();

/// Sends all later threaded work to `executor`. Only the first call has an effect.
pub fn lend(executor: Box<dyn Executor>) {
    LENT.get_or_init(|| executor);
}

/// The number of threads that work is cut for.
pub fn n_threads() -> usize {
    LENT.get().map_or_else(rayon::current_num_threads, |lent| lent.n_threads())
}

/// The number of threads for libraries that call rayon themselves, and so cannot use a lent pool.
pub fn n_rayon_threads() -> usize {
    LENT.get().map_or_else(rayon::current_num_threads, |_| 1)
}

/// Calls `task` once with each of `0..n_tasks`.
pub fn run(n_tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    match LENT.get() {
        _ if n_tasks <= 1 => (0..n_tasks).for_each(task),
        Some(lent) => lent.run(n_tasks, task),
        None => (0..n_tasks).into_par_iter().with_max_len(1).for_each(task),
    }
}

/// Into how many chunks to cut work of `cost` multiply-adds.
pub fn n_chunks(cost: usize) -> usize {
    n_chunks_with_overhead(cost, 0)
}

/// As [`n_chunks`], where each further chunk adds `overhead` multiply-adds, such as clearing and
/// summing an accumulator of its own.
pub fn n_chunks_with_overhead(cost: usize, overhead: usize) -> usize {
    if cost < 2 * LEAST_CHUNK_COST.max(overhead) {
        return 1;
    }
    let threads = n_threads();
    let rounds = cost / (threads * LEAST_CHUNK_COST.max(64 * overhead));
    match rounds {
        _ if threads == 1 => 1,
        0 => threads.min(cost / LEAST_CHUNK_COST.max(overhead)),
        _ => threads * rounds.min(CHUNKS_PER_THREAD),
    }
}

/// Chunk `index` of `0..length` cut into `n_chunks` nearly equal ranges.
pub fn chunk(length: usize, n_chunks: usize, index: usize) -> Range<usize> {
    length * index / n_chunks..length * (index + 1) / n_chunks
}

/// Pairs each range with its own part of `values`. The parts follow one another, with the given lengths.
pub fn split<T>(
    mut values: &mut [T],
    ranges: impl IntoIterator<Item = Range<usize>>,
    length: impl Fn(&Range<usize>) -> usize,
) -> Vec<(Range<usize>, &mut [T])> {
    let part = |range| {
        let own = values.split_off_mut(..length(&range)).expect("the parts fit in the whole");
        (range, own)
    };
    ranges.into_iter().map(part).collect()
}

/// Applies `task` to each item, one task an item, and returns the results in order.
pub fn map<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let cells: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    run(cells.len(), &|index| {
        let mut cell = cells[index].lock().expect("each cell has one user");
        cell.1 = cell.0.take().map(&task);
    });
    cells.into_iter().filter_map(|cell| cell.into_inner().ok()?.1).collect()
}

/// Cuts `0..length`, which costs `cost` multiply-adds in all, into ranges and maps each.
pub fn map_ranges<T: Send>(
    length: usize,
    cost: usize,
    task: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let n_chunks = n_chunks(cost);
    map(0..n_chunks, |index| task(chunk(length, n_chunks, index)))
}

/// Cuts `values` into pieces, which cost `cost` multiply-adds in all, and calls `task` with the
/// range and the contents of each.
pub fn for_each_piece<T: Send>(
    values: &mut [T],
    cost: usize,
    task: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    match n_chunks(cost) {
        1 => task(0..values.len(), values),
        n_chunks => {
            let size = values.len().div_ceil(n_chunks).max(1);
            map(values.chunks_mut(size).enumerate(), |(index, piece)| {
                task(index * size..index * size + piece.len(), piece);
            });
        }
    }
}

/// Accumulators kept between threaded sums, so that a pass allocates nothing large.
#[derive(Debug, Default)]
pub struct Accumulators(Mutex<Vec<Vec<f64>>>);

impl Accumulators {
    /// Gives each item a zeroed vector to add into, and leaves their sum, taken in order, in `total`.
    pub fn sum<I: Send, T: Send>(
        &self,
        items: impl ExactSizeIterator<Item = I>,
        total: &mut [f64],
        task: impl Fn(I, &mut [f64]) -> T + Sync,
    ) -> Vec<T> {
        let pool = || self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut partials: Vec<_> =
            (1..items.len()).map(|_| pool().pop().unwrap_or_default()).collect();
        let length = total.len();
        for partial in partials.iter_mut().filter(|partial| partial.len() < length) {
            *partial = crate::zeroed(length);
        }
        let targets = std::iter::once(&mut *total)
            .chain(partials.iter_mut().map(|partial| &mut partial[..length]));
        let results = map(items.zip(targets), |(item, target)| {
            target.fill(0.0);
            task(item, target)
        });
        for_each_piece(total, length * partials.len(), |range, piece| {
            for partial in &partials {
                piece.iter_mut().zip(&partial[range.clone()]).for_each(|(sum, x)| *sum += x);
            }
        });
        pool().append(&mut partials);
        results
    }
}

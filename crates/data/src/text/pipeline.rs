//! Blocks worked on by all threads, and taken up in the file's order.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use logitlab_core::kernels::parallel;

use super::{Block, BlockSource};
use crate::error::{Fault, Result};

/// The part that goes in order.
struct Turn<F> {
    /// The number of the block whose turn it is.
    next: u64,
    take: F,
    fault: Option<Fault>,
    is_over: bool,
}

/// Ends the run if its thread panics, so that no other waits for a turn that never comes.
struct Release<'a, F>(&'a Mutex<Turn<F>>, &'a Condvar);

impl<F> Drop for Release<'_, F> {
    fn drop(&mut self) {
        lock(self.0).is_over |= std::thread::panicking();
        self.1.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` on each block, on any thread, and then `take`, in order. Each thread holds one
/// block and one `State`, so memory does not grow with the file. The first fault in the file ends
/// the run.
///
/// The threads are its own, as many as the current pool has: they wait for their turn, and a pool's
/// thread that picked up a later block in the middle of an earlier one would wait for itself.
pub fn for_each_block<State: Default>(
    blocks: Box<dyn BlockSource>,
    work: impl Fn(&mut State, &Block) -> Result<()> + Sync,
    take: impl FnMut(&mut State, &Block) -> Result<()> + Send,
) -> Result<()> {
    let n_threads = if blocks.is_drained() { 1 } else { parallel::n_threads() };
    let input = Mutex::new((blocks, 0));
    let turn = Mutex::new(Turn { next: 0, take, fault: None, is_over: false });
    let changed = Condvar::new();
    let run = || {
        let _release = Release(&turn, &changed);
        let (mut state, mut block) = (State::default(), Block::default());
        loop {
            let (read, number) = {
                let (blocks, n_blocks) = &mut *lock(&input);
                *n_blocks += 1;
                (blocks.next(&mut block), *n_blocks - 1)
            };
            let is_last = !matches!(read, Ok(true));
            let worked = if is_last { read.map(drop) } else { work(&mut state, &block) };
            let must_wait = |turn: &mut Turn<_>| turn.next != number && !turn.is_over;
            let mut turn =
                changed.wait_while(lock(&turn), must_wait).unwrap_or_else(PoisonError::into_inner);
            if !turn.is_over {
                let take = |()| if is_last { Ok(()) } else { (turn.take)(&mut state, &block) };
                turn.fault = worked.and_then(take).err();
                turn.is_over = is_last || turn.fault.is_some();
                turn.next += 1;
            }
            if turn.is_over {
                return;
            }
            drop(turn);
            changed.notify_all();
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..n_threads {
            // If the system has no thread to spare, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
    lock(&turn).fault.take().map_or(Ok(()), Err)
}

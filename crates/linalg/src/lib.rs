//! Dense products and factorisations over plain row-major slices.
//!
//! Every call into faer is here and none is generic, so its kernels are compiled once.

mod cholesky;
mod least_squares;
mod product;

pub use cholesky::Cholesky;
pub use least_squares::LeastSquares;
pub use product::{View, add_lower_product, add_product, mirror_lower, warm_up};

/// Threads for a factorisation of this order. Small ones are faster on one.
fn parallelism(order: usize, n_threads: usize) -> faer::Par {
    const LEAST_THREADED_ORDER: usize = 1024;
    match n_threads > 1 && order >= LEAST_THREADED_ORDER {
        true => faer::Par::rayon(n_threads),
        false => faer::Par::Seq,
    }
}

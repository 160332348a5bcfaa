//! SIMD and threaded passes over dense and sparse matrices. This crate knows no model.
//!
//! Each kernel is written once, generic over [`pulp::Simd`]. Those that take a `simd` token are
//! inlined into the caller's loop, which dispatches once with `#[pulp::with_simd]`. The others
//! choose AVX-512, AVX2, NEON or plain code themselves, at run time.

mod buffer;
mod gram;
mod lanes;
pub mod math;
mod matrix;
pub mod parallel;
mod product;
mod rearrange;
mod row;
pub mod vector;

pub use buffer::zeroed;
pub use gram::{PairSums, n_pairs, pair_index, unpack};
pub use lanes::prefetch;
pub use matrix::{Matrix, MatrixError, Storage};
pub use row::Row;

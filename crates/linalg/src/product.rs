//! Matrix products on one thread. Callers thread over blocks of rows.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};

/// A borrowed matrix.
#[derive(Debug, Clone, Copy)]
pub struct View<'a>(MatRef<'a, f64>);

impl<'a> View<'a> {
    /// Views `values` as rows of `n_columns`, which must not be 0.
    pub fn new(values: &'a [f64], n_columns: usize) -> Self {
        Self(MatRef::from_row_major_slice(values, values.len() / n_columns, n_columns))
    }

    /// The transpose, without a copy.
    pub fn transposed(self) -> Self {
        Self(self.0.transpose())
    }
}

/// `target += left·right`, with `target` row-major.
pub fn add_product(target: &mut [f64], left: View<'_>, right: View<'_>) {
    let target = MatMut::from_row_major_slice_mut(target, left.0.nrows(), right.0.ncols());
    matmul(target, Accum::Add, left.0, right.0, 1.0, Par::Seq);
}

/// As [`add_product`] for a square `target`, of which only the lower triangle is computed.
pub fn add_lower_product(target: &mut [f64], left: View<'_>, right: View<'_>) {
    let target = MatMut::from_row_major_slice_mut(target, left.0.nrows(), right.0.ncols());
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(target, lower, Accum::Add, left.0, full, right.0, full, 1.0, Par::Seq);
}

/// Takes the first product of the process, at which faer reads the sizes of every core's caches from the system.
pub fn warm_up() {
    const ORDER: usize = 24;
    let square = View::new(&[0.0; ORDER * ORDER], ORDER);
    add_product(std::hint::black_box(&mut [0.0; ORDER * ORDER]), square, square);
}

/// Copies the lower triangle of a row-major square onto the upper.
pub fn mirror_lower(square: &mut [f64], order: usize) {
    const BAND: usize = 8;
    for first in (0..order).step_by(BAND) {
        for row in first..order {
            for column in first..row.min(first + BAND) {
                square[column * order + row] = square[row * order + column];
            }
        }
    }
}

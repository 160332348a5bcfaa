//! Products of a block of rows with a vector or a narrow matrix.
//!
//! A pass calls [`Matrix::multiply`] and then [`Matrix::add_transposed`] on a block small enough
//! to stay in cache, so the matrix is read from memory once.

use std::ops::Range;

use logitlab_linalg::{View, add_product};
use pulp::{Arch, Simd};

use crate::lanes::prefetch;
use crate::{Matrix, Storage};

/// Dense rows handled together, so that each load of the vector serves several.
const BAND: usize = 4;

impl Matrix<'_> {
    pub(crate) fn dense_block(&self, rows: &Range<usize>) -> Option<&[f64]> {
        let width = self.n_columns();
        match self.storage() {
            Storage::Dense(values) if width > 0 => {
                Some(&values[rows.start * width..rows.end * width])
            }
            _ => None,
        }
    }

    /// `out = X·W` for the rows `X` in `rows`. `W` and `out` are row-major with `n_outputs` columns.
    pub fn multiply(&self, rows: Range<usize>, weights: &[f64], n_outputs: usize, out: &mut [f64]) {
        assert_eq!(out.len(), rows.len() * n_outputs);
        let width = self.n_columns();
        let weights = &weights[..width * n_outputs];
        match self.dense_block(&rows) {
            Some(block) if n_outputs == 1 => multiply_dense(block, weights, out),
            Some(block) if rows.len() >= BAND => {
                out.fill(0.0);
                add_product(out, View::new(block, width), View::new(weights, n_outputs));
            }
            _ => multiply_rows(self, rows, weights, n_outputs, out),
        }
    }

    /// `target += Xᵀ·C` for the rows `X` in `rows`. The factors `C` and `target` are row-major
    /// with `n_outputs` columns.
    pub fn add_transposed(
        &self,
        rows: Range<usize>,
        factors: &[f64],
        n_outputs: usize,
        target: &mut [f64],
    ) {
        assert_eq!(factors.len(), rows.len() * n_outputs);
        let width = self.n_columns();
        let target = &mut target[..width * n_outputs];
        match self.dense_block(&rows) {
            Some(block) if n_outputs == 1 => add_transposed_dense(block, factors, target),
            Some(block) if rows.len() >= BAND => {
                let block = View::new(block, width).transposed();
                add_product(target, block, View::new(factors, n_outputs));
            }
            _ => add_transposed_rows(self, rows, factors, n_outputs, target),
        }
    }

    /// The greatest squared norm of a row.
    pub fn greatest_square(&self) -> f64 {
        greatest_square(self)
    }

    /// As [`Self::add_transposed`], with each entry of the matrix squared.
    pub fn add_squares_transposed(
        &self,
        rows: Range<usize>,
        factors: &[f64],
        n_outputs: usize,
        target: &mut [f64],
    ) {
        add_squares(self, rows, factors, n_outputs, target);
    }
}

#[pulp::with_simd(multiply_rows = Arch::new())]
#[inline(always)]
fn multiply_rows_with<S: Simd>(
    simd: S,
    matrix: &Matrix<'_>,
    rows: Range<usize>,
    weights: &[f64],
    n_outputs: usize,
    out: &mut [f64],
) {
    if n_outputs == 1 {
        for (row, out) in rows.zip(out) {
            *out = matrix.row(row).dot(simd, weights);
        }
    } else {
        for (row, out) in rows.zip(out.chunks_exact_mut(n_outputs)) {
            matrix.row(row).dot_many(simd, weights, out);
        }
    }
}

#[pulp::with_simd(add_transposed_rows = Arch::new())]
#[inline(always)]
fn add_transposed_rows_with<S: Simd>(
    simd: S,
    matrix: &Matrix<'_>,
    rows: Range<usize>,
    factors: &[f64],
    n_outputs: usize,
    target: &mut [f64],
) {
    // This block is in cache, so the memory bus is free to fetch the next one.
    let ahead = matrix.n_stored_in(rows.clone());
    if n_outputs == 1 {
        for (row, &factor) in rows.zip(factors) {
            matrix.row(row).prefetch_at(ahead);
            matrix.row(row).add_to(simd, factor, target);
        }
    } else {
        for (row, factors) in rows.zip(factors.chunks_exact(n_outputs)) {
            matrix.row(row).prefetch_at(ahead);
            matrix.row(row).add_to_many(simd, factors, target);
        }
    }
}

#[pulp::with_simd(greatest_square = Arch::new())]
#[inline(always)]
fn greatest_square_with<S: Simd>(simd: S, matrix: &Matrix<'_>) -> f64 {
    let mut greatest = 0f64;
    for row in 0..matrix.n_rows() {
        greatest = greatest.max(matrix.row(row).squared_norm(simd));
    }
    greatest
}

#[pulp::with_simd(add_squares = Arch::new())]
#[inline(always)]
fn add_squares_with<S: Simd>(
    _simd: S,
    matrix: &Matrix<'_>,
    rows: Range<usize>,
    factors: &[f64],
    n_outputs: usize,
    target: &mut [f64],
) {
    for (row, factors) in rows.zip(factors.chunks_exact(n_outputs)) {
        let row = matrix.row(row);
        match factors {
            [factor] => row.for_each(|column, value| target[column] += factor * value * value),
            _ => row.for_each(|column, value| {
                for (sum, factor) in target[column * n_outputs..].iter_mut().zip(factors) {
                    *sum += factor * (value * value);
                }
            }),
        }
    }
}

/// Asks for the next block while this one, which is in cache, is worked on. Each of the two products
/// fetches one half, so that the memory bus is never idle.
struct Ahead(*const f64);

impl Ahead {
    #[inline(always)]
    fn new(block: &[f64], band: &[f64], skipped: usize) -> Self {
        let done = (band.as_ptr().addr() - block.as_ptr().addr()) / size_of::<f64>();
        Self(block.as_ptr_range().end.wrapping_add(skipped + done / 2))
    }

    /// Keeps pace with one vector of each of a band's rows.
    #[inline(always)]
    fn advance<S: Simd>(&mut self) {
        let length = BAND * S::F64_LANES / 2;
        (0..length.div_ceil(8)).for_each(|line| prefetch(self.0.wrapping_add(8 * line)));
        self.0 = self.0.wrapping_add(length);
    }
}

/// The rows of a band, each as whole vectors and a tail.
#[inline(always)]
fn split_band<S: Simd>(band: &[f64], width: usize) -> [(&[S::f64s], &[f64]); BAND] {
    let row = |index: usize| S::as_simd_f64s(&band[index * width..][..width]);
    [row(0), row(1), row(2), row(3)]
}

#[pulp::with_simd(multiply_dense = Arch::new())]
#[inline(always)]
fn multiply_dense_with<S: Simd>(simd: S, block: &[f64], weights: &[f64], out: &mut [f64]) {
    let width = weights.len();
    let (body, tail) = S::as_simd_f64s(weights);
    let (out_bands, out_rest) = out.as_chunks_mut::<BAND>();
    let (bands, rest) = block.split_at(out_bands.len() * BAND * width);
    for (band, out) in bands.chunks_exact(BAND * width).zip(out_bands) {
        let rows = split_band::<S>(band, width);
        let mut sums = [simd.splat_f64s(0.0); BAND];
        let mut ahead = Ahead::new(block, band, 0);
        for (at, &weights) in body.iter().enumerate() {
            ahead.advance::<S>();
            for row in 0..BAND {
                sums[row] = simd.mul_add_e_f64s(rows[row].0[at], weights, sums[row]);
            }
        }
        let mut totals = [0.0; BAND];
        for row in 0..BAND {
            totals[row] = simd.reduce_sum_f64s(sums[row]);
        }
        for (at, weight) in tail.iter().enumerate() {
            for row in 0..BAND {
                totals[row] += rows[row].1[at] * weight;
            }
        }
        *out = totals;
    }
    for (row, out) in rest.chunks_exact(width).zip(out_rest) {
        *out = crate::vector::dot_with(simd, row, weights);
    }
}

#[pulp::with_simd(add_transposed_dense = Arch::new())]
#[inline(always)]
fn add_transposed_dense_with<S: Simd>(simd: S, block: &[f64], factors: &[f64], target: &mut [f64]) {
    let width = target.len();
    let (factor_bands, factor_rest) = factors.as_chunks::<BAND>();
    let (bands, rest) = block.split_at(factor_bands.len() * BAND * width);
    let (body, tail) = S::as_mut_simd_f64s(target);
    for (band, factors) in bands.chunks_exact(BAND * width).zip(factor_bands) {
        let rows = split_band::<S>(band, width);
        let mut splats = [simd.splat_f64s(0.0); BAND];
        for row in 0..BAND {
            splats[row] = simd.splat_f64s(factors[row]);
        }
        let mut ahead = Ahead::new(block, band, block.len() / 2);
        for (at, sum) in body.iter_mut().enumerate() {
            ahead.advance::<S>();
            for row in 0..BAND {
                *sum = simd.mul_add_e_f64s(rows[row].0[at], splats[row], *sum);
            }
        }
        for (at, sum) in tail.iter_mut().enumerate() {
            for row in 0..BAND {
                *sum += rows[row].1[at] * factors[row];
            }
        }
    }
    for (row, &factor) in rest.chunks_exact(width).zip(factor_rest) {
        crate::vector::add_scaled_with(simd, target, factor, row);
    }
}

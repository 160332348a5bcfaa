//! A row's products with several outputs, which lie in adjacent lanes.

use pulp::{Scalar, Simd};

use super::{Entries, Row};
use crate::lanes::{load, store};

/// Work on a row's outputs that keeps `N` vectors of them in registers.
pub(super) trait Tile {
    /// Handles the outputs in the vectors that start at `starts`. Vectors may overlap.
    ///
    /// # Safety
    /// Each vector must end at or before the number of outputs.
    unsafe fn run<S: Simd, const N: usize>(&mut self, simd: S, starts: [usize; N]);
}

/// Covers `0..n_outputs` with tiles. The last vector overlaps its neighbour in the same tile
/// instead of being masked, since masked stores are very slow on some processors.
#[inline(always)]
pub(super) fn for_each_tile<S: Simd>(simd: S, n_outputs: usize, mut tile: impl Tile) {
    #[cfg(target_arch = "x86_64")]
    if S::F64_LANES > 4
        && (4..S::F64_LANES).contains(&n_outputs)
        && let Some(half) = pulp::x86::V3::try_new()
    {
        return cover(half, n_outputs, &mut tile);
    }
    if n_outputs >= S::F64_LANES {
        cover(simd, n_outputs, &mut tile);
    } else if n_outputs > 0 {
        cover(Scalar, n_outputs, &mut tile);
    }
}

#[inline(always)]
fn cover<S: Simd>(simd: S, n_outputs: usize, tile: &mut impl Tile) {
    let last = n_outputs - S::F64_LANES;
    let mut first = 0;
    while first < n_outputs {
        let remaining = (n_outputs - first).div_ceil(S::F64_LANES);
        // Never leave a lone vector, which would overlap a tile that is already done.
        let size = if remaining == 7 { 4 } else { remaining.min(6) };
        let start = |vector: usize| last.min(first + vector * S::F64_LANES);
        // SAFETY: no start is past `last`, so each vector ends within the outputs.
        unsafe {
            match size {
                1 => tile.run::<S, 1>(simd, std::array::from_fn(start)),
                2 => tile.run::<S, 2>(simd, std::array::from_fn(start)),
                3 => tile.run::<S, 3>(simd, std::array::from_fn(start)),
                4 => tile.run::<S, 4>(simd, std::array::from_fn(start)),
                5 => tile.run::<S, 5>(simd, std::array::from_fn(start)),
                _ => tile.run::<S, 6>(simd, std::array::from_fn(start)),
            }
        }
        first += size * S::F64_LANES;
    }
}

/// `weights` holds `out.len()` values for each column of `row`.
pub(super) struct Gather<'a> {
    pub(super) row: Row<'a>,
    pub(super) weights: &'a [f64],
    pub(super) out: &'a mut [f64],
}

impl Tile for Gather<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, const N: usize>(&mut self, simd: S, starts: [usize; N]) {
        let n_outputs = self.out.len();
        let mut sums = [simd.splat_f64s(0.0); N];
        with_entries!(self.row, |entries| for (column, value) in entries {
            let value = simd.splat_f64s(value);
            for at in 0..N {
                // SAFETY: the column is below the width, and the vector ends within its outputs.
                let weights = unsafe { load::<S>(self.weights, column * n_outputs + starts[at]) };
                sums[at] = simd.mul_add_e_f64s(value, weights, sums[at]);
            }
        });
        for at in 0..N {
            // SAFETY: the vector ends within the outputs.
            unsafe { store::<S>(self.out, starts[at], sums[at]) };
        }
    }
}

/// `target` holds `factors.len()` values for each column of `row`.
pub(super) struct Scatter<'a> {
    pub(super) row: Row<'a>,
    pub(super) factors: &'a [f64],
    pub(super) target: &'a mut [f64],
}

impl Tile for Scatter<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, const N: usize>(&mut self, simd: S, starts: [usize; N]) {
        let n_outputs = self.factors.len();
        let mut factors = [simd.splat_f64s(0.0); N];
        for at in 0..N {
            // SAFETY: the vector ends within the outputs.
            factors[at] = unsafe { load::<S>(self.factors, starts[at]) };
        }
        with_entries!(self.row, |entries| for (column, value) in entries {
            let (value, base) = (simd.splat_f64s(value), column * n_outputs);
            // All loads come before all stores, so overlapping lanes get the same sum twice.
            let mut sums = factors;
            // SAFETY: the column is below the width, and each vector ends within its outputs.
            unsafe {
                for at in 0..N {
                    let old = load::<S>(self.target, base + starts[at]);
                    sums[at] = simd.mul_add_e_f64s(value, factors[at], old);
                }
                for at in 0..N {
                    store::<S>(self.target, base + starts[at], sums[at]);
                }
            }
        });
    }
}

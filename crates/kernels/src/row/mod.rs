//! One row of a matrix, and the operations whose inner loop is a row.

use pulp::{Scalar, Simd};

use crate::lanes::prefetch;
use crate::vector::{add_scaled_with, dot_with};

/// A borrowed row. Its columns are distinct and below its width, which [`crate::Matrix`] checks.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    width: usize,
    entries: Entries<'a>,
}

#[derive(Debug, Clone, Copy)]
enum Entries<'a> {
    Dense(&'a [f64]),
    Valued(&'a [u32], &'a [f64]),
    Ones(&'a [u32]),
}

/// Expands `$body` once per storage, with `$entries` an iterator over `(column, value)`.
/// A macro, because a closure that is not inlined loses the caller's instruction set.
macro_rules! with_entries {
    ($row:expr, |$entries:ident| $body:expr) => {
        match $row.entries {
            Entries::Dense(values) => {
                let $entries = values.iter().copied().enumerate();
                $body
            }
            Entries::Valued(columns, values) => {
                let $entries = columns.iter().zip(values).map(|(&at, &value)| (at as usize, value));
                $body
            }
            Entries::Ones(columns) => {
                let $entries = columns.iter().map(|&at| (at as usize, 1.0));
                $body
            }
        }
    };
}

// Declared after the macro, which it uses.
mod tiles;

use tiles::{Gather, Scatter, for_each_tile};

impl<'a> Row<'a> {
    /// A row that stores every value.
    #[inline(always)]
    pub fn dense(values: &'a [f64]) -> Self {
        Self { width: values.len(), entries: Entries::Dense(values) }
    }

    /// A row with a value at each of some columns.
    ///
    /// # Safety
    /// The columns must rise strictly and stay below `width`.
    #[inline(always)]
    pub unsafe fn sparse_unchecked(width: usize, columns: &'a [u32], values: &'a [f64]) -> Self {
        Self::sparse(width, columns, Some(values))
    }

    #[inline(always)]
    pub(crate) fn sparse(width: usize, columns: &'a [u32], values: Option<&'a [f64]>) -> Self {
        let entries = match values {
            Some(values) => Entries::Valued(columns, values),
            None => Entries::Ones(columns),
        };
        Self { width, entries }
    }

    /// The number of columns, stored or not.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.width
    }

    /// The columns of the stored entries, or `None` if all are stored.
    #[inline(always)]
    pub fn columns(self) -> Option<&'a [u32]> {
        match self.entries {
            Entries::Dense(_) => None,
            Entries::Valued(columns, _) | Entries::Ones(columns) => Some(columns),
        }
    }

    /// The stored values, or `None` if all are 1.
    #[inline(always)]
    pub fn values(self) -> Option<&'a [f64]> {
        match self.entries {
            Entries::Dense(values) | Entries::Valued(_, values) => Some(values),
            Entries::Ones(_) => None,
        }
    }

    /// The value of all entries of a sparse row, if it stores values and they are equal.
    #[inline(always)]
    pub fn common_value(self) -> Option<f64> {
        let Entries::Valued(_, values @ [first, .., last]) = self.entries else { return None };
        (first == last && values.iter().fold(true, |same, value| same & (value == first)))
            .then_some(*first)
    }

    /// A sparse row with each stored entry as 1. A dense row is returned as it is.
    #[inline(always)]
    pub fn pattern(self) -> Self {
        self.columns().map_or(self, |columns| Self::sparse(self.width, columns, None))
    }

    /// The number of stored entries.
    #[inline(always)]
    pub fn n_stored(self) -> usize {
        self.columns().map_or(self.width, <[u32]>::len)
    }

    /// Calls `visit(column, value)` for each stored entry, in rising order of column.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        with_entries!(self, |entries| for (column, value) in entries {
            visit(column, value);
        });
    }

    /// Asks for the row's own arrays, ahead of a visit in random order.
    #[inline(always)]
    pub fn prefetch(self) {
        // Past a few lines the hardware's own prefetcher takes over.
        const MOST_LINES: usize = 8;
        for line in self.columns().unwrap_or_default().chunks(16).take(MOST_LINES) {
            prefetch(line.as_ptr());
        }
        for line in self.values().unwrap_or_default().chunks(8).take(MOST_LINES) {
            prefetch(line.as_ptr());
        }
    }

    /// Asks for the entries that lie `distance` after this row's first few, without a branch on its length.
    #[inline(always)]
    pub(crate) fn prefetch_at(self, distance: usize) {
        if let Some(columns) = self.columns() {
            prefetch(columns.as_ptr().wrapping_add(distance));
        }
        if let Some(values) = self.values() {
            prefetch(values.as_ptr().wrapping_add(distance));
            prefetch(values.as_ptr().wrapping_add(distance + 8));
        }
    }

    /// Asks for what [`Self::dot_many`] will read of `weights`, which is too scattered for the hardware
    /// to foresee. Long rows keep enough loads in flight by themselves.
    #[inline(always)]
    pub fn prefetch_targets(self, weights: &[f64], n_outputs: usize) {
        const MOST_LINES: usize = 64;
        let n_lines = n_outputs.div_ceil(8) + 1;
        for &column in self.columns().unwrap_or_default().iter().rev().take(MOST_LINES / n_lines) {
            let first = weights.as_ptr().wrapping_add(column as usize * n_outputs);
            (0..n_lines)
                .for_each(|line| prefetch(first.wrapping_add((8 * line).min(n_outputs - 1))));
        }
    }

    /// `Σ xⱼ²·weights[j]`.
    #[inline(always)]
    pub fn dot_squares(self, weights: &[f64]) -> f64 {
        match self.entries {
            Entries::Dense(values) => {
                let ((values, value_tail), (weights, weight_tail)) =
                    (values.as_chunks::<4>(), weights[..self.width].as_chunks::<4>());
                let mut sums = [0.0; 4];
                for (values, weights) in values.iter().zip(weights) {
                    (0..4).for_each(|at| sums[at] += values[at] * values[at] * weights[at]);
                }
                sums.iter().sum::<f64>()
                    + value_tail
                        .iter()
                        .zip(weight_tail)
                        .map(|(x, weight)| x * x * weight)
                        .sum::<f64>()
            }
            Entries::Valued(columns, values) => {
                columns.iter().zip(values).map(|(&at, x)| x * x * weights[at as usize]).sum()
            }
            Entries::Ones(_) => self.dot(Scalar, weights),
        }
    }

    /// `Σ xⱼ²`.
    #[inline(always)]
    pub fn squared_norm<S: Simd>(self, simd: S) -> f64 {
        match self.values() {
            Some(values) => dot_with(simd, values, values),
            None => self.n_stored() as f64,
        }
    }

    /// `Σ xⱼ·weights[j]`. Weights past the row's width are ignored.
    #[inline(always)]
    pub fn dot<S: Simd>(self, simd: S, weights: &[f64]) -> f64 {
        let weights = &weights[..self.width];
        // SAFETY: only the row's columns are passed, and they are below its width.
        let weight = |column: u32| unsafe { *weights.get_unchecked(column as usize) };
        let mut sums = [0.0; 2];
        match self.entries {
            Entries::Dense(values) => return dot_with(simd, values, weights),
            Entries::Valued(columns, values) => {
                let (column_pairs, column_tail) = columns.as_chunks::<2>();
                let (value_pairs, value_tail) = values.as_chunks::<2>();
                for (columns, values) in column_pairs.iter().zip(value_pairs) {
                    sums[0] += values[0] * weight(columns[0]);
                    sums[1] += values[1] * weight(columns[1]);
                }
                if let ([column], [value]) = (column_tail, value_tail) {
                    sums[0] += value * weight(*column);
                }
            }
            Entries::Ones(columns) => {
                let (fours, tail) = columns.as_chunks::<4>();
                for columns in fours {
                    sums[0] += weight(columns[0]) + weight(columns[1]);
                    sums[1] += weight(columns[2]) + weight(columns[3]);
                }
                tail.iter().for_each(|&column| sums[0] += weight(column));
            }
        }
        sums[0] + sums[1]
    }

    /// `target[j] += factor·xⱼ`.
    #[inline(always)]
    pub fn add_to<S: Simd>(self, simd: S, factor: f64, target: &mut [f64]) {
        let target = &mut target[..self.width];
        match self.entries {
            Entries::Dense(values) => add_scaled_with(simd, target, factor, values),
            Entries::Valued(columns, values) => {
                let ((columns, column_tail), (values, value_tail)) =
                    (columns.as_chunks::<4>(), values.as_chunks::<4>());
                // SAFETY: a row's columns are distinct and below its width.
                unsafe {
                    for (&columns, values) in columns.iter().zip(values) {
                        add_at(target, columns, values.map(|value| factor * value));
                    }
                    for (&column, value) in column_tail.iter().zip(value_tail) {
                        add_at(target, [column], [factor * value]);
                    }
                }
            }
            Entries::Ones(columns) => {
                let (columns, tail) = columns.as_chunks::<4>();
                // SAFETY: a row's columns are distinct and below its width.
                unsafe {
                    columns.iter().for_each(|&columns| add_at(target, columns, [factor; 4]));
                    tail.iter().for_each(|&column| add_at(target, [column], [factor]));
                }
            }
        }
    }

    /// [`Self::add_to`], while asking for all of `next`. This row is in cache by now, so the memory
    /// bus is free, and one long row in random order no longer waits for the next.
    #[inline(always)]
    pub fn add_to_and_fetch<S: Simd>(
        self,
        simd: S,
        factor: f64,
        target: &mut [f64],
        next: Row<'_>,
    ) {
        match (self.columns(), next.columns()) {
            (Some(columns), Some(ahead)) => {
                self.scatter_and_fetch(columns, factor, target, (ahead, next.values()))
            }
            _ => self.add_to(simd, factor, target),
        }
    }

    /// Not inlined, since in a large caller its loop would run short of registers.
    #[inline(never)]
    fn scatter_and_fetch(
        self,
        columns: &[u32],
        factor: f64,
        target: &mut [f64],
        next: (&[u32], Option<&[f64]>),
    ) {
        /// A line of columns.
        const SEGMENT: usize = 16;
        let (segments, tail) = columns.as_chunks::<SEGMENT>();
        let part = |columns, first: usize| {
            let values = self.values().map(|values| &values[first..][..<[u32]>::len(columns)]);
            Row::sparse(self.width, columns, values)
        };
        let fetch = |first: usize| {
            prefetch(next.0.as_ptr().wrapping_add(first));
            if let Some(values) = next.1 {
                prefetch(values.as_ptr().wrapping_add(first));
                prefetch(values.as_ptr().wrapping_add(first + SEGMENT / 2));
            }
        };
        for (first, columns) in (0..).step_by(SEGMENT).zip(segments) {
            fetch(first.min(next.0.len()));
            part(columns, first).add_to(Scalar, factor, target);
        }
        part(tail, columns.len() - tail.len()).add_to(Scalar, factor, target);
    }

    /// `out[k] = Σ xⱼ·weights[j·n + k]`, where `n = out.len()`.
    #[inline(always)]
    pub fn dot_many<S: Simd>(self, simd: S, weights: &[f64], out: &mut [f64]) {
        let n_outputs = out.len();
        if n_outputs == 1 {
            out[0] = self.dot(simd, weights);
        } else {
            let weights = &weights[..self.width * n_outputs];
            for_each_tile(simd, n_outputs, Gather { row: self, weights, out });
        }
    }

    /// `target[j·n + k] += factors[k]·xⱼ`, where `n = factors.len()`.
    #[inline(always)]
    pub fn add_to_many<S: Simd>(self, simd: S, factors: &[f64], target: &mut [f64]) {
        if let [factor] = factors {
            self.add_to(simd, *factor, target);
        } else {
            let target = &mut target[..self.width * factors.len()];
            for_each_tile(simd, factors.len(), Scatter { row: self, factors, target });
        }
    }
}

/// Adds each term at its column. All loads come before the first store: a processor that does not let loads
/// pass earlier stores, as in many virtual machines, would otherwise wait for each in turn.
///
/// # Safety
/// Each column must be below `target.len()`. They must also differ, or a term is lost.
#[inline(always)]
unsafe fn add_at<const N: usize>(target: &mut [f64], columns: [u32; N], mut terms: [f64; N]) {
    // SAFETY: the caller keeps the columns in bounds.
    unsafe {
        (0..N).for_each(|at| terms[at] += target.get_unchecked(columns[at] as usize));
        (0..N).for_each(|at| *target.get_unchecked_mut(columns[at] as usize) = terms[at]);
    }
}

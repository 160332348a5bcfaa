//! The Hessian over a working set and the [`Curved`] scores, as `A·Aᵀ − B·Bᵀ`.
//!
//! For softmax, `A` holds the features times `√(s·p)` and `B` each event's mean features. For the
//! logistic model `A` has `√(s·p·(1 − p))`, and `B` takes out the weighted column means: that is the
//! intercept, minimised exactly along with every coordinate.

use std::ops::Range;

use logitlab_core::kernels::{Matrix, PairSums, Row, pair_index, parallel, unpack, vector};
use logitlab_core::linalg::Cholesky;
use logitlab_core::memory;
use pulp::{Scalar, Simd};

use crate::coordinates::Hessian;
use crate::curved::{Curved, LEFT_OUT};
use crate::dense::Dense;
use crate::members::Members;

pub(crate) struct Factors {
    /// `A` and `B`, in pieces of `piece_rows` coordinates.
    pieces: Vec<[Matrix<'static>; 2]>,
    piece_rows: usize,
    /// Of `A` and of `B`.
    widths: [usize; 2],
    diagonal: Vec<f64>,
    /// What a model must add to it where a column's curvature is mostly in the scores left out.
    pub(crate) lacking: Vec<f64>,
}

/// Sparse rows while they are built.
struct Rows {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Rows {
    fn with_capacity(n_entries: usize) -> Self {
        let (columns, values) = (Vec::with_capacity(n_entries), Vec::with_capacity(n_entries));
        Self { starts: vec![0], columns, values }
    }

    fn into_matrix(self, width: usize, is_dense: bool) -> Option<Matrix<'static>> {
        match is_dense {
            true => Matrix::dense(self.starts.len() - 1, width, self.values).ok(),
            false => Matrix::sparse(width, self.starts, self.columns, Some(self.values)).ok(),
        }
    }
}

/// Entries that are read before any is written, since no load may pass a store whose place is not known yet.
const GROUP: usize = 8;

/// Moves the entries that are kept to the front. Returns their number, and the others' sum of squares.
fn compact(columns: &mut [u32], values: &mut [f64], keeps_zeros: bool) -> (usize, f64) {
    let (mut n_kept, mut rest) = (0, [0.0; GROUP]);
    for first in (0..columns.len()).step_by(GROUP) {
        let places: [u32; GROUP] = std::array::from_fn(|at| columns[first + at]);
        let entries: [f64; GROUP] = std::array::from_fn(|at| values[first + at]);
        for at in 0..GROUP {
            rest[at] += if places[at] == LEFT_OUT { entries[at] * entries[at] } else { 0.0 };
        }
        for (place, entry) in places.into_iter().zip(entries) {
            (columns[n_kept], values[n_kept]) = (place, entry);
            n_kept += usize::from((place != LEFT_OUT) & (keeps_zeros | (entry != 0.0)));
        }
    }
    (n_kept, rest.iter().sum())
}

/// The rows of `A` and `B` for some coordinates, with each one's curvature in the scores left out.
fn piece(
    all: &Members,
    members: Range<usize>,
    curved: &Curved,
) -> Option<([Matrix<'static>; 2], Vec<f64>)> {
    let lengths = || members.clone().map(|at| all.column(at).0.n_stored());
    let (longest, n_stored) = (lengths().max().unwrap_or(0), lengths().sum());
    let (mut scaled, mut left_out) = (Rows::with_capacity(n_stored), Vec::new());
    let room = longest.next_multiple_of(GROUP);
    let (mut columns, mut values, is_dense) = (vec![0; room], vec![0.0; room], all.is_dense());
    for at in members {
        let (column, scores) = all.column(at);
        let (places, roots) = (&curved.places[scores.clone()], &curved.roots[scores]);
        let mut slots = columns.iter_mut().zip(&mut values);
        column.for_each(|row, value| {
            if let Some(slot) = slots.next() {
                (*slot.0, *slot.1) = (places[row], value * roots[row]);
            }
        });
        let padded = column.n_stored().next_multiple_of(GROUP);
        columns[column.n_stored()..padded].fill(LEFT_OUT);
        values[column.n_stored()..padded].fill(0.0);
        let (n_kept, rest) = compact(&mut columns[..padded], &mut values[..padded], is_dense);
        left_out.push(rest);
        scaled.columns.extend(&columns[..if is_dense { 0 } else { n_kept }]);
        scaled.values.extend(&values[..n_kept]);
        scaled.starts.push(scaled.values.len());
    }
    let scaled = scaled.into_matrix(curved.shares.len(), is_dense)?;
    let means = means(&scaled, curved, all.n_classes == 1)?;
    Some(([scaled, means], left_out))
}

/// `B`, from `A`. With `can_repeat`, a row of that may have several entries in one mean.
fn means(scaled: &Matrix<'_>, curved: &Curved, can_repeat: bool) -> Option<Matrix<'static>> {
    if curved.n_means <= 1 {
        let mut values = vec![0.0; scaled.n_rows()];
        scaled.multiply(0..values.len(), &curved.shares, 1, &mut values);
        values.truncate(curved.n_means * scaled.n_rows());
        return Matrix::dense(scaled.n_rows(), curved.n_means, values).ok();
    }
    let mut means = Rows::with_capacity(scaled.n_stored());
    for row in (0..scaled.n_rows()).map(|at| scaled.row(at)) {
        if let (Some(places), Some(values), false) = (row.columns(), row.values(), can_repeat) {
            means.columns.extend(places.iter().map(|&at| curved.means[at as usize]));
            means
                .values
                .extend(places.iter().zip(values).map(|(&at, x)| x * curved.shares[at as usize]));
        } else {
            let first = means.values.len();
            row.for_each(|at, value| match means.values[first..].last_mut() {
                Some(sum) if means.columns.last() == Some(&curved.means[at]) => {
                    *sum += value * curved.shares[at]
                }
                _ => {
                    means.columns.push(curved.means[at]);
                    means.values.push(value * curved.shares[at]);
                }
            });
        }
        means.starts.push(means.values.len());
    }
    means.into_matrix(curved.n_means, false)
}

impl Factors {
    /// `None` if they are not finite.
    pub(crate) fn new(members: &Members, curved: &Curved) -> Option<Self> {
        let piece_rows = members.len().div_ceil(parallel::n_chunks(2 * members.n_stored)).max(1);
        let pieces = parallel::map((0..members.len().max(1)).step_by(piece_rows), |first| {
            let own = first..members.len().min(first + piece_rows);
            let ([scaled, means], left_out) = piece(members, own, curved)?;
            let diagonals = |(at, &left_out): (usize, &f64)| {
                let whole = scaled.row(at).squared_norm(Scalar);
                let kept = (whole - means.row(at).squared_norm(Scalar)).max(1e-12 * whole);
                (kept, (left_out - kept).max(0.0))
            };
            let diagonals: Vec<_> = left_out.iter().enumerate().map(diagonals).collect();
            Some(([scaled, means], diagonals))
        });
        let (pieces, diagonals): (_, Vec<_>) = pieces.into_iter().collect::<Option<_>>()?;
        let (diagonal, lacking) = diagonals.into_iter().flatten().unzip();
        let widths = [curved.shares.len(), curved.n_means];
        Some(Self { pieces, piece_rows, widths, diagonal, lacking })
    }

    /// A coordinate's rows of `A` and `B`.
    #[inline(always)]
    fn rows(&self, at: usize) -> [Row<'_>; 2] {
        let [scaled, means] = &self.pieces[at / self.piece_rows];
        [scaled.row(at % self.piece_rows), means.row(at % self.piece_rows)]
    }

    /// Each coordinate's curvature with the logistic intercept, over the root of the intercept's own.
    pub(crate) fn couplings(&self) -> Vec<f64> {
        (0..self.diagonal.len()).map(|at| self.rows(at)[1].dot(Scalar, &[1.0])).collect()
    }

    /// The Hessian among some rising coordinates, as one matrix.
    pub(crate) fn sum_into(&self, chosen: &[usize], price: f64, dense: &mut Dense) {
        let gram = |factor: usize| {
            let rows = |at: usize| self.rows(chosen[at])[factor];
            self.pieces[0][factor].with_rows(chosen.len(), rows).transposed().gram()
        };
        let mut packed = gram(0);
        vector::add_scaled(&mut packed, -1.0, &gram(1));
        (0..chosen.len()).for_each(|at| packed[pair_index(at, at)] = self.diagonal[chosen[at]]);
        dense.set(chosen.len(), price, |entries| unpack(&packed, chosen.len(), entries));
    }

    /// What a visit to a coordinate costs, in entries of a sparse pass.
    pub(crate) fn visit_cost(&self, at: usize) -> f64 {
        let cost = |row: Row<'_>| row.n_stored() as f64 * row.columns().map_or(0.5, |_| 2.0);
        16.0 + self.rows(at).into_iter().map(cost).sum::<f64>()
    }

    pub(crate) fn sweep_cost(&self) -> f64 {
        (0..self.diagonal.len()).map(|at| self.visit_cost(at)).sum()
    }

    /// What solving on the Hessian of so many coordinates costs once it is summed, in the same unit.
    pub(crate) fn solving_cost(order: usize) -> f64 {
        match memory::require_matrices(order, 3.0 + 1.5 * parallel::n_threads() as f64) {
            Ok(()) => 4.0 * Cholesky::cost(order) + 8.0 * (order * order) as f64,
            Err(_) => f64::INFINITY,
        }
    }

    /// What summing it costs.
    pub(crate) fn summing_cost(&self, chosen: &[usize]) -> f64 {
        /// Transposing, per entry.
        const REARRANGING: f64 = 8.0;
        let of_factor = |factor: usize| {
            let mut counts = vec![0; self.widths[factor]];
            chosen.iter().for_each(|&at| self.rows(at)[factor].for_each(|own, _| counts[own] += 1));
            let summing = |count| PairSums::row_cost(count, chosen.len(), 1);
            let cost = |&count: &usize| {
                summing(count) / parallel::n_threads() as f64 + REARRANGING * count as f64
            };
            counts.iter().map(cost).sum::<f64>()
        };
        of_factor(0) + of_factor(1)
    }
}

/// The state is `Aᵀδ`, then `Bᵀδ`.
impl Hessian for Factors {
    fn state_length(&self) -> usize {
        self.widths[0] + self.widths[1]
    }

    #[inline(always)]
    fn diagonal(&self, at: usize) -> f64 {
        self.diagonal[at]
    }

    #[inline(always)]
    fn product<S: Simd>(&self, simd: S, at: usize, state: &[f64]) -> f64 {
        let [scaled, means] = self.rows(at);
        scaled.dot(simd, state) - means.dot(simd, &state[self.widths[0]..])
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, at: usize, change: f64, state: &mut [f64]) {
        let [scaled, means] = self.rows(at);
        scaled.add_to(simd, change, state);
        means.add_to(simd, change, &mut state[self.widths[0]..]);
    }
}

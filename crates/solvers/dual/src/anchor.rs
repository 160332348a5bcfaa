//! Parameters that are held to where they last were: the proximal point method.
//!
//! The dual cannot hold an unpenalised intercept. So the intercept is a constant feature, penalised for its
//! distance from an anchor that follows it, which removes the bias.
//!
//! A few heavy columns, such as the counts of common words, can make up most of every row's length,
//! and so shorten every step. They are held in the same way, by `μⱼ/2·(wⱼ − aⱼ)²` on top of L2. With
//! `ρⱼ = l2/(l2 + μⱼ)`, that is the plain ascent on the columns times `√ρⱼ`, from `(1 − ρⱼ)·aⱼ`.

use logitlab_core::Dataset;
use logitlab_core::kernels::parallel::{self, Accumulators};
use logitlab_core::kernels::zeroed;
use pulp::Scalar;

/// The intercept's squared feature over the mean row's squared norm; see [`intercept_square`].
const INTERCEPT_FREEDOM: f64 = 6.0;

/// `μⱼ/l2` over a column's squared norm in units of a row's. The other columns can stand in for it only at
/// about that cost, so each move of the anchor closes all but about this share of its error.
const HOLD: f64 = 0.08;

/// The share of their squared length that rows must have in common for holding to pay.
const LEAST_SHARED: f64 = 0.4;

/// The mean squared norm of a few rows, and the squared norm of their mean.
fn row_squares(data: &Dataset<'_>) -> (f64, f64) {
    const PROBES: usize = 128;
    let features = data.design().features();
    let rows = || {
        (0..features.n_rows())
            .step_by(features.n_rows().div_ceil(PROBES))
            .map(|row| features.row(row))
    };
    let mut mean = zeroed(features.n_columns());
    let share = 1.0 / rows().len() as f64;
    rows().for_each(|row| row.add_to(Scalar, share, &mut mean));
    let own: f64 = rows().map(|row| row.squared_norm(Scalar)).sum();
    (share * own, share * rows().map(|row| row.dot(Scalar, &mean)).sum::<f64>())
}

/// Whether the rows are mostly a few heavy columns, beside many light ones.
fn has_heavy_columns(data: &Dataset<'_>, (whole, shared): (f64, f64)) -> bool {
    let features = data.design().features();
    features.is_sparse()
        && shared >= LEAST_SHARED * whole
        && 4 * features.n_columns() >= features.n_rows()
}

/// By how much the ascent is slower than on unrelated rows, given how strongly events interact. A step is
/// sized for the whole row and the intercept, but makes progress only in the part that is the row's own.
pub fn slowdown(data: &Dataset<'_>, l2: f64, interaction: f64) -> f64 {
    /// What moving the anchors of held columns costs.
    const HELD_CROWDING: f64 = 3.0;
    let (whole, shared) = row_squares(data);
    if has_heavy_columns(data, (whole, shared)) {
        return HELD_CROWDING + interaction * (1.0 - shared / whole).abs();
    }
    let moved =
        whole + if data.design().n_intercepts() > 0 { INTERCEPT_FREEDOM * shared } else { 0.0 };
    let crowding =
        (moved / (whole - shared).abs()).min(1.0 + 0.25 * moved / (l2 * data.total_weight()));
    crowding.max(1.0) + interaction
}

/// `√ρⱼ` for each column, if heavy ones are worth holding.
pub(crate) fn column_factors(data: &Dataset<'_>, l2: f64) -> Option<Vec<f64>> {
    /// With less of the rows' own length left, the heavy columns have nothing to stand in for them.
    const LEAST_KEPT: f64 = 0.25;
    let (whole, shared) =
        Some(row_squares(data)).filter(|&squares| has_heavy_columns(data, squares))?;
    let (features, n_rows) = (data.design().features(), data.design().features().n_rows());
    let mut squares = zeroed(features.n_columns());
    let n_chunks = parallel::n_chunks_with_overhead(features.n_stored(), squares.len());
    Accumulators::default().sum(0..n_chunks, &mut squares, |index, squares| {
        let rows = parallel::chunk(n_rows, n_chunks, index);
        features.add_squares_transposed(rows.clone(), &vec![1.0; rows.len()], 1, squares);
    });
    // A row shorter than this is held back by the loss's own curvature.
    let least = 4.0 * l2 * n_rows as f64;
    let share = |square: f64, row: f64| 1.0 / (1.0 + HOLD * square / (row + least));
    // The unit is a row's squared length once its columns are held.
    let held = |row: f64| {
        squares.iter().map(|&square| square * share(square, row)).sum::<f64>() / n_rows as f64
    };
    let row = (0..4).fold(whole - shared, |row, _| held(row.abs()));
    let factors = || squares.iter().map(|&square| share(square, row).sqrt()).collect();
    (row.is_normal() && row >= LEAST_KEPT * (whole - shared).abs() && row < 0.7 * whole)
        .then(factors)
}

/// The squared value of the intercept's constant feature. Too large, and it couples all events. Too
/// small, and the weights along the mean row do the intercept's work, at a cost of `l2/‖mean row‖²`.
pub(crate) fn intercept_square(data: &Dataset<'_>, l2: f64) -> f64 {
    if data.design().n_intercepts() == 0 {
        return 0.0;
    }
    // Nor may the pull of the anchor outweigh the curvature that the rarest class gives its intercept.
    let mut sizes = vec![0.0; data.design().n_intercepts().max(2)];
    data.labels()
        .iter()
        .enumerate()
        .for_each(|(event, &label)| sizes[label as usize] += data.weight(event));
    let rarity = sizes
        .iter()
        .map(|size| data.total_weight() / size)
        .fold(0.0, f64::max)
        .min(data.labels().len() as f64);
    INTERCEPT_FREEDOM * row_squares(data).1 + (8.0 + 4.0 * rarity) * l2
}

/// The anchors of the held parameters, in the units of the scaled columns.
pub(crate) struct Anchors {
    /// `√ρ` for each weight, or nothing if none is held.
    factors: Vec<f64>,
    /// One a parameter, or one an intercept if no weight is held.
    values: Vec<f64>,
    n_intercepts: usize,
    intercept_square: f64,
}

impl Anchors {
    pub(crate) fn new(data: &Dataset<'_>, column_factors: &[f64], intercept_square: f64) -> Self {
        let (layout, n_intercepts) = (data.design().layout(), data.design().n_intercepts());
        let of_column =
            |(column, &factor)| layout.parameters_of_column(column).map(move |_| factor);
        let factors: Vec<f64> = column_factors.iter().enumerate().flat_map(of_column).collect();
        Self {
            values: zeroed(factors.len() + n_intercepts),
            factors,
            n_intercepts,
            intercept_square,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Moves the anchors to `point`, which under the same dual variables moves on with them.
    pub(crate) fn follow(&mut self, point: &mut [f64]) {
        let first = point.len() - self.values.len();
        let factors = self.factors.iter().chain(std::iter::repeat(&0.0));
        for ((value, anchor), factor) in
            point[first..].iter_mut().zip(&mut self.values).zip(factors)
        {
            let moved = *value - std::mem::replace(anchor, *value);
            *value += (1.0 - factor * factor) * moved;
        }
    }

    /// About what the held parameters may still gain, in units of `l2`.
    pub(crate) fn strain(&self, point: &[f64]) -> f64 {
        let held = &point[point.len() - self.values.len()..];
        let (weights, intercepts) = held.split_at(held.len() - self.n_intercepts);
        let (anchors, intercept_anchors) = self.values.split_at(weights.len());
        let weights = weights.iter().zip(anchors).zip(&self.factors);
        let intercepts = intercepts.iter().zip(intercept_anchors);
        weights.map(|((w, a), factor)| (1.0 - factor * factor) * (w - a).powi(2)).sum::<f64>()
            + intercepts.map(|(b, a)| (b - a).powi(2) / self.intercept_square).sum::<f64>()
    }

    /// `point` in the data's own units, which is written to `buffer` if they differ.
    pub(crate) fn restore<'p>(&self, point: &'p [f64], buffer: &'p mut Vec<f64>) -> &'p [f64] {
        if self.factors.is_empty() {
            return point;
        }
        point.clone_into(buffer);
        buffer.iter_mut().zip(&self.factors).for_each(|(value, factor)| *value *= factor);
        buffer
    }
}

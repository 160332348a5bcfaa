//! The Hessian over a working set, as `A·Aᵀ − B·Bᵀ` plus L2.
//!
//! For softmax, `A` holds the features times `√(s·p)` and `B` each event's mean features. For the
//! logistic model `A` has `√(s·p·(1 − p))`, and `B` takes out the weighted column means: that is the
//! intercept, minimised exactly along with every coordinate.

use logitlab_core::kernels::{Matrix, PairSums, pair_index, parallel, unpack, vector};
use logitlab_core::linalg::Cholesky;
use logitlab_core::normaliser::{self, variance};
use logitlab_core::{Dataset, Design, Layout, memory};
use pulp::{Scalar, Simd};

use crate::coordinates::Hessian;
use crate::dense::Dense;

pub(crate) struct Factors<'a> {
    /// `A`.
    pub(crate) scaled: Matrix<'a>,
    /// `B`.
    means: Matrix<'a>,
    l2: &'a [f64],
    pub(crate) diagonal: Vec<f64>,
}

/// How the logistic intercept follows the coordinates.
#[derive(Default)]
pub(crate) struct Intercept {
    /// The root of its curvature.
    pub(crate) root: f64,
    /// Each coordinate's curvature with it, over that root. All 0 for other models.
    pub(crate) couplings: Vec<f64>,
}

impl<'a> Factors<'a> {
    /// The Hessian of `features`, a row a coordinate, at these residuals. `A` is kept in `buffer`.
    pub(crate) fn new(
        data: &Dataset<'_>,
        features: &'a Matrix<'_>,
        residuals: &[f64],
        l2: &'a [f64],
        buffer: Vec<f64>,
    ) -> Option<(Self, Intercept)> {
        let roots = root_curvatures(data, residuals);
        let scaled = features.with_scaled_columns(&roots, buffer);
        let root = vector::norm(&roots).max(f64::MIN_POSITIVE.sqrt());
        let means = means(data, &scaled, &roots, root)?;
        let has_intercept = data.design().n_intercepts() == 1;
        let coupling = |at| if has_intercept { means.row(at).dot(Scalar, &[1.0]) } else { 0.0 };
        let intercept = Intercept { root, couplings: (0..l2.len()).map(coupling).collect() };
        let mut diagonal = l2.to_vec();
        parallel::for_each_piece(&mut diagonal, scaled.n_stored(), |coordinates, entries| {
            for (at, entry) in coordinates.zip(entries) {
                let whole = scaled.row(at).squared_norm(Scalar);
                *entry += (whole - means.row(at).squared_norm(Scalar)).max(1e-12 * whole);
            }
        });
        Some((Self { scaled, means, l2, diagonal }, intercept))
    }

    /// The same Hessian as one matrix.
    pub(crate) fn sum_into(&self, dense: &mut Dense) {
        let mut packed = self.scaled.transposed().gram();
        vector::add_scaled(&mut packed, -1.0, &self.means.transposed().gram());
        self.diagonal
            .iter()
            .enumerate()
            .for_each(|(at, &entry)| packed[pair_index(at, at)] = entry);
        dense.set(self.l2.len(), |entries| unpack(&packed, self.l2.len(), entries));
    }
}

/// How many sweeps over the factors of `features` take as long as summing them and using the sum.
pub(crate) fn sweeps_per_sum(design: &Design<'_>, features: &Matrix<'_>) -> f64 {
    /// Transposing, per entry.
    const REARRANGING: f64 = 8.0;
    let order = features.n_rows();
    if memory::require_matrices(order, 3.0 + 1.5 * parallel::n_threads() as f64).is_err() {
        return f64::INFINITY;
    }
    let mut counts = vec![0; design.n_scores()];
    (0..order).for_each(|at| features.row(at).for_each(|score, _| counts[score] += 1));
    let cost = |count: usize| PairSums::row_cost(count.min(order), order, 1);
    let mut summing: f64 = counts.iter().map(|&count| cost(count)).sum();
    let mut entries = features.n_stored() as f64;
    if !matches!(design.layout(), Layout::Logistic) {
        let of_event = |event| cost(counts[design.scores_of(event..event + 1)].iter().sum());
        summing += (0..design.n_events()).map(of_event).sum::<f64>();
        entries *= 2.0;
    }
    let using = 4.0 * Cholesky::cost(order) + 8.0 * (order * order) as f64;
    let sweep = if features.is_sparse() { 2.0 } else { 0.5 } * entries + 16.0 * order as f64;
    (summing / parallel::n_threads() as f64 + REARRANGING * entries + using) / sweep
}

/// The state is `Aᵀδ`, then `Bᵀδ`, then `δ`.
impl Hessian for Factors<'_> {
    fn state_length(&self) -> usize {
        self.scaled.n_columns() + self.means.n_columns() + self.l2.len()
    }

    #[inline(always)]
    fn product<S: Simd>(&self, simd: S, at: usize, state: &[f64]) -> f64 {
        let rest = &state[self.scaled.n_columns()..];
        self.scaled.row(at).dot(simd, state) - self.means.row(at).dot(simd, rest)
            + self.l2[at] * rest[self.means.n_columns() + at]
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, at: usize, change: f64, state: &mut [f64]) {
        self.scaled.row(at).add_to(simd, change, state);
        let rest = &mut state[self.scaled.n_columns()..];
        self.means.row(at).add_to(simd, change, rest);
        rest[self.means.n_columns() + at] += change;
    }
}

pub(crate) fn multiply(matrix: &Matrix<'_>, values: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.n_rows()];
    parallel::for_each_piece(&mut out, matrix.n_stored(), |rows, out| {
        matrix.multiply(rows, values, 1, out)
    });
    out
}

/// For each score, what `A` multiplies its features by.
fn root_curvatures(data: &Dataset<'_>, residuals: &[f64]) -> Vec<f64> {
    let (design, mut curvatures) = (data.design(), residuals.to_vec());
    if let Layout::Logistic = design.layout() {
        curvatures.iter_mut().for_each(|own| *own = variance(*own));
    } else {
        for (event, probabilities) in design.split(0..design.n_events(), &mut curvatures) {
            probabilities[data.labels()[event] as usize] += 1.0;
        }
    }
    normaliser::apply_weights(data, 0..design.n_events(), &mut curvatures);
    curvatures.iter_mut().for_each(|own| *own = (*own / data.total_weight()).sqrt());
    curvatures
}

/// `B`, from `A`.
fn means(
    data: &Dataset<'_>,
    scaled: &Matrix<'_>,
    roots: &[f64],
    intercept_root: f64,
) -> Option<Matrix<'static>> {
    let design = data.design();
    if let Layout::Logistic = design.layout() {
        let mut means =
            if design.n_intercepts() > 0 { multiply(scaled, roots) } else { Vec::new() };
        vector::scale(&mut means, 1.0 / intercept_root);
        return Matrix::dense(scaled.n_rows(), design.n_intercepts(), means).ok();
    }
    let mut shares = roots.to_vec();
    let mut event_of = Vec::with_capacity(roots.len());
    for (event, shares) in design.split(0..design.n_events(), &mut shares) {
        let inverse_root =
            (data.total_weight() / data.weight(event).max(f64::MIN_POSITIVE.sqrt())).sqrt();
        shares.iter_mut().for_each(|share| *share *= inverse_root);
        event_of.resize(event_of.len() + shares.len(), event as u32);
    }
    let (mut starts, mut events, mut values) = (vec![0], Vec::<u32>::new(), Vec::<f64>::new());
    for row in 0..scaled.n_rows() {
        let first = events.len();
        scaled.row(row).for_each(|score, value| match values[first..].last_mut() {
            Some(sum) if events.last() == Some(&event_of[score]) => *sum += value * shares[score],
            _ => {
                events.push(event_of[score]);
                values.push(value * shares[score]);
            }
        });
        starts.push(events.len());
    }
    Matrix::sparse(design.n_events(), starts, events, Some(values)).ok()
}

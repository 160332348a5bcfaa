//! The problem over a few parameters, held as columns. It keeps the scores up to date, so its
//! gradients and line searches never read the rows.
//!
//! Its Hessian is `A·Aᵀ − B·Bᵀ` plus L2. For softmax, `A` holds the features times `√(s·p)` and `B` each
//! event's mean features. For the logistic model `A` has `√(s·p·(1 − p))`, and `B` takes out the weighted
//! column means: that is the intercept, minimised exactly along with every coordinate.

use logitlab_core::kernels::{Matrix, parallel, vector};
use logitlab_core::normaliser::{self, variance};
use logitlab_core::{Dataset, Layout, Penalty, Problem};
use pulp::{Scalar, Simd};

use crate::coordinates::{Hessian, Model};
use crate::{backtrack, violation};

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 0.1;

pub(crate) struct Columns {
    /// The parameter of each coordinate. The logistic intercept is not among them.
    pub(crate) parameters: Vec<usize>,
    /// A row for each coordinate, a column for each score.
    features: Matrix<'static>,
    scaled_values: Vec<f64>,
}

struct Factored<'a> {
    scaled: Matrix<'a>,
    means: Matrix<'a>,
    l2: &'a [f64],
}

/// The state is `Aᵀδ`, then `Bᵀδ`, then `δ`.
impl Hessian for Factored<'_> {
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

/// Replaces `scores` by their residuals, and returns the mean loss.
fn to_residuals(data: &Dataset<'_>, scores: &mut [f64]) -> f64 {
    let design = data.design();
    let chunks = design.chunks(parallel::n_chunks(6 * design.n_scores()));
    let parts = parallel::split(scores, chunks, |events| design.scores_of(events.clone()).len());
    parallel::map(parts, |(events, own)| normaliser::residuals(data, events, own))
        .iter()
        .sum::<f64>()
        / data.total_weight()
}

fn multiply(matrix: &Matrix<'_>, values: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.n_rows()];
    parallel::for_each_piece(&mut out, matrix.n_stored(), |rows, out| {
        matrix.multiply(rows, values, 1, out)
    });
    out
}

impl Columns {
    /// Gathers the columns of some rising weights, and adds the softmax intercepts.
    pub(crate) fn new(data: &Dataset<'_>, mut parameters: Vec<usize>) -> Option<Self> {
        let (design, n_classes) = (data.design(), data.design().layout().scores_per_row());
        let locate = |&at: &usize| match design.layout() {
            Layout::Pairs(pairs) => {
                (pairs.starts.partition_point(|&start| start <= at) as u32 - 1, pairs.classes[at])
            }
            _ => ((at / n_classes) as u32, (at % n_classes) as u32),
        };
        let places: Vec<(u32, u32)> = parameters.iter().map(locate).collect();
        let by_column = || places.chunk_by(|a, b| a.0 == b.0);
        let mut features = design
            .features()
            .columns_as_rows(&by_column().map(|same| same[0].0).collect::<Vec<_>>());
        if n_classes > 1 {
            let (mut starts, mut scores, mut values) = (vec![0], Vec::new(), Vec::new());
            for (column, &(_, class)) in
                by_column().enumerate().flat_map(|(at, same)| same.iter().map(move |own| (at, own)))
            {
                features.row(column).for_each(|row, value| {
                    scores.push((row * n_classes) as u32 + class);
                    values.push(value);
                });
                starts.push(scores.len());
            }
            for class in 0..design.n_intercepts() {
                scores.extend((class as u32..design.n_scores() as u32).step_by(n_classes));
                values.resize(scores.len(), 1.0);
                starts.push(scores.len());
                parameters.push(design.n_weights() + class);
            }
            features = Matrix::sparse(design.n_scores(), starts, scores, Some(values)).ok()?;
        }
        Some(Self { parameters, features, scaled_values: Vec::new() })
    }

    /// Takes proximal Newton steps until no coordinate's violation exceeds `tolerance`. `scores` are
    /// those at `point`, before and after.
    pub(crate) fn solve(
        &mut self,
        problem: &dyn Problem,
        data: &Dataset<'_>,
        point: &mut [f64],
        scores: &mut [f64],
        tolerance: f64,
    ) {
        const MOST_STEPS: usize = 10;
        const MOST_SWEEPS: usize = 50;
        let (design, penalty) = (data.design(), problem.penalty());
        let each = |of: fn(&Penalty, usize) -> f64| {
            self.parameters.iter().map(|&at| of(penalty, at)).collect::<Vec<_>>()
        };
        let (l1, l2) = (each(Penalty::l1_at), each(Penalty::l2_at));
        let penalty_at = |values: &[f64]| {
            (0..values.len())
                .map(|at| values[at].abs() * (l1[at] + 0.5 * l2[at] * values[at].abs()))
                .sum::<f64>()
        };
        let mut values: Vec<f64> = self.parameters.iter().map(|&at| point[at]).collect();
        let (mut residuals, mut changes) = (scores.to_vec(), vec![0.0; scores.len()]);
        let mut objective = to_residuals(data, &mut residuals) + penalty_at(&values);
        let has_intercept = design.n_intercepts() == 1;
        for _ in 0..MOST_STEPS {
            vector::set_scaled(&mut changes, 1.0 / data.total_weight(), &residuals);
            normaliser::apply_weights(data, 0..design.n_events(), &mut changes);
            let mut gradient = multiply(&self.features, &changes);
            (0..values.len()).for_each(|at| gradient[at] += l2[at] * values[at]);
            let intercept_slope = if has_intercept { vector::sum(&changes) } else { 0.0 };
            let worst = (0..values.len())
                .map(|at| violation(values[at], gradient[at], l1[at]))
                .fold(intercept_slope.abs(), f64::max);
            if worst <= tolerance {
                break;
            }
            let roots = root_curvatures(data, &residuals);
            let scaled = self.features.with_scaled_columns(&roots, &mut self.scaled_values);
            // For the logistic model: the intercept's curvature, and its slope in those units.
            let intercept_root = vector::norm(&roots).max(f64::MIN_POSITIVE.sqrt());
            let intercept_pull = intercept_slope / intercept_root;
            let Some(means) = means(data, &scaled, &roots, intercept_root) else { break };
            let mean =
                |at: usize| if has_intercept { means.row(at).dot(Scalar, &[1.0]) } else { 0.0 };
            let column_means: Vec<f64> = (0..values.len()).map(mean).collect();
            vector::add_scaled(&mut gradient, -intercept_pull, &column_means);
            let diagonal = |at: usize| {
                let whole = scaled.row(at).squared_norm(Scalar);
                (whole - means.row(at).squared_norm(Scalar)).max(1e-12 * whole) + l2[at]
            };
            let diagonal: Vec<f64> = (0..values.len()).map(diagonal).collect();
            let hessian = Factored { scaled, means, l2: &l2 };
            let model = Model {
                hessian: &hessian,
                start: &values,
                gradient: &gradient,
                diagonal: &diagonal,
                l1: &l1,
            };
            let mut position = model.origin();
            model.descend(
                &mut position,
                (INNER_TOLERANCE * worst).max(0.5 * tolerance),
                MOST_SWEEPS,
            );
            let step: Vec<f64> =
                position.values.iter().zip(&values).map(|(to, from)| to - from).collect();
            let intercept_step =
                -(intercept_pull + vector::dot(&column_means, &step)) / intercept_root;
            changes.fill(intercept_step);
            self.features.add_transposed(0..step.len(), &step, 1, &mut changes);
            let (mut trial, origin) = (values.clone(), objective);
            let length = backtrack(
                origin,
                model.promised(&position.values) - intercept_pull.powi(2),
                |length| {
                    vector::step_from(&mut trial, &position.values, length - 1.0, &step);
                    vector::step_from(&mut residuals, scores, length, &changes);
                    objective = to_residuals(data, &mut residuals) + penalty_at(&trial);
                    objective
                },
            );
            let share = self.features.n_stored() as f64
                / (design.features().n_stored() + design.n_scores()) as f64;
            problem.work().add_passes(share * (2.0 + position.n_sweeps));
            let Some(length) = length else { break };
            vector::add_scaled(scores, length, &changes);
            if has_intercept {
                point[design.n_weights()] += length * intercept_step;
            }
            values = trial;
        }
        self.parameters.iter().zip(values).for_each(|(&at, value)| point[at] = value);
    }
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

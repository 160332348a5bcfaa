//! The problem over a few parameters, held as columns. It keeps the scores up to date, so its
//! gradients and line searches never read the rows.

use logitlab_core::kernels::{Matrix, parallel, vector};
use logitlab_core::{Dataset, Layout, Penalty, Problem, normaliser};

use crate::coordinates::Model;
use crate::dense::Dense;
use crate::factors::{Factors, Intercept, multiply, sweeps_per_sum};
use crate::{backtrack, violation};

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 0.1;

/// The same with the Hessian summed, when accuracy is cheap.
const SUMMED_TOLERANCE: f64 = 0.003;

/// A summed Hessian is kept for as long as each step shrinks the violation to this share.
const FAST_CONTRACTION: f64 = 0.3;

/// So it serves about this many models.
const MODELS_PER_SUM: f64 = 2.0;

/// Columns of the data, each as a row. Gathering one takes far longer than copying it.
struct Gathered {
    columns: Vec<u32>,
    rows: Matrix<'static>,
}

impl Gathered {
    /// Some rising columns, from `old` where it has them.
    fn new(features: &Matrix<'_>, columns: Vec<u32>, old: Option<Self>) -> Self {
        let Some(old) = old else {
            return Self { rows: features.columns_as_rows(&columns), columns };
        };
        let is_new = |column: &u32| old.columns.binary_search(column).is_err();
        let new: Vec<u32> = columns.iter().copied().filter(is_new).collect();
        let new_rows = features.columns_as_rows(&new);
        let row = |at: usize| match old.columns.binary_search(&columns[at]) {
            Ok(place) => old.rows.row(place),
            Err(_) => new_rows.row(new.partition_point(|&column| column < columns[at])),
        };
        Self { rows: old.rows.with_rows(columns.len(), row), columns }
    }
}

pub(crate) struct Columns {
    /// The parameter of each coordinate. The logistic intercept is not among them.
    pub(crate) parameters: Vec<usize>,
    gathered: Gathered,
    /// With several scores a row: a row for each coordinate, and a column for each score.
    by_score: Option<Matrix<'static>>,
    sweeps_per_sum: f64,
    /// What coordinate descent on the factors last needed for a model.
    sweeps_per_model: f64,
    /// The summed Hessian, if `intercept` is set.
    summed: Dense,
    intercept: Option<Intercept>,
    spare_values: Vec<f64>,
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

impl Columns {
    /// Gathers the columns of some rising weights, and adds the softmax intercepts.
    pub(crate) fn new(
        data: &Dataset<'_>,
        mut parameters: Vec<usize>,
        old: Option<Self>,
    ) -> Option<Self> {
        let (design, n_classes) = (data.design(), data.design().layout().scores_per_row());
        let locate = |&at: &usize| match design.layout() {
            Layout::Pairs(pairs) => {
                (pairs.starts.partition_point(|&start| start <= at) as u32 - 1, pairs.classes[at])
            }
            _ => ((at / n_classes) as u32, (at % n_classes) as u32),
        };
        let places: Vec<(u32, u32)> = parameters.iter().map(locate).collect();
        let by_column = || places.chunk_by(|a, b| a.0 == b.0);
        let sweeps_per_model = old.as_ref().map_or(0.0, |old| old.sweeps_per_model);
        let columns = by_column().map(|same| same[0].0).collect();
        let gathered = Gathered::new(design.features(), columns, old.map(|old| old.gathered));
        let mut by_score = None;
        if n_classes > 1 {
            let (mut starts, mut scores, mut values) = (vec![0], Vec::new(), Vec::new());
            for (column, &(_, class)) in
                by_column().enumerate().flat_map(|(at, same)| same.iter().map(move |own| (at, own)))
            {
                gathered.rows.row(column).for_each(|row, value| {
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
            by_score = Some(Matrix::sparse(design.n_scores(), starts, scores, Some(values)).ok()?);
        }
        let sweeps_per_sum = sweeps_per_sum(design, by_score.as_ref().unwrap_or(&gathered.rows));
        let (summed, intercept, spare_values) = Default::default();
        Some(Self {
            parameters,
            gathered,
            by_score,
            sweeps_per_sum,
            sweeps_per_model,
            summed,
            intercept,
            spare_values,
        })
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
        let features = self.by_score.as_ref().unwrap_or(&self.gathered.rows);
        let mut last_worst = f64::INFINITY;
        let has_intercept = design.n_intercepts() == 1;
        for _ in 0..MOST_STEPS {
            vector::set_scaled(&mut changes, 1.0 / data.total_weight(), &residuals);
            normaliser::apply_weights(data, 0..design.n_events(), &mut changes);
            let mut gradient = multiply(features, &changes);
            (0..values.len()).for_each(|at| gradient[at] += l2[at] * values[at]);
            let intercept_slope = if has_intercept { vector::sum(&changes) } else { 0.0 };
            let worst = (0..values.len())
                .map(|at| violation(values[at], gradient[at], l1[at]))
                .fold(intercept_slope.abs(), f64::max);
            if worst <= tolerance {
                break;
            }
            if worst > FAST_CONTRACTION * std::mem::replace(&mut last_worst, worst) {
                self.intercept = None;
            }
            let mut factors = None;
            if self.intercept.is_none() {
                let spare = std::mem::take(&mut self.spare_values);
                let Some(new) = Factors::new(data, features, &residuals, &l2, spare) else { break };
                if MODELS_PER_SUM * self.sweeps_per_model > self.sweeps_per_sum {
                    new.0.sum_into(&mut self.summed);
                    (self.spare_values, self.intercept) = (new.0.scaled.into_values(), Some(new.1));
                } else {
                    factors = Some(new);
                }
            }
            let Some(intercept) = factors.as_ref().map(|own| &own.1).or(self.intercept.as_ref())
            else {
                break;
            };
            // The intercept's slope, in the units of its curvature.
            let pull = intercept_slope / intercept.root;
            vector::add_scaled(&mut gradient, -pull, &intercept.couplings);
            let (start, gradient, l1) = (&values[..], &gradient[..], &l1[..]);
            let (target, promised, n_sweeps) = if let Some((hessian, _)) = &factors {
                let model = Model { hessian, start, gradient, diagonal: &hessian.diagonal, l1 };
                let (mut position, most) =
                    (model.origin(), MOST_SWEEPS.min(2 + self.sweeps_per_sum as usize));
                let tolerance = (INNER_TOLERANCE * worst).max(0.5 * tolerance);
                let is_settled = model.descend(&mut position, tolerance, most);
                self.sweeps_per_model = match is_settled {
                    true => position.n_sweeps,
                    false => 2.0 * position.n_sweeps.max(self.sweeps_per_model),
                };
                (position.values.clone(), model.promised(&position.values), position.n_sweeps)
            } else {
                let hessian = &self.summed;
                let model = Model { hessian, start, gradient, diagonal: &hessian.diagonal, l1 };
                let position = model.minimise(SUMMED_TOLERANCE * worst);
                (position.values.clone(), model.promised(&position.values), 1.0)
            };
            let step: Vec<f64> = target.iter().zip(&values).map(|(to, from)| to - from).collect();
            let intercept_step =
                -(pull + vector::dot(&intercept.couplings, &step)) / intercept.root;
            if let Some((factors, _)) = factors {
                self.spare_values = factors.scaled.into_values();
            }
            changes.fill(intercept_step);
            for (at, change) in step.iter().enumerate().filter(|own| *own.1 != 0.0) {
                features.add_transposed(at..at + 1, &[*change], 1, &mut changes);
            }
            let mut trial = values.clone();
            let length = backtrack(objective, promised - pull * pull, |length| {
                vector::step_from(&mut trial, &target, length - 1.0, &step);
                vector::step_from(&mut residuals, scores, length, &changes);
                objective = to_residuals(data, &mut residuals) + penalty_at(&trial);
                objective
            });
            let share = features.n_stored() as f64
                / (design.features().n_stored() + design.n_scores()) as f64;
            problem.work().add_passes(share * (2.0 + n_sweeps));
            if length != Some(1.0) {
                self.intercept = None;
            }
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

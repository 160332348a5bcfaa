//! The problem over a few parameters, held as columns. It keeps the scores up to date, so its
//! gradients and line searches never read the rows.

use std::ops::Range;

use logitlab_core::kernels::{parallel, vector, zeroed};
use logitlab_core::{Dataset, Design, Penalty, Problem, normaliser};

use crate::backtrack;
use crate::members::{Members, transpose};
use crate::steering::{Start, Steering};

pub(crate) struct Columns {
    members: Members,
    steering: Steering,
    /// One a score, in the order of [`Members`] and in that of events.
    by_class: Vec<f64>,
    changes: Vec<f64>,
}

/// A point with what follows from it.
pub(crate) struct Scored<'a> {
    pub(crate) point: &'a mut [f64],
    pub(crate) scores: &'a mut [f64],
    pub(crate) residuals: &'a mut [f64],
    pub(crate) objective: f64,
}

/// Applies `task` to the events of each chunk and their part of `values`, and sums the results.
fn sum_over_events(
    design: &Design<'_>,
    values: &mut [f64],
    task: impl Fn(Range<usize>, &mut [f64]) -> f64 + Sync,
) -> f64 {
    let chunks = design.chunks(parallel::n_chunks(6 * design.n_scores()));
    let parts = parallel::split(values, chunks, |events| design.scores_of(events.clone()).len());
    parallel::map(parts, |(events, own)| task(events, own)).iter().sum()
}

impl Columns {
    /// Over some rising weights and the intercepts.
    pub(crate) fn new(design: &Design<'_>, weights: &[usize], old: Option<Self>) -> Self {
        let Some(mut old) = old else {
            let (members, n_scores) = (Members::new(design, weights, None), design.n_scores());
            let (by_class, changes) = (zeroed(n_scores), zeroed(n_scores));
            return Self { members, steering: Steering::new(n_scores), by_class, changes };
        };
        old.steering.forget_members();
        Self { members: Members::new(design, weights, Some(old.members)), ..old }
    }

    /// Takes proximal Newton steps until no coordinate's violation exceeds `tolerance`, or they have cost `budget`
    /// passes. After a failed search the residuals are stale.
    pub(crate) fn solve(
        &mut self,
        problem: &dyn Problem,
        data: &Dataset<'_>,
        Scored { point, scores, residuals, mut objective }: Scored<'_>,
        (tolerance, budget): (f64, f64),
    ) {
        let (design, penalty) = (data.design(), problem.penalty());
        let each = |of: fn(&Penalty, usize) -> f64| {
            self.members.parameters.iter().map(|&at| of(penalty, at)).collect::<Vec<_>>()
        };
        let (l1, l2) = (&each(Penalty::l1_at), &each(Penalty::l2_at));
        let penalty_at = |values: &[f64]| {
            (0..values.len())
                .map(|at| values[at].abs() * (l1[at] + 0.5 * l2[at] * values[at].abs()))
                .sum::<f64>()
        };
        let mut values: Vec<f64> = self.members.parameters.iter().map(|&at| point[at]).collect();
        let share = self.members.n_stored as f64
            / (design.features().n_stored() + design.n_scores()) as f64;
        let mut cost = 0.0;
        while cost < budget * design.pass_cost() as f64 {
            let (slopes, intercept_slope) = self.slopes(data, residuals);
            let start = Start { values: &values, residuals, slopes, intercept_slope, l1, l2 };
            let Some(target) = self.steering.aim(data, &self.members, start, tolerance) else {
                break;
            };
            self.members.score_changes(&target.step, &mut self.by_class);
            transpose(&self.by_class, design.features().n_rows(), &mut self.changes);
            if design.n_intercepts() == 1 {
                self.changes.iter_mut().for_each(|change| *change += target.intercept_step);
            }
            self.steering
                .check(&target, || energy(data, residuals, &self.changes, &mut self.by_class));
            let (mut trial, changes, origin) = (values.clone(), &self.changes, objective);
            let length = backtrack(origin, target.promised, |length| {
                vector::step_from(&mut trial, &target.values, length - 1.0, &target.step);
                let loss = sum_over_events(design, residuals, |events, own| {
                    let range = design.scores_of(events.clone());
                    let moved = scores[range.clone()].iter().zip(&changes[range]);
                    own.iter_mut()
                        .zip(moved)
                        .for_each(|(own, (score, change))| *own = score + length * change);
                    normaliser::residuals(data, events, own)
                });
                objective = loss / data.total_weight() + penalty_at(&trial);
                objective
            });
            cost += target.cost;
            problem.work().add_passes(share * (2.0 + target.n_sweeps));
            self.steering.note_step(&target, length, origin, objective);
            let Some(length) = length else { break };
            vector::add_scaled(scores, length, &self.changes);
            if design.n_intercepts() == 1 {
                point[design.n_weights()] += length * target.intercept_step;
            }
            values = trial;
        }
        self.members.parameters.iter().zip(values).for_each(|(&at, value)| point[at] = value);
    }

    /// The loss's slopes in the members, and in the logistic intercept.
    fn slopes(&mut self, data: &Dataset<'_>, residuals: &[f64]) -> (Vec<f64>, f64) {
        let (design, mut weighted) = (data.design(), residuals);
        if data.weights().is_some() {
            self.changes.copy_from_slice(residuals);
            normaliser::apply_weights(data, 0..design.n_events(), &mut self.changes);
            weighted = &self.changes;
        }
        transpose(weighted, design.layout().scores_per_row(), &mut self.by_class);
        let (mut slopes, share) =
            (self.members.products(&self.by_class), 1.0 / data.total_weight());
        vector::scale(&mut slopes, share);
        (slopes, if design.n_intercepts() == 1 { share * vector::sum(weighted) } else { 0.0 })
    }
}

/// The loss's `δᵀHδ` over all scores, for the step that makes `changes`.
fn energy(data: &Dataset<'_>, residuals: &[f64], changes: &[f64], buffer: &mut [f64]) -> f64 {
    let sum = sum_over_events(data.design(), buffer, |events, images| {
        let own = data.design().scores_of(events.clone());
        images.copy_from_slice(&changes[own.clone()]);
        normaliser::probability_changes(data, events.clone(), &residuals[own.clone()], images);
        normaliser::apply_weights(data, events, images);
        vector::dot_with(pulp::Scalar, images, &changes[own])
    });
    sum / data.total_weight()
}

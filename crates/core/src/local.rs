//! The problem of a data set in memory: threaded passes, fused block by block.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Mutex;

use logitlab_kernels::parallel::{self, Accumulators};
use logitlab_kernels::{vector, zeroed};

use crate::{Curvature, Dataset, Events, Penalty, PenaltyError, Problem, Shape, Work, normaliser};

/// A [`Problem`] over a [`Dataset`].
#[derive(Debug)]
pub struct LocalProblem<'a> {
    pub(crate) data: Dataset<'a>,
    penalty: Penalty,
    work: Work,
    pub(crate) accumulators: Accumulators,
    /// Buffers of dropped expansions. Fresh pages would cost as much as a pass over short rows.
    spare_residuals: Mutex<Vec<Vec<f64>>>,
}

/// Where a sweep is made.
#[derive(Clone, Copy)]
enum At<'s> {
    Point(&'s [f64]),
    /// Those of all events.
    Scores(&'s [f64]),
}

/// A [`LocalProblem`] at one point, which keeps the residuals there and so gives the curvature.
#[derive(Debug)]
pub struct Expansion<'p> {
    pub(crate) problem: &'p LocalProblem<'p>,
    pub(crate) residuals: Cow<'p, [f64]>,
}

impl Expansion<'_> {
    /// The derivative of each event's loss by each of its scores, before the event's weight.
    pub fn residuals(&self) -> &[f64] {
        &self.residuals
    }
}

impl Drop for Expansion<'_> {
    fn drop(&mut self) {
        if let Cow::Owned(residuals) = &mut self.residuals
            && let Ok(mut spare) = self.problem.spare_residuals.lock()
        {
            spare.push(std::mem::take(residuals));
        }
    }
}

impl<'a> LocalProblem<'a> {
    /// The problem with these penalty strengths.
    pub fn new(data: Dataset<'a>, l2: f64, l1: f64) -> Result<Self, PenaltyError> {
        let penalty = Penalty::new(l2, l1, data.design.n_weights())?;
        Ok(Self::with_penalty(data, penalty))
    }

    /// The problem with this penalty.
    ///
    /// # Panics
    /// If the penalty is for another number of weights.
    pub fn with_penalty(data: Dataset<'a>, penalty: Penalty) -> Self {
        assert_eq!(penalty.n_weights(), data.design.n_weights(), "weights under the penalty");
        let (work, accumulators, spare_residuals) = Default::default();
        Self { data, penalty, work, accumulators, spare_residuals }
    }

    /// The data.
    pub fn data(&self) -> &Dataset<'a> {
        &self.data
    }

    /// The chunks of a pass that costs `cost` and sums into `length` values.
    pub(crate) fn chunks(&self, cost: usize, length: usize) -> Vec<Range<usize>> {
        self.data.design.chunks(parallel::n_chunks_with_overhead(cost, length / 2))
    }

    /// [`Problem::value_and_gradient`], which also writes the residuals, one a score.
    pub fn evaluate_keeping(
        &self,
        point: &[f64],
        gradient: &mut [f64],
        residuals: &mut [f64],
    ) -> f64 {
        self.sweep_keeping(point, None, gradient, residuals)
    }

    /// As [`Self::evaluate_keeping`], in half the time, where the `scores` at `point` are known.
    pub fn evaluate_from_scores(
        &self,
        point: &[f64],
        scores: &[f64],
        gradient: &mut [f64],
        residuals: &mut [f64],
    ) -> f64 {
        self.sweep_keeping(point, Some(scores), gradient, residuals)
    }

    fn sweep_keeping(
        &self,
        point: &[f64],
        scores: Option<&[f64]>,
        gradient: &mut [f64],
        residuals: &mut [f64],
    ) -> f64 {
        let design = &self.data.design;
        assert_eq!(residuals.len(), design.n_scores());
        let chunks = self.chunks(design.pass_cost(), gradient.len());
        let parts =
            parallel::split(residuals, chunks, |events| design.scores_of(events.clone()).len());
        let losses =
            self.accumulators.sum(parts.into_iter(), gradient, |(events, residuals), gradient| {
                let at = scores.map_or(At::Point(point), At::Scores);
                self.sweep(design.blocks(events), at, Some(gradient), Some(residuals))
            });
        self.work.add_evaluation();
        self.finish(&losses, 1.0, point, Some(gradient))
    }

    /// The curvature where the residuals are these.
    pub fn curvature<'p>(&'p self, residuals: &'p [f64]) -> Expansion<'p> {
        assert_eq!(residuals.len(), self.data.design.n_scores());
        Expansion { problem: self, residuals: residuals.into() }
    }

    /// The weighted loss of `blocks`. Adds its gradient and keeps the residuals where asked to.
    fn sweep(
        &self,
        blocks: impl Iterator<Item = Range<usize>>,
        at: At<'_>,
        mut gradient: Option<&mut [f64]>,
        mut kept: Option<&mut [f64]>,
    ) -> f64 {
        let design = &self.data.design;
        let (mut loss, mut lost, mut scores) = (0.0, 0.0, Vec::new());
        for block in blocks {
            scores.resize(design.scores_of(block.clone()).len(), 0.0);
            match at {
                At::Point(point) => design.scores(block.clone(), point, &mut scores),
                At::Scores(all) => scores.copy_from_slice(&all[design.scores_of(block.clone())]),
            }
            // Kahan's sum: line searches near the optimum compare values that differ in the last digits.
            let term = normaliser::residuals(&self.data, block.clone(), &mut scores) - lost;
            lost = if (loss + term).is_finite() { ((loss + term) - loss) - term } else { 0.0 };
            loss += term;
            if let Some(own) = kept.as_mut().and_then(|kept| kept.split_off_mut(..scores.len())) {
                own.copy_from_slice(&scores);
            }
            if let Some(gradient) = gradient.as_deref_mut() {
                normaliser::apply_weights(&self.data, block.clone(), &mut scores);
                design.add_features(block, &scores, gradient);
            }
        }
        loss
    }

    /// Turns sums over a `share` of the events into means, and adds L2.
    fn finish(
        &self,
        losses: &[f64],
        share: f64,
        point: &[f64],
        gradient: Option<&mut [f64]>,
    ) -> f64 {
        let weight = share * self.data.total_weight();
        if let Some(gradient) = gradient {
            vector::scale(gradient, 1.0 / weight);
            self.penalty.add_l2_gradient(point, gradient);
        }
        losses.iter().sum::<f64>() / weight + self.penalty.l2_value(point)
    }
}

impl Problem for LocalProblem<'_> {
    fn shape(&self) -> Shape {
        self.data.shape()
    }

    fn penalty(&self) -> &Penalty {
        &self.penalty
    }

    fn work(&self) -> &Work {
        &self.work
    }

    fn evaluate(&self, point: &[f64], events: Events<'_>, mut gradient: Option<&mut [f64]>) -> f64 {
        let design = &self.data.design;
        let (has_gradient, target) =
            (gradient.is_some(), gradient.as_deref_mut().unwrap_or_default());
        let (share, losses) = match events {
            Events::All => {
                self.work.add_evaluation();
                let chunks = self.chunks(design.pass_cost(), target.len()).into_iter();
                let sweep = |events, target: &mut [f64]| {
                    self.sweep(
                        design.blocks(events),
                        At::Point(point),
                        has_gradient.then_some(target),
                        None,
                    )
                };
                (1.0, self.accumulators.sum(chunks, target, sweep))
            }
            Events::Listed(list) => {
                let share = list.len().max(1) as f64 / design.n_events() as f64;
                self.work.add_passes(share);
                let cost = (share * design.pass_cost() as f64) as usize;
                let n_chunks = parallel::n_chunks_with_overhead(cost, target.len() / 2);
                let sweep = |index, target: &mut [f64]| {
                    let own = &list[parallel::chunk(list.len(), n_chunks, index)];
                    let singles = own.iter().map(|&event| event as usize..event as usize + 1);
                    self.sweep(singles, At::Point(point), has_gradient.then_some(target), None)
                };
                (share, self.accumulators.sum(0..n_chunks, target, sweep))
            }
        };
        self.finish(&losses, share, point, gradient)
    }

    fn expand(&self, point: &[f64], gradient: &mut [f64]) -> (f64, Box<dyn Curvature + '_>) {
        let spare = self.spare_residuals.lock().ok().and_then(|mut spare| spare.pop());
        let mut residuals = spare.unwrap_or_else(|| zeroed(self.data.design.n_scores()));
        let value = self.evaluate_keeping(point, gradient, &mut residuals);
        (value, Box::new(Expansion { problem: self, residuals: residuals.into() }))
    }

    fn dataset(&self) -> Option<&Dataset<'_>> {
        Some(&self.data)
    }
}

//! The one judge of every solver: it computes `F` itself, from the weights.

use std::collections::BTreeMap;
use std::io;

use logitlab_core::{Dataset, LocalProblem, Problem};
use logitlab_results::{Budget, HeldOut, Status};
use serde::{Deserialize, Serialize};

use crate::arrays::Index;
use crate::record::{Ending, Point, Spent};

/// What a run is to do, whoever the solver is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub data: Index,
    pub test: Option<Index>,
    pub l2: f64,
    pub l1: f64,
    pub at_zero: f64,
    pub optimum: f64,
    /// Loosest first. A solver that is judged by training errors has the one target 0.
    pub targets: Vec<f64>,
    pub by_errors: bool,
    pub budget: Budget,
    pub seed: u64,
    pub repeats: u32,
    pub threads: usize,
}

impl Task {
    /// The time to wait for a solver with `remaining` seconds of its budget left.
    pub fn patience(&self, remaining: f64) -> f64 {
        remaining.max(0.0) + 1.0 + 0.25 * self.budget.seconds
    }

    /// Whether one more repeat fits into the budget's seconds, after `n_done` took `total`.
    pub fn has_room_for_repeat(&self, n_done: u32, total: f64) -> bool {
        n_done == 0 || total + total / f64::from(n_done) <= self.budget.seconds
    }

    /// The part of the budget that `spent` is past, or with `or_at` has used up.
    pub fn exceeded(&self, spent: &Spent, or_at: bool) -> Option<Ending> {
        let budget = &self.budget;
        let count = |count: Option<u64>| count.map(|count| count as f64);
        let parts = [
            (Some(spent.seconds), Some(budget.seconds), "seconds"),
            (spent.passes, budget.passes, "passes"),
            (count(spent.iterations), count(budget.iterations), "iterations"),
        ];
        parts.into_iter().find_map(|(spent, limit, unit)| {
            let (spent, limit) = (spent?, limit?);
            let is_over = spent > limit || or_at && spent == limit;
            is_over.then(|| Ending::new(Status::Budget, format!("it spent its {limit} {unit}")))
        })
    }

    /// Maps the data, and lends `action` a judge.
    pub fn with_judge<T>(&self, action: impl FnOnce(&Judge<'_>) -> T) -> io::Result<T> {
        let (data, test) = (self.data.map()?, self.test.as_ref().map(Index::map).transpose()?);
        let problem = |data, l2, l1| LocalProblem::new(data, l2, l1).map_err(io::Error::other);
        let test = test.as_ref().map(|test| problem(test.dataset()?, 0.0, 0.0)).transpose()?;
        Ok(action(&Judge {
            task: self,
            problem: problem(data.dataset()?, self.l2, self.l1)?,
            test,
        }))
    }
}

/// Scores points. Its problem is its own, so no solver inherits buffers or counts from it.
pub struct Judge<'a> {
    pub task: &'a Task,
    pub problem: LocalProblem<'a>,
    test: Option<LocalProblem<'a>>,
}

/// How good a point is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Below 0 where the point is better than the one that gave `F*`.
    pub gap: f64,
    pub errors: Option<u64>,
}

impl Score {
    pub fn reaches(&self, target: f64) -> bool {
        self.errors.map_or(self.gap <= target, |errors| errors == 0)
    }
}

impl Judge<'_> {
    pub fn n_parameters(&self) -> usize {
        self.problem.shape().n_parameters()
    }

    /// One pass, which wakes the threads and leaves the caches as every solver finds them.
    pub fn warm_up(&self) {
        self.problem.objective(&vec![0.0; self.n_parameters()]);
    }

    pub fn score(&self, weights: &[f64]) -> Result<Score, Ending> {
        let (found, expected, task) = (weights.len(), self.n_parameters(), self.task);
        if found != expected {
            let message = format!("it gave {found} weights, and the problem has {expected}");
            return Err(Ending::new(Status::Crashed, message));
        }
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(Ending::new(
                Status::Diverged,
                format!("weight {at} became {}", weights[at]),
            ));
        }
        let objective = self.problem.objective(weights);
        let gap = (objective - task.optimum) / gap_unit(task.at_zero, task.optimum);
        if !gap.is_finite() {
            return Err(Ending::new(Status::Diverged, "the objective overflowed"));
        }
        let errors = task.by_errors.then(|| self.problem.data().training_errors(weights) as u64);
        Ok(Score { gap, errors })
    }

    /// A point of the trace, with its quality on the test set.
    pub fn point(&self, order: u64, weights: &[f64], score: Score, spent: Spent) -> Point {
        let held_out = self.test.as_ref().map(|test| HeldOut {
            loss: test.objective(weights).min(f64::MAX),
            accuracy: accuracy(test.data(), weights),
        });
        Point { order, score, spent, held_out, figures: BTreeMap::new() }
    }
}

/// What an excess is divided by to give a gap: 1 where zero is the optimum, to within rounding.
pub fn gap_unit(at_zero: f64, optimum: f64) -> f64 {
    if at_zero - optimum > 16.0 * f64::EPSILON * at_zero { at_zero - optimum } else { 1.0 }
}

fn accuracy(data: &Dataset<'_>, weights: &[f64]) -> f64 {
    let design = data.design();
    let (mut scores, mut right) = (Vec::new(), 0.0);
    for block in design.blocks(0..design.n_events()) {
        scores.resize(design.scores_of(block.clone()).len(), 0.0);
        design.scores(block.clone(), weights, &mut scores);
        for (event, scores) in design.split(block, &mut scores) {
            right += if data.is_classified(event, scores) { data.weight(event) } else { 0.0 };
        }
    }
    (right / data.total_weight()).min(1.0)
}

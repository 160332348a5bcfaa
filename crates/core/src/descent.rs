//! The state that line-search methods share, so that a solver need only supply directions.

use logitlab_kernels::{vector, zeroed};

use crate::line_search::{self, Sample, StallWatch};
use crate::{Curvature, Evidence, Problem, Step};

/// A point with the smooth part and its gradient there.
#[derive(Debug, Clone, PartialEq)]
pub struct Iterate {
    /// The point.
    pub point: Vec<f64>,
    /// The smooth part.
    pub value: f64,
    /// Its gradient.
    pub gradient: Vec<f64>,
}

impl Iterate {
    /// Evaluates `problem` at `point`.
    pub fn at(problem: &dyn Problem, point: &[f64]) -> Self {
        let mut iterate = Self::unevaluated(point.to_vec());
        iterate.evaluate(problem);
        iterate
    }

    /// A point whose value and gradient are yet to be computed.
    pub fn unevaluated(point: Vec<f64>) -> Self {
        Self { value: f64::NAN, gradient: zeroed(point.len()), point }
    }

    /// Brings the value and the gradient in line with the point.
    pub fn evaluate(&mut self, problem: &dyn Problem) {
        self.value = problem.value_and_gradient(&self.point, &mut self.gradient);
    }

    /// The gradient, for the stopping test.
    pub fn evidence(&self) -> Evidence<'_> {
        Evidence::Gradient { value: self.value, gradient: &self.gradient }
    }
}

/// An iterate that moves by line searches.
pub struct Descent<'p> {
    problem: &'p dyn Problem,
    /// Where the descent is.
    pub current: Iterate,
    /// Where it was before the last successful search.
    pub previous: Iterate,
    curvature: Option<Box<dyn Curvature + 'p>>,
    watch: StallWatch,
}

impl<'p> Descent<'p> {
    /// Starts at `start`. The descent has stalled after `patience` idle steps; see [`StallWatch`].
    pub fn new(problem: &'p dyn Problem, start: &[f64], patience: u32) -> Self {
        Self::from_iterate(problem, Iterate::at(problem, start), None, patience)
    }

    /// As [`Self::new`], and keeps the curvature at the current point.
    pub fn with_curvature(problem: &'p dyn Problem, start: &[f64], patience: u32) -> Self {
        let mut current = Iterate::unevaluated(start.to_vec());
        let curvature;
        (current.value, curvature) = problem.expand(start, &mut current.gradient);
        Self::from_iterate(problem, current, Some(curvature), patience)
    }

    fn from_iterate(
        problem: &'p dyn Problem,
        current: Iterate,
        curvature: Option<Box<dyn Curvature + 'p>>,
        patience: u32,
    ) -> Self {
        let previous = Iterate::unevaluated(zeroed(current.point.len()));
        Self { problem, current, previous, curvature, watch: StallWatch::new(patience) }
    }

    /// The problem.
    pub fn problem(&self) -> &'p dyn Problem {
        self.problem
    }

    /// The Hessian at the current point.
    ///
    /// # Panics
    /// Unless made by [`Self::with_curvature`].
    pub fn curvature(&self) -> &dyn Curvature {
        self.curvature.as_deref().expect("the descent keeps no curvature")
    }

    /// Moves along `direction` by [`line_search::strong_wolfe`] and returns the length, or stays
    /// where it is. An infinite `flatness` asks for sufficient decrease alone.
    pub fn search(&mut self, direction: &[f64], first: f64, flatness: f64) -> Option<f64> {
        let (current, trial) = (&self.current, &mut self.previous);
        let origin =
            Sample { value: current.value, slope: vector::dot(&current.gradient, direction) };
        let mut curvature = None;
        let length = line_search::strong_wolfe(origin, first, flatness, |length| {
            vector::step_from(&mut trial.point, &current.point, length, direction);
            if self.curvature.is_some() {
                curvature = None;
                let (value, at_trial) = self.problem.expand(&trial.point, &mut trial.gradient);
                (trial.value, curvature) = (value, Some(at_trial));
            } else {
                trial.evaluate(self.problem);
            }
            Sample { value: trial.value, slope: vector::dot(&trial.gradient, direction) }
        })?;
        std::mem::swap(&mut self.current, &mut self.previous);
        self.curvature = curvature;
        Some(length)
    }

    /// Searches down the gradient, from a trial step of length 1. Returns whether it moved.
    pub fn search_steepest(&mut self, flatness: f64) -> bool {
        let direction: Vec<f64> = self.current.gradient.iter().map(|slope| -slope).collect();
        self.search(&direction, 1.0 / vector::norm(&direction), flatness).is_some()
    }

    /// How the step that just ended went.
    pub fn verdict(&mut self) -> Step {
        self.watch.note(self.current.value, vector::norm(&self.current.gradient))
    }
}

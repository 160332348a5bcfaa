//! The outer loop for narrow problems, whose model is the whole Hessian.

use logitlab_core::certificate::{Certificate, Quadratic};
use logitlab_core::line_search::StallWatch;
use logitlab_core::{Curvature, Declined, Evidence, Iterate, Problem, Setup, Solver, Step, memory};

use crate::coordinates::Model;
use crate::dense::Dense;
use crate::{backtrack, violation};

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 1e-5;

pub(crate) struct OnMatrix<'p> {
    pub(crate) problem: &'p dyn Problem,
    current: Iterate,
    pub(crate) curvature: Box<dyn Curvature + 'p>,
    pub(crate) hessian: Dense,
    l1: Vec<f64>,
    watch: StallWatch,
}

impl<'p> OnMatrix<'p> {
    pub(crate) fn new(setup: Setup<'p, '_>) -> Result<Self, Declined> {
        let (problem, order) = (setup.problem, setup.start.len());
        memory::require_hessian(order)?;
        let mut current = Iterate::unevaluated(setup.start.to_vec());
        let curvature;
        (current.value, curvature) = problem.expand(setup.start, &mut current.gradient);
        let l1 = (0..order).map(|at| problem.penalty().l1_at(at)).collect();
        let hessian = Dense::default();
        Ok(Self { problem, current, curvature, hessian, l1, watch: StallWatch::new(3) })
    }

    pub(crate) fn objective(&self) -> f64 {
        self.current.value + self.problem.penalty().l1_value(&self.current.point)
    }

    pub(crate) fn violation(&self) -> f64 {
        let Iterate { point, gradient, .. } = &self.current;
        (0..point.len())
            .map(|at| violation(point[at], gradient[at], self.l1[at]))
            .fold(0.0, f64::max)
    }

    fn quadratic(&self) -> Quadratic<'_> {
        let Iterate { point, value, gradient } = &self.current;
        Quadratic { point, value: *value, gradient, curvature: &*self.curvature }
    }

    /// A step by the model whose Hessian was last set.
    pub(crate) fn advance(&mut self) -> Step {
        let penalty = self.problem.penalty();
        let (hessian, start, gradient) =
            (&self.hessian, &self.current.point, &self.current.gradient);
        let model = Model { hessian, start, gradient, diagonal: &hessian.diagonal, l1: &self.l1 };
        let position = model.minimise(INNER_TOLERANCE * self.violation());
        let (mut trial, mut curvature) = (self.current.clone(), None);
        let origin = self.objective();
        let length = backtrack(origin, model.promised(&position.values), |length| {
            for ((point, from), to) in trial.point.iter_mut().zip(start).zip(&position.values) {
                *point = to + (1.0 - length) * (from - to);
            }
            curvature = None;
            let (value, at_trial) = self.problem.expand(&trial.point, &mut trial.gradient);
            (trial.value, curvature) = (value, Some(at_trial));
            value + penalty.l1_value(&trial.point)
        });
        let Some(curvature) = curvature.filter(|_| length.is_some()) else { return Step::Stalled };
        (self.current, self.curvature) = (trial, curvature);
        self.watch.note(self.objective(), self.violation())
    }
}

impl Solver for OnMatrix<'_> {
    fn step(&mut self) -> Step {
        self.hessian.set(self.l1.len(), |entries| self.curvature.matrix(entries));
        self.advance()
    }

    fn point(&mut self) -> &[f64] {
        &self.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        Evidence::Estimate(crate::estimate_excess(self.problem, self.quadratic()))
    }

    fn certificate(&mut self) -> Option<Certificate> {
        Some(self.quadratic().certify(self.problem, 0.0))
    }
}

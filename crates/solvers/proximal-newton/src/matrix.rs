//! The outer loop for narrow problems, whose model is the whole Hessian. Where that costs many passes, it is kept
//! for several steps, and BFGS corrects it.

use std::sync::{Arc, Mutex, PoisonError};

use logitlab_core::certificate::{Certificate, Quadratic};
use logitlab_core::line_search::StallWatch;
use logitlab_core::{Curvature, Declined, Evidence, Iterate, Problem, Setup, Solver, Step, memory};

use crate::coordinates::Model;
use crate::dense::Dense;
use crate::{backtrack, violation};

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 1e-4;

/// The loss's Hessian, if it is still good. Solvers of problems that differ only in their penalty can share it.
pub(crate) type Shared = Arc<Mutex<Option<Dense>>>;

pub(crate) struct OnMatrix<'p> {
    pub(crate) problem: &'p dyn Problem,
    current: Iterate,
    curvature: Box<dyn Curvature + 'p>,
    hessian: Shared,
    /// The storage of one that wore out.
    spare: Dense,
    l1: Vec<f64>,
    l2: Vec<f64>,
    /// What a step costs, in passes.
    step_cost: f64,
    /// The last step's effect on the violation.
    pub(crate) contraction: f64,
    watch: StallWatch,
}

impl<'p> OnMatrix<'p> {
    pub(crate) fn new(setup: Setup<'p, '_>, hessian: Shared) -> Result<Self, Declined> {
        let (problem, order) = (setup.problem, setup.start.len());
        memory::require_hessian(order)?;
        let mut current = Iterate::unevaluated(setup.start.to_vec());
        let curvature;
        (current.value, curvature) = problem.expand(setup.start, &mut current.gradient);
        let solving = |data: &logitlab_core::Dataset<'_>| {
            2.0 * data.design().factorisation_cost() / data.design().pass_cost() as f64
        };
        Ok(Self {
            problem,
            current,
            curvature,
            hessian,
            spare: Dense::default(),
            l1: (0..order).map(|at| problem.penalty().l1_at(at)).collect(),
            l2: (0..order).map(|at| problem.penalty().l2_at(at)).collect(),
            step_cost: 1.0 + problem.dataset().map_or(0.0, solving),
            contraction: 1.0,
            watch: StallWatch::new(5),
        })
    }

    pub(crate) fn objective(&self) -> f64 {
        self.current.value + self.problem.penalty().l1_value(&self.current.point)
    }

    fn violation(&self) -> f64 {
        let Iterate { point, gradient, .. } = &self.current;
        (0..point.len())
            .map(|at| violation(point[at], gradient[at], self.l1[at]))
            .fold(0.0, f64::max)
    }

    fn quadratic(&self) -> Quadratic<'_> {
        let Iterate { point, value, gradient } = &self.current;
        Quadratic { point, value: *value, gradient, curvature: &*self.curvature }
    }

    fn new_hessian(&mut self) -> Dense {
        let (order, mut hessian) = (self.l1.len(), std::mem::take(&mut self.spare));
        hessian.set(order, self.curvature.matrix_cost(), |entries| {
            self.curvature.matrix(entries);
            let diagonal = entries.iter_mut().step_by(order + 1).zip(&self.l2);
            diagonal.for_each(|(entry, l2)| *entry = (*entry - l2).max(0.0));
        });
        hessian
    }

    /// Moves towards the model's minimiser. Returns the length of the step, and the iterate before it.
    fn advance(&mut self, hessian: &Dense) -> Option<(f64, Iterate)> {
        let (penalty, Iterate { point: start, gradient, .. }) =
            (self.problem.penalty(), &self.current);
        let model = Model { hessian, start, gradient, added: &self.l2, l1: &self.l1 };
        let position = model.minimise(INNER_TOLERANCE * self.violation());
        let (mut trial, mut curvature) = (self.current.clone(), None);
        let length = backtrack(self.objective(), model.promised(&position.values), |length| {
            for ((point, from), to) in trial.point.iter_mut().zip(start).zip(&position.values) {
                *point = to + (1.0 - length) * (from - to);
            }
            curvature = None;
            let (value, at_trial) = self.problem.expand(&trial.point, &mut trial.gradient);
            (trial.value, curvature) = (value, Some(at_trial));
            value + penalty.l1_value(&trial.point)
        })?;
        self.curvature = curvature?;
        Some((length, std::mem::replace(&mut self.current, trial)))
    }
}

impl Solver for OnMatrix<'_> {
    fn step(&mut self) -> Step {
        let (shared, violation) = (Arc::clone(&self.hessian), self.violation());
        let mut kept = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = kept.is_none();
        let mut hessian = kept.take().unwrap_or_else(|| self.new_hessian());
        let Some((length, before)) = self.advance(&hessian) else {
            return if is_new { Step::Stalled } else { Step::Moved };
        };
        self.contraction = self.violation() / violation;
        if length < 1.0 || hessian.is_worn_out(self.step_cost, self.contraction) {
            self.spare = hessian;
        } else {
            let Iterate { point, gradient, .. } = &self.current;
            let step = crate::difference(point, &before.point);
            let change = |at: usize| gradient[at] - before.gradient[at] - self.l2[at] * step[at];
            hessian.correct(&step, &Vec::from_iter((0..step.len()).map(change)));
            *kept = Some(hessian);
        }
        self.watch.note(self.objective(), self.violation())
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

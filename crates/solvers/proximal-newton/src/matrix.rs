//! The model with the Hessian in memory. Coordinate descent finds the signs, and a Cholesky solve over
//! the non-zero parameters then finishes what it would do slowly on correlated columns.

use logitlab_core::certificate::{Certificate, Quadratic};
use logitlab_core::kernels::vector;
use logitlab_core::linalg::Cholesky;
use logitlab_core::line_search::StallWatch;
use logitlab_core::{Curvature, Declined, Evidence, Iterate, Problem, Setup, Solver, Step, memory};
use pulp::Simd;

use crate::coordinates::{Hessian, Model, Position};
use crate::{backtrack, violation};

/// Added to the diagonal as a share of it. Along a direction that the loss cannot see, the step is then
/// long, and ends where the L1 term puts a parameter to 0.
const DAMPING: f64 = 1e-11;

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 1e-5;

/// The state is `H·δ` itself.
struct Dense {
    order: usize,
    entries: Vec<f64>,
}

impl Hessian for Dense {
    fn state_length(&self) -> usize {
        self.order
    }

    #[inline(always)]
    fn product<S: Simd>(&self, _: S, coordinate: usize, state: &[f64]) -> f64 {
        state[coordinate]
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, coordinate: usize, change: f64, state: &mut [f64]) {
        vector::add_scaled_with(
            simd,
            state,
            change,
            &self.entries[coordinate * self.order..][..self.order],
        );
    }
}

/// Moves towards the minimiser with the present signs: all the way with those that would change sign
/// put to 0, if that is lower, or else as far as the first of them.
fn solve_on_support(model: &Model<'_, Dense>, position: &mut Position) {
    let (hessian, values) = (model.hessian, position.values.clone());
    let support: Vec<usize> =
        (0..values.len()).filter(|&at| values[at] != 0.0 || model.l1[at] == 0.0).collect();
    let entries = support
        .iter()
        .flat_map(|a| support.iter().map(move |b| hessian.entries[a * hessian.order + b]));
    let Some(factor) = Cholesky::new(entries.collect(), support.len(), 1) else { return };
    let mut step: Vec<f64> = support
        .iter()
        .map(|&at| -model.slope(position, at) - model.l1[at].copysign(values[at]))
        .collect();
    factor.solve(&mut step);
    let reach = |at: usize, step: f64| {
        if model.l1[at] > 0.0 && step * values[at] < 0.0 {
            -values[at] / step
        } else {
            f64::INFINITY
        }
    };
    let first = support.iter().zip(&step).map(|(&at, &step)| reach(at, step)).fold(1.0, f64::min);
    for length in [1.0, first.sqrt(), first] {
        let mut moved = values.clone();
        for (&at, &step) in support.iter().zip(&step) {
            moved[at] = if reach(at, step) <= length { 0.0 } else { values[at] + length * step };
        }
        if model.try_move(position, moved) {
            return;
        }
    }
}

pub(crate) fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (problem, order) = (setup.problem, setup.start.len());
    memory::require_hessian(order)?;
    let mut current = Iterate::unevaluated(setup.start.to_vec());
    let curvature;
    (current.value, curvature) = problem.expand(setup.start, &mut current.gradient);
    let l1 = (0..order).map(|at| problem.penalty().l1_at(at)).collect();
    let hessian = Dense { order, entries: vec![0.0; order * order] };
    Ok(Box::new(OnMatrix { problem, current, curvature, hessian, l1, watch: StallWatch::new(3) }))
}

struct OnMatrix<'p> {
    problem: &'p dyn Problem,
    current: Iterate,
    curvature: Box<dyn Curvature + 'p>,
    hessian: Dense,
    l1: Vec<f64>,
    watch: StallWatch,
}

impl OnMatrix<'_> {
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
}

impl Solver for OnMatrix<'_> {
    fn step(&mut self) -> Step {
        const MOST_ROUNDS: usize = 50;
        let (order, penalty) = (self.hessian.order, self.problem.penalty());
        self.curvature.matrix(&mut self.hessian.entries);
        self.hessian
            .entries
            .iter_mut()
            .step_by(order + 1)
            .for_each(|entry| *entry *= 1.0 + DAMPING);
        let diagonal: Vec<f64> = self.hessian.entries.iter().step_by(order + 1).copied().collect();
        let (start, gradient) = (&self.current.point, &self.current.gradient);
        let model =
            Model { hessian: &self.hessian, start, gradient, diagonal: &diagonal, l1: &self.l1 };
        let (mut position, tolerance) = (model.origin(), INNER_TOLERANCE * self.violation());
        // A solve costs about as much as these sweeps.
        for _ in 0..MOST_ROUNDS {
            if model.descend(&mut position, tolerance, 4 + order / 16) {
                break;
            }
            solve_on_support(&model, &mut position);
        }
        let (mut trial, mut curvature) = (self.current.clone(), None);
        let origin = self.current.value + penalty.l1_value(start);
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
        let violation = self.violation();
        self.watch.note(self.current.value + penalty.l1_value(&self.current.point), violation)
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

//! The stochastic gradient step on a batch `B` of `b` events, or of fewer at the end of an epoch:
//!
//! ```text
//! w ← (w − η/b·Σ_{i∈B} rᵢ·∇lossᵢ(w)) / (1 + η·l2·|B|/b)
//! ```
//!
//! `rᵢ` is the event's weight over the mean weight. A short batch is divided by `b` like the others,
//! so that every row counts the same. L2 is taken implicitly, which is stable at any rate.

use logitlab_core::{
    Dataset, Declined, Parameter, Problem, Setup, Solver, Step, normaliser, smoothness,
};
use pulp::{Arch, Simd};

use crate::{LazyWeights, Order};

/// The rates then sum to infinity and their squares do not, as Robbins and Monro require.
const DECAY_POWER: f64 = 0.75;

/// The noise of a constant rate never fades. At the whole safe rate it can keep `F` above `F(0)`.
const CONSTANT_SHARE: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
enum Schedule {
    Converging { first: f64 },
    Constant { rate: f64 },
    Inverse { a: f64, floor: f64 },
}

/// Stochastic gradient descent with any batch size. One step is one epoch.
pub struct StochasticDescent<'p> {
    problem: &'p dyn Problem,
    data: &'p Dataset<'p>,
    batch_size: usize,
    schedule: Schedule,
    order: Order,
    weights: LazyWeights,
    residuals: Vec<f64>,
    epoch: f64,
    rate: f64,
}

impl<'p> StochasticDescent<'p> {
    /// The declarations of the parameters that [`Self::boxed`] reads.
    pub fn parameters() -> [Parameter; 6] {
        let schedules = "rate/(epoch + 1)^0.75, the same rate throughout, or a/(epoch + i + 1) + floor at update i";
        [
            Order::parameter(),
            Parameter::choice("schedule", &["converging", "constant", "inverse"], schedules),
            Parameter::positive(
                "rate",
                None,
                "The first rate; by default 1 over the curvature of a batch, or 0.1 if constant",
            ),
            Parameter::positive("a", 4.0, "The numerator of the `inverse` schedule"),
            Parameter::positive("floor", 0.01, "What the `inverse` schedule decays to"),
            Parameter::flag(
                "average",
                false,
                "Whether the result is the mean of all iterates (Polyak-Ruppert)",
            ),
        ]
    }

    /// The solver with `batch_size` events an update.
    pub fn boxed(
        setup: Setup<'p, '_>,
        batch_size: usize,
    ) -> Result<Box<dyn Solver + 'p>, Declined> {
        setup.require_smooth()?;
        let (problem, parameters, data) =
            (setup.problem, setup.parameters, setup.require_dataset()?);
        let batch_size = batch_size.min(data.design().n_events());
        let rate = |share: f64| {
            let derived = || share * safe_rate(problem, data, batch_size);
            parameters.optional_real("rate").unwrap_or_else(derived)
        };
        let schedule = match parameters.choice("schedule") {
            "converging" => Schedule::Converging { first: rate(1.0) },
            "constant" => Schedule::Constant { rate: rate(CONSTANT_SHARE) },
            _ => Schedule::Inverse { a: parameters.real("a"), floor: parameters.real("floor") },
        };
        let weights = LazyWeights::new(data.design(), setup.start, parameters.flag("average"));
        let (order, residuals) = (Order::new(&setup), Vec::new());
        Ok(Box::new(Self {
            problem,
            data,
            batch_size,
            schedule,
            order,
            weights,
            residuals,
            epoch: 0.0,
            rate: 0.0,
        }))
    }
}

/// 1 over the expected smoothness of a batch (Gower et al., 2019): between an event's and the whole's.
fn safe_rate(problem: &dyn Problem, data: &Dataset<'_>, batch_size: usize) -> f64 {
    let share = 1.0 / batch_size as f64;
    let mut curvature = share * smoothness::of_typical_event(problem, data);
    if batch_size > 1 {
        curvature += (1.0 - share) * smoothness::of_objective(problem, data);
    }
    if curvature > 0.0 { 1.0 / curvature } else { 1.0 }
}

#[pulp::with_simd(run_epoch = Arch::new())]
#[inline(always)]
fn run_epoch_with<S: Simd>(simd: S, solver: &mut StochasticDescent<'_>) {
    let StochasticDescent { problem, data, batch_size, order, weights, residuals, .. } = solver;
    let (design, penalty) = (data.design(), problem.penalty());
    let n_scores = |event: usize| design.scores_of(event..event + 1).len();
    let (decaying, steady) = match solver.schedule {
        Schedule::Converging { first } => (0.0, first / (solver.epoch + 1.0).powf(DECAY_POWER)),
        Schedule::Constant { rate } => (0.0, rate),
        Schedule::Inverse { a, floor } => (a, floor),
    };
    let (per_event, per_weight) =
        (1.0 / *batch_size as f64, design.n_events() as f64 / data.total_weight());
    for (update, batch) in order.events().chunks(*batch_size).enumerate() {
        solver.rate = decaying / (solver.epoch + update as f64 + 1.0) + steady;
        let mut end = 0;
        for position in (update * *batch_size..).take(batch.len()) {
            let event = order.visit(design, position);
            let own = end..end + n_scores(event);
            end = own.end;
            if residuals.len() < end {
                residuals.resize(end, 0.0);
            }
            weights.scores(simd, design, event, &mut residuals[own.clone()]);
            normaliser::event_residuals(simd, data, event, &mut residuals[own]);
        }
        let mut rest = &mut residuals[..];
        for &event in batch {
            let (event, own) = (
                event as usize,
                rest.split_off_mut(..n_scores(event as usize)).unwrap_or_default(),
            );
            let factor = -solver.rate * per_event * per_weight * data.weight(event);
            own.iter_mut().for_each(|residual| *residual *= factor);
            weights.add(simd, design, event, own);
        }
        let span = solver.rate * per_event * batch.len() as f64;
        match penalty.units() {
            None => weights.decay(1.0 / (1.0 + span * penalty.l2())),
            Some(_) => weights.decay_each(|at| 1.0 / (1.0 + span * penalty.l2_at(at))),
        }
        weights.end_step();
    }
}

impl Solver for StochasticDescent<'_> {
    fn step(&mut self) -> Step {
        self.order.advance();
        run_epoch(self);
        self.epoch += 1.0;
        self.problem.work().add_passes(1.0);
        Step::Moved
    }

    fn point(&mut self) -> &[f64] {
        self.weights.point()
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("rate", self.rate)]
    }
}

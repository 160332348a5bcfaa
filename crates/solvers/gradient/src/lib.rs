//! Gradient descent: `w ← prox(y − t·∇f(y))`, where `f` is the smooth part and the proximal step
//! takes the L1 penalty.
//!
//! Without momentum `y` is `w`. With Nesterov's, `y = w + β·(w − w_before)` with the β of FISTA
//! (Beck and Teboulle, 2009), started again whenever the step turns against the motion
//! (O'Donoghue and Candès, 2015).

use logitlab_core::kernels::vector;
use logitlab_core::line_search::{StallWatch, rounding};
use logitlab_core::{
    Declined, Evidence, Guarantee, Iterate, Method, Parameter, Problem, Setup, Solver, SolverInfo,
    Step, smoothness,
};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

/// A line search starts this much above the last length, so that steps can grow again.
const GROWTH: f64 = 1.25;

fn info() -> SolverInfo {
    SolverInfo::new("gradient", Guarantee::Exact, "Gradient descent, with a proximal step for L1")
        .monotone()
        .with([
            Parameter::choice(
                "step",
                &["line-search", "constant", "decay"],
                "How the step length is chosen",
            ),
            Parameter::positive(
                "rate",
                None,
                "The constant length, or the part that decays; by default 1/L",
            ),
            Parameter::positive(
                "floor",
                None,
                "`decay` takes rate/(k + 1) + floor at step k; by default 1/(2L)",
            ),
            Parameter::choice(
                "momentum",
                &["none", "nesterov"],
                "Whether steps start from an extrapolated point",
            ),
            Parameter::flag("restart", true, "Whether momentum is dropped when a step opposes it"),
        ])
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (problem, parameters) = (setup.problem, setup.parameters);
    let (rate, floor) = (parameters.optional_real("rate"), parameters.optional_real("floor"));
    let safe_rate = || {
        let bound = smoothness::of_objective(problem, setup.require_dataset()?);
        Ok(if bound > 0.0 { 1.0 / bound } else { 1.0 })
    };
    let rule = match (parameters.choice("step"), rate, floor) {
        ("line-search", ..) => Rule::LineSearch,
        ("constant", ..) => {
            Rule::Schedule { decaying: 0.0, floor: rate.map_or_else(safe_rate, Ok)? }
        }
        (_, Some(decaying), Some(floor)) => Rule::Schedule { decaying, floor },
        _ => {
            let safe = safe_rate()?;
            Rule::Schedule { decaying: rate.unwrap_or(safe), floor: floor.unwrap_or(0.5 * safe) }
        }
    };
    let current = Iterate::at(problem, setup.start);
    let momentum = (parameters.choice("momentum") == "nesterov").then(|| Momentum {
        base: current.clone(),
        age: 1.0,
        restarts: parameters.flag("restart"),
    });
    Ok(Box::new(GradientDescent {
        problem,
        rule,
        momentum,
        trial: current.clone(),
        movement: vec![0.0; setup.start.len()],
        current,
        length: rate.unwrap_or(1.0) / GROWTH,
        n_steps: 0.0,
        watch: StallWatch::new(1000),
    }))
}

enum Rule {
    LineSearch,
    Schedule { decaying: f64, floor: f64 },
}

struct Momentum {
    /// `y`, where the next step starts.
    base: Iterate,
    /// FISTA's `tₖ`.
    age: f64,
    restarts: bool,
}

struct GradientDescent<'p> {
    problem: &'p dyn Problem,
    rule: Rule,
    momentum: Option<Momentum>,
    current: Iterate,
    trial: Iterate,
    /// From the base to the trial.
    movement: Vec<f64>,
    length: f64,
    n_steps: f64,
    watch: StallWatch,
}

impl GradientDescent<'_> {
    /// Takes a trial step of the current length, and returns the mean curvature along it times
    /// that length. Up to 1, the quadratic that the step minimised lies above `f`.
    fn try_step(&mut self, needs_gradient: bool) -> f64 {
        let base = self.momentum.as_ref().map_or(&self.current, |momentum| &momentum.base);
        let trial = &mut self.trial;
        vector::step_from(&mut trial.point, &base.point, -self.length, &base.gradient);
        self.problem.penalty().shrink(self.length, &mut trial.point);
        vector::step_from(&mut self.movement, &trial.point, -1.0, &base.point);
        let squared_distance = vector::dot(&self.movement, &self.movement);
        if !needs_gradient {
            return 0.0;
        }
        trial.evaluate(self.problem);
        let slope = vector::dot(&base.gradient, &self.movement);
        let bend = match trial.value - base.value - slope {
            // Values that differ by little more than rounding say nothing, but slopes do.
            rise if rise.abs() < 100.0 * rounding(base.value) => {
                vector::dot(&trial.gradient, &self.movement) - slope
            }
            rise => 2.0 * rise,
        };
        if squared_distance == 0.0 { 0.0 } else { self.length * bend / squared_distance }
    }
}

impl Solver for GradientDescent<'_> {
    fn step(&mut self) -> Step {
        if let Rule::Schedule { decaying, floor } = self.rule {
            self.length = decaying / (self.n_steps + 1.0) + floor;
            self.try_step(self.momentum.is_none());
        } else {
            self.length *= GROWTH;
            loop {
                match self.try_step(true) {
                    ..=1.0 => break,
                    _ if !self.length.is_normal() => return Step::Stalled,
                    excess @ ..1e3 => self.length /= excess.max(2.0),
                    // Far too long, or not a number.
                    _ => self.length /= 1e3,
                }
            }
        }
        self.n_steps += 1.0;
        std::mem::swap(&mut self.current, &mut self.trial);
        let (distance, mut latest) = (vector::norm(&self.movement), &self.current);
        if let Some(Momentum { base, age, restarts }) = &mut self.momentum {
            let motion = &mut self.trial.point;
            vector::scale(motion, -1.0);
            vector::add_scaled(motion, 1.0, &self.current.point);
            if *restarts && vector::dot(motion, &self.movement) < 0.0 {
                *age = 1.0;
            }
            let before = std::mem::replace(age, 0.5 + (0.25 + *age * *age).sqrt());
            vector::step_from(&mut base.point, &self.current.point, (before - 1.0) / *age, motion);
            base.evaluate(self.problem);
            latest = base;
        }
        let objective = latest.value + self.problem.penalty().l1_value(&latest.point);
        match self.watch.note(objective, distance / self.length) {
            // A given rate may be too long for ever, which is for the budget to end.
            Step::Stalled if distance > 1e-9 * vector::norm(&latest.point) => Step::Moved,
            step => step,
        }
    }

    fn point(&mut self) -> &[f64] {
        &self.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        match (&self.rule, &self.momentum) {
            (Rule::Schedule { .. }, Some(_)) => Evidence::None,
            _ => self.current.evidence(),
        }
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("step_length", self.length)]
    }
}

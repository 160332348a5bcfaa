//! `auto` does no numerical work of its own. It starts the solver that a small cost model expects to be
//! fastest ([`choice`]), and hands the point to a safer one if that stalls short of the optimum or
//! proves much slower than expected.

mod choice;

use logitlab_core::certificate::{self, Certificate};
use logitlab_core::kernels::vector;
use logitlab_core::{
    Declined, Evidence, Guarantee, Method, Parameters, Problem, Setup, Solver, SolverInfo, Step,
};

use choice::Candidate;

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

/// A solver that stalls with an excess below this share of `F` has met rounding, and no other would do better.
const ROUNDING_EXCESS: f64 = 1e-13;

/// A solver on trial must shrink its own estimate of the excess by this factor in each period.
const LEAST_PROGRESS: f64 = 100.0;

fn info() -> SolverInfo {
    SolverInfo::new("auto", Guarantee::Exact, "Whichever of the other solvers should be fastest")
        .seeded()
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (problem, seed) = (setup.problem, setup.seed);
    let mut waiting = choice::candidates(problem).into_iter();
    let (solver, trial) = start_next(&mut waiting, problem, setup.start, seed)?;
    Ok(Box::new(Auto { problem, seed, solver, trial, waiting }))
}

/// The check on a solver whose cost is hard to foresee.
struct Trial {
    /// In passes.
    period: f64,
    elapsed: f64,
    /// The solver's estimate at the start of the period.
    estimate: f64,
}

/// Starts the first candidate that takes the problem.
fn start_next<'p>(
    waiting: &mut std::vec::IntoIter<Candidate>,
    problem: &'p dyn Problem,
    start: &[f64],
    seed: u64,
) -> Result<(Box<dyn Solver + 'p>, Option<Trial>), Declined> {
    let mut refusal = Declined::new("no solver is left");
    for Candidate { method, settings, trial_passes } in waiting {
        let parameters = Parameters::check(&(method.info)().parameters, &settings);
        let parameters = parameters.map_err(|error| Declined::new(error.to_string()))?;
        match (method.create)(Setup { problem, parameters: &parameters, start, seed }) {
            Ok(solver) => {
                return Ok((
                    solver,
                    trial_passes.map(|period| Trial { period, elapsed: 0.0, estimate: 1.0 }),
                ));
            }
            Err(reason) => refusal = reason,
        }
    }
    Err(refusal)
}

struct Auto<'p> {
    problem: &'p dyn Problem,
    seed: u64,
    solver: Box<dyn Solver + 'p>,
    trial: Option<Trial>,
    waiting: std::vec::IntoIter<Candidate>,
}

impl Auto<'_> {
    fn fails_trial(&mut self, passes: f64) -> bool {
        let Some(trial) = &mut self.trial else { return false };
        let estimate = match self.solver.evidence() {
            Evidence::Estimate(estimate) => estimate,
            Evidence::Gradient { gradient, .. } => vector::dot(gradient, gradient),
            _ => return false,
        };
        trial.elapsed += passes;
        if trial.elapsed < trial.period && !estimate.is_nan() {
            return false;
        }
        let is_on_course = estimate * LEAST_PROGRESS <= trial.estimate;
        (trial.elapsed, trial.estimate) = (0.0, estimate);
        !is_on_course
    }

    /// Whether a certificate that costs at most about `passes` shows that nothing is left to gain.
    fn is_optimal(&mut self, passes: f64) -> bool {
        // Under L1 a bound is linear in the gradient's rounding, not quadratic.
        let rounding = ROUNDING_EXCESS * if self.problem.penalty().l1() > 0.0 { 1e3 } else { 1.0 };
        let is_tight = |bound: Certificate| bound.excess <= rounding * bound.objective;
        self.solver.certificate().is_some_and(is_tight)
            || is_tight(certificate::certify(self.problem, self.solver.point(), passes))
    }

    /// Returns whether another solver took over. It starts from zero if that is the better point.
    fn hand_over(&mut self) -> bool {
        let point = self.solver.point();
        let is_useful =
            self.problem.objective(point) <= logitlab_core::objective_at_zero(self.problem);
        let start = if is_useful { point.to_vec() } else { vec![0.0; point.len()] };
        start_next(&mut self.waiting, self.problem, &start, self.seed)
            .map(|next| (self.solver, self.trial) = next)
            .is_ok()
    }
}

impl Solver for Auto<'_> {
    fn step(&mut self) -> Step {
        let before = self.problem.work().passes();
        let step = self.solver.step();
        let is_failing =
            step == Step::Stalled || self.fails_trial(self.problem.work().passes() - before);
        let passes =
            if step == Step::Stalled { certificate::final_allowance(self.problem) } else { 0.0 };
        if is_failing && self.waiting.len() > 0 && !self.is_optimal(passes) && self.hand_over() {
            Step::Moved
        } else {
            step
        }
    }

    fn point(&mut self) -> &[f64] {
        self.solver.point()
    }

    fn evidence(&self) -> Evidence<'_> {
        self.solver.evidence()
    }

    fn certificate(&mut self) -> Option<Certificate> {
        self.solver.certificate()
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        self.solver.figures()
    }
}

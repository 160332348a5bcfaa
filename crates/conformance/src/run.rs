//! One run of a solver on one problem, watched step by step.

use std::panic::{AssertUnwindSafe, catch_unwind};

use logitlab_core::{
    Driver, Evidence, Guarantee, Parameters, Problem, Setup, SolverFactory, SolverInfo, Step,
};

use crate::cases::Instance;
use crate::reference::Reference;

/// The gap that an exact method must reach. A slightly wrong objective leaves a larger one.
const EXACT_GAP: f64 = 1e-8;

/// The gap that a stochastic method must stay within, and for how many steps in a row.
const NEIGHBOURHOOD: (f64, usize) = (2e-2, 5);

/// The steps allowed for keeping the guarantee.
const MOST_STEPS: usize = 10_000;

/// Evidence is checked at each of this many first steps, and at the last.
const STEPS_WITH_EVIDENCE: usize = 50;

/// The error allowed in an objective or a slope. All are of order 1 here.
const ROUNDING: f64 = 1e-12;

/// The error allowed in evidence, which a solver may keep up to date by increments.
const EVIDENCE_ERROR: f64 = 1e-9;

/// Why a run gave no result.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Abort {
    Declined(String),
    Failed(String),
}

/// Whether a rule was kept, or how it was broken.
pub(crate) type Check = Result<(), String>;

/// All that fixes a run.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub(crate) factory: &'a dyn SolverFactory,
    pub(crate) parameters: &'a Parameters,
    pub(crate) instance: &'a Instance,
    pub(crate) seed: u64,
}

/// What a run towards the guarantee showed. `None` is a rule that did not apply.
pub(crate) struct Observed {
    pub(crate) point: Vec<f64>,
    pub(crate) guarantee: Check,
    pub(crate) monotone: Option<Check>,
    pub(crate) evidence: Option<Check>,
    pub(crate) work: Check,
}

impl Trial<'_> {
    /// Starts the solver and hands it to `action`, with a panic in either turned into a failure.
    fn drive<T>(
        &self,
        action: impl FnOnce(&mut Driver<'_>) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let Self { factory, parameters, instance, seed } = *self;
        let setup = Setup { problem: instance, parameters, start: &instance.start, seed };
        let run =
            || action(&mut Driver::start(factory, setup).map_err(|why| Abort::Declined(why.0))?);
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(Abort::Failed(format!("it panicked: {message}")))
        })
    }

    fn point(&self, driver: &mut Driver<'_>) -> Result<Vec<f64>, Abort> {
        let ((point, cost), expected) = (driver.result(), self.instance.start.len());
        let fault = match point.iter().find(|value| !value.is_finite()) {
            _ if point.len() != expected => format!("has {} values, not {expected}", point.len()),
            Some(value) => format!("holds {value}"),
            None => return Ok(point.to_vec()),
        };
        Err(Abort::Failed(format!("the point after step {} {fault}", cost.iterations)))
    }

    /// The point after each of at most `n_steps` steps. Unless `is_watched`, the solver is asked
    /// for nothing until the end, and only the last is returned.
    pub(crate) fn iterates(
        &self,
        n_steps: usize,
        is_watched: bool,
    ) -> Result<Vec<Vec<f64>>, Abort> {
        self.drive(|driver| {
            let mut points = Vec::new();
            for step in 1..=n_steps {
                let is_last = driver.step() == Step::Stalled || step == n_steps;
                if is_watched || is_last {
                    let _ = (driver.solver().evidence(), driver.solver().figures());
                    points.push(self.point(driver)?);
                    driver.certificate();
                }
                if is_last {
                    break;
                }
            }
            Ok(points)
        })
    }

    /// Steps until the guarantee is kept, or can no longer be.
    pub(crate) fn pursue(&self, info: &SolverInfo) -> Result<Observed, Abort> {
        let problem = &self.instance.local;
        // Separable data need not have an optimum.
        let reference = (!self.instance.case.is_separable).then(|| Reference::of(problem));
        self.drive(|driver| {
            let mut before = problem.objective(&self.instance.start);
            let (mut monotone, mut evidence) = (info.is_monotone.then_some(Ok(())), None);
            let (mut steps, mut streak) = (0, 0);
            loop {
                steps += 1;
                let has_stalled = driver.step() == Step::Stalled;
                let claim = Claim::of(driver.solver().evidence());
                let point = self.point(driver)?;
                let objective = problem.objective(&point);
                if objective > before + ROUNDING && monotone == Some(Ok(())) {
                    monotone =
                        Some(Err(format!("step {steps} raised F by {:.1e}", objective - before)));
                }
                before = objective;
                let gap = reference.map_or(f64::NAN, |reference| reference.gap(objective));
                let (is_there, wanted_streak) = match info.guarantee {
                    Guarantee::Exact => (gap <= EXACT_GAP, 1),
                    Guarantee::Stochastic => (gap <= NEIGHBOURHOOD.0, NEIGHBOURHOOD.1),
                    Guarantee::NonMinimising => (problem.data().training_errors(&point) == 0, 1),
                };
                streak = if is_there { streak + 1 } else { 0 };
                let is_last = streak == wanted_streak || has_stalled || steps == MOST_STEPS;
                if (steps <= STEPS_WITH_EVIDENCE || is_last) && !matches!(evidence, Some(Err(_))) {
                    let own = driver.certificate().map(Evidence::Certified).and_then(Claim::of);
                    let claims = claim.into_iter().chain(own);
                    let checks = claims.map(|claim| claim.check(problem, &point, reference));
                    let check = checks.reduce(Result::and);
                    let check =
                        check.map(|check| check.map_err(|how| format!("after step {steps} {how}")));
                    evidence = check.or(evidence);
                }
                if !is_last {
                    continue;
                }
                let ending =
                    if has_stalled { "it stalled at step" } else { "it was stopped at step" };
                let shortfall = match info.guarantee {
                    _ if streak == wanted_streak || is_there && has_stalled => None,
                    Guarantee::Exact => Some(format!("a gap of {gap:.1e}, not {EXACT_GAP:e}")),
                    Guarantee::Stochastic => Some(format!(
                        "a gap of {gap:.1e}, never staying within {:e}",
                        NEIGHBOURHOOD.0
                    )),
                    Guarantee::NonMinimising => {
                        Some(format!("{} training errors", problem.data().training_errors(&point)))
                    }
                };
                let guarantee =
                    shortfall.map_or(Ok(()), |left| Err(format!("{ending} {steps} with {left}")));
                // No method can do well on all the events without seeing them.
                let work = match driver.cost().passes {
                    passes if guarantee.is_err() || (1.0..f64::INFINITY).contains(&passes) => {
                        Ok(())
                    }
                    passes => Err(format!("it reports {passes} passes for {steps} steps")),
                };
                return Ok(Observed { point, guarantee, monotone, evidence, work });
            }
        })
    }
}

/// Evidence that `fit` takes on trust.
enum Claim {
    Gradient { value: f64, gradient: Vec<f64> },
    Bound { objective: f64, excess: f64 },
}

impl Claim {
    fn of(evidence: Evidence<'_>) -> Option<Self> {
        match evidence {
            Evidence::None | Evidence::Estimate(_) => None,
            Evidence::Gradient { value, gradient } => {
                Some(Self::Gradient { value, gradient: gradient.to_vec() })
            }
            Evidence::Certified(bound) => {
                Some(Self::Bound { objective: bound.objective, excess: bound.excess })
            }
        }
    }

    fn check(self, problem: &dyn Problem, point: &[f64], reference: Option<Reference>) -> Check {
        let agree = |what: &str, claimed: f64, actual: f64| match (claimed - actual).abs() {
            ..=EVIDENCE_ERROR => Ok(()),
            _ => Err(format!("{what} is {actual:e}, not the {claimed:e} that it claims")),
        };
        match self {
            Self::Gradient { gradient, .. } if gradient.len() != point.len() => {
                Err(format!("its gradient has {} values, not {}", gradient.len(), point.len()))
            }
            Self::Gradient { value, gradient } => {
                let mut actual = vec![0.0; point.len()];
                agree("the smooth part", value, problem.value_and_gradient(point, &mut actual))?;
                gradient
                    .iter()
                    .zip(actual)
                    .try_for_each(|(&claimed, actual)| agree("a slope", claimed, actual))
            }
            Self::Bound { objective, excess } => {
                let actual = problem.objective(point);
                agree("F", objective, actual)?;
                match reference.map_or(0.0, |reference| actual - reference.optimum) {
                    truth if truth <= excess + ROUNDING => Ok(()),
                    truth => Err(format!("F − F* is {truth:.1e}, above its bound of {excess:.1e}")),
                }
            }
        }
    }
}

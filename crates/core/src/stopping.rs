//! Runs a solver until a certificate shows the wanted gap, and spends little on asking.

use crate::certificate::{self, Certificate, DualPoint};
use crate::{Cost, Driver, Evidence, Layout, Problem, Step};

/// When to stop.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stopping {
    /// The gap that counts as converged.
    pub gap: f64,
    /// Whether to go on past that gap until the coefficients have settled.
    pub settle: bool,
    /// The most passes that the solver may take.
    pub max_passes: f64,
    /// The most steps that it may take.
    pub max_iterations: u64,
    /// The most time that it may take.
    pub max_seconds: f64,
}

impl Stopping {
    /// Stops at `gap`, with no other limit.
    pub fn at_gap(gap: f64) -> Self {
        let unlimited = f64::INFINITY;
        Self {
            gap,
            settle: false,
            max_passes: unlimited,
            max_iterations: u64::MAX,
            max_seconds: unlimited,
        }
    }
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// A certificate shows the wanted gap, and the coefficients have settled if that was asked.
    Converged,
    /// A limit was reached, or the observer asked to stop.
    Budget,
    /// The solver could do no more.
    Stalled,
    /// The point or the objective is no longer finite.
    Diverged,
}

/// The result of [`minimise`].
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// The last point.
    pub point: Vec<f64>,
    /// Why it is the last.
    pub stop: Stop,
    /// `F` there, and a bound on its excess.
    pub certificate: Certificate,
    /// A bound on its gap, if one was found.
    pub gap: Option<f64>,
    /// What the solver spent. Certificates are not counted here, but in the problem's work.
    pub cost: Cost,
}

/// What [`minimise`] shows its observer after each step.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    /// What the solver has spent.
    pub cost: Cost,
    /// The latest bound on the gap, if any.
    pub gap: Option<f64>,
}

/// An excess of `e` leaves each coefficient within `√(2·e·n)` standard errors of the optimum. This
/// bound on `e·n` makes that 10⁻⁸, which is six digits of any coefficient with |z| above 0.01.
const SETTLED_TOTAL_EXCESS: f64 = 5e-17;

/// Below this gap, a certificate that no longer improves has met rounding.
const ROUNDING_GAP: f64 = 1e-12;

/// `F(0)`. Without offsets all choices are then equally likely, which needs no pass.
pub fn objective_at_zero(problem: &dyn Problem) -> f64 {
    match problem.dataset().map(|data| data.design()).filter(|design| design.offsets().is_none()) {
        Some(design) if !matches!(design.layout(), Layout::Grouped { .. }) => {
            (design.layout().scores_per_row().max(2) as f64).ln()
        }
        _ => problem.objective(&vec![0.0; problem.shape().n_parameters()]),
    }
}

/// Decides when a certificate is worth its passes.
struct Schedule {
    /// The last certified excess over the solver's estimate at that time.
    calibration: f64,
    /// A certificate is due at this many passes, whatever the estimate.
    due: f64,
    /// None is taken on an estimate before this many passes.
    earliest: f64,
}

impl Schedule {
    fn after_certificate(&mut self, passes: f64, spent: f64, estimate: Option<f64>, excess: f64) {
        self.earliest = passes + (passes / 16.0).min(spent);
        match estimate {
            Some(estimate) => {
                let ratio = excess / estimate;
                self.calibration = if ratio.is_finite() { ratio } else { 10.0 * self.calibration };
                self.due = 2.0 * passes + 8.0 * spent;
            }
            None => self.due = passes + (passes / 8.0).max(3.0 * spent),
        }
    }
}

/// What the solver's evidence gives for free: a certificate, or else a guess at the excess.
fn read_evidence(driver: &mut Driver<'_>) -> Result<Certificate, Option<f64>> {
    let problem = driver.problem();
    let (value, gradient) = match driver.solver().evidence() {
        Evidence::None => return Err(None),
        Evidence::Estimate(excess) => return Err(Some(excess)),
        Evidence::Certified(certificate) => return Ok(certificate),
        Evidence::Gradient { value, gradient } => (value, gradient.to_vec()),
    };
    let (point, _) = driver.result();
    certificate::from_gradient(problem, point, value, &gradient).ok_or_else(|| {
        let dual = DualPoint { gradient: &gradient, divergence: 0.0 };
        Some(match problem.penalty().l1() {
            0.0 => logitlab_kernels::vector::dot(&gradient, &gradient),
            _ => certificate::from_dual_point(problem.penalty(), point, value, dual).excess,
        })
    })
}

/// Steps until `stopping` is met or `observe` returns false.
pub fn minimise(
    driver: &mut Driver<'_>,
    stopping: Stopping,
    mut observe: impl FnMut(Progress) -> bool,
) -> Outcome {
    let problem = driver.problem();
    let at_zero = objective_at_zero(problem);
    let settled_excess = SETTLED_TOTAL_EXCESS / problem.shape().n_events as f64;
    let mut schedule = Schedule { calibration: 1.0, due: 32.0, earliest: 0.0 };
    let mut latest = Certificate { objective: 0.0, excess: f64::INFINITY };
    let (mut best_excess, mut idle_since) = (f64::INFINITY, 0.0);
    loop {
        let step = driver.step();
        let cost = driver.cost();
        // A step that reports no pass still counts, so that every run ends.
        let passes = cost.passes.max(cost.iterations as f64);
        let gap = Some(latest.gap(at_zero)).filter(|gap| gap.is_finite());
        let is_spent = !observe(Progress { cost, gap })
            || passes >= stopping.max_passes
            || cost.iterations >= stopping.max_iterations
            || cost.seconds >= stopping.max_seconds;
        let is_last = is_spent || step == Step::Stalled;
        let is_good = |certificate: &Certificate| {
            certificate.gap(at_zero) <= stopping.gap
                && (!stopping.settle || certificate.excess <= settled_excess)
        };
        latest = match read_evidence(driver) {
            Ok(certificate) if is_good(&certificate) || !is_last && passes < schedule.due => {
                certificate
            }
            evidence => {
                let estimate = evidence.map_or_else(|estimate| estimate, |free| Some(free.excess));
                let excess =
                    estimate.map_or(f64::INFINITY, |estimate| estimate * schedule.calibration);
                let objective =
                    if latest.excess.is_finite() { latest.objective } else { 0.5 * at_zero };
                let looks_good =
                    is_good(&Certificate { objective, excess }) && passes >= schedule.earliest;
                let is_due = passes >= schedule.due || estimate.is_none() && cost.iterations == 1;
                if !(is_last || looks_good || is_due || estimate.is_some_and(f64::is_nan)) {
                    continue;
                }
                let before = problem.work().passes();
                let allowance = if is_last { passes.max(64.0) } else { passes / 4.0 + 4.0 };
                let certificate = certificate::certify(problem, driver.result().0, allowance);
                let spent = problem.work().passes() - before;
                schedule.after_certificate(passes, spent, estimate, certificate.excess);
                match evidence {
                    Ok(free) if free.excess < certificate.excess => free,
                    _ => certificate,
                }
            }
        };
        if latest.excess < 0.5 * best_excess {
            (best_excess, idle_since) = (latest.excess, passes);
        }
        let gap = latest.gap(at_zero);
        let is_at_rounding =
            step == Step::Stalled || gap <= ROUNDING_GAP && passes >= 1.25 * idle_since + 8.0;
        let stop = match step {
            _ if !latest.objective.is_finite() => Stop::Diverged,
            _ if is_good(&latest) || gap <= stopping.gap && is_at_rounding => Stop::Converged,
            Step::Stalled => Stop::Stalled,
            _ if is_spent => Stop::Budget,
            _ => continue,
        };
        let (point, cost) = driver.result();
        let gap = gap.is_finite().then_some(gap);
        return Outcome { point: point.to_vec(), stop, certificate: latest, gap, cost };
    }
}

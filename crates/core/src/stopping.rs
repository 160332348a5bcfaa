//! Runs a solver until a certificate shows the wanted gap, and spends little on asking.

use logitlab_kernels::vector;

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

/// Under L1 alone, a solver's own certificate is about the L1 term times the slopes' relative error: linear, not
/// quadratic. This share of that term leaves them ten digits.
const SETTLED_LINEAR_SHARE: f64 = 1e-10;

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

/// Decides when a certificate is worth its passes, and gets it.
struct Examiner {
    stopping: Stopping,
    at_zero: f64,
    settled_excess: f64,
    /// What [`SETTLED_LINEAR_SHARE`] allows at this point, or 0.
    linear_excess: f64,
    /// The last certificate, of this point or an earlier one.
    latest: Certificate,
    /// The last certified excess over the solver's estimate at that time.
    calibration: f64,
    /// A certificate is due at this many passes, whatever the estimate.
    due: f64,
    /// None is taken on an estimate before this many passes.
    earliest: f64,
    gradient: Vec<f64>,
}

impl Examiner {
    fn is_good(&self, certificate: Certificate) -> bool {
        let is_settled = !self.stopping.settle
            || certificate.excess <= self.settled_excess.max(self.linear_excess);
        certificate.gap(self.at_zero) <= self.stopping.gap && is_settled
    }

    /// A guess at the excess from the solver's evidence, and the certificate that it gives for free.
    fn read_evidence(&mut self, driver: &mut Driver<'_>) -> (Option<f64>, Option<Certificate>) {
        let (penalty, shape) = (driver.problem().penalty(), driver.problem().shape());
        self.linear_excess = 0.0;
        let value = match driver.solver().evidence() {
            Evidence::None => return (None, None),
            Evidence::Estimate(excess) => {
                if self.stopping.settle && penalty.l1() > 0.0 && penalty.l2() == 0.0 {
                    self.linear_excess = SETTLED_LINEAR_SHARE * penalty.l1_value(driver.result().0);
                }
                return (Some(excess), None);
            }
            Evidence::Certified(certificate) => {
                return (Some(certificate.excess), Some(certificate));
            }
            Evidence::Gradient { gradient, .. }
                if penalty.l1() == 0.0 && (penalty.l2() == 0.0 || shape.n_intercepts > 0) =>
            {
                return (Some(vector::dot(gradient, gradient)), None);
            }
            Evidence::Gradient { value, gradient } => {
                gradient.clone_into(&mut self.gradient);
                value
            }
        };
        let bound = certificate::from_dual_point(
            penalty,
            driver.result().0,
            value,
            DualPoint::own(&self.gradient),
        );
        (Some(bound.excess), (shape.n_intercepts == 0).then_some(bound))
    }

    /// Returns whether `latest` is now a certificate of the current point.
    fn examine(&mut self, driver: &mut Driver<'_>, passes: f64, is_last: bool) -> bool {
        let (estimate, free) = self.read_evidence(driver);
        if let Some(free) = free.filter(|&free| self.is_good(free)) {
            self.latest = free;
            return true;
        }
        let excess = estimate.map_or(f64::INFINITY, |estimate| estimate * self.calibration);
        let looks_good =
            passes >= self.earliest && self.is_good(Certificate { excess, ..self.latest });
        let is_due =
            is_last || passes >= self.due || estimate.map_or(self.earliest == 0.0, f64::is_nan);
        if !(looks_good || is_due) {
            return false;
        }
        let (problem, before) = (driver.problem(), driver.problem().work().passes());
        self.latest = match driver.certificate() {
            Some(own) if self.is_good(own) || !is_last && (own.excess.is_finite() || !is_due) => {
                own
            }
            own => {
                let allowance = if is_last {
                    certificate::final_allowance(problem)
                } else {
                    passes / 4.0 + 4.0
                };
                let general = certificate::certify(problem, driver.result().0, allowance);
                own.into_iter().chain(free).fold(general, Certificate::tighter)
            }
        };
        let spent = (problem.work().passes() - before).max(f64::MIN_POSITIVE);
        self.earliest = passes + (passes / 16.0).min(spent);
        if let Some(estimate) = estimate {
            let ratio = self.latest.excess / estimate;
            if looks_good || ratio.is_finite() {
                self.calibration = if ratio.is_finite() { ratio } else { 10.0 * self.calibration };
            }
            self.due = 2.0 * passes + 8.0 * spent;
        } else {
            self.due = passes + (passes / 8.0).max(3.0 * spent);
        }
        true
    }
}

/// Steps until `stopping` is met or `observe` returns false.
pub fn minimise(
    driver: &mut Driver<'_>,
    stopping: Stopping,
    mut observe: impl FnMut(Progress) -> bool,
) -> Outcome {
    let at_zero = objective_at_zero(driver.problem());
    let mut examiner = Examiner {
        stopping,
        at_zero,
        settled_excess: SETTLED_TOTAL_EXCESS / driver.problem().shape().n_events as f64,
        linear_excess: 0.0,
        // Until the objective is known, take a usual one for judging estimates.
        latest: Certificate { objective: 0.4 * at_zero, excess: f64::INFINITY },
        calibration: 1.0,
        due: 48.0,
        earliest: 0.0,
        gradient: Vec::new(),
    };
    let (mut best_excess, mut idle_since, mut gap) = (f64::INFINITY, 0.0, None);
    loop {
        let has_stalled = driver.step() == Step::Stalled;
        let cost = driver.cost();
        // A step that reports no pass still counts, so that every run ends.
        let passes = cost.passes.max(cost.iterations as f64);
        let is_spent = !observe(Progress { cost, gap })
            || passes >= stopping.max_passes
            || cost.iterations >= stopping.max_iterations
            || cost.seconds >= stopping.max_seconds;
        if !examiner.examine(driver, passes, is_spent || has_stalled) {
            continue;
        }
        let certificate = examiner.latest;
        if certificate.excess < 0.5 * best_excess {
            (best_excess, idle_since) = (certificate.excess, passes);
        }
        gap = Some(certificate.gap(at_zero)).filter(|gap| gap.is_finite());
        let is_within = |limit: f64| gap.is_some_and(|gap| gap <= limit);
        let is_at_rounding =
            has_stalled || is_within(ROUNDING_GAP) && passes >= 1.25 * idle_since + 8.0;
        let stop = if !certificate.objective.is_finite() {
            Stop::Diverged
        } else if examiner.is_good(certificate) || is_within(stopping.gap) && is_at_rounding {
            Stop::Converged
        } else if has_stalled {
            Stop::Stalled
        } else if is_spent {
            Stop::Budget
        } else {
            continue;
        };
        let (point, cost) = driver.result();
        return Outcome { point: point.to_vec(), stop, certificate, gap, cost };
    }
}

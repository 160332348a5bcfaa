//! The quadratic models over a working set: how each is built, damped and minimised, given how the last ones fared.

use logitlab_core::Dataset;
use logitlab_core::kernels::vector;
use logitlab_core::line_search::rounding;

use crate::coordinates::{Hessian, Model, Position};
use crate::curved::Curved;
use crate::dense::Dense;
use crate::factors::Factors;
use crate::members::Members;
use crate::{difference, violation};

/// How closely each model is minimised, relative to the violation at its start.
const INNER_TOLERANCE: f64 = 0.1;

/// The same with the Hessian summed, when accuracy is cheap.
const SUMMED_TOLERANCE: f64 = 0.003;

/// A summed Hessian serves about this many models.
const MODELS_PER_SUM: f64 = 5.0;

const MOST_SWEEPS: f64 = 50.0;

/// Factors are kept while each step gains what they expect to within this share,
const EXACT_SHARE: f64 = 0.2;

/// and shrinks the violation to this one.
const FAST_CONTRACTION: f64 = 0.3;

/// At first a score is left out of the Hessian if it has under this share of the mean curvature.
const NEGLIGIBLE: f64 = 0.1;

/// More are kept once a step meets this much more curvature than its model had.
const MISJUDGED: f64 = 1.15;

/// The first [`Steering::caution`].
const CAUTION: f64 = 0.2;

pub(crate) struct Steering {
    curved: Curved,
    /// See [`NEGLIGIBLE`].
    negligible: f64,
    most_negligible: f64,
    /// Where the loss has next to no curvature, a plain Newton step is without bound. So each coordinate gets as
    /// much more as keeps its own violation from moving a score by over `1/caution`. That fades with the violation.
    caution: f64,
    /// What coordinate descent on the factors last needed for a model.
    sweeps_per_model: f64,
    /// Whether the last step gained what its model expected.
    was_exact: bool,
    summed: Dense,
    kept: Option<Kept>,
}

/// What a model has beside its Hessian.
struct Rest {
    /// The root of the logistic intercept's curvature.
    root: f64,
    /// Each coordinate's curvature with it, over that root. All 0 for other models.
    couplings: Vec<f64>,
    /// See [`Factors::lacking`].
    lacking: Vec<f64>,
}

/// A Hessian that is still good, and where its last model started.
struct Kept {
    /// `None` if they were summed.
    factors: Option<Factors>,
    rest: Rest,
    /// What a model would cost if they were.
    by_sum: f64,
    values: Vec<f64>,
    /// With the intercept following.
    slopes: Vec<f64>,
    worst: f64,
}

/// Where a model starts.
pub(crate) struct Start<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) residuals: &'a [f64],
    /// Of the loss alone.
    pub(crate) slopes: Vec<f64>,
    pub(crate) intercept_slope: f64,
    pub(crate) l1: &'a [f64],
    pub(crate) l2: &'a [f64],
}

/// The minimiser of one model.
pub(crate) struct Target {
    pub(crate) values: Vec<f64>,
    pub(crate) step: Vec<f64>,
    pub(crate) intercept_step: f64,
    /// The change of `F` that the slopes promise, and that the whole model does.
    pub(crate) promised: f64,
    expected: f64,
    /// `δᵀ(H + D)δ`, and the part of it that is not meant to be the loss's, if the Hessian is new.
    energy: Option<(f64, f64)>,
    /// What the step costs, in entries of a sparse pass.
    pub(crate) cost: f64,
    /// How often finding it went over the columns.
    pub(crate) n_sweeps: f64,
}

impl Rest {
    /// The intercept's slope, in the units of its curvature.
    fn pull(&self, start: &Start<'_>) -> f64 {
        start.intercept_slope / self.root
    }

    /// The slopes when the intercept follows each coordinate.
    fn followed(&self, start: &Start<'_>) -> Vec<f64> {
        let mut slopes = start.slopes.clone();
        vector::add_scaled(&mut slopes, -self.pull(start), &self.couplings);
        slopes
    }
}

impl Steering {
    pub(crate) fn new(n_scores: usize) -> Self {
        Self {
            curved: Curved::new(n_scores),
            negligible: NEGLIGIBLE,
            most_negligible: NEGLIGIBLE,
            caution: CAUTION,
            sweeps_per_model: 0.0,
            was_exact: false,
            summed: Dense::default(),
            kept: None,
        }
    }

    pub(crate) fn forget_members(&mut self) {
        self.kept = None;
    }

    /// Minimises a model, on the factors or on their sum. `None` if no violation exceeds `tolerance`, or the model is
    /// not finite.
    pub(crate) fn aim(
        &mut self,
        data: &Dataset<'_>,
        members: &Members,
        start: Start<'_>,
        tolerance: f64,
    ) -> Option<Target> {
        let (&Start { values, l1, l2, .. }, order) = (&start, members.len());
        let own = |at: usize| violation(values[at], start.slopes[at] + l2[at] * values[at], l1[at]);
        let worst = (0..order).map(own).fold(start.intercept_slope.abs(), f64::max);
        if worst <= tolerance {
            return None;
        }
        let mut cost = (2 * members.n_stored + 16 * start.residuals.len()) as f64;
        let old = self.kept.take().and_then(|kept| self.still_good(kept, &start, worst, cost));
        let is_new = old.is_none();
        let mut kept = old.or_else(|| self.build(data, members, start.residuals, &mut cost))?;
        (kept.values, kept.slopes, kept.worst) = (values.into(), kept.rest.followed(&start), worst);
        let each = |of: &dyn Fn(usize) -> f64| (0..order).map(of).collect::<Vec<_>>();
        let gradient = &each(&|at| kept.slopes[at] + l2[at] * values[at]);
        let added = &each(&|at| {
            let pull = members.extents[at] * violation(values[at], gradient[at], l1[at]);
            l2[at] + kept.rest.lacking[at] + self.caution * pull
        });
        let mut target = if let Some(hessian) = &kept.factors {
            let model = Model { hessian, start: values, gradient, added, l1 };
            let (mut position, sweep) = (model.origin(), hessian.sweep_cost());
            let tolerance = (INNER_TOLERANCE * worst).max(0.5 * tolerance);
            let is_settled = model.minimise(
                &mut position,
                tolerance,
                MOST_SWEEPS.min(2.0 * kept.by_sum / sweep),
            );
            self.sweeps_per_model = match is_settled {
                true => position.n_sweeps,
                false => 2.0 * position.n_sweeps.max(self.sweeps_per_model),
            };
            cost += position.n_sweeps * sweep;
            Target::new(&model, position, (&kept.rest, &start), cost)
        } else {
            let model = Model { hessian: &self.summed, start: values, gradient, added, l1 };
            cost += Factors::solving_cost(order);
            Target::new(
                &model,
                model.minimise(SUMMED_TOLERANCE * worst),
                (&kept.rest, &start),
                cost,
            )
        };
        target.n_sweeps = if kept.factors.is_some() { target.n_sweeps } else { f64::from(is_new) };
        target.energy = target.energy.filter(|_| is_new);
        self.kept = Some(kept);
        Some(target)
    }

    /// The last Hessian, corrected if it is summed, unless a new one should pay. A step has this `overhead`.
    fn still_good(
        &mut self,
        kept: Kept,
        start: &Start<'_>,
        worst: f64,
        overhead: f64,
    ) -> Option<Kept> {
        let contraction = worst / kept.worst;
        if let Some(factors) = &kept.factors {
            let is_dear = self.sweeps_per_model * factors.sweep_cost() > kept.by_sum;
            return (contraction <= FAST_CONTRACTION && self.was_exact && !is_dear).then_some(kept);
        }
        if self.summed.is_worn_out(overhead + Factors::solving_cost(kept.values.len()), contraction)
        {
            return None;
        }
        let change = difference(&kept.rest.followed(start), &kept.slopes);
        self.summed.correct(&difference(start.values, &kept.values), &change);
        Some(kept)
    }

    /// The factors at these residuals, or their sum if that should be cheaper. Adds to `cost`.
    fn build(
        &mut self,
        data: &Dataset<'_>,
        members: &Members,
        residuals: &[f64],
        cost: &mut f64,
    ) -> Option<Kept> {
        self.curved.choose(data, residuals, self.negligible);
        let (mut factors, order) = (Factors::new(members, &self.curved)?, members.len());
        let has_intercept = data.design().n_intercepts() == 1;
        let couplings = if has_intercept { factors.couplings() } else { vec![0.0; order] };
        let lacking = std::mem::take(&mut factors.lacking);
        let rest = Rest { root: self.curved.intercept_root, couplings, lacking };
        let building = (2 * members.n_stored + 16 * residuals.len()) as f64;
        let (by_sweeps, solving) =
            (self.sweeps_per_model * factors.sweep_cost(), Factors::solving_cost(order));
        // Even pricing the sum costs a sweep.
        let all = Vec::from_iter(0..order);
        let summing = if by_sweeps > solving { factors.summing_cost(&all) } else { 0.0 };
        let by_sum = summing / MODELS_PER_SUM + solving;
        *cost += building;
        if by_sum < by_sweeps {
            factors.sum_into(&all, building + summing, &mut self.summed);
            // Later models may be easier, so in time the sweeps get another try.
            self.sweeps_per_model *= 0.7;
            *cost += summing;
        }
        let (values, slopes, worst) = Default::default();
        Some(Kept {
            factors: (by_sum >= by_sweeps).then_some(factors),
            rest,
            by_sum,
            values,
            slopes,
            worst,
        })
    }

    /// Holds a new Hessian against the loss's true `δᵀHδ` along its step.
    pub(crate) fn check(&mut self, target: &Target, true_energy: impl FnOnce() -> f64) {
        let has_left_out = self.curved.shares.len() < self.curved.places.len();
        let Some((whole, added)) = target.energy.filter(|_| has_left_out) else { return };
        let ratio = (true_energy() + added) / whole;
        if ratio > MISJUDGED {
            self.negligible /= 3.0;
        } else if ratio < 0.5 {
            // A row with huge values matters whatever its residual, and the diagonal is a poor stand-in for it.
            self.negligible /= 30.0;
            self.most_negligible = self.negligible;
        } else if ratio < MISJUDGED.powf(0.25) {
            self.negligible = (2.0 * self.negligible).min(self.most_negligible);
        }
    }

    /// Notes the `length` of a step that took `F` from `origin` to `objective`.
    pub(crate) fn note_step(
        &mut self,
        target: &Target,
        length: Option<f64>,
        origin: f64,
        objective: f64,
    ) {
        let share = (objective - origin - rounding(origin)) / target.expected;
        self.was_exact = (objective - origin - target.expected).abs()
            <= rounding(origin) - EXACT_SHARE * target.expected;
        if length != Some(1.0) || share < 0.3 {
            self.caution = (4.0 * self.caution).max(CAUTION);
            self.kept = None;
        } else if share > 0.8 {
            self.caution = (0.5 * self.caution).max(f64::EPSILON);
        }
    }
}

impl Target {
    fn new<H: Hessian>(
        model: &Model<'_, H>,
        position: Position,
        (rest, start): (&Rest, &Start<'_>),
        cost: f64,
    ) -> Self {
        let (step, pull) = (difference(&position.values, model.start), rest.pull(start));
        let promised = model.promised(&position.values);
        let beyond_loss = |at: usize| (model.added[at] - rest.lacking[at]) * step[at] * step[at];
        let energy = (
            2.0 * (position.gain - promised) + pull * pull,
            (0..step.len()).map(beyond_loss).sum(),
        );
        Self {
            intercept_step: -(pull + vector::dot(&rest.couplings, &step)) / rest.root,
            promised: promised - pull * pull,
            expected: position.gain - 0.5 * pull * pull,
            // Near rounding, a difference says nothing.
            energy: (-promised > 1e-14).then_some(energy),
            values: position.values,
            step,
            cost,
            n_sweeps: position.n_sweeps,
        }
    }
}

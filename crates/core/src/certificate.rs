//! Upper bounds on `F − F*`, by duality.
//!
//! Any probabilities `q` for the events give a lower bound on `F*`. With `p` the model's own at `w`
//! and `v` the gradient of the mean loss with `q` in the place of `p`,
//!
//! ```text
//! F(w) − F* ≤ mean KL(q ‖ p) + Σⱼ [ψⱼ(wⱼ) + ψⱼ*(−vⱼ) + wⱼ·vⱼ]
//! ```
//!
//! where `ψⱼ` is the penalty on parameter `j`. The sum is finite only if `vⱼ = 0` wherever there is
//! no penalty. So take `q = p·(1 + t)`, the first-order probabilities after a Newton step `δ` in
//! those parameters (or in all): then `v = ∇loss + H·δ` exactly, and `KL ≤ δᵀHδ / (2 + min t)`.
//! `q` must be probabilities, so `t > −1`. That is why the Newton decrement can be trusted only
//! when the step moves every score by well under 1, which it never does on separated data.
//!
//! With L1 alone, `|vⱼ|` must not exceed `l1`, so `q` is drawn towards the labels by a factor θ.

use logitlab_kernels::{parallel, vector, zeroed};
use logitlab_linalg::Cholesky;

use crate::{Curvature, Penalty, Problem, memory};

/// The least relative change of a probability that is accepted. The bound needs −1; separated
/// data tend to exactly that, so keep well clear.
pub const LEAST_CHANGE: f64 = -0.5;

/// `F` at a point, and a bound on `F − F*` there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Certificate {
    /// `F`.
    pub objective: f64,
    /// At least `F − F*`. Infinite where no bound was found.
    pub excess: f64,
}

impl Certificate {
    /// The better of two bounds for one point.
    pub fn tighter(self, other: Self) -> Self {
        if other.excess < self.excess { other } else { self }
    }

    /// A bound on the gap, given `F(0)`. Where zero is the optimum to rounding, it is the excess.
    pub fn gap(&self, at_zero: f64) -> f64 {
        let (gained, rounding) = (at_zero - self.objective, 8.0 * f64::EPSILON * at_zero.abs());
        if !(self.excess.is_finite() && gained.is_finite()) {
            f64::INFINITY
        } else if gained + self.excess <= rounding {
            self.excess
        } else if gained > 0.0 {
            self.excess / (gained + self.excess)
        } else {
            // F* may be as near to F(0) as we like, unless the point is as good as zero.
            if gained >= -rounding { 1.0 } else { f64::INFINITY }
        }
    }
}

/// A dual point, described by how it differs from the model's own probabilities.
#[derive(Debug, Clone, Copy)]
pub struct DualPoint<'a> {
    /// `v` plus the L2 term's gradient: the smooth gradient, with `q` in the place of `p`. It
    /// must be 0, to rounding, on each parameter without a penalty.
    pub gradient: &'a [f64],
    /// A bound on the mean `KL(q ‖ p)`.
    pub divergence: f64,
    /// See [`Curvature::mean_odds`]. It matters under L1 only.
    pub odds: f64,
}

impl<'a> DualPoint<'a> {
    /// The model's own probabilities.
    pub fn own(gradient: &'a [f64]) -> Self {
        Self { gradient, divergence: 0.0, odds: f64::INFINITY }
    }

    /// Charges the slopes of the unpenalised parameters, which come last and have these entries on
    /// the Hessian's diagonal. After a Newton step they are rounding, unless a direction was wrongly
    /// taken for an alias. So assume the least curvature that a factorisation can tell from 0.
    pub fn with_slopes_charged(mut self, diagonal: &[f64]) -> Self {
        for (slope, entry) in
            self.gradient[self.gradient.len() - diagonal.len()..].iter().zip(diagonal)
        {
            if *slope != 0.0 {
                self.divergence += (slope / entry.sqrt()).powi(2) / (2.0 * Cholesky::LEAST_PIVOT);
            }
        }
        self
    }
}

/// The bound that a dual point gives at `point`, where the smooth part is `value`.
pub fn from_dual_point(
    penalty: &Penalty,
    point: &[f64],
    value: f64,
    dual: DualPoint<'_>,
) -> Certificate {
    let n_weights = penalty.n_weights();
    let slopes = &dual.gradient[..n_weights];
    let excess = match (penalty.l2(), penalty.l1(), penalty.units()) {
        (0.0, 0.0, _) => dual.divergence,
        (l2, 0.0, None) => dual.divergence + vector::dot(slopes, slopes) / (2.0 * l2),
        (l2, l1, _) => {
            let loss_slope = |at: usize| slopes[at] - penalty.l2_at(at) * point[at];
            // A zero whose slope is within its L1 strength adds nothing.
            let restless = penalty.restless(point, slopes, 1.0);
            // ψ(w) + ψ*(−v) + w·v, arranged so that large terms do not cancel.
            let fenchel_young = |theta: f64| {
                let term = |&at: &usize| {
                    let (l2, l1, w) = (penalty.l2_at(at), penalty.l1_at(at), point[at]);
                    let slope = theta * loss_slope(at);
                    let inside = slope.min(l1).max(-l1);
                    let quadratic =
                        if l2 > 0.0 { (l2 * w + slope - inside).powi(2) / (2.0 * l2) } else { 0.0 };
                    quadratic + l1 * w.abs() + w * inside
                };
                let sum =
                    |range: std::ops::Range<usize>| restless[range].iter().map(term).sum::<f64>();
                parallel::map_ranges(restless.len(), 2 * restless.len(), sum).iter().sum::<f64>()
            };
            let unscaled =
                if l2 > 0.0 { dual.divergence + fenchel_young(1.0) } else { f64::INFINITY };
            if l1 > 0.0 {
                let excess_slope = |&at: &usize| loss_slope(at).abs() / penalty.l1_at(at);
                let theta = 1.0 / restless.iter().map(excess_slope).fold(1.0, f64::max);
                // KL is convex and at the labels it is the loss. It is also at most χ².
                let (loss, drawn) = (value - penalty.l2_value(point), 1.0 - theta);
                let by_convexity = theta * dual.divergence + drawn * loss;
                let by_chi_squared = 4.0 * dual.divergence + 2.0 * drawn * drawn * dual.odds;
                unscaled.min(by_convexity.min(by_chi_squared) + fenchel_young(theta))
            } else {
                unscaled
            }
        }
    };
    // Without an early exit, so that it vectorises.
    let is_number =
        dual.gradient.iter().fold(excess.is_finite(), |all, slope| all & slope.is_finite());
    Certificate {
        objective: value + penalty.l1_value(point),
        excess: if is_number { excess.max(0.0) } else { f64::INFINITY },
    }
}

/// A problem's second-order model at one point.
#[derive(Clone, Copy)]
pub struct Quadratic<'a> {
    /// The point.
    pub point: &'a [f64],
    /// The smooth part there.
    pub value: f64,
    /// Its gradient.
    pub gradient: &'a [f64],
    /// Its Hessian.
    pub curvature: &'a dyn Curvature,
}

impl Quadratic<'_> {
    fn no_bound(&self, penalty: &Penalty) -> Certificate {
        Certificate { objective: self.value + penalty.l1_value(self.point), excess: f64::INFINITY }
    }

    /// The bound from a `step` that solves the Newton equations of the unpenalised parameters,
    /// in one pass. `diagonal` holds the Hessian's entries for those, which come last.
    fn certify_step(&self, penalty: &Penalty, step: &[f64], diagonal: &[f64]) -> Certificate {
        let mut gradient = zeroed(step.len());
        let least_change = self.curvature.product(step, &mut gradient);
        if least_change < LEAST_CHANGE {
            return self.no_bound(penalty);
        }
        // Leave the loss's share of H·δ.
        if step[..penalty.n_weights()].iter().any(|&value| value != 0.0) {
            (0..penalty.n_weights()).for_each(|at| gradient[at] -= penalty.l2_at(at) * step[at]);
        }
        let divergence = vector::dot(step, &gradient).max(0.0) / (2.0 + least_change);
        vector::add_scaled(&mut gradient, 1.0, self.gradient);
        let dual = DualPoint { gradient: &gradient, divergence, odds: self.odds(penalty) };
        from_dual_point(penalty, self.point, self.value, dual.with_slopes_charged(diagonal))
    }

    fn odds(&self, penalty: &Penalty) -> f64 {
        if penalty.l1() > 0.0 { self.curvature.mean_odds() } else { f64::INFINITY }
    }

    /// The bound if the intercepts were already optimal, which is a good guess and costs no pass.
    pub fn ignoring_intercepts(&self, penalty: &Penalty) -> Certificate {
        let dual = DualPoint { odds: self.odds(penalty), ..DualPoint::own(self.gradient) };
        from_dual_point(penalty, self.point, self.value, dual)
    }

    /// The bound from a Newton step in the last `order` parameters, whose Hessian is `matrix`.
    ///
    /// Under L1 the step moves the weights that are not 0, or want to leave it, until their slopes are
    /// a hair inside the L1 strength. Rounding then cannot push them outside, which would cost far more.
    fn certify_block(
        &self,
        penalty: &Penalty,
        mut matrix: Vec<f64>,
        order: usize,
        n_free: usize,
    ) -> Certificate {
        const SLOPE_ROUNDING: f64 = 1e-14;
        let diagonal: Vec<f64> = matrix.iter().step_by(order + 1).copied().collect();
        let (first, mut step) = (self.point.len() - order, zeroed(self.point.len()));
        for (place, at) in (first..self.point.len()).enumerate() {
            let (value, slope, l1) = (self.point[at], self.gradient[at], penalty.l1_at(at));
            let inside = (l1 - SLOPE_ROUNDING * diagonal[place].sqrt()).max(0.0);
            if value == 0.0 && slope.abs() < inside {
                matrix[place * (order + 1)] = 0.0;
            }
            step[at] = -slope - inside.copysign(if value == 0.0 { -slope } else { value });
        }
        let Some(factor) = Cholesky::new(matrix, order, parallel::n_rayon_threads()) else {
            return self.no_bound(penalty);
        };
        factor.solve(&mut step[first..]);
        self.certify_step(penalty, &step, &diagonal[order - n_free..])
    }

    /// The best bound that costs at most about `passes`. Without a penalty there is none but the
    /// one from the whole Hessian, which is taken at any cost that memory allows.
    pub fn certify(&self, problem: &dyn Problem, passes: f64) -> Certificate {
        let (penalty, shape) = (problem.penalty(), problem.shape());
        let (order, mut best) = (shape.n_parameters(), self.no_bound(penalty));
        let is_affordable = penalty.is_zero() || self.curvature.matrix_cost() <= passes;
        if is_affordable && memory::require_hessian(order).is_ok() {
            let mut matrix = vec![0.0; order * order];
            self.curvature.matrix(&mut matrix);
            let n_free = if penalty.is_zero() { order } else { shape.n_intercepts };
            best = self.certify_block(penalty, matrix, order, n_free);
        }
        if penalty.is_zero() || penalty.l1() == 0.0 && best.excess.is_finite() {
            return best;
        }
        if shape.n_intercepts == 0 {
            return best.tighter(self.ignoring_intercepts(penalty));
        }
        let mut matrix = vec![0.0; shape.n_intercepts.pow(2)];
        self.curvature.intercept_matrix(&mut matrix);
        best.tighter(self.certify_block(penalty, matrix, shape.n_intercepts, shape.n_intercepts))
    }
}

/// The passes that the last certificate of a run may cost: more than it took, and on a small problem
/// any that takes a moment.
pub fn final_allowance(problem: &dyn Problem) -> f64 {
    problem.work().passes().max(64.0).max(1e6 / problem.shape().n_events as f64)
}

/// `F` and a bound at any point; see [`Quadratic::certify`].
pub fn certify(problem: &dyn Problem, point: &[f64], passes: f64) -> Certificate {
    let mut gradient = zeroed(point.len());
    let (value, curvature) = problem.expand(point, &mut gradient);
    Quadratic { point, value, gradient: &gradient, curvature: &*curvature }.certify(problem, passes)
}

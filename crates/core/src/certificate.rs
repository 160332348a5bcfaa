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

use logitlab_kernels::{parallel, vector};
use logitlab_linalg::Cholesky;

use crate::{Curvature, Penalty, Problem, memory};

/// The least relative change of a probability that is accepted. The bound needs −1; separated
/// data tend to exactly that, so keep well clear.
const LEAST_CHANGE: f64 = -0.5;

/// `F` at a point, and a bound on `F − F*` there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Certificate {
    /// `F`.
    pub objective: f64,
    /// At least `F − F*`. Infinite where no bound was found.
    pub excess: f64,
}

impl Certificate {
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
            // ψ(w) + ψ*(−v) + w·v, arranged so that large terms do not cancel.
            let fenchel_young = |theta: f64| {
                let term = |at: usize| {
                    let (l2, l1, w) = (penalty.l2_at(at), penalty.l1_at(at), point[at]);
                    let slope = theta * loss_slope(at);
                    let inside = slope.min(l1).max(-l1);
                    let quadratic =
                        if l2 > 0.0 { (l2 * w + slope - inside).powi(2) / (2.0 * l2) } else { 0.0 };
                    quadratic + l1 * w.abs() + w * inside
                };
                let sum = |range: std::ops::Range<usize>| range.map(term).sum::<f64>();
                parallel::map_ranges(n_weights, 2 * n_weights, sum).iter().sum::<f64>()
            };
            let unscaled =
                if l2 > 0.0 { dual.divergence + fenchel_young(1.0) } else { f64::INFINITY };
            if l1 > 0.0 {
                let excess_slope = |at: usize| loss_slope(at).abs() / penalty.l1_at(at);
                let theta = 1.0 / (0..n_weights).map(excess_slope).fold(1.0, f64::max);
                // KL is convex, and at the labels it is the loss.
                let loss = value - penalty.l2_value(point);
                unscaled.min(theta * dual.divergence + (1.0 - theta) * loss + fenchel_young(theta))
            } else {
                unscaled
            }
        }
    };
    let is_number = excess.is_finite() && dual.gradient.iter().all(|slope| slope.is_finite());
    Certificate {
        objective: value + penalty.l1_value(point),
        excess: if is_number { excess.max(0.0) } else { f64::INFINITY },
    }
}

/// The bound from a gradient alone, which is free. It exists when every parameter is penalised.
pub fn from_gradient(
    problem: &dyn Problem,
    point: &[f64],
    value: f64,
    gradient: &[f64],
) -> Option<Certificate> {
    let (penalty, dual) = (problem.penalty(), DualPoint { gradient, divergence: 0.0 });
    let all_penalised = !penalty.is_zero() && problem.shape().n_intercepts == 0;
    all_penalised.then(|| from_dual_point(penalty, point, value, dual))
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
    pub fn certify_step(&self, penalty: &Penalty, step: &[f64], diagonal: &[f64]) -> Certificate {
        let mut gradient = vec![0.0; step.len()];
        let least_change = self.curvature.product(step, &mut gradient);
        if least_change < LEAST_CHANGE {
            return self.no_bound(penalty);
        }
        // Leave the loss's share of H·δ.
        let back: Vec<f64> = step.iter().map(|value| -value).collect();
        penalty.add_l2_gradient(&back, &mut gradient);
        let mut divergence = vector::dot(step, &gradient).max(0.0) / (2.0 + least_change);
        vector::add_scaled(&mut gradient, 1.0, self.gradient);
        // What the step leaves of these slopes is rounding, unless a direction was wrongly taken
        // for an alias. Charge it at the least curvature that the factorisation can tell from 0.
        for (slope, entry) in gradient[step.len() - diagonal.len()..].iter().zip(diagonal) {
            if *slope != 0.0 {
                divergence += (slope / entry.sqrt()).powi(2) / (2.0 * Cholesky::LEAST_PIVOT);
            }
        }
        from_dual_point(
            penalty,
            self.point,
            self.value,
            DualPoint { gradient: &gradient, divergence },
        )
    }

    /// The bound from a Newton step in the last `order` parameters, whose Hessian is `matrix`.
    fn certify_block(
        &self,
        penalty: &Penalty,
        matrix: Vec<f64>,
        order: usize,
        n_free: usize,
    ) -> Certificate {
        let diagonal: Vec<f64> =
            matrix.iter().step_by(order + 1).skip(order - n_free).copied().collect();
        let Some(factor) = Cholesky::new(matrix, order, parallel::n_rayon_threads()) else {
            return self.no_bound(penalty);
        };
        let first = self.point.len() - order;
        let mut step = vec![0.0; self.point.len()];
        vector::set_scaled(&mut step[first..], -1.0, &self.gradient[first..]);
        factor.solve(&mut step[first..]);
        self.certify_step(penalty, &step, &diagonal)
    }

    /// The best bound that costs at most about `passes`. Without a penalty there is none but the
    /// one from the whole Hessian, which is taken at any cost that memory allows.
    pub fn certify(&self, problem: &dyn Problem, passes: f64) -> Certificate {
        let (penalty, shape) = (problem.penalty(), problem.shape());
        let order = shape.n_parameters();
        let is_affordable =
            penalty.is_zero() || penalty.l1() == 0.0 && self.curvature.matrix_cost() <= passes;
        if is_affordable && memory::require_hessian(order).is_ok() {
            let mut matrix = vec![0.0; order * order];
            self.curvature.matrix(&mut matrix);
            let n_free = if penalty.is_zero() { order } else { shape.n_intercepts };
            let certificate = self.certify_block(penalty, matrix, order, n_free);
            if certificate.excess.is_finite() {
                return certificate;
            }
        }
        if penalty.is_zero() {
            return self.no_bound(penalty);
        }
        from_gradient(problem, self.point, self.value, self.gradient).unwrap_or_else(|| {
            let mut matrix = vec![0.0; shape.n_intercepts.pow(2)];
            self.curvature.intercept_matrix(&mut matrix);
            self.certify_block(penalty, matrix, shape.n_intercepts, shape.n_intercepts)
        })
    }
}

/// `F` and a bound at any point; see [`Quadratic::certify`].
pub fn certify(problem: &dyn Problem, point: &[f64], passes: f64) -> Certificate {
    let mut gradient = vec![0.0; point.len()];
    let (value, curvature) = problem.expand(point, &mut gradient);
    Quadratic { point, value, gradient: &gradient, curvature: &*curvature }.certify(problem, passes)
}

//! One event's share of the dual in the logistic model, where the simplex is an interval. With the wrong class's
//! score `m` and probability `a` so far, the best `q = σ(z)` solves `z + Q·(σ(z) − a) = m`.

use logitlab_core::normaliser::sigmoid;

use crate::simplex::{LINEAR_STEP, MOST_ITERATIONS};

pub(crate) struct Interval {
    margin: f64,
    before: f64,
    /// `σ(m)`.
    own: f64,
}

impl Interval {
    #[inline(always)]
    pub(crate) fn new(margin: f64, before: f64) -> Self {
        Self { margin, before, own: sigmoid(margin) }
    }

    /// About `KL(a ‖ p)`, the event's share of the duality gap.
    #[inline(always)]
    pub(crate) fn gap(&self) -> f64 {
        let (difference, sum) = (self.before - self.own, self.before + self.own);
        difference * (2.0 * difference / (sum * (2.0 - sum)).max(1e-300))
    }

    /// The best `q`.
    #[inline(always)]
    pub(crate) fn maximise(&self, stiffness: f64) -> f64 {
        let (mut z, mut q) = (self.margin, self.own);
        for _ in 0..MOST_ITERATIONS {
            let variance = q * (1.0 - q);
            let step =
                (self.margin - z + stiffness * (self.before - q)) / (1.0 + stiffness * variance);
            if step.abs() <= LINEAR_STEP {
                return q + variance * step;
            }
            // Away from 0 Newton's steps fall short. Towards it they overshoot, once past `Q·q = 1`.
            let room = (z.abs() - stiffness.ln()).max(1.5).min(z.abs());
            z += if step * z < 0.0 { step.clamp(-room, room) } else { step };
            q = sigmoid(z);
        }
        q
    }
}

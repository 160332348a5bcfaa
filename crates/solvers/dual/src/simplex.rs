//! One event's share of the dual. With scores `c` at the present weights, probabilities `a` so far
//! and stiffness `Q = s·‖x‖²/(l2·Σ s)`, the best `q` maximises `H(q) + c·q − Q/2·‖q − a‖²` over the simplex.
//!
//! In `z = ln q` the conditions are `z + Q·e^z + τ = c + Q·a` and `Σ e^z = 1`. Their Jacobian is diagonal
//! but for `τ`, so a Newton step costs one vector exponential. It starts from the model's own
//! probabilities, and near the optimum its first step is enough.

use logitlab_core::kernels::math::exp_of_non_positive;
use pulp::Simd;

/// The score of a lane that holds no choice.
const ABSENT: f64 = -1e30;

/// A Newton step this small in every `z` is taken linearly in `q`, which keeps the sum at 1.
pub(crate) const LINEAR_STEP: f64 = 0.3;

pub(crate) const MOST_ITERATIONS: usize = 100;

/// Buffers padded to whole vectors.
pub(crate) struct Simplex {
    /// `c`, then `c + Q·a` less a constant.
    targets: Vec<f64>,
    /// `a`, then the Newton step.
    steps: Vec<f64>,
    logarithms: Vec<f64>,
    probabilities: Vec<f64>,
    /// The length in use, in values.
    padded: usize,
    /// Of the probabilities before they were normalised.
    total: f64,
    stiffness: f64,
    label: usize,
}

impl Simplex {
    pub(crate) fn new<S: Simd>(most_scores: usize) -> Self {
        let buffer = || vec![0.0; most_scores.max(2).next_multiple_of(S::F64_LANES)];
        let (targets, steps, logarithms, probabilities) = (buffer(), buffer(), buffer(), buffer());
        Self {
            targets,
            steps,
            logarithms,
            probabilities,
            padded: 0,
            total: 0.0,
            stiffness: 0.0,
            label: 0,
        }
    }

    /// Takes in an event, whose `duals` are `a − y`. Returns about `KL(a ‖ p)`, its share of the duality
    /// gap.
    #[inline(always)]
    pub(crate) fn measure<S: Simd>(
        &mut self,
        simd: S,
        scores: &[f64],
        duals: &[f64],
        label: usize,
        stiffness: f64,
    ) -> f64 {
        self.padded = scores.len().next_multiple_of(S::F64_LANES);
        let (logarithms, before) =
            (&mut self.logarithms[..self.padded], &mut self.steps[..self.padded]);
        logarithms[self.padded - S::F64_LANES..].fill(ABSENT);
        before[self.padded - S::F64_LANES..].fill(0.0);
        logarithms[..scores.len()].copy_from_slice(scores);
        before[..duals.len()].copy_from_slice(duals);
        (self.label, self.stiffness) = (label, stiffness);
        before[self.label] += 1.0;
        let (logarithms, before) = (S::as_mut_simd_f64s(logarithms).0, S::as_simd_f64s(before).0);
        let probabilities = S::as_mut_simd_f64s(&mut self.probabilities[..self.padded]).0;
        let (zero, mut greatest) = (simd.splat_f64s(0.0), simd.splat_f64s(ABSENT));
        for &score in &*logarithms {
            greatest = simd.max_f64s(greatest, score);
        }
        let (greatest, mut total) = (simd.splat_f64s(simd.reduce_max_f64s(greatest)), zero);
        for (logarithm, probability) in logarithms.iter_mut().zip(&mut *probabilities) {
            *logarithm = simd.sub_f64s(*logarithm, greatest);
            *probability = exp_of_non_positive(simd, *logarithm);
            total = simd.add_f64s(total, *probability);
        }
        self.total = simd.reduce_sum_f64s(total);
        let (inverse, tiny, mut gap) = (1.0 / self.total, simd.splat_f64s(1e-300), zero);
        for (probability, &before) in probabilities.iter_mut().zip(before) {
            *probability = simd.mul_f64s(*probability, simd.splat_f64s(inverse));
            let (difference, sum) =
                (simd.sub_f64s(before, *probability), simd.add_f64s(before, *probability));
            gap = simd.mul_add_e_f64s(
                difference,
                simd.div_f64s(difference, simd.max_f64s(sum, tiny)),
                gap,
            );
        }
        simd.reduce_sum_f64s(gap)
    }

    /// Writes the best `q − y` of the event that was last measured.
    #[inline(always)]
    pub(crate) fn maximise<S: Simd>(&mut self, simd: S, duals: &mut [f64]) {
        let targets = S::as_mut_simd_f64s(&mut self.targets[..self.padded]).0;
        let steps = S::as_mut_simd_f64s(&mut self.steps[..self.padded]).0;
        let logarithms = S::as_mut_simd_f64s(&mut self.logarithms[..self.padded]).0;
        let probabilities = S::as_mut_simd_f64s(&mut self.probabilities[..self.padded]).0;
        let (zero, one, stiffness) =
            (simd.splat_f64s(0.0), simd.splat_f64s(1.0), simd.splat_f64s(self.stiffness));
        // Keep `c + Q·a − z`, which is exact where `z` is huge and has not moved.
        for (target, &before) in targets.iter_mut().zip(&*steps) {
            *target = simd.mul_f64s(stiffness, before);
        }
        for iteration in 1..=MOST_ITERATIONS {
            let (mut pull, mut yield_, mut total) = (zero, zero, zero);
            for ((step, &target), &q) in steps.iter_mut().zip(&*targets).zip(&*probabilities) {
                let load = simd.mul_f64s(stiffness, q);
                *step = simd.div_f64s(one, simd.add_f64s(one, load));
                let give = simd.mul_f64s(q, *step);
                pull = simd.mul_add_e_f64s(give, simd.sub_f64s(target, load), pull);
                (yield_, total) = (simd.add_f64s(yield_, give), simd.add_f64s(total, q));
            }
            let surplus = simd.reduce_sum_f64s(total) - 1.0;
            let tau = simd
                .splat_f64s((simd.reduce_sum_f64s(pull) + surplus) / simd.reduce_sum_f64s(yield_));
            let mut longest = zero;
            for ((step, target), &q) in steps.iter_mut().zip(&mut *targets).zip(&*probabilities) {
                *target = simd.sub_f64s(*target, tau);
                *step = simd.mul_f64s(*step, simd.sub_f64s(*target, simd.mul_f64s(stiffness, q)));
                longest = simd.max_f64s(longest, simd.abs_f64s(*step));
            }
            if simd.reduce_max_f64s(longest) <= LINEAR_STEP {
                for (q, &step) in probabilities.iter_mut().zip(&*steps) {
                    *q = simd.mul_add_e_f64s(*q, step, *q);
                }
                break;
            }
            // Below `Q·q = 1` the equation is nearly linear. Above, a long step up would overshoot.
            let linear_until = simd.splat_f64s(-self.stiffness.ln());
            let shift = simd.splat_f64s(if iteration == 1 { self.total.ln() } else { 0.0 });
            let mut total = zero;
            for (((z, &step), target), q) in
                logarithms.iter_mut().zip(&*steps).zip(&mut *targets).zip(&mut *probabilities)
            {
                *z = simd.sub_f64s(*z, shift);
                let room = simd.max_f64s(simd.sub_f64s(linear_until, *z), simd.splat_f64s(1.5));
                let step = simd.min_f64s(step, simd.min_f64s(room, simd.neg_f64s(*z)));
                (*z, *target) = (simd.add_f64s(*z, step), simd.sub_f64s(*target, step));
                *q = exp_of_non_positive(simd, *z);
                total = simd.add_f64s(total, *q);
            }
            if iteration == MOST_ITERATIONS {
                let inverse = simd.splat_f64s(1.0 / simd.reduce_sum_f64s(total));
                for q in &mut *probabilities {
                    *q = simd.mul_f64s(*q, inverse);
                }
            }
        }
        self.probabilities[self.label] -= 1.0;
        duals.iter_mut().zip(&self.probabilities).for_each(|(dual, q)| *dual = *q);
    }
}

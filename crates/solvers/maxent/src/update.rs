//! The one-dimensional equation of each parameter, by Newton's method:
//! `Σₖ aₖ·exp(mₖ·δ) + l2·(w + δ) − E_data = 0`.
//!
//! Its left side is convex and rising. A Newton step down never passes the root, and a step up is
//! shortened so that it cannot either, so every iterate improves the bound on `F`.

use logitlab_core::kernels::math::exp_in_place;
use logitlab_core::kernels::parallel;
use logitlab_core::{Penalty, Step};

/// Parameters whose exponentials are taken in one vector call.
const BATCH: usize = 256;

/// Where no root exists (no prior, and a feature never observed) this bounds the move to `30/m`.
const MOST_ITERATIONS: usize = 30;

/// Convergence is quadratic, so after a step with `m·|Δδ|` below this the error is near 1e-12.
const SMALL_STEP: f64 = 1e-6;

/// Moves each parameter by its `δ`. `terms(j)` gives the `aₖ` of parameter `j` and its rising `mₖ`.
pub(crate) fn scale<'t>(
    point: &mut [f64],
    expected: &[f64],
    penalty: &Penalty,
    n_terms: usize,
    terms: impl Fn(usize) -> (&'t [f64], &'t [f64]) + Sync,
) -> Step {
    let size = point.len().div_ceil(parallel::n_chunks(8 * n_terms)).max(1);
    let moved = parallel::map(point.chunks_mut(size).enumerate(), |(index, piece)| {
        let (mut has_moved, mut open, mut powers) = (false, Vec::new(), Vec::new());
        for (first, weights) in (index * size..).step_by(BATCH).zip(piece.chunks_mut(BATCH)) {
            open.clear();
            open.extend((0..weights.len()).map(|at| (at, 0.0)));
            for iteration in 0..MOST_ITERATIONS {
                powers.clear();
                for &(at, delta) in &open {
                    powers.extend(
                        terms(first + at)
                            .1
                            .iter()
                            .map(|mass| if iteration == 0 { 1.0 } else { mass * delta }),
                    );
                }
                if iteration > 0 {
                    exp_in_place(&mut powers);
                }
                let mut powers = powers.iter();
                open.retain_mut(|(at, delta)| {
                    let ((amounts, masses), l2) = (terms(first + *at), penalty.l2_at(first + *at));
                    let (mut value, mut slope) =
                        (l2 * (weights[*at] + *delta) - expected[first + *at], l2);
                    for ((amount, mass), power) in amounts.iter().zip(masses).zip(&mut powers) {
                        value += amount.max(0.0) * power;
                        slope += amount.max(0.0) * power * mass;
                    }
                    // The slope grows at most like exp(m·δ), so Newton's step x = m·Δ may be taken
                    // as far as ln(1 + x), which is at least x/(1 + x/2).
                    let greatest = masses.last().copied().unwrap_or(0.0);
                    let step = -value / (slope + 0.5 * greatest * (-value).max(0.0));
                    *delta += if step.is_finite() { step } else { 0.0 };
                    let goes_on = step.is_finite()
                        && greatest * step.abs() > SMALL_STEP
                        && iteration + 1 < MOST_ITERATIONS;
                    if !goes_on {
                        has_moved |= delta.abs() > 4.0 * f64::EPSILON * weights[*at].abs()
                            && greatest * delta.abs() > 1e-14;
                        weights[*at] += *delta;
                    }
                    goes_on
                });
                if open.is_empty() {
                    break;
                }
            }
        }
        has_moved
    });
    if moved.contains(&true) { Step::Moved } else { Step::Stalled }
}

//! From scores to probabilities, losses and their derivatives. Each overflow-safe formula is here
//! and nowhere else.
//!
//! An event's *residuals* are the derivatives of its loss by its scores: the probabilities, less 1
//! for the observed choice. They stay accurate where that probability rounds to 1.

use std::ops::Range;

use logitlab_kernels::math::{exp_in_place_with, exp_of_non_positive, ln_1p_in_place_with};
use logitlab_kernels::vector::{dot_with, sum};
use pulp::{Arch, Simd};

use crate::{Dataset, Design, Layout};

/// Scores are clamped to this, so that a score that overflowed still gives a finite loss.
const GREATEST_SCORE: f64 = 1e300;

/// Events whose losses are gathered on the stack for one vector logarithm.
const BATCH: usize = 128;

/// `p·(1 − p)` for the choice with this residual.
#[inline(always)]
pub fn variance(residual: f64) -> f64 {
    (residual.abs() * (1.0 - residual.abs())).max(0.0)
}

/// With `m` the score of the wrong class over the right one: `e^−|m|`, and the probability of the
/// wrong class. The loss is `max(m, 0) + ln(1 + e^−|m|)`.
#[inline(always)]
pub fn logistic<S: Simd>(simd: S, margin: S::f64s) -> (S::f64s, S::f64s) {
    let (zero, one) = (simd.splat_f64s(0.0), simd.splat_f64s(1.0));
    let small = exp_of_non_positive(simd, simd.neg_f64s(simd.abs_f64s(margin)));
    let numerator = simd.select_f64s(simd.greater_than_f64s(margin, zero), one, small);
    (small, simd.div_f64s(numerator, simd.add_f64s(one, small)))
}

/// `1/(1 + e^−score)`.
#[inline(always)]
pub fn sigmoid(score: f64) -> f64 {
    // On one value, the system's exponential is quicker than the vector one.
    1.0 / (1.0 + (-score).exp())
}

/// Subtracts the greatest score from each.
#[inline(always)]
fn shift_to_greatest<S: Simd>(simd: S, scores: &mut [f64]) {
    let (body, tail) = S::as_simd_f64s(scores);
    let mut lanes = simd.splat_f64s(-GREATEST_SCORE);
    for &scores in body {
        lanes = simd.max_f64s(lanes, scores);
    }
    let mut greatest =
        tail.iter().fold(simd.reduce_max_f64s(lanes), |a, &b| if b > a { b } else { a });
    if greatest.abs() >= GREATEST_SCORE {
        scores.iter_mut().for_each(|score| *score = score.clamp(-GREATEST_SCORE, GREATEST_SCORE));
        greatest = greatest.min(GREATEST_SCORE);
    }
    let (body, tail) = S::as_mut_simd_f64s(scores);
    for scores in body {
        *scores = simd.sub_f64s(*scores, simd.splat_f64s(greatest));
    }
    tail.iter_mut().for_each(|score| *score -= greatest);
}

/// Divides by `extra` plus the sum of `values`, and returns that sum.
#[inline(always)]
fn normalise<S: Simd>(simd: S, values: &mut [f64], extra: f64) -> f64 {
    let (body, tail) = S::as_mut_simd_f64s(values);
    let mut lanes = simd.splat_f64s(0.0);
    for &values in &*body {
        lanes = simd.add_f64s(lanes, values);
    }
    let sum = simd.reduce_sum_f64s(lanes) + tail.iter().sum::<f64>();
    let inverse = 1.0 / (sum + extra);
    for values in body {
        *values = simd.mul_f64s(*values, simd.splat_f64s(inverse));
    }
    tail.iter_mut().for_each(|value| *value *= inverse);
    sum
}

/// Replaces one event's scores by their probabilities. For use inside a dispatched loop.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, scores: &mut [f64]) {
    shift_to_greatest(simd, scores);
    exp_in_place_with(simd, scores);
    normalise(simd, scores, 0.0);
}

/// Replaces one event's scores by its residuals. For use inside a dispatched loop.
#[inline(always)]
pub fn event_residuals<S: Simd>(simd: S, data: &Dataset<'_>, event: usize, scores: &mut [f64]) {
    let label = data.labels()[event];
    if let Layout::Logistic = data.design.layout {
        scores[0] = wrong_side(label) * sigmoid(wrong_side(label) * scores[0]);
    } else {
        softmax(simd, scores);
        scores[label as usize] -= 1.0;
    }
}

/// The sign of a logistic score that points away from `label`.
#[inline(always)]
pub fn wrong_side(label: u32) -> f64 {
    1.0 - 2.0 * f64::from(label as i32)
}

/// Replaces the scores of some events by their residuals, and returns `Σ sᵢ·lossᵢ`.
pub fn residuals(data: &Dataset<'_>, events: Range<usize>, scores: &mut [f64]) -> f64 {
    let design = &data.design;
    let mut loss = 0.0;
    let base = design.scores_of(events.clone()).start;
    for first in events.clone().step_by(BATCH) {
        let batch = first..events.end.min(first + BATCH);
        let at = design.scores_of(batch.clone());
        let scores = &mut scores[at.start - base..at.end - base];
        let weights = data.weights().map(|weights| &weights[batch.clone()]);
        loss += match design.layout {
            Layout::Logistic => logistic_batch(&data.labels()[batch], weights, scores),
            _ => softmax_batch(data, batch, weights, scores),
        };
    }
    loss
}

#[pulp::with_simd(logistic_batch = Arch::new())]
#[inline(always)]
fn logistic_batch_with<S: Simd>(
    simd: S,
    labels: &[u32],
    weights: Option<&[f64]>,
    scores: &mut [f64],
) -> f64 {
    // Padding has a margin of −∞ in effect: no loss and no residual.
    let padded = scores.len().next_multiple_of(S::F64_LANES);
    let (mut margins, mut losses) = ([-GREATEST_SCORE; BATCH], [0.0; BATCH]);
    for ((margin, score), &label) in margins.iter_mut().zip(&*scores).zip(labels) {
        *margin = (wrong_side(label) * score).clamp(-GREATEST_SCORE, GREATEST_SCORE);
    }
    let zero = simd.splat_f64s(0.0);
    let vectors = S::as_mut_simd_f64s(&mut margins[..padded]).0;
    let loss = if let Some(weights) = weights {
        for (margin, loss) in vectors.iter_mut().zip(S::as_mut_simd_f64s(&mut losses).0) {
            let (small, wrong) = logistic(simd, *margin);
            let logarithm = logitlab_kernels::math::ln_1p(simd, small);
            *loss = simd.add_f64s(simd.max_f64s(*margin, zero), logarithm);
            *margin = wrong;
        }
        dot_with(simd, &losses[..weights.len()], weights)
    } else {
        // Σ ln(1 + e) = ln Π(1 + e). The product is kept less 1, so that tiny losses are not
        // lost, and is at most 2^BATCH.
        let (mut linear, mut product) = (zero, zero);
        for margin in vectors {
            let (small, wrong) = logistic(simd, *margin);
            linear = simd.add_f64s(linear, simd.max_f64s(*margin, zero));
            product = simd.mul_add_e_f64s(product, small, simd.add_f64s(product, small));
            *margin = wrong;
        }
        simd.reduce_sum_f64s(simd.add_f64s(linear, logitlab_kernels::math::ln_1p(simd, product)))
    };
    for ((score, wrong), &label) in scores.iter_mut().zip(&margins).zip(labels) {
        *score = wrong_side(label) * wrong;
    }
    loss
}

#[pulp::with_simd(softmax_batch = Arch::new())]
#[inline(always)]
fn softmax_batch_with<S: Simd>(
    simd: S,
    data: &Dataset<'_>,
    events: Range<usize>,
    weights: Option<&[f64]>,
    scores: &mut [f64],
) -> f64 {
    // With the greatest score at 0: loss = −(label's score) + ln(1 + (others + (e^label − 1))). The
    // bracket is exact when the label comes first, so a tiny loss keeps its digits.
    let (design, labels) = (&data.design, &data.labels()[events.clone()]);
    let (mut deficits, mut own, mut others) = ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH]);
    for (at, (_, scores)) in design.split(events.clone(), scores).enumerate() {
        shift_to_greatest(simd, scores);
        own[at] = std::mem::replace(&mut scores[labels[at] as usize], -GREATEST_SCORE);
        deficits[at] = (-own[at]).clamp(0.0, GREATEST_SCORE);
    }
    exp_in_place_with(simd, scores);
    exp_in_place_with(simd, &mut own[..labels.len().next_multiple_of(S::F64_LANES)]);
    for (at, (_, scores)) in design.split(events, scores).enumerate() {
        let sum = normalise(simd, scores, own[at]);
        scores[labels[at] as usize] = -sum / (sum + own[at]);
        others[at] = sum + (own[at] - 1.0);
    }
    let losses = &mut others[..labels.len()];
    ln_1p_in_place_with(simd, losses);
    losses.iter_mut().zip(&deficits).for_each(|(loss, deficit)| *loss += deficit);
    match weights {
        Some(weights) => dot_with(simd, losses, weights),
        None => sum(losses),
    }
}

/// Multiplies each event's values by its weight.
pub fn apply_weights(data: &Dataset<'_>, events: Range<usize>, values: &mut [f64]) {
    let Some(weights) = data.weights() else { return };
    if let Layout::Logistic = data.design.layout {
        values.iter_mut().zip(&weights[events]).for_each(|(value, weight)| *value *= weight);
    } else {
        for (event, values) in data.design.split(events, values) {
            values.iter_mut().for_each(|value| *value *= weights[event]);
        }
    }
}

/// Replaces changes of scores by the changes of the probabilities that follow to first order,
/// `p_c·(u_c − ū)`. Returns the least relative change `u_c − ū` of any probability above 0.
pub fn probability_changes(
    data: &Dataset<'_>,
    events: Range<usize>,
    residuals: &[f64],
    changes: &mut [f64],
) -> f64 {
    let mut least = 0.0;
    let mut note = |counts: bool, relative: f64| {
        least = if counts && relative < least { relative } else { least };
    };
    if let Layout::Logistic = data.design.layout {
        for ((change, &residual), event) in changes.iter_mut().zip(residuals).zip(events) {
            let (wrong, counts) = (residual.abs(), residual != 0.0 && data.weight(event) > 0.0);
            let towards_wrong = residual.signum() * *change;
            note(counts, ((1.0 - wrong) * towards_wrong).min(-wrong * towards_wrong));
            *change *= variance(residual);
        }
        return least;
    }
    let mut rest = residuals;
    for (event, changes) in data.design.split(events, changes) {
        let residuals;
        (residuals, rest) = rest.split_at(changes.len());
        let (label, counts) = (data.labels()[event] as usize, data.weight(event) > 0.0);
        // Measured from the label's change, the mean needs only the accurate residuals.
        let own = changes[label];
        let mean: f64 = residuals.iter().zip(&*changes).map(|(r, change)| r * (change - own)).sum();
        for (change, &residual) in changes.iter_mut().zip(residuals) {
            let relative = *change - own - mean;
            note(counts && residual != 0.0, relative);
            *change = residual * relative;
        }
        changes[label] -= mean;
    }
    least
}

#[pulp::with_simd(softmax_each = Arch::new())]
#[inline(always)]
fn softmax_each_with<S: Simd>(
    simd: S,
    design: &Design<'_>,
    events: Range<usize>,
    scores: &mut [f64],
) {
    for (_, scores) in design.split(events, scores) {
        softmax(simd, scores);
    }
}

/// Spreads the scores in the first half of `values` into pairs of probabilities.
#[pulp::with_simd(logistic_pairs = Arch::new())]
#[inline(always)]
fn logistic_pairs_with<S: Simd>(simd: S, values: &mut [f64]) {
    let n_events = values.len() / 2;
    // From the end, so that no pair covers a score that is yet to be read.
    for first in (0..n_events).step_by(BATCH).rev() {
        let (length, mut scores, mut smalls) =
            (BATCH.min(n_events - first), [0.0; BATCH], [0.0; BATCH]);
        scores[..length].copy_from_slice(&values[first..][..length]);
        smalls.iter_mut().zip(&scores).for_each(|(small, score)| *small = -score.abs());
        exp_in_place_with(simd, &mut smalls[..length.next_multiple_of(S::F64_LANES)]);
        for (pair, (&score, small)) in
            values[2 * first..][..2 * length].chunks_exact_mut(2).zip(scores.iter().zip(smalls))
        {
            let (more, less) = if score.is_nan() {
                (score, score)
            } else {
                (1.0 / (1.0 + small), small / (1.0 + small))
            };
            (pair[0], pair[1]) = if score > 0.0 { (less, more) } else { (more, less) };
        }
    }
}

/// Replaces the scores at the start of `values` by their probabilities, which fill it.
pub(crate) fn to_probabilities(design: &Design<'_>, events: Range<usize>, values: &mut [f64]) {
    match design.layout {
        Layout::Logistic => logistic_pairs(values),
        _ => softmax_each(design, events, values),
    }
}

/// The probabilities that the scores of some events give; see [`Design::probabilities`].
pub fn probabilities(design: &Design<'_>, events: Range<usize>, mut scores: Vec<f64>) -> Vec<f64> {
    if let Layout::Logistic = design.layout {
        scores.resize(2 * scores.len(), 0.0);
    }
    to_probabilities(design, events, &mut scores);
    scores
}

/// The place of the greatest probability, or the first of several.
pub fn likeliest(probabilities: &[f64]) -> usize {
    (1..probabilities.len())
        .fold(0, |best, at| if probabilities[at] > probabilities[best] { at } else { best })
}

/// `ln sigmoid(score)`.
pub fn ln_sigmoid(score: f64) -> f64 {
    score.min(0.0) - (-score.abs()).exp().ln_1p()
}

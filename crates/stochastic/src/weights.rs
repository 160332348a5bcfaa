//! A point whose decay and running average cost nothing per weight (Bottou, 2012).
//!
//! The weights are `w = scale·v`, so decay changes only `scale`. Their sum over all steps is
//! `mass·v + rest`, where `mass` adds up the scales; a change of `v` is offset in `rest`.

use logitlab_core::Design;
use logitlab_core::kernels::vector;
use pulp::Simd;

/// The point of a solver that goes row by row.
#[derive(Debug, Clone)]
pub struct LazyWeights {
    /// `v`, then the intercepts, which do not decay.
    values: Vec<f64>,
    n_weights: usize,
    scale: f64,
    sum: Option<RunningSum>,
    point: Vec<f64>,
}

#[derive(Debug, Clone)]
struct RunningSum {
    /// `rest`, then the plain sums of the intercepts.
    rest: Vec<f64>,
    mass: f64,
    n_steps: f64,
}

impl LazyWeights {
    /// Starts at `start`. If `is_averaged`, [`Self::point`] is the mean over all steps.
    pub fn new(design: &Design<'_>, start: &[f64], is_averaged: bool) -> Self {
        let sum = is_averaged.then(|| RunningSum {
            rest: vec![0.0; start.len()],
            mass: 0.0,
            n_steps: 0.0,
        });
        Self {
            values: start.to_vec(),
            n_weights: design.n_weights(),
            scale: 1.0,
            sum,
            point: start.to_vec(),
        }
    }

    /// Writes one event's scores.
    #[inline(always)]
    pub fn scores<S: Simd>(&self, simd: S, design: &Design<'_>, event: usize, out: &mut [f64]) {
        let (weights, intercepts) = self.values.split_at(self.n_weights);
        design.event_products(simd, event, weights, out);
        for (at, score) in out.iter_mut().enumerate() {
            *score = self.scale * *score + intercepts.get(at).unwrap_or(&0.0);
        }
        design.add_offsets(event..event + 1, out);
    }

    /// Adds the features of each of an event's scores, times its factor. Overwrites `factors`.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        design: &Design<'_>,
        event: usize,
        factors: &mut [f64],
    ) {
        let (weights, intercepts) = self.values.split_at_mut(self.n_weights);
        intercepts.iter_mut().zip(&*factors).for_each(|(intercept, factor)| *intercept += factor);
        let targets = [
            Some((weights, 1.0 / self.scale)),
            self.sum.as_mut().map(|sum| (&mut sum.rest[..], -sum.mass)),
        ];
        for (target, multiplier) in targets.into_iter().flatten() {
            factors.iter_mut().for_each(|factor| *factor *= multiplier);
            design.add_event(simd, event, factors, target);
        }
    }

    /// Multiplies every weight by `factor`.
    #[inline(always)]
    pub fn decay(&mut self, factor: f64) {
        // The two parts of the running sum cancel, and lose as many digits as the scale has lost.
        let least_scale = if self.sum.is_some() { 1e-6 } else { 1e-100 };
        self.scale *= factor;
        if self.scale < least_scale {
            self.decay_each(|_| 1.0);
        }
    }

    /// Multiplies each weight by a factor of its own, at a cost per weight.
    pub fn decay_each(&mut self, factor: impl Fn(usize) -> f64) {
        let weights = &mut self.values[..self.n_weights];
        if let Some(sum) = &mut self.sum {
            vector::add_scaled(
                &mut sum.rest[..self.n_weights],
                std::mem::take(&mut sum.mass),
                weights,
            );
        }
        weights.iter_mut().enumerate().for_each(|(at, weight)| *weight *= self.scale * factor(at));
        self.scale = 1.0;
    }

    /// Counts the present point in the average.
    #[inline(always)]
    pub fn end_step(&mut self) {
        if let Some(sum) = &mut self.sum {
            sum.mass += self.scale;
            sum.n_steps += 1.0;
            let intercepts = &self.values[self.n_weights..];
            sum.rest[self.n_weights..]
                .iter_mut()
                .zip(intercepts)
                .for_each(|(sum, intercept)| *sum += intercept);
        }
    }

    /// The present point, or the mean of all.
    pub fn point(&mut self) -> &[f64] {
        let n_weights = self.n_weights;
        match self.sum.as_ref().filter(|sum| sum.n_steps > 0.0) {
            Some(sum) => {
                vector::set_scaled(&mut self.point, 1.0 / sum.n_steps, &sum.rest);
                vector::add_scaled(
                    &mut self.point[..n_weights],
                    sum.mass / sum.n_steps,
                    &self.values[..n_weights],
                );
            }
            None => {
                vector::set_scaled(&mut self.point, self.scale, &self.values);
                self.point[n_weights..].copy_from_slice(&self.values[n_weights..]);
            }
        }
        &self.point
    }
}

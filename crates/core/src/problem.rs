//! What a solver sees: batch operations over a flat parameter vector.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Dataset, ModelKind, Penalty};

/// The sizes of a problem.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shape {
    /// The family of the model.
    pub model: ModelKind,
    /// The number of observed choices.
    pub n_events: usize,
    /// The number of penalised parameters, which come first.
    pub n_weights: usize,
    /// The number of intercepts, which come last.
    pub n_intercepts: usize,
    /// `Σ sᵢ`.
    pub total_weight: f64,
}

impl Shape {
    /// The length of a point.
    pub fn n_parameters(&self) -> usize {
        self.n_weights + self.n_intercepts
    }
}

/// The events that an evaluation covers.
#[derive(Debug, Clone, Copy)]
pub enum Events<'a> {
    /// All of them.
    All,
    /// A sample, repeats allowed. Its loss is scaled by `n_events / len`, so that a uniform
    /// sample estimates the whole without bias.
    Listed(&'a [u32]),
}

/// The work done on a problem so far.
///
/// A *pass* is one visit to every event, whatever it computes there. An *evaluation* is one call
/// that gives the objective over all events.
#[derive(Debug, Default)]
#[repr(C)] // A plugin shares its host's counter, so the layout is part of the plugin ABI.
pub struct Work {
    /// The bits of an `f64`.
    passes: AtomicU64,
    evaluations: AtomicU64,
}

impl Work {
    /// Records visits that a solver made through the typed views.
    pub fn add_passes(&self, passes: f64) {
        let add = |bits| Some((f64::from_bits(bits) + passes).to_bits());
        let _ = self.passes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
    }

    /// Records one evaluation and its pass.
    pub fn add_evaluation(&self) {
        self.evaluations.fetch_add(1, Ordering::Relaxed);
        self.add_passes(1.0);
    }

    /// Passes so far.
    pub fn passes(&self) -> f64 {
        f64::from_bits(self.passes.load(Ordering::Relaxed))
    }

    /// Evaluations so far.
    pub fn evaluations(&self) -> u64 {
        self.evaluations.load(Ordering::Relaxed)
    }
}

/// A convex objective: a smooth part (mean loss and L2), and L1. The operations count their work.
pub trait Problem: Sync {
    /// The sizes.
    fn shape(&self) -> Shape;

    /// The penalty, with its proximal step.
    fn penalty(&self) -> &Penalty;

    /// The work counter.
    fn work(&self) -> &Work;

    /// The smooth part at `point` over `events`, and in the same pass its gradient if asked for.
    fn evaluate(&self, point: &[f64], events: Events<'_>, gradient: Option<&mut [f64]>) -> f64;

    /// The smooth part at `point` with its gradient and its curvature there, in one pass.
    fn expand(&self, point: &[f64], gradient: &mut [f64]) -> (f64, Box<dyn Curvature + '_>);

    /// The rows themselves, where they are in this process's memory.
    fn dataset(&self) -> Option<&Dataset<'_>>;

    /// The smooth part and its gradient over all events.
    fn value_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluate(point, Events::All, Some(gradient))
    }

    /// `F`, with L1.
    fn objective(&self, point: &[f64]) -> f64 {
        self.evaluate(point, Events::All, None) + self.penalty().l1_value(point)
    }
}

/// The Hessian `H` of a problem's smooth part at one point. Each operation overwrites `out`.
pub trait Curvature {
    /// `H·direction`, in one pass. Returns the least relative change, to first order, that a move
    /// by `direction` makes in any probability: the certificate needs it to be above −1.
    fn product(&self, direction: &[f64], out: &mut [f64]) -> f64;

    /// The diagonal of `H`, in one pass.
    fn diagonal(&self, out: &mut [f64]);

    /// All of `H`, row after row, in one pass.
    fn matrix(&self, out: &mut [f64]);

    /// The block of `H` between the intercepts. It reads no row.
    fn intercept_matrix(&self, out: &mut [f64]);

    /// The mean odds against the observed choice, or infinity if unknown. It tightens the certificate
    /// under L1, and reads no row.
    fn mean_odds(&self) -> f64 {
        f64::INFINITY
    }

    /// About how many passes of [`Problem::evaluate`] take as long as [`Self::matrix`] and its
    /// factorisation.
    fn matrix_cost(&self) -> f64;
}

//! Coordinate descent on `g·δ + δᵀ(H + D)δ/2 + Σ l1ⱼ·|wⱼ + δⱼ|`, where `D` is diagonal, with Anderson
//! extrapolation every few sweeps (Bertrand and Massias, 2021).

use logitlab_core::Penalty;
use logitlab_core::kernels::vector;
use logitlab_core::linalg::Cholesky;
use pulp::{Arch, Simd};

use crate::violation;

/// The sweeps between two extrapolations.
const ANDERSON_DEPTH: usize = 4;

/// The sweeps that end in the first one.
pub(crate) const CYCLE: usize = ANDERSON_DEPTH + 1;

/// A Hessian that keeps `H·δ` within reach through a state that is linear in `δ`.
pub(crate) trait Hessian {
    fn state_length(&self) -> usize;
    fn diagonal(&self, coordinate: usize) -> f64;
    /// `(H·δ)ⱼ`.
    fn product<S: Simd>(&self, simd: S, coordinate: usize, state: &[f64]) -> f64;
    /// Adds `change` to `δⱼ`.
    fn add<S: Simd>(&self, simd: S, coordinate: usize, change: f64, state: &mut [f64]);
}

/// A quadratic model around `start`.
pub(crate) struct Model<'a, H> {
    pub(crate) hessian: &'a H,
    pub(crate) start: &'a [f64],
    pub(crate) gradient: &'a [f64],
    /// `D`.
    pub(crate) added: &'a [f64],
    pub(crate) l1: &'a [f64],
}

/// A point of a model.
#[derive(Clone)]
pub(crate) struct Position {
    pub(crate) values: Vec<f64>,
    state: Vec<f64>,
    /// The model's value, less that at its start.
    pub(crate) gain: f64,
    /// The sweeps that led here, each weighted by its share of the coordinates.
    pub(crate) n_sweeps: f64,
}

impl<H: Hessian> Model<'_, H> {
    pub(crate) fn origin(&self) -> Position {
        Position {
            values: self.start.to_vec(),
            state: vec![0.0; self.hessian.state_length()],
            gain: 0.0,
            n_sweeps: 0.0,
        }
    }

    /// The change of `F` that the slopes promise for a move to `values`.
    pub(crate) fn promised(&self, values: &[f64]) -> f64 {
        let term = |at: usize| {
            let (from, to) = (self.start[at], values[at]);
            self.gradient[at] * (to - from) + self.l1[at] * (to.abs() - from.abs())
        };
        (0..values.len()).map(term).sum()
    }

    /// The model's slope in one coordinate, without L1.
    pub(crate) fn slope(&self, position: &Position, coordinate: usize) -> f64 {
        self.slope_with(pulp::Scalar, coordinate, position.values[coordinate], &position.state)
    }

    #[inline(always)]
    fn slope_with<S: Simd>(&self, simd: S, at: usize, value: f64, state: &[f64]) -> f64 {
        self.gradient[at]
            + self.hessian.product(simd, at, state)
            + self.added[at] * (value - self.start[at])
    }

    /// Moves one coordinate, and leaves the gain to the caller.
    pub(crate) fn set(&self, position: &mut Position, coordinate: usize, value: f64) {
        let change = value - std::mem::replace(&mut position.values[coordinate], value);
        self.hessian.add(pulp::Scalar, coordinate, change, &mut position.state);
    }

    /// Moves to `values` if the model is lower there. Returns whether it is.
    pub(crate) fn try_move(&self, position: &mut Position, values: Vec<f64>) -> bool {
        let mut state = vec![0.0; position.state.len()];
        let gain = self.promised(&values) + 0.5 * rebuild(self, &values, &mut state);
        position.n_sweeps += 1.0;
        let is_lower = gain < position.gain;
        if is_lower {
            (position.values, position.state, position.gain) = (values, state, gain);
        }
        is_lower
    }

    /// Sweeps until no coordinate's violation exceeds `tolerance`, and returns whether that happened.
    pub(crate) fn descend(
        &self,
        position: &mut Position,
        tolerance: f64,
        most_sweeps: usize,
    ) -> bool {
        let mut history: Vec<Vec<f64>> = Vec::new();
        // Zeros seldom wake, so they are looked at only when the others have settled or after each extrapolation.
        let mut visits_zeros = true;
        for _ in 0..most_sweeps {
            let is_settled = sweep(self, position, visits_zeros) <= tolerance;
            if is_settled && visits_zeros {
                return true;
            }
            history.push(position.values.clone());
            visits_zeros = is_settled || history.len() > ANDERSON_DEPTH;
            if history.len() > ANDERSON_DEPTH {
                if let Some(values) = extrapolate(&history) {
                    self.try_move(position, values);
                }
                history = vec![position.values.clone()];
            }
        }
        false
    }
}

/// Returns the greatest violation met.
#[pulp::with_simd(sweep = Arch::new())]
#[inline(always)]
fn sweep_with<S: Simd, H: Hessian>(
    simd: S,
    model: &Model<'_, H>,
    position: &mut Position,
    visits_zeros: bool,
) -> f64 {
    let (mut worst, share) = (0f64, 1.0 / position.values.len() as f64);
    for (at, value) in position.values.iter_mut().enumerate() {
        let (curvature, l1) = (model.hessian.diagonal(at) + model.added[at], model.l1[at]);
        if *value == 0.0 && l1 > 0.0 && !visits_zeros {
            continue;
        }
        position.n_sweeps += share;
        let slope = model.slope_with(simd, at, *value, &position.state);
        let best = if curvature > 0.0 {
            Penalty::soft_threshold(*value - slope / curvature, l1 / curvature)
        } else {
            0.0
        };
        let change = best - *value;
        if change != 0.0 && change.is_finite() {
            worst = worst.max(violation(*value, slope, l1));
            position.gain +=
                change * (slope + 0.5 * curvature * change) + l1 * (best.abs() - value.abs());
            model.hessian.add(simd, at, change, &mut position.state);
            *value = best;
        }
    }
    worst
}

/// Fills the state of `values`, and returns `δᵀ(H + D)δ`.
#[pulp::with_simd(rebuild = Arch::new())]
#[inline(always)]
fn rebuild_with<S: Simd, H: Hessian>(
    simd: S,
    model: &Model<'_, H>,
    values: &[f64],
    state: &mut [f64],
) -> f64 {
    let changes = || {
        values
            .iter()
            .zip(model.start)
            .map(|(to, from)| to - from)
            .enumerate()
            .filter(|own| own.1 != 0.0)
    };
    for (at, change) in changes() {
        model.hessian.add(simd, at, change, state);
    }
    let mut energy = 0.0;
    for (at, change) in changes() {
        energy += change * (model.hessian.product(simd, at, state) + model.added[at] * change);
    }
    energy
}

/// The combination of the iterates whose combined step is shortest, kept within the last one's orthant.
fn extrapolate(history: &[Vec<f64>]) -> Option<Vec<f64>> {
    let difference = |pair: &[Vec<f64>]| crate::difference(&pair[1], &pair[0]);
    let steps: Vec<Vec<f64>> = history.windows(2).map(difference).collect();
    let gram = steps.iter().flat_map(|a| steps.iter().map(|b| vector::dot(a, b))).collect();
    let mut shares = vec![1.0; steps.len()];
    Cholesky::new(gram, steps.len(), 1)?.solve(&mut shares);
    let (total, last) = (shares.iter().sum::<f64>(), history.last()?);
    let mut values = vec![0.0; last.len()];
    history[1..]
        .iter()
        .zip(&shares)
        .for_each(|(iterate, share)| vector::add_scaled(&mut values, share / total, iterate));
    values
        .iter_mut()
        .zip(last)
        .filter(|(value, last)| **value * **last <= 0.0)
        .for_each(|(value, _)| *value = 0.0);
    Some(values)
}

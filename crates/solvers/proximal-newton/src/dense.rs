//! A model with its Hessian in memory. Coordinate descent finds the signs, and a Cholesky solve over
//! the non-zero parameters then finishes what it would do slowly on correlated columns.

use std::cell::Cell;

use logitlab_core::kernels::{parallel, vector};
use logitlab_core::linalg::Cholesky;
use pulp::Simd;

use crate::coordinates::{Hessian, Model, Position};

/// Added to the diagonal as a share of it. Along a direction that the loss cannot see, the step is then
/// long, and ends where the L1 term puts a parameter to 0.
const DAMPING: f64 = 1e-11;

/// A step that shrinks the violation to this share shows no need for a new Hessian.
const FAST_CONTRACTION: f64 = 0.1;

/// One is summed before the other steps have cost this share of its price.
const RENT: f64 = 0.7;

/// The state is `H·δ` itself.
#[derive(Debug, Default)]
pub(crate) struct Dense {
    order: usize,
    entries: Vec<f64>,
    /// What slow steps may still cost.
    credit: f64,
    /// Whether the last model needed a solve, so that this one should not wait for it.
    is_stiff: Cell<bool>,
}

impl Dense {
    /// Takes the matrix of `order` rows that `write` leaves, at a `price`.
    pub(crate) fn set(&mut self, order: usize, price: f64, write: impl FnOnce(&mut Vec<f64>)) {
        (self.order, self.credit) = (order, RENT * price);
        self.entries.resize(order * order, 0.0);
        write(&mut self.entries);
        self.entries.iter_mut().step_by(order + 1).for_each(|entry| *entry *= 1.0 + DAMPING);
    }

    /// Notes a step of this `cost`, and its effect on the violation. Returns whether to sum the Hessian again.
    pub(crate) fn is_worn_out(&mut self, cost: f64, contraction: f64) -> bool {
        let is_fast = contraction <= FAST_CONTRACTION && self.credit > cost;
        self.credit -= if is_fast { 0.0 } else { cost };
        self.credit <= cost
    }

    /// The BFGS update, for a `step` that made this `change` in the loss's gradient.
    pub(crate) fn correct(&mut self, step: &[f64], change: &[f64]) {
        /// A step that meets less of the curvature that was expected, or more, says little of the next.
        const CREDIBLE: std::ops::Range<f64> = 0.1..10.0;
        let width = self.order.max(1);
        let image: Vec<f64> =
            self.entries.chunks_exact(width).map(|row| vector::dot(row, step)).collect();
        let (met, expected) = (vector::dot(step, change), vector::dot(step, &image));
        if met > 0.0 && CREDIBLE.contains(&(met / expected)) {
            for (at, row) in self.entries.chunks_exact_mut(width).enumerate() {
                vector::add_scaled(row, change[at] / met, change);
                vector::add_scaled(row, -image[at] / expected, &image);
            }
        }
    }
}

impl Model<'_, Dense> {
    /// A position where no coordinate's violation exceeds `tolerance`, if rounding allows.
    pub(crate) fn minimise(&self, tolerance: f64) -> Position {
        const MOST_ROUNDS: usize = 50;
        /// A round that adds a smaller share to the gain has met rounding.
        const LEAST_GROWTH: f64 = 1e-6;
        let (mut position, is_stiff) = (self.origin(), self.hessian.is_stiff.take());
        for round in 0..MOST_ROUNDS {
            // A solve costs about as much as these sweeps.
            let n_sweeps = if round == 0 && is_stiff { 3 } else { 4 + self.hessian.order / 64 };
            let before = position.gain;
            if self.descend(&mut position, tolerance, n_sweeps) {
                break;
            }
            self.hessian.is_stiff.set(true);
            solve_on_support(self, &mut position);
            if position.gain >= (1.0 + LEAST_GROWTH) * before {
                break;
            }
        }
        position
    }
}

impl Hessian for Dense {
    fn state_length(&self) -> usize {
        self.order
    }

    #[inline(always)]
    fn diagonal(&self, coordinate: usize) -> f64 {
        self.entries[coordinate * (self.order + 1)]
    }

    #[inline(always)]
    fn product<S: Simd>(&self, _: S, coordinate: usize, state: &[f64]) -> f64 {
        state[coordinate]
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, coordinate: usize, change: f64, state: &mut [f64]) {
        vector::add_scaled_with(
            simd,
            state,
            change,
            &self.entries[coordinate * self.order..][..self.order],
        );
    }
}

/// Moves towards the minimiser with the present signs. A parameter that reaches 0 on the way stays there,
/// and the rest of the step is projected so, which costs one solve with the same factor.
fn solve_on_support(model: &Model<'_, Dense>, position: &mut Position) {
    let (hessian, mut values) = (model.hessian, position.values.clone());
    let support: Vec<usize> =
        (0..values.len()).filter(|&at| values[at] != 0.0 || model.l1[at] == 0.0).collect();
    let mut entries = Vec::with_capacity(support.len().pow(2));
    for (place, &at) in support.iter().enumerate() {
        let row = &hessian.entries[at * hessian.order..][..hessian.order];
        entries.extend(support.iter().map(|&other| row[other]));
        entries[place * (support.len() + 1)] += model.added[at];
    }
    let Some(factor) = Cholesky::new(entries, support.len(), parallel::n_rayon_threads()) else {
        return;
    };
    let mut step: Vec<f64> = support
        .iter()
        .map(|&at| -model.slope(position, at) - model.l1[at].copysign(values[at]))
        .collect();
    factor.solve(&mut step);
    // For each stopped place, how the others follow a move of 1 there while earlier ones stay.
    let mut stopped: Vec<(usize, Vec<f64>)> = Vec::new();
    let mut at_first_stop = None;
    loop {
        let reach = |(place, (&at, &step)): (usize, (&usize, &f64))| {
            (model.l1[at] > 0.0 && step * values[at] < 0.0).then(|| (-values[at] / step, place))
        };
        let first = support
            .iter()
            .zip(&step)
            .enumerate()
            .filter_map(reach)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let stop = first.filter(|first| first.0 < 1.0);
        let length = stop.map_or(1.0, |stop| stop.0);
        support.iter().zip(&step).for_each(|(&at, step)| values[at] += length * step);
        let Some((_, place)) = stop else { break };
        values[support[place]] = 0.0;
        at_first_stop.get_or_insert_with(|| values.clone());
        let mut response = vec![0.0; support.len()];
        response[place] = 1.0;
        factor.solve(&mut response);
        for (earlier, own) in &stopped {
            let share = response[*earlier];
            vector::add_scaled(&mut response, -share, own);
        }
        let pivot = response[place];
        if !(pivot > 0.0 && 4 * stopped.len() <= support.len()) {
            break;
        }
        response.iter_mut().for_each(|value| *value /= pivot);
        vector::scale(&mut step, 1.0 - length);
        let share = step[place];
        vector::add_scaled(&mut step, -share, &response);
        stopped.push((place, response));
    }
    // Rounding can spoil the projections where the Hessian is nearly singular.
    if !model.try_move(position, values) {
        at_first_stop.map(|values| model.try_move(position, values));
    }
}

//! A model with its Hessian in memory. Coordinate descent finds the signs, and a Cholesky solve over
//! the non-zero parameters then finishes what it would do slowly on correlated columns.

use logitlab_core::kernels::vector;
use logitlab_core::linalg::Cholesky;
use pulp::Simd;

use crate::coordinates::{Hessian, Model, Position};

/// Added to the diagonal as a share of it. Along a direction that the loss cannot see, the step is then
/// long, and ends where the L1 term puts a parameter to 0.
const DAMPING: f64 = 1e-11;

/// The state is `H·δ` itself.
#[derive(Default)]
pub(crate) struct Dense {
    order: usize,
    entries: Vec<f64>,
    pub(crate) diagonal: Vec<f64>,
}

impl Dense {
    /// Takes the matrix of `order` rows that `write` leaves.
    pub(crate) fn set(&mut self, order: usize, write: impl FnOnce(&mut Vec<f64>)) {
        self.order = order;
        self.entries.resize(order * order, 0.0);
        write(&mut self.entries);
        self.entries.iter_mut().step_by(order + 1).for_each(|entry| *entry *= 1.0 + DAMPING);
        self.diagonal = self.entries.iter().step_by(order + 1).copied().collect();
    }
}

impl Model<'_, Dense> {
    /// A position where no coordinate's violation exceeds `tolerance`, if rounding allows.
    pub(crate) fn minimise(&self, tolerance: f64) -> Position {
        const MOST_ROUNDS: usize = 50;
        let mut position = self.origin();
        for _ in 0..MOST_ROUNDS {
            // A solve costs about as much as these sweeps.
            if self.descend(&mut position, tolerance, 4 + self.hessian.order / 64) {
                break;
            }
            solve_on_support(self, &mut position);
        }
        position
    }
}

impl Hessian for Dense {
    fn state_length(&self) -> usize {
        self.order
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
    let entries = support
        .iter()
        .flat_map(|a| support.iter().map(move |b| hessian.entries[a * hessian.order + b]));
    let Some(factor) = Cholesky::new(entries.collect(), support.len(), 1) else { return };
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

//! Cholesky factors of positive semi-definite matrices.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{
    LdltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_unit_upper_triangular_in_place,
};
use faer::{MatMut, MatRef, Par};

/// Takes the place of a pivot that is zero to rounding, which removes its coordinate.
const DROPPED_PIVOT: f64 = 1e60;

/// The factor of a symmetric matrix, singular or not.
///
/// The matrix is first scaled to a unit diagonal, so the units of a column do not matter. A
/// coordinate that the earlier ones determine is *aliased*: solutions are 0 there.
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// Column-major: `D` on the diagonal and the unit triangle `L` below it.
    factor: Vec<f64>,
    /// 1/√diagonal, or 0 for an aliased coordinate.
    scales: Vec<f64>,
}

impl Cholesky {
    /// A pivot below this share of its diagonal entry is rounding noise.
    pub const LEAST_PIVOT: f64 = 1e-13;

    /// The time to fill and factorise a matrix, in entries of a sparse pass.
    pub fn cost(order: usize) -> f64 {
        (order as f64).powi(2) * (2.0 + order as f64 / 60.0)
    }

    /// Factorises a full symmetric matrix in its own storage. `None` if it is not finite.
    pub fn new(mut matrix: Vec<f64>, order: usize, n_threads: usize) -> Option<Self> {
        assert_eq!(matrix.len(), order * order);
        let diagonal = || matrix.iter().step_by(order + 1);
        if !diagonal().all(|entry| entry.is_finite()) {
            return None;
        }
        let scale =
            |&entry: &f64| if entry >= f64::MIN_POSITIVE { 1.0 / entry.sqrt() } else { 0.0 };
        let mut scales: Vec<f64> = diagonal().map(scale).collect();
        for (at, &scale) in scales.iter().enumerate() {
            let column = &mut matrix[at * order..][at..order];
            column.iter_mut().zip(&scales[at..]).for_each(|(x, other)| *x = *x * scale * other);
        }
        let threads = crate::parallelism(order, n_threads);
        // faer's L·Lᵀ form would divide by the old pivot after all, so this is the L·D·Lᵀ form.
        let positive = vec![1; order];
        let dropping = LdltRegularization {
            dynamic_regularization_signs: Some(&positive),
            dynamic_regularization_delta: DROPPED_PIVOT,
            dynamic_regularization_epsilon: Self::LEAST_PIVOT,
        };
        let scratch = cholesky_in_place_scratch::<f64>(order, threads, Default::default());
        cholesky_in_place(
            MatMut::from_column_major_slice_mut(&mut matrix, order, order),
            dropping,
            threads,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .ok()?;
        // A true pivot of a matrix with a unit diagonal is at most 1.
        for (scale, &pivot) in scales.iter_mut().zip(matrix.iter().step_by(order + 1)) {
            if pivot > 2.0 {
                *scale = 0.0;
            }
        }
        Some(Self { factor: matrix, scales })
    }

    /// Whether the earlier coordinates determine this one.
    pub fn is_aliased(&self, coordinate: usize) -> bool {
        self.scales[coordinate] == 0.0
    }

    /// The share of a coordinate's diagonal entry that the earlier coordinates leave unexplained.
    pub fn pivot(&self, coordinate: usize) -> f64 {
        self.factor[coordinate * (self.scales.len() + 1)]
    }

    /// Replaces each right-hand side, laid one after another in `sides`, by its solution.
    pub fn solve(&self, sides: &mut [f64]) {
        let order = self.scales.len();
        if order == 0 {
            return;
        }
        let rescale = |sides: &mut [f64]| {
            for side in sides.chunks_exact_mut(order) {
                side.iter_mut().zip(&self.scales).for_each(|(value, scale)| *value *= scale);
            }
        };
        rescale(sides);
        let factor = MatRef::from_column_major_slice(&self.factor, order, order);
        let mut columns = MatMut::from_column_major_slice_mut(sides, order, sides.len() / order);
        solve_unit_lower_triangular_in_place(factor, columns.as_mut(), Par::Seq);
        for column in columns.as_mut().col_iter_mut() {
            column.iter_mut().enumerate().for_each(|(at, value)| *value /= self.pivot(at));
        }
        solve_unit_upper_triangular_in_place(factor.transpose(), columns, Par::Seq);
        rescale(sides);
    }

    /// The inverse over the coordinates that are not aliased, with zeros elsewhere.
    pub fn inverse(&self) -> Vec<f64> {
        let order = self.scales.len();
        let mut inverse = vec![0.0; order * order];
        inverse.iter_mut().step_by(order + 1).for_each(|entry| *entry = 1.0);
        self.solve(&mut inverse);
        inverse
    }

    /// Gives back the matrix's storage, for the next one.
    pub fn into_storage(self) -> Vec<f64> {
        self.factor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `XᵀX`, where every fifth column of `X` is the sum of the two before it. The larger order
    /// takes faer's blocked path.
    #[test]
    fn aliased_coordinates_are_dropped_and_the_rest_solved() {
        for order in [5, 12, 200] {
            let free = |row: usize, column: usize| {
                ((row * row * 7 + column * column * 3 + row * column * 11) as f64).sin()
            };
            let x = |row, column: usize| match column % 5 {
                2 => free(row, column - 1) + free(row, column - 2),
                _ => free(row, column),
            };
            let columns: Vec<Vec<f64>> =
                (0..order).map(|j| (0..3 * order).map(|i| x(i, j)).collect()).collect();
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let matrix: Vec<f64> =
                columns.iter().flat_map(|a| columns.iter().map(|b| dot(a, b))).collect();
            let truth: Vec<f64> = (0..order).map(|at| f64::from(at % 5 != 2)).collect();
            let mut solution: Vec<f64> = matrix.chunks(order).map(|row| dot(row, &truth)).collect();
            let factor = Cholesky::new(matrix, order, 1).unwrap();
            factor.solve(&mut solution);
            for at in 0..order {
                assert_eq!(factor.is_aliased(at), at % 5 == 2, "{at} of {order}");
                assert!(
                    (solution[at] - truth[at]).abs() < 1e-9,
                    "{at} of {order}: {}",
                    solution[at]
                );
            }
        }
    }
}

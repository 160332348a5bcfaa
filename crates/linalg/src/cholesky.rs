//! Cholesky factors of positive semi-definite matrices.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{
    LltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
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
    /// Column-major, in the lower triangle.
    factor: Vec<f64>,
    /// 1/√diagonal, or 0 for an aliased coordinate.
    scales: Vec<f64>,
}

impl Cholesky {
    /// A pivot below this share of its diagonal entry is rounding noise.
    pub const LEAST_PIVOT: f64 = 1e-13;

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
        let dropping = LltRegularization {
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
        self.factor[coordinate * (self.scales.len() + 1)].powi(2)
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
        solve_lower_triangular_in_place(factor, columns.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(factor.transpose(), columns, Par::Seq);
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

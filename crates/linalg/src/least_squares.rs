//! Linear least squares by Householder QR, over rows that arrive in a stream.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::{Mat, Par};

/// Minimises `‖A·x − b‖` in memory that does not grow with the number of rows: the triangle
/// `[R c]` of the rows so far is stacked on each new batch and factorised again.
#[derive(Debug, Clone)]
pub struct LeastSquares {
    /// `[R c]` in the first `order` rows, then the rows not yet absorbed.
    stack: Mat<f64>,
    order: usize,
    n_rows: usize,
    /// The column of the leading entry of each row of `R`. Other columns are aliased.
    leading: Vec<usize>,
}

impl LeastSquares {
    /// New rows per factorisation. Factorising the triangle again then adds at most a sixth.
    fn batch(order: usize) -> usize {
        (4 * order).max(512)
    }

    /// The memory that a problem with `order` unknowns takes.
    pub fn n_bytes(order: usize) -> f64 {
        8.0 * (order + Self::batch(order)) as f64 * (order + 1) as f64
    }

    /// A problem with `order` unknowns and no rows yet.
    pub fn new(order: usize) -> Self {
        let stack = Mat::zeros(order + Self::batch(order), order + 1);
        Self { stack, order, n_rows: order, leading: Vec::new() }
    }

    /// Adds the equation `Σ value·x[column] = side`.
    pub fn add_row(&mut self, entries: impl IntoIterator<Item = (usize, f64)>, side: f64) {
        if self.n_rows == self.stack.nrows() {
            self.absorb();
        }
        for (column, value) in entries {
            self.stack[(self.n_rows, column)] = value;
        }
        self.stack[(self.n_rows, self.order)] = side;
        self.n_rows += 1;
    }

    /// Adds the rows of another problem with the same unknowns.
    pub fn merge(&mut self, mut other: Self) {
        other.absorb();
        for (row, &first) in other.leading.iter().enumerate() {
            let entries = (first..other.order).map(|column| (column, other.stack[(row, column)]));
            self.add_row(entries, other.stack[(row, other.order)]);
        }
    }

    /// Folds the waiting rows into the triangle.
    pub fn absorb(&mut self) {
        if self.n_rows == self.order {
            return;
        }
        let (n_rows, order) = (self.n_rows, self.order);
        let block = recommended_block_size::<f64>(n_rows, order + 1);
        let scratch =
            qr_in_place_scratch::<f64>(n_rows, order + 1, block, Par::Seq, Default::default());
        let mut stack = self.stack.as_mut().subrows_mut(0, n_rows);
        qr_in_place(
            stack.as_mut(),
            Mat::zeros(block, order + 1).as_mut(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        // faer passes over a dependent column, so R is a staircase. What lies under the stairs
        // is reflectors and rounding noise.
        self.leading.clear();
        for column in 0..order {
            let rank = self.leading.len();
            let above = stack.as_ref().col(column).subrows(0, rank).norm_l2();
            let pivot = stack[(rank, column)].abs();
            if pivot > 16.0 * (n_rows - rank) as f64 * f64::EPSILON * above.hypot(pivot) {
                self.leading.push(column);
            }
            let rank = self.leading.len();
            stack.as_mut().col_mut(column).subrows_mut(rank, n_rows - rank).fill(0.0);
        }
        let rank = self.leading.len();
        stack.col_mut(order).subrows_mut(rank, n_rows - rank).fill(0.0);
        self.n_rows = order;
    }

    /// The solution that is 0 on each column that the earlier ones determine.
    pub fn solve(mut self) -> Vec<f64> {
        self.absorb();
        let mut solution = vec![0.0; self.order];
        for (row, &column) in self.leading.iter().enumerate().rev() {
            let known: f64 =
                (column + 1..self.order).map(|at| self.stack[(row, at)] * solution[at]).sum();
            solution[column] = (self.stack[(row, self.order)] - known) / self.stack[(row, column)];
        }
        solution
    }
}

//! The observed information at a maximum-likelihood estimate: aliases and standard errors.

use logitlab_core::kernels::{parallel, vector};
use logitlab_core::linalg::Cholesky;
use logitlab_core::{Design, Layout, LocalProblem, Problem, memory};

/// A variance this many times what it would be without the other columns is rounding noise.
const GREATEST_INFLATION: f64 = 1e12;

pub(crate) struct Information {
    /// The parameters that are not of the reference class. Intercepts come first, so that of two
    /// that determine each other it is the column that is aliased.
    free: Vec<usize>,
    n_parameters: usize,
    /// `Σ sᵢ` times the Hessian, over `free`.
    matrix: Vec<f64>,
    /// Its inverse, with zeros for the aliased parameters.
    covariance: Vec<f64>,
}

impl Information {
    /// `None` if the Hessian does not fit in memory or is not finite.
    pub(crate) fn at(problem: &LocalProblem<'_>, point: &[f64]) -> Option<Self> {
        let (design, n_parameters) = (problem.data().design(), point.len());
        memory::require_matrices(n_parameters, 5.0).ok()?;
        let mut hessian = vec![0.0; n_parameters * n_parameters];
        problem.expand(point, &mut vec![0.0; n_parameters]).1.matrix(&mut hessian);
        let is_free = |at: &usize| !matches!(design.layout(), Layout::Softmax { n_classes } if at.is_multiple_of(*n_classes));
        let free: Vec<usize> = (design.n_weights()..n_parameters)
            .chain(0..design.n_weights())
            .filter(is_free)
            .collect();
        let (order, weight) = (free.len(), problem.data().total_weight());
        let pairs =
            free.iter().flat_map(|row| free.iter().map(move |column| row * n_parameters + column));
        let matrix: Vec<f64> = pairs.map(|at| weight * hessian[at]).collect();
        drop(hessian);
        // Rounding can leave an alias a small pivot instead of none. The inverse then gives it away.
        let mut reduced = matrix.clone();
        loop {
            let factor = Cholesky::new(reduced.clone(), order, parallel::n_rayon_threads())?;
            let covariance = factor.inverse();
            let diagonal = (0..order).map(|at| at * (order + 1));
            if diagonal.into_iter().all(|at| covariance[at] * matrix[at] <= GREATEST_INFLATION) {
                return Some(Self { free, n_parameters, matrix, covariance });
            }
            let kept = (0..order).filter(|&at| !factor.is_aliased(at));
            let weakest = kept.min_by(|&a, &b| factor.pivot(a).total_cmp(&factor.pivot(b)))?;
            reduced[weakest * (order + 1)] = 0.0;
        }
    }

    /// The places in `free` of the aliased parameters.
    fn aliased(&self) -> impl Iterator<Item = usize> {
        (0..self.free.len()).filter(|at| self.covariance[at * (self.free.len() + 1)] == 0.0)
    }

    pub(crate) fn n_aliased(&self) -> usize {
        self.aliased().count()
    }

    /// The columns with an aliased parameter. Among seen pairs, the last class of a predicate that
    /// has them all is always aliased, which says nothing of the column.
    pub(crate) fn aliased_columns(&self, design: &Design<'_>) -> Vec<usize> {
        let mut is_aliased = vec![false; self.n_parameters];
        self.aliased().for_each(|at| is_aliased[self.free[at]] = true);
        let layout = design.layout();
        let is_named = |&column: &usize| {
            let own = &is_aliased[layout.parameters_of_column(column)];
            let expected = matches!(layout, Layout::Pairs(pairs) if own.len() == pairs.n_classes);
            own.iter().filter(|&&is_aliased| is_aliased).count() > usize::from(expected)
        };
        (0..design.features().n_columns()).filter(is_named).collect()
    }

    /// Moves each aliased parameter's effect to the parameters that determine it.
    pub(crate) fn clear_aliases(&self, point: &mut [f64]) {
        let order = self.free.len();
        let mut effect = vec![0.0; order];
        for at in self.aliased() {
            let value = std::mem::take(&mut point[self.free[at]]);
            vector::add_scaled(&mut effect, value, &self.matrix[at * order..][..order]);
        }
        for (&parameter, row) in self.free.iter().zip(self.covariance.chunks_exact(order.max(1))) {
            point[parameter] += vector::dot(row, &effect);
        }
    }

    /// The standard errors of `T·point`, where `restore` applies the linear map `T`.
    pub(crate) fn standard_errors(&self, restore: impl Fn(&mut [f64])) -> Vec<Option<f64>> {
        let (order, n_parameters) = (self.free.len(), self.n_parameters);
        let transform = |values: &mut dyn Iterator<Item = f64>| {
            let mut point = vec![0.0; n_parameters];
            self.free.iter().zip(values).for_each(|(&parameter, value)| point[parameter] = value);
            restore(&mut point);
            point
        };
        // The diagonal of T·C·Tᵀ.
        let rows = self.covariance.chunks_exact(order.max(1));
        let half: Vec<Vec<f64>> = rows.map(|row| transform(&mut row.iter().copied())).collect();
        // In two factors, since a variance can overflow where its root does not.
        let error = |parameter: usize| {
            let size = half.iter().map(|row| row[parameter].abs()).fold(0.0, f64::max);
            let rest = transform(&mut half.iter().map(|row| row[parameter] / size))[parameter];
            (rest > 0.0).then(|| size.sqrt() * rest.sqrt())
        };
        (0..n_parameters).map(error).collect()
    }
}

//! The observed information at a maximum-likelihood estimate: aliases and standard errors.

use logitlab_core::kernels::{PairSums, n_pairs, pair_index, parallel, vector};
use logitlab_core::linalg::{Cholesky, View, add_product};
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
    /// The logarithm of the determinant of `matrix`, without those.
    ln_determinant: f64,
    /// The sandwich's covariance, if that is wanted for the standard errors.
    robust: Option<Vec<f64>>,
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
                let kept = (0..order).filter(|&at| !factor.is_aliased(at));
                let ln_determinant =
                    kept.map(|at| (factor.pivot(at) * matrix[at * (order + 1)]).ln()).sum();
                return Some(Self {
                    free,
                    n_parameters,
                    matrix,
                    covariance,
                    ln_determinant,
                    robust: None,
                });
            }
            let kept = (0..order).filter(|&at| !factor.is_aliased(at));
            let weakest = kept.min_by(|&a, &b| factor.pivot(a).total_cmp(&factor.pivot(b)))?;
            reduced[weakest * (order + 1)] = 0.0;
        }
    }

    pub(crate) fn ln_determinant(&self) -> f64 {
        self.ln_determinant
    }

    /// The inverse over all parameters, with zeros for those that are aliased or not free.
    pub(crate) fn inverse(&self) -> Vec<f64> {
        let mut inverse = vec![0.0; self.n_parameters.pow(2)];
        self.places().zip(&self.covariance).for_each(|(at, &entry)| inverse[at] = entry);
        inverse
    }

    /// Where each entry over `free` lies in a matrix over all parameters.
    fn places(&self) -> impl Iterator<Item = usize> {
        self.free.iter().flat_map(move |row| {
            self.free.iter().map(move |column| row * self.n_parameters + column)
        })
    }

    /// Multiplies by `factor` times the inverse.
    pub(crate) fn solve(&self, values: &mut [f64], factor: f64) {
        let side: Vec<f64> = self.free.iter().map(|&at| values[at]).collect();
        values.fill(0.0);
        for (&at, row) in self.free.iter().zip(self.covariance.chunks_exact(side.len().max(1))) {
            values[at] = factor * vector::dot(row, &side);
        }
    }

    /// Takes `I⁻¹·(Σ g·gᵀ)·I⁻¹` as the covariance, where `g` is an event's gradient (Huber and White's HC0). A
    /// row's weight counts repeats, and its class's factor scales its gradient.
    pub(crate) fn make_robust(
        &mut self,
        problem: &LocalProblem<'_>,
        point: &[f64],
        class_factors: Option<&[f64]>,
    ) {
        let (data, design, width) = (problem.data(), problem.data().design(), self.n_parameters);
        let (mut residuals, mut packed) = (vec![0.0; design.n_scores()], vec![0.0; n_pairs(width)]);
        problem.evaluate_keeping(point, &mut vec![0.0; width], &mut residuals);
        let chunks = design
            .chunks(parallel::n_chunks_with_overhead(design.hessian_cost() as usize, packed.len()));
        parallel::Accumulators::default().sum(chunks.into_iter(), &mut packed, |events, packed| {
            let mut sums = PairSums::new(packed, width, false, 1);
            let (mut terms, mut parameters, mut slopes) = (Vec::new(), Vec::new(), Vec::new());
            for event in events {
                let own = &residuals[design.scores_of(event..event + 1)];
                terms.clear();
                design.for_each_entry(event, |slot, at, value| {
                    terms.push((at as u32, own[slot] * value))
                });
                terms.sort_by_key(|term| term.0);
                let by_parameter = || terms.chunk_by(|a, b| a.0 == b.0);
                parameters.splice(.., by_parameter().map(|same| same[0].0));
                slopes.splice(
                    ..,
                    by_parameter().map(|same| same.iter().map(|term| term.1).sum::<f64>()),
                );
                let factor =
                    class_factors.map_or(1.0, |factors| factors[data.labels()[event] as usize]);
                sums.add_entries(&parameters, Some(&slopes), &[data.weight(event) * factor]);
            }
            sums.finish();
        });
        let order = self.free.len();
        let mut product: Vec<f64> =
            self.places().map(|at| packed[pair_index(at / width, at % width)]).collect();
        // Twice M ← C·Mᵀ, which gives C·M·C.
        for _ in 0..2 * order.min(1) {
            let right = std::mem::replace(&mut product, vec![0.0; order * order]);
            add_product(
                &mut product,
                View::new(&self.covariance, order),
                View::new(&right, order).transposed(),
            );
        }
        self.robust = Some(product);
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
        let rows = self.robust.as_ref().unwrap_or(&self.covariance).chunks_exact(order.max(1));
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

//! The Hessian of a [`crate::LocalProblem`]: `Σ sᵢ·Jᵢᵀ·(diag p − p·pᵀ)·Jᵢ / Σ sᵢ` plus L2, where
//! `Jᵢ` maps parameters to event `i`'s scores.

use std::ops::Range;

use logitlab_kernels::{PairSums, Row, n_pairs, pair_index, parallel, vector};

use logitlab_linalg::Cholesky;

use crate::design::add_to_intercepts;
use crate::normaliser::{self, variance};
use crate::{Curvature, CurvatureRows, Design, Expansion, Layout, Problem};

impl Design<'_> {
    /// The width and the outputs of the [`PairSums`] that form the Hessian.
    fn pair_sums_shape(&self) -> (usize, usize) {
        let width = self.features.n_columns() + usize::from(self.has_intercept);
        match self.layout {
            Layout::Logistic | Layout::Softmax { .. } => {
                (width, n_pairs(self.layout.scores_per_row()))
            }
            Layout::Pairs(_) | Layout::Grouped { .. } => (self.n_parameters(), 1),
        }
    }

    /// The cost of summing the Hessian, in the unit of [`Self::pass_cost`].
    pub fn hessian_cost(&self) -> f64 {
        const PROBED_EVENTS: usize = 64;
        let (width, n_outputs) = self.pair_sums_shape();
        let per_event = if let Layout::Logistic | Layout::Softmax { .. } = self.layout {
            PairSums::mean_row_cost(&self.features, width, n_outputs) + n_outputs as f64
        } else {
            let cost = |event: usize| {
                let mut n_entries = 0;
                self.for_each_entry(event, |_, _, _| n_entries += 1);
                let row = PairSums::row_cost(n_entries.min(width), width, 1);
                row * self.scores_of(event..event + 1).len() as f64 + 8.0 * n_entries as f64
            };
            let probes =
                (0..self.n_events()).step_by(self.n_events().div_ceil(PROBED_EVENTS).max(1));
            probes.clone().map(cost).sum::<f64>() / probes.len() as f64
        };
        // A pass reads each entry twice, so its unit is two indexed multiply-adds.
        0.5 * per_event * self.n_events() as f64
    }

    /// About how many passes take as long as summing and factorising the Hessian.
    pub fn hessian_passes(&self) -> f64 {
        (self.hessian_cost() + self.factorisation_cost()) / self.pass_cost() as f64
    }

    /// The cost of filling and factorising the Hessian once summed, in the same unit.
    pub fn factorisation_cost(&self) -> f64 {
        Cholesky::cost(self.n_parameters())
    }
}

impl Expansion<'_> {
    /// The residuals of some events.
    #[inline(always)]
    pub fn residuals_of(&self, events: Range<usize>) -> &[f64] {
        &self.residuals[self.problem.data.design.scores_of(events)]
    }

    /// Writes `weight·(diag p − p·pᵀ)` as a packed triangle.
    #[inline(always)]
    fn covariance(&self, event: usize, weight: f64, out: &mut [f64]) {
        let residuals = self.residuals_of(event..event + 1);
        if let [residual] = residuals {
            out[0] = weight * variance(*residual);
            return;
        }
        let label = self.problem.data.labels()[event] as usize;
        let probability = |class: usize| residuals[class] + f64::from(class == label);
        for (class, &residual) in residuals.iter().enumerate() {
            let (row, factor) =
                (&mut out[n_pairs(class)..][..=class], -weight * probability(class));
            row.iter_mut().zip(residuals).for_each(|(out, residual)| *out = factor * residual);
            if label < class {
                row[label] = factor * probability(label);
            }
            row[class] = weight * variance(residual);
        }
    }

    /// One threaded pass that sums into `out`, and then divides by `Σ sᵢ`.
    fn mean_over_chunks<T: Send>(
        &self,
        cost: usize,
        out: &mut [f64],
        task: impl Fn(Range<usize>, &mut [f64]) -> T + Sync,
    ) -> Vec<T> {
        let chunks = self.problem.chunks(cost, out.len()).into_iter();
        let results = self.problem.accumulators.sum(chunks, out, task);
        vector::scale(out, 1.0 / self.problem.data.total_weight());
        results
    }

    fn add_diagonal(&self, events: Range<usize>, target: &mut [f64]) {
        let data = &self.problem.data;
        let design = &data.design;
        let (mut variances, mut rows) = (Vec::new(), CurvatureRows::default());
        for block in design.blocks(events) {
            variances.clear();
            variances.extend(self.residuals_of(block.clone()).iter().map(|&r| variance(r)));
            normaliser::apply_weights(data, block.clone(), &mut variances);
            match design.layout {
                Layout::Logistic | Layout::Softmax { .. } => {
                    let (weights, intercepts) = target.split_at_mut(design.n_weights());
                    let per_row = design.layout.scores_per_row();
                    design.features.add_squares_transposed(block, &variances, per_row, weights);
                    add_to_intercepts(&variances, intercepts);
                }
                Layout::Pairs(_) => {
                    for (event, variances) in design.split(block, &mut variances) {
                        design.for_each_entry(event, |slot, at, x| {
                            target[at] += variances[slot] * x * x
                        });
                    }
                }
                Layout::Grouped { .. } => block.for_each(|event| {
                    let residuals = self.residuals_of(event..event + 1);
                    rows.for_each(data, event, residuals, |support, row, variance, _| {
                        let factor = data.weight(event) * variance;
                        support
                            .iter()
                            .zip(row)
                            .for_each(|(&at, x)| target[at as usize] += factor * x * x);
                    });
                }),
            }
        }
    }

    /// Sums the Hessians of some events, each multiplied by a factor.
    fn add_pair_sums(&self, events: impl Iterator<Item = (usize, f64)>, sums: &mut [f64]) {
        let data = &self.problem.data;
        let design = &data.design;
        let (width, n_outputs) = design.pair_sums_shape();
        let n_columns = width - usize::from(design.has_intercept);
        let mut sums = PairSums::new(sums, n_columns, design.has_intercept, n_outputs);
        let (mut covariance, mut rows) = (vec![0.0; n_outputs], CurvatureRows::default());
        for (event, factor) in events {
            let weight = factor * data.weight(event);
            if let Layout::Logistic | Layout::Softmax { .. } = design.layout {
                self.covariance(event, weight, &mut covariance);
                sums.add(design.features.row(event), &covariance);
            } else {
                let residuals = self.residuals_of(event..event + 1);
                rows.for_each(data, event, residuals, |support, row, variance, _| {
                    sums.add_entries(support, Some(row), &[weight * variance]);
                });
            }
        }
        sums.finish();
    }

    /// [`Curvature::matrix`] over a sample. `member(i)` gives an event and the factor on its weight.
    pub fn matrix_over(
        &self,
        size: usize,
        member: impl Fn(usize) -> (usize, f64) + Sync,
        out: &mut [f64],
    ) {
        let design = &self.problem.data.design;
        let (order, (width, n_outputs)) = (design.n_parameters(), design.pair_sums_shape());
        let (mut sums, share) =
            (vec![0.0; n_pairs(width) * n_outputs], size as f64 / design.n_events() as f64);
        let n_chunks = parallel::n_chunks_with_overhead(
            (share * design.hessian_cost()) as usize,
            2 * sums.len(),
        );
        self.problem.accumulators.sum(0..n_chunks, &mut sums, |index, sums| {
            self.add_pair_sums(parallel::chunk(size, n_chunks, index).map(&member), sums);
        });
        vector::scale(&mut sums, 1.0 / self.problem.data.total_weight());
        // Row by row, the lower half reads the sums in order. The upper half is its mirror.
        let per_column = order / width.max(1);
        for (at, row) in out.chunks_exact_mut(order.max(1)).enumerate() {
            let (column, class) = (at / per_column, at % per_column);
            let blocks = &sums[n_pairs(column) * n_outputs..n_pairs(column + 1) * n_outputs];
            if per_column == 1 {
                row[..=at].copy_from_slice(blocks);
            } else {
                for (entries, block) in
                    row.chunks_exact_mut(per_column).zip(blocks.chunks_exact(n_outputs))
                {
                    entries
                        .iter_mut()
                        .enumerate()
                        .for_each(|(other, entry)| *entry = block[pair_index(class, other)]);
                }
            }
            row[at] += self.problem.penalty().l2_at(at);
        }
        logitlab_linalg::mirror_lower(out, order);
        self.problem.work().add_passes(share);
    }
}

impl Curvature for Expansion<'_> {
    fn product(&self, direction: &[f64], out: &mut [f64]) -> f64 {
        let data = &self.problem.data;
        let design = &data.design;
        let least = self.mean_over_chunks(design.pass_cost(), out, |events, target| {
            let (mut least, mut changes) = (0f64, Vec::new());
            for block in design.blocks(events) {
                let residuals = self.residuals_of(block.clone());
                changes.resize(residuals.len(), 0.0);
                design.score_changes(block.clone(), direction, &mut changes);
                least = least.min(normaliser::probability_changes(
                    data,
                    block.clone(),
                    residuals,
                    &mut changes,
                ));
                normaliser::apply_weights(data, block.clone(), &mut changes);
                design.add_features(block, &changes, target);
            }
            least
        });
        self.problem.penalty().add_l2_gradient(direction, out);
        self.problem.work().add_passes(1.0);
        least.into_iter().fold(0.0, f64::min)
    }

    fn diagonal(&self, out: &mut [f64]) {
        let cost = self.problem.data.design.pass_cost();
        self.mean_over_chunks(cost, out, |events, target| self.add_diagonal(events, target));
        let penalty = self.problem.penalty();
        out.iter_mut().enumerate().for_each(|(at, entry)| *entry += penalty.l2_at(at));
        self.problem.work().add_passes(1.0);
    }

    fn matrix(&self, out: &mut [f64]) {
        self.matrix_over(self.problem.data.design.n_events(), |event| (event, 1.0), out);
    }

    fn intercept_matrix(&self, out: &mut [f64]) {
        let design = &self.problem.data.design;
        let order = design.n_intercepts();
        if order == 0 {
            return;
        }
        if order == 1 && self.problem.data.weights().is_none() {
            let sum = |rows: Range<usize>| vector::sum_of(&self.residuals[rows], variance);
            let sums = parallel::map_ranges(self.residuals.len(), self.residuals.len() / 2, sum);
            out[0] = sums.iter().sum::<f64>() / self.problem.data.total_weight();
            return;
        }
        // Off the diagonal it is `−Σ s·p·pᵀ`. On it, that would cancel, so the variances are summed apart.
        let (data, mut sums) = (&self.problem.data, vec![0.0; order + n_pairs(order)]);
        self.mean_over_chunks(design.n_events() * sums.len() / 4, &mut sums, |events, sums| {
            let (variances, products) = sums.split_at_mut(order);
            let (mut products, mut shares) =
                (PairSums::new(products, order, false, 1), vec![0.0; order]);
            for event in events {
                let (residuals, weight) = (self.residuals_of(event..event + 1), data.weight(event));
                variances
                    .iter_mut()
                    .zip(residuals)
                    .for_each(|(sum, &r)| *sum += weight * variance(r));
                if order > 1 {
                    shares.copy_from_slice(residuals);
                    shares[data.labels()[event] as usize] += 1.0;
                    products.add(Row::dense(&shares), &[weight]);
                }
            }
            products.finish();
        });
        for (at, entry) in out.iter_mut().enumerate() {
            let (row, column) = (at / order, at % order);
            *entry = if row == column { sums[row] } else { -sums[order + pair_index(row, column)] };
        }
    }

    fn mean_odds(&self) -> f64 {
        let data = &self.problem.data;
        if data.design.layout == Layout::Logistic && data.weights().is_none() {
            return vector::sum_of(&self.residuals, |r| r.abs() / (1.0 - r.abs()))
                / data.total_weight();
        }
        let odds = |event: usize| {
            let residuals = self.residuals_of(event..event + 1);
            let wrong = residuals[(data.labels()[event] as usize).min(residuals.len() - 1)].abs();
            if data.weight(event) > 0.0 { data.weight(event) * wrong / (1.0 - wrong) } else { 0.0 }
        };
        (0..data.design.n_events()).map(odds).sum::<f64>() / data.total_weight()
    }

    fn matrix_cost(&self) -> f64 {
        self.problem.data.design.hessian_passes()
    }
}

//! Ways to walk a design: block by block, event by event, entry by entry.

use std::ops::Range;

use logitlab_kernels::parallel;

use crate::{Dataset, Design, Layout};

impl Design<'_> {
    /// Cuts all events into `n_chunks` runs of about equal work.
    pub fn chunks(&self, n_chunks: usize) -> Vec<Range<usize>> {
        let work = |end: usize| self.features.n_stored_in(self.rows_of(0..end)) + 4 * end;
        let boundary = |index: usize| {
            let share = parallel::chunk(work(self.n_events()), n_chunks, index).start;
            let (mut low, mut high) = (0, self.n_events());
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if work(middle) < share { (middle + 1, high) } else { (low, middle) };
            }
            low
        };
        (0..n_chunks).map(|index| boundary(index)..boundary(index + 1)).collect()
    }

    /// Cuts `events` into blocks whose rows and scores stay in cache between two products.
    pub fn blocks(&self, events: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        // One output is bound by memory, and wants little more than repays a block's fixed cost. Several
        // are a matrix product, which wants more rows for each load of the weights.
        let (bytes, least) = match self.layout.scores_per_row() {
            1 => (48 << 10, 4),
            _ => (128 << 10, 48),
        };
        let per_event = (self.features.n_bytes() + 8 * self.n_scores()) / self.n_events().max(1);
        let size = (bytes / per_event.max(1)).clamp(least, 512) / 4 * 4;
        events.clone().step_by(size).map(move |first| first..events.end.min(first + size))
    }

    /// Each of `events` with its own part of their `scores`.
    #[inline(always)]
    pub fn split<'s>(
        &'s self,
        events: Range<usize>,
        mut scores: &'s mut [f64],
    ) -> impl Iterator<Item = (usize, &'s mut [f64])> {
        events.map(move |event| {
            let length = self.scores_of(event..event + 1).len();
            let (own, rest) = std::mem::take(&mut scores).split_at_mut(length);
            scores = rest;
            (event, own)
        })
    }

    /// Calls `visit(slot, parameter, value)` for each non-zero term `value·point[parameter]` of an
    /// event's scores, intercepts included. `slot` is the score's place within the event.
    #[inline(always)]
    pub fn for_each_entry(&self, event: usize, mut visit: impl FnMut(usize, usize, f64)) {
        for (candidate, row) in self.rows_of(event..event + 1).enumerate() {
            self.features.row(row).for_each(|column, value| match &self.layout {
                _ if value == 0.0 => {}
                Layout::Logistic | Layout::Grouped { .. } => visit(candidate, column, value),
                Layout::Softmax { n_classes } => {
                    (0..*n_classes)
                        .for_each(|class| visit(class, column * n_classes + class, value));
                }
                Layout::Pairs(pairs) => {
                    pairs
                        .of_column(column)
                        .for_each(|at| visit(pairs.classes[at] as usize, at, value));
                }
            });
        }
        (0..self.n_intercepts()).for_each(|class| visit(class, self.n_weights() + class, 1.0));
    }
}

/// An event's Hessian as a sum of squares: `Σ_c p_c·(f_c − f̄)(f_c − f̄)ᵀ`, where `f_c` are the
/// features of choice `c` and `f̄` is their mean under the model.
#[derive(Debug, Default)]
pub struct CurvatureRows {
    entries: Vec<(usize, u32, f64)>,
    support: Vec<u32>,
    rows: Vec<f64>,
    mean: Vec<f64>,
}

impl CurvatureRows {
    /// Calls `visit(parameters, row, variance, residual)` for each term. The event's Hessian is
    /// `Σ variance·row·rowᵀ` and its gradient `Σ residual·row`, before its weight. `residuals` are
    /// the event's own, from [`crate::Expansion::residuals`].
    pub fn for_each(
        &mut self,
        data: &Dataset<'_>,
        event: usize,
        residuals: &[f64],
        mut visit: impl FnMut(&[u32], &[f64], f64, f64),
    ) {
        let Self { entries, support, rows, mean } = self;
        entries.clear();
        data.design.for_each_entry(event, |slot, at, value| entries.push((slot, at as u32, value)));
        support.clear();
        support.extend(entries.iter().map(|entry| entry.1));
        support.sort();
        support.dedup();
        let width = support.len();
        if width == 0 {
            return;
        }
        rows.clear();
        rows.resize(residuals.len() * width, 0.0);
        let in_order = entries.iter().map(|entry| entry.1).eq(support.iter().copied());
        for (index, &(slot, at, value)) in entries.iter().enumerate() {
            let place = if in_order { index } else { support.partition_point(|&other| other < at) };
            rows[slot * width + place] = value;
        }
        if data.design.layout == Layout::Logistic {
            return visit(support, rows, crate::normaliser::variance(residuals[0]), residuals[0]);
        }
        // Measured from the observed choice, a feature that all choices share is exactly 0.
        let label = data.labels()[event] as usize;
        mean.clear();
        mean.extend_from_slice(&rows[label * width..][..width]);
        rows.chunks_exact_mut(width).for_each(|row| subtract(row, mean));
        mean.fill(0.0);
        for (row, residual) in rows.chunks_exact(width).zip(residuals) {
            mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += residual * value);
        }
        for (slot, (row, &residual)) in rows.chunks_exact_mut(width).zip(residuals).enumerate() {
            subtract(row, mean);
            visit(support, row, (residual + f64::from(slot == label)).max(0.0), residual);
        }
    }
}

fn subtract(row: &mut [f64], other: &[f64]) {
    row.iter_mut().zip(other).for_each(|(value, other)| *value -= other);
}

//! The linear map from parameters to scores: all of a model but its labels and its numbers.

use std::borrow::Cow;
use std::ops::Range;

use logitlab_kernels::{Matrix, Row, parallel, prefetch};
use pulp::{Scalar, Simd};

use crate::{DatasetError, Layout, Pairs, normaliser};

/// Rows and their layout. Scores lie event after event in one flat array.
#[derive(Debug, Clone, PartialEq)]
pub struct Design<'a> {
    pub(crate) features: Matrix<'a>,
    pub(crate) layout: Layout<'a>,
    pub(crate) has_intercept: bool,
    pub(crate) offsets: Option<Cow<'a, [f64]>>,
}

impl<'a> Design<'a> {
    /// Checks that the parts agree. Only the logistic and softmax models can have an intercept.
    pub fn new(
        features: Matrix<'a>,
        layout: Layout<'a>,
        has_intercept: bool,
    ) -> Result<Self, DatasetError> {
        layout.check(&features).map_err(DatasetError::Layout)?;
        if has_intercept && matches!(layout, Layout::Pairs(_) | Layout::Grouped { .. }) {
            return Err(DatasetError::Layout("a maximum-entropy model has no intercept"));
        }
        Ok(Self { features, layout, has_intercept, offsets: None })
    }

    /// Adds a known constant to each score.
    pub fn with_offsets(
        mut self,
        offsets: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, DatasetError> {
        let offsets = offsets.into();
        DatasetError::check_length("offsets", self.n_scores(), offsets.len())?;
        if let Some(index) = offsets.iter().position(|offset| !offset.is_finite()) {
            return Err(DatasetError::Offset { index, value: offsets[index] });
        }
        self.offsets = Some(offsets);
        Ok(self)
    }

    /// The same model over other rows of the same width, with no offsets. It does not check the pairs again.
    pub fn over<'s>(&'s self, features: Matrix<'s>) -> Result<Design<'s>, DatasetError> {
        DatasetError::check_length("columns", self.features.n_columns(), features.n_columns())?;
        match self.layout.borrowed() {
            Layout::Grouped { .. } => Err(DatasetError::Layout("groups belong to their rows")),
            layout => {
                Ok(Design { features, layout, has_intercept: self.has_intercept, offsets: None })
            }
        }
    }

    /// The same design, sharing these arrays.
    pub fn borrowed(&self) -> Design<'_> {
        Design {
            features: self.features.borrowed(),
            layout: self.layout.borrowed(),
            has_intercept: self.has_intercept,
            offsets: self.offsets().map(Cow::Borrowed),
        }
    }

    /// The rows.
    #[inline(always)]
    pub fn features(&self) -> &Matrix<'a> {
        &self.features
    }

    /// How the rows give scores.
    #[inline(always)]
    pub fn layout(&self) -> &Layout<'a> {
        &self.layout
    }

    /// The constant added to each score, if any.
    #[inline(always)]
    pub fn offsets(&self) -> Option<&[f64]> {
        self.offsets.as_deref()
    }

    /// The number of events.
    pub fn n_events(&self) -> usize {
        match &self.layout {
            Layout::Grouped { starts } => starts.len() - 1,
            _ => self.features.n_rows(),
        }
    }

    /// The number of scores of all events.
    pub fn n_scores(&self) -> usize {
        self.features.n_rows() * self.layout.scores_per_row()
    }

    /// The most scores that one event has.
    pub fn most_scores(&self) -> usize {
        match &self.layout {
            Layout::Grouped { starts } => starts.windows(2).map(|s| s[1] - s[0]).max().unwrap_or(0),
            layout => layout.scores_per_row(),
        }
    }

    /// The number of parameters that multiply a column. They come first, and are penalised.
    #[inline(always)]
    pub fn n_weights(&self) -> usize {
        match &self.layout {
            Layout::Pairs(pairs) => pairs.classes.len(),
            layout => self.features.n_columns() * layout.scores_per_row(),
        }
    }

    /// The number of intercepts. They come last.
    #[inline(always)]
    pub fn n_intercepts(&self) -> usize {
        usize::from(self.has_intercept) * self.layout.scores_per_row()
    }

    /// The length of a point.
    pub fn n_parameters(&self) -> usize {
        self.n_weights() + self.n_intercepts()
    }

    /// The rows of the matrix that belong to some events.
    #[inline(always)]
    pub fn rows_of(&self, events: Range<usize>) -> Range<usize> {
        match &self.layout {
            Layout::Grouped { starts } => starts[events.start]..starts[events.end],
            _ => events,
        }
    }

    /// The place of some events' scores among all scores.
    #[inline(always)]
    pub fn scores_of(&self, events: Range<usize>) -> Range<usize> {
        let (rows, per_row) = (self.rows_of(events), self.layout.scores_per_row());
        rows.start * per_row..rows.end * per_row
    }

    /// The cost of a pass, in multiply-adds of a sparse product with one output.
    pub fn pass_cost(&self) -> usize {
        const NORMALISER_COST: usize = 4;
        /// The mispredicted ends of a sparse row's loops.
        const SPARSE_ROW_COST: usize = 8;
        let (entries, per_row) = match self.features.is_sparse() {
            true => (self.features.n_stored(), SPARSE_ROW_COST),
            false => (self.features.n_stored() / 3, 0),
        };
        entries * (1 + self.layout.scores_per_row() / 3)
            + NORMALISER_COST * self.n_scores()
            + per_row * self.features.n_rows()
    }

    /// Writes the scores of some events at `point`, offsets included.
    pub fn scores(&self, events: Range<usize>, point: &[f64], out: &mut [f64]) {
        self.score_changes(events.clone(), point, out);
        self.add_offsets(events, out);
    }

    /// Writes how far a move by `direction` changes the scores of some events.
    pub fn score_changes(&self, events: Range<usize>, direction: &[f64], out: &mut [f64]) {
        let (weights, intercepts) = direction.split_at(self.n_weights());
        let (rows, per_row) = (self.rows_of(events), self.layout.scores_per_row());
        match &self.layout {
            Layout::Pairs(pairs) => {
                for (row, out) in rows.zip(out.chunks_exact_mut(per_row)) {
                    self.gather_pairs(pairs, row, weights, out);
                }
            }
            _ => self.features.multiply(rows, weights, per_row, out),
        }
        add_intercepts(intercepts, out);
    }

    /// The transpose of [`Self::score_changes`]: adds each score's features times its factor.
    pub fn add_features(&self, events: Range<usize>, factors: &[f64], target: &mut [f64]) {
        let (weights, intercepts) = target.split_at_mut(self.n_weights());
        let (rows, per_row) = (self.rows_of(events), self.layout.scores_per_row());
        match &self.layout {
            Layout::Pairs(pairs) => {
                for (row, factors) in rows.zip(factors.chunks_exact(per_row)) {
                    self.scatter_pairs(pairs, row, factors, weights);
                }
            }
            _ => self.features.add_transposed(rows, factors, per_row, weights),
        }
        add_to_intercepts(factors, intercepts);
    }

    /// Writes the part of one event's scores that comes from `weights`, with no intercept or
    /// offset. For use inside a dispatched loop.
    #[inline(always)]
    pub fn event_products<S: Simd>(&self, simd: S, event: usize, weights: &[f64], out: &mut [f64]) {
        match &self.layout {
            Layout::Logistic => out[0] = self.features.row(event).dot(simd, weights),
            Layout::Softmax { .. } => self.features.row(event).dot_many(simd, weights, out),
            Layout::Pairs(pairs) => self.gather_pairs(pairs, event, weights, out),
            Layout::Grouped { starts } => {
                for (row, out) in (starts[event]..).zip(out) {
                    *out = self.features.row(row).dot(simd, weights);
                }
            }
        }
    }

    /// Writes one event's scores at a point split into weights and intercepts. For use inside a
    /// dispatched loop.
    #[inline(always)]
    pub fn event_scores<S: Simd>(
        &self,
        simd: S,
        event: usize,
        (weights, intercepts): (&[f64], &[f64]),
        out: &mut [f64],
    ) {
        self.event_products(simd, event, weights, out);
        out.iter_mut().zip(intercepts).for_each(|(score, intercept)| *score += intercept);
        self.add_offsets(event..event + 1, out);
    }

    /// The transpose of [`Self::event_products`].
    #[inline(always)]
    pub fn add_event<S: Simd>(&self, simd: S, event: usize, factors: &[f64], weights: &mut [f64]) {
        match &self.layout {
            Layout::Logistic => self.features.row(event).add_to(simd, factors[0], weights),
            Layout::Softmax { .. } => self.features.row(event).add_to_many(simd, factors, weights),
            Layout::Pairs(pairs) => self.scatter_pairs(pairs, event, factors, weights),
            Layout::Grouped { starts } => {
                for (row, &factor) in (starts[event]..).zip(factors) {
                    self.features.row(row).add_to(simd, factor, weights);
                }
            }
        }
    }

    /// Adds the offsets of some events to their scores.
    #[inline(always)]
    pub fn add_offsets(&self, events: Range<usize>, scores: &mut [f64]) {
        if let Some(offsets) = self.offsets() {
            let offsets = &offsets[self.scores_of(events)];
            scores.iter_mut().zip(offsets).for_each(|(score, offset)| *score += offset);
        }
    }

    fn gather_pairs(&self, pairs: &Pairs<'_>, row: usize, weights: &[f64], out: &mut [f64]) {
        let (row, starts, classes) =
            (self.features.row(row), &pairs.starts[..], &pairs.classes[..]);
        // A rare predicate's pairs are far off, so ask for all of them at once.
        for &column in row.columns().unwrap_or_default() {
            prefetch(classes.as_ptr().wrapping_add(starts[column as usize]));
            prefetch(weights.as_ptr().wrapping_add(starts[column as usize]));
        }
        out.fill(0.0);
        row.for_each(
            #[inline(always)]
            |column, value| {
                let at = starts[column]..starts[column + 1];
                // SAFETY: the layout was checked, so a column's classes rise and stay below their number.
                let own = unsafe {
                    Row::sparse_unchecked(pairs.n_classes, &classes[at.clone()], &weights[at])
                };
                own.add_to(Scalar, value, out);
            },
        );
    }

    fn scatter_pairs(&self, pairs: &Pairs<'_>, row: usize, factors: &[f64], weights: &mut [f64]) {
        let (starts, classes) = (&pairs.starts[..], &pairs.classes[..]);
        self.features.row(row).for_each(
            #[inline(always)]
            |column, value| {
                let at = starts[column]..starts[column + 1];
                for (&class, weight) in classes[at.clone()].iter().zip(&mut weights[at]) {
                    *weight += value * factors[class as usize];
                }
            },
        );
    }

    /// The scores of all events at `point`.
    pub fn all_scores(&self, point: &[f64]) -> Vec<f64> {
        self.for_each_block(self.layout.scores_per_row(), |block, out| {
            self.scores(block, point, out)
        })
    }

    /// The probability of each class of each event at `point`: two a row for the logistic model,
    /// else one a score.
    pub fn probabilities(&self, point: &[f64]) -> Vec<f64> {
        let per_row =
            if self.layout == Layout::Logistic { 2 } else { self.layout.scores_per_row() };
        self.for_each_block(per_row, |block, out| self.write_probabilities(block, point, out))
    }

    /// Writes the [`Self::probabilities`] of some events.
    pub fn write_probabilities(&self, events: Range<usize>, point: &[f64], out: &mut [f64]) {
        self.scores(events.clone(), point, &mut out[..self.scores_of(events.clone()).len()]);
        normaliser::to_probabilities(self, events, out);
    }

    /// `per_row` values for each row, which `write` gives block by block, on all threads.
    fn for_each_block(
        &self,
        per_row: usize,
        write: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let mut values = logitlab_kernels::zeroed(per_row * self.features.n_rows());
        let length = |events: &Range<usize>| per_row * self.rows_of(events.clone()).len();
        let parts =
            parallel::split(&mut values, self.chunks(parallel::n_chunks(self.pass_cost())), length);
        parallel::map(parts, |(events, own)| {
            parallel::split(own, self.blocks(events), length)
                .into_iter()
                .for_each(|(block, out)| write(block, out));
        });
        values
    }
}

#[inline(always)]
fn add_intercepts(intercepts: &[f64], scores: &mut [f64]) {
    match intercepts {
        [] => {}
        [intercept] => scores.iter_mut().for_each(|score| *score += intercept),
        _ => {
            for scores in scores.chunks_exact_mut(intercepts.len()) {
                scores
                    .iter_mut()
                    .zip(intercepts)
                    .for_each(|(score, intercept)| *score += intercept);
            }
        }
    }
}

/// Adds each score's factor to its class's intercept.
pub(crate) fn add_to_intercepts(factors: &[f64], intercepts: &mut [f64]) {
    match intercepts {
        [] => {}
        [intercept] => *intercept += logitlab_kernels::vector::sum(factors),
        _ => {
            for factors in factors.chunks_exact(intercepts.len()) {
                intercepts.iter_mut().zip(factors).for_each(|(sum, factor)| *sum += factor);
            }
        }
    }
}

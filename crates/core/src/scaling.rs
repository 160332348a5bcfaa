//! Shifting and scaling columns, and carrying points between the two sets of units.

use logitlab_kernels::{Matrix, Storage, parallel};

use crate::moments::sampled_quartiles;
use crate::{ColumnMoments, Dataset, DatasetError, Layout, Penalty};

/// The change of columns `x′ⱼ = (xⱼ − shifts[j])·factors[j]`. The scores stay the same under
/// `wⱼ = w′ⱼ·factors[j]`, with the intercept taking up the shifts.
#[derive(Debug, Clone, PartialEq)]
pub struct Scaling {
    /// What is subtracted from each column. All 0 unless the model has an intercept.
    pub shifts: Vec<f64>,
    /// What each column is then multiplied by.
    pub factors: Vec<f64>,
}

impl Scaling {
    /// Gives each column a standard deviation of 1, and centres it where that keeps the model and
    /// the sparsity. A uniform penalty on the result penalises each column in units of its
    /// deviation. A constant column keeps its units.
    pub fn standardising(data: &Dataset<'_>) -> Self {
        let ColumnMoments { means, deviations, .. } = ColumnMoments::of(data);
        // A column whose mean exceeds its deviation is over half full, so centring at most doubles it.
        let shift = |(&mean, &deviation): (&f64, &f64)| {
            let is_cheap = !data.design.features.is_sparse() || mean.abs() > deviation;
            if data.design.has_intercept && is_cheap { mean } else { 0.0 }
        };
        let factor = |deviation: &f64| if deviation.is_normal() { 1.0 / deviation } else { 1.0 };
        Self {
            shifts: means.iter().zip(&deviations).map(shift).collect(),
            factors: deviations.iter().map(factor).collect(),
        }
    }

    /// Brings the non-zero values of each column to about unit size, for the same optimum under
    /// [`Self::penalty`]. Indicators stay as they are. The shifts are medians, since the mean of a
    /// column with an outlier would make the other rows look constant. The factors are powers of two,
    /// so they lose nothing.
    pub fn conditioning(data: &Dataset<'_>, penalty: &Penalty) -> Self {
        let ColumnMoments { means, deviations, densities } = ColumnMoments::of(data);
        let mut shifts = vec![0.0; means.len()];
        if data.design.has_intercept {
            sampled_quartiles(data, 0.4, |value, _| value != 0.0)
                .into_iter()
                .for_each(|(column, [_, median, _])| shifts[column] = median);
        }
        let is_grouped = matches!(data.design.layout, Layout::Grouped { .. });
        let factor = |column: usize| {
            let offset = if is_grouped { 0.0 } else { means[column] - shifts[column] };
            let l2 = penalty.l2_at(data.design.layout.parameters_of_column(column).start);
            let size = (deviations[column].hypot(offset) / densities[column].sqrt())
                .hypot(2.0 * l2.sqrt());
            if size.is_normal() { (-size.log2().round()).exp2() } else { 1.0 }
        };
        Self { factors: (0..means.len()).map(factor).collect(), shifts }
    }

    /// Whether some column lies so far from 0, for its spread, that a Hessian would lose over six
    /// digits to the intercept. It reads a few rows only.
    pub fn has_far_column(data: &Dataset<'_>) -> bool {
        const FAR: f64 = 1e3;
        let is_far = |(_, [low, median, high]): (usize, [f64; 3])| {
            median.abs() > FAR * if high > low { high - low } else { 1.0 }
        };
        let is_close = |value: f64, before: f64| (value - before).abs() < 0.01 * value.abs();
        data.design.has_intercept && sampled_quartiles(data, 0.1, is_close).into_iter().any(is_far)
    }

    /// A copy of `data` in the new units. In the grouped model, a feature that every candidate of
    /// an event has is measured from the observed candidate's, which changes no probability.
    pub fn apply<'a>(&self, data: Dataset<'a>) -> Result<Dataset<'a>, DatasetError> {
        let features = self
            .transform(&data)
            .map_err(|_| DatasetError::Layout("a rescaled value overflows"))?;
        data.with_features(features)
    }

    fn transform(
        &self,
        data: &Dataset<'_>,
    ) -> Result<Matrix<'static>, logitlab_kernels::MatrixError> {
        let (design, features) = (&data.design, &data.design.features);
        let (n_rows, width) = (features.n_rows(), features.n_columns());
        let is_grouped = matches!(design.layout, Layout::Grouped { .. });
        let observed =
            |event: usize| design.rows_of(event..event + 1).start + data.labels()[event] as usize;
        if let Storage::Dense(source) = features.storage() {
            let mut values = logitlab_kernels::zeroed(source.len());
            let chunks = design.chunks(parallel::n_chunks(source.len()));
            let parts = parallel::split(&mut values, chunks, |events| {
                design.rows_of(events.clone()).len() * width
            });
            parallel::map(parts, |(events, own)| {
                let mut targets = own.chunks_exact_mut(width.max(1));
                for event in events {
                    let shifts = if is_grouped {
                        &source[observed(event) * width..][..width]
                    } else {
                        &self.shifts
                    };
                    for (row, target) in design.rows_of(event..event + 1).zip(&mut targets) {
                        let terms = source[row * width..].iter().zip(shifts).zip(&self.factors);
                        target
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(out, ((x, shift), factor))| *out = (x - shift) * factor);
                    }
                }
            });
            return Matrix::dense(n_rows, width, values);
        }
        let mut shifted: Vec<(u32, f64)> =
            (0..).zip(self.shifts.iter().copied()).filter(|pair| pair.1 != 0.0).collect();
        let (mut starts, mut entries) = (vec![0], Vec::new());
        let (mut columns, mut values) =
            (Vec::with_capacity(features.n_stored()), Vec::with_capacity(features.n_stored()));
        for event in 0..design.n_events() {
            let rows = design.rows_of(event..event + 1);
            if is_grouped {
                shifted.clear();
                features
                    .row(observed(event))
                    .for_each(|column, value| shifted.push((column as u32, value)));
                for row in rows.clone() {
                    let stored = features.row(row).columns().unwrap_or_default();
                    shifted.retain(|(column, _)| stored.binary_search(column).is_ok());
                }
            }
            for row in rows {
                entries.clear();
                features.row(row).for_each(|column, value| entries.push((column as u32, value)));
                entries.extend(shifted.iter().map(|&(column, shift)| (column, -shift)));
                entries.sort_by_key(|entry| entry.0);
                for same in entries.chunk_by(|a, b| a.0 == b.0) {
                    columns.push(same[0].0);
                    values.push(
                        same.iter().map(|entry| entry.1).sum::<f64>()
                            * self.factors[same[0].0 as usize],
                    );
                }
                starts.push(columns.len());
            }
        }
        Matrix::sparse(width, starts, columns, Some(values))
    }

    /// The penalty in the new units that equals `penalty` in the old.
    pub fn penalty(&self, layout: &Layout<'_>, penalty: &Penalty) -> Penalty {
        let units = self.factors.iter().enumerate().flat_map(|(column, factor)| {
            layout.parameters_of_column(column).map(move |at| factor * penalty.unit(at))
        });
        penalty.clone().with_units(units.collect())
    }

    /// Rewrites a point of the scaled data in the original units.
    pub fn restore(&self, layout: &Layout<'_>, point: &mut [f64]) {
        self.convert(layout, point, |weight, factor| (weight * factor, -weight * factor));
    }

    /// The inverse of [`Self::restore`].
    pub fn adopt(&self, layout: &Layout<'_>, point: &mut [f64]) {
        self.convert(layout, point, |weight, factor| (weight / factor, weight));
    }

    /// `change(weight, factor)` gives the new weight, and what the intercept gains per unit of shift.
    fn convert(
        &self,
        layout: &Layout<'_>,
        point: &mut [f64],
        change: impl Fn(f64, f64) -> (f64, f64),
    ) {
        let first_intercept = point.len().saturating_sub(layout.scores_per_row());
        for (column, (&shift, &factor)) in self.shifts.iter().zip(&self.factors).enumerate() {
            for (class, at) in layout.parameters_of_column(column).enumerate() {
                let gain;
                (point[at], gain) = change(point[at], factor);
                if shift != 0.0 {
                    point[first_intercept + class] += gain * shift;
                }
            }
        }
    }
}

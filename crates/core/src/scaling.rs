//! Shifting and scaling columns, and carrying points between the two sets of units.

use logitlab_kernels::{Matrix, Storage, parallel};

use crate::{Dataset, DatasetError, Layout, Penalty};

/// The weighted mean and standard deviation (divisor `Σ sᵢ`) of each column. In the grouped model
/// each candidate row has the weight of its event.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnMoments {
    /// The means.
    pub means: Vec<f64>,
    /// The standard deviations: exactly 0 for a constant column.
    pub deviations: Vec<f64>,
}

impl ColumnMoments {
    /// Measures the columns in two passes, the second about the mean, so that neither a large
    /// offset nor a value whose square overflows does harm.
    pub fn of(data: &Dataset<'_>) -> Self {
        let width = data.design.features.n_columns();
        let rows_of = |event: usize| data.design.rows_of(event..event + 1).len() as f64;
        let total: f64 =
            (0..data.design.n_events()).map(|event| data.weight(event) * rows_of(event)).sum();
        // Per column: Σ s·x, Σ s, the least and the greatest, over stored entries.
        let first = fold_columns(
            data,
            [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY],
            |sums, _, weight, x| {
                *sums = [
                    sums[0] + weight / total * x,
                    sums[1] + weight / total,
                    sums[2].min(x),
                    sums[3].max(x),
                ];
            },
            |a, b| [a[0] + b[0], a[1] + b[1], a[2].min(b[2]), a[3].max(b[3])],
        );
        let spans: Vec<f64> = first.iter().map(|sums| sums[2].abs().max(sums[3].abs())).collect();
        let second = fold_columns(
            data,
            [0.0; 2],
            |sums, column, weight, x| {
                let distance = x / spans[column] - first[column][0] / spans[column];
                *sums = [sums[0] + weight / total * distance * distance, sums[1] + 1.0];
            },
            |a, b| [a[0] + b[0], a[1] + b[1]],
        );
        let counted = |event: &usize| data.weight(*event) > 0.0;
        let n_rows: f64 = (0..data.design.n_events()).filter(counted).map(rows_of).sum();
        let (mut means, mut deviations) = (vec![0.0; width], vec![0.0; width]);
        for (column, (&[mean, stored, least, greatest], &[squares, count])) in
            first.iter().zip(&second).enumerate()
        {
            let (span, is_full) = (spans[column], count == n_rows);
            if is_full && least == greatest {
                means[column] = least;
            } else if span.is_finite() && span > 0.0 {
                let of_zeros =
                    if is_full { 0.0 } else { (1.0 - stored).max(0.0) * (mean / span).powi(2) };
                (means[column], deviations[column]) = (mean, span * (squares + of_zeros).sqrt());
            }
        }
        Self { means, deviations }
    }
}

/// Folds `add(sums, column, weight, value)` over the stored entries of events of positive weight.
fn fold_columns<const N: usize>(
    data: &Dataset<'_>,
    zero: [f64; N],
    add: impl Fn(&mut [f64; N], usize, f64, f64) + Sync,
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N],
) -> Vec<[f64; N]> {
    let (design, features) = (&data.design, &data.design.features);
    let n_chunks = parallel::n_chunks_with_overhead(features.n_stored(), N * features.n_columns());
    let parts = parallel::map(design.chunks(n_chunks), |events| {
        let mut sums = vec![zero; features.n_columns()];
        for event in events.filter(|&event| data.weight(event) > 0.0) {
            let weight = data.weight(event);
            for row in design.rows_of(event..event + 1) {
                features
                    .row(row)
                    .for_each(|column, value| add(&mut sums[column], column, weight, value));
            }
        }
        sums
    });
    let merge_all = |a: Vec<[f64; N]>, b: Vec<[f64; N]>| {
        a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect()
    };
    parts.into_iter().reduce(merge_all).unwrap_or_default()
}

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
    /// Centres where that keeps the model and the sparsity, and multiplies by `factor(column)`.
    fn centring(
        data: &Dataset<'_>,
        moments: &ColumnMoments,
        factor: impl Fn(usize) -> f64,
    ) -> Self {
        // A column whose mean exceeds its deviation is over half full, so centring at most doubles it.
        let shift = |(mean, deviation): (&f64, &f64)| {
            let is_cheap = !data.design.features.is_sparse() || mean.abs() > *deviation;
            if data.design.has_intercept && is_cheap { *mean } else { 0.0 }
        };
        let usable = |factor: f64| if factor.is_normal() { factor } else { 1.0 };
        Self {
            shifts: moments.means.iter().zip(&moments.deviations).map(shift).collect(),
            factors: (0..moments.means.len()).map(|column| usable(factor(column))).collect(),
        }
    }

    /// Gives each column a standard deviation of 1. A uniform penalty on the result penalises
    /// each column in units of its deviation. A constant column keeps its units.
    pub fn standardising(data: &Dataset<'_>) -> Self {
        let moments = ColumnMoments::of(data);
        Self::centring(data, &moments, |column| 1.0 / moments.deviations[column])
    }

    /// Evens out the diagonal of the Hessian at zero, for the same optimum under [`Self::penalty`].
    /// The factors are powers of two, so scaling itself loses nothing.
    pub fn conditioning(data: &Dataset<'_>, penalty: &Penalty) -> Self {
        let moments = ColumnMoments::of(data);
        let mut scaling = Self::centring(data, &moments, |_| 1.0);
        let is_grouped = matches!(data.design.layout, Layout::Grouped { .. });
        for (column, factor) in scaling.factors.iter_mut().enumerate() {
            let offset =
                if is_grouped { 0.0 } else { moments.means[column] - scaling.shifts[column] };
            let l2 = penalty.l2_at(data.design.layout.parameters_of_column(column).start);
            let size = moments.deviations[column].hypot(offset).hypot(2.0 * l2.sqrt());
            if size.is_normal() {
                *factor = (-size.log2().round()).exp2();
            }
        }
        scaling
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
            let mut values = vec![0.0; source.len()];
            let mut rest = &mut values[..];
            let parts = design.chunks(parallel::n_chunks(source.len())).into_iter().map(|events| {
                let own = rest.split_off_mut(..design.rows_of(events.clone()).len() * width);
                (events, own.unwrap_or_default())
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

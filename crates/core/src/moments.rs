//! Where each column lies and how far it spreads.

use logitlab_kernels::{Row, parallel};

use crate::Dataset;

/// The weighted mean and standard deviation (divisor `Σ sᵢ`) of each column. In the grouped model
/// each candidate row has the weight of its event.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnMoments {
    /// The means.
    pub means: Vec<f64>,
    /// The standard deviations: exactly 0 for a constant column.
    pub deviations: Vec<f64>,
    /// The share of the weight on rows where the column is not 0.
    pub densities: Vec<f64>,
}

impl ColumnMoments {
    /// Measures the columns in two passes, the second about the mean, so that neither a large
    /// offset nor a value whose square overflows does harm.
    pub fn of(data: &Dataset<'_>) -> Self {
        let width = data.design.features.n_columns();
        let rows_of = |event: usize| data.design.rows_of(event..event + 1).len() as f64;
        let total: f64 =
            (0..data.design.n_events()).map(|event| data.weight(event) * rows_of(event)).sum();
        // Per column: Σ s·x, Σ s, the least and the greatest, over non-zero entries.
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
        Self { means, deviations, densities: first.iter().map(|sums| sums[1]).collect() }
    }
}

/// Folds `add(sums, column, weight, value)` over the non-zero entries of events of positive weight.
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
                features.row(row).for_each(|column, value| {
                    if value != 0.0 {
                        add(&mut sums[column], column, weight, value)
                    }
                });
            }
        }
        sums
    });
    let merge_all = |a: Vec<[f64; N]>, b: Vec<[f64; N]>| {
        a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect()
    };
    parts.into_iter().reduce(merge_all).unwrap_or_default()
}

/// The quartiles of columns over a few evenly spaced rows: a cheap picture that no outlier moves. A
/// column is included if `counts(value, value in the row before)` holds for a `share` of the rows.
pub(crate) fn sampled_quartiles(
    data: &Dataset<'_>,
    share: f64,
    counts: impl Fn(f64, f64) -> bool,
) -> Vec<(usize, [f64; 3])> {
    const SAMPLED_ROWS: usize = 31;
    let features = &data.design.features;
    let n_rows = SAMPLED_ROWS.min(features.n_rows());
    let rows =
        || (0..n_rows).map(|at| features.row(parallel::chunk(features.n_rows(), n_rows, at).start));
    let least_count = share * (n_rows - 1) as f64;
    // Few dense columns pass, so those are counted first. A sparse one whose median is not 0 is all but sure to be
    // stored in one of the first few rows.
    let mut columns = Vec::new();
    if features.is_sparse() {
        rows().take(8).for_each(|row| row.for_each(|column, _| columns.push(column)));
        columns.sort();
        columns.dedup();
    } else {
        let (values, mut totals) =
            (|| rows().filter_map(Row::values), vec![0.0; features.n_columns()]);
        for (before, row) in values().zip(values().skip(1)) {
            for ((total, &value), &before) in totals.iter_mut().zip(row).zip(before) {
                *total += if counts(value, before) { 1.0 } else { 0.0 };
            }
        }
        columns.extend((0..totals.len()).filter(|&column| totals[column] >= least_count));
    }
    let mut samples = vec![0.0; columns.len() * n_rows];
    for (at, row) in rows().enumerate().filter(|_| !columns.is_empty()) {
        let mut place = 0;
        row.for_each(|column, value| {
            while columns.get(place).is_some_and(|&other| other < column) {
                place += 1;
            }
            if columns.get(place) == Some(&column) {
                samples[place * n_rows + at] = value;
            }
        });
    }
    let quartiles = |values: &mut [f64]| {
        values.sort_unstable_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values[quarter * n_rows / 4])
    };
    let is_wanted = |values: &[f64]| {
        values.windows(2).filter(|pair| counts(pair[1], pair[0])).count() as f64 >= least_count
    };
    let samples = columns.into_iter().zip(samples.chunks_exact_mut(n_rows));
    samples
        .filter(|(_, values)| is_wanted(values))
        .map(|(column, values)| (column, quartiles(values)))
        .collect()
}

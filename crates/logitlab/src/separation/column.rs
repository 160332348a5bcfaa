//! Columns that separate on their own, by comparisons that involve no rounding.

use logitlab_core::{Dataset, Layout};

use super::{margin_terms, rivals};

/// The least and the greatest of some values, and their number.
#[derive(Debug, Clone, Copy)]
struct Span {
    least: f64,
    greatest: f64,
    count: usize,
}

impl Span {
    const EMPTY: Self = Self { least: f64::INFINITY, greatest: f64::NEG_INFINITY, count: 0 };

    fn of(value: f64) -> Self {
        Self { least: value, greatest: value, count: 1 }
    }

    fn join(self, other: Self) -> Self {
        let least = if other.least < self.least { other.least } else { self.least };
        let greatest = if other.greatest > self.greatest { other.greatest } else { self.greatest };
        Self { least, greatest, count: self.count + other.count }
    }

    /// With the zeros of the rest of `n_rows`.
    fn among(self, n_rows: usize) -> Self {
        if self.count < n_rows { self.join(Self { count: 0, ..Self::of(0.0) }) } else { self }
    }
}

/// For each column: 0, or if it separates, the number of its non-zero entries.
pub(super) fn separated_rows(data: &Dataset<'_>) -> Vec<f64> {
    match data.design().layout() {
        Layout::Grouped { .. } => among_candidates(data),
        _ => among_classes(data),
    }
}

fn among_candidates(data: &Dataset<'_>) -> Vec<f64> {
    let design = data.design();
    let mut spans = vec![Span::EMPTY; design.n_parameters()];
    for (event, &label) in data.labels().iter().enumerate() {
        for (column, value) in
            rivals(design, event, label as usize).flat_map(|rival| margin_terms(data, event, rival))
        {
            spans[column] = spans[column].join(Span::of(value));
        }
    }
    spans
        .iter()
        .map(|span| if span.least > 0.0 || span.greatest < 0.0 { span.count as f64 } else { 0.0 })
        .collect()
}

/// A column separates if its values in one class lie on one side of a threshold, and those in all
/// other classes on the other. Without an intercept the threshold is 0.
fn among_classes(data: &Dataset<'_>) -> Vec<f64> {
    const SAMPLED_ROWS: usize = 200;
    let (design, labels) = (data.design(), data.labels());
    // Where a few rows of each class overlap, all do. That settles most columns of tall data.
    let mut sizes = vec![0; design.layout().scores_per_row().max(2)];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let (strides, mut waits) =
        (Vec::from_iter(sizes.iter().map(|size| size / SAMPLED_ROWS)), vec![0; sizes.len()]);
    let is_sampled = |&row: &usize| {
        let (wait, stride) = (&mut waits[labels[row] as usize], strides[labels[row] as usize]);
        *wait = if *wait == 0 { stride } else { *wait - 1 };
        *wait == 0
    };
    let (sample, all) =
        ((0..labels.len()).filter(is_sampled), vec![1.0; design.features().n_columns()]);
    let is_tall = labels.len() > all.len().max(4 * SAMPLED_ROWS);
    let open = if is_tall {
        judge(data, sample, &all, |low, high| low.greatest <= high.least)
    } else {
        all
    };
    if open.iter().all(|&own| own == 0.0) {
        return open;
    }
    let separates = |low: Span, high: Span| {
        let is_constant = low.least == high.greatest;
        match design.n_intercepts() {
            0 => {
                low.greatest <= 0.0 && high.least >= 0.0 && (low.least < 0.0 || high.greatest > 0.0)
            }
            _ => low.greatest <= high.least && !is_constant,
        }
    };
    judge(data, 0..labels.len(), &open, separates)
}

/// Over some rows, for each column that is not 0 in `open`: the number of its entries if one class and the rest
/// are `apart` in it, and else 0.
fn judge(
    data: &Dataset<'_>,
    rows: impl Iterator<Item = usize>,
    open: &[f64],
    apart: impl Fn(Span, Span) -> bool,
) -> Vec<f64> {
    let (design, layout) = (data.design(), data.design().layout());
    let (n_columns, n_classes) = (design.features().n_columns(), layout.scores_per_row().max(2));
    // The classes of a column that have a parameter, and where their spans are kept.
    let places = |column: usize| match layout {
        Layout::Pairs(pairs) => pairs.of_column(column),
        _ => column * n_classes..(column + 1) * n_classes,
    };
    let class_at = |place: usize| match layout {
        Layout::Pairs(pairs) => pairs.classes[place] as usize,
        _ => place % n_classes,
    };
    let mut spans = vec![Span::EMPTY; n_columns.checked_sub(1).map_or(0, |last| places(last).end)];
    let (mut unpaired, mut sizes) = (vec![Span::EMPTY; n_columns], vec![0; n_classes]);
    for (row, label) in rows.map(|row| (row, data.labels()[row])) {
        sizes[label as usize] += 1;
        design.features().row(row).for_each(
            #[inline(always)]
            |column, value| {
                if open[column] == 0.0 {
                    return;
                }
                let place = match layout {
                    Layout::Pairs(pairs) => {
                        pairs.classes[places(column)].binary_search(&label).ok()
                    }
                    _ => Some(label as usize),
                };
                let span = place.map_or(&mut unpaired[column], |place| {
                    &mut spans[places(column).start + place]
                });
                *span = span.join(Span::of(value));
            },
        );
    }
    let (n_rows, mut after) = (sizes.iter().sum::<usize>(), Vec::new());
    let mut importance = |column: usize| {
        let own = &spans[places(column)];
        after.clear();
        after.push(Span::EMPTY);
        own.iter().rev().for_each(|span| after.push(span.join(after[after.len() - 1])));
        let (mut before, count) = (unpaired[column], after[own.len()].count);
        for (place, (&span, &after)) in
            places(column).zip(own.iter().zip(after.iter().rev().skip(1)))
        {
            let size = sizes[class_at(place)];
            let (inside, outside) = (span.among(size), before.join(after).among(n_rows - size));
            if apart(inside, outside) || apart(outside, inside) {
                return count.max(1) as f64;
            }
            before = before.join(span);
        }
        0.0
    };
    (0..n_columns)
        .map(|column| if open[column] == 0.0 { 0.0 } else { importance(column) })
        .collect()
}

//! The parameters of a working set. Each is a column of the data that adds to one class's scores, so its
//! vectors hold those class by class.

use std::ops::Range;

use logitlab_core::kernels::parallel::{self, Accumulators};
use logitlab_core::kernels::{Matrix, Row};
use logitlab_core::{Design, Layout};
use pulp::{Arch, Simd};

/// Columns of the data, each as a row. Gathering one takes far longer than copying it.
struct Gathered {
    columns: Vec<u32>,
    rows: Matrix<'static>,
}

impl Gathered {
    /// Some rising columns, from `old` where it has them.
    fn new(features: &Matrix<'_>, columns: Vec<u32>, old: Option<Self>) -> Self {
        let Some(old) = old else {
            return Self { rows: features.columns_as_rows(&columns), columns };
        };
        let is_new = |column: &u32| old.columns.binary_search(column).is_err();
        let new: Vec<u32> = columns.iter().copied().filter(is_new).collect();
        let new_rows = features.columns_as_rows(&new);
        let row = |at: usize| match old.columns.binary_search(&columns[at]) {
            Ok(place) => old.rows.row(place),
            Err(_) => new_rows.row(new.partition_point(|&column| column < columns[at])),
        };
        Self { rows: old.rows.with_rows(columns.len(), row), columns }
    }
}

pub(crate) struct Members {
    /// Class by class. The logistic intercept is not among them, and those of softmax are.
    pub(crate) parameters: Vec<usize>,
    /// Each one's class, and its place among the gathered columns, or past them for an intercept.
    places: Vec<(u32, u32)>,
    gathered: Gathered,
    ones: Vec<f64>,
    pub(crate) n_classes: usize,
    /// The greatest size of a value in each member's column.
    pub(crate) extents: Vec<f64>,
    /// The values in all members' columns.
    pub(crate) n_stored: usize,
}

impl Members {
    /// Gathers the columns of some rising weights.
    pub(crate) fn new(design: &Design<'_>, weights: &[usize], old: Option<Self>) -> Self {
        let n_classes = design.layout().scores_per_row();
        let (mut columns, mut members) = (Vec::new(), Vec::new());
        for &at in weights {
            let (column, class) = match design.layout() {
                Layout::Pairs(pairs) => {
                    (pairs.starts.partition_point(|&start| start <= at) - 1, pairs.classes[at])
                }
                _ => (at / n_classes, (at % n_classes) as u32),
            };
            columns.extend((columns.last() != Some(&(column as u32))).then_some(column as u32));
            members.push(((class, columns.len() as u32 - 1), at));
        }
        let n_intercepts = if n_classes > 1 { design.n_intercepts() } else { 0 };
        let intercept = |class| ((class as u32, u32::MAX), design.n_weights() + class);
        members.extend((0..n_intercepts).map(intercept));
        members.sort_unstable();
        let (places, parameters): (Vec<_>, _) = members.into_iter().unzip();
        let gathered = Gathered::new(design.features(), columns, old.map(|old| old.gathered));
        let ones = vec![1.0; if n_intercepts > 0 { design.features().n_rows() } else { 0 }];
        let extent = |row: usize| {
            let values = gathered.rows.row(row).values().unwrap_or(&[1.0]);
            // The bits of sizes are in their order, and integers vectorise.
            f64::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
        };
        let of_rows = |rows: Range<usize>| rows.map(extent).collect::<Vec<_>>();
        let of_columns =
            parallel::map_ranges(gathered.columns.len(), gathered.rows.n_stored(), of_rows)
                .concat();
        let extents =
            places.iter().map(|own| *of_columns.get(own.1 as usize).unwrap_or(&1.0)).collect();
        let mut new = Self { parameters, places, gathered, ones, n_classes, extents, n_stored: 0 };
        new.n_stored = (0..new.len()).map(|at| new.column(at).0.n_stored()).sum();
        new
    }

    pub(crate) fn len(&self) -> usize {
        self.parameters.len()
    }

    /// Whether all columns are stored whole, and add to the same scores.
    pub(crate) fn is_dense(&self) -> bool {
        self.n_classes == 1 && !self.gathered.rows.is_sparse()
    }

    /// A member's column, and the scores that it adds to.
    #[inline(always)]
    pub(crate) fn column(&self, at: usize) -> (Row<'_>, Range<usize>) {
        let ((class, place), rows) = (self.places[at], &self.gathered.rows);
        let column = if place == u32::MAX { Row::dense(&self.ones) } else { rows.row(place as _) };
        (column, class as usize * rows.n_columns()..(class as usize + 1) * rows.n_columns())
    }

    /// Each member's sum of its values times their scores' `factors`.
    pub(crate) fn products(&self, factors: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.len()];
        parallel::for_each_piece(&mut products, self.n_stored, |members, out| {
            multiply(self, members, factors, out)
        });
        products
    }

    /// Writes how far a `step` moves the scores.
    pub(crate) fn score_changes(&self, step: &[f64], changes: &mut [f64]) {
        if self.n_classes == 1 {
            let n_chunks = parallel::n_chunks_with_overhead(self.n_stored, changes.len());
            Accumulators::default().sum(0..n_chunks, changes, |index, changes| {
                add_columns(self, parallel::chunk(self.len(), n_chunks, index), step, changes)
            });
            return;
        }
        let first = |class: u32| self.places.partition_point(|place| place.0 < class);
        let of_classes = (0..).zip(changes.chunks_exact_mut(self.gathered.rows.n_columns()));
        parallel::map(of_classes, |(class, changes)| {
            changes.fill(0.0);
            add_columns(self, first(class)..first(class + 1), step, changes);
        });
    }
}

#[pulp::with_simd(multiply = Arch::new())]
#[inline(always)]
fn multiply_with<S: Simd>(
    simd: S,
    all: &Members,
    members: Range<usize>,
    factors: &[f64],
    out: &mut [f64],
) {
    for (at, out) in members.zip(out) {
        let (column, scores) = all.column(at);
        *out = column.dot(simd, &factors[scores]);
    }
}

/// For `members` of one class, whose scores are `target`.
#[pulp::with_simd(add_columns = Arch::new())]
#[inline(always)]
fn add_columns_with<S: Simd>(
    simd: S,
    all: &Members,
    members: Range<usize>,
    step: &[f64],
    target: &mut [f64],
) {
    for at in members {
        if step[at] != 0.0 {
            all.column(at).0.add_to(simd, step[at], target);
        }
    }
}

/// Writes the transpose of `source`, whose rows have `width` values.
pub(crate) fn transpose(source: &[f64], width: usize, target: &mut [f64]) {
    const TILE: usize = 32;
    let height = source.len() / width;
    if width.min(height) == 1 {
        return target.copy_from_slice(source);
    }
    let n_lines = width.div_ceil(parallel::n_chunks(source.len()).min(parallel::n_threads()));
    parallel::map(target.chunks_mut(n_lines * height).enumerate(), |(index, lines)| {
        for (band, lines) in lines.chunks_mut(TILE * height).enumerate() {
            let left = index * n_lines + band * TILE;
            for top in (0..height).step_by(TILE) {
                for (column, line) in (left..).zip(lines.chunks_exact_mut(height)) {
                    let own = source[top * width + column..].iter().step_by(width);
                    line[top..].iter_mut().take(TILE).zip(own).for_each(|(out, x)| *out = *x);
                }
            }
        }
    });
}

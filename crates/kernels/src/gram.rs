//! Weighted sums of the products of a row's entries: the work of forming a Hessian.

use logitlab_linalg::{View, add_lower_product, add_product, mirror_lower};
use pulp::{Arch, Simd};

use crate::{Matrix, Row, parallel};

/// Rows that are multiplied together as one dense panel.
const PANEL_ROWS: usize = 128;

/// How many dense multiply-adds cost as much as one indexed one.
const INDEXED_COST: f64 = 6.0;

/// The number of pairs `(a, b)` with `b ≤ a < n`.
pub const fn n_pairs(n: usize) -> usize {
    n * (n + 1) / 2
}

/// The place of the unordered pair `(a, b)` in a packed triangle.
#[inline(always)]
pub fn pair_index(a: usize, b: usize) -> usize {
    n_pairs(a.max(b)) + a.min(b)
}

impl Matrix<'_> {
    /// `XᵀX` as a packed triangle.
    pub fn gram(&self) -> Vec<f64> {
        let (n_rows, width) = (self.n_rows(), self.n_columns());
        let mut packed = crate::zeroed(n_pairs(width));
        let cost = n_rows as f64 * PairSums::mean_row_cost(self, width, 1);
        let n_chunks = parallel::n_chunks_with_overhead(cost as usize, 2 * packed.len());
        parallel::Accumulators::default().sum(0..n_chunks, &mut packed, |index, packed| {
            let mut sums = PairSums::new(packed, width, false, 1);
            parallel::chunk(n_rows, n_chunks, index)
                .for_each(|row| sums.add(self.row(row), &[1.0]));
            sums.finish();
        });
        packed
    }
}

/// The symmetric matrix of `order` rows that a packed triangle stands for.
pub fn unpack(packed: &[f64], order: usize, square: &mut Vec<f64>) {
    square.resize(order * order, 0.0);
    for (a, row) in square.chunks_exact_mut(order.max(1)).enumerate() {
        row[..=a].copy_from_slice(&packed[n_pairs(a)..n_pairs(a + 1)]);
    }
    mirror_lower(square, order);
}

/// Adds `cₖ·xₐ·x_b` to `sums[pair_index(a, b)·n_outputs + k]` for each row `x` and its factors `c`.
///
/// Short sparse rows are summed entry by entry. Long ones are gathered into a dense panel for a
/// matrix product, so call [`Self::finish`] at the end.
pub struct PairSums<'a> {
    sums: &'a mut [f64],
    /// Columns, the constant one included.
    width: usize,
    n_outputs: usize,
    has_constant: bool,
    /// The most entries of a row that is cheaper to sum entry by entry.
    longest_indexed: usize,
    panel: Vec<f64>,
    panel_factors: Vec<f64>,
    /// Products of the panel's columns; with one output, the square whose lower half is summed.
    products: Vec<f64>,
    weighted: Vec<f64>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl<'a> PairSums<'a> {
    /// Sums over rows of `n_columns`, each followed by a 1 if `has_constant`.
    pub fn new(
        sums: &'a mut [f64],
        n_columns: usize,
        has_constant: bool,
        n_outputs: usize,
    ) -> Self {
        let width = n_columns + usize::from(has_constant);
        assert_eq!(sums.len(), n_pairs(width) * n_outputs);
        Self {
            sums,
            width,
            n_outputs,
            has_constant,
            longest_indexed: (1..=width)
                .take_while(|&n_stored| {
                    Self::indexed_cost(n_stored, n_outputs) <= Self::panel_cost(width, n_outputs)
                })
                .count(),
            panel: Vec::new(),
            panel_factors: Vec::new(),
            products: Vec::new(),
            weighted: Vec::new(),
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    /// The cost of a row with `n_stored` of `width` entries, in indexed multiply-adds.
    pub fn row_cost(n_stored: usize, width: usize, n_outputs: usize) -> f64 {
        Self::indexed_cost(n_stored, n_outputs).min(Self::panel_cost(width, n_outputs))
    }

    /// The mean [`Self::row_cost`] of a matrix's rows, judged from a few, with `width` counting the constant.
    pub fn mean_row_cost(matrix: &Matrix<'_>, width: usize, n_outputs: usize) -> f64 {
        const PROBES: usize = 256;
        if !matrix.is_sparse() {
            return Self::panel_cost(width, n_outputs);
        }
        let rows = (0..matrix.n_rows()).step_by(matrix.n_rows().div_ceil(PROBES).max(1));
        let n_probes = rows.len().max(1) as f64;
        rows.map(|row| Self::row_cost(matrix.row(row).n_stored() + 1, width, n_outputs))
            .sum::<f64>()
            / n_probes
    }

    fn indexed_cost(n_stored: usize, n_outputs: usize) -> f64 {
        n_pairs(n_stored) as f64 * (1 + n_outputs / 2) as f64
    }

    fn panel_cost(width: usize, n_outputs: usize) -> f64 {
        let forming = if n_outputs == 1 { width } else { n_pairs(width) / 2 };
        forming as f64 + n_pairs(width) as f64 * n_outputs as f64 / INDEXED_COST
    }

    /// Adds one row with its `n_outputs` factors. A single factor must not be negative.
    #[inline]
    pub fn add(&mut self, row: Row<'_>, factors: &[f64]) {
        let Some(columns) = row.columns() else {
            let scale = self.open_panel_row(factors);
            self.panel.extend(row.values().unwrap_or_default().iter().map(|value| scale * value));
            return self.panel.extend(self.has_constant.then_some(scale));
        };
        self.add_entries(columns, row.values(), factors);
    }

    /// Adds a row given by its rising columns and their values, `None` meaning ones.
    pub fn add_entries(&mut self, columns: &[u32], values: Option<&[f64]>, factors: &[f64]) {
        if columns.len() > self.longest_indexed {
            let (scale, start) = (self.open_panel_row(factors), self.panel.len());
            self.panel.resize(start + self.width - usize::from(self.has_constant), 0.0);
            for (at, &column) in columns.iter().enumerate() {
                self.panel[start + column as usize] =
                    scale * values.map_or(1.0, |values| values[at]);
            }
            return self.panel.extend(self.has_constant.then_some(scale));
        }
        let constant = self.has_constant.then(|| self.width as u32 - 1);
        match (factors, values) {
            (&[factor], Some(values)) => {
                add_indexed(self.sums, columns, |at| values[at], constant, factor)
            }
            (&[factor], None) => add_indexed(self.sums, columns, |_| 1.0, constant, factor),
            _ => {
                self.columns.clear();
                self.columns.extend(columns.iter().copied().chain(constant));
                self.values.clear();
                self.values.extend_from_slice(values.unwrap_or_default());
                self.values.resize(self.columns.len(), 1.0);
                add_indexed_many(
                    self.sums,
                    &self.columns,
                    &self.values,
                    factors,
                    &mut self.weighted,
                );
            }
        }
    }

    /// Makes room for a row, and returns what its values must be multiplied by.
    #[inline]
    fn open_panel_row(&mut self, factors: &[f64]) -> f64 {
        if self.panel.len() >= PANEL_ROWS * self.width {
            self.flush();
        }
        if let [factor] = factors {
            return factor.sqrt();
        }
        self.panel_factors.extend_from_slice(factors);
        1.0
    }

    fn flush(&mut self) {
        let (width, n_outputs) = (self.width, self.n_outputs);
        if self.panel.is_empty() {
            return;
        }
        let rows = || self.panel.chunks_exact(width);
        if n_outputs == 1 {
            self.products.resize(width * width, 0.0);
            let panel = View::new(&self.panel, width);
            add_lower_product(&mut self.products, panel.transposed(), panel);
        } else {
            // Both the pairs of columns and the outputs are packed, which halves the work of a
            // symmetric product over all parameters. A few columns at a time keep it in cache.
            const LEAST_PAIRS: usize = 96;
            let mut first = 0;
            while first < width {
                let wide_enough = |&end: &usize| n_pairs(end) - n_pairs(first) >= LEAST_PAIRS;
                let end = (first + 1..width).find(wide_enough).unwrap_or(width);
                self.products.clear();
                for row in rows() {
                    for a in first..end {
                        self.products.extend(row[..=a].iter().map(|value| row[a] * value));
                    }
                }
                let products = View::new(&self.products, n_pairs(end) - n_pairs(first));
                let sums = &mut self.sums[n_pairs(first) * n_outputs..n_pairs(end) * n_outputs];
                add_product(sums, products.transposed(), View::new(&self.panel_factors, n_outputs));
                first = end;
            }
        }
        self.panel.clear();
        self.panel_factors.clear();
    }

    /// Adds the rows that are still held back.
    pub fn finish(mut self) {
        self.flush();
        if self.n_outputs == 1 && !self.products.is_empty() {
            for (a, row) in self.products.chunks_exact(self.width).enumerate() {
                self.sums[n_pairs(a)..].iter_mut().zip(&row[..=a]).for_each(|(sum, x)| *sum += x);
            }
        }
    }
}

/// Sums the products of the entries `(columns[at], value(at))` and of a 1 in the column `constant`.
#[inline(always)]
fn add_indexed(
    sums: &mut [f64],
    columns: &[u32],
    value: impl Fn(usize) -> f64,
    constant: Option<u32>,
    factor: f64,
) {
    const BAND: usize = 4;
    let length = columns.len() + usize::from(constant.is_some());
    let entry = |at: usize| {
        columns.get(at).map_or((constant.unwrap_or(0), 1.0), |&column| (column, value(at)))
    };
    let n_single = length % BAND;
    for a in 0..n_single {
        let (sums, factor) = (&mut sums[n_pairs(entry(a).0 as usize)..], factor * entry(a).1);
        (0..=a).map(entry).for_each(|(column, value)| sums[column as usize] += factor * value);
    }
    // Four rows of the triangle at a time share each load of a column and its value.
    for first in (n_single..length).step_by(BAND) {
        let own: [(u32, f64); BAND] = std::array::from_fn(|at| entry(first + at));
        let (starts, factors) =
            (own.map(|(a, _)| n_pairs(a as usize)), own.map(|(_, value)| factor * value));
        let room = sums.len().saturating_sub(starts.into_iter().fold(0, usize::max));
        let mut add = |column: u32, value: f64, rows: std::ops::Range<usize>| {
            assert!((column as usize) < room);
            for a in rows {
                // SAFETY: the column is below what remains after the greatest start.
                unsafe {
                    *sums.get_unchecked_mut(starts[a] + column as usize) += factors[a] * value
                };
            }
        };
        columns[..first].iter().enumerate().for_each(|(b, &column)| add(column, value(b), 0..BAND));
        (0..BAND).for_each(|b| add(own[b].0, own[b].1, b..BAND));
    }
}

#[pulp::with_simd(add_indexed_many = Arch::new())]
#[inline(always)]
fn add_indexed_many_with<S: Simd>(
    simd: S,
    sums: &mut [f64],
    columns: &[u32],
    values: &[f64],
    factors: &[f64],
    scaled: &mut Vec<f64>,
) {
    assert!(columns.is_sorted_by(|a, b| a < b));
    scaled.resize(factors.len(), 0.0);
    for (at, (&a, value)) in columns.iter().zip(values).enumerate() {
        scaled.iter_mut().zip(factors).for_each(|(scaled, factor)| *scaled = value * factor);
        let before = Row::sparse(a as usize + 1, &columns[..=at], Some(&values[..=at]));
        before.add_to_many(simd, scaled, &mut sums[n_pairs(a as usize) * factors.len()..]);
    }
}

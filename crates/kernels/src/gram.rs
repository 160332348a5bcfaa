//! Weighted sums of the products of a row's entries: the work of forming a Hessian.

use logitlab_linalg::{View, add_lower_product, add_product};
use pulp::{Arch, Simd};

use crate::Row;
use crate::vector::add_scaled_with;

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

    fn indexed_cost(n_stored: usize, n_outputs: usize) -> f64 {
        n_pairs(n_stored) as f64 * (1 + n_outputs / 2) as f64
    }

    fn panel_cost(width: usize, n_outputs: usize) -> f64 {
        let forming = if n_outputs == 1 { width } else { n_pairs(width) / 2 };
        forming as f64 + n_pairs(width) as f64 * n_outputs as f64 / INDEXED_COST
    }

    /// Adds one row with its `n_outputs` factors.
    pub fn add(&mut self, row: Row<'_>, factors: &[f64]) {
        match row.columns() {
            Some(columns) => self.add_entries(columns, row.values(), factors),
            None => {
                let values = row.values().unwrap_or_default();
                self.next_panel_row(factors)[..values.len()].copy_from_slice(values);
            }
        }
    }

    /// Adds a row given by its rising columns and their values, `None` meaning ones.
    pub fn add_entries(&mut self, columns: &[u32], values: Option<&[f64]>, factors: &[f64]) {
        let n_stored = columns.len() + usize::from(self.has_constant);
        if Self::indexed_cost(n_stored, self.n_outputs)
            > Self::panel_cost(self.width, self.n_outputs)
        {
            let target = self.next_panel_row(factors);
            for (at, &column) in columns.iter().enumerate() {
                target[column as usize] = values.map_or(1.0, |values| values[at]);
            }
            return;
        }
        self.columns.clear();
        self.columns.extend_from_slice(columns);
        self.columns.resize(n_stored, (self.width - 1) as u32);
        self.values.clear();
        self.values.extend_from_slice(values.unwrap_or_default());
        self.values.resize(n_stored, 1.0);
        match factors {
            [factor] => add_indexed(self.sums, &self.columns, &self.values, *factor),
            _ => add_indexed_many(self.sums, &self.columns, &self.values, factors),
        }
    }

    fn next_panel_row(&mut self, factors: &[f64]) -> &mut [f64] {
        if self.panel_factors.len() == PANEL_ROWS * self.n_outputs {
            self.flush();
        }
        self.panel_factors.extend_from_slice(factors);
        let start = self.panel.len();
        self.panel.resize(start + self.width, 0.0);
        if self.has_constant {
            self.panel[start + self.width - 1] = 1.0;
        }
        &mut self.panel[start..]
    }

    fn flush(&mut self) {
        let (width, n_outputs) = (self.width, self.n_outputs);
        if self.panel.is_empty() {
            return;
        }
        let rows = || self.panel.chunks_exact(width);
        if n_outputs == 1 {
            self.weighted.clear();
            for (row, factor) in rows().zip(&self.panel_factors) {
                self.weighted.extend(row.iter().map(|value| factor * value));
            }
            self.products.resize(width * width, 0.0);
            let weighted = View::new(&self.weighted, width).transposed();
            add_lower_product(&mut self.products, weighted, View::new(&self.panel, width));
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

fn add_indexed(sums: &mut [f64], columns: &[u32], values: &[f64], factor: f64) {
    for (at, (&a, value)) in columns.iter().zip(values).enumerate() {
        let (sums, factor) = (&mut sums[n_pairs(a as usize)..], factor * value);
        for (&b, value) in columns[..=at].iter().zip(values) {
            sums[b as usize] += factor * value;
        }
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
) {
    let n_outputs = factors.len();
    for (at, (&a, first)) in columns.iter().zip(values).enumerate() {
        for (&b, second) in columns[..=at].iter().zip(values) {
            let start = (n_pairs(a as usize) + b as usize) * n_outputs;
            add_scaled_with(simd, &mut sums[start..][..n_outputs], first * second, factors);
        }
    }
}

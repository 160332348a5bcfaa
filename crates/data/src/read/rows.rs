//! Sparse rows while they are built. Every change is made in place, so that there is never a
//! second copy of the matrix.

use logitlab_core::kernels::{Matrix, parallel};

use super::growth::reserve;
use crate::error::{Fault, Result};
use crate::limits;

/// The column of an entry that is left out by design, such as a text column's first level.
pub const OMITTED: u32 = u32::MAX - 1;

/// The column of an entry that the schema does not know.
pub const UNKNOWN: u32 = u32::MAX;

/// Rows of (code, value) entries. A code stands for a column that may not have its place yet.
pub struct Rows {
    /// Row `i` holds the entries `starts[i]..starts[i + 1]`.
    pub starts: Vec<usize>,
    pub codes: Vec<u32>,
    /// One for each code, or none at all if every value is 1.
    pub values: Vec<f64>,
}

impl Default for Rows {
    fn default() -> Self {
        Self { starts: vec![0], codes: Vec::new(), values: Vec::new() }
    }
}

/// The entries that [`Rows::place`] found to be [`UNKNOWN`].
#[derive(Default)]
pub struct Unplaced {
    pub count: usize,
    /// The row and code of the first.
    pub first: Option<(usize, u32)>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn push(&mut self, code: u32, value: f64) {
        self.codes.push(code);
        self.values.push(value);
    }

    #[inline(always)]
    pub fn end_row(&mut self) {
        self.starts.push(self.codes.len());
    }

    /// Keeps the first `n_rows`, and nothing of a row that was begun.
    pub fn truncate(&mut self, n_rows: usize) {
        self.starts.truncate(n_rows + 1);
        self.codes.truncate(self.starts[n_rows]);
        self.values.truncate(self.starts[n_rows]);
    }

    /// Appends rows that hold their values. The whole is expected to grow by the factor `growth`.
    pub fn append(&mut self, other: &Self, growth: f64) -> Result<()> {
        let has_values = !self.values.is_empty() || other.values.iter().any(|&value| value != 1.0);
        let (n_before, n_entries) = (self.codes.len(), self.codes.len() + other.codes.len());
        let n_bytes = n_entries * if has_values { 12 } else { 4 } + 16 * (self.len() + other.len());
        limits::require_memory(growth * n_bytes as f64)?;
        reserve(&mut self.starts, other.len(), growth);
        self.starts.extend(other.starts[1..].iter().map(|start| n_before + start));
        reserve(&mut self.codes, other.codes.len(), growth);
        self.codes.extend_from_slice(&other.codes);
        if has_values {
            let n_lacking = n_entries - self.values.len();
            reserve(&mut self.values, n_lacking, growth);
            self.values.resize(n_before, 1.0);
            self.values.extend_from_slice(&other.values);
        }
        Ok(())
    }

    /// Keeps the rows that `is_kept` marks.
    pub fn retain(&mut self, is_kept: &[bool]) {
        let (mut n_rows, mut n_entries) = (0, 0);
        for row in (0..self.len()).filter(|&row| is_kept[row]) {
            let entries = self.starts[row]..self.starts[row + 1];
            self.codes.copy_within(entries.clone(), n_entries);
            if !self.values.is_empty() {
                self.values.copy_within(entries.clone(), n_entries);
            }
            self.starts[n_rows] = n_entries;
            (n_rows, n_entries) = (n_rows + 1, n_entries + entries.len());
        }
        self.starts[n_rows] = n_entries;
        self.truncate(n_rows);
    }

    /// Replaces each code by its column, sorts each row, and removes what has no column.
    pub fn place(&mut self, column_of: impl Fn(u32) -> u32 + Sync) -> Unplaced {
        let (n_rows, n_chunks) = (self.len(), parallel::n_chunks(self.codes.len()));
        let (starts, mut codes, mut values) =
            (&self.starts, &mut self.codes[..], &mut self.values[..]);
        let pieces = (0..n_chunks).map(|index| {
            let rows = parallel::chunk(n_rows, n_chunks, index);
            let entries = ..starts[rows.end] - starts[rows.start];
            let codes = codes.split_off_mut(entries).unwrap_or_default();
            (rows, codes, values.split_off_mut(entries).unwrap_or_default())
        });
        let results = parallel::map(pieces, |(rows, codes, values)| {
            let (base, mut unplaced, mut has_gaps) =
                (starts[rows.start], Unplaced::default(), false);
            let mut pairs = Vec::new();
            for row in rows {
                let entries = starts[row] - base..starts[row + 1] - base;
                let (codes, mut last, mut is_sorted) = (&mut codes[entries.clone()], 0, true);
                for code in codes.iter_mut() {
                    let column = column_of(*code);
                    if column == UNKNOWN {
                        unplaced.count += 1;
                        unplaced.first.get_or_insert((row, *code));
                    }
                    is_sorted &= last <= column;
                    (*code, last) = (column, column);
                }
                if !is_sorted {
                    sort_row(codes, values.get_mut(entries).unwrap_or_default(), &mut pairs);
                }
                has_gaps |= codes.last().is_some_and(|&last| last >= OMITTED);
            }
            (unplaced, has_gaps)
        });
        if results.iter().any(|result| result.1) {
            self.close_gaps();
        }
        let count = results.iter().map(|result| result.0.count).sum();
        Unplaced { count, first: results.iter().find_map(|result| result.0.first) }
    }

    /// Removes the entries with no column, which sorting has put at the end of their rows.
    fn close_gaps(&mut self) {
        let mut n_kept = 0;
        for row in 0..self.len() {
            let start = self.starts[row];
            let length =
                self.codes[start..self.starts[row + 1]].partition_point(|&code| code < OMITTED);
            self.codes.copy_within(start..start + length, n_kept);
            if !self.values.is_empty() {
                self.values.copy_within(start..start + length, n_kept);
            }
            self.starts[row] = n_kept;
            n_kept += length;
        }
        let n_rows = self.len();
        self.starts[n_rows] = n_kept;
        self.truncate(n_rows);
    }

    /// The matrix of placed rows, in the storage that gives the faster passes.
    pub fn into_matrix(self, n_columns: usize) -> Result<Matrix<'static>> {
        let Self { mut starts, mut codes, mut values } = self;
        let n_rows = starts.len() - 1;
        if Matrix::is_faster_sparse(n_rows, n_columns, codes.len()) {
            starts.shrink_to_fit();
            codes.shrink_to_fit();
            values.shrink_to_fit();
            let values = values.iter().any(|&value| value != 1.0).then_some(values);
            return Matrix::sparse(n_columns, starts, codes, values).map_err(Fault::invalid);
        }
        let n_cells = n_rows * n_columns;
        limits::require_memory((8 * n_cells + 4 * codes.len()) as f64)?;
        let n_lacking = n_cells - values.len();
        reserve(&mut values, n_lacking, 1.0);
        values.resize(n_cells, 1.0);
        // From the last row back, a row's cells never cover the entries of an earlier one.
        let mut entries = Vec::new();
        for row in (0..n_rows).rev().take_while(|&row| starts[row + 1] < (row + 1) * n_columns) {
            let stored = starts[row]..starts[row + 1];
            entries.clear();
            entries.extend_from_slice(&values[stored.clone()]);
            let cells = &mut values[row * n_columns..][..n_columns];
            cells.fill(0.0);
            codes[stored].iter().zip(&entries).for_each(|(&at, &value)| cells[at as usize] = value);
        }
        values.shrink_to_fit();
        Matrix::dense(n_rows, n_columns, values).map_err(Fault::invalid)
    }
}

fn sort_row(columns: &mut [u32], values: &mut [f64], pairs: &mut Vec<(u32, f64)>) {
    if values.is_empty() {
        return columns.sort_unstable();
    }
    pairs.clear();
    pairs.extend(columns.iter().copied().zip(values.iter().copied()));
    pairs.sort_unstable_by_key(|pair| pair.0);
    for ((column, value), pair) in columns.iter_mut().zip(values).zip(pairs) {
        (*column, *value) = *pair;
    }
}

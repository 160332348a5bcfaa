//! Copies of a matrix: chosen rows, the other storage, the transpose.

use std::borrow::Cow;

use crate::{Matrix, Storage};

impl Matrix<'_> {
    /// The listed rows, in that order.
    pub fn select_rows(&self, rows: &[u32]) -> Matrix<'static> {
        let picked = || rows.iter().map(|&row| self.row(row as usize));
        let n_stored = picked().map(|row| row.n_stored()).sum();
        let gather_values = || {
            let mut values = Vec::with_capacity(n_stored);
            picked().for_each(|row| values.extend_from_slice(row.values().unwrap_or_default()));
            Cow::Owned(values)
        };
        let storage = match self.storage() {
            Storage::Dense(_) => Storage::Dense(gather_values()),
            Storage::Sparse { values, .. } => {
                let mut starts = Vec::with_capacity(rows.len() + 1);
                let mut columns = Vec::with_capacity(n_stored);
                starts.push(0);
                for row in picked() {
                    columns.extend_from_slice(row.columns().unwrap_or_default());
                    starts.push(columns.len());
                }
                let values = values.is_some().then(gather_values);
                Storage::Sparse { starts: starts.into(), columns: columns.into(), values }
            }
        };
        Matrix::derived(rows.len(), self.n_columns(), storage)
    }

    /// The same numbers with every zero stored.
    pub fn to_dense(&self) -> Matrix<'static> {
        let width = self.n_columns();
        let mut values = vec![0.0; self.n_rows() * width];
        for row in 0..self.n_rows() {
            self.row(row).for_each(|column, value| values[row * width + column] = value);
        }
        Matrix::derived(self.n_rows(), width, Storage::Dense(values.into()))
    }

    /// The same numbers with no zero stored.
    pub fn to_sparse(&self) -> Matrix<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.n_rows() {
            self.row(row).for_each(|column, value| {
                if value != 0.0 {
                    columns.push(column as u32);
                    values.push(value);
                }
            });
            starts.push(columns.len());
        }
        let values = values.iter().any(|&value| value != 1.0).then(|| values.into());
        let storage = Storage::Sparse { starts: starts.into(), columns: columns.into(), values };
        Matrix::derived(self.n_rows(), self.n_columns(), storage)
    }

    /// The transpose, whose rows are this matrix's columns, in the same kind of storage.
    pub fn transposed(&self) -> Matrix<'static> {
        let all: Vec<u32> = (0..self.n_columns() as u32).collect();
        self.columns_as_rows(&all)
    }

    /// The listed columns, which must be distinct, as the rows of a new matrix.
    pub fn columns_as_rows(&self, wanted: &[u32]) -> Matrix<'static> {
        let n_rows = self.n_rows();
        let storage = match self.storage() {
            Storage::Dense(source) => {
                // Bands of rows stay in cache while their columns are gathered.
                const BAND: usize = 64;
                let mut values = vec![0.0; wanted.len() * n_rows];
                for first in (0..n_rows).step_by(BAND) {
                    for (target, &column) in values.chunks_exact_mut(n_rows).zip(wanted) {
                        for row in first..n_rows.min(first + BAND) {
                            target[row] = source[row * self.n_columns() + column as usize];
                        }
                    }
                }
                Storage::Dense(values.into())
            }
            Storage::Sparse { columns, values, .. } => {
                const UNWANTED: u32 = u32::MAX;
                let mut places = vec![UNWANTED; self.n_columns()];
                (0..).zip(wanted).for_each(|(place, &column)| places[column as usize] = place);
                let mut starts = vec![0; wanted.len() + 1];
                for place in columns.iter().map(|&column| places[column as usize]) {
                    if place != UNWANTED {
                        starts[place as usize + 1] += 1;
                    }
                }
                (0..wanted.len()).for_each(|place| starts[place + 1] += starts[place]);
                let mut next = starts.clone();
                let mut rows = vec![0; starts[wanted.len()]];
                let mut copies = values.as_ref().map(|_| vec![0.0; rows.len()]);
                for row in 0..n_rows {
                    self.row(row).for_each(|column, value| {
                        if let Some(at) = next.get_mut(places[column] as usize) {
                            rows[*at] = row as u32;
                            copies.iter_mut().for_each(|copies| copies[*at] = value);
                            *at += 1;
                        }
                    });
                }
                let values = copies.map(Cow::Owned);
                Storage::Sparse { starts: starts.into(), columns: rows.into(), values }
            }
        };
        Matrix::derived(wanted.len(), n_rows, storage)
    }
}

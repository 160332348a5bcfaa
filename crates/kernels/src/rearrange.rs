//! Copies of a matrix: chosen rows, the other storage, the transpose.

use std::borrow::Cow;

use crate::{Matrix, Row, Storage, parallel, zeroed};

impl Matrix<'_> {
    /// The listed rows, in that order.
    pub fn select_rows(&self, rows: &[u32]) -> Matrix<'static> {
        self.with_rows(rows.len(), |at| self.row(rows[at] as usize))
    }

    /// A matrix like this one, whose rows are copies of `row(0)` to `row(n_rows − 1)`.
    ///
    /// # Panics
    /// If one has another width or storage than this matrix's own.
    pub fn with_rows<'r>(
        &self,
        n_rows: usize,
        row: impl Fn(usize) -> Row<'r> + Sync,
    ) -> Matrix<'static> {
        let has_values = !matches!(self.storage(), Storage::Sparse { values: None, .. });
        let mut starts = Vec::with_capacity(n_rows + 1);
        starts.push(0);
        for row in (0..n_rows).map(&row) {
            let kind = (row.width(), row.columns().is_some(), row.values().is_some());
            assert_eq!(kind, (self.n_columns(), self.is_sparse(), has_values));
            starts.push(starts[starts.len() - 1] + row.n_stored());
        }
        let gather_values = || Cow::Owned(gather(&row, &starts, Row::values));
        let storage = match self.storage() {
            Storage::Dense(_) => Storage::Dense(gather_values()),
            Storage::Sparse { .. } => Storage::Sparse {
                values: has_values.then(gather_values),
                columns: gather(&row, &starts, Row::columns).into(),
                starts: starts.into(),
            },
        };
        Matrix::derived(n_rows, self.n_columns(), storage)
    }

    /// The same numbers with every zero stored.
    pub fn to_dense(&self) -> Matrix<'static> {
        let width = self.n_columns();
        let mut values = zeroed(self.n_rows() * width);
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

    /// Each column times its factor, which must keep it finite. The indices are shared, and the new
    /// values go into `values`, which may be empty or come from [`Self::into_values`].
    pub fn with_scaled_columns(&self, factors: &[f64], mut values: Vec<f64>) -> Matrix<'_> {
        if values.len() != self.n_stored() {
            values = zeroed(self.n_stored());
        }
        let n_chunks = parallel::n_chunks(self.n_stored());
        let ranges = (0..n_chunks).map(|index| parallel::chunk(self.n_rows(), n_chunks, index));
        let parts = parallel::split(&mut values, ranges, |rows| self.n_stored_in(rows.clone()));
        parallel::map(parts, |(rows, own)| {
            let mut at = 0;
            for row in rows {
                self.row(row).for_each(|column, value| {
                    own[at] = value * factors[column];
                    at += 1;
                });
            }
        });
        let storage = match self.borrowed().into_storage() {
            Storage::Dense(_) => Storage::Dense(values.into()),
            Storage::Sparse { starts, columns, .. } => {
                Storage::Sparse { starts, columns, values: Some(values.into()) }
            }
        };
        Matrix::derived(self.n_rows(), self.n_columns(), storage)
    }

    /// Gives up the stored values, for their memory.
    pub fn into_values(self) -> Vec<f64> {
        match self.into_storage() {
            Storage::Dense(values) => values.into(),
            Storage::Sparse { values, .. } => values.unwrap_or_default().into(),
        }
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
                    for (target, &column) in values.chunks_exact_mut(n_rows.max(1)).zip(wanted) {
                        for row in first..n_rows.min(first + BAND) {
                            target[row] = source[row * self.n_columns() + column as usize];
                        }
                    }
                }
                Storage::Dense(values.into())
            }
            Storage::Sparse { columns, values, .. } => {
                // A bit a column stays in the first-level cache, where the places would not.
                let mut is_wanted = vec![0u64; self.n_columns().div_ceil(64)];
                let mut places = vec![0u32; self.n_columns()];
                for (place, &column) in (0..).zip(wanted) {
                    is_wanted[column as usize / 64] |= 1 << (column % 64);
                    places[column as usize] = place;
                }
                let found = parallel::map_ranges(n_rows, columns.len(), |rows| {
                    let (mut found, mut hits) = (Vec::new(), Vec::new());
                    for index in rows {
                        let row = self.row(index);
                        let (columns, mut n_hits) = (row.columns().unwrap_or_default(), 0);
                        hits.resize(hits.len().max(columns.len()), 0);
                        for (at, &column) in columns.iter().enumerate() {
                            hits[n_hits] = at;
                            n_hits +=
                                (is_wanted[column as usize / 64] >> (column % 64) & 1) as usize;
                        }
                        let entry = |&at: &usize| {
                            (
                                places[columns[at] as usize],
                                index as u32,
                                row.values().map_or(1.0, |values| values[at]),
                            )
                        };
                        found.extend(hits[..n_hits].iter().map(entry));
                    }
                    found
                });
                let mut starts = vec![0; wanted.len() + 1];
                found.iter().flatten().for_each(|entry| starts[entry.0 as usize + 1] += 1);
                (0..wanted.len()).for_each(|place| starts[place + 1] += starts[place]);
                let (mut next, mut rows) = (starts.clone(), zeroed(starts[wanted.len()]));
                let mut copies = values.as_ref().map(|_| zeroed(rows.len()));
                for (place, row, value) in found.into_iter().flatten() {
                    let at = &mut next[place as usize];
                    rows[*at] = row;
                    copies.iter_mut().for_each(|copies| copies[*at] = value);
                    *at += 1;
                }
                let values = copies.map(Cow::Owned);
                Storage::Sparse { starts: starts.into(), columns: rows.into(), values }
            }
        };
        Matrix::derived(wanted.len(), n_rows, storage)
    }
}

/// One array of some rows, which go to the places in `starts`.
fn gather<'r, T: bytemuck::Pod + Send + Sync>(
    row: impl Fn(usize) -> Row<'r> + Sync,
    starts: &[usize],
    array: impl Fn(Row<'r>) -> Option<&'r [T]> + Sync,
) -> Vec<T> {
    const LOOKAHEAD: usize = 8;
    let n_rows = starts.len() - 1;
    let mut gathered = zeroed(starts[n_rows]);
    let n_chunks = parallel::n_chunks(gathered.len());
    let ranges = (0..n_chunks).map(|index| parallel::chunk(n_rows, n_chunks, index));
    let parts =
        parallel::split(&mut gathered, ranges, |range| starts[range.end] - starts[range.start]);
    parallel::map(parts, |(range, own)| {
        for at in range.clone() {
            row((at + LOOKAHEAD).min(n_rows - 1)).prefetch();
            let source = array(row(at)).unwrap_or_default();
            own[starts[at] - starts[range.start]..][..source.len()].copy_from_slice(source);
        }
    });
    gathered
}

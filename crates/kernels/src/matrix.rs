//! Row-wise matrices, dense or sparse, owned or borrowed.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Row, parallel, vector};

/// Why arrays do not form a matrix. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum MatrixError {
    #[error("expected {expected} values, found {found}")]
    Length { expected: usize, found: usize },
    #[error("row starts must rise from 0 to the number of entries")]
    RowStarts,
    #[error("row {row}: column indices must rise strictly and stay below {n_columns}")]
    Columns { row: usize, n_columns: usize },
    #[error("row {row}, column {column}: {value} is not a finite number")]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("{n_rows} rows by {n_columns} columns is past the limit of {} of each", u32::MAX)]
    TooLarge { n_rows: usize, n_columns: usize },
}

/// The arrays behind a [`Matrix`].
#[derive(Debug, Clone, PartialEq)]
pub enum Storage<'a> {
    /// Every value, row after row.
    Dense(Cow<'a, [f64]>),
    /// Compressed sparse rows.
    Sparse {
        /// Row `i` holds the entries `starts[i]..starts[i + 1]`.
        starts: Cow<'a, [usize]>,
        /// The column of each entry, rising within a row.
        columns: Cow<'a, [u32]>,
        /// The value of each entry, or `None` where every value is 1.
        values: Option<Cow<'a, [f64]>>,
    },
}

/// A matrix of finite numbers. It is checked once, so that the kernels need no bounds checks.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix<'a> {
    n_rows: usize,
    n_columns: usize,
    storage: Storage<'a>,
}

impl<'a> Matrix<'a> {
    /// Checks the arrays, on all threads, and wraps them.
    pub fn new(n_rows: usize, n_columns: usize, storage: Storage<'a>) -> Result<Self, MatrixError> {
        if n_rows.max(n_columns) > u32::MAX as usize {
            return Err(MatrixError::TooLarge { n_rows, n_columns });
        }
        let length = |expected, found| match expected == found {
            true => Ok(()),
            false => Err(MatrixError::Length { expected, found }),
        };
        match &storage {
            Storage::Dense(values) => length(n_rows * n_columns, values.len())?,
            Storage::Sparse { starts, columns, values } => {
                length(n_rows + 1, starts.len())?;
                length(columns.len(), values.as_ref().map_or(columns.len(), |v| v.len()))?;
                if starts[0] != 0 || starts[n_rows] != columns.len() || !starts.is_sorted() {
                    return Err(MatrixError::RowStarts);
                }
            }
        }
        let matrix = Self { n_rows, n_columns, storage };
        parallel::map_ranges(n_rows, matrix.n_stored(), |mut rows| {
            // A sum is finite only if its terms are, and short rows are slow to check one by one.
            match matrix.dense_block(&rows) {
                Some(block) if vector::sum(block).is_finite() => Ok(()),
                _ => rows.try_for_each(|row| matrix.check_row(row)),
            }
        })
        .into_iter()
        .collect::<Result<(), _>>()?;
        Ok(matrix)
    }

    /// A dense matrix from its values, row after row.
    pub fn dense(
        n_rows: usize,
        n_columns: usize,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, MatrixError> {
        Self::new(n_rows, n_columns, Storage::Dense(values.into()))
    }

    /// A sparse matrix from the owned arrays of [`Storage::Sparse`].
    pub fn sparse(
        n_columns: usize,
        starts: Vec<usize>,
        columns: Vec<u32>,
        values: Option<Vec<f64>>,
    ) -> Result<Self, MatrixError> {
        let n_rows = starts.len().saturating_sub(1);
        let (starts, columns, values) = (starts.into(), columns.into(), values.map(Cow::Owned));
        Self::new(n_rows, n_columns, Storage::Sparse { starts, columns, values })
    }

    /// Wraps arrays without reading them.
    ///
    /// # Safety
    /// [`Self::new`] must accept the same arguments, as it does the parts of another matrix.
    pub unsafe fn new_unchecked(n_rows: usize, n_columns: usize, storage: Storage<'a>) -> Self {
        Self::derived(n_rows, n_columns, storage)
    }

    /// Wraps arrays that this crate derived from a checked matrix.
    pub(crate) fn derived(n_rows: usize, n_columns: usize, storage: Storage<'a>) -> Self {
        Self { n_rows, n_columns, storage }
    }

    fn check_row(&self, index: usize) -> Result<(), MatrixError> {
        let row = self.row(index);
        // Folds without an early exit, so that they vectorise.
        let columns = row.columns().unwrap_or_default();
        let rising = columns.windows(2).fold(true, |ok, pair| ok & (pair[0] < pair[1]));
        if !rising || columns.last().is_some_and(|&last| last as usize >= self.n_columns) {
            return Err(MatrixError::Columns { row: index, n_columns: self.n_columns });
        }
        let values = row.values().unwrap_or_default();
        if values.iter().fold(true, |ok, value| ok & value.is_finite()) {
            return Ok(());
        }
        let at = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
        let column = columns.get(at).map_or(at, |&column| column as usize);
        Err(MatrixError::NotFinite { row: index, column, value: values[at] })
    }

    /// Whether sparse storage gives the faster passes: an indexed entry costs about three
    /// contiguous ones.
    pub fn is_faster_sparse(n_rows: usize, n_columns: usize, n_nonzero: usize) -> bool {
        3 * (n_nonzero as u128) < n_rows as u128 * n_columns as u128
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The arrays.
    pub fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    /// Gives up the arrays.
    pub fn into_storage(self) -> Storage<'a> {
        self.storage
    }

    /// Whether zeros are left out.
    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse { .. })
    }

    /// The number of stored entries.
    pub fn n_stored(&self) -> usize {
        self.n_stored_in(0..self.n_rows)
    }

    /// The number of stored entries in some rows.
    pub fn n_stored_in(&self, rows: Range<usize>) -> usize {
        match &self.storage {
            Storage::Dense(_) => rows.len() * self.n_columns,
            Storage::Sparse { starts, .. } => starts[rows.end] - starts[rows.start],
        }
    }

    /// The size of the arrays.
    pub fn n_bytes(&self) -> usize {
        match &self.storage {
            Storage::Dense(values) => 8 * values.len(),
            Storage::Sparse { starts, columns, values } => {
                8 * starts.len() + columns.len() * if values.is_some() { 12 } else { 4 }
            }
        }
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        let width = self.n_columns;
        match &self.storage {
            Storage::Dense(values) => Row::dense(&values[index * width..][..width]),
            Storage::Sparse { starts, columns, values } => {
                let entries = starts[index]..starts[index + 1];
                let values = values.as_ref().map(|values| &values[entries.clone()]);
                Row::sparse(width, &columns[entries], values)
            }
        }
    }

    /// Asks for where a row starts, which must be known before [`Row::prefetch`] can ask for the row.
    #[inline(always)]
    pub fn prefetch_start(&self, index: usize) {
        if let Storage::Sparse { starts, .. } = &self.storage {
            crate::prefetch(starts.as_ptr().wrapping_add(index));
        }
    }

    /// The same matrix, sharing these arrays.
    pub fn borrowed(&self) -> Matrix<'_> {
        let storage = match &self.storage {
            Storage::Dense(values) => Storage::Dense(Cow::Borrowed(values)),
            Storage::Sparse { starts, columns, values } => Storage::Sparse {
                starts: Cow::Borrowed(starts),
                columns: Cow::Borrowed(columns),
                values: values.as_deref().map(Cow::Borrowed),
            },
        };
        Matrix::derived(self.n_rows, self.n_columns, storage)
    }
}

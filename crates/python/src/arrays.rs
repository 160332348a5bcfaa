//! NumPy and SciPy arrays as matrices. Rows of `float64`, dense or compressed, are borrowed; others are copied.

use std::borrow::Cow;
use std::ops::Range;

use logitlab::core::kernels::{MatrixError, Storage, parallel, zeroed};
use logitlab::{Dataset, Design, Layout, Matrix};
use numpy::ndarray::{ArrayView2, s};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::invalid;

/// A matrix that Python holds. A sparse one is its width and the three arrays of CSR.
#[derive(FromPyObject)]
pub enum Features<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
}

/// The same, for use without the GIL.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Double(ArrayView2<'a, f64>),
    Single(ArrayView2<'a, f32>),
    Sparse { width: usize, starts: &'a [usize], columns: &'a [u32], values: &'a [f64] },
}

impl Features<'_> {
    pub fn view(&self) -> PyResult<View<'_>> {
        Ok(match self {
            Self::Double(array) => View::Double(array.as_array()),
            Self::Single(array) => View::Single(array.as_array()),
            Self::Sparse(width, starts, columns, values) => {
                let (starts, columns, values) =
                    (starts.as_slice()?, columns.as_slice()?, values.as_slice()?);
                if !starts.is_sorted()
                    || starts.last().is_none_or(|&end| end > columns.len().min(values.len()))
                {
                    return Err(invalid(MatrixError::RowStarts));
                }
                View::Sparse { width: *width, starts, columns, values }
            }
        })
    }
}

/// Writes `source` row after row. Bands of rows stay in cache while columns are read.
fn copy_rows<T: Copy + Into<f64>>(source: ArrayView2<'_, T>, target: &mut [f64]) {
    const BAND: usize = 64;
    let width = source.ncols();
    if let Some(values) = source.as_slice() {
        return target.iter_mut().zip(values).for_each(|(out, &value)| *out = value.into());
    }
    for (band, target) in
        source.axis_chunks_iter(numpy::ndarray::Axis(0), BAND).zip(target.chunks_mut(BAND * width))
    {
        for (at, column) in band.columns().into_iter().enumerate() {
            target
                .chunks_exact_mut(width)
                .zip(column)
                .for_each(|(row, &value)| row[at] = value.into());
        }
    }
}

fn dense<T: Copy + Into<f64> + Sync>(source: ArrayView2<'_, T>) -> Storage<'static> {
    let (mut values, n_chunks) = (zeroed(source.len()), parallel::n_chunks(source.len() / 4));
    let ranges = (0..n_chunks).map(|index| parallel::chunk(source.nrows(), n_chunks, index));
    let parts = parallel::split(&mut values, ranges, |rows| rows.len() * source.ncols());
    parallel::map(parts, |(rows, own)| copy_rows(source.slice(s![rows, ..]), own));
    Storage::Dense(values.into())
}

impl<'a> View<'a> {
    /// The rows, the columns and the stored values.
    pub fn size(&self) -> (usize, usize, usize) {
        match self {
            Self::Double(array) => (array.nrows(), array.ncols(), array.len()),
            Self::Single(array) => (array.nrows(), array.ncols(), array.len()),
            Self::Sparse { width, starts, values, .. } => (starts.len() - 1, *width, values.len()),
        }
    }

    /// Some rows as a checked matrix.
    pub fn rows(&self, rows: Range<usize>) -> PyResult<Matrix<'a>> {
        let storage = match *self {
            Self::Double(array) => {
                let part = array.slice_move(s![rows.clone(), ..]);
                part.to_slice().map_or_else(|| dense(part), |values| Storage::Dense(values.into()))
            }
            Self::Single(array) => dense(array.slice(s![rows.clone(), ..])),
            Self::Sparse { starts, columns, values, .. } => {
                let (starts, entries) =
                    (&starts[rows.start..=rows.end], starts[rows.start]..starts[rows.end]);
                let starts: Cow<'_, _> = if entries.start == 0 {
                    starts.into()
                } else {
                    starts.iter().map(|start| start - entries.start).collect()
                };
                let values = Some(&values[entries.clone()])
                    .filter(|values| values.iter().any(|&value| value != 1.0));
                Storage::Sparse {
                    starts,
                    columns: columns[entries].into(),
                    values: values.map(Cow::from),
                }
            }
        };
        Matrix::new(rows.len(), self.size().1, storage).map_err(|error| match error {
            MatrixError::NotFinite { row, column, value } => {
                let name = if value.is_nan() { "NaN" } else { "infinity" };
                invalid(format!(
                    "Input X contains {name} in row {}, column {column}.",
                    rows.start + row
                ))
            }
            error => invalid(error),
        })
    }

    pub fn matrix(&self) -> PyResult<Matrix<'a>> {
        self.rows(0..self.size().0)
    }
}

/// Two classes are the logistic model.
pub fn layout(n_classes: usize) -> Layout<'static> {
    if n_classes == 2 { Layout::Logistic } else { Layout::Softmax { n_classes } }
}

/// Labelled rows that Python holds.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    features: Features<'py>,
    labels: PyReadonlyArray1<'py, u32>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    n_classes: usize,
    intercept: bool,
}

/// The same, for use without the GIL.
#[derive(Clone, Copy)]
pub struct RowsView<'a> {
    pub features: View<'a>,
    pub labels: &'a [u32],
    pub weights: Option<&'a [f64]>,
    pub n_classes: usize,
    pub intercept: bool,
}

impl Rows<'_> {
    pub fn view(&self) -> PyResult<RowsView<'_>> {
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let (features, labels) = (self.features.view()?, self.labels.as_slice()?);
        Ok(RowsView {
            features,
            labels,
            weights,
            n_classes: self.n_classes,
            intercept: self.intercept,
        })
    }
}

impl<'a> RowsView<'a> {
    pub fn dataset(&self) -> PyResult<Dataset<'a>> {
        self.with(self.features.matrix()?, layout(self.n_classes))
    }

    pub fn with(&self, features: Matrix<'a>, layout: Layout<'a>) -> PyResult<Dataset<'a>> {
        let data = Design::new(features, layout, self.intercept)
            .and_then(|design| Dataset::new(design, self.labels));
        let weighted = |data: Dataset<'a>| {
            if let Some(weights) = self.weights { data.with_weights(weights) } else { Ok(data) }
        };
        data.and_then(weighted).map_err(invalid)
    }
}

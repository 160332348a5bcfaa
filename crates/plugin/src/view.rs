//! A data set's arrays, to and from their C form. Nothing is copied or read.

use std::borrow::Cow;
use std::ptr::null;

use logitlab_core::kernels::{Matrix, Storage};
use logitlab_core::{Dataset, Layout, ModelKind, Pairs, Shape};

use crate::abi;
use crate::boundary::{array, optional, pointer};

pub(crate) fn model_code(model: ModelKind) -> u32 {
    match model {
        ModelKind::Logistic => abi::MODEL_LOGISTIC,
        ModelKind::Softmax => abi::MODEL_SOFTMAX,
        ModelKind::Pairs => abi::MODEL_PAIRS,
        ModelKind::Grouped => abi::MODEL_GROUPED,
    }
}

pub(crate) fn read_shape(problem: &abi::Problem) -> Shape {
    let model = match problem.model {
        abi::MODEL_LOGISTIC => ModelKind::Logistic,
        abi::MODEL_SOFTMAX => ModelKind::Softmax,
        abi::MODEL_PAIRS => ModelKind::Pairs,
        abi::MODEL_GROUPED => ModelKind::Grouped,
        other => panic!("the host passed the unknown model {other}"),
    };
    let &abi::Problem { n_events, n_weights, n_intercepts, total_weight, .. } = problem;
    Shape { model, n_events, n_weights, n_intercepts, total_weight }
}

pub(crate) fn of_matrix(matrix: &Matrix<'_>) -> abi::Matrix {
    let (starts, columns, values) = match matrix.storage() {
        Storage::Dense(values) => (null(), null(), values.as_ptr()),
        Storage::Sparse { starts, columns, values } => {
            (starts.as_ptr(), columns.as_ptr(), pointer(values.as_deref()))
        }
    };
    abi::Matrix { n_rows: matrix.n_rows(), n_columns: matrix.n_columns(), starts, columns, values }
}

pub(crate) fn of_dataset(data: &Dataset<'_>) -> abi::Data {
    let design = data.design();
    let (starts, classes) = match design.layout() {
        Layout::Pairs(pairs) => (pairs.starts.as_ptr(), pairs.classes.as_ptr()),
        Layout::Grouped { starts } => (starts.as_ptr(), null()),
        Layout::Logistic | Layout::Softmax { .. } => (null(), null()),
    };
    abi::Data {
        features: of_matrix(design.features()),
        scores_per_row: design.layout().scores_per_row(),
        labels: data.labels().as_ptr(),
        weights: pointer(data.weights()),
        offsets: pointer(design.offsets()),
        starts,
        classes,
    }
}

/// # Safety
/// `data` is the result of [`of_dataset`] on a data set of this `shape` that lives for `'a`.
pub(crate) unsafe fn read_dataset<'a>(data: &abi::Data, shape: Shape) -> Dataset<'a> {
    let abi::Matrix { n_rows, n_columns, starts, columns, values } = data.features;
    let n_classes = data.scores_per_row;
    // SAFETY: these are the arrays of a checked data set, with the lengths that it gave them.
    unsafe {
        let storage = match optional(starts, n_rows + 1) {
            None => Storage::Dense(array(values, n_rows * n_columns).into()),
            Some(starts) => Storage::Sparse {
                starts: starts.into(),
                columns: array(columns, starts[n_rows]).into(),
                values: optional(values, starts[n_rows]).map(Cow::Borrowed),
            },
        };
        let layout = match shape.model {
            ModelKind::Logistic => Layout::Logistic,
            ModelKind::Softmax => Layout::Softmax { n_classes },
            ModelKind::Pairs => Layout::Pairs(Pairs {
                n_classes,
                starts: array(data.starts, n_columns + 1).into(),
                classes: array(data.classes, shape.n_weights).into(),
            }),
            ModelKind::Grouped => {
                Layout::Grouped { starts: array(data.starts, shape.n_events + 1).into() }
            }
        };
        Dataset::new_unchecked(
            Matrix::new_unchecked(n_rows, n_columns, storage),
            (layout, shape.n_intercepts > 0),
            optional(data.offsets, n_rows * data.scores_per_row),
            array(data.labels, shape.n_events),
            (optional(data.weights, shape.n_events), shape.total_weight),
        )
    }
}

//! Scores and probabilities, block by block, so that rows are checked and converted while in cache.

use logitlab::Design;
use logitlab::core::kernels::{parallel, zeroed};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Features, layout};
use crate::{invalid, threads};

/// The values of a block: few enough for the second-level cache, and for its check to stay on one thread.
const BLOCK_VALUES: usize = 1 << 14;

/// Each row's probabilities or its scores, flat. `point` ends with the intercepts.
#[pyfunction]
pub fn predict<'py>(
    py: Python<'py>,
    features: Features<'py>,
    point: PyReadonlyArray1<'py, f64>,
    n_classes: usize,
    wants_scores: bool,
    n_threads: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (features, point, layout) = (features.view()?, point.as_slice()?, layout(n_classes));
    let ((n_rows, width, n_values), n_scores) = (features.size(), layout.scores_per_row());
    if point.len() != (width + 1) * n_scores {
        return Err(invalid(format!(
            "{} parameters do not suit {width} features and {n_classes} classes",
            point.len()
        )));
    }
    let per_row = if wants_scores { n_scores } else { n_classes };
    let block_rows = (BLOCK_VALUES * n_rows / (n_values + n_rows * per_row).max(1)).max(16);
    let mut out = zeroed(n_rows * per_row);
    let write = |first: usize, out: &mut [f64]| {
        for (first, out) in (first..).step_by(block_rows).zip(out.chunks_mut(block_rows * per_row))
        {
            let rows = 0..out.len() / per_row;
            let design =
                Design::new(features.rows(first..first + rows.end)?, layout.borrowed(), true)
                    .map_err(invalid)?;
            if wants_scores {
                design.scores(rows, point, out)
            } else {
                design.write_probabilities(rows, point, out)
            }
        }
        Ok(())
    };
    if n_values * n_scores < BLOCK_VALUES && n_rows <= block_rows {
        write(0, &mut out)?;
    } else {
        threads::run(py, n_threads, || {
            let length =
                n_rows.div_ceil(parallel::n_chunks(n_values * n_scores + n_rows * per_row)).max(1);
            let chunks = (0..).step_by(length).zip(out.chunks_mut(length * per_row));
            parallel::map(chunks, |(first, out)| write(first, out))
                .into_iter()
                .collect::<PyResult<()>>()
        })?;
    }
    Ok(out.into_pyarray(py))
}

//! `logitlab._native`: what the Python package calls. `python/logitlab/_native.pyi` gives the types.

mod arrays;
mod classes;
mod fit;
mod model;
mod predict;
mod remote;
mod threads;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// Runs the `logitlab` command. `again` are the words that start it anew, and `library` is this file.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>, again: Vec<OsString>, library: PathBuf) -> u8 {
    logitlab_harness::program::host(again, library);
    py.detach(|| logitlab_cli::run(["logitlab".into()].into_iter().chain(arguments)))
}

#[pyfunction]
fn solver_names() -> Vec<String> {
    logitlab::solvers().map(|method| (method.info)().name).collect()
}

/// The place of each text among a column's levels, matched as the command matches a file's cells.
#[pyfunction]
fn find_levels(levels: Vec<String>, texts: Vec<String>) -> Vec<Option<u32>> {
    let lookup = logitlab_data::Lookup::lenient(&levels);
    texts.iter().map(|text| lookup.find(text.trim())).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{command, find_levels, solver_names};
    #[pymodule_export]
    use crate::classes::encode_labels;
    #[pymodule_export]
    use crate::fit::{fit, fit_events, fit_paths};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::predict::predict;
    #[pymodule_export]
    use crate::remote::{answer, column_counts, fit_remote, merge, sample};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

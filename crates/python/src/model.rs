//! The model file, for Python.

use std::path::PathBuf;

use logitlab_data::{DataError, Schema, Training};
use logitlab_summary::Summary;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::Features;
use crate::{invalid, threads};

/// A model as the command keeps it. Its schema and its training travel as JSON.
#[pyclass(frozen, module = "logitlab._native")]
pub struct Model(logitlab_data::Model, logitlab::Design<'static>);

fn raised(error: DataError) -> PyErr {
    match &error {
        DataError::Io { cause, .. } => std::io::Error::new(cause.kind(), error.to_string()).into(),
        _ => invalid(error),
    }
}

impl Model {
    fn of(model: Result<logitlab_data::Model, DataError>) -> PyResult<Self> {
        let model = model.map_err(raised)?;
        let design = model.schema().design().map_err(invalid)?;
        Ok(Self(model, design))
    }

    pub fn checked(schema: Schema, point: Vec<f64>, training: Training) -> PyResult<Self> {
        Self::of(logitlab_data::Model::new(schema, point, training))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(schema: &str, training: &str, point: PyReadonlyArray1<'_, f64>) -> PyResult<Self> {
        let (schema, training) = (serde_json::from_str(schema), serde_json::from_str(training));
        Self::checked(
            schema.map_err(invalid)?,
            point.as_array().to_vec(),
            training.map_err(invalid)?,
        )
    }

    /// The arguments that make it again, which is also how it is pickled.
    fn __getnewargs__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(String, String, Bound<'py, PyArray1<f64>>)> {
        let (schema, training) =
            (serde_json::to_string(self.0.schema()), serde_json::to_string(self.0.training()));
        Ok((
            schema.map_err(invalid)?,
            training.map_err(invalid)?,
            PyArray1::from_slice(py, self.0.parameters()),
        ))
    }

    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        Self::of(logitlab_data::Model::open(path))
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(raised)
    }

    fn feature_names(&self) -> Vec<String> {
        self.0.schema().feature_names().iter().map(Into::into).collect()
    }

    fn text(&self, top: Option<usize>) -> String {
        Summary::of(&self.0).text(top)
    }

    /// The table of coefficients, as a JSON list.
    fn terms(&self) -> PyResult<String> {
        serde_json::to_string(&Summary::of(&self.0).terms()).map_err(invalid)
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        features: Features<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let features = features.view()?;
        let work = || Ok(self.0.probabilities(&self.1.over(features.matrix()?).map_err(invalid)?));
        let is_small = features.size().2 * self.0.schema().classes.len() < 1 << 14;
        Ok(if is_small { work() } else { threads::run(py, 0, work) }?.into_pyarray(py))
    }
}

//! The model file: one JSON object, described in `docs/fit.md`.

use std::io::{self, Write};
use std::path::Path;

use logitlab_core::{Design, normaliser};
use serde::{Deserialize, Serialize};

use crate::error::{Fault, Result};
use crate::{DataError, Family, Inputs, Schema, write_atomically_with};

const FORMAT: &str = "logitlab-model";

/// The newest version of the model file that this build reads. It writes the oldest that can hold the model.
pub const MODEL_VERSION: u64 = 2;

/// How a model was fitted. Prediction does not use it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The solver's name.
    pub solver: String,
    /// The L2 penalty that was used.
    pub l2: f64,
    /// The L1 penalty that was used.
    pub l1: f64,
    /// Whether columns were penalised in units of their standard deviation.
    pub standardize: bool,
    /// `F` at the parameters.
    pub objective: f64,
    /// An upper bound on the gap, if one was certified.
    pub gap: Option<f64>,
    /// The notes of the fit.
    pub notes: Vec<String>,
    /// What a summary needs beyond that. An imported model has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
}

/// The training data's size, and the uncertainty of the estimates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// Rows.
    pub rows: usize,
    /// Observed choices: rows, or groups of rows.
    pub events: usize,
    /// `Σ sᵢ`.
    pub total_weight: f64,
    /// The factor on each class's weights.
    pub class_weights: Option<Vec<f64>>,
    /// `F` of the model with no weights.
    pub null_objective: Option<f64>,
    /// One a parameter: `None` if it is aliased or of the reference class.
    pub standard_errors: Option<Vec<Option<f64>>>,
    /// Whether those are the sandwich's.
    pub robust: bool,
}

/// A fitted model. Its parts are checked to agree.
#[derive(Debug, Clone, PartialEq)]
pub struct Model(Contents);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Contents {
    format: String,
    version: u64,
    training: Training,
    schema: Schema,
    parameters: Vec<f64>,
}

impl Model {
    /// `parameters` is a point of a data set that was loaded with `schema`.
    pub fn new(
        schema: Schema,
        parameters: Vec<f64>,
        training: Training,
    ) -> Result<Self, DataError> {
        let (format, version) =
            (FORMAT.into(), if schema.family == Family::OneVsRest { 2 } else { 1 });
        let contents = Contents { format, version, training, schema, parameters };
        contents.check().map_err(|cause| Fault::Invalid(cause).of("the model"))?;
        Ok(Self(contents))
    }

    /// The meaning of the columns and classes.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// The weights, feature by feature and within that class by class, and then the intercepts.
    pub fn parameters(&self) -> &[f64] {
        &self.0.parameters
    }

    /// How it was fitted.
    pub fn training(&self) -> &Training {
        &self.0.training
    }

    /// Writes the model atomically. Every number reads back to the same bits.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), DataError> {
        let path = path.as_ref();
        write_atomically_with(path, |out| {
            serde_json::to_writer(&mut *out, &self.0).map_err(io::Error::from)?;
            writeln!(out)
        })
        .map_err(|error| Fault::Io(error).of(path.display()))
    }

    /// The text of the model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.0).unwrap_or_default()
    }

    /// The inverse of [`Self::to_json`].
    pub fn from_json(text: &str) -> Result<Self, DataError> {
        Self::parse(text.as_bytes()).map_err(|fault| fault.of("the model"))
    }

    /// Reads a model of this version or an earlier one, or a logistic model of LIBLINEAR's.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let read = || match std::fs::read(&path)? {
            text if text.starts_with(b"solver_type") => crate::liblinear::parse(&text),
            text => Self::parse(&text),
        };
        read().map_err(|fault| fault.of(path.as_ref().display()))
    }

    /// Scores whose softmax gives the model's probabilities for `design`; for the logistic model, log odds.
    pub fn scores(&self, design: &Design<'_>) -> Vec<f64> {
        let mut scores = design.all_scores(self.parameters());
        if self.schema().family == Family::OneVsRest {
            scores.iter_mut().for_each(|score| *score = normaliser::ln_sigmoid(*score));
        }
        scores
    }

    /// See [`Design::probabilities`].
    pub fn probabilities(&self, design: &Design<'_>) -> Vec<f64> {
        match self.schema().family {
            Family::OneVsRest => {
                normaliser::probabilities(design, 0..design.n_events(), self.scores(design))
            }
            _ => design.probabilities(self.parameters()),
        }
    }

    fn parse(text: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
        }
        let check_label = |format: &str, version| match version {
            _ if format != FORMAT => Err(Fault::invalid("this is not a logitlab model")),
            ..=MODEL_VERSION => Ok(()),
            _ => Err(Fault::Invalid(format!(
                "the model has version {version}, which is newer than this logitlab reads ({MODEL_VERSION})"
            ))),
        };
        let damaged = |cause| Fault::Invalid(format!("the model is damaged: {cause}"));
        let error = match serde_json::from_slice::<Contents>(text) {
            Ok(contents) => {
                check_label(&contents.format, contents.version)?;
                contents.check().map_err(damaged)?;
                return Ok(Self(contents));
            }
            Err(error) => error,
        };
        match serde_json::from_slice::<Label>(text) {
            Ok(label) => check_label(&label.format, label.version)?,
            Err(error) if error.is_eof() => {
                return Err(Fault::invalid("the model file is truncated"));
            }
            Err(_) if memchr::memmem::find(text, FORMAT.as_bytes()).is_some() => {}
            Err(_) => check_label("", 0)?,
        }
        Err(damaged(error.to_string()))
    }
}

impl Contents {
    fn check(&self) -> Result<(), String> {
        let schema = &self.schema;
        let has_two_classes = matches!(schema.family, Family::Logistic | Family::Grouped);
        let are_inputs_distinct = match &schema.inputs {
            Inputs::Columns(_) => true,
            Inputs::Indices(indices) => indices.is_sorted_by(|a, b| a < b),
            Inputs::Predicates(names) => {
                names.iter().collect::<foldhash::HashSet<_>>().len() == names.len()
            }
        };
        let is_table = matches!(schema.inputs, Inputs::Columns(_));
        let errors = self.training.statistics.as_ref().and_then(|own| own.standard_errors.as_ref());
        let rules = [
            (!has_two_classes || schema.classes.len() == 2, "this family has two classes"),
            (
                schema.group.is_some() == (schema.family == Family::Grouped),
                "only the grouped family has a group",
            ),
            (
                schema.group.is_none() || !matches!(schema.inputs, Inputs::Predicates(_)),
                "events have no group",
            ),
            (
                schema.offset.is_none() || has_two_classes && is_table,
                "this model can have no offset",
            ),
            (are_inputs_distinct, "the features are repeated or out of order"),
            (self.parameters.iter().all(|value| value.is_finite()), "a parameter is not finite"),
            (self.training.objective.is_finite(), "the objective is not finite"),
            (
                errors.is_none_or(|errors| errors.len() == self.parameters.len()),
                "the standard errors do not match the parameters",
            ),
        ];
        if let Some((_, broken)) = rules.iter().find(|(holds, _)| !holds) {
            return Err((*broken).into());
        }
        match (schema.design()?.n_parameters(), self.parameters.len()) {
            (expected, found) if expected == found => Ok(()),
            (expected, found) => Err(format!("it needs {expected} parameters, and has {found}")),
        }
    }
}

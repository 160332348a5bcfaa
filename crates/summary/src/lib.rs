//! Fits, paths and evaluations as people read them. The command and the Python package both print these.

mod evaluation;
mod json;
pub mod notes;
mod path;
mod table;
mod terms;
mod text;

use logitlab::{Dataset, Fit, FitOptions, Layout};
use logitlab_data::{Family, FeatureNames, Model, Schema, Statistics, Training};

pub use evaluation::EvaluationSummary;
pub use json::Estimates;
pub use path::PathSummary;
pub use terms::{Inference, Term};

/// A model's parts, which need not be a valid [`Model`]: a fit that diverged is described too.
pub struct Summary<'a> {
    schema: &'a Schema,
    parameters: &'a [f64],
    training: &'a Training,
    features: FeatureNames<'a>,
    layout: Layout<'static>,
}

impl<'a> Summary<'a> {
    /// `parameters` is a point of a data set that was loaded with `schema`.
    pub fn new(schema: &'a Schema, parameters: &'a [f64], training: &'a Training) -> Self {
        Self {
            schema,
            parameters,
            training,
            features: schema.feature_names(),
            layout: schema.layout(vec![0]),
        }
    }

    /// The summary of a stored model.
    pub fn of(model: &'a Model) -> Self {
        Self::new(model.schema(), model.parameters(), model.training())
    }

    fn n_rows(&self) -> usize {
        self.layout.scores_per_row()
    }

    fn n_weights(&self) -> usize {
        self.parameters.len() - usize::from(self.schema.intercept) * self.n_rows()
    }

    fn standard_errors(&self) -> Option<&'a [Option<f64>]> {
        self.training.statistics.as_ref()?.standard_errors.as_deref()
    }

    fn is_penalised(&self) -> bool {
        self.training.l2 > 0.0 || self.training.l1 > 0.0
    }

    /// Whether the first class has only zeros, against which the others are measured.
    fn has_reference(&self) -> bool {
        self.schema.family == Family::Softmax
            && !self.is_penalised()
            && self.parameters.iter().step_by(self.n_rows()).all(|&own| own == 0.0)
    }

    /// The feature and the row of coefficients of a weight.
    fn place(&self, parameter: usize) -> (usize, usize) {
        match &self.layout {
            Layout::Pairs(pairs) => (
                pairs.starts.partition_point(|&start| start <= parameter) - 1,
                pairs.classes[parameter] as usize,
            ),
            _ => (parameter / self.n_rows(), parameter % self.n_rows()),
        }
    }
}

/// What a model keeps of its fit. `notes` are those on its data.
pub fn training(
    data: &Dataset<'_>,
    schema: &Schema,
    options: &FitOptions,
    fit: &Fit,
    notes: Vec<String>,
) -> Training {
    let class_weights = options.class_weights.as_ref().and_then(|own| own.factors(data).ok());
    let has_likelihood = fit.standard_errors.is_some() && class_weights.is_none();
    let statistics = Statistics {
        rows: data.design().features().n_rows(),
        events: data.labels().len(),
        total_weight: fit.total_weight,
        class_weights,
        null_objective: has_likelihood.then(|| logitlab::null_objective(data)).flatten(),
        standard_errors: fit.standard_errors.clone(),
        robust: fit.is_robust,
    };
    Training {
        solver: fit.solver.clone(),
        l2: fit.l2,
        l1: fit.l1,
        standardize: options.standardize,
        objective: fit.objective,
        gap: fit.gap,
        notes: notes::all(fit, schema, notes, options),
        statistics: Some(statistics),
    }
}

//! A model as the keys of a JSON object.

use logitlab_data::FeatureNames;
use serde::Serialize;

use crate::Summary;

/// The estimates by row and feature; `docs/fit.md` lists the keys.
#[derive(Serialize)]
pub struct Estimates<'a> {
    solver: &'a str,
    classes: &'a [String],
    features: &'a FeatureNames<'a>,
    coefficients: Vec<Vec<f64>>,
    intercept: Option<&'a [f64]>,
    objective: f64,
    l2: f64,
    l1: f64,
    gap: Option<f64>,
    standard_errors: Option<Vec<Vec<Option<f64>>>>,
    intercept_standard_errors: Option<&'a [Option<f64>]>,
    #[serde(flatten)]
    likelihood: Option<Likelihood>,
    notes: &'a [String],
}

/// The figures that compare unpenalised fits.
#[derive(Serialize)]
pub(crate) struct Likelihood {
    pub log_likelihood: f64,
    pub deviance: f64,
    pub null_deviance: Option<f64>,
    pub aic: f64,
    /// Those that are neither aliased nor of the reference class.
    pub parameters: usize,
}

impl Summary<'_> {
    /// Class weights are not counts of rows, so they give no likelihood.
    pub(crate) fn likelihood(&self) -> Option<Likelihood> {
        let statistics =
            self.training.statistics.as_ref().filter(|own| own.class_weights.is_none())?;
        let parameters = self.standard_errors()?.iter().flatten().count();
        let deviance_of = |objective: f64| 2.0 * statistics.total_weight * objective;
        let (deviance, null_deviance) =
            (deviance_of(self.training.objective), statistics.null_objective.map(deviance_of));
        Some(Likelihood {
            log_likelihood: -deviance / 2.0,
            deviance,
            null_deviance,
            aic: deviance + 2.0 * parameters as f64,
            parameters,
        })
    }

    /// A row a score and a column a feature. A pair with no parameter gets the default: 0 or null.
    fn rows<T: Copy + Default>(&self, values: &[T]) -> Vec<Vec<T>> {
        let mut rows = vec![vec![T::default(); self.features.iter().len()]; self.n_rows()];
        for (parameter, &value) in values[..self.n_weights()].iter().enumerate() {
            let (feature, row) = self.place(parameter);
            rows[row][feature] = value;
        }
        rows
    }

    /// All that the model holds, for serialising.
    pub fn estimates(&self) -> Estimates<'_> {
        let (training, errors, has_intercept) =
            (self.training, self.standard_errors(), self.schema.intercept);
        Estimates {
            solver: &training.solver,
            classes: &self.schema.classes,
            features: &self.features,
            coefficients: self.rows(self.parameters),
            intercept: has_intercept.then(|| &self.parameters[self.n_weights()..]),
            objective: training.objective,
            l2: training.l2,
            l1: training.l1,
            gap: training.gap,
            standard_errors: errors.map(|errors| self.rows(errors)),
            intercept_standard_errors: errors
                .filter(|_| has_intercept)
                .map(|errors| &errors[self.n_weights()..]),
            likelihood: self.likelihood(),
            notes: &training.notes,
        }
    }
}

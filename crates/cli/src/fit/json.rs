//! A fit as one JSON object.

use std::io::{self, Write};

use super::{Fitted, Seconds};

#[derive(serde::Serialize)]
struct Object<'a> {
    solver: &'a str,
    iterations: u64,
    passes: f64,
    converged: bool,
    classes: &'a [String],
    features: &'a [String],
    coefficients: Vec<Vec<f64>>,
    intercept: Option<&'a [f64]>,
    objective: f64,
    l2: f64,
    l1: f64,
    gap: Option<f64>,
    standard_errors: Option<Vec<Vec<Option<f64>>>>,
    intercept_standard_errors: Option<&'a [Option<f64>]>,
    notes: &'a [String],
    seconds: Seconds,
}

/// A row a score and a column a feature. A pair with no parameter gets the default: 0 or null.
fn rows<T: Copy + Default>(fitted: &Fitted<'_>, values: &[T]) -> Vec<Vec<T>> {
    let n_rows = fitted.data.design().layout().scores_per_row();
    let mut rows = vec![vec![T::default(); fitted.features.len()]; n_rows];
    fitted.weights().for_each(|(parameter, feature, row)| rows[row][feature] = values[parameter]);
    rows
}

pub(super) fn write(fitted: &Fitted<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (fit, n_weights) = (fitted.fit, fitted.data.design().n_weights());
    let (errors, has_intercept) = (fit.standard_errors.as_deref(), fitted.schema.intercept);
    let object = Object {
        solver: &fit.solver,
        iterations: fit.iterations,
        passes: fit.passes,
        converged: fit.is_converged,
        classes: &fitted.schema.classes,
        features: &fitted.features,
        coefficients: rows(fitted, &fit.point),
        intercept: has_intercept.then(|| &fit.point[n_weights..]),
        objective: fit.objective,
        l2: fit.l2,
        l1: fit.l1,
        gap: fit.gap,
        standard_errors: errors.map(|errors| rows(fitted, errors)),
        intercept_standard_errors: errors
            .filter(|_| has_intercept)
            .map(|errors| &errors[n_weights..]),
        notes: &fitted.notes,
        seconds: fitted.seconds,
    };
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}

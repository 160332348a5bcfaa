//! The models, the solvers and `fit`, against derivations and outside references.

mod awkward;
mod derivatives;
mod inference;
mod methods;
mod paths;
mod references;
mod separation;

use logitlab::core::{Driver, Parameters, Problem, Setup, SolverFactory, Value};
use logitlab::{Dataset, Design, Fit, FitError, FitOptions, Layout, Matrix};
use logitlab_data::{DataOptions, Source, load};

fn bundled(name: &str) -> Dataset<'static> {
    load(&Source::Catalogue(name.into()), &DataOptions::default()).unwrap().dataset
}

/// Dense rows with an intercept where the layout allows one.
fn dataset(
    n_columns: usize,
    values: Vec<f64>,
    layout: Layout<'static>,
    labels: Vec<u32>,
) -> Dataset<'static> {
    let has_intercept = matches!(layout, Layout::Logistic | Layout::Softmax { .. });
    let features = Matrix::dense(values.len() / n_columns, n_columns, values).unwrap();
    Dataset::new(Design::new(features, layout, has_intercept).unwrap(), labels).unwrap()
}

fn fit(data: &Dataset<'_>, solver: &str, l2: f64) -> Result<Fit, FitError> {
    logitlab::fit(
        data,
        &FitOptions { l2: Some(l2), solver: Some(solver.into()), ..Default::default() },
        |_| true,
    )
}

/// Starts a solver that is given as `name key=value ...`.
fn drive<'p>(solver: &str, problem: &'p dyn Problem, start: &[f64]) -> Driver<'p> {
    let mut words = solver.split(' ');
    let method = logitlab::solver(words.next().unwrap()).unwrap();
    let value = |text: &str| {
        let number = text.parse().map(Value::Integer).or(text.parse().map(Value::Real));
        number.ok().or(text.parse().ok().map(Value::Flag)).unwrap_or(Value::Text(text.into()))
    };
    let settings: Vec<_> = words
        .filter_map(|word| word.split_once('='))
        .map(|(key, text)| (key.into(), value(text)))
        .collect();
    let parameters = Parameters::check(&method.info().parameters, &settings).unwrap();
    Driver::start(method, Setup { problem, parameters: &parameters, start, seed: 0 }).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, about: &str) {
    assert_eq!(found.len(), expected.len(), "{about}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{about}, at {at}: {found} for {expected}"
        );
    }
}

//! Fits, with scikit-learn's `C` for a penalty.

use logitlab::core::Pairs;
use logitlab::core::kernels::parallel;
use logitlab::{
    ClassWeights, Dataset, Fit, FitError, FitOptions, Layout, Progress, Strength, Walk,
};
use logitlab_data::{Family, Inputs, Schema};
use logitlab_summary::notes;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::Rows;
use crate::classes::{Present, one_class_point};
use crate::model::Model;
use crate::{invalid, threads};

/// How to fit, apart from the penalty.
#[derive(FromPyObject)]
pub struct Options {
    solver: String,
    tol: Option<f64>,
    max_iterations: Option<u64>,
    seed: u64,
    pub threads: usize,
}

impl Options {
    pub fn at(&self, penalty: Strength) -> FitOptions {
        let (l2, l1, solver) = (Some(penalty.l2()), Some(penalty.l1()), Some(self.solver.clone()));
        FitOptions { l2, l1, solver, tol: self.tol, seed: self.seed, ..FitOptions::default() }
    }

    pub fn allows(&self, progress: Progress) -> bool {
        self.max_iterations.is_none_or(|most| progress.cost.iterations < most)
    }
}

/// The penalty that `C` stands for, on rows of this total weight.
pub fn penalty(c: f64, l1_share: f64, total_weight: f64) -> Strength {
    Strength { strength: 1.0 / (c * total_weight), l1_share }
}

/// A fit, for Python.
#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    point: Bound<'py, PyArray1<f64>>,
    iterations: u64,
    converged: bool,
    separated: bool,
    /// As JSON.
    training: String,
}

/// A drop-in must return weights for separated data too. These come close to the infimum that was asked for.
fn nearly_unpenalised(
    data: &Dataset<'_>,
    options: &FitOptions,
    observe: impl FnMut(Progress) -> bool,
) -> Result<Fit, FitError> {
    let options = FitOptions {
        l2: Some(1e-9),
        standardize: true,
        solver: None,
        tol: Some(1e-7),
        start: None,
        ..options.clone()
    };
    logitlab::fit(data, &options, observe)
}

/// One fit. `names` are the features' and the classes', and `class_weights` holds a factor a class.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn fit<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    options: Options,
    c: f64,
    l1_share: f64,
    class_weights: Option<Vec<f64>>,
    start: Option<PyReadonlyArray1<'py, f64>>,
    schema: &Bound<'py, PyAny>,
) -> PyResult<Fitted<'py>> {
    let (rows, start) = (rows.view()?, start.map(|start| start.as_array().to_vec()));
    let (fit, data, chosen, is_widened) =
        threads::run_interruptibly(py, options.threads, |goes_on| {
            let data = rows.dataset()?;
            let weigh = |factors: &Vec<f64>| {
                data.labels()
                    .iter()
                    .enumerate()
                    .map(|(event, &label)| data.weight(event) * factors[label as usize])
                    .collect::<Vec<_>>()
            };
            let weighted = class_weights
                .as_ref()
                .map_or(Ok(data.borrowed()), |own| data.borrowed().with_weights(weigh(own)))
                .map_err(invalid)?;
            let (chosen, present) = (
                options.at(penalty(c, l1_share, weighted.total_weight())),
                Present::only(&weighted).map_err(invalid)?,
            );
            let (fitted, chosen) = match &present {
                Some((_, fewer)) => (fewer, chosen),
                None => (
                    &data,
                    FitOptions {
                        class_weights: class_weights.map(ClassWeights::Given),
                        start,
                        ..chosen
                    },
                ),
            };
            let observe = |progress| goes_on() && options.allows(progress);
            let fit = match logitlab::fit(fitted, &chosen, observe) {
                Err(FitError::Separation(found)) => nearly_unpenalised(fitted, &chosen, observe)
                    .map(|fit| Fit { separation: Some(found), ..fit }),
                result => result,
            };
            let mut fit = fit.map_err(invalid)?;
            if let Some((present, _)) = &present {
                (fit.point, fit.standard_errors) = (present.widen(&fit.point), None);
            }
            let is_widened = present.is_some();
            Ok((fit, data, chosen, is_widened))
        })?;
    // Names take time to make, and only these notes need them.
    let schema = match fit.separation.is_some() || !fit.aliased_columns.is_empty() {
        true => serde_json::from_str(&schema.call0()?.extract::<String>()?).map_err(invalid)?,
        false => Schema::new(Vec::new(), Inputs::Indices(Vec::new())),
    };
    let mut notes = Vec::from_iter(
        is_widened.then(|| "a class has no weight, so it is never predicted".to_owned()),
    );
    let (separated, mut fit) = (fit.separation.is_some(), fit);
    let held = |found| {
        format!(
            "{}; the weights are held only by a token penalty",
            notes::separation(&found, &schema)
        )
    };
    notes.extend(fit.separation.take().map(held));
    let mut training = logitlab_summary::training(&data, &schema, &chosen, &fit, notes);
    training.standardize = separated;
    let training = serde_json::to_string(&training).map_err(invalid)?;
    Ok(Fitted {
        point: fit.point.into_pyarray(py),
        iterations: fit.iterations,
        converged: fit.is_converged,
        separated,
        training,
    })
}

/// For each pair of some rows and an L1 share: a point for each `C`, their iterations, and whether all converged.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn fit_paths<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    options: Options,
    cs: Vec<f64>,
    jobs: Vec<(PyReadonlyArray1<'py, u32>, f64)>,
) -> PyResult<Vec<(Bound<'py, PyArray1<f64>>, Vec<u64>, bool)>> {
    let rows = rows.view()?;
    let jobs = jobs
        .iter()
        .map(|(events, share)| Ok((events.as_slice()?, *share)))
        .collect::<PyResult<Vec<_>>>()?;
    if jobs.iter().flat_map(|job| job.0).any(|&event| event as usize >= rows.labels.len()) {
        return Err(invalid("a fold names a row that the data do not have"));
    }
    let paths = threads::run_interruptibly(py, options.threads, |goes_on| {
        let data = rows.dataset()?;
        let walk = |(events, share): (&[u32], f64)| -> Result<_, FitError> {
            let train = data.select(events)?;
            if let Some(point) = one_class_point(&train) {
                return Ok((point.repeat(cs.len()), vec![0; cs.len()], true));
            }
            let (present, mut walk) = (Present::only(&train)?, Walk::default());
            let (train, mut fits) = (present.as_ref().map_or(&train, |own| &own.1), Vec::new());
            let penalties: Vec<_> =
                cs.iter().map(|&c| penalty(c, share, train.total_weight())).collect();
            let (chosen, observe) =
                (options.at(Strength { strength: 0.0, l1_share: 0.0 }), |progress| {
                    goes_on() && options.allows(progress)
                });
            while fits.len() < penalties.len() {
                match walk
                    .go(train, &penalties[fits.len()..], &chosen, observe, |fit| fits.push(fit))
                {
                    Err(FitError::Separation(_)) => {
                        fits.push(nearly_unpenalised(train, &chosen, observe)?)
                    }
                    result => result?,
                }
            }
            let widen = |fit: &Fit| {
                present.as_ref().map_or(fit.point.clone(), |own| own.0.widen(&fit.point))
            };
            let points: Vec<f64> = fits.iter().flat_map(widen).collect();
            Ok((
                points,
                fits.iter().map(|fit| fit.iterations).collect(),
                fits.iter().all(|fit| fit.is_converged),
            ))
        };
        parallel::map(jobs, walk).into_iter().collect::<Result<Vec<_>, _>>().map_err(invalid)
    })?;
    Ok(paths
        .into_iter()
        .map(|(points, iterations, converged)| (points.into_pyarray(py), iterations, converged))
        .collect())
}

/// A maximum-entropy model over the pairs seen, or all, and whether it converged.
#[pyfunction]
pub fn fit_events(
    py: Python<'_>,
    rows: Rows<'_>,
    options: Options,
    penalties: (Option<f64>, Option<f64>),
    names: (Vec<String>, Vec<String>),
    all_pairs: bool,
) -> PyResult<(Model, bool)> {
    let (rows, mut schema) = (rows.view()?, Schema::new(names.0, Inputs::Predicates(names.1)));
    threads::run_interruptibly(py, options.threads, |goes_on| {
        let (features, n_classes) = (rows.features.matrix()?, rows.n_classes);
        let mut layout = Layout::Softmax { n_classes };
        if !all_pairs {
            let pairs = Pairs::seen(&features, rows.labels, None, n_classes);
            schema.family =
                Family::Pairs { starts: pairs.starts.to_vec(), classes: pairs.classes.to_vec() };
            layout = Layout::Pairs(pairs);
        }
        let data = rows.with(features, layout)?;
        let chosen = FitOptions {
            l2: penalties.0,
            l1: penalties.1,
            ..options.at(Strength { strength: 0.0, l1_share: 0.0 })
        };
        let fit = logitlab::fit(&data, &chosen, |progress| goes_on() && options.allows(progress))
            .map_err(|error| match error {
            FitError::Separation(found) => invalid(notes::separation(&found, &schema)),
            error => invalid(error),
        })?;
        let training = logitlab_summary::training(&data, &schema, &chosen, &fit, Vec::new());
        Ok((Model::checked(schema, fit.point, training)?, fit.is_converged))
    })
}

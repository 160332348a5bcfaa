//! Fitting over partitions: what a worker computes, and the solver that asks.

use std::sync::{Mutex, mpsc};

use logitlab::Stop;
use logitlab::core::Scaling;
use logitlab::remote::{self, Question, Survey, Wanted};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Features, Rows};
use crate::fit::{Options, penalty};
use crate::{invalid, threads};

type Vector<'py> = Bound<'py, PyArray1<f64>>;

/// A question as arrays, which pickle as they are: what is wanted, the point, a direction, the shifts and the
/// factors of a scaling, and the columns.
type Packed<'py> = (u8, [Vector<'py>; 4], Option<Vec<u32>>);

fn pack(py: Python<'_>, question: Question) -> Packed<'_> {
    let (kind, direction) = match question.wanted {
        Wanted::Nothing => (0, Vec::new()),
        Wanted::Hessian => (1, Vec::new()),
        Wanted::Diagonal => (2, Vec::new()),
        Wanted::Product(direction) => (3, direction),
    };
    let (shifts, factors) =
        question.scaling.map(|own| (own.shifts, own.factors)).unwrap_or_default();
    (
        kind,
        [question.point, direction, shifts, factors].map(|values| values.into_pyarray(py)),
        question.columns,
    )
}

fn unpack((kind, vectors, columns): Packed<'_>) -> Question {
    let [point, direction, shifts, factors] =
        vectors.map(|own| numpy::PyArrayMethods::readonly(&own).as_array().to_vec());
    let wanted = [Wanted::Nothing, Wanted::Hessian, Wanted::Diagonal]
        .into_iter()
        .nth(kind.into())
        .unwrap_or(Wanted::Product(direction));
    Question {
        point,
        wanted,
        scaling: (!shifts.is_empty()).then_some(Scaling { shifts, factors }),
        columns,
    }
}

/// The rows, each class's weight and each column's count.
type Counts<'py> = (f64, Vec<f64>, PyReadonlyArray1<'py, f64>);

fn survey((n_rows, class_totals, column_counts): Counts<'_>) -> PyResult<Survey> {
    Ok(Survey { n_rows, class_totals, column_counts: column_counts.as_array().to_vec() })
}

// A worker's tasks each take one thread, since Dask runs several at once.

#[pyfunction]
pub fn column_counts<'py>(py: Python<'py>, features: Features<'py>) -> PyResult<Vector<'py>> {
    let features = features.view()?;
    Ok(threads::run(py, 1, || Ok(Survey::column_counts(&features.matrix()?)))?.into_pyarray(py))
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    whole: Counts<'py>,
    seed: u64,
) -> PyResult<(Bound<'py, PyArray1<u32>>, Vector<'py>)> {
    let (rows, whole) = (rows.view()?, survey(whole)?);
    let (events, weights) =
        threads::run(py, 1, || Ok(remote::sample(&rows.dataset()?, &whole, seed)))?;
    Ok((events.into_pyarray(py), weights.into_pyarray(py)))
}

#[pyfunction]
pub fn answer<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    question: Packed<'py>,
) -> PyResult<Vector<'py>> {
    let (rows, question) = (rows.view()?, unpack(question));
    Ok(threads::run(py, 1, || remote::answer(&rows.dataset()?, &question).map_err(invalid))?
        .into_pyarray(py))
}

#[pyfunction]
pub fn merge<'py>(
    py: Python<'py>,
    answers: Vec<PyReadonlyArray1<'py, f64>>,
) -> PyResult<Vector<'py>> {
    let mut total =
        answers.first().ok_or_else(|| invalid("there is no answer"))?.as_array().to_vec();
    answers[1..]
        .iter()
        .try_for_each(|other| other.as_slice().map(|other| remote::merge(&mut total, other)))?;
    Ok(total.into_pyarray(py))
}

/// The point, the iterations, `F`, the gap and whether it converged. `ask` runs a round, on this thread, where
/// Dask's client is current and Ctrl-C is heard.
#[pyfunction]
pub fn fit_remote<'py>(
    py: Python<'py>,
    sample: Rows<'py>,
    whole: Counts<'py>,
    options: Options,
    penalties: (f64, f64),
    ask: Py<PyAny>,
) -> PyResult<(Vector<'py>, u64, f64, Option<f64>, bool)> {
    let (sample, whole, pool) = (sample.view()?, survey(whole)?, threads::pool(options.threads)?);
    let (chosen, mut outcome) =
        (options.at(penalty(penalties.0, penalties.1, whole.class_totals.iter().sum())), None);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let ((questions, asked), (answers, answered)) = (mpsc::channel(), mpsc::channel());
            let (answered, outcome, options) = (Mutex::new(answered), &mut outcome, &options);
            scope.spawn(move |_| {
                let round = |question: &Question| {
                    questions
                        .send(question.clone())
                        .ok()
                        .and_then(|()| answered.lock().ok()?.recv().ok())
                };
                let fit = |sample| {
                    remote::fit(&whole, &sample, &chosen, &round, |progress| {
                        options.allows(progress)
                    })
                    .map_err(invalid)
                };
                *outcome = Some(threads::guarded(|| sample.dataset().and_then(fit)));
            });
            asked.into_iter().try_for_each(|question| {
                let sums = Python::attach(|py| {
                    PyResult::Ok(
                        ask.bind(py)
                            .call1((pack(py, question),))?
                            .extract::<PyReadonlyArray1<'_, f64>>()?
                            .as_array()
                            .to_vec(),
                    )
                })?;
                answers.send(sums).map_err(invalid)
            })
        })
    })?;
    let outcome = outcome.ok_or_else(|| invalid("the fit ended without a result"))??;
    let is_converged = outcome.stop == Stop::Converged;
    Ok((
        outcome.point.into_pyarray(py),
        outcome.cost.iterations,
        outcome.certificate.objective,
        outcome.gap,
        is_converged,
    ))
}

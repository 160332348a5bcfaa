//! Labels as classes, and classes that a fit has no rows of.

use logitlab::{Dataset, Design, FitError, Layout};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// The distinct labels in order, and each row's place among them. `None` unless they span few numbers.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn encode_labels<'py>(
    py: Python<'py>,
    labels: PyReadonlyArray1<'py, i64>,
) -> PyResult<Option<(Vec<i64>, Bound<'py, PyArray1<u32>>)>> {
    const WIDEST: u64 = 1 << 12;
    let labels = labels.as_slice()?;
    let (least, greatest) = labels
        .iter()
        .fold((i64::MAX, i64::MIN), |(low, high), &label| (low.min(label), high.max(label)));
    if greatest.abs_diff(least) > WIDEST {
        return Ok(None);
    }
    let (mut places, mut classes) = (vec![0; (greatest - least) as usize + 1], Vec::new());
    labels.iter().for_each(|label| places[(label - least) as usize] = 1);
    for (label, place) in (least..=greatest).zip(&mut places).filter(|own| *own.1 == 1) {
        *place = classes.len() as u32;
        classes.push(label);
    }
    let encoded: Vec<u32> = labels.iter().map(|label| places[(label - least) as usize]).collect();
    Ok(Some((classes, encoded.into_pyarray(py))))
}

/// How far below the others the intercept of an absent class is put. Its estimate is −∞.
const ABSENT: f64 = 100.0;

/// The model that always predicts the one class that has weight, if there is only one and it has intercepts.
pub fn one_class_point(data: &Dataset<'_>) -> Option<Vec<f64>> {
    let mut labels =
        data.labels().iter().enumerate().filter(|own| data.weight(own.0) > 0.0).map(|own| *own.1);
    let (design, only) = (data.design(), labels.next()?);
    if design.n_intercepts() == 0 || labels.any(|label| label != only) {
        return None;
    }
    let first = u32::from(design.n_intercepts() == 1);
    let intercepts = (first..)
        .take(design.n_intercepts())
        .map(|class| if class == only { ABSENT } else { -ABSENT });
    Some(std::iter::repeat_n(0.0, design.n_weights()).chain(intercepts).collect())
}

/// The classes of a softmax that have weight. scikit-learn keeps the others in the model.
pub struct Present {
    classes: Vec<usize>,
    n_all: usize,
}

impl Present {
    /// The data over those classes alone, if some are absent and at least two are not.
    pub fn only<'a>(data: &'a Dataset<'_>) -> Result<Option<(Self, Dataset<'a>)>, FitError> {
        let (design, n_all) = (data.design(), data.design().n_intercepts());
        if n_all < 3 {
            return Ok(None);
        }
        let mut is_seen = vec![false; n_all];
        data.labels()
            .iter()
            .enumerate()
            .for_each(|(event, &label)| is_seen[label as usize] |= data.weight(event) > 0.0);
        let classes: Vec<usize> = (0..n_all).filter(|&class| is_seen[class]).collect();
        if classes.len() == n_all || classes.len() < 2 {
            return Ok(None);
        }
        let labels: Vec<u32> = data
            .labels()
            .iter()
            .map(|&label| classes.binary_search(&(label as usize)).unwrap_or(0) as u32)
            .collect();
        let fewer = Dataset::new(
            Design::new(
                design.features().borrowed(),
                Layout::Softmax { n_classes: classes.len() },
                true,
            )?,
            labels,
        )?;
        let fewer =
            if let Some(weights) = data.weights() { fewer.with_weights(weights)? } else { fewer };
        Ok(Some((Self { classes, n_all }, fewer)))
    }

    /// A point over all the classes.
    pub fn widen(&self, point: &[f64]) -> Vec<f64> {
        let (rows, mut wide) = (point.chunks_exact(self.classes.len()), Vec::new());
        let last = rows.len() - 1;
        for (at, row) in rows.enumerate() {
            let absent =
                if at == last { row.iter().copied().fold(0.0, f64::min) - ABSENT } else { 0.0 };
            wide.extend((0..self.n_all).map(|class| {
                self.classes.binary_search(&class).map_or(absent, |place| row[place])
            }));
        }
        wide
    }
}

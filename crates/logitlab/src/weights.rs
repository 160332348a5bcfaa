//! The events that count, with the weights that they count by.

use logitlab_core::{Dataset, Layout};

use crate::{ClassWeights, FitError};

/// A data set in which every event has a positive weight, and every intercept some events.
pub(crate) struct Weighted<'a> {
    pub(crate) data: Dataset<'a>,
    /// What each class's weights were multiplied by.
    pub(crate) class_factors: Option<Vec<f64>>,
}

/// The total weight of each class. A grouped model has no classes.
pub(crate) fn class_totals(data: &Dataset<'_>) -> Option<Vec<f64>> {
    let layout =
        Some(data.design().layout()).filter(|own| !matches!(own, Layout::Grouped { .. }))?;
    let mut totals = vec![0.0; layout.scores_per_row().max(2)];
    data.labels()
        .iter()
        .enumerate()
        .for_each(|(event, &label)| totals[label as usize] += data.weight(event));
    Some(totals)
}

impl ClassWeights {
    /// The factor of each class of `data`.
    pub fn factors(&self, data: &Dataset<'_>) -> Result<Vec<f64>, FitError> {
        let refusal = |expected| FitError::Option { name: "class weights", expected };
        let totals = class_totals(data)
            .ok_or(refusal("left out for a grouped model, which has no classes"))?;
        let is_factor = |factor: &f64| (0.0..f64::INFINITY).contains(factor);
        let share =
            data.total_weight() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
        match self {
            Self::Balanced => Ok(totals
                .iter()
                .map(|&total| if total > 0.0 { share / total } else { 1.0 })
                .collect()),
            Self::Given(factors)
                if factors.len() == totals.len() && factors.iter().all(is_factor) =>
            {
                Ok(factors.clone())
            }
            Self::Given(_) => Err(refusal("a finite number of at least 0 for each class")),
        }
    }
}

impl<'a> Weighted<'a> {
    pub(crate) fn new(
        data: &'a Dataset<'_>,
        class_weights: Option<&ClassWeights>,
    ) -> Result<Self, FitError> {
        let class_factors = class_weights.map(|own| own.factors(data)).transpose()?;
        let factor = |event: usize| {
            class_factors.as_ref().map_or(1.0, |own| own[data.labels()[event] as usize])
        };
        let weight = |event: u32| data.weight(event as usize) * factor(event as usize);
        let all = 0..data.labels().len() as u32;
        let is_weighted = data.weights().is_some() || class_factors.is_some();
        // A row of weight 0 must be as if absent, whatever it holds.
        let mut counted = match is_weighted && all.clone().any(|event| weight(event) == 0.0) {
            true => {
                data.select(&all.clone().filter(|&event| weight(event) > 0.0).collect::<Vec<_>>())?
            }
            false => data.borrowed(),
        };
        if class_factors.is_some() {
            counted = counted.with_weights(
                all.map(weight).filter(|&weight| weight != 0.0).collect::<Vec<_>>(),
            )?;
        }
        let mut is_seen = vec![false; data.design().n_intercepts().max(2)];
        if data.design().n_intercepts() > 0 {
            counted.labels().iter().for_each(|&label| is_seen[label as usize] = true);
            if let Some(class) = is_seen.iter().position(|is_seen| !is_seen) {
                return Err(FitError::EmptyClass { class });
            }
        }
        Ok(Self { data: counted, class_factors })
    }
}

/// `F` of the model with no weights, only intercepts if it has any. `None` with both intercepts and offsets,
/// where that needs a fit of its own.
pub fn null_objective(data: &Dataset<'_>) -> Option<f64> {
    let design = data.design();
    if design.n_intercepts() == 0 {
        let problem = logitlab_core::LocalProblem::new(data.borrowed(), 0.0, 0.0).ok()?;
        return Some(logitlab_core::objective_at_zero(&problem));
    }
    let shares = class_totals(data)?.into_iter().map(|total| total / data.total_weight());
    design
        .offsets()
        .is_none()
        .then(|| shares.filter(|&share| share > 0.0).map(|share| -share * share.ln()).sum())
}

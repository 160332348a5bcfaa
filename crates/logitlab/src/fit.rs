//! From a data set to a fitted model, with the checks that make the defaults safe.

use logitlab_core::{Dataset, Penalty, Progress};

use crate::job::Job;
use crate::prepared::Prepared;
use crate::weights::Weighted;
use crate::{Fit, FitError, FitOptions};

/// Fits `data`. `observe` sees each step, and can end the fit by returning false.
///
/// The work runs on the current rayon pool. It is fastest when called from inside that pool.
pub fn fit(
    data: &Dataset<'_>,
    options: &FitOptions,
    mut observe: impl FnMut(Progress) -> bool,
) -> Result<Fit, FitError> {
    let n_weights = data.design().n_weights();
    let penalty = Penalty::new(options.l2.unwrap_or(0.0), options.l1.unwrap_or(0.0), n_weights)?;
    let weighted = Weighted::new(data, options.class_weights.as_ref())?;
    match fit_with_penalty(&weighted, penalty, options, &mut observe) {
        Err(FitError::Separation(separation)) if options.l2.is_none() && options.l1.is_none() => {
            let penalty = Penalty::new(1.0 / weighted.data.total_weight(), 0.0, n_weights)?;
            Ok(Fit {
                separation: Some(separation),
                ..fit_with_penalty(&weighted, penalty, options, &mut observe)?
            })
        }
        result => result,
    }
}

pub(crate) fn fit_with_penalty(
    weighted: &Weighted<'_>,
    penalty: Penalty,
    options: &FitOptions,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Result<Fit, FitError> {
    let mut job = Job::new(weighted.data.design().n_parameters(), options, observe)?;
    job.class_factors = weighted.class_factors.as_deref();
    job.fit(
        &Prepared::new(weighted.data.borrowed(), penalty, options.standardize)?,
        options.start.as_deref(),
    )
}

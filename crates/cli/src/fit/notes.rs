//! What a user must know about a fit, in words.

use logitlab::{DEFAULT_GAP, Fit, FitOptions, Separation, Stop};
use logitlab_data::{counted, printable};

/// At most ten of `n_columns` columns.
fn named(columns: &[usize], n_columns: usize, features: &[String]) -> String {
    let name = |&column: &usize| format!("`{}`", printable(&features[column]));
    let names: Vec<String> = columns.iter().take(10).map(name).collect();
    match n_columns.saturating_sub(names.len()) {
        0 => names.join(", "),
        n_more => format!("{} and {n_more} more", names.join(", ")),
    }
}

pub fn separation(separation: &Separation, features: &[String]) -> String {
    let by = match separation.n_columns {
        0 => String::new(),
        n_columns => format!(" by {}", named(&separation.columns, n_columns, features)),
    };
    format!(
        "separation{by}: some labels are predicted perfectly, so no finite estimate exists without a penalty"
    )
}

pub fn stopped_short(fit: &Fit, options: &FitOptions) -> String {
    let why = match fit.stop {
        Stop::Budget => "it used the passes that --max-passes allows",
        Stop::Diverged => "it diverged",
        Stop::Stalled | Stop::Converged => "it could make no more progress",
    };
    let distance = fit.gap.map_or("no bound on the gap could be certified".into(), |gap| {
        format!("the gap is at most {gap:.1e}")
    });
    let (tolerance, steps) =
        (options.tol.unwrap_or(DEFAULT_GAP), counted(fit.iterations as usize, "iteration"));
    format!(
        "`{}` stopped short of the tolerance {tolerance:e} after {steps}, because {why}; {distance}",
        fit.solver
    )
}

/// The notes of a fit around those of its data, the gravest first.
pub fn all(
    fit: &Fit,
    features: &[String],
    of_data: Vec<String>,
    options: &FitOptions,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(found) = &fit.separation {
        let found = separation(found, features);
        notes.push(format!("{found}; fitted with l2 = 1/rows = {:.6e} instead", fit.l2));
    }
    if !fit.is_converged {
        notes.push(stopped_short(fit, options));
    } else if fit.stop != Stop::Converged {
        notes.push("the gap was reached, but the coefficients' last digits had not settled".into());
    }
    if !fit.aliased_columns.is_empty() {
        let columns = named(&fit.aliased_columns, fit.aliased_columns.len(), features);
        notes.push(format!(
            "aliased, that is determined by other columns, and so set to 0: {columns}"
        ));
    }
    notes.extend(of_data);
    notes
}

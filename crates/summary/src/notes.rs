//! What a user must know about a fit, in words.

use logitlab::{Fit, FitOptions, Path, Separation, Stop};
use logitlab_data::{Schema, counted, printable};

/// At most ten of `n_columns` columns.
fn named(columns: &[usize], n_columns: usize, schema: &Schema) -> String {
    let features = schema.feature_names();
    let name = |&column: &usize| format!("`{}`", printable(&features.get(column)));
    let names: Vec<String> = columns.iter().take(10).map(name).collect();
    match n_columns.saturating_sub(names.len()) {
        0 => names.join(", "),
        n_more => format!("{} and {n_more} more", names.join(", ")),
    }
}

/// That the data are separated, and by which columns.
pub fn separation(separation: &Separation, schema: &Schema) -> String {
    let by = match separation.n_columns {
        0 => String::new(),
        n_columns => format!(" by {}", named(&separation.columns, n_columns, schema)),
    };
    format!(
        "separation{by}: some labels are predicted perfectly, so no finite estimate exists without a penalty"
    )
}

/// Why a fit stopped short, and how far.
pub fn stopped_short(fit: &Fit, options: &FitOptions) -> String {
    let why = match fit.stop {
        Stop::Budget => "it reached its limit of work",
        Stop::Diverged => "it diverged",
        Stop::Stalled | Stop::Converged => "it could make no more progress",
    };
    let distance = fit.gap.map_or("no bound on the gap could be certified".into(), |gap| {
        format!("the gap is at most {gap:.1e}")
    });
    let (tolerance, steps) = (options.gap(), counted(fit.iterations as usize, "iteration"));
    format!(
        "`{}` stopped short of the tolerance {tolerance:e} after {steps}, because {why}; {distance}",
        fit.solver
    )
}

/// The notes of a fit around those of its data, the gravest first.
pub(crate) fn all(
    fit: &Fit,
    schema: &Schema,
    of_data: Vec<String>,
    options: &FitOptions,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(found) = &fit.separation {
        let found = separation(found, schema);
        notes.push(format!("{found}; fitted with l2 = 1/rows = {:.6e} instead", fit.l2));
    }
    if !fit.is_converged {
        notes.push(stopped_short(fit, options));
    } else if fit.stop != Stop::Converged {
        notes.push("the gap was reached, but the coefficients' last digits had not settled".into());
    }
    if !fit.aliased_columns.is_empty() {
        let columns = named(&fit.aliased_columns, fit.aliased_columns.len(), schema);
        notes.push(format!(
            "aliased, that is determined by other columns, and so set to 0: {columns}"
        ));
    }
    notes.extend(of_data);
    notes
}

/// How a path's penalty was chosen, and what casts doubt on it.
pub fn of_path(path: &Path, chosen: usize) -> Vec<String> {
    let n_short = path.steps.iter().filter(|step| !step.is_converged).count();
    let is_at_end = path.best().is_some_and(|best| best + 1 == path.steps.len());
    let choice = path.steps[chosen].held_out.map(|(loss, error)| {
        format!(
            "the penalty was chosen in {} folds, with a held-out loss of {loss:.5} ± {error:.5}",
            path.n_folds
        )
    });
    let doubts = [
        (n_short > 0).then(|| format!("at {} of the path, a fit stopped short", counted(n_short, "step"))),
        is_at_end.then(|| "the held-out loss is least at the path's weakest penalty, so a weaker one may do as well".into()),
    ];
    choice.into_iter().chain(doubts.into_iter().flatten()).collect()
}

//! A fit as a page of text.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use logitlab_data::{Family, counted, printable};

use super::Fitted;

/// The 97.5% point of the standard normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;

/// How many weights are shown of a model that has too many to list.
const N_STRONGEST: usize = 20;

/// One line of the table.
struct Term<'a> {
    row: usize,
    name: &'a str,
    parameter: usize,
}

pub(super) fn write(fitted: &Fitted<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (fit, shape) = (fitted.fit, fitted.data.shape());
    for note in &fitted.notes {
        writeln!(out, "note: {note}")?;
    }
    if !fitted.notes.is_empty() {
        writeln!(out)?;
    }
    writeln!(out, "{}\n{}\n", title(fitted), sizes(fitted))?;
    let (terms, omission) = terms(fitted);
    writeln!(out, "{}", table(fitted, &terms).trim_fmt())?;
    omission.map_or(Ok(()), |omission| writeln!(out, "{omission}"))?;
    writeln!(out)?;
    if let Some(errors) = &fit.standard_errors {
        let deviance = 2.0 * shape.total_weight * fit.objective;
        let n_free = errors.iter().flatten().count();
        let (likelihood, aic) = (digits(-deviance / 2.0), digits(deviance + 2.0 * n_free as f64));
        let parameters = counted(n_free, "parameter");
        writeln!(
            out,
            "Log-likelihood {likelihood}, deviance {}, AIC {aic} ({parameters})",
            digits(deviance)
        )?;
    }
    let gap = fit.gap.map_or("no certified gap".into(), |gap| format!("gap at most {gap:.1e}"));
    writeln!(out, "Objective {:.10}, {gap}", fit.objective)?;
    let (solver, steps, seconds) =
        (&fit.solver, counted(fit.iterations as usize, "iteration"), fitted.seconds);
    writeln!(
        out,
        "{solver}: {steps}, {:.1} passes, {:.3} s after {:.3} s of reading",
        fit.passes, seconds.fit, seconds.read
    )
}

fn is_penalised(fitted: &Fitted<'_>) -> bool {
    fitted.fit.l2 > 0.0 || fitted.fit.l1 > 0.0
}

/// Whether the first class has only zeros, against which the others are measured.
fn has_reference(fitted: &Fitted<'_>) -> bool {
    fitted.schema.family == Family::Softmax && !is_penalised(fitted)
}

fn title(fitted: &Fitted<'_>) -> String {
    let (schema, class) = (fitted.schema, |at: usize| printable(&fitted.schema.classes[at]));
    let (target, n_classes) =
        (printable(schema.target.as_deref().unwrap_or("label")), schema.classes.len());
    let reference =
        if has_reference(fitted) { format!(", each against {}", class(0)) } else { String::new() };
    match schema.family {
        Family::Logistic => {
            format!("Logistic regression: log odds of {target} = {} against {}", class(1), class(0))
        }
        Family::Softmax => {
            format!("Softmax over every (feature, class) pair: {n_classes} classes{reference}")
        }
        Family::Pairs { .. } => {
            format!("Maximum entropy over the (feature, class) pairs seen: {n_classes} classes")
        }
        Family::Grouped => {
            format!("Conditional logit: the row with {target} = {} in each group", class(1))
        }
    }
}

fn sizes(fitted: &Fitted<'_>) -> String {
    let (data, fit) = (fitted.data, fitted.fit);
    let mut parts = vec![counted(data.design().features().n_rows(), "row")];
    parts.extend(fitted.schema.group.as_ref().map(|_| counted(data.labels().len(), "group")));
    parts.extend(data.weights().map(|_| format!("total weight {}", digits(data.total_weight()))));
    parts.push(counted(fitted.features.len(), "feature"));
    let penalties = [("l2", fit.l2), ("l1", fit.l1)].into_iter().filter(|penalty| penalty.1 > 0.0);
    parts.extend(penalties.map(|(name, strength)| format!("{name} = {}", digits(strength))));
    match (is_penalised(fitted), fitted.is_standardized) {
        (false, _) => parts.push("no penalty".into()),
        (true, true) => parts.push("penalised in standard deviations".into()),
        (true, false) => {}
    }
    parts.join(", ")
}

/// The terms to show, and a line on those that are left out.
fn terms<'a>(fitted: &'a Fitted<'_>) -> (Vec<Term<'a>>, Option<String>) {
    let (point, shape) = (&fitted.fit.point, fitted.data.shape());
    let most = if fitted.fit.standard_errors.is_some() { 300 } else { 60 };
    let term = |(parameter, feature, row): (_, usize, _)| Term {
        row,
        name: &fitted.features[feature],
        parameter,
    };
    let is_shown = |term: &Term<'_>| term.row > 0 || !has_reference(fitted);
    let weights = fitted.weights().map(term).filter(is_shown);
    if shape.n_parameters() > most {
        let mut strongest: Vec<Term<'_>> = Vec::new();
        let size = |term: &Term<'_>| point[term.parameter].abs();
        for term in weights.filter(|term| size(term) > 0.0) {
            if strongest.get(N_STRONGEST - 1).is_none_or(|weakest| size(weakest) < size(&term)) {
                strongest
                    .insert(strongest.partition_point(|other| size(other) >= size(&term)), term);
                strongest.truncate(N_STRONGEST);
            }
        }
        let (n_shown, n_weights) = (strongest.len(), shape.n_weights);
        let n_nonzero = point[..n_weights].iter().filter(|&&weight| weight != 0.0).count();
        let omission = format!(
            "The {n_shown} largest of {n_weights} weights, of which {n_nonzero} are not 0; --json gives all."
        );
        if shape.n_intercepts == 1 {
            strongest.insert(0, Term { row: 0, name: "(intercept)", parameter: n_weights });
        }
        return (strongest, Some(omission));
    }
    let intercept = |row| Term { row, name: "(intercept)", parameter: shape.n_weights + row };
    let mut terms: Vec<_> =
        (0..shape.n_intercepts).map(intercept).filter(is_shown).chain(weights).collect();
    terms.sort_by_key(|term| term.row);
    (terms, None)
}

fn table(fitted: &Fitted<'_>, terms: &[Term<'_>]) -> Table {
    let (fit, has_classes) = (fitted.fit, fitted.data.design().layout().scores_per_row() > 1);
    let mut header = if has_classes { vec!["class", "term"] } else { vec!["term"] };
    let n_names = header.len();
    header.push("estimate");
    if fit.standard_errors.is_some() {
        header.extend(["std. error", "z", "p", "2.5%", "97.5%", "odds ratio"]);
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(header);
    for term in terms {
        let estimate = fit.point[term.parameter];
        let class = has_classes.then(|| printable(&fitted.schema.classes[term.row]));
        let mut cells: Vec<String> =
            class.into_iter().chain([printable(term.name), digits(estimate)]).collect();
        match fit.standard_errors.as_ref().map(|errors| errors[term.parameter]) {
            Some(Some(error)) => {
                let z = estimate / error;
                let p = libm::erfc(z.abs() / std::f64::consts::SQRT_2);
                let p = if p < 1e-300 { "<1e-300".into() } else { digits(p) };
                cells.extend([digits(error), digits(z), p]);
                cells.extend(
                    [estimate - Z_95 * error, estimate + Z_95 * error, estimate.exp()].map(digits),
                );
            }
            Some(None) => cells.push("aliased".into()),
            None => {}
        }
        table.add_row(cells);
    }
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if at == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if at < n_names {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table
}

/// Six significant digits.
fn digits(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{value:.decimals$}", decimals = (5.0 - size.log10().floor()) as usize)
        }
        _ => format!("{value:.5e}"),
    }
}

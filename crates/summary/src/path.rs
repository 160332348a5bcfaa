//! A penalty path as a table, JSON and a chart.

use std::collections::BTreeMap;

use logitlab::{Path, PathStep};
use logitlab_data::printable;
use logitlab_report::{Chart, Line, Plot};
use serde_json::{Value, json};

use crate::Summary;
use crate::table::{digits, table, texts};

/// The weights whose paths are drawn.
const N_LINES: usize = 9;

/// About how many steps the table shows.
const N_SHOWN: usize = 12;

/// A path, with the model that was chosen from it.
pub struct PathSummary<'a> {
    /// The fits.
    pub path: &'a Path,
    /// The step that `model` was fitted at.
    pub chosen: usize,
    /// It names the weights.
    pub model: &'a Summary<'a>,
}

impl PathSummary<'_> {
    /// A table of some steps, among them those that matter.
    pub fn text(&self) -> String {
        let (path, last) = (self.path, self.path.steps.len() - 1);
        let marks = [
            (Some(self.chosen), "chosen"),
            (path.best(), "least loss"),
            (path.simplest(), "within 1 error"),
        ];
        let mut header = vec!["step", "l2", "l1", "weights", "objective"];
        let mut title = "Penalty path".to_owned();
        if path.n_folds > 0 {
            header.extend(["held-out loss", "std. error"]);
            title += &format!(", cross-validated in {} folds", path.n_folds);
        }
        let row = |(at, step): (usize, &PathStep)| {
            let marks: Vec<&str> =
                marks.iter().filter(|mark| mark.0 == Some(at)).map(|mark| mark.1).collect();
            let mut cells = vec![
                (at + 1).to_string(),
                digits(step.penalty.l2()),
                digits(step.penalty.l1()),
                step.n_used.to_string(),
                digits(step.objective),
            ];
            cells.extend(
                step.held_out.into_iter().flat_map(|(loss, error)| [loss, error].map(digits)),
            );
            cells.push(marks.join(", "));
            (!marks.is_empty() || at == last || at % last.div_ceil(N_SHOWN).max(1) == 0)
                .then_some(cells)
        };
        format!(
            "{title}\n{}",
            table(texts(&header), 0, path.steps.iter().enumerate().filter_map(row))
        )
    }

    /// A list with an object for each step.
    pub fn json(&self) -> Value {
        let weight = |&(parameter, value): &(usize, f64)| {
            let term = self.model.term(parameter);
            json!({ "class": term.class, "feature": term.name, "value": value })
        };
        let step = |(at, step): (usize, &PathStep)| {
            json!({
                "l2": step.penalty.l2(),
                "l1": step.penalty.l1(),
                "objective": step.objective,
                "converged": step.is_converged,
                "chosen": at == self.chosen,
                "held_out_loss": step.held_out.map(|own| own.0),
                "held_out_error": step.held_out.map(|own| own.1),
                "nonzero": step.n_used,
                "weights": step.largest.iter().map(weight).collect::<Vec<_>>(),
            })
        };
        self.path.steps.iter().enumerate().map(step).collect()
    }

    /// The held-out loss, if there is one, beside the paths of the largest weights.
    pub fn chart(&self) -> Chart {
        let steps = &self.path.steps;
        let axis = match steps[0].penalty.l1_share {
            0.0 => "Penalty, l2",
            1.0 => "Penalty, l1",
            _ => "Penalty, l1 + l2",
        };
        let plot = |label: &str, lines, rings| Plot {
            labels: [axis.into(), label.into()],
            is_logarithmic: true,
            lines,
            rings,
        };
        let held_out =
            || steps.iter().filter_map(|step| Some((step.penalty.strength, step.held_out?)));
        let points: Vec<(f64, f64)> = held_out().map(|(strength, own)| (strength, own.0)).collect();
        let rings = [self.path.best(), self.path.simplest()]
            .into_iter()
            .flatten()
            .map(|at| points[at])
            .collect();
        let band = held_out().map(|(_, (loss, error))| (loss - error, loss + error)).collect();
        let losses =
            Line { name: "held-out loss ± std. error".into(), points, band, marks_all: false };
        // By their sum over the path, which favours those that enter early.
        let mut sizes = BTreeMap::new();
        steps
            .iter()
            .flat_map(|step| &step.largest)
            .for_each(|(at, value)| *sizes.entry(*at).or_insert(0.0) += value.abs());
        let mut sizes: Vec<(usize, f64)> = sizes.into_iter().collect();
        sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let line = |&(parameter, _): &(usize, f64)| {
            let point = |step: &PathStep| {
                let kept = step.largest.iter().find(|own| own.0 == parameter).map(|own| own.1);
                (
                    step.penalty.strength,
                    kept.unwrap_or(if step.n_used > step.largest.len() { f64::NAN } else { 0.0 }),
                )
            };
            let term = self.model.term(parameter);
            let name = term.class.map_or(String::new(), |class| class + ": ") + &term.name;
            Line {
                name: printable(&name).chars().take(40).collect(),
                points: steps.iter().map(point).collect(),
                ..Line::default()
            }
        };
        let weights =
            plot("The largest weights", sizes.iter().take(N_LINES).map(line).collect(), Vec::new());
        let losses =
            (self.path.n_folds > 0).then(|| plot("Held-out log loss", vec![losses], rings));
        Chart {
            title: "The penalty path".into(),
            plots: losses.into_iter().chain([weights]).collect(),
        }
    }
}

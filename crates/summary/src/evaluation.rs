//! An evaluation as tables, JSON and a calibration plot.

use logitlab::{Bin, Evaluation};
use logitlab_data::{Schema, counted, printable};
use logitlab_report::{Chart, Line, Plot};
use serde_json::{Value, json};

use crate::table::{amount, digits, table, texts};

/// With more classes the confusion table is too wide to read, and its commonest errors are listed.
const WIDEST_TABLE: usize = 12;

/// A model's quality on a data set, with its names.
pub struct EvaluationSummary<'a> {
    /// The figures.
    pub evaluation: &'a Evaluation,
    /// The model's.
    pub schema: &'a Schema,
    /// The number of events.
    pub n_events: usize,
    /// What the user should know of the data.
    pub notes: &'a [String],
}

impl EvaluationSummary<'_> {
    fn class(&self, class: usize) -> String {
        printable(&self.schema.classes[class])
    }

    fn cell(&self, label: usize, predicted: usize) -> f64 {
        self.evaluation.confusion.get(&(label, predicted)).copied().unwrap_or(0.0)
    }

    /// Whose probability the bins hold.
    fn subject(&self) -> String {
        match self.schema.classes.len() {
            _ if self.schema.group.is_some() => "the likeliest row".into(),
            2 => format!("class {}", self.class(1)),
            _ => "the likeliest class".into(),
        }
    }

    fn confusion(&self) -> String {
        let classes = 0..self.schema.classes.len();
        if classes.len() <= WIDEST_TABLE {
            let header = ["label \\ predicted".into()]
                .into_iter()
                .chain(classes.clone().map(|class| self.class(class)));
            let row = |label| {
                [self.class(label)]
                    .into_iter()
                    .chain(classes.clone().map(|at| amount(self.cell(label, at))))
                    .collect()
            };
            return table(header.collect(), 1, classes.clone().map(row));
        }
        let mut errors: Vec<_> =
            self.evaluation.confusion.iter().filter(|(pair, _)| pair.0 != pair.1).collect();
        errors.sort_by(|a, b| b.1.total_cmp(a.1));
        let rows = errors
            .iter()
            .take(WIDEST_TABLE)
            .map(|(pair, weight)| vec![self.class(pair.0), self.class(pair.1), amount(**weight)]);
        format!(
            "The commonest errors; --json gives the whole confusion table\n{}",
            table(texts(&["label", "predicted", "rows"]), 2, rows)
        )
    }

    fn by_class(&self) -> String {
        let mut totals = vec![(0.0, 0.0); self.schema.classes.len()];
        for (&(label, predicted), weight) in &self.evaluation.confusion {
            totals[label].0 += weight;
            totals[predicted].1 += weight;
        }
        let row = |(class, (labelled, predicted)): (usize, (f64, f64))| {
            let share = |whole: f64| {
                if whole > 0.0 {
                    format!("{:.4}", self.cell(class, class) / whole)
                } else {
                    "-".into()
                }
            };
            vec![
                self.class(class),
                amount(labelled),
                share(predicted),
                share(labelled),
                share(labelled.midpoint(predicted)),
            ]
        };
        table(
            texts(&["class", "rows", "precision", "recall", "F1"]),
            1,
            totals.into_iter().enumerate().map(row),
        )
    }

    /// The notes, the figures and the tables.
    pub fn text(&self) -> String {
        let Evaluation { log_loss, accuracy, auc, confusion, calibration } = self.evaluation;
        let notes: String = self.notes.iter().map(|note| format!("note: {note}\n")).collect();
        let size =
            counted(self.n_events, if self.schema.group.is_some() { "group" } else { "row" });
        let scope = if self.schema.classes.len() > 2 {
            " (mean of each class against the rest)"
        } else {
            ""
        };
        let auc = auc.map_or(String::new(), |auc| format!(", AUC {}{scope}", digits(auc)));
        let mut paragraphs = vec![
            notes,
            format!(
                "{size}: log loss {}, accuracy {}{auc}\n",
                digits(*log_loss),
                digits(*accuracy)
            ),
        ];
        if !confusion.is_empty() {
            paragraphs.extend([self.confusion(), self.by_class()]);
        }
        let row = |bin: &Bin| {
            vec![
                format!("{:.4}", bin.predicted),
                format!("{:.4}", bin.observed),
                amount(bin.weight),
            ]
        };
        let bins = table(texts(&["predicted", "observed", "rows"]), 0, calibration.iter().map(row));
        paragraphs.push(format!("Calibration of the probability of {}\n{bins}", self.subject()));
        paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// One object; `docs/fit.md` lists its keys.
    pub fn json(&self) -> Value {
        let Evaluation { log_loss, accuracy, auc, confusion, calibration } = self.evaluation;
        let classes = &self.schema.classes;
        let cell = |(pair, weight): (&(usize, usize), _)| json!({ "label": classes[pair.0], "predicted": classes[pair.1], "weight": weight });
        let bin = |bin: &Bin| json!({ "predicted": bin.predicted, "observed": bin.observed, "weight": bin.weight });
        json!({
            "events": self.n_events,
            "log_loss": log_loss,
            "accuracy": accuracy,
            "auc": auc,
            "classes": classes,
            "confusion": confusion.iter().map(cell).collect::<Vec<_>>(),
            "calibration": calibration.iter().map(bin).collect::<Vec<_>>(),
            "notes": self.notes,
        })
    }

    /// The observed share in each bin against its probability, with Wilson's 95% interval.
    pub fn chart(&self) -> Chart {
        const Z_SQUARED: f64 = 3.841_458_820_694_124;
        let bins = &self.evaluation.calibration;
        let interval = |&Bin { observed, weight, .. }: &Bin| {
            let middle = weight * observed + Z_SQUARED / 2.0;
            let reach =
                (Z_SQUARED * (weight * observed * (1.0 - observed) + Z_SQUARED / 4.0)).sqrt();
            ((middle - reach) / (weight + Z_SQUARED), (middle + reach) / (weight + Z_SQUARED))
        };
        let points: Vec<_> = bins.iter().map(|bin| (bin.predicted, bin.observed)).collect();
        let ends = [points.first(), points.last()]
            .into_iter()
            .flatten()
            .map(|end| (end.0, end.0))
            .collect();
        let lines = vec![
            Line {
                name: "model, 95% band".into(),
                points,
                band: bins.iter().map(interval).collect(),
                marks_all: true,
            },
            Line { name: "perfect".into(), points: ends, ..Line::default() },
        ];
        let labels =
            [format!("Predicted probability of {}", self.subject()), "Observed share".into()];
        Chart {
            title: "Calibration".into(),
            plots: vec![Plot { labels, lines, ..Plot::default() }],
        }
    }
}

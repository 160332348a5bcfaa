//! A model as a page of text.

use logitlab_data::{Family, Statistics, counted, printable};

use crate::table::{amount, digits, table, texts};
use crate::{Summary, Term};

/// How many weights are shown of a model that has too many to list.
const N_STRONGEST: usize = 20;

impl Summary<'_> {
    /// The notes, the table and the likelihood. A large model shows only its strongest weights, and with `top` any
    /// model shows about that many.
    pub fn text(&self, top: Option<usize>) -> String {
        let notes: String =
            self.training.notes.iter().map(|note| format!("note: {}\n", printable(note))).collect();
        let most = if self.standard_errors().is_some() { 300 } else { 60 };
        let table = match top.or((self.parameters.len() > most).then_some(N_STRONGEST)) {
            Some(count) if count < self.n_weights() => self.shortened_table(count),
            _ => self.table(&self.terms()),
        };
        let statistics = self.training.statistics.as_ref();
        let paragraphs = [
            notes,
            format!("{}\n{}\n", self.title(), self.sizes()),
            table,
            statistics.map_or(String::new(), |own| self.figures(own)),
        ];
        paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn title(&self) -> String {
        let (schema, class) = (self.schema, |at: usize| printable(&self.schema.classes[at]));
        let (target, n_classes) =
            (printable(schema.target.as_deref().unwrap_or("label")), schema.classes.len());
        let reference = if self.has_reference() {
            format!(", each against {}", class(0))
        } else {
            String::new()
        };
        match schema.family {
            Family::Logistic => format!(
                "Logistic regression: log odds of {target} = {} against {}",
                class(1),
                class(0)
            ),
            Family::Softmax => {
                format!("Softmax over every (feature, class) pair: {n_classes} classes{reference}")
            }
            Family::Pairs { .. } => {
                format!("Maximum entropy over the (feature, class) pairs seen: {n_classes} classes")
            }
            Family::Grouped => {
                format!("Conditional logit: the row with {target} = {} in each group", class(1))
            }
            Family::OneVsRest => {
                format!("Logistic regression of each class against the rest: {n_classes} classes")
            }
        }
    }

    fn sizes(&self) -> String {
        let (training, mut parts) = (self.training, Vec::new());
        if let Some(own) = &training.statistics {
            parts.push(counted(own.rows, "row"));
            parts.extend(self.schema.group.as_ref().map(|_| counted(own.events, "group")));
            parts.extend(
                self.schema
                    .weights
                    .as_ref()
                    .map(|_| format!("total weight {}", amount(own.total_weight))),
            );
            parts.extend(own.class_weights.as_ref().map(|_| "class weights".into()));
        }
        parts.push(counted(self.features.iter().len(), "feature"));
        let penalties = [("l2", training.l2), ("l1", training.l1)]
            .into_iter()
            .filter(|penalty| penalty.1 > 0.0);
        parts.extend(penalties.map(|(name, strength)| format!("{name} = {}", digits(strength))));
        match (self.is_penalised(), training.solver.as_str()) {
            (true, _) => parts
                .extend(training.standardize.then(|| "penalised in standard deviations".into())),
            (false, "firth") => parts.push("Firth's correction".into()),
            (false, solver) if solver.starts_with("LIBLINEAR") => {
                parts.push(format!("from {}", printable(solver)))
            }
            (false, _) => parts.push("no penalty".into()),
        }
        parts.join(", ")
    }

    fn shortened_table(&self, count: usize) -> String {
        let (mut terms, n_weights) = (self.strongest(count), self.n_weights());
        let n_used = self.parameters[..n_weights].iter().filter(|&&weight| weight != 0.0).count();
        let (n_shown, by) = (
            terms.len(),
            if self.standard_errors().is_some() { "most significant" } else { "largest" },
        );
        if self.parameters.len() == n_weights + 1 {
            terms.insert(0, self.term(n_weights));
        }
        format!(
            "{}{n_shown} of the {by} of {n_weights} weights, of which {n_used} are not 0; --json gives all.\n",
            self.table(&terms)
        )
    }

    fn table(&self, terms: &[Term]) -> String {
        let mut header = if self.n_rows() > 1 { vec!["class", "term"] } else { vec!["term"] };
        let (n_names, has_errors) = (header.len(), self.standard_errors().is_some());
        header.push("estimate");
        if has_errors {
            let is_robust = self.training.statistics.as_ref().is_some_and(|own| own.robust);
            header.extend([
                if is_robust { "robust error" } else { "std. error" },
                "z",
                "p",
                "2.5%",
                "97.5%",
                "odds ratio",
            ]);
        }
        let row = |term: &Term| {
            let mut cells: Vec<String> =
                term.class.iter().chain([&term.name]).map(|name| printable(name)).collect();
            cells.push(digits(term.estimate));
            match term.inference {
                Some(own) => {
                    let p = if own.p < 1e-300 { "<1e-300".into() } else { digits(own.p) };
                    cells.extend([digits(own.standard_error), digits(own.z), p]);
                    cells.extend([own.low, own.high, term.estimate.exp()].map(digits));
                }
                None => cells.extend(has_errors.then(|| "aliased".into())),
            }
            cells
        };
        table(texts(&header), n_names, terms.iter().map(row))
    }

    fn figures(&self, statistics: &Statistics) -> String {
        let mut text = String::new();
        if let Some(own) = self.likelihood() {
            let [log, deviance, aic] = [own.log_likelihood, own.deviance, own.aic].map(digits);
            text += &format!(
                "Log-likelihood {log}, deviance {deviance}, AIC {aic} ({})\n",
                counted(own.parameters, "parameter")
            );
            if let Some(null) = own.null_deviance {
                let n_more = own.parameters.saturating_sub(
                    usize::from(self.schema.intercept) * (self.schema.classes.len() - 1),
                );
                let (fall, share) =
                    (digits(null - own.deviance), digits(1.0 - own.deviance / null));
                text += &format!(
                    "Null deviance {}, likelihood ratio {fall} on {n_more} df, McFadden's R² {share}\n",
                    digits(null)
                );
            }
        }
        if let Some(factors) = &statistics.class_weights {
            let each = self
                .schema
                .classes
                .iter()
                .zip(factors)
                .take(10)
                .map(|(class, &factor)| format!("{} {}", printable(class), amount(factor)));
            text += &format!(
                "Class weights: {}{}\n",
                each.collect::<Vec<_>>().join(", "),
                if factors.len() > 10 { ", …" } else { "" }
            );
        }
        let gap = match self.training.gap {
            Some(gap) => format!(", gap at most {gap:.1e}"),
            None if self.training.solver == "firth" => " before the correction".into(),
            None => ", no certified gap".into(),
        };
        text + &format!("Objective {:.10}{gap}\n", self.training.objective)
    }
}

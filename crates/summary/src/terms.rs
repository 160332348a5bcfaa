//! The lines of a table of coefficients.

use crate::Summary;

/// The 97.5% point of the standard normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;

/// One coefficient.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Term {
    /// Its class, in a model with a row of coefficients for each.
    pub class: Option<String>,
    /// Its feature, or `(intercept)`.
    pub name: String,
    /// Its value.
    pub estimate: f64,
    /// `None` under a penalty, and for an aliased column.
    #[serde(flatten)]
    pub inference: Option<Inference>,
}

/// Wald's test and interval.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Inference {
    /// The standard error.
    pub standard_error: f64,
    /// The estimate over it.
    pub z: f64,
    /// Two-sided.
    pub p: f64,
    /// The lower end of the 95% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Summary<'_> {
    fn row_of(&self, parameter: usize) -> usize {
        parameter.checked_sub(self.n_weights()).unwrap_or_else(|| self.place(parameter).1)
    }

    pub(crate) fn term(&self, parameter: usize) -> Term {
        let estimate = self.parameters[parameter];
        let infer = |standard_error: f64| {
            let (z, reach) = (estimate / standard_error, Z_95 * standard_error);
            let p = libm::erfc(z.abs() / std::f64::consts::SQRT_2);
            Inference { standard_error, z, p, low: estimate - reach, high: estimate + reach }
        };
        Term {
            class: (self.n_rows() > 1).then(|| self.schema.classes[self.row_of(parameter)].clone()),
            name: match parameter < self.n_weights() {
                true => self.features.get(self.place(parameter).0).into(),
                false => "(intercept)".into(),
            },
            estimate,
            inference: self.standard_errors().and_then(|errors| errors[parameter]).map(infer),
        }
    }

    /// Every coefficient but those of a reference class: class by class, and the intercept first.
    pub fn terms(&self) -> Vec<Term> {
        let (all, first) = (
            (self.n_weights()..self.parameters.len()).chain(0..self.n_weights()),
            usize::from(self.has_reference()),
        );
        let mut shown: Vec<usize> = all.filter(|&at| self.row_of(at) >= first).collect();
        shown.sort_by_key(|&at| self.row_of(at));
        shown.into_iter().map(|at| self.term(at)).collect()
    }

    /// The weights of greatest |z| or, without standard errors, of greatest size. There are about `count`, shared
    /// evenly among the classes unless those are more.
    pub(crate) fn strongest(&self, count: usize) -> Vec<Term> {
        let size = |&at: &usize| {
            self.parameters[at].abs()
                / self.standard_errors().and_then(|errors| errors[at]).unwrap_or(1.0)
        };
        let n_lists = if self.n_rows() <= 2 * count { self.n_rows() } else { 1 };
        let (length, mut lists) =
            (count.div_ceil(n_lists).max(count.min(2)), vec![Vec::new(); n_lists]);
        let shorten = |list: &mut Vec<usize>| {
            list.sort_by(|a, b| size(b).total_cmp(&size(a)));
            list.truncate(length);
        };
        let mut least = vec![0.0; n_lists];
        for at in 0..self.n_weights() {
            let list = if n_lists == 1 { 0 } else { self.row_of(at) };
            if size(&at) > least[list] {
                lists[list].push(at);
                if lists[list].len() > length.saturating_mul(2) {
                    shorten(&mut lists[list]);
                    least[list] = lists[list].last().map_or(f64::INFINITY, size);
                }
            }
        }
        lists.iter_mut().for_each(shorten);
        lists.into_iter().flatten().map(|at| self.term(at)).collect()
    }
}

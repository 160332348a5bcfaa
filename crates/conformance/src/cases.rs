//! The shared problems: small, seeded and well conditioned, so that any sound method solves them.

use logitlab_core::{
    Curvature, Dataset, Events, LocalProblem, ModelKind, Penalty, Problem, Shape, Work,
};

use crate::generate;

/// The four layouts, with their names.
pub const MODELS: [(ModelKind, &str); 4] = [
    (ModelKind::Logistic, "logistic"),
    (ModelKind::Softmax, "softmax"),
    (ModelKind::Pairs, "pairs"),
    (ModelKind::Grouped, "grouped"),
];

/// The recipe for one problem.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Case {
    /// The layout.
    pub model: ModelKind,
    /// The number of events, before any are repeated.
    pub n_events: usize,
    /// Whether zeros are left out of the matrix. The numbers are the same either way.
    pub is_sparse: bool,
    /// Whether there are intercepts, which only the logistic and softmax models can have.
    pub has_intercept: bool,
    /// The strength of the L2 term.
    pub l2: f64,
    /// The strength of the L1 term.
    pub l1: f64,
    /// Whether the penalty has a unit for each weight.
    pub has_units: bool,
    /// How often events count.
    pub weights: Weights,
    /// Whether scores have offsets.
    pub has_offsets: bool,
    /// Whether each value is 0 or 1, so that a sparse matrix stores none.
    pub has_indicators: bool,
    /// Whether the starting point is other than zero.
    pub has_start: bool,
    /// Whether some point classifies every event of positive weight.
    pub is_separable: bool,
    /// Whether the problem offers its batch operations only, as one on other machines would.
    pub hides_rows: bool,
}

/// How often the events of a [`Case`] count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weights {
    /// Once each.
    Equal,
    /// By whole weights, some of them 0. They go with the label, so ignoring them shows.
    Whole,
    /// The same objective as [`Self::Whole`], with rows repeated or left out in place of weights.
    Repeated,
    /// By weights that are not whole, and whose mean is far from 1.
    Fractional,
}

/// The shared set: each variant on each layout, dense and then sparse.
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for (model, _) in MODELS {
        let plain = Case::plain(model);
        let everything = Case {
            weights: Weights::Fractional,
            has_offsets: true,
            has_start: true,
            has_units: true,
            ..plain
        };
        let mut variants = vec![
            plain,
            Case { l2: 0.0, ..plain },
            Case { weights: Weights::Whole, ..plain },
            Case { weights: Weights::Repeated, ..plain },
            Case { has_offsets: true, ..plain },
            Case { has_indicators: true, ..plain },
            Case { has_start: true, ..plain },
            Case { l2: 0.0, l1: 0.02, ..plain },
            everything,
            Case { l1: 0.01, ..everything },
        ];
        if plain.has_intercept {
            variants.push(Case { has_intercept: false, ..plain });
            variants.push(Case { has_intercept: false, l2: 0.0, ..plain });
        }
        cases
            .extend(variants.into_iter().flat_map(|case| [case, Case { is_sparse: true, ..case }]));
        cases.push(Case { hides_rows: true, ..plain });
    }
    cases
}

impl Case {
    /// A dense problem with L2 and, where the layout can have one, an intercept.
    pub fn plain(model: ModelKind) -> Self {
        Self {
            model,
            n_events: 150,
            is_sparse: false,
            has_intercept: matches!(model, ModelKind::Logistic | ModelKind::Softmax),
            l2: 0.05,
            l1: 0.0,
            has_units: false,
            weights: Weights::Equal,
            has_offsets: false,
            has_indicators: false,
            has_start: false,
            is_separable: false,
            hides_rows: false,
        }
    }

    /// A problem with enough events that its passes are shared among threads.
    pub fn threaded() -> Self {
        Self { n_events: 20_000, ..Self::plain(ModelKind::Logistic) }
    }

    /// The recipe in words.
    pub fn name(&self) -> String {
        let is_large = self.n_events != Self::plain(self.model).n_events;
        let model = MODELS.iter().map(|&(model, name)| (model == self.model, name));
        let traits = model.chain([
            (is_large, "large"),
            (true, if self.is_sparse { "sparse" } else { "dense" }),
            (self.has_intercept, "intercept"),
            (self.l2 > 0.0, "L2"),
            (self.l1 > 0.0, "L1"),
            (self.l2 == 0.0 && self.l1 == 0.0, "no penalty"),
            (self.has_units, "penalty units"),
            (self.weights == Weights::Whole, "whole weights"),
            (self.weights == Weights::Repeated, "repeated rows"),
            (self.weights == Weights::Fractional, "fractional weights"),
            (self.has_offsets, "offsets"),
            (self.has_indicators, "indicators"),
            (self.has_start, "non-zero start"),
            (self.is_separable, "separable"),
            (self.hides_rows, "rows hidden"),
        ]);
        traits.filter_map(|(holds, name)| holds.then_some(name)).collect::<Vec<_>>().join(", ")
    }

    /// The problem.
    pub fn build(&self) -> Instance {
        let data = generate::dataset(self);
        let (n_weights, n_parameters) = (data.design().n_weights(), data.design().n_parameters());
        let mut penalty = Penalty::new(self.l2, self.l1, n_weights).expect("strengths are valid");
        if self.has_units {
            penalty =
                penalty.with_units((0..n_weights).map(|at| [0.6, 1.0, 1.7][at % 3]).collect());
        }
        let start = |at: usize| if self.has_start { (1.0 + 2.0 * at as f64).sin() } else { 0.0 };
        Instance {
            case: *self,
            local: LocalProblem::with_penalty(data, penalty),
            start: (0..n_parameters).map(start).collect(),
        }
    }
}

/// A [`Case`] with its data. It is the [`Problem`] that a solver is given.
#[derive(Debug)]
pub struct Instance {
    /// Its recipe.
    pub case: Case,
    /// The same problem, whose rows are never hidden.
    pub local: LocalProblem<'static>,
    /// The point to start from.
    pub start: Vec<f64>,
}

impl Problem for Instance {
    fn shape(&self) -> Shape {
        self.local.shape()
    }

    fn penalty(&self) -> &Penalty {
        self.local.penalty()
    }

    fn work(&self) -> &Work {
        self.local.work()
    }

    fn evaluate(&self, point: &[f64], events: Events<'_>, gradient: Option<&mut [f64]>) -> f64 {
        self.local.evaluate(point, events, gradient)
    }

    fn expand(&self, point: &[f64], gradient: &mut [f64]) -> (f64, Box<dyn Curvature + '_>) {
        self.local.expand(point, gradient)
    }

    fn dataset(&self) -> Option<&Dataset<'_>> {
        self.local.dataset().filter(|_| !self.case.hides_rows)
    }
}

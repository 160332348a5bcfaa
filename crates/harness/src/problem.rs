//! From a problem's entry to its shared arrays and its optimum.

use std::io;

use logitlab_core::{Dataset, LocalProblem, Scaling};
use logitlab_data::{Source, load, load_held_out};
use logitlab_results::{DataFile, OptimumKind, Problem};
use serde::{Deserialize, Serialize};

use crate::HarnessError;
use crate::arrays::Shared;
use crate::config::{DataSpec, L2, ProblemSpec};
use crate::score::gap_unit;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The arrays of one or several problems.
pub struct Data {
    pub train: Shared,
    pub test: Option<Shared>,
    total_weight: f64,
    /// What the results say of the data.
    summary: Problem,
}

/// What is known of `F*`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Optimum {
    at_zero: f64,
    objective: f64,
    /// A certified bound on that value's own gap.
    gap: Option<f64>,
    is_separated: bool,
}

impl Optimum {
    /// Whether it is certified to a tenth of every target.
    pub fn is_good_for(&self, targets: &[f64]) -> bool {
        self.gap.is_some_and(|gap| targets.iter().all(|target| gap <= 0.1 * target))
    }
}

impl Data {
    pub fn read(spec: &ProblemSpec) -> Result<Self, AnyError> {
        let DataSpec { source, test, options, standardize } = &spec.data;
        let mut train = load(source, options)?;
        let held_out =
            test.as_ref().map(|test| load_held_out(test, options, &train.schema)).transpose()?;
        let scaling = standardize.then(|| Scaling::standardising(&train.dataset));
        let scaled = |data: Dataset<'static>| match &scaling {
            Some(scaling) => scaling.apply(data),
            None => Ok(data),
        };
        let test_notes = held_out.iter().flat_map(|test| &test.notes);
        train.notes.extend(test_notes.map(|note| format!("Test set: {note}")));
        let file = |source: &Source, wording: &String| {
            source.checksum().map(|sha256| DataFile { source: wording.clone(), sha256 })
        };
        let data = scaled(train.dataset)?;
        let share = |data: &Dataset<'_>| {
            Shared::new(data).map_err(HarnessError::system("cannot put the data in shared memory"))
        };
        let (shared, design) = (share(&data)?, data.design());
        let summary = Problem {
            model: shared.index.model,
            data: file(source, &spec.sources[0])?,
            test: test.as_ref().map(|test| file(test, &spec.sources[1])).transpose()?,
            n_events: design.n_events(),
            n_features: design.features().n_columns(),
            n_classes: shared.index.n_classes,
            n_parameters: design.n_parameters(),
            n_stored: design.features().n_stored(),
            sparse: design.features().is_sparse(),
            intercept: design.n_intercepts() > 0,
            standardize: *standardize,
            notes: train.notes,
            ..Problem::default()
        };
        let test = held_out.map(|test| scaled(test.dataset)).transpose()?;
        let test = test.as_ref().map(share).transpose()?;
        Ok(Self { train: shared, test, total_weight: data.total_weight(), summary })
    }

    pub fn l2(&self, spec: &ProblemSpec) -> f64 {
        match spec.l2 {
            L2::Strength(l2) => l2,
            L2::Inverse(c) => 1.0 / (c * self.total_weight),
        }
    }

    pub fn optimum(&self, spec: &ProblemSpec) -> io::Result<Optimum> {
        let mapped = self.train.index.map()?;
        let problem = LocalProblem::new(mapped.dataset()?, self.l2(spec), spec.l1)
            .map_err(io::Error::other)?;
        let found = logitlab::optimum(&problem).map_err(io::Error::other)?;
        Ok(Optimum {
            at_zero: found.at_zero,
            objective: found.objective,
            gap: found.gap,
            is_separated: found.separation.is_some(),
        })
    }

    /// The problem as the results give it.
    pub fn describe(&self, spec: &ProblemSpec, optimum: &Optimum, targets: &[f64]) -> Problem {
        let mut notes = self.summary.notes.clone();
        if let Some(gap) = optimum.gap.filter(|_| !optimum.is_good_for(targets)) {
            notes.push(format!(
                "F* is certified only to a gap of {gap:.1e}, so true gaps may be that much larger."
            ));
        }
        Problem {
            name: spec.name.clone(),
            family: spec.family.clone(),
            grid: spec.grid.clone(),
            l2: self.l2(spec),
            l1: spec.l1,
            objective_at_zero: optimum.at_zero,
            optimum: optimum.objective,
            optimum_kind: match optimum.gap {
                _ if optimum.is_separated => OptimumKind::Separated,
                Some(_) => OptimumKind::Certified,
                None => OptimumKind::Uncertified,
            },
            optimum_bound: optimum
                .gap
                .map(|gap| gap * gap_unit(optimum.at_zero, optimum.objective)),
            notes,
            ..self.summary.clone()
        }
    }
}

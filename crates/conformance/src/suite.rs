//! Takes a solver through the cases, and applies the rules.

use logitlab_core::{Guarantee, Parameters, SolverFactory, SolverInfo};

use crate::cases::{self, Case, Instance, Weights};
use crate::parameters;
use crate::run::{Abort, Check, Observed, Trial};
use crate::verdict::{Finding, Rule, Verdict};

const SEEDS: [u64; 2] = [1, 2];

/// The steps over which iterates are compared.
const N_COMPARED_STEPS: usize = 5;

/// How far a probability may differ between two results of an exact method. Within a gap of 1e-8
/// of the optimum they differ by about 1e-4.
const PROBABILITY_ERROR: f64 = 1e-3;

/// How far the order of sums may move an early iterate.
const ITERATE_ERROR: f64 = 1e-6;

/// Applies every rule to a solver, in this process.
pub fn check(factory: &dyn SolverFactory) -> Verdict {
    let mut verdict = Verdict::new(factory.info().name);
    examine(factory, &mut |finding| verdict.note(finding));
    verdict
}

pub(crate) fn examine(factory: &dyn SolverFactory, report: &mut dyn FnMut(Finding)) {
    let info = factory.info();
    let defaults = Parameters::defaults(&info.parameters);
    let mut suite = Suite { factory, info: &info, defaults: &defaults, report, solved: Vec::new() };
    suite.record(Rule::Parameters, parameters::check_declarations(&info.parameters));
    let is_separable = info.guarantee == Guarantee::NonMinimising;
    for case in cases::all() {
        suite.take(Case { is_separable, ..case }.build());
    }
    if suite.solved.is_empty() {
        (suite.report)(Finding::Trying("all problems".into()));
        suite.record(Rule::Guarantee, Err("it gave a result on none".into()));
    } else {
        let large = Case { is_separable, ..Case::threaded() }.build();
        (suite.report)(Finding::Trying(large.case.name()));
        suite.repeat(&large);
        suite.vary_parameters();
    }
    (suite.report)(Finding::Finished);
}

/// A problem that the solver took and survived.
struct Solved {
    instance: Instance,
    observed: Observed,
    iterates: Vec<Vec<f64>>,
}

struct Suite<'a> {
    factory: &'a dyn SolverFactory,
    info: &'a SolverInfo,
    defaults: &'a Parameters,
    report: &'a mut dyn FnMut(Finding),
    solved: Vec<Solved>,
}

impl<'a> Suite<'a> {
    fn record(&mut self, rule: Rule, check: impl Into<Option<Check>>) {
        match check.into() {
            Some(Ok(())) => (self.report)(Finding::Kept(rule)),
            Some(Err(how)) => (self.report)(Finding::Broken(rule, how)),
            None => {}
        }
    }

    fn trial<'i>(&self, instance: &'i Instance) -> Trial<'i>
    where
        'a: 'i,
    {
        Trial { factory: self.factory, parameters: self.defaults, instance, seed: SEEDS[0] }
    }

    /// The result of a run, after noting its refusal or its failure.
    fn survive<T>(&mut self, run: Result<T, Abort>) -> Option<T> {
        match &run {
            Ok(_) => self.record(Rule::Survival, Ok(())),
            Err(Abort::Failed(how)) => self.record(Rule::Survival, Err(how.clone())),
            Err(Abort::Declined(reason)) => (self.report)(Finding::Declined(reason.clone())),
        }
        run.ok()
    }

    fn take(&mut self, instance: Instance) {
        (self.report)(Finding::Trying(instance.case.name()));
        let run = self.trial(&instance).pursue(self.info);
        if !matches!(run, Err(Abort::Declined(_))) {
            (self.report)(Finding::Accepted);
        }
        let Some(observed) = self.survive(run) else { return };
        self.record(Rule::Guarantee, observed.guarantee.clone());
        self.record(Rule::Monotone, observed.monotone.clone());
        self.record(Rule::Evidence, observed.evidence.clone());
        self.record(Rule::Work, observed.work.clone());
        let Some(iterates) = self.repeat(&instance) else { return };
        let (case, this) = (instance.case, Solved { instance, observed, iterates });
        let twin = |twin: Case| self.solved.iter().find(|other| other.instance.case == twin);
        let storage = twin(Case { is_sparse: false, ..case }).map(|dense| {
            self.compare_results(&this, dense, "dense data")?;
            // Where the result is not the optimum, only the seed can fix it.
            match (self.info.guarantee, distance(last(&this.iterates), last(&dense.iterates))) {
                (Guarantee::Exact, _) | (_, ..=ITERATE_ERROR) => Ok(()),
                (_, far) => Err(format!("with one seed, dense data give a point {far:.1e} away")),
            }
        });
        let weights = twin(Case { weights: Weights::Whole, ..case })
            .filter(|_| case.weights == Weights::Repeated)
            .map(|weighted| self.compare_results(&this, weighted, "weights"));
        self.record(Rule::Storage, storage);
        self.record(Rule::Weights, weights);
        self.solved.push(this);
    }

    /// Applies the rules that compare runs on one problem, and returns the first iterates.
    fn repeat(&mut self, instance: &Instance) -> Option<Vec<Vec<f64>>> {
        let trial = self.trial(instance);
        let first = self.survive(trial.iterates(N_COMPARED_STEPS, true))?;
        let same_as_first = |trial: Trial<'_>, how: &str| {
            let again = trial.iterates(N_COMPARED_STEPS, true);
            if again.as_ref() == Ok(&first) { Ok(()) } else { Err(how.to_string()) }
        };
        let repeats = same_as_first(trial, "two runs with one seed differ");
        self.record(Rule::Seed, repeats.clone());
        if repeats.is_ok() {
            if !self.info.is_seeded {
                let how = "it is not declared seeded, but another seed gives other iterates";
                self.record(Rule::Seed, same_as_first(Trial { seed: SEEDS[1], ..trial }, how));
            }
            let unwatched = self.survive(trial.iterates(N_COMPARED_STEPS, false))?;
            let check = match distance(last(&unwatched), last(&first)) {
                0.0 => Ok(()),
                far => Err(format!("a run that is asked at every step ends {far:.1e} away")),
            };
            self.record(Rule::Observation, check);
        }
        Some(first)
    }

    /// Whether two forms of one objective gave one result. Probabilities are compared, since
    /// the optimum of a softmax model is not a single point.
    fn compare_results(&self, this: &Solved, twin: &Solved, twin_name: &str) -> Check {
        match (&this.observed.guarantee, &twin.observed.guarantee) {
            (Ok(()), Err(_)) => {
                Err(format!("it keeps its guarantee here, but not with {twin_name}"))
            }
            (Err(_), Ok(())) => {
                Err(format!("it keeps its guarantee with {twin_name}, but not here"))
            }
            _ if self.info.guarantee != Guarantee::Exact => Ok(()),
            _ => {
                let design = twin.instance.local.data().design();
                let of = |solved: &Solved| design.probabilities(&solved.observed.point);
                match distance(&of(this), &of(twin)) {
                    ..=PROBABILITY_ERROR => Ok(()),
                    far => Err(format!("with {twin_name}, a probability differs by {far:.1e}")),
                }
            }
        }
    }

    /// Tries each parameter's extremes, on the first problem of each layout that was solved.
    fn vary_parameters(&mut self) {
        let mut solved = std::mem::take(&mut self.solved);
        solved.retain(|solved| solved.observed.guarantee.is_ok());
        solved.dedup_by_key(|solved| solved.instance.case.model);
        let (declared, minimises) =
            (&self.info.parameters, self.info.guarantee != Guarantee::NonMinimising);
        for parameter in declared {
            for value in parameters::extremes(parameter) {
                let setting = format!("{}: {value}", parameter.name);
                let checked = Parameters::check(declared, &[(parameter.name.clone(), value)]);
                let Ok(parameters) = &checked else { continue };
                for Solved { instance, .. } in &solved {
                    (self.report)(Finding::Trying(format!(
                        "{}, with `{setting}`",
                        instance.case.name()
                    )));
                    let trial = Trial { parameters, ..self.trial(instance) };
                    let check = parameters::check_setting(trial, minimises);
                    self.record(
                        Rule::Parameters,
                        check.map_err(|how| format!("the value is allowed, but {how}")),
                    );
                }
            }
        }
    }
}

fn last(iterates: &[Vec<f64>]) -> &[f64] {
    iterates.last().expect("a run takes a step")
}

/// The largest difference between two entries.
fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

//! The solvers of a race, each found and checked before anything runs.

use logitlab_core::{Domain, ParameterError, Parameters, SolverFactory, Value};
use logitlab_results::{Guarantee, Run, Setting, Settings, Source};
use serde::{Deserialize, Serialize};

use crate::config::{Config, Origin, ProblemSpec, SolverSpec, label};
use crate::digest::{self, Stamp};
use crate::error::{HarnessError, Result};
use crate::tune;
use crate::worker::{self, Library};

/// What a solver says of itself, and of some settings.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Description {
    name: String,
    guarantee: Guarantee,
    is_seeded: bool,
    /// The parameters that are whole numbers.
    integers: Vec<String>,
    defaults: Settings,
    /// The first parameter that it refuses, and why.
    refusal: Option<(String, String)>,
}

pub fn values(settings: &Settings) -> Vec<(String, Value)> {
    let value = |setting: &Setting| match setting.clone() {
        Setting::Flag(flag) => Value::Flag(flag),
        Setting::Integer(integer) => Value::Integer(integer),
        Setting::Real(real) => Value::Real(real),
        Setting::Text(text) => Value::Text(text),
    };
    settings.iter().map(|(name, setting)| (name.clone(), value(setting))).collect()
}

pub fn describe(factory: &dyn SolverFactory, candidates: &[Settings]) -> Description {
    let info = factory.info();
    let setting = |value: &Value| match value.clone() {
        Value::Flag(flag) => Setting::Flag(flag),
        Value::Integer(integer) => Setting::Integer(integer),
        Value::Real(real) => Setting::Real(real),
        Value::Text(text) => Setting::Text(text),
    };
    let refusal = |settings| {
        let mut error = Parameters::check(&info.parameters, &values(settings)).err()?;
        if let ParameterError::Unknown { name, nearest } = &mut error {
            let names = nearest.as_deref().into_iter().chain(SolverSpec::KEYS);
            *nearest = nearest.as_ref().and(logitlab_core::nearest(name, names)).map(Into::into);
        }
        let (ParameterError::Unknown { name, .. } | ParameterError::Invalid { name, .. }) = &error;
        Some((name.clone(), error.to_string()))
    };
    let integers = info.parameters.iter().filter(|at| matches!(at.domain, Domain::Integer { .. }));
    Description {
        name: info.name.clone(),
        guarantee: match info.guarantee {
            logitlab_core::Guarantee::Exact => Guarantee::Exact,
            logitlab_core::Guarantee::Stochastic => Guarantee::Stochastic,
            logitlab_core::Guarantee::NonMinimising => Guarantee::NonMinimising,
        },
        is_seeded: info.is_seeded,
        integers: integers.map(|parameter| parameter.name.clone()).collect(),
        defaults: Parameters::defaults(&info.parameters)
            .values()
            .map(|(name, value)| (name.into(), setting(value)))
            .collect(),
        refusal: candidates.iter().find_map(refusal),
    }
}

/// A checked solver with its settings.
pub struct Entrant {
    pub spec: SolverSpec,
    pub label: String,
    pub method: String,
    pub guarantee: Guarantee,
    pub is_seeded: bool,
    /// The settings that tuning tries. Empty if nothing is tuned.
    pub candidates: Vec<Settings>,
    /// A fingerprint of its code, beyond this program's.
    pub build: String,
    /// The files behind `build`. A run during which one changed is not saved.
    pub stamps: Vec<Stamp>,
    defaults: Settings,
}

impl Entrant {
    pub fn check(spec: &SolverSpec, config: &Config) -> Result<Self> {
        let ask = |candidates: &[Settings]| match &spec.origin {
            Origin::Command { is_seeded, .. } => {
                Ok(Description { is_seeded: *is_seeded, ..Description::default() })
            }
            Origin::Library(library) => {
                let answer = worker::describe(library, candidates)
                    .map_err(HarnessError::system("starting a worker"))?;
                let mut description =
                    answer.map_err(|refusal| config.error(spec.place.fault(refusal)))?;
                let Some((name, cause)) = description.refusal.take() else {
                    return Ok(description);
                };
                let set = spec.settings.iter().map(|(name, _, place)| (name, place));
                let mut places = set.chain(spec.tuned.iter().map(|(name, _, place)| (name, place)));
                let place = places.find(|at| *at.0 == name).map_or(&spec.place, |at| at.1);
                Err(config.error(place.fault(format!("{}: {cause}", description.name))))
            }
        };
        let description = ask(&[spec.settings()])?;
        let mut candidates = Vec::new();
        if !spec.tuned.is_empty() {
            candidates = tune::candidates(&spec.tuned, &description.integers, config.tuning_trials);
            ask(&candidates)?;
        }
        let (stamps, build) = match &spec.origin {
            Origin::Library(Library::Linked(name)) => (Vec::new(), name.clone()),
            Origin::Library(Library::Loaded(path, _)) => {
                (vec![Stamp::of(path)], digest::of_file(path).map_err(HarnessError::file(path))?)
            }
            Origin::Command { program, .. } => {
                let stamps = program.stamps();
                let build = digest::of_value(&(program, &stamps));
                (stamps, build)
            }
        };
        let method = spec.name.clone().unwrap_or(description.name);
        let set = spec.settings.iter().map(|(name, value, _)| (name, value.to_string()));
        let tuned = spec.tuned.iter().map(|(name, ..)| (name, "tuned".to_owned()));
        Ok(Self {
            spec: spec.clone(),
            label: label(&method, set.chain(tuned)),
            method,
            guarantee: description.guarantee,
            is_seeded: description.is_seeded,
            candidates,
            build,
            stamps,
            defaults: description.defaults,
        })
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.label == name || self.method == name
    }

    pub fn runs_on(&self, problem: &ProblemSpec) -> bool {
        let names = &self.spec.problems;
        names.is_empty() || names.iter().any(|name| problem.answers_to(name))
    }

    /// Puts this solver's names on a run that it made with `settings`.
    pub fn sign(&self, run: Run, settings: &Settings) -> Run {
        Run {
            solver: self.label.clone(),
            method: self.method.clone(),
            source: match self.spec.origin {
                Origin::Library(Library::Linked(_)) => Source::BuiltIn,
                Origin::Library(Library::Loaded(..)) => Source::Plugin,
                Origin::Command { .. } => Source::Command,
            },
            guarantee: self.guarantee,
            parameters: self.defaults.clone().into_iter().chain(settings.clone()).collect(),
            ..run
        }
    }
}

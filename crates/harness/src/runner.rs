//! The runs on one problem: tuned if need be, reused if saved, and saved as they end.

use logitlab_results::{Guarantee, Problem, Run, Settings, Status, Tuning};
use serde::{Deserialize, Serialize};

use crate::config::{Config, Origin};
use crate::digest::{self, Stamp};
use crate::entrant::Entrant;
use crate::error::{HarnessError, Result};
use crate::problem::Data;
use crate::record::Record;
use crate::score::Task;
use crate::{Store, command, tune, worker};

/// The share of the machine's memory that a run may hold, unless the budget says otherwise.
const MEMORY_SHARE: f64 = 0.75;

#[derive(Serialize, Deserialize)]
struct Saved {
    run: Run,
    /// The files that a command said it was made of.
    stamps: Vec<Stamp>,
}

pub struct Runner<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    /// A fingerprint of this program and this machine.
    pub setting: &'a str,
    pub is_fresh: bool,
    pub data: &'a Data,
    pub problem: &'a Problem,
}

impl Runner<'_> {
    fn task(&self, entrant: &Entrant, seed: u64) -> Task {
        let (config, problem) = (self.config, self.problem);
        let by_errors = entrant.guarantee == Guarantee::NonMinimising;
        let mut budget = problem.budget.unwrap_or(config.budget);
        budget
            .memory_bytes
            .get_or_insert((MEMORY_SHARE * logitlab_core::memory::total_bytes() as f64) as u64);
        Task {
            data: self.data.train.index.clone(),
            test: self.data.test.as_ref().map(|test| test.index.clone()),
            l2: problem.l2,
            l1: problem.l1,
            at_zero: problem.objective_at_zero,
            optimum: problem.optimum,
            targets: if by_errors { vec![0.0] } else { config.targets.clone() },
            by_errors,
            budget,
            seed,
            repeats: config.repeats,
            threads: config.threads,
        }
    }

    /// Searches the entrant's parameters, if it has any to tune.
    pub fn tune(&self, entrant: &Entrant) -> Result<Option<Tuning>> {
        let mut task = Task { repeats: 1, test: None, ..self.task(entrant, tune::SEED) };
        task.budget.seconds = self.config.tuning_seconds.unwrap_or(task.budget.seconds);
        let mut trials = Vec::new();
        for candidate in &entrant.candidates {
            let settings = entrant.spec.settings().into_iter().chain(candidate.clone()).collect();
            trials.push((candidate, self.measure(entrant, &settings, &task)?.0));
        }
        let order = |a: &Run, b: &Run| tune::rank(a).partial_cmp(&tune::rank(b));
        let best =
            trials.iter().min_by(|a, b| order(&a.1, &b.1).unwrap_or(std::cmp::Ordering::Equal));
        Ok(best.map(|best| Tuning {
            max_trials: self.config.tuning_trials,
            seconds_per_trial: task.budget.seconds,
            seed: tune::SEED,
            trials: trials.iter().map(|(settings, run)| tune::trial(settings, run)).collect(),
            chosen: best.0.clone(),
        }))
    }

    /// One reported run, and whether it was reused.
    pub fn run(
        &self,
        entrant: &Entrant,
        seed: Option<u64>,
        tuning: Option<Tuning>,
    ) -> Result<(Run, bool)> {
        let mut settings = entrant.spec.settings();
        settings.extend(tuning.iter().flat_map(|tuning| tuning.chosen.clone()));
        let (run, is_reused) =
            self.measure(entrant, &settings, &self.task(entrant, seed.unwrap_or(0)))?;
        let run = Run { problem: self.problem.name.clone(), seed, tuning, ..run };
        Ok((entrant.sign(run, &settings), is_reused))
    }

    fn measure(&self, entrant: &Entrant, settings: &Settings, task: &Task) -> Result<(Run, bool)> {
        let test = self.data.test.as_ref().filter(|_| task.test.is_some());
        let key = digest::of_value(&(
            (self.setting, &entrant.label, &entrant.build, settings),
            (&self.problem.name, &self.data.train.digest, test.map(|test| &test.digest)),
            (task.l2, task.l1, task.optimum),
            (&task.targets, task.budget, task.seed, task.repeats, task.threads),
        ));
        let saved = self.store.get::<Saved>(&key).filter(|_| !self.is_fresh);
        if let Some(saved) = saved.filter(|saved| saved.stamps.iter().all(Stamp::is_current)) {
            return Ok((saved.run, true));
        }
        let mut record = Record::default();
        let outcome = match &entrant.spec.origin {
            Origin::Library(library) => {
                worker::run(library, settings, task, &mut record).map(|ending| (ending, Vec::new()))
            }
            Origin::Command { program, .. } => {
                let helpers = self.store.folder_with(command::HELPER_NAME, command::HELPER)?;
                command::run(program, &helpers, settings, task, &mut record)
            }
        };
        let (ending, stamps) = outcome.map_err(HarnessError::system("starting a run"))?;
        // A command that could not run may lack something that is installed by the next time.
        let may_be_missing = matches!(entrant.spec.origin, Origin::Command { .. })
            && matches!(ending.status, Status::Unsupported | Status::Crashed);
        let saved = Saved { run: record.finish(&task.targets, ending), stamps };
        if !may_be_missing && entrant.stamps.iter().all(Stamp::is_current) {
            self.store.put(&key, &saved)?;
        }
        Ok((saved.run, false))
    }
}

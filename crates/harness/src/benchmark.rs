//! A whole benchmark: everything is checked and read first, and then the runs follow one by one.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::SystemTime;

use logitlab_results::{Problem, Results, Run};

use crate::config::{Config, ProblemSpec, unknown};
use crate::entrant::Entrant;
use crate::error::{HarnessError, Result};
use crate::problem::{Data, Optimum};
use crate::runner::Runner;
use crate::{Store, digest, machine, program};

/// What a benchmark is about to do, or has just done.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub enum Progress<'a> {
    Reading { problem: &'a str },
    FindingOptimum { problem: &'a str },
    Tuning { problem: &'a str, solver: &'a str },
    Running { problem: &'a str, solver: &'a str },
    Finished { run: &'a Run, is_reused: bool },
}

/// A config whose solvers were all found and whose data were all read.
pub struct Benchmark<'c> {
    config: &'c Config,
    heats: Vec<Heat<'c>>,
}

/// One problem with the solvers that run on it.
struct Heat<'c> {
    spec: &'c ProblemSpec,
    data: Rc<Data>,
    entrants: Vec<Rc<Entrant>>,
}

/// Part `index` of `count`, from 1. A problem's solvers stay together while there are enough problems, since only
/// times from one machine are ranked. With fewer, the solvers are dealt out.
fn share<P, S>(mut fields: Vec<(P, Vec<S>)>, (index, count): (usize, usize)) -> Vec<(P, Vec<S>)> {
    let (splits_problems, mut turns) = (fields.len() < count, (1..=count).cycle());
    fields.retain_mut(|(_, solvers)| {
        solvers.retain(|_| !splits_problems || turns.next() == Some(index));
        !solvers.is_empty() && (splits_problems || turns.next() == Some(index))
    });
    fields
}

impl<'c> Benchmark<'c> {
    /// Makes every refusal that can be made before the race. `only` may name solvers, problems or
    /// both; where it names none of a kind, all of that kind run. Of those, `shard` keeps part I of N, from 1.
    pub fn plan(
        config: &'c Config,
        only: &[String],
        shard: (usize, usize),
        observe: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Self> {
        let entrants = config.solvers.iter().map(|spec| Entrant::check(spec, config).map(Rc::new));
        let entrants = entrants.collect::<Result<Vec<_>>>()?;
        let is_solver = |name: &&String| entrants.iter().any(|entrant| entrant.answers_to(name));
        let is_problem =
            |name: &&String| config.problems.iter().any(|problem| problem.answers_to(name));
        if let Some(name) = only.iter().find(|name| !is_solver(name) && !is_problem(name)) {
            let names = entrants.iter().flat_map(|entrant| [&entrant.label, &entrant.method]);
            let names = names.chain(config.problems.iter().flat_map(|at| [&at.name, &at.family]));
            return Err(HarnessError::Filter(unknown(
                "solver or problem",
                name,
                names.map(String::as_str),
            )));
        }
        let (solvers, problems): (Vec<_>, Vec<_>) = only.iter().partition(is_solver);
        let mut fields = Vec::new();
        for spec in &config.problems {
            let mut field: Vec<_> =
                entrants.iter().filter(|at| at.runs_on(spec)).cloned().collect();
            let mut labels = HashSet::new();
            if let Some(twin) = field.iter().find(|entrant| !labels.insert(&entrant.label)) {
                let message = format!("two solvers are called `{}`", twin.label);
                return Err(config.error(twin.spec.place.fault(message)));
            }
            field.retain(|at| solvers.is_empty() || solvers.iter().any(|name| at.answers_to(name)));
            if field.is_empty()
                || !problems.is_empty() && !problems.iter().any(|name| spec.answers_to(name))
            {
                continue;
            }
            fields.push((spec, field));
        }
        if fields.is_empty() {
            return Err(HarnessError::Filter(
                "none of these solvers runs on these problems".into(),
            ));
        }
        let mut heats: Vec<Heat<'c>> = Vec::new();
        for (spec, field) in share(fields, shard) {
            observe(Progress::Reading { problem: &spec.name });
            let data = match heats.iter().find(|heat| heat.spec.data == spec.data) {
                Some(heat) => heat.data.clone(),
                None => Rc::new(
                    Data::read(spec).map_err(|cause| config.error(spec.place.fault(cause)))?,
                ),
            };
            if !data.l2(spec).is_finite() {
                return Err(
                    config.error(spec.place.fault("`C` is too small: the penalty overflows"))
                );
            }
            heats.push(Heat { spec, data, entrants: field });
        }
        Ok(Self { config, heats })
    }

    fn seeds(&self, entrant: &Entrant) -> Vec<Option<u64>> {
        if entrant.is_seeded {
            (0..self.config.seeds.into()).map(Some).collect()
        } else {
            vec![None]
        }
    }

    /// The number of runs that the results will hold.
    pub fn n_runs(&self) -> usize {
        self.heats.iter().flat_map(|heat| &heat.entrants).map(|at| self.seeds(at).len()).sum()
    }

    /// Runs the race. Runs that `store` already holds are reused, unless `is_fresh`.
    pub fn run(
        &self,
        store: &Store,
        is_fresh: bool,
        observe: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Results> {
        let config = self.config;
        let mut results = Results {
            title: config.title.clone(),
            started: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            logitlab_version: env!("CARGO_PKG_VERSION").into(),
            commit: machine::commit(&config.folder),
            debug_build: cfg!(debug_assertions),
            machine: machine::describe(),
            threads: config.threads,
            config: config.text.clone(),
            targets: config.targets.clone(),
            budget: config.budget,
            seeds: config.seeds,
            repeats: config.repeats,
            ..Results::default()
        };
        let build = program::file().and_then(|path| digest::of_file(&path));
        let build = build.map_err(HarnessError::system("reading this program's file"))?;
        let setting = &digest::of_value(&(build, &results.machine));
        for heat in &self.heats {
            observe(Progress::FindingOptimum { problem: &heat.spec.name });
            let problem = self.problem(heat, store)?;
            let runner =
                Runner { config, store, setting, is_fresh, data: &heat.data, problem: &problem };
            for entrant in &heat.entrants {
                let (problem, solver) = (&problem.name, &entrant.label);
                if !entrant.candidates.is_empty() {
                    observe(Progress::Tuning { problem, solver });
                }
                let tuning = runner.tune(entrant)?;
                for seed in self.seeds(entrant) {
                    observe(Progress::Running { problem, solver });
                    let (run, is_reused) = runner.run(entrant, seed, tuning.clone())?;
                    observe(Progress::Finished { run: &run, is_reused });
                    results.runs.push(run);
                }
            }
            results.problems.push(problem);
        }
        Ok(results)
    }

    /// The problem with its optimum. One that is certified closely enough holds for any build.
    fn problem(&self, Heat { spec, data, .. }: &Heat<'_>, store: &Store) -> Result<Problem> {
        let (key, targets) =
            (digest::of_value(&(&data.train.digest, data.l2(spec), spec.l1)), &self.config.targets);
        let optimum = match store.get::<Optimum>(&key).filter(|saved| saved.is_good_for(targets)) {
            Some(optimum) => optimum,
            None => {
                let what = format!("finding the optimum of {}", spec.name);
                let optimum = data.optimum(spec).map_err(HarnessError::system(&what))?;
                store.put(&key, &optimum)?;
                optimum
            }
        };
        let budget = Some(spec.budget).filter(|own| *own != self.config.budget);
        Ok(Problem { budget, ..data.describe(spec, &optimum, targets) })
    }
}

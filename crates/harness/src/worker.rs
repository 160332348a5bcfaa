//! The process in which a linked or loaded solver runs, and the way to it from the benchmark.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::OnceLock;

use logitlab_core::{Cost, Driver, LocalProblem, Parameters, Problem, Setup, SolverFactory, Step};
use logitlab_plugin::{LoadError, load_method, panic_message};
use logitlab_results::{Settings, Status};
use serde::{Deserialize, Serialize};

use crate::entrant::{self, Description};
use crate::process::{MARKER, Process};
use crate::race::{self, Contender, Course};
use crate::record::{Ending, Event, Record, Spent};
use crate::resident;
use crate::score::{Judge, Task};

/// The argument on which the program must call [`serve`].
pub const ARGUMENT: &str = "bench-worker";

/// The time that a worker has to load its solver and map its data.
const STARTUP_SECONDS: f64 = 20.0;

/// As much stack as a main thread has, which is what a solver written in C expects.
const STACK_BYTES: usize = 8 << 20;

/// Where a worker finds its solver.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Library {
    Linked(String),
    /// A file, and which of its methods.
    Loaded(PathBuf, Option<String>),
}

#[derive(Serialize, Deserialize)]
enum Job {
    Describe(Library, Vec<Settings>),
    Run(Library, Settings, Box<Task>),
}

fn spawn(job: &Job, memory_limit: u64) -> io::Result<Process> {
    let mut command = crate::program::command()?;
    command.arg(ARGUMENT);
    let mut process = Process::spawn(command, memory_limit)?;
    process.send(job);
    Ok(process)
}

/// Describes a solver and checks settings for it. A plugin is loaded in a worker, because loading
/// runs its code. The inner error is the reason why there is no such solver.
pub(crate) fn describe(
    library: &Library,
    settings: &[Settings],
) -> io::Result<Result<Description, String>> {
    let Library::Loaded(path, _) = library else {
        return Ok(library.with_factory(|factory| entrant::describe(factory, settings)));
    };
    let job = Job::Describe(library.clone(), settings.to_vec());
    let answer = spawn(&job, logitlab_core::memory::total_bytes() / 2)?.receive(STARTUP_SECONDS);
    Ok(answer.unwrap_or_else(|ending| {
        Err(format!("plugin {}: while loading, {}", path.display(), ending.message))
    }))
}

/// Runs a solver in a worker.
pub(crate) fn run(
    library: &Library,
    settings: &Settings,
    task: &Task,
    record: &mut Record,
) -> io::Result<Ending> {
    let job = Job::Run(library.clone(), settings.clone(), Box::new(task.clone()));
    let mut process = spawn(&job, task.budget.memory_bytes.unwrap_or(u64::MAX))?;
    let mut patience = STARTUP_SECONDS;
    loop {
        match process.receive(patience) {
            Ok(Event::Patience(seconds)) => patience = seconds,
            Ok(Event::Ended(ending)) | Err(ending) => return Ok(ending),
            Ok(event) => record.add(event),
        }
    }
}

impl Library {
    fn with_factory<T>(&self, action: impl FnOnce(&dyn SolverFactory) -> T) -> Result<T, String> {
        let (path, name) = match self {
            Self::Loaded(path, name) => (path, name.as_deref()),
            Self::Linked(name) => {
                return logitlab::solver(name)
                    .map(|method| action(method))
                    .map_err(|e| e.to_string());
            }
        };
        let method = match load_method(path, name) {
            // Where there is nothing to choose from, the config's name is only a label.
            Err(LoadError::NoSuchMethod { names, .. }) if names.len() == 1 => {
                load_method(path, None)
            }
            method => method,
        };
        method.map(|method| action(&method)).map_err(|error| error.to_string())
    }
}

/// Does the job that standard input holds, and reports on standard output.
pub fn serve() -> io::Result<()> {
    let job = serde_json::from_str(&io::stdin().lines().next().transpose()?.unwrap_or_default())?;
    let channel = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open. From here on, what a solver prints cannot reach `channel`.
    unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
    let (library, settings, task) = match job {
        Job::Run(library, settings, task) => (library, settings, task),
        Job::Describe(library, settings) => {
            return send(
                &channel,
                &library.with_factory(|factory| entrant::describe(factory, &settings)),
            );
        }
    };
    static PANIC: OnceLock<String> = OnceLock::new();
    panic::set_hook(Box::new(|panic| drop(PANIC.set(format!("it {panic}").replace('\n', " ")))));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(task.threads).stack_size(STACK_BYTES);
    let pool = pool.build().map_err(io::Error::other)?;
    pool.broadcast(|_| ());
    let run = |factory: &dyn SolverFactory| {
        let race = |judge: &Judge<'_>| race_factory(factory, &settings, judge, &channel);
        pool.install(|| task.with_judge(race))
    };
    let ending = match panic::catch_unwind(AssertUnwindSafe(|| library.with_factory(run))) {
        Ok(Ok(ending)) => ending?,
        Ok(Err(refusal)) => Ending::new(Status::Crashed, refusal),
        Err(payload) => {
            // A plugin's failure is raised again by the loader, whose lines would only mislead.
            let located = PANIC.get().filter(|_| matches!(library, Library::Linked(_)));
            Ending::new(Status::Crashed, located.map_or(panic_message(&*payload), String::as_str))
        }
    };
    send(&channel, &Event::Ended(ending))
}

fn send(mut channel: &File, message: &impl Serialize) -> io::Result<()> {
    channel.write_all(format!("{MARKER}{}\n", serde_json::to_string(message)?).as_bytes())
}

fn race_factory(
    factory: &dyn SolverFactory,
    settings: &Settings,
    judge: &Judge<'_>,
    channel: &File,
) -> Ending {
    let info = factory.info();
    let parameters = match Parameters::check(&info.parameters, &entrant::values(settings)) {
        Ok(parameters) => parameters,
        Err(error) => return Ending::new(Status::Crashed, error.to_string()),
    };
    let is_monotone = info.is_monotone && parameters == Parameters::defaults(&info.parameters);
    judge.warm_up();
    let start = vec![0.0; judge.n_parameters()];
    let baseline = resident::private(std::process::id());
    let mut contender = Local { factory, parameters, judge, start, baseline };
    let is_monotone = is_monotone && !judge.task.by_errors;
    race::run(&mut contender, is_monotone, judge, &mut |event| drop(send(channel, &event)))
}

/// A solver in this process.
struct Local<'a> {
    factory: &'a dyn SolverFactory,
    parameters: Parameters,
    judge: &'a Judge<'a>,
    start: Vec<f64>,
    /// The memory in use before the solver's first course.
    baseline: Option<u64>,
}

impl Contender for Local<'_> {
    fn start<T>(
        &mut self,
        drive: impl FnOnce(&mut dyn Course) -> Result<T, Ending>,
    ) -> Result<T, Ending> {
        // A new problem, so that no course inherits the buffers of the one before.
        let scored = &self.judge.problem;
        let problem =
            LocalProblem::with_penalty(scored.data().borrowed(), scored.penalty().clone());
        let (parameters, seed) = (&self.parameters, self.judge.task.seed);
        let setup = Setup { problem: &problem, parameters, start: &self.start, seed };
        let cpu_before = cpu_seconds();
        let driver = Driver::start(self.factory, setup)
            .map_err(|declined| Ending::new(Status::Unsupported, declined.0))?;
        drive(&mut Driven { driver, cpu_before })
    }

    fn peak_memory(&self) -> Option<u64> {
        Some(resident::private_peak(std::process::id())?.saturating_sub(self.baseline?))
    }
}

struct Driven<'p> {
    driver: Driver<'p>,
    cpu_before: f64,
}

impl From<Cost> for Spent {
    fn from(Cost { iterations, passes, evaluations, seconds }: Cost) -> Self {
        Self {
            seconds,
            iterations: Some(iterations),
            passes: Some(passes),
            evaluations: Some(evaluations),
        }
    }
}

impl Course for Driven<'_> {
    fn step(&mut self) -> Result<Step, Ending> {
        Ok(self.driver.step())
    }

    fn spent(&self) -> Spent {
        self.driver.cost().into()
    }

    fn result(&mut self) -> (&[f64], Spent) {
        let (weights, cost) = self.driver.result();
        (weights, cost.into())
    }

    fn figures(&self) -> BTreeMap<String, f64> {
        self.driver
            .solver()
            .figures()
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .collect()
    }

    fn cpu_seconds(&self) -> Option<f64> {
        Some(cpu_seconds() - self.cpu_before)
    }
}

/// The CPU time of this process, over all its threads.
fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}

//! Solvers that are other programs. `docs/command-solvers.md` gives the protocol.

mod tolerance;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use logitlab_core::Step;
use logitlab_results::{Settings, Status};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::arrays::SharedFile;
use crate::digest::Stamp;
use crate::process::Process;
use crate::race::{self, Contender, Course};
use crate::record::{Ending, Record, Spent};
use crate::score::{Judge, Task};

const PROTOCOL_VERSION: u32 = 1;

/// The Python side of the protocol, which every command can import.
pub const HELPER: &str = include_str!("../../python/logitlab_command.py");
pub const HELPER_NAME: &str = "logitlab_command.py";

/// A command that takes steps keeps its own clock, which leaves out the exchange of messages. Its
/// course ends after this many times the budget in real time, whatever that clock says.
const WALL_TIME_FACTOR: f64 = 4.0;

/// The variables by which numerical libraries take their thread count.
const THREAD_VARIABLES: [&str; 5] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
];

/// How to start a command.
#[derive(Debug, Clone, Serialize)]
pub struct Program {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Where it runs: the config's folder.
    pub folder: PathBuf,
    /// The time that it has to get ready, which is not counted.
    pub startup_seconds: f64,
    /// Where the search for a tolerance begins.
    pub first_tolerance: f64,
}

impl Program {
    /// The file that the first word names, from the folder or from `PATH`.
    fn executable(&self) -> Option<PathBuf> {
        let name = self.words.first()?;
        let folders = match name.contains('/') {
            true => vec![self.folder.clone()],
            false => std::env::split_paths(&std::env::var_os("PATH")?).collect(),
        };
        folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    /// The state of the program, and of each argument that names a file.
    pub fn stamps(&self) -> Vec<Stamp> {
        let arguments = self.words.iter().skip(1).map(|word| self.folder.join(word));
        let files = self.executable().into_iter().chain(arguments.filter(|path| path.is_file()));
        files.map(|path| Stamp::of(&path)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Tolerance,
    Steps,
}

/// Any message from a command.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Reply {
    mode: Option<Mode>,
    unsupported: Option<String>,
    error: Option<String>,
    files: Vec<PathBuf>,
    seconds: Option<f64>,
    iterations: Option<u64>,
    passes: Option<f64>,
    weights: Option<Vec<Option<f64>>>,
    stalled: bool,
    figures: BTreeMap<String, Option<f64>>,
}

fn crashed(message: impl Into<String>) -> Ending {
    Ending::new(Status::Crashed, message)
}

/// A command on one problem.
struct Session<'a> {
    program: &'a Program,
    /// The folder that holds [`HELPER`].
    helpers: &'a Path,
    settings: &'a Settings,
    judge: &'a Judge<'a>,
    weights_file: SharedFile,
    process: Option<Process>,
    /// The files that the command says it is made of.
    stamps: Vec<Stamp>,
    /// When the current course began.
    started: Instant,
    /// What its last answer held.
    weights: Vec<f64>,
    spent: Spent,
    figures: BTreeMap<String, Option<f64>>,
}

/// Runs a command, and gives the state of the files that it named.
pub fn run(
    program: &Program,
    helpers: &Path,
    settings: &Settings,
    task: &Task,
    record: &mut Record,
) -> io::Result<(Ending, Vec<Stamp>)> {
    let weights_file = SharedFile::new()?;
    task.with_judge(|judge| {
        let (process, stamps, weights, spent, figures) = Default::default();
        let mut session = Session {
            program,
            helpers,
            settings,
            judge,
            weights_file,
            process,
            stamps,
            started: Instant::now(),
            weights,
            spent,
            figures,
        };
        let report = &mut |event| record.add(event);
        let ending = match session.open() {
            Ok(Mode::Steps) => race::run(&mut session, false, judge, report),
            Ok(Mode::Tolerance) => tolerance::run(&mut session, report),
            Err(ending) => ending,
        };
        (ending, session.stamps)
    })
}

impl Session<'_> {
    /// Starts the command, and waits until it is ready.
    fn open(&mut self) -> Result<Mode, Ending> {
        let (program, task) = (self.program, self.judge.task);
        let name = &program.words[0];
        let missing = || Ending::new(Status::Unsupported, format!("`{name}` is not installed"));
        let mut command = Command::new(program.executable().ok_or_else(missing)?);
        command.args(&program.words[1..]).current_dir(&program.folder);
        command.envs(THREAD_VARIABLES.map(|variable| (variable, task.threads.to_string())));
        let inherited = std::env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = inherited.iter().flat_map(std::env::split_paths).chain([self.helpers.into()]);
        command.envs(std::env::join_paths(paths).map(|paths| ("PYTHONPATH", paths)));
        let process = Process::spawn(command, task.budget.memory_bytes.unwrap_or(u64::MAX));
        self.process =
            Some(process.map_err(|error| crashed(format!("starting `{name}`: {error}")))?);
        let problem = json!({
            "protocol": PROTOCOL_VERSION,
            "data": task.data,
            "n_parameters": self.judge.n_parameters(),
            "l2": task.l2,
            "l1": task.l1,
            "parameters": self.settings,
            "seed": task.seed,
            "threads": task.threads,
            "weights_file": self.weights_file.path,
        });
        let reply = self.ask(&problem, program.startup_seconds)?;
        reply.mode.ok_or_else(|| crashed("its first message has no `mode`"))
    }

    /// Sends a request. A command that does not answer it well is ended.
    fn ask(&mut self, request: &serde_json::Value, seconds: f64) -> Result<Reply, Ending> {
        let mut process = self.process.take().ok_or_else(|| crashed("it is not running"))?;
        process.send(request);
        let mut reply: Reply = process.receive(seconds)?;
        self.stamps
            .extend(reply.files.iter().map(|path| Stamp::of(&self.program.folder.join(path))));
        if let Some(reason) = reply.unsupported.take() {
            return Err(Ending::new(Status::Unsupported, reason));
        }
        if let Some(error) = reply.error.take() {
            return Err(crashed(error));
        }
        self.process = Some(process);
        Ok(reply)
    }

    /// Sends a request for weights, keeps the answer, and tells whether the command has stalled.
    fn solve(&mut self, request: &serde_json::Value, remaining: f64) -> Result<bool, Ending> {
        let unreadable = |error| crashed(format!("its weights cannot be read: {error}"));
        self.weights_file.file.set_len(0).map_err(unreadable)?;
        let reply = self.ask(request, self.judge.task.patience(remaining))?;
        let seconds = reply.seconds.filter(|seconds| *seconds >= 0.0);
        let seconds =
            seconds.ok_or_else(|| crashed("its answer has no `seconds` of at least 0"))?;
        self.spent = Spent {
            seconds,
            iterations: reply.iterations,
            passes: reply.passes,
            evaluations: None,
        };
        self.weights = match reply.weights {
            Some(weights) => weights.iter().map(|weight| weight.unwrap_or(f64::NAN)).collect(),
            None => {
                let bytes = std::fs::read(&self.weights_file.path).map_err(unreadable)?;
                bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect()
            }
        };
        self.figures = reply.figures;
        Ok(reply.stalled)
    }
}

impl Contender for Session<'_> {
    fn start<T>(
        &mut self,
        drive: impl FnOnce(&mut dyn Course) -> Result<T, Ending>,
    ) -> Result<T, Ending> {
        self.weights = vec![0.0; self.judge.n_parameters()];
        self.spent = Spent { iterations: Some(0), passes: Some(0.0), ..Spent::default() };
        self.figures.clear();
        self.started = Instant::now();
        drive(self)
    }

    fn peak_memory(&self) -> Option<u64> {
        self.process.as_ref()?.peak_memory()
    }
}

impl Course for Session<'_> {
    fn step(&mut self) -> Result<Step, Ending> {
        let step = self.spent.iterations.unwrap_or(0) + 1;
        let (task, before) = (self.judge.task, self.spent.seconds);
        let remaining = task.budget.seconds - before;
        let has_stalled = self.solve(&json!({ "step": step }), remaining)?;
        if self.spent.seconds < before {
            return Err(crashed("its `seconds` fell, and must be the total since step 1"));
        }
        let elapsed = self.started.elapsed().as_secs_f64();
        if elapsed > WALL_TIME_FACTOR * task.patience(task.budget.seconds) {
            let message = format!("it took {elapsed:.0} s to report {before:.1e} s of steps");
            return Err(Ending::new(Status::Budget, message));
        }
        self.spent.iterations = Some(step);
        Ok(if has_stalled { Step::Stalled } else { Step::Moved })
    }

    fn spent(&self) -> Spent {
        self.spent
    }

    fn result(&mut self) -> (&[f64], Spent) {
        (&self.weights, self.spent)
    }

    fn figures(&self) -> BTreeMap<String, f64> {
        self.figures.iter().filter_map(|(name, value)| Some((name.clone(), (*value)?))).collect()
    }

    fn cpu_seconds(&self) -> Option<f64> {
        None
    }
}

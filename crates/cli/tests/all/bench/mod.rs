//! `logitlab bench` and `logitlab init`, as a user runs them.

mod commands;
mod config;
mod isolation;
mod measuring;
mod resuming;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use logitlab_results::{Results, Run};

/// A problem on which gradient descent with a step of 1 reaches 1e-6 in some fifty iterations.
const HEART: &str = "problems: [{ name: heart, data: heart_scale, l2: 0.1 }]\nthreads: 1\n";

/// An empty folder to race in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `unruly.so`.
    fn with_plugin() -> Self {
        let folder = Self::new();
        folder.compile("unruly.so", &[]);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn compile(&self, name: &str, flags: &[&str]) {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-I"]).arg(root.join("../../include")).args(flags);
        cc.arg(root.join("tests/all/bench/unruly.c")).arg("-o").arg(self.path(name));
        assert!(cc.status().unwrap().success());
    }

    pub fn logitlab(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    fn command(&self, config: &str) -> Command {
        self.write("race.yaml", config);
        self.logitlab(&["bench", "race.yaml", "--out", "out"])
    }

    fn results(&self) -> Results {
        serde_json::from_slice(&fs::read(self.path("out/results.json")).unwrap()).unwrap()
    }

    fn succeed(&self, config: &str, options: &[&str]) -> Output {
        let output = self.command(config).args(options).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    fn race(&self, config: &str) -> Results {
        self.succeed(config, &[]);
        self.results()
    }

    /// Races, and gives the solvers that ran and were not reused.
    fn rerun(&self, config: &str, options: &[&str]) -> Vec<String> {
        let log = String::from_utf8(self.succeed(config, options).stderr).unwrap();
        let lines = log.lines().filter(|line| !line.ends_with("(reused)"));
        lines.map(|line| line.split(": ").nth(1).unwrap().into()).collect()
    }

    /// The error of a config that is refused before anything runs.
    fn refusal(&self, config: &str) -> String {
        let output = self.command(config).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{config}");
        assert!(!self.path("out").exists());
        String::from_utf8(output.stderr).unwrap()
    }

    /// The processes that solvers noted in `pids`.
    fn processes(&self) -> Vec<String> {
        let text = fs::read_to_string(self.path("pids")).unwrap_or_default();
        let ids: std::collections::BTreeSet<_> = text.lines().map(String::from).collect();
        ids.into_iter().collect()
    }

    fn assert_no_process_is_left(&self) {
        let is_gone = |id: &String| {
            fs::read_to_string(format!("/proc/{id}/stat"))
                .map_or(true, |stat| stat.contains(") Z "))
        };
        assert!(!self.processes().is_empty());
        wait_until(|| self.processes().iter().all(is_gone));
    }
}

fn wait_until(holds: impl Fn() -> bool) {
    let clock = Instant::now();
    while !holds() {
        assert!(clock.elapsed() < Duration::from_secs(30), "it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn run<'r>(results: &'r Results, solver: &str) -> &'r Run {
    results.runs.iter().find(|run| run.solver == solver).unwrap_or_else(|| panic!("no {solver}"))
}

#[test]
fn init_writes_a_config_that_runs_and_replaces_nothing() {
    let folder = Folder::new();
    assert!(folder.logitlab(&["init"]).output().unwrap().status.success());
    let mut bench = folder.logitlab(&["bench", "logitlab.yaml", "--only", "newton"]);
    assert!(bench.output().unwrap().status.success());
    for file in ["results.json", "report.md", "report.html"] {
        assert!(folder.path("results/logitlab").join(file).is_file());
    }
    folder.write("logitlab.yaml", "mine");
    assert_eq!(folder.logitlab(&["init"]).output().unwrap().status.code(), Some(2));
    assert_eq!(fs::read_to_string(folder.path("logitlab.yaml")).unwrap(), "mine");
}

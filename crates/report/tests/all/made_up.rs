//! Results whose right report is known, and the files written from them.

use std::fs;

use logitlab_report::Report;
use logitlab_results::{Problem, Results, Run, Status, Target, Trace};
use tempfile::TempDir;

pub const TARGETS: [f64; 2] = [1e-2, 1e-6];

/// A run that needs `iterations` and `seconds` for the last target and half of each for the
/// first. Its repeats lie within 1% of that.
pub fn run(solver: &str, iterations: u64, seconds: f64) -> Run {
    let target = |(gap, parts): (f64, u64)| Target {
        gap,
        iterations: Some(iterations / parts),
        passes: Some((2 * iterations / parts) as f64),
        seconds: seconds / parts as f64,
        timings: [0.99, 1.0, 1.01].map(|noise| noise * seconds / parts as f64).into(),
        ..Target::default()
    };
    Run {
        problem: "spam".into(),
        solver: solver.into(),
        method: solver.into(),
        final_gap: Some(1e-6),
        targets: TARGETS.into_iter().zip([2, 1]).map(target).collect(),
        trace: Trace {
            gap: vec![1.0, 1e-2, 1e-6],
            seconds: vec![0.0, seconds / 2.0, seconds],
            iterations: vec![0, iterations / 2, iterations],
            passes: vec![0.0, iterations as f64, 2.0 * iterations as f64],
            ..Trace::default()
        },
        ..Run::default()
    }
}

/// A run that ended at once, with nothing to show.
pub fn failure(solver: &str, status: Status, message: &str) -> Run {
    let nothing = Run { final_gap: None, targets: vec![], ..run(solver, 0, 0.0) };
    Run { status, message: message.into(), trace: Trace::default(), ..nothing }
}

/// The runs, with a problem for each that they name.
pub fn results(runs: impl IntoIterator<Item = Run>) -> Results {
    let runs: Vec<Run> = runs.into_iter().collect();
    let mut names: Vec<&String> = runs.iter().map(|run| &run.problem).collect();
    names.dedup();
    let problem = |name: &&String| Problem {
        name: name.to_string(),
        family: name.to_string(),
        n_events: 200,
        ..Problem::default()
    };
    let problems = names.iter().map(problem).collect();
    Results { title: "race".into(), targets: TARGETS.into(), problems, runs, ..Results::default() }
}

/// A written report.
pub struct Written {
    pub folder: TempDir,
    pub terminal: String,
}

impl Written {
    pub fn of(results: &[Results]) -> Self {
        let (report, folder) = (Report::new(results).unwrap(), TempDir::new().unwrap());
        report.write(folder.path()).unwrap();
        Self { folder, terminal: report.terminal() }
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    #[track_caller]
    pub fn assert_says(&self, words: &str) {
        let markdown = self.file("report.md");
        assert!(markdown.contains(words), "{words:?} is not in:\n{markdown}");
    }

    /// The data of the page's figures.
    pub fn figures(&self) -> Vec<serde_json::Value> {
        let page = self.file("report.html");
        let starts = page.split(r#"<figure><script type="application/json">"#).skip(1);
        starts.map(|rest| serde_json::from_str(rest.split('<').next().unwrap()).unwrap()).collect()
    }
}

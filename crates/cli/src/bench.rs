//! `logitlab bench`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use logitlab_harness::{Benchmark, Config, Progress, Store};
use logitlab_report::Report;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  logitlab bench race.yaml\n  logitlab bench race.yaml --only newton,lbfgs --out quick"
)]
pub struct Arguments {
    /// A YAML file of problems and solvers; `logitlab init` writes one
    config: PathBuf,
    /// The folder for the results and the report [default: results/ and the config's name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run everything again, even what the folder already holds
    #[arg(long)]
    fresh: bool,
    /// Only this solver or this problem; may be repeated, or a list with commas
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Run part I of N, from 1. `logitlab report` merges the parts
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or("expected I/N, with I from 1 to N")
}

/// Cuts a list at its commas, but not at those within a name's brackets.
fn names(list: &str) -> impl Iterator<Item = String> {
    let mut depth = 0;
    let is_cut = move |letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == ',' && depth == 0
    };
    list.split(is_cut).map(|name| name.trim().to_owned())
}

/// Whether a file exists that is not the results of a benchmark.
fn is_foreign(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    read.is_ok() && !String::from_utf8_lossy(&start).contains("\"format_version\"")
}

/// A bar on a terminal, and a line for each finished run elsewhere.
struct Display {
    bar: ProgressBar,
    n_reused: usize,
}

impl Display {
    fn show(&mut self, progress: Progress<'_>) {
        self.bar.set_message(match progress {
            Progress::Reading { problem } => format!("{problem}: reading"),
            Progress::FindingOptimum { problem } => format!("{problem}: finding the optimum"),
            Progress::Tuning { problem, solver } => format!("{problem}: tuning {solver}"),
            Progress::Running { problem, solver } => format!("{problem}: {solver}"),
            Progress::Finished { run, is_reused } => {
                self.bar.inc(1);
                self.n_reused += usize::from(is_reused);
                if self.bar.is_hidden() {
                    let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
                    let seed = run.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
                    let (problem, solver, status) = (&run.problem, &run.solver, run.status);
                    let reused = if is_reused { " (reused)" } else { "" };
                    self.say(&format!(
                        "[{done}/{all}] {problem}: {solver}{seed}: {status}{reused}"
                    ));
                }
                return;
            }
        });
        // Nothing else is drawn during a run, so this message must not be skipped.
        self.bar.force_draw();
    }

    fn say(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{line}"));
    }
}

pub fn run(Arguments { config: path, out, fresh, only, shard }: Arguments) -> Result<()> {
    let config = Config::read(&path)?;
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(shard.map_or(String::new(), |(index, count)| format!("-{index}-of-{count}")));
    let out = out.unwrap_or_else(|| Path::new("results").join(name));
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed:>3} {wide_msg}")?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut display = Display { bar, n_reused: 0 };
    let only: Vec<String> = only.iter().flat_map(|list| names(list)).collect();
    let benchmark = Benchmark::plan(&config, &only, shard.unwrap_or((1, 1)), &mut |progress| {
        display.show(progress)
    })?;
    let waiting = format!("Waiting for another benchmark to finish in {}", out.display());
    let store = Store::open(&out, || display.say(&waiting))?;
    let file = out.join("results.json");
    let foreign_results = || is_foreign(&file).then(|| file.clone());
    if let Some(file) = logitlab_report::foreign_file(&out).or_else(foreign_results) {
        bail!("{} is not logitlab's and would be replaced: choose another --out", file.display());
    }
    display.bar.set_length(benchmark.n_runs() as u64);
    let results = [benchmark.run(&store, fresh, &mut |progress| display.show(progress))?];
    display.bar.finish_and_clear();

    logitlab_data::write_atomically_with(&file, |json| {
        Ok(serde_json::to_writer(json, &results[0])?)
    })
    .with_context(|| format!("cannot write {}", file.display()))?;
    let report = Report::new(&results)?;
    report.write(&out)?;
    let mut terminal = io::stdout().lock();
    writeln!(terminal, "{}", report.terminal())?;
    if display.n_reused > 0 {
        let (reused, all) = (display.n_reused, benchmark.n_runs());
        writeln!(terminal, "{reused} of {all} runs were reused; --fresh runs them again.")?;
    }
    Ok(writeln!(terminal, "The report is {}", out.join("report.html").display())?)
}

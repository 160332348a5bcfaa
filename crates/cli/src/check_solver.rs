//! `logitlab check-solver`: the conformance suite.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use logitlab_conformance::{Verdict, isolation};
use logitlab_core::SolverFactory;

use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in solver's name, or the path of a plugin's library
    #[arg(value_name = "NAME-OR-LIBRARY")]
    subject: PathBuf,
    /// Check only this method of a library that holds several
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Take the solver to hang if one small problem takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Run the suite in this process, and print its raw findings
    #[arg(long, hide = true)]
    worker: bool,
}

fn find(subject: &Path, method: Option<&str>) -> anyhow::Result<Vec<Box<dyn SolverFactory>>> {
    let looks_like_path = subject.extension().is_some() || subject.components().count() > 1;
    let methods = match (logitlab::solver(&subject.to_string_lossy()), method) {
        (Ok(built_in), None) => return Ok(vec![Box::new(*built_in)]),
        (Ok(_), Some(_)) => anyhow::bail!("`--method` is for a library, not a built-in solver"),
        (Err(unknown), _) if !looks_like_path && !subject.is_file() => return Err(unknown.into()),
        (_, Some(_)) => vec![logitlab_plugin::load_method(subject, method)?],
        (_, None) => logitlab_plugin::load_all(subject)?,
    };
    Ok(methods.into_iter().map(|method| Box::new(method) as _).collect())
}

fn breaches(verdict: &Verdict) -> Option<String> {
    let rules: Vec<_> = verdict.broken().into_iter().map(|rule| rule.name()).collect();
    (!rules.is_empty()).then(|| format!("{} breaks: {}", verdict.solver(), rules.join(", ")))
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { subject, method, timeout, worker } = arguments;
    if worker {
        isolation::serve(|| find(&subject, method.as_deref()).map_err(|error| error.to_string()));
        return Ok(());
    }
    let mut worker = logitlab_harness::program::command()?;
    worker.args(["check-solver", "--worker"]).args(method.map(|name| format!("--method={name}")));
    worker.arg("--").arg(&subject);
    let patience = Duration::from_secs(timeout.into());
    let verdicts = isolation::supervise(worker, &subject.to_string_lossy(), patience)?;
    let mut out = std::io::stdout().lock();
    let printed = verdicts.iter().try_for_each(|verdict| writeln!(out, "{verdict}"));
    // A closed pipe must not hide a broken rule.
    match verdicts.iter().filter_map(breaches).collect::<Vec<_>>() {
        none if none.is_empty() => Ok(printed.and_then(|()| writeln!(out, "No rule is broken."))?),
        breaches => Err(Exit::CheckFailed.because(breaches.join("; "))),
    }
}

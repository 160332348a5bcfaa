//! Reading and checking results, and writing files atomically.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use logitlab_results::Results;

use crate::Error;

/// Reads a results file, or the `results.json` in a folder.
pub fn read(path: &Path) -> Result<Results, Error> {
    let path = &if path.is_dir() { path.join("results.json") } else { path.to_owned() };
    let bytes = fs::read(path).map_err(|cause| Error::Read { path: path.clone(), cause })?;
    serde_json::from_slice(&bytes)
        .map_err(|error| error.to_string())
        .and_then(|results| check(&results).map(|()| results))
        .map_err(|cause| Error::Format { path: path.clone(), cause })
}

/// What the types of the format cannot say: names that resolve, and columns of one length.
pub fn check(results: &Results) -> Result<(), String> {
    if results.targets.is_empty() || !results.targets.is_sorted_by(|loose, tight| loose > tight) {
        return Err("`targets` must hold at least one gap, the loosest first".into());
    }
    let mut names = HashSet::new();
    if let Some(again) = results.problems.iter().find(|problem| !names.insert(&problem.name)) {
        return Err(format!("two problems are named {:?}", again.name));
    }
    for run in &results.runs {
        let fault = |what: &str| Err(format!("{:?} on {:?}: {what}", run.solver, run.problem));
        if !names.contains(&run.problem) {
            return fault("that problem is not among `problems`");
        }
        let trace = &run.trace;
        let optional = [
            trace.iterations.len(),
            trace.passes.len(),
            trace.training_errors.len(),
            trace.test_loss.len(),
            trace.test_accuracy.len(),
        ];
        let mut lengths = optional.into_iter().chain(trace.figures.values().map(Vec::len));
        let points = trace.seconds.len();
        if trace.gap.len() != points || lengths.any(|length| length != 0 && length != points) {
            return fault("the columns of its trace differ in length");
        }
    }
    Ok(())
}

/// A file in `folder` that a report would replace, and that no report wrote.
pub fn foreign_file(folder: &Path) -> Option<PathBuf> {
    let names = ["report.html", "report.md", "tables.tex", "targets.csv", "traces.csv"];
    names.into_iter().map(|name| folder.join(name)).find(|path| {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
        let start = String::from_utf8_lossy(&start);
        read.is_ok()
            && !start.contains("Made by logitlab")
            && !start.starts_with("results,machine,")
    })
}

/// Writes beside `path` and renames, so that a reader never sees half a file.
pub fn write(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
        .and_then(|()| logitlab_files::write_derived(path, |out| contents(out)))
        .map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

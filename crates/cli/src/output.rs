//! Where results go: files that options name, and standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use logitlab_data::Source;
use logitlab_report::Chart;

/// Refuses, before any long work, a file that could not be written or that is one of the `inputs`.
pub fn check(option: &str, output: &Path, inputs: &[&Path]) -> Result<()> {
    let absolute = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if inputs.iter().any(|input| absolute(input) == absolute(output)) {
        bail!("{option} {} would overwrite the data or the model", output.display());
    }
    if output.is_dir() || !std::path::absolute(output)?.parent().is_some_and(Path::is_dir) {
        bail!("{option} {} is not a file in a folder that exists", output.display());
    }
    if option == "--plot" && !Chart::has_format(output) {
        bail!("--plot {} must end in .svg or .pdf", output.display());
    }
    logitlab_data::check_writable(output)
        .or_else(|error| bail!("{option} {} cannot be written: {error}", output.display()))
}

/// The file behind a source, if there is one.
pub fn file_of(source: &Source) -> Option<&Path> {
    if let Source::File(path) = source { Some(path) } else { None }
}

/// Prints one JSON value on a line.
pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

pub fn notes(notes: &[String]) -> io::Result<()> {
    notes.iter().try_for_each(|note| writeln!(io::stderr(), "note: {note}"))
}

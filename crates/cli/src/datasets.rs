//! `logitlab datasets`: the catalogue.

use std::io::Write;

pub fn run() -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    for name in logitlab_data::catalogue::names() {
        writeln!(out, "{name}")?;
    }
    Ok(())
}

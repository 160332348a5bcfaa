//! `logitlab init`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};

const CONFIG: &str = "logitlab.yaml";

pub fn run() -> Result<()> {
    let data = logitlab_data::catalogue::bundled("wdbc").context("the starter data are missing")?;
    let files = [data, (CONFIG, include_bytes!("starter.yaml"))];
    let missing: Vec<_> = files
        .into_iter()
        .filter(|(name, bytes)| !fs::read(name).is_ok_and(|old| old == *bytes))
        .collect();
    if let Some((name, _)) =
        missing.iter().find(|(name, _)| Path::new(name).symlink_metadata().is_ok())
    {
        bail!("{name} already exists and differs from the starter's, so nothing was written");
    }
    for (name, bytes) in missing {
        logitlab_data::write_atomically(name, bytes)
            .with_context(|| format!("cannot write {name}"))?;
    }
    Ok(writeln!(io::stdout(), "Wrote {CONFIG} and {}. Now run: logitlab bench {CONFIG}", data.0)?)
}

//! `logitlab regress` and `logitlab bless`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use logitlab_data::counted;
use logitlab_regress::Gate;

use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Setting {
    /// A YAML file that says how to build and what to race
    config: PathBuf,
    /// The folder for the base's checkout and its build, which later runs reuse
    #[arg(long, value_name = "DIR", default_value = "target/regress")]
    scratch: PathBuf,
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  logitlab regress gate.yaml --base origin/main\n\nExit codes: 0 no regression, 1 a regression, 2 the gate could not run"
)]
pub struct Arguments {
    #[command(flatten)]
    setting: Setting,
    /// The Git revision to compare with [default: none, and only the baseline is checked]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The folder for regression.md, junit.xml and regression.html
    #[arg(long, value_name = "DIR", default_value = "results/regress")]
    out: PathBuf,
}

impl Setting {
    fn open(&self) -> Result<Gate> {
        Ok(Gate::open(&self.config, logitlab_harness::program::words()?, &self.scratch)?)
    }
}

pub fn run(Arguments { setting, base, out }: Arguments) -> Result<()> {
    let say = &mut |line: &str| drop(writeln!(io::stderr(), "{line}"));
    let verdicts = setting.open()?.judge(base.as_deref(), &out, say)?;
    let printed = write!(io::stdout(), "{}", verdicts.markdown());
    match verdicts.n_failed() {
        0 => Ok(printed?),
        n_failed => {
            let (found, file) = (counted(n_failed, "regression"), out.join("regression.md"));
            Err(Exit::CheckFailed.because(format!("{found}; see {}", file.display())))
        }
    }
}

pub fn bless(setting: Setting) -> Result<()> {
    let (gate, mut out) = (setting.open()?, io::stdout().lock());
    let (path, changes) = gate.bless()?;
    changes.iter().try_for_each(|change| writeln!(out, "{}", logitlab_data::printable(change)))?;
    Ok(writeln!(out, "{} changed in {}", counted(changes.len(), "run"), path.display())?)
}

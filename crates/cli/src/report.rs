//! `logitlab report`: redraws or merges results without running anything.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::bail;
use logitlab_report::Report;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  logitlab report results/race\n  logitlab report before after --out comparison"
)]
pub struct Arguments {
    /// Results files, or folders that hold a results.json
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// The folder to write into [default: that of the results, if there is one file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let results = arguments.results.iter().map(|path| logitlab_report::read(path));
    let results = results.collect::<Result<Vec<_>, _>>()?;
    let folder = match arguments.out {
        Some(folder) => folder,
        None => default_folder(&arguments.results)?,
    };
    let report = Report::new(&results)?;
    report.write(&folder)?;
    report.write_pdf_figures(&folder)?;
    write!(io::stdout(), "{}", report.terminal())?;
    writeln!(io::stdout(), "\nThe report is {}", folder.join("report.html").display())?;
    Ok(())
}

fn default_folder(results: &[PathBuf]) -> anyhow::Result<PathBuf> {
    let [path] = results else { bail!("name a folder for the merged report with --out DIR") };
    let folder = if path.is_dir() { path.clone() } else { path.with_file_name("") };
    if let Some(file) = logitlab_report::foreign_file(&folder) {
        bail!(
            "{} is not from a report and would be replaced: name a folder with --out DIR",
            file.display()
        );
    }
    Ok(folder)
}

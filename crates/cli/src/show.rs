//! `logitlab show` and `logitlab convert`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use logitlab_data::Model;
use logitlab_summary::Summary;

use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  logitlab show model.json\n  logitlab show tagger.json --top 100"
)]
pub struct Arguments {
    /// A model written by `logitlab fit --output`, or a logistic model of LIBLINEAR's
    model: PathBuf,
    /// Show about this many of the strongest weights [default: all of a small model, else 20]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print every coefficient, as one JSON object
    #[arg(long, conflicts_with = "top")]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let model = Model::open(&arguments.model)?;
    Ok(match arguments.json {
        true => output::json(&Summary::of(&model).estimates()),
        false => write!(io::stdout(), "{}", Summary::of(&model).text(arguments.top)),
    }?)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Logitlab,
    Liblinear,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  logitlab convert model.json model.txt --to liblinear
  logitlab convert model.txt model.json --to logitlab")]
pub struct Conversion {
    /// A model of logitlab's, or a logistic model of LIBLINEAR's
    model: PathBuf,
    /// The file to write
    output: PathBuf,
    /// Its format
    #[arg(long, value_name = "FORMAT")]
    to: Format,
}

pub fn convert(Conversion { model, output: path, to }: Conversion) -> Result<()> {
    output::check("the output", &path, &[&model])?;
    let model = Model::open(model)?;
    match to {
        Format::Logitlab => Ok(model.save(path)?),
        Format::Liblinear => Ok(output::notes(&model.save_for_liblinear(path)?)?),
    }
}

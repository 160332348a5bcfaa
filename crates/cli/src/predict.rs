//! `logitlab predict`.

use std::io;
use std::path::PathBuf;

use logitlab_data::{DataOptions, Missing, Model, PredictError, Source};

use crate::reading::Reading;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  logitlab predict model.json new.csv > predictions.csv")]
pub struct Arguments {
    /// A model written by `logitlab fit --output`, or a logistic model of LIBLINEAR's
    model: PathBuf,
    /// The rows: a file, a name in the catalogue, or - for standard input. They need no labels
    data: PathBuf,
    /// What a row with a missing cell gets: an error, or a prediction with empty fields
    #[arg(long, value_parser = ["refuse", "blank"], default_value = "refuse")]
    missing: String,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    crate::threads::start(arguments.reading.threads)?;
    let model = Model::open(&arguments.model)?;
    let source = Source::resolve(&arguments.data, "")?;
    let missing = if arguments.missing == "blank" { Missing::Drop } else { Missing::Refuse };
    let options = DataOptions { missing, ..arguments.reading.options() };
    match model.predict(&source, &options, io::stdout()) {
        Ok(notes) => Ok(crate::output::notes(&notes)?),
        Err(PredictError::Input(error)) => Err(error.into()),
        Err(PredictError::Output(error)) => Err(error.into()),
    }
}

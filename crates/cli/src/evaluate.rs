//! `logitlab evaluate`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use logitlab::Evaluation;
use logitlab_data::{DataOptions, Loaded, Missing, Model, Source, load_held_out};
use logitlab_summary::EvaluationSummary;

use crate::output;
use crate::reading::{Reading, one_of};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  logitlab evaluate model.json test.csv --plot calibration.svg")]
pub struct Arguments {
    /// A model written by `logitlab fit --output`, or a logistic model of LIBLINEAR's
    model: PathBuf,
    /// Labelled rows: a file, a name in the catalogue, or - for standard input
    data: PathBuf,
    /// The labels [default: the column that training had, else the one named y]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
    /// Draw the calibration here, as SVG or PDF
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// What to do with a row that has a missing cell
    #[arg(long, default_value = "refuse", value_parser = one_of::<Missing>(&["refuse", "drop"]))]
    missing: Missing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Result<()> {
    crate::threads::start(arguments.reading.threads)?;
    let (model, source) = (Model::open(&arguments.model)?, Source::resolve(&arguments.data, "")?);
    let inputs: Vec<_> = output::file_of(&source).into_iter().chain([&*arguments.model]).collect();
    arguments.plot.iter().try_for_each(|plot| output::check("--plot", plot, &inputs))?;
    let options = DataOptions {
        missing: arguments.missing,
        target: arguments.target.clone(),
        ..arguments.reading.options()
    };
    let Loaded { dataset, notes, .. } = load_held_out(&source, &options, model.schema())?;
    let scores = model.scores(dataset.design());
    ensure!(
        !scores.iter().any(|score| score.is_nan()),
        "{source}: the values are so large that the scores overflow"
    );
    let evaluation = Evaluation::new(&dataset, &scores);
    let summary = EvaluationSummary {
        evaluation: &evaluation,
        schema: model.schema(),
        n_events: dataset.labels().len(),
        notes: &notes,
    };
    arguments.plot.iter().try_for_each(|plot| summary.chart().write(plot))?;
    Ok(if arguments.json {
        output::json(&summary.json())
    } else {
        write!(io::stdout(), "{}", summary.text())
    }?)
}

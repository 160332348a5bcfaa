//! `logitlab fit`.

mod arguments;
mod json;
mod notes;
mod summary;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
pub use arguments::Arguments;
use indicatif::ProgressBar;
use logitlab::{Dataset, Fit, FitError, FitOptions, Progress};
use logitlab_data::{Loaded, Model, Schema, Source, Training, load};

use crate::exit::Exit;

/// A fit with all that is printed beside it.
struct Fitted<'a> {
    data: &'a Dataset<'a>,
    schema: &'a Schema,
    fit: &'a Fit,
    features: Vec<String>,
    notes: Vec<String>,
    is_standardized: bool,
    seconds: Seconds,
}

#[derive(Clone, Copy, serde::Serialize)]
struct Seconds {
    read: f64,
    fit: f64,
}

pub fn run(arguments: Arguments) -> Result<()> {
    crate::threads::start(arguments.reading.threads)?;
    let (source, options) = (Source::resolve(&arguments.data, "")?, arguments.fit_options());
    check_before_reading(&source, &options, arguments.output.as_deref())?;

    let clock = Instant::now();
    let Loaded { dataset, schema, notes, layout_seconds } =
        load(&source, &arguments.data_options())?;
    let read = clock.elapsed().as_secs_f64() - layout_seconds;
    let result = fit_with_progress(&dataset, &options);
    let seconds = Seconds { read, fit: clock.elapsed().as_secs_f64() - read };

    let features = schema.feature_names();
    let fit = match result {
        Ok(fit) => fit,
        Err(FitError::Separation(separation)) => {
            let found = notes::separation(&separation, &features);
            let fix = "give --l2 a value above 0, or give no penalty to use l2 = 1/rows";
            return Err(Exit::Separation.because(format!("{source}: {found}; {fix}")));
        }
        Err(error) => bail!("{source}: {error}"),
    };
    let notes = notes::all(&fit, &features, notes, &options);
    let is_standardized = options.standardize;
    let fitted = Fitted {
        data: &dataset,
        schema: &schema,
        fit: &fit,
        features,
        notes,
        is_standardized,
        seconds,
    };
    let wants_model = fit.is_converged || arguments.save_unconverged;
    if let Some(path) = arguments.output.as_ref().filter(|_| wants_model) {
        fitted.model()?.save(path)?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let write = if arguments.json { json::write } else { summary::write };
    let printed = write(&fitted, &mut out).and_then(|()| out.flush());
    if !fit.is_converged {
        let unsaved = arguments.output.is_some() && !wants_model;
        let model =
            if unsaved { "; no model was written, for which --save-unconverged asks" } else { "" };
        return Err(
            Exit::StoppedShort.because(format!("{}{model}", notes::stopped_short(&fit, &options)))
        );
    }
    Ok(printed?)
}

/// Finds the mistakes that need no data, before a long read and a long fit.
fn check_before_reading(
    source: &Source,
    options: &FitOptions,
    output: Option<&Path>,
) -> Result<()> {
    let method = logitlab::solver(options.solver.as_deref().unwrap_or("auto"))?;
    logitlab_core::Parameters::check(&(method.info)().parameters, &options.parameters)?;
    logitlab_core::Penalty::new(options.l2.unwrap_or(0.0), options.l1.unwrap_or(0.0), 0)?;
    let Some(output) = output else { return Ok(()) };
    if let (Source::File(data), Ok(output)) = (source, output.canonicalize())
        && data.canonicalize().is_ok_and(|data| data == output)
    {
        bail!("--output {} would overwrite the data", output.display());
    }
    if output.is_dir() || !std::path::absolute(output)?.parent().is_some_and(Path::is_dir) {
        bail!("--output {} is not a file in a folder that exists", output.display());
    }
    Ok(())
}

/// On a terminal, a fit that takes more than a second shows how far it is.
fn fit_with_progress(data: &Dataset<'_>, options: &FitOptions) -> Result<Fit, FitError> {
    let (mut spinner, mut next_seconds) = (None, 1.0);
    let observe = |Progress { cost, gap, .. }| {
        if cost.seconds >= next_seconds {
            next_seconds = cost.seconds + 0.1;
            let gap = gap.map_or(String::new(), |gap| format!(", gap at most {gap:.1e}"));
            let message = format!("iteration {}, {:.0} passes{gap}", cost.iterations, cost.passes);
            spinner.get_or_insert_with(ProgressBar::new_spinner).set_message(message);
        }
        true
    };
    let result = logitlab::fit(data, options, observe);
    spinner.iter().for_each(ProgressBar::finish_and_clear);
    result
}

impl Fitted<'_> {
    fn model(&self) -> Result<Model> {
        let Fit { l2, l1, objective, gap, .. } = *self.fit;
        let (solver, notes, standardize) =
            (self.fit.solver.clone(), self.notes.clone(), self.is_standardized);
        let training = Training { solver, l2, l1, standardize, objective, gap, notes };
        Ok(Model::new(self.schema.clone(), self.fit.point.clone(), training)?)
    }

    /// The parameter, feature and row of coefficients of each weight.
    fn weights(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let layout = self.data.design().layout();
        (0..self.features.len()).flat_map(move |feature| {
            layout.parameters_of_column(feature).enumerate().map(move |(place, parameter)| {
                match layout {
                    logitlab::Layout::Pairs(pairs) => {
                        (parameter, feature, pairs.classes[parameter] as usize)
                    }
                    _ => (parameter, feature, place),
                }
            })
        })
    }
}

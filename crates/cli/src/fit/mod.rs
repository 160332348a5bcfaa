//! `logitlab fit`.

mod arguments;
mod path;
mod progress;

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Result, bail};
pub use arguments::Arguments;
use logitlab::{FitError, FitOptions, Progress};
use logitlab_data::{Loaded, Model, Source, counted, load};
use logitlab_summary::{Estimates, PathSummary, Summary, notes};

use crate::exit::Exit;
use crate::output;

/// Firth's correction is suggested up to this many parameters. Its cost grows with their square.
const MOST_FOR_FIRTH: usize = 300;

#[derive(serde::Serialize)]
struct Object<'a> {
    #[serde(flatten)]
    estimates: Estimates<'a>,
    iterations: u64,
    passes: f64,
    converged: bool,
    seconds: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<serde_json::Value>,
}

#[derive(serde::Serialize)]
struct Seconds {
    read: f64,
    fit: f64,
}

pub fn run(arguments: Arguments) -> Result<()> {
    crate::threads::start(arguments.reading.threads)?;
    // It overlaps with reading the data. If there is no thread to spare, the first product does the same.
    let _ = std::thread::Builder::new().spawn(logitlab::core::linalg::warm_up);
    let (source, mut options) = (Source::resolve(&arguments.data, "")?, arguments.fit_options());
    check_before_reading(&source, &options, &arguments)?;

    let clock = Instant::now();
    let Loaded { dataset, schema, mut notes, layout_seconds } =
        load(&source, &arguments.data_options())?;
    let read = clock.elapsed().as_secs_f64() - layout_seconds;
    options.class_weights = arguments.class_weights(&schema)?;
    let result = arguments.path.choose(&dataset, &mut options, &mut notes).and_then(|path| {
        let display = progress::Display::new();
        Ok((
            path,
            logitlab::fit(&dataset, &options, |progress| display.show(|| describe(progress)))?,
        ))
    });
    let seconds = Seconds { read, fit: clock.elapsed().as_secs_f64() - read };
    let (path, fit) = match result {
        Ok(found) => found,
        Err(FitError::Separation(separation)) => {
            let found = notes::separation(&separation, &schema);
            let fix =
                "give --l2 a value above 0, give no penalty to use l2 = 1/rows, or use --firth";
            return Err(Exit::Separation.because(format!("{source}: {found}; {fix}")));
        }
        Err(error) => bail!("{source}: {error}"),
    };
    if fit.separation.is_some() && fit.point.len() <= MOST_FOR_FIRTH {
        notes.insert(0, "--firth gives finite estimates with standard errors".into());
    }
    let training = logitlab_summary::training(&dataset, &schema, &options, &fit, notes);
    drop(dataset);

    let wants_model = fit.is_converged || arguments.save_unconverged;
    if let Some(file) = arguments.output.as_ref().filter(|_| wants_model) {
        Model::new(schema.clone(), fit.point.clone(), training.clone())?.save(file)?;
    }
    let model = Summary::new(&schema, &fit.point, &training);
    let path =
        path.as_ref().map(|(path, chosen)| PathSummary { path, chosen: *chosen, model: &model });
    if let (Some(path), Some(file)) = (&path, &arguments.path.plot) {
        path.chart().write(file)?;
    }
    let (iterations, passes, converged) = (fit.iterations, fit.passes, fit.is_converged);
    let printed = if arguments.json {
        output::json(&Object {
            estimates: model.estimates(),
            iterations,
            passes,
            converged,
            seconds,
            path: path.map(|own| own.json()),
        })
    } else {
        let (steps, path) = (
            counted(iterations as usize, "iteration"),
            path.map_or(String::new(), |own| format!("\n{}", own.text())),
        );
        let work = format!(
            "{}: {steps}, {passes:.1} passes, {:.3} s after {:.3} s of reading",
            fit.solver, seconds.fit, seconds.read
        );
        write!(io::stdout(), "{}{work}\n{path}", model.text(None))
    };
    if !converged {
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
    arguments: &Arguments,
) -> Result<()> {
    let method = logitlab::solver(options.solver.as_deref().unwrap_or("auto"))?;
    logitlab_core::Parameters::check(&(method.info)().parameters, &options.parameters)?;
    logitlab_core::Penalty::new(options.l2.unwrap_or(0.0), options.l1.unwrap_or(0.0), 0)?;
    let mut taken = Vec::from_iter(output::file_of(source));
    for (option, file) in [("--output", &arguments.output), ("--plot", &arguments.path.plot)] {
        file.iter().try_for_each(|file| output::check(option, file, &taken))?;
        taken.extend(file.as_deref());
    }
    Ok(())
}

fn describe(Progress { cost, gap }: Progress) -> String {
    let gap = gap.map_or(String::new(), |gap| format!(", gap at most {gap:.1e}"));
    format!("iteration {}, {:.0} passes{gap}", cost.iterations, cost.passes)
}

//! Tidy CSV: one observation a row, at full precision, with an empty field for what is unknown.

use std::io::{self, Write};

use logitlab_results::{Guarantee, Run};

use crate::escape::spreadsheet;
use crate::race::Field;

/// A row for each run and target, whether it was reached or not.
pub fn targets(field: &Field, out: &mut dyn Write) -> io::Result<()> {
    let header = "status,message,final_gap,final_training_errors,test_loss,test_accuracy,\
        peak_memory_bytes,target,reached,iterations,passes,evaluations,seconds,seconds_min,\
        seconds_max";
    write(field, header, out, |run, gaps| {
        let gaps = if run.guarantee == Guarantee::NonMinimising { &[0.0] } else { gaps };
        let row = |&gap: &f64| {
            let hit = run.targets.iter().find(|target| target.gap == gap);
            let timing = |pick| hit.and_then(|hit| hit.timings.iter().copied().reduce(pick));
            vec![
                run.status.to_string(),
                spreadsheet(&run.message),
                value(run.final_gap),
                value(run.final_training_errors),
                value(run.held_out.map(|held_out| held_out.loss)),
                value(run.held_out.map(|held_out| held_out.accuracy)),
                value(run.peak_memory_bytes),
                value(Some(gap)),
                hit.is_some().to_string(),
                value(hit.and_then(|hit| hit.iterations)),
                value(hit.and_then(|hit| hit.passes)),
                value(hit.and_then(|hit| hit.evaluations)),
                value(hit.map(|hit| hit.seconds)),
                value(timing(f64::min as fn(f64, f64) -> f64)),
                value(timing(f64::max)),
            ]
        };
        gaps.iter().map(row).collect()
    })
}

/// A row for each point of each trace.
pub fn traces(field: &Field, out: &mut dyn Write) -> io::Result<()> {
    let header = "iterations,passes,seconds,gap,training_errors,test_loss,test_accuracy";
    write(field, header, out, |Run { trace, .. }, _| {
        let row = |point: usize| {
            vec![
                value(trace.iterations.get(point)),
                value(trace.passes.get(point)),
                value(trace.seconds.get(point)),
                value(trace.gap.get(point)),
                value(trace.training_errors.get(point)),
                value(trace.test_loss.get(point)),
                value(trace.test_accuracy.get(point)),
            ]
        };
        (0..trace.seconds.len()).map(row).collect()
    })
}

/// Writes the rows of each run after the columns that identify it.
fn write(
    field: &Field,
    header: &str,
    out: &mut dyn Write,
    rows: impl Fn(&Run, &[f64]) -> Vec<Vec<String>>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let keys = ["results", "machine", "threads", "problem", "solver", "seed"];
    csv.write_record(keys.into_iter().chain(header.split(',')))?;
    for (place, results) in field.sources.iter().enumerate() {
        for run in &results.runs {
            let key = [
                (place + 1).to_string(),
                spreadsheet(&results.machine.id),
                results.threads.to_string(),
                spreadsheet(&run.problem),
                spreadsheet(&run.solver),
                value(run.seed),
            ];
            for row in rows(run, &results.targets) {
                csv.write_record(key.iter().chain(&row))?;
            }
        }
    }
    csv.flush()
}

/// `Debug` writes the shortest text that reads back exactly, with an exponent where that helps.
fn value(number: Option<impl std::fmt::Debug>) -> String {
    number.map(|number| format!("{number:?}")).unwrap_or_default()
}

//! The convergence figure of one problem.

use logitlab_results::{Run, Status};

use crate::entry::Entry;
use crate::figure::{
    Axis, Column, Cost, Figure, MAX_SERIES, Panel, Series, Shape, Spread, Subject,
};
use crate::race::Race;

/// Doubles cannot tell a smaller gap from none, and a logarithmic axis cannot show none.
const LEAST_GAP: f64 = 1e-16;

/// What is plotted against the costs. Their columns follow those of the costs.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Gap,
    TrainingErrors,
    TestLoss,
    TestAccuracy,
}

impl Measure {
    const ALL: [Self; 4] = [Self::Gap, Self::TrainingErrors, Self::TestLoss, Self::TestAccuracy];

    fn column(self) -> usize {
        Cost::ALL.len() + self as usize
    }

    fn label(self) -> &'static str {
        ["Gap", "Training errors", "Held-out loss", "Held-out accuracy"][self as usize]
    }

    fn meaning(self) -> &'static str {
        match self {
            Self::Gap => "The gap (F − F*) / (F(0) − F*); dotted lines are the targets.",
            Self::TrainingErrors => "Training errors of the solvers that do not minimise F.",
            Self::TestLoss => "The mean negative log-probability of the held-out labels.",
            Self::TestAccuracy => "The share of held-out events that are classified correctly.",
        }
    }

    fn values(self, run: &Run) -> Vec<f64> {
        match self {
            Self::Gap => run.trace.gap.iter().map(|gap| gap.max(LEAST_GAP)).collect(),
            Self::TrainingErrors => reals(&run.trace.training_errors),
            Self::TestLoss => run.trace.test_loss.clone(),
            Self::TestAccuracy => run.trace.test_accuracy.clone(),
        }
    }
}

pub fn figure(race: &Race, max_points: usize) -> Option<Figure> {
    let shown = [&race.ranked, &race.classifiers].map(|entries| entries.iter().take(MAX_SERIES));
    let series: Vec<Series> =
        shown.into_iter().flatten().filter_map(|entry| series(entry, max_points)).collect();
    let subjects: Vec<Subject> =
        Measure::ALL.into_iter().filter_map(|measure| subject(race, &series, measure)).collect();
    (!subjects.is_empty()).then_some(Figure { shape: Shape::Curve, subjects, series })
}

fn subject(race: &Race, series: &[Series], measure: Measure) -> Option<Subject> {
    let column = measure.column();
    let shown = series.iter().filter(|series| !series.columns[column].middle.is_empty());
    let start = shown.clone().map(|series| series.columns[column].middle[0]).reduce(f64::min)?;

    let mut y = Axis::new(measure.label(), column, measure == Measure::Gap);
    match measure {
        Measure::Gap => {
            (y.floor, y.ceiling) = (race.targets.last().map(|gap| gap * 1e-3), Some(100.0));
        }
        Measure::TestLoss => y.ceiling = Some(1.5 * start),
        Measure::TrainingErrors | Measure::TestAccuracy => {}
    }
    let panels = Cost::ALL.map(|cost| {
        // A set-up of nanoseconds would give half of the axis to the time before any step.
        let first_steps = shown.clone().filter_map(|s| s.columns[cost as usize].middle.get(1));
        let floor = first_steps.copied().filter(|&spent| spent > 0.0).reduce(f64::min);
        let x = Axis { floor, ..Axis::new(cost.label(), cost as usize, true) };
        let rules = if measure == Measure::Gap { race.targets.clone() } else { vec![] };
        Panel { rules, ..Panel::new(x, y.clone()) }
    });

    let mut caption = measure.meaning().to_owned();
    if shown.clone().any(|series| !series.columns[column].low.is_empty()) {
        caption += " A line with a band is the median over seeds, and the band is their range.";
    }
    if race.ranked.len().max(race.classifiers.len()) > MAX_SERIES {
        caption += &format!(" Only the first {MAX_SERIES} solvers of a table are drawn.");
    }
    Some(Subject { label: measure.label().into(), caption, panels })
}

/// The costs are those of the seed of median length. The other seeds are read at its iterations.
fn series(entry: &Entry, max_points: usize) -> Option<Series> {
    let by_iteration = entry.runs.iter().any(|run| !run.trace.iterations.is_empty());
    let progress = |run: &Run| match by_iteration {
        true => reals(&run.trace.iterations),
        false => run.trace.seconds.clone(),
    };
    let mut runs: Vec<(&Run, Vec<f64>)> = entry.runs.iter().map(|&r| (r, progress(r))).collect();
    runs.retain(|(_, progress)| !progress.is_empty());
    runs.sort_by(|a, b| a.1[a.1.len() - 1].total_cmp(&b.1[b.1.len() - 1]));
    let middle = runs.len() / 2;
    let (reference, grid) = runs.get(middle)?;
    let kept = thinned(grid.len(), max_points);

    let trace = &reference.trace;
    let costs = [&reals(&trace.iterations), &trace.passes, &trace.seconds].map(|values| {
        Column::exact(kept.iter().filter_map(|&point| values.get(point).copied()).collect())
    });
    let measures = Measure::ALL.map(|measure| {
        let values: Vec<Vec<f64>> = runs.iter().map(|(run, _)| measure.values(run)).collect();
        if values[middle].is_empty() || (measure == Measure::Gap && !entry.minimises()) {
            return Column::default();
        }
        let spread_at = |&point: &usize| {
            Spread::of(runs.iter().zip(&values).enumerate().map(|(seed, ((run, at), values))| {
                match seed == middle {
                    true => values[point],
                    false => value_at(at, values, grid[point], run.status),
                }
            }))
        };
        Column::banded(&kept.iter().map(spread_at).collect::<Vec<_>>())
    });
    Some(Series { variant: entry.variant, columns: costs.into_iter().chain(measures).collect() })
}

/// Interpolates a trace. A run that has ended stays where it was, unless it diverged.
fn value_at(progress: &[f64], values: &[f64], at: f64, status: Status) -> f64 {
    let Some(&last) = values.last() else { return f64::NAN };
    match progress.partition_point(|&done| done < at) {
        0 => values[0],
        end if end == values.len() && status == Status::Diverged => f64::INFINITY,
        end if end == values.len() => last,
        next if progress[next] == at => values[next],
        next => {
            let share = (at - progress[next - 1]) / (progress[next] - progress[next - 1]);
            let (from, to) = (values[next - 1], values[next]);
            if from * to > 0.0 {
                from * (to / from).powf(share)
            } else {
                from + share * (to - from)
            }
        }
    }
}

/// At most `most` of `0..count` with both ends: half spaced for a linear axis, half for a
/// logarithmic one.
fn thinned(count: usize, most: usize) -> Vec<usize> {
    if count <= most {
        return (0..count).collect();
    }
    let (steps, last) = (most / 2 - 1, (count - 1) as f64);
    let shares = (0..=steps).map(|step| step as f64 / steps as f64);
    let places = shares.flat_map(|share| [last * share, last.powf(share)]);
    let mut kept: Vec<usize> = places.map(|place| place.round() as usize).collect();
    kept.sort_unstable();
    kept.dedup();
    kept
}

fn reals(counts: &[u64]) -> Vec<f64> {
    counts.iter().map(|&count| count as f64).collect()
}

//! What a run reports as it goes, and the [`Run`] that is built from that. Because the reports
//! leave the solver's process at once, a crash loses none of them.

use std::collections::{BTreeMap, BTreeSet};

use logitlab_results::{HeldOut, Run, Status, Target, Trace};
use serde::{Deserialize, Serialize};

use crate::score::Score;

/// What a solver has spent. A command need only tell its time.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Spent {
    pub seconds: f64,
    pub iterations: Option<u64>,
    pub passes: Option<f64>,
    pub evaluations: Option<u64>,
}

/// A scored point.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    /// Its place in the trace: the iteration, or the rung of a command's tolerance.
    pub order: u64,
    pub score: Score,
    pub spent: Spent,
    pub held_out: Option<HeldOut>,
    pub figures: BTreeMap<String, f64>,
}

/// How a run ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub message: String,
}

impl Ending {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

/// One measurement of the time to a point, taken without scoring.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    pub order: u64,
    pub seconds: f64,
    pub cpu_seconds: Option<f64>,
}

/// A report from a run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Event {
    /// Silence for more than this many seconds means that the solver hangs.
    Patience(f64),
    /// A point for the trace.
    Kept(Point),
    /// The latest point, which the trace needs only if none follows.
    Latest(Point),
    /// The kept point at `order` is the first known to reach a target.
    Reached {
        target: usize,
        order: u64,
        tolerance: Option<f64>,
    },
    Timed(Vec<Timing>),
    PeakMemory(u64),
    Note(String),
    Ended(Ending),
}

/// Collects a run's events.
#[derive(Default)]
pub struct Record {
    points: BTreeMap<u64, Point>,
    latest: Option<Point>,
    reached: BTreeMap<usize, (u64, Option<f64>)>,
    timings: BTreeMap<u64, Vec<Timing>>,
    peak_memory: Option<u64>,
    notes: BTreeSet<String>,
}

fn median(timings: &[Timing]) -> f64 {
    let mut seconds: Vec<f64> = timings.iter().map(|timing| timing.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    (seconds[(seconds.len() - 1) / 2] + seconds[seconds.len() / 2]) / 2.0
}

/// Six digits, which is more than a plot shows and halves the size of a trace.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().ok().filter(|short: &f64| short.is_finite()).unwrap_or(value)
}

impl Record {
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Kept(point) => drop(self.points.insert(point.order, point)),
            Event::Latest(point) => self.latest = Some(point),
            Event::Reached { target, order, tolerance } => {
                self.reached.insert(target, (order, tolerance));
            }
            Event::Timed(timings) => {
                for timing in timings {
                    self.timings.entry(timing.order).or_default().push(timing);
                }
            }
            Event::PeakMemory(bytes) => self.peak_memory = self.peak_memory.max(Some(bytes)),
            Event::Note(note) => drop(self.notes.insert(note)),
            Event::Patience(_) | Event::Ended(_) => {}
        }
    }

    /// The measured part of a run, without its names.
    pub fn finish(mut self, gaps: &[f64], ending: Ending) -> Run {
        if let Some(latest) = self.latest.take() {
            self.points.entry(latest.order).or_insert(latest);
        }
        self.retime();
        self.clamp_gaps(gaps);
        let target = |(&target, &(order, tolerance)): (&usize, &(u64, Option<f64>))| {
            let Spent { seconds, iterations, passes, evaluations } = self.points.get(&order)?.spent;
            let scored = [Timing { order, seconds, cpu_seconds: None }];
            let timings = self.timings.get(&order).map_or(&scored[..], Vec::as_slice);
            Some(Target {
                gap: *gaps.get(target)?,
                iterations,
                passes,
                evaluations,
                seconds,
                timings: timings.iter().map(|timing| timing.seconds).collect(),
                cpu_timings: timings.iter().filter_map(|timing| timing.cpu_seconds).collect(),
                tolerance,
            })
        };
        let last = self.points.values().next_back();
        let reason = Some(ending.message).filter(|message| !message.is_empty());
        Run {
            status: ending.status,
            message: reason.iter().chain(&self.notes).cloned().collect::<Vec<_>>().join("; "),
            // The trace of a diverged run ends at its last finite point, which is not its last.
            final_gap: last
                .filter(|_| ending.status != Status::Diverged)
                .map(|last| last.score.gap),
            final_training_errors: last.and_then(|last| last.score.errors),
            held_out: last.and_then(|last| last.held_out),
            targets: self.reached.iter().filter_map(target).collect(),
            peak_memory_bytes: self.peak_memory,
            trace: self.trace(),
            ..Run::default()
        }
    }

    /// Raises negative gaps to 0. One that is more than rounding shows that `F*` is not the minimum.
    fn clamp_gaps(&mut self, targets: &[f64]) {
        let least = self.points.values().map(|point| point.score.gap).fold(0.0, f64::min);
        if targets.last().is_some_and(|tightest| least < -(0.1 * tightest).max(1e-13)) {
            let note = format!("it went below F* by a gap of {:.1e}, so F* is too high", -least);
            self.notes.insert(note);
        }
        self.points.values_mut().for_each(|point| point.score.gap = point.score.gap.max(0.0));
    }

    /// Puts the times measured without scoring into the trace, so that curves and tables agree.
    /// The later points of a stepped run move with the last point that was timed so.
    fn retime(&mut self) {
        let is_stepped = self.reached.values().all(|(_, tolerance)| tolerance.is_none());
        let mut shift = 0.0;
        for (order, point) in &mut self.points {
            match self.timings.get(order).map(|timings| median(timings)) {
                Some(seconds) => {
                    (shift, point.spent.seconds) = (seconds - point.spent.seconds, seconds)
                }
                None if is_stepped => point.spent.seconds = (point.spent.seconds + shift).max(0.0),
                None => {}
            }
        }
    }

    fn column<T>(&self, value: impl Fn(&Point) -> Option<T>) -> Vec<T> {
        self.points.values().map(value).collect::<Option<_>>().unwrap_or_default()
    }

    fn trace(&self) -> Trace {
        let names: BTreeSet<_> =
            self.points.values().flat_map(|point| point.figures.keys()).collect();
        let figure =
            |name: &String| self.column(|at| Some(at.figures.get(name).copied().map(rounded)));
        Trace {
            gap: self.column(|point| Some(rounded(point.score.gap))),
            seconds: self.column(|point| Some(rounded(point.spent.seconds))),
            iterations: self.column(|point| point.spent.iterations),
            passes: self.column(|point| point.spent.passes.map(rounded)),
            training_errors: self.column(|point| point.score.errors),
            test_loss: self.column(|point| Some(rounded(point.held_out?.loss))),
            test_accuracy: self.column(|point| Some(rounded(point.held_out?.accuracy))),
            figures: names.into_iter().map(|name| (name.clone(), figure(name))).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_that_ends_at(gap: f64) -> Run {
        let (score, spent) = (Score { gap, errors: None }, Spent::default());
        let mut record = Record::default();
        record.add(Event::Kept(Point {
            order: 1,
            score,
            spent,
            held_out: None,
            figures: BTreeMap::new(),
        }));
        record.finish(&[1e-6], Ending::new(Status::Reached, ""))
    }

    #[test]
    fn a_point_well_below_the_optimum_is_reported_and_rounding_is_not() {
        let (below, level) = (run_that_ends_at(-1e-3), run_that_ends_at(-1e-15));
        assert!(below.message.contains("F* is too high") && level.message.is_empty());
        assert_eq!((below.final_gap, level.final_gap), (Some(0.0), Some(0.0)));
    }
}

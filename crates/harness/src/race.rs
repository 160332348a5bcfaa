//! One run of a solver that takes steps. A *scored* course finds the iteration at which each target
//! is first reached, and then *timed* courses repeat that many iterations without scoring.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use logitlab_core::Step;
use logitlab_results::Status;

use crate::record::{Ending, Event, Spent, Timing};
use crate::score::{Judge, Score};

/// Steps that are scored and kept whatever that costs.
const FIRST_STEPS: u64 = 20;

/// Every step is scored while scoring has taken less than `FREE_SECONDS` and `SCORING_SHARE` times
/// the solver's time. A score is about half a pass, so a step that reads the data always is.
const SCORING_SHARE: f64 = 1.5;
const FREE_SECONDS: f64 = 0.1;

/// A point is kept when the iterations have grown by this share, or the least gap has halved.
const TRACE_GROWTH: f64 = 0.06;

/// How often the scored course shows that it is alive.
const HEARTBEAT_SECONDS: f64 = 0.1;

pub const MISSED_NOTE: &str = "repeats with the same seed missed a target, and do not count";

/// A solver on its way from the starting point.
pub trait Course {
    fn step(&mut self) -> Result<Step, Ending>;
    /// The cost of the steps so far.
    fn spent(&self) -> Spent;
    /// The current point, and the cost of a run that ends with it.
    fn result(&mut self) -> (&[f64], Spent);
    fn figures(&self) -> BTreeMap<String, f64>;
    /// The CPU time so far, where that can be measured.
    fn cpu_seconds(&self) -> Option<f64>;
}

/// A solver that can start afresh any number of times.
pub trait Contender {
    fn start<T>(
        &mut self,
        drive: impl FnOnce(&mut dyn Course) -> Result<T, Ending>,
    ) -> Result<T, Ending>;

    fn peak_memory(&self) -> Option<u64>;
}

/// A target is reached at iteration `hit`, and was not at `miss`, the last one scored before.
#[derive(Debug, Clone, Copy)]
struct Crossing {
    miss: u64,
    hit: u64,
}

struct Race<'r> {
    judge: &'r Judge<'r>,
    report: &'r mut dyn FnMut(Event),
    /// One for each target reached so far.
    crossings: Vec<Crossing>,
    /// The iterations that are in the trace.
    kept: BTreeSet<u64>,
    /// The first iteration that was not scored.
    first_skipped: Option<u64>,
    n_scores: u64,
    scoring_seconds: f64,
    solver_seconds: f64,
}

/// Runs `contender`. `is_monotone` promises that a gap, once reached, is kept.
pub fn run(
    contender: &mut impl Contender,
    is_monotone: bool,
    judge: &Judge<'_>,
    report: &mut dyn FnMut(Event),
) -> Ending {
    let mut race = Race {
        judge,
        report,
        crossings: Vec::new(),
        kept: BTreeSet::new(),
        first_skipped: None,
        n_scores: 0,
        scoring_seconds: 0.0,
        solver_seconds: 0.0,
    };
    (race.report)(Event::Patience(judge.task.patience(judge.task.budget.seconds)));
    let ending = contender.start(|course| race.scored(course)).unwrap_or_else(|ending| ending);
    if matches!(ending.status, Status::Unsupported | Status::Crashed | Status::Timeout) {
        return ending;
    }
    if let Some(bytes) = contender.peak_memory() {
        (race.report)(Event::PeakMemory(bytes));
    }
    let repeated = race.find_firsts(contender, is_monotone).and_then(|()| race.time(contender));
    repeated.err().unwrap_or(ending)
}

impl Race<'_> {
    fn score(&mut self, course: &mut dyn Course) -> Result<(Score, Spent), Ending> {
        let clock = Instant::now();
        let (weights, spent) = course.result();
        let score = self.judge.score(weights)?;
        self.n_scores += 1;
        self.scoring_seconds += clock.elapsed().as_secs_f64();
        Ok((score, spent))
    }

    fn seconds_per_score(&self) -> f64 {
        self.scoring_seconds / self.n_scores as f64
    }

    fn send(&mut self, course: &mut dyn Course, at: u64, scored: (Score, Spent), keep: bool) {
        let mut point = self.judge.point(at, course.result().0, scored.0, scored.1);
        point.figures = course.figures();
        point.figures.retain(|_, value| value.is_finite());
        self.kept.extend(keep.then_some(at));
        (self.report)(if keep { Event::Kept(point) } else { Event::Latest(point) });
    }

    fn scored(&mut self, course: &mut dyn Course) -> Result<Ending, Ending> {
        let task = self.judge.task;
        let (mut step, mut last_scored, mut next_kept) = (Step::Moved, 0, 0);
        let (mut kept_gap, mut heartbeat) = (f64::INFINITY, Instant::now());
        let mut iteration = 0;
        loop {
            self.solver_seconds = course.spent().seconds;
            let ending = match step {
                Step::Stalled => Some(Ending::new(Status::Stalled, "no further step would help")),
                Step::Moved => task.exceeded(&course.spent(), true),
            };
            let is_beat = heartbeat.elapsed().as_secs_f64() >= HEARTBEAT_SECONDS;
            let is_affordable =
                self.scoring_seconds <= FREE_SECONDS + SCORING_SHARE * self.solver_seconds;
            if is_affordable || iteration <= FIRST_STEPS || ending.is_some() {
                let (score, spent) = self.score(course)?;
                let (before, overspent) = (self.crossings.len(), task.exceeded(&spent, false));
                let waiting = task.targets[before..].iter().filter(|_| overspent.is_none());
                let crossing = Crossing { miss: last_scored, hit: iteration };
                self.crossings
                    .extend(waiting.take_while(|&&gap| score.reaches(gap)).map(|_| crossing));
                let keep = iteration >= next_kept
                    || (0.0..0.5 * kept_gap).contains(&score.gap)
                    || ending.is_some()
                    || self.crossings.len() > before;
                if keep {
                    next_kept = iteration + 1 + (TRACE_GROWTH * iteration as f64) as u64;
                    kept_gap = kept_gap.min(score.gap);
                }
                if keep || is_beat {
                    self.send(course, iteration, (score, spent), keep);
                }
                for target in before..self.crossings.len() {
                    (self.report)(Event::Reached { target, order: iteration, tolerance: None });
                }
                if self.crossings.len() == task.targets.len() {
                    return Ok(Ending::new(Status::Reached, ""));
                }
                if let Some(ending) = ending {
                    return Ok(overspent.unwrap_or(ending));
                }
                last_scored = iteration;
            } else {
                self.first_skipped.get_or_insert(iteration);
            }
            if is_beat {
                let remaining = task.budget.seconds - self.solver_seconds;
                let patience = task.patience(remaining) + 4.0 * self.seconds_per_score();
                (self.report)(Event::Patience(patience));
                heartbeat = Instant::now();
            }
            step = course.step()?;
            iteration += 1;
        }
    }

    /// Where steps went unscored, replays the course to find the very first that reaches each
    /// target. Each replay narrows the ranges as far as scoring for the solver's own time can.
    fn find_firsts(
        &mut self,
        contender: &mut impl Contender,
        is_monotone: bool,
    ) -> Result<(), Ending> {
        let last = self.crossings.last().map_or(0, |crossing| crossing.hit);
        let Some(first_skipped) = self.first_skipped.filter(|&first| first < last) else {
            return Ok(());
        };
        let affordable = |race: &Self, seconds: f64| (seconds / race.seconds_per_score()) as u64;
        if !is_monotone {
            // The gap may have dipped under a target and come back, which only a full scan sees.
            if last - first_skipped <= affordable(self, self.judge.task.budget.seconds) {
                self.crossings.iter_mut().for_each(|at| at.miss = at.miss.min(first_skipped - 1));
                return self.replay(contender, u64::MAX);
            }
            let note =
                "its steps were too many to score all, so it may have touched a target earlier";
            (self.report)(Event::Note(note.into()));
        }
        while self.crossings.iter().any(|crossing| crossing.hit > crossing.miss + 1) {
            self.replay(contender, affordable(self, self.solver_seconds + FREE_SECONDS).max(8))?;
        }
        Ok(())
    }

    /// Scores up to `n_scores` evenly spaced steps within each crossing.
    fn replay(&mut self, contender: &mut impl Contender, n_scores: u64) -> Result<(), Ending> {
        let (task, crossings) = (self.judge.task, self.crossings.clone());
        let strides: Vec<u64> =
            crossings.iter().map(|at| (at.hit - at.miss).div_ceil(n_scores)).collect();
        let open = crossings.iter().filter(|crossing| crossing.hit > crossing.miss + 1);
        let end = open.map(|crossing| crossing.hit).max().unwrap_or(0);
        let scoring = (FREE_SECONDS + task.budget.seconds + 8.0 * self.seconds_per_score())
            * crossings.len() as f64;
        (self.report)(Event::Patience(task.patience(2.0 * (task.budget.seconds + scoring))));
        contender.start(|course| {
            for iteration in 1..end {
                if course.step()? == Step::Stalled {
                    // It took another path this time, so what is known is all that can be.
                    self.crossings.iter_mut().for_each(|at| at.miss = at.hit.saturating_sub(1));
                    break;
                }
                let mut known = None;
                for (target, &stride) in strides.iter().enumerate() {
                    let Crossing { miss, hit } = self.crossings[target];
                    if iteration >= hit || iteration < miss + stride {
                        continue;
                    }
                    let scored = known.map_or_else(|| self.score(course), Ok)?;
                    known = Some(scored);
                    if scored.0.reaches(task.targets[target]) {
                        self.crossings[target].hit = iteration;
                        self.send(course, iteration, scored, true);
                        (self.report)(Event::Reached { target, order: iteration, tolerance: None });
                    } else {
                        self.crossings[target].miss = iteration;
                    }
                }
            }
            Ok(())
        })
    }

    /// Times the repeats, as many as fit into the budget's seconds together.
    fn time(&mut self, contender: &mut impl Contender) -> Result<(), Ending> {
        let (task, mut total) = (self.judge.task, 0.0);
        for n_done in 0..task.repeats {
            if self.crossings.is_empty() || !task.has_room_for_repeat(n_done, total) {
                break;
            }
            let scoring = (self.crossings.len() + 4) as f64 * self.seconds_per_score();
            (self.report)(Event::Patience(task.patience(2.0 * (task.budget.seconds + scoring))));
            // Written to before the clock starts, so that their pages are present.
            let mut points = vec![vec![f64::NAN; self.judge.n_parameters()]; self.crossings.len()];
            self.judge.warm_up();
            let timings = contender.start(|course| self.timed(course, &mut points))?;
            total += timings.last().map_or(0.0, |timing| timing.seconds);
            let holds = |(point, &gap): (&Vec<f64>, &f64)| {
                self.judge.score(point).is_ok_and(|score| score.reaches(gap))
            };
            (self.report)(match points.iter().zip(&task.targets).all(holds) {
                true => Event::Timed(timings),
                false => Event::Note(MISSED_NOTE.into()),
            });
        }
        Ok(())
    }

    /// Notes the time at each point of the trace, and copies the point at each target.
    fn timed(
        &self,
        course: &mut dyn Course,
        points: &mut [Vec<f64>],
    ) -> Result<Vec<Timing>, Ending> {
        let last = self.crossings.last().map_or(0, |crossing| crossing.hit);
        let (mut timings, mut iteration) = (Vec::with_capacity(self.kept.len()), 0);
        let mut step = Step::Moved;
        for &order in self.kept.range(..=last) {
            while iteration < order && step == Step::Moved {
                step = course.step()?;
                iteration += 1;
            }
            let mut timing = Timing { order, seconds: course.spent().seconds, cpu_seconds: None };
            for (_, copy) in
                self.crossings.iter().zip(&mut *points).filter(|(at, _)| at.hit == order)
            {
                let is_first = timing.cpu_seconds.is_none();
                let (weights, spent) = course.result();
                copy.clear();
                copy.extend_from_slice(weights);
                if is_first {
                    (timing.seconds, timing.cpu_seconds) = (spent.seconds, course.cpu_seconds());
                }
            }
            timings.push(timing);
        }
        Ok(timings)
    }
}

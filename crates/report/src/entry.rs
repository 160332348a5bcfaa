//! One solver variant on one problem, over its seeds.

use logitlab_results::{Guarantee, Run, Target};

use crate::figure::{Cost, Spread};

/// Times this close are tied even if their ranges are apart: repeats that follow each other
/// share the state of the machine, so their range understates the noise.
const TIE_RATIO: f64 = 1.05;
/// The same where a range rests on fewer than [`ENOUGH_TIMINGS`]. Two runs of one program on a
/// shared machine differ by this much about one time in twenty.
const LOOSE_TIE_RATIO: f64 = 1.25;
const ENOUGH_TIMINGS: usize = 3;
/// Noise only slows a repeat, and one slow repeat would tie a solver with all that are slower. So
/// the slowest fifth is set aside. With five timings each, two equal solvers are then told apart
/// by their ranges with probability 2·(5·4·3·2)/(10·9·8·7) < 5%.
const OUTLIERS_ONE_IN: usize = 5;

/// The runs of one variant on one problem.
pub struct Entry<'r> {
    /// Its place among the report's variants.
    pub variant: usize,
    pub name: String,
    /// The place of the results that it comes from.
    pub source: usize,
    /// One for each seed; never empty.
    pub runs: Vec<&'r Run>,
    /// One for each target of the race.
    pub reaches: Vec<Reach>,
}

impl Entry<'_> {
    /// Whether it is judged by its gap, rather than by its training errors.
    pub fn minimises(&self) -> bool {
        self.runs[0].guarantee != Guarantee::NonMinimising
    }

    /// The tightest target that it reached, and the time to it.
    pub fn furthest(&self) -> Option<(usize, Time)> {
        self.reaches
            .iter()
            .enumerate()
            .rev()
            .find_map(|(target, reach)| Some((target, reach.time?)))
    }

    /// The median over the seeds that have the figure.
    pub fn median(&self, figure: impl Fn(&Run) -> Option<f64>) -> Option<f64> {
        Spread::of(self.runs.iter().filter_map(|run| figure(run))).map(|spread| spread.median)
    }

    /// The median last gap. A seed that ended without one counts as the worst.
    pub fn final_gap(&self) -> Option<f64> {
        self.median(|run| run.final_gap.or(Some(f64::INFINITY)))
    }
}

/// The cost of reaching one target. A seed that missed it counts as infinitely costly, so there
/// is no cost unless more than half of the seeds got there.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reach {
    /// The seeds that got there.
    pub seeds: usize,
    iterations: Option<Spread>,
    passes: Option<Spread>,
    pub time: Option<Time>,
}

impl Reach {
    pub fn new(runs: &[&Run], gap: f64) -> Self {
        let hits: Vec<Option<&Target>> =
            runs.iter().map(|run| run.targets.iter().find(|target| target.gap == gap)).collect();
        let spread = |cost: fn(&Target) -> Option<f64>| {
            Spread::of(hits.iter().map(|hit| hit.and_then(cost).unwrap_or(f64::INFINITY)))
        };
        let time = spread(|target| Some(target.seconds)).map(|mut spread| {
            let repeats = hits.iter().flatten().flat_map(|target| &target.timings);
            let mut timings: Vec<f64> = repeats.copied().collect();
            timings.sort_by(f64::total_cmp);
            spread.low = timings.iter().copied().fold(spread.low, f64::min);
            spread.high = timings.iter().copied().fold(spread.high, f64::max);
            let usual = timings.iter().rev().nth(timings.len() / OUTLIERS_ONE_IN);
            let usual_high = usual.map_or(spread.high, |timing| timing.max(spread.median));
            Time { spread, usual_high, timings: timings.len() }
        });
        Self {
            seeds: hits.iter().flatten().count(),
            iterations: spread(|target| target.iterations.map(|count| count as f64)),
            passes: spread(|target| target.passes),
            time,
        }
    }

    /// `None` if the target was missed, or the solver does not report this cost.
    pub fn cost(&self, cost: Cost) -> Option<Spread> {
        match cost {
            Cost::Iterations => self.iterations,
            Cost::Passes => self.passes,
            Cost::Seconds => self.time.map(|time| time.spread),
        }
    }
}

/// The median over seeds of each seed's median time, and the range of all repeats.
#[derive(Debug, Clone, Copy)]
pub struct Time {
    pub spread: Spread,
    /// The greatest timing that is not among the slowest fifth.
    usual_high: f64,
    timings: usize,
}

impl Time {
    /// Whether the difference is inside the noise.
    pub fn ties(self, other: Self) -> bool {
        let few = self.timings.min(other.timings) < ENOUGH_TIMINGS;
        let ratio = if few { LOOSE_TIE_RATIO } else { TIE_RATIO };
        let (a, b) = (self.spread, other.spread);
        (a.low <= other.usual_high && b.low <= self.usual_high)
            || a.median.max(b.median) <= ratio * a.median.min(b.median)
    }
}

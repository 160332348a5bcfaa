//! The third tier: CPU time for the same work.
//!
//! In each round the base, the new build and a control run one problem at once, on one core. The system
//! then interleaves them every few milliseconds, so all three meet the same changes in the machine's speed.
//! The control is the base again, and shows what noise is left. Rounds go on until a confidence interval of
//! the median ratio settles every solver.

use std::panic::resume_unwind;
use std::thread::{ScopedJoinHandle, scope};

use logitlab_results::{Results, Run, Target};

use crate::answers::counterpart;
use crate::baseline::Key;
use crate::config::Race;
use crate::error::Result;
use crate::finding::{Finding, Outcome, Tier};
use crate::side::Side;

/// The least slowdown that fails. Unrelated changes move code in memory, and its speed mostly by less.
const THRESHOLD: f64 = 1.05;

/// The interval of a slowdown that fails must lie above this.
const SURELY_ABOVE: f64 = 1.025;

/// After so many rounds, the interval leaves out this many ratios at each end. By the sign test, each
/// end then misses the median with a chance under 2%.
const LOOKS: [(usize, usize); 5] = [(6, 0), (12, 2), (18, 4), (27, 7), (39, 12)];

/// The median of some ratios, within its interval.
#[derive(Debug, Clone, Copy)]
struct Interval {
    low: f64,
    median: f64,
    high: f64,
}

impl Interval {
    fn of(ratios: impl Iterator<Item = f64>, n_left_out: usize) -> Self {
        let mut ratios: Vec<f64> = ratios.collect();
        ratios.sort_by(f64::total_cmp);
        let (last, middle) = (ratios.len() - 1, ratios.len() / 2);
        let median = (ratios[last - middle] * ratios[middle]).sqrt();
        Self { low: ratios[n_left_out], median, high: ratios[last - n_left_out] }
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [low, median, high] =
            [self.low, self.median, self.high].map(|ratio| 100.0 * (ratio - 1.0));
        write!(formatter, "{median:+.1}% ({low:+.1} to {high:+.1})")
    }
}

/// One solver on one problem.
struct Case<'r> {
    run: &'r Run,
    gap: f64,
    /// Further passes are the second tier's to judge, and may be blessed.
    allowance: f64,
    /// The times of the base, the control and the new build in each round.
    rounds: Vec<[f64; 3]>,
}

impl<'r> Case<'r> {
    fn new(before: &Results, run: &'r Run) -> Option<Self> {
        let (old, new): (&Target, &Target) =
            counterpart(before, run)?.targets.iter().zip(&run.targets).next_back()?;
        Some(Self {
            run,
            gap: new.gap,
            allowance: (new.passes? / old.passes?).max(1.0),
            rounds: Vec::new(),
        })
    }

    fn seconds(&self, results: &Results) -> f64 {
        let targets = counterpart(results, self.run).into_iter().flat_map(|run| &run.targets);
        let timings =
            targets.filter(|target| target.gap == self.gap).flat_map(|target| &target.cpu_timings);
        timings.clone().sum::<f64>() / timings.count() as f64
    }

    /// `None` while further rounds may tell more.
    fn verdict(&self, n_left_out: usize, is_last: bool) -> Option<Finding> {
        let passed = Finding::passed(Tier::Time, Key::of(self.run));
        if !self.rounds.iter().flatten().all(|seconds| *seconds > 0.0) {
            let text = "some repeats did not reach the gap, so they have no time".into();
            return Some(Finding { outcome: Outcome::Inconclusive, text, ..passed });
        }
        let change =
            |&[base, control, new]: &[f64; 3]| new / (base * control).sqrt() / self.allowance;
        let change = Interval::of(self.rounds.iter().map(change), n_left_out);
        let noise = Interval::of(self.rounds.iter().map(|round| round[1] / round[0]), n_left_out);
        let stands_out = change.median.ln().abs() > 2.0 * noise.median.ln().abs();
        // One look with no ratio to spare may clear a change, but is too little to fail it.
        let outcome = match change {
            Interval { low, median, .. }
                if low > SURELY_ABOVE && median > THRESHOLD && stands_out && n_left_out > 0 =>
            {
                Outcome::Failed
            }
            Interval { high, median, .. }
                if high * SURELY_ABOVE < 1.0 && median * THRESHOLD < 1.0 && stands_out =>
            {
                Outcome::Improved
            }
            Interval { high, .. } if high < THRESHOLD => Outcome::Passed,
            _ if !is_last => return None,
            _ if noise.low * THRESHOLD < 1.0
                || noise.high > THRESHOLD
                || change.median > THRESHOLD =>
            {
                Outcome::Inconclusive
            }
            _ => Outcome::Passed,
        };
        let text = format!("CPU time {change} over {} rounds; control {noise}", self.rounds.len());
        Some(Finding { outcome, ratio: change.median, text, ..passed })
    }
}

/// Calls `run` for all sides at once. On Linux, all that they start shares one core.
fn together<T: Send>(sides: [&Side<'_>; 3], run: impl Fn(&Side<'_>) -> T + Sync) -> [T; 3] {
    let joined = |thread: ScopedJoinHandle<'_, _>| {
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    };
    let on_one_core = || {
        keep_to_this_core();
        scope(|scope| sides.map(|side| scope.spawn(|| run(side))).map(joined))
    };
    scope(|scope| scope.spawn(on_one_core).join()).unwrap_or_else(|panic| resume_unwind(panic))
}

/// Threads and processes inherit this. If it fails, they are only interleaved less well.
fn keep_to_this_core() {
    #[cfg(target_os = "linux")]
    // SAFETY: zeros are a valid set, the core's number is checked against its size, and it outlives the call.
    unsafe {
        let (mut cores, core) = (std::mem::zeroed(), libc::sched_getcpu());
        if (0..libc::CPU_SETSIZE).contains(&core) {
            libc::CPU_SET(core as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
    }
}

/// `sides` are the base, the control and the new build, whose first results are `before` and `after`.
pub fn judge(
    race: &Race,
    sides: [&Side<'_>; 3],
    before: &Results,
    after: &Results,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for problem in &after.problems {
        let runs = after.runs.iter().filter(|run| run.problem == problem.name);
        let mut open: Vec<Case<'_>> = runs.filter_map(|run| Case::new(before, run)).collect();
        for (look, (n_rounds, n_left_out)) in LOOKS.into_iter().enumerate() {
            while open.first().is_some_and(|case| case.rounds.len() < n_rounds) {
                let [base, control, new] =
                    together(sides, |side| side.run_only(race, Some(&problem.name)));
                let results = [base?, control?, new?];
                open.iter_mut().for_each(|case| {
                    case.rounds.push(results.each_ref().map(|own| case.seconds(own)))
                });
            }
            open.retain(|case| {
                case.verdict(n_left_out, look + 1 == LOOKS.len())
                    .map(|finding| findings.push(finding))
                    .is_none()
            });
        }
    }
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict where the new build takes `slowdown` times as long, under noise of this size.
    fn outcome(slowdown: f64, noise: f64, allowance: f64) -> Outcome {
        let jitter = |at: usize| 1.0 + noise * ((at * at) as f64).sin();
        let round = |at: usize| [jitter(3 * at), jitter(3 * at + 1), slowdown * jitter(3 * at + 2)];
        let verdict = |(look, (n_rounds, n_left_out)): (usize, (usize, usize))| {
            let case = Case {
                run: &Run::default(),
                gap: 0.0,
                allowance,
                rounds: (0..n_rounds).map(round).collect(),
            };
            case.verdict(n_left_out, look + 1 == LOOKS.len())
        };
        LOOKS.into_iter().enumerate().find_map(verdict).unwrap().outcome
    }

    #[test]
    fn a_slowdown_fails_unless_it_is_small_or_noise_hides_it_or_it_is_further_work() {
        assert_eq!([outcome(1.15, 0.03, 1.0), outcome(1.07, 0.01, 1.0)], [Outcome::Failed; 2]);
        assert_eq!(
            [outcome(1.0, 0.03, 1.0), outcome(1.03, 0.01, 1.0), outcome(1.3, 0.01, 1.3)],
            [Outcome::Passed; 3]
        );
        assert_eq!(outcome(0.8, 0.03, 1.0), Outcome::Improved);
        assert_eq!(outcome(1.04, 0.5, 1.0), Outcome::Inconclusive);
    }
}

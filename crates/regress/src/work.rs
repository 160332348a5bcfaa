//! The second tier: iterations and passes to each gap, which no noise touches.

use logitlab_results::{Results, Run, Status};

use crate::baseline::{Baseline, Count, Key};
use crate::finding::{Finding, Outcome, Tier};

/// A count has changed if it differs by more than this share, and by at least [`LEAST_CHANGE`]. The order of
/// a sum, which differs between instruction sets, can move it by less.
const TOLERANCE: f64 = 0.05;
const LEAST_CHANGE: f64 = 2.0;

fn exceeds(count: f64, other: f64) -> bool {
    count > (1.0 + TOLERANCE) * other && count - other >= LEAST_CHANGE - 1e-9
}

/// Holds each run to the baseline or, if it is not there, to the base.
pub fn judge<'r>(
    baseline: Option<&Baseline>,
    base: &Baseline,
    new: &Baseline,
    results: impl Iterator<Item = &'r Results>,
) -> Vec<Finding> {
    let judge = |run: &Run| {
        let key = Key::of(run);
        let other_seed =
            Key { seed: key.seed.xor(Some(0)).filter(|&seed| seed == 0), ..key.clone() };
        let against = |counts: &Baseline| {
            let old = counts.0.get(&key).or(counts.0.get(&other_seed))?;
            Some(compare(old, &new.0[&key], run))
        };
        match (baseline.and_then(against), against(base)) {
            (Some(blessed), Some(worse))
                if blessed.outcome != Outcome::Failed && worse.outcome == Outcome::Failed =>
            {
                Some(Finding { outcome: Outcome::Blessed, ..worse })
            }
            (blessed, against_base) => blessed.or(against_base),
        }
    };
    results.flat_map(|results| &results.runs).filter_map(judge).collect()
}

/// The gravest change at any gap.
fn compare(old: &[Count], new: &[Count], run: &Run) -> Finding {
    let passed = Finding::passed(Tier::Work, Key::of(run));
    let mut changes = Vec::new();
    for old in old {
        let reached = new.iter().find(|new| new.gap == old.gap);
        if reached.is_none() && run.status != Status::Budget {
            let text =
                format!("it reached {old}, and now does not, with the status {}", run.status);
            return Finding { outcome: Outcome::Failed, ratio: f64::INFINITY, text, ..passed };
        }
        // Where the budget ran out first, the counts are at least those spent.
        let (last_iteration, last_passes) = (run.trace.iterations.last(), run.trace.passes.last());
        let iterations = reached.map_or(last_iteration.copied().unwrap_or(0), |new| new.iterations);
        let passes =
            reached.map_or(last_passes.map_or(0.0, |passes| passes.floor()), |new| new.passes);
        for (unit, old_count, count) in [
            ("iterations", old.iterations as f64, iterations as f64),
            ("passes", old.passes, passes),
        ] {
            let outcome = match reached {
                _ if exceeds(count, old_count) => Outcome::Failed,
                Some(_) if exceeds(old_count, count) => Outcome::Improved,
                _ => continue,
            };
            let (over, ratio) =
                (if reached.is_some() { "" } else { "over " }, count.max(0.1) / old_count.max(0.1));
            let text = format!(
                "{over}{count} {unit} to a gap of {:e}, for {old_count} ({:+.0}%)",
                old.gap,
                100.0 * (ratio - 1.0)
            );
            changes.push(Finding { outcome, ratio, text, ..passed.clone() });
        }
    }
    let order = |a: &Finding, b: &Finding| {
        a.outcome.cmp(&b.outcome).then(b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs()))
    };
    changes.into_iter().min_by(order).unwrap_or(passed)
}

#[cfg(test)]
mod tests {
    use logitlab_results::Trace;

    use super::*;

    fn counts(iterations: u64) -> [Count; 1] {
        [Count { gap: 1e-6, iterations, passes: 1.0 }]
    }

    #[test]
    fn a_count_fails_if_it_is_both_five_percent_and_two_worse() {
        let outcome = |old, new| compare(&counts(old), &counts(new), &Run::default()).outcome;
        assert_eq!([outcome(5, 6), outcome(100, 105), outcome(100, 96)], [Outcome::Passed; 3]);
        assert_eq!([outcome(5, 7), outcome(100, 106), outcome(0, 2)], [Outcome::Failed; 3]);
        assert_eq!(outcome(100, 90), Outcome::Improved);
    }

    #[test]
    fn a_gap_that_is_missed_counts_as_the_work_spent() {
        let outcome = |old, status| {
            let trace = Trace { iterations: vec![100], ..Trace::default() };
            compare(&counts(old), &[], &Run { status, trace, ..Run::default() }).outcome
        };
        assert_eq!(outcome(99, Status::Budget), Outcome::Passed);
        assert_eq!(
            [outcome(90, Status::Budget), outcome(99, Status::Stalled)],
            [Outcome::Failed; 2]
        );
    }
}

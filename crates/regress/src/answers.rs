//! The first tier: each optimum stays where it was, and each solver still gets there.

use logitlab_results::{Problem, Results, Run, Status};

use crate::baseline::Key;
use crate::finding::{Finding, Outcome, Tier};

/// Two optima may differ by their proven bounds, and by this share of `F(0)` for rounding.
const ROUNDING: f64 = 1e-11;

/// A run that spends this many times the base's iterations without reaching a gap has lost it. Less could be
/// the order of a sum, on an ill-conditioned problem.
const PATIENCE: u64 = 2;

pub fn judge(before: &Results, after: &Results) -> Vec<Finding> {
    let finding = |key: Key, fault: Option<String>| match fault {
        Some(text) => {
            Finding { outcome: Outcome::Failed, text, ..Finding::passed(Tier::Answers, key) }
        }
        None => Finding::passed(Tier::Answers, key),
    };
    let optima = after.problems.iter().filter_map(|new| {
        let old = before
            .problems
            .iter()
            .find(|old| old.name == new.name && old.data.sha256 == new.data.sha256)?;
        let key = Key { problem: new.name.clone(), solver: "the optimum".into(), seed: None };
        Some(finding(key, moved_optimum(old, new)))
    });
    let runs = after
        .runs
        .iter()
        .filter_map(|new| Some(finding(Key::of(new), lost(counterpart(before, new)?, new))));
    optima.chain(runs).collect()
}

/// The same run among other results. A solver may have begun or ceased to use its seed.
pub fn counterpart<'r>(results: &'r Results, run: &Run) -> Option<&'r Run> {
    let name = |run: &'_ Run| (run.problem.clone(), run.solver.clone(), run.seed.unwrap_or(0));
    results.runs.iter().find(|other| name(other) == name(run))
}

fn moved_optimum(old: &Problem, new: &Problem) -> Option<String> {
    let kind = |problem: &Problem| format!("{:?}", problem.optimum_kind).to_lowercase();
    match (old.optimum_bound, new.optimum_bound) {
        (Some(a), Some(b)) => ((new.optimum - old.optimum).abs()
            > a + b + ROUNDING * old.objective_at_zero)
            .then(|| format!("F* is {:.12}, and was {:.12}", new.optimum, old.optimum)),
        _ => (new.optimum_bound.is_none() && new.optimum_kind != old.optimum_kind)
            .then(|| format!("F* is {}, and was {}", kind(new), kind(old))),
    }
}

fn lost(old: &Run, new: &Run) -> Option<String> {
    let has_run =
        |run: &Run| matches!(run.status, Status::Reached | Status::Budget | Status::Stalled);
    let ending = format!("{}, and was {}", new.status, old.status);
    if !has_run(new) {
        let is_new = has_run(old) || old.status == Status::Unsupported && new.status != old.status;
        return is_new.then(|| format!("the status is {ending}: {}", new.message));
    }
    let target = old.targets.get(new.targets.len())?;
    let spent = new.trace.iterations.last().copied().unwrap_or(0);
    let gap = new.final_gap.map_or(String::new(), |gap| format!("; it ends at {gap:.1e}"));
    (new.status == Status::Stalled || spent >= PATIENCE * target.iterations?).then(|| {
        format!(
            "it no longer reaches a gap of {:e}{gap}, with the status {}",
            target.gap, new.status
        )
    })
}

#[cfg(test)]
mod tests {
    use logitlab_results::{OptimumKind, Target, Trace};

    use super::*;

    fn run(status: Status, reached: &[u64], spent: u64) -> Run {
        let targets = reached
            .iter()
            .map(|&at| Target { iterations: Some(at), ..Target::default() })
            .collect();
        Run {
            status,
            targets,
            trace: Trace { iterations: vec![spent], ..Trace::default() },
            ..Run::default()
        }
    }

    #[test]
    fn a_status_or_a_gap_is_lost_but_not_at_the_edge_of_the_budget() {
        let good = run(Status::Reached, &[2, 60], 60);
        assert!(lost(&good, &run(Status::Reached, &[9, 99], 99)).is_none());
        assert!(lost(&good, &run(Status::Budget, &[2], 100)).is_none());
        assert!(lost(&good, &run(Status::Budget, &[2], 120)).is_some());
        assert!(lost(&good, &run(Status::Stalled, &[2], 5)).is_some());
        for status in [Status::Diverged, Status::Crashed, Status::Timeout, Status::Unsupported] {
            assert!(lost(&good, &run(status, &[2, 60], 60)).is_some());
            assert!(lost(&run(status, &[], 0), &run(status, &[], 0)).is_none());
        }
        assert!(lost(&run(Status::Unsupported, &[], 0), &run(Status::Crashed, &[], 0)).is_some());
    }

    #[test]
    fn an_optimum_may_move_by_its_bounds_alone() {
        let at = |optimum| Problem { optimum, optimum_bound: Some(1e-9), ..Problem::default() };
        assert!(moved_optimum(&at(0.5), &at(0.5 + 1e-9)).is_none());
        assert!(moved_optimum(&at(0.5), &at(0.5 - 1e-8)).is_some());
        let unproven =
            Problem { optimum_bound: None, optimum_kind: OptimumKind::Uncertified, ..at(0.5) };
        assert_eq!(
            moved_optimum(&at(0.5), &unproven).unwrap(),
            "F* is uncertified, and was certified"
        );
        assert!(moved_optimum(&unproven, &at(0.5)).is_none());
    }
}

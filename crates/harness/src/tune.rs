//! Which settings a search tries, and which trial wins.

use logitlab_results::{Run, Setting, Settings, Status, Trial};

use crate::config::{Axis, Place, combinations};

/// The seed of every trial. Reported runs count from 0, and stay far below it.
pub const SEED: u64 = 1 << 31;

/// Up to `n_trials` distinct settings. Lists that give no more are tried in full. Otherwise the
/// trials form a Latin hypercube: each axis is covered evenly from end to end, in its own order.
pub fn candidates(
    axes: &[(String, Axis, Place)],
    integers: &[String],
    n_trials: u32,
) -> Vec<Settings> {
    let n_trials = n_trials as usize;
    let listed = |(name, axis, _): &(String, Axis, Place)| match axis {
        Axis::Values(values) => {
            Some(values.iter().map(|value| (name.clone(), value.clone())).collect())
        }
        Axis::Range { .. } => None,
    };
    let lists: Option<Vec<Vec<_>>> = axes.iter().map(listed).collect();
    let grid = lists.and_then(|lists| combinations(&lists, &Place::default()).ok());
    if let Some(grid) = grid.filter(|grid| grid.len() <= n_trials) {
        return grid.into_iter().map(Settings::from_iter).collect();
    }
    let mut trials = vec![Settings::new(); n_trials];
    for (dimension, (name, axis, _)) in axes.iter().enumerate() {
        // Multiples of an irrational number spread evenly, and sorting by them gives such an order.
        let stride = if dimension == 0 { 0.0 } else { ((dimension * dimension + 1) as f64).sqrt() };
        let mut order: Vec<usize> = (0..n_trials).collect();
        order.sort_by(|&a, &b| (a as f64 * stride).fract().total_cmp(&(b as f64 * stride).fract()));
        for (rank, trial) in order.into_iter().enumerate() {
            let value = match axis {
                Axis::Values(values) => {
                    values[(2 * rank + 1) * values.len() / (2 * n_trials)].clone()
                }
                &Axis::Range { from, to } => {
                    let share =
                        if n_trials == 1 { 0.5 } else { rank as f64 / (n_trials - 1) as f64 };
                    between(from, to, share, integers.contains(name))
                }
            };
            trials[trial].insert(name.clone(), value);
        }
    }
    let is_new = |at: &usize| !trials[..*at].contains(&trials[*at]);
    (0..n_trials).filter(is_new).map(|at| trials[at].clone()).collect()
}

fn between(from: f64, to: f64, share: f64, is_integer: bool) -> Setting {
    let value =
        if from > 0.0 { from * (to / from).powf(share) } else { from + (to - from) * share };
    // Three digits, so that the chosen value can be copied into a config.
    let short = format!("{value:.2e}").parse().unwrap_or(value).clamp(from, to);
    if is_integer { Setting::Integer(value.round() as i64) } else { Setting::Real(short) }
}

pub fn trial(settings: &Settings, run: &Run) -> Trial {
    let last = run.targets.last().filter(|_| run.status == Status::Reached);
    Trial {
        settings: settings.clone(),
        status: run.status,
        final_gap: run.final_gap,
        seconds: last.map(|target| target.seconds),
    }
}

/// Less is better: the time to the tightest target, else how close a sound run came.
pub fn rank(run: &Run) -> (u8, f64) {
    let distance = run.final_training_errors.map(|errors| errors as f64).or(run.final_gap);
    match (run.status, run.targets.last()) {
        (Status::Reached, Some(target)) => (0, target.seconds),
        (Status::Budget | Status::Stalled, _) => (1, distance.unwrap_or(f64::MAX)),
        _ => (2, distance.unwrap_or(f64::MAX)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(name: &str, from: f64, to: f64) -> (String, Axis, Place) {
        (name.into(), Axis::Range { from, to }, Place::default())
    }

    #[test]
    fn each_axis_is_covered_from_end_to_end_in_its_own_order() {
        let trials =
            candidates(&[range("rate", 1e-3, 10.0), range("size", 1.0, 16.0)], &["size".into()], 5);
        let column =
            |name: &str| trials.iter().map(|at| at[name].as_number().unwrap()).collect::<Vec<_>>();
        assert_eq!(column("rate"), [1e-3, 1e-2, 0.1, 1.0, 10.0]);
        let mut sizes = column("size");
        assert!(!sizes.is_sorted());
        sizes.sort_by(f64::total_cmp);
        assert_eq!(sizes, [1.0, 2.0, 4.0, 8.0, 16.0]);
    }

    #[test]
    fn a_long_list_gets_no_more_trials_than_a_short_one_may() {
        let list = |n| {
            ("size".into(), Axis::Values((0..n).map(Setting::Integer).collect()), Place::default())
        };
        assert_eq!(candidates(&[list(3)], &[], 8).len(), 3);
        assert_eq!(candidates(&[list(100)], &[], 8).len(), 8);
    }
}

//! A command that solves to a tolerance of its own kind. For each target, the loosest tolerance
//! that reaches it is found on a ladder of half decades, and that solve is repeated.

use std::collections::BTreeMap;

use logitlab_results::Status;
use serde_json::json;

use super::Session;
use crate::race::{Contender, Course};
use crate::record::{Ending, Event, Timing};
use crate::score::Score;

/// Rung `k` is the tolerance `10^(−k/2)`, from 1 to 10⁻¹⁶.
const LAST_RUNG: u64 = 32;

/// The longest move on the ladder, because a solve that is far too tight is dear.
const LONGEST_MOVE: f64 = 4.0;

/// From this rung on, a tighter tolerance that gains nothing shows that the command is at its limit.
const PLATEAU_RUNG: u64 = 18;

/// Solves past the budget after which the search gives up.
const MOST_OVERRUNS: usize = 2;

fn tolerance(rung: u64) -> f64 {
    let digits = if rung.is_multiple_of(2) { "1" } else { "0.31622776601683794" };
    format!("{digits}e-{}", rung / 2).parse().unwrap_or(1.0)
}

/// The gap that each rung tried gave, or `None` where the solve passed the budget.
#[derive(Default)]
struct Ladder(BTreeMap<u64, Option<f64>>);

#[derive(Debug, PartialEq)]
enum Verdict {
    Try(u64),
    Reached(u64),
    TooDear,
    AtItsLimit,
}

impl Ladder {
    /// What to do next for `target`, taking it that tighter solves are better and dearer.
    fn verdict(&self, target: f64, first: u64) -> Verdict {
        let rungs = || self.0.iter().map(|(&rung, &gap)| (rung, gap));
        let high = rungs().find(|(_, gap)| gap.is_none_or(|gap| gap <= target));
        let mut misses = rungs()
            .filter_map(|(rung, gap)| Some((rung, gap?)))
            .filter(|&(rung, _)| high.is_none_or(|high| rung < high.0))
            .rev();
        // The gap goes as the square of a gradient's norm: a decade for each rung.
        let decades = |from: f64, to: f64| (from.max(1e-18) / to.max(1e-18)).log10();
        let moved = |decades: f64| decades.clamp(1.0, LONGEST_MOVE) as u64;
        let n_overruns = self.0.values().filter(|gap| gap.is_none()).count();
        let low = misses.next();
        match (low, high) {
            (None, None) => Verdict::Try(first),
            (_, Some((rung, gap))) if rung == low.map_or(0, |low| low.0 + 1) => {
                gap.map_or(Verdict::TooDear, |_| Verdict::Reached(rung))
            }
            (_, Some((_, None))) if n_overruns >= MOST_OVERRUNS => Verdict::TooDear,
            (None, Some((rung, gap))) => {
                Verdict::Try(rung.saturating_sub(moved(decades(target, gap.unwrap_or(0.0)))))
            }
            (Some((low, miss)), Some((high, gap))) => {
                let share = gap.map_or(0.5, |gap| decades(miss, target) / decades(miss, gap));
                let rung = low + (share * (high - low) as f64).ceil() as u64;
                Verdict::Try(rung.clamp(low + 1, high - 1))
            }
            (Some((rung, gap)), None) => {
                let earlier = misses.find(|earlier| earlier.0 + 4 <= rung);
                let is_flat =
                    earlier.is_some_and(|(at, old)| at >= PLATEAU_RUNG && gap > 0.99 * old);
                match rung == LAST_RUNG || is_flat {
                    true => Verdict::AtItsLimit,
                    false => {
                        Verdict::Try((rung + moved(decades(gap, target).ceil())).min(LAST_RUNG))
                    }
                }
            }
        }
    }
}

pub fn run(session: &mut Session<'_>, report: &mut dyn FnMut(Event)) -> Ending {
    search(session, report).unwrap_or_else(|ending| ending)
}

fn solve(session: &mut Session<'_>, rung: u64) -> Result<Score, Ending> {
    if session.process.is_none() {
        session.open()?;
    }
    session.solve(&json!({ "tolerance": tolerance(rung) }), session.judge.task.budget.seconds)?;
    session.judge.score(&session.weights)
}

fn timed(order: u64, seconds: f64) -> Event {
    Event::Timed(vec![Timing { order, seconds, cpu_seconds: None }])
}

fn search(session: &mut Session<'_>, report: &mut dyn FnMut(Event)) -> Result<Ending, Ending> {
    let (judge, task) = (session.judge, session.judge.task);
    let first = ((-2.0 * session.program.first_tolerance.log10()).round() as u64).min(LAST_RUNG);
    let (mut ladder, mut times) = (Ladder::default(), BTreeMap::new());
    let (mut ending, mut overrun) = (Ending::new(Status::Reached, ""), None);
    let mut winners = Vec::new();
    while let Some(&gap) = task.targets.get(winners.len()) {
        let rung = match ladder.verdict(gap, first) {
            Verdict::Try(rung) => rung,
            Verdict::Reached(order) => {
                let (target, tolerance) = (winners.len(), Some(tolerance(order)));
                report(Event::Reached { target, order, tolerance });
                winners.push((order, gap));
                continue;
            }
            verdict => {
                let overrun = overrun.filter(|_| verdict == Verdict::TooDear);
                ending = overrun
                    .unwrap_or(Ending::new(Status::Stalled, "no tolerance takes it further"));
                break;
            }
        };
        let outcome = match solve(session, rung) {
            Err(ending) if ending.status != Status::Timeout => return Err(ending),
            Err(timeout) => Err(timeout),
            Ok(score) => {
                let mut point = judge.point(rung, &session.weights, score, session.spent);
                point.figures = session.figures();
                point.figures.insert("tolerance".into(), tolerance(rung));
                report(Event::Kept(point));
                report(timed(rung, session.spent.seconds));
                session
                    .peak_memory()
                    .into_iter()
                    .for_each(|bytes| report(Event::PeakMemory(bytes)));
                times.insert(rung, session.spent.seconds);
                task.exceeded(&session.spent, false).map_or(Ok(score.gap), Err)
            }
        };
        ladder.0.insert(rung, outcome.as_ref().ok().copied());
        overrun = outcome.err().or(overrun);
    }
    // Of the targets that share a rung, a repeat must reach the tightest.
    for (rung, gap) in winners.into_iter().collect::<BTreeMap<_, _>>() {
        let mut total = times[&rung];
        for n_done in 1..task.repeats {
            if !task.has_room_for_repeat(n_done, total) {
                break;
            }
            report(match solve(session, rung)?.reaches(gap) {
                true => timed(rung, session.spent.seconds),
                false => Event::Note(crate::race::MISSED_NOTE.into()),
            });
            total += session.spent.seconds;
        }
    }
    Ok(ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a command whose gap at each rung is `gap(rung)`, and the solves it took.
    fn climb(first: u64, gap: impl Fn(u64) -> Option<f64>) -> (Verdict, usize) {
        let mut ladder = Ladder::default();
        loop {
            match ladder.verdict(1e-6, first) {
                Verdict::Try(rung) => assert!(ladder.0.insert(rung, gap(rung)).is_none()),
                verdict => return (verdict, ladder.0.len()),
            }
        }
    }

    #[test]
    fn finds_the_loosest_rung_from_any_start() {
        for power in [0.5, 1.0, 2.0, 4.0] {
            let gap = |rung| 0.9 * tolerance(rung).powf(power);
            let loosest = (0..).find(|&rung| gap(rung) <= 1e-6).unwrap();
            for first in 0..=LAST_RUNG {
                assert_eq!(climb(first, |rung| Some(gap(rung))).0, Verdict::Reached(loosest));
            }
            assert_eq!(climb(loosest, |rung| Some(gap(rung))).1, 2);
        }
    }

    #[test]
    fn gives_up_on_another_objective_and_on_solves_past_the_budget() {
        assert_eq!(climb(4, |_| Some(1e-3)).0, Verdict::AtItsLimit);
        assert_eq!(climb(12, |_| None), (Verdict::TooDear, MOST_OVERRUNS));
        let dear_when_tight = |rung| (rung < 8).then(|| 0.9 * tolerance(rung).powi(2));
        assert_eq!(climb(8, dear_when_tight).0, Verdict::Reached(6));
    }
}

//! The section of one problem: what it is, the answer in words, and why runs ended.

use logitlab_results::{Model, OptimumKind, Problem, Run, Source, Status};

use super::{curves, tables};
use crate::document::Section;
use crate::entry::{Entry, Reach};
use crate::figure::Cost;
use crate::race::{Field, Race, grouped};
use crate::text::{self, counted, duration, list, number, scientific};

pub fn section(field: &Field, race: &Race, max_points: usize) -> Section {
    let sentences = [fastest(race), stragglers(race), classifiers(race)];
    Section {
        title: race.title.clone(),
        facts: facts(race.problem),
        warnings: warnings(field, race),
        answer: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        tables: [tables::gaps(race), tables::training_errors(race)].into_iter().flatten().collect(),
        remarks: remarks(race),
        figure: curves::figure(race, max_points),
        ..Section::default()
    }
}

/// The solvers that reached a target at the least cost, and that cost.
pub fn cheapest<'a>(race: &'a Race, target: usize, cost: Cost) -> Option<(Vec<&'a str>, f64)> {
    let costs = race
        .ranked
        .iter()
        .filter_map(|entry| Some((entry.name.as_str(), entry.reaches[target].cost(cost)?.median)));
    let least = costs.clone().map(|named| named.1).reduce(f64::min)?;
    Some((costs.filter(|named| named.1 == least).map(|named| named.0).collect(), least))
}

fn facts(problem: &Problem) -> String {
    let model = match problem.model {
        Model::Logistic => "Logistic regression".into(),
        Model::Softmax => format!("Softmax regression over {} classes", problem.n_classes),
        Model::Pairs => format!("Maximum entropy over {} labels", problem.n_classes),
        Model::Grouped => "Maximum entropy over groups of candidates".into(),
    };
    let penalties = [("L2", problem.l2), ("L1", problem.l1)].into_iter();
    let penalties = penalties.filter(|penalty| penalty.1 != 0.0);
    let penalty = list(penalties.map(|(name, strength)| format!("{name} = {}", number(strength))));
    let optimum = match (problem.optimum_kind, problem.optimum_bound) {
        // A smaller bound is below the rounding of F itself.
        (OptimumKind::Certified, Some(bound)) if bound > f64::EPSILON * problem.optimum => {
            format!("F* = {:.10}, certified to {}", problem.optimum, scientific(bound))
        }
        (OptimumKind::Certified, _) => format!("F* = {:.10}, certified", problem.optimum),
        _ => format!("Least F found: {:.10}", problem.optimum),
    };
    format!(
        "{model}: {}, {} ({}{}), {}, {}. {optimum}.",
        counted(problem.n_events as f64, "event"),
        counted(problem.n_features as f64, "feature"),
        if problem.sparse { "sparse" } else { "dense" },
        if problem.standardize { ", standardised" } else { "" },
        counted(problem.n_parameters as f64, "parameter"),
        if penalty.is_empty() { "no penalty" } else { &penalty },
    )
}

fn warnings(field: &Field, race: &Race) -> Vec<String> {
    let mut warnings = Vec::new();
    let sources = || race.sources.iter().map(|&source| field.sources[source]);
    let mut warn = |applies: bool, warning: &str| warnings.extend(applies.then(|| warning.into()));
    warn(
        race.problem.optimum_kind == OptimumKind::Separated,
        "The data are separated and there is no penalty, so F has no minimiser: the weights grow \
         without bound. Gaps are measured from the least value found.",
    );
    warn(
        race.problem.optimum_kind == OptimumKind::Uncertified,
        "The optimum could not be certified. Gaps are measured from the least value found, and \
         the true gaps may be larger.",
    );
    warn(
        sources().any(|results| results.targets != race.targets),
        "The merged results had different targets. The table has those that they share; a status \
         refers to the run's own targets.",
    );
    warn(
        sources().any(|results| results.budget != field.sources[race.sources[0]].budget),
        "The merged results had different budgets.",
    );
    warnings
}

fn fastest(race: &Race) -> Option<String> {
    let closest = race.ranked.first()?;
    let Some(target) = race.decisive_target() else {
        let missed = format!("No solver reached a gap of {}", scientific(race.targets[0]));
        return Some(match closest.final_gap() {
            Some(gap) => {
                format!("{missed}; {} ended closest, at {}.", closest.name, scientific(gap))
            }
            None => missed + ".",
        });
    };
    let mut words = match race.targets.get(target + 1) {
        Some(&missed) => format!("No solver reached a gap of {}. ", scientific(missed)),
        None => String::new(),
    };
    let (order, gap) = (race.order(target), scientific(race.targets[target]));
    let (leader, time) = order[0][0];
    let (names, seconds) = (list(order[0].iter().map(|tied| &tied.0.name)), time.spread.median);
    words += &match (order[0].as_slice(), order.len()) {
        ([_], 1) => format!("{names} reached a gap of {gap} in {}", spent(leader, target)),
        ([_], _) => format!("{names} was fastest to a gap of {gap}, in {}", spent(leader, target)),
        (tied, _) => format!(
            "{names} tied as fastest to a gap of {gap}, in {} to {}",
            duration(seconds),
            duration(tied[tied.len() - 1].1.spread.median),
        ),
    };
    if let Some((next, time)) = order.get(1).map(|group| group[0]).filter(|_| seconds > 0.0) {
        let ratio = number(time.spread.median / seconds);
        words += &format!("; {} took {ratio} times as long", next.name);
    }
    words += ".";
    if let Some((names, count)) = cheapest(race, target, Cost::Iterations)
        && (order.len() > 1 || order[0].len() > 1)
    {
        words += &format!(" {} needed the fewest iterations, {}.", list(names), number(count));
    }
    Some(words)
}

/// As in "1.2 ms (6 iterations, 12 passes)".
fn spent(entry: &Entry, target: usize) -> String {
    let median = |cost| entry.reaches[target].cost(cost).map(|spread| spread.median);
    let work = [(Cost::Iterations, "iteration"), (Cost::Passes, "pass")].into_iter();
    let work: Vec<_> = work.filter_map(|(cost, noun)| Some(counted(median(cost)?, noun))).collect();
    let time = median(Cost::Seconds).map(duration).unwrap_or_default();
    if work.is_empty() { time } else { format!("{time} ({})", work.join(", ")) }
}

/// Who missed the deciding target, by the status of their first seed that fell short.
fn stragglers(race: &Race) -> Option<String> {
    let target = race.decisive_target()?;
    let missed = race.ranked.iter().filter(|entry| entry.reaches[target].time.is_none());
    let status = |entry: &&Entry| {
        entry.runs.iter().map(|run| run.status).find(|&status| status != Status::Reached)
    };
    let clause = |entries: &Vec<&Entry>| {
        let verb = match status(&entries[0]) {
            Some(Status::Budget) => "ran out of budget",
            Some(Status::Stalled) => "stalled",
            Some(Status::Diverged) => "diverged",
            Some(Status::Crashed) => "crashed",
            Some(Status::Timeout) => "timed out",
            Some(Status::Unsupported) => "did not take the problem",
            Some(Status::Reached) | None => "did not get there",
        };
        format!("{} {verb}", list(entries.iter().map(|entry| &entry.name)))
    };
    let groups = grouped(missed, |entry| status(entry).map(|status| status as u8));
    let clauses: Vec<String> = groups.iter().map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join("; ") + ".")
}

fn classifiers(race: &Race) -> Option<String> {
    if let Some(entry) = race.classifiers.iter().find(|entry| entry.furthest().is_some()) {
        return Some(format!(
            "{} reached zero training errors in {}.",
            entry.name,
            spent(entry, 0)
        ));
    }
    let errors = race.classifiers.iter().filter_map(|e| Some((e, tables::final_errors(e)?)));
    let (entry, errors) = errors.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!("{} ended with {}.", entry.name, counted(errors, "training error")))
}

/// The status and reason of every run that fell short, and how entries were tuned or timed.
fn remarks(race: &Race) -> Vec<String> {
    let mut remarks = race.problem.notes.clone();
    let mut reasons = Vec::new();
    for entry in race.entries() {
        let short = entry.runs.iter().filter(|run| run.status != Status::Reached);
        for runs in grouped(short, |run| (run.status as u8, &run.message)) {
            let seeds: Vec<_> = runs.iter().filter_map(|run| Some(run.seed?.to_string())).collect();
            let name = match seeds.len() {
                count if count == 0 || runs.len() == entry.runs.len() => entry.name.clone(),
                1 => format!("{} (seed {})", entry.name, seeds[0]),
                _ => format!("{} (seeds {})", entry.name, seeds.join(", ")),
            };
            reasons.push(match runs[0].message.as_str() {
                "" => (name, runs[0].status.to_string()),
                message => (name, format!("{}, {message}", runs[0].status)),
            });
        }
        let is_late = |(&gap, reach): (&f64, &Reach)| {
            let passed = |run: &&Run| {
                run.status == Status::Budget && run.final_gap.is_some_and(|last| last <= gap)
            };
            reach.seeds == 0 && entry.runs.iter().any(passed)
        };
        if entry.minimises() && race.targets.iter().zip(&entry.reaches).any(is_late) {
            let how = "its last point met a target, but past the budget, which does not count";
            reasons.push((entry.name.clone(), how.into()));
        }
        if let Some(tuning) = &entry.runs[0].tuning {
            let chosen = tuning.chosen.iter().map(|(name, value)| format!("{name}={value}"));
            let how = format!(
                "tuned to {} in {} of at most {} trials of {} each",
                chosen.collect::<Vec<_>>().join(", "),
                tuning.trials.len(),
                tuning.max_trials,
                text::duration(tuning.seconds_per_trial),
            );
            reasons.push((entry.name.clone(), how));
        }
        if entry.runs[0].source == Source::Command && entry.furthest().is_some() {
            let how = "another program, which reports its own times and counts";
            reasons.push((entry.name.clone(), how.into()));
        }
    }
    for same in grouped(&reasons, |reason| &reason.1) {
        let names: Vec<&str> = same.iter().map(|reason| reason.0.as_str()).collect();
        remarks.push(format!("{}: {}", names.join(", "), same[0].1));
    }
    remarks
}

//! The tables of one problem.

use std::collections::HashSet;

use crate::document::{Cell, Heading, Table};
use crate::entry::Entry;
use crate::figure::{Cost, Spread};
use crate::race::{Race, grouped, tied_groups};
use crate::text::{duration, number, scientific, time_unit};

/// The cost of each target for the solvers that minimise, best first.
pub fn gaps(race: &Race) -> Option<Table> {
    let entries = Some(&race.ranked).filter(|entries| !entries.is_empty())?;
    let mut table = Table { headings: vec![], rows: entries.iter().map(|_| vec![]).collect() };
    let mut ranks = ranks(entries).into_iter();
    add(&mut table, entries, Heading::number("", "#"), |_| Cell::optional(ranks.next()));
    add_names(&mut table, entries);
    for (target, &gap) in race.targets.iter().enumerate() {
        let group = format!("Gap {}", scientific(gap));
        let leaders = race.order(target).into_iter().next().unwrap_or_default();
        let leaders = leaders.iter().map(|tied| tied.0.variant).collect();
        let is_decisive = race.decisive_target() == Some(target);
        add_costs(&mut table, entries, target, &group, &leaders, is_decisive);
    }
    add(&mut table, entries, Heading::number("", "Last gap"), |entry| {
        Cell::optional(entry.final_gap().map(scientific))
    });
    add_ending(&mut table, entries);
    Some(table)
}

/// The solvers that do not minimise `F`, by their training errors.
pub fn training_errors(race: &Race) -> Option<Table> {
    let entries = Some(&race.classifiers).filter(|entries| !entries.is_empty())?;
    let mut table = Table { headings: vec![], rows: entries.iter().map(|_| vec![]).collect() };
    add_names(&mut table, entries);
    add_costs(&mut table, entries, 0, "Zero errors", &HashSet::new(), true);
    add(&mut table, entries, Heading::number("Training errors", "Last"), |entry| {
        Cell::optional(final_errors(entry).map(number))
    });
    add(&mut table, entries, Heading::number("Training errors", "Share"), |entry| {
        let share = |errors| percent(errors / race.problem.n_events.max(1) as f64);
        Cell::optional(final_errors(entry).map(share))
    });
    add_ending(&mut table, entries);
    Some(table)
}

/// The median over seeds of the training errors at the last point.
pub fn final_errors(entry: &Entry) -> Option<f64> {
    entry.median(|run| run.final_training_errors.map(|errors| errors as f64))
}

fn add(table: &mut Table, entries: &[Entry], heading: Heading, cell: impl FnMut(&Entry) -> Cell) {
    table.headings.push(heading);
    table.rows.iter_mut().zip(entries.iter().map(cell)).for_each(|(row, cell)| row.push(cell));
}

fn add_names(table: &mut Table, entries: &[Entry]) {
    add(table, entries, Heading::text("Solver"), |entry| Cell::solver(&entry.name, entry.variant));
}

fn add_costs(
    table: &mut Table,
    entries: &[Entry],
    target: usize,
    group: &str,
    leaders: &HashSet<usize>,
    is_decisive: bool,
) {
    for (cost, title) in [(Cost::Iterations, "Iter."), (Cost::Passes, "Passes")] {
        let is_minor = cost == Cost::Passes && !is_decisive;
        add(table, entries, Heading { is_minor, ..Heading::number(group, title) }, |entry| {
            Cell::optional(entry.reaches[target].cost(cost).map(|spread| number(spread.median)))
        });
    }
    add(table, entries, Heading::number(group, "Time"), |entry| {
        let reach = entry.reaches[target];
        let time = reach.cost(Cost::Seconds);
        let seeds = (1..entry.runs.len()).contains(&reach.seeds);
        let seeds = seeds.then(|| format!("{} of {} seeds", reach.seeds, entry.runs.len()));
        let is_last = entry.furthest().is_some_and(|furthest| furthest.0 == target);
        let details = time.filter(|_| is_last).and_then(range).into_iter().chain(seeds);
        Cell {
            detail: details.collect::<Vec<_>>().join(", "),
            is_best: leaders.contains(&entry.variant),
            ..Cell::optional(time.map(|spread| duration(spread.median)))
        }
    });
}

/// Held-out figures and memory where any entry has them, and the status.
fn add_ending(table: &mut Table, entries: &[Entry]) {
    type Figure = fn(&Entry) -> Option<String>;
    let optional: [(&str, &str, Figure); 3] = [
        ("Held out", "Loss", |e| e.median(|run| Some(run.held_out?.loss)).map(loss)),
        ("Held out", "Accuracy", |e| e.median(|run| Some(run.held_out?.accuracy)).map(percent)),
        ("", "Memory", |e| e.median(|run| Some(run.peak_memory_bytes? as f64)).map(megabytes)),
    ];
    for (group, title, figure) in optional {
        if entries.iter().any(|entry| figure(entry).is_some()) {
            let heading = Heading { is_minor: true, ..Heading::number(group, title) };
            add(table, entries, heading, |entry| Cell::optional(figure(entry)));
        }
    }
    add(table, entries, Heading::text("Status"), |entry| {
        let statuses = grouped(&entry.runs, |run| run.status as u8);
        let counts = statuses.iter().map(|runs| match statuses.len() {
            1 => runs[0].status.to_string(),
            _ => format!("{} {}", runs.len(), runs[0].status),
        });
        Cell::new(counts.collect::<Vec<_>>().join(", "))
    });
}

/// The rank of each entry that reached a target. Tied entries share one, marked "=".
fn ranks(entries: &[Entry]) -> Vec<String> {
    let furthest: Vec<_> = entries.iter().map_while(Entry::furthest).collect();
    let mut ranks = Vec::new();
    for group in furthest.chunk_by(|a, b| a.0 == b.0).flat_map(|same| tied_groups(same.to_vec())) {
        let rank = format!("{}{}", if group.len() > 1 { "=" } else { "" }, ranks.len() + 1);
        ranks.resize(ranks.len() + group.len(), rank);
    }
    ranks
}

/// The least and greatest time, in the unit of the median.
fn range(time: Spread) -> Option<String> {
    let scale = time_unit(time.median).1;
    (time.low < time.high)
        .then(|| format!("{}–{}", number(time.low * scale), number(time.high * scale)))
}

fn loss(loss: f64) -> String {
    if loss < 100.0 { format!("{loss:.4}") } else { scientific(loss) }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn megabytes(bytes: f64) -> String {
    if bytes < 1e5 { "< 0.1 MB".into() } else { format!("{:.1} MB", bytes / 1e6) }
}

//! Performance profiles (Dolan and Moré, Mathematical Programming 91, 2002).
//!
//! A solver's ratio on a problem is its cost to reach the target over the least cost of any
//! solver, and infinite if it missed. Its profile at τ is the share of problems with ratio ≤ τ.

use std::collections::BTreeMap;

use crate::document::{Kind, Section};
use crate::figure::{Axis, Column, Cost, Figure, MAX_SERIES, Panel, Series, Shape, Subject};
use crate::race::{Field, Race};
use crate::text::{list, scientific};

/// The ratios of each variant, one for each problem. Where it was not entered its ratio is
/// infinite, or leaving a solver out of the hard problems would raise its profile.
type Ratios = BTreeMap<usize, Vec<f64>>;

pub fn section(field: &Field, setup: usize) -> Option<Section> {
    let races = field.races.iter().filter(|race| race.setup == setup && !race.ranked.is_empty());
    let races: Vec<&Race> = races.collect();
    let mut gaps: Vec<f64> = races.iter().flat_map(|race| race.targets.clone()).collect();
    gaps.sort_by(f64::total_cmp);
    gaps.dedup();
    gaps.retain(|gap| races.iter().filter(|race| race.targets.contains(gap)).count() > 1);
    let mut ratios: Vec<_> =
        gaps.iter().map(|&gap| (gap, Cost::ALL.map(|cost| ratios(&races, gap, cost)))).collect();
    ratios.retain(|(_, by_cost)| by_cost[2].values().flatten().any(|ratio| ratio.is_finite()));
    let (tightest, [.., times]) = ratios.first()?;

    let share = |variant: &usize, within: f64| {
        times.get(variant).map_or(0.0, |ratios| {
            ratios.iter().filter(|&&ratio| ratio <= within).count() as f64 / ratios.len() as f64
        })
    };
    let mut variants: Vec<usize> =
        races.iter().flat_map(|race| &race.ranked).map(|entry| entry.variant).collect();
    variants.sort_unstable();
    variants.dedup();
    if variants.len() < 2 {
        return None;
    }
    let score = |variant: &usize| [2.0, 10.0, f64::MAX].map(|within| share(variant, within));
    variants.sort_by(|a, b| score(b).partial_cmp(&score(a)).unwrap_or(std::cmp::Ordering::Equal));
    let best = share(&variants[0], 2.0);
    let leaders = variants.iter().filter(|variant| share(variant, 2.0) == best);
    let answer = format!(
        "To a gap of {}, {} came within twice the best time most often: on {:.0}% of the problems.",
        scientific(*tightest),
        list(leaders.map(|&variant| &field.variants[variant].0)),
        100.0 * best,
    );

    let mut caption =
        "The share of the problems on which a solver reached the gap within a factor \
        of the least cost. Higher is better: the left edge shows how often it was the cheapest, \
        the right edge how often it got there at all. A problem that it declined, or for which it \
        was not entered, counts as missed."
            .to_owned();
    if variants.len() > MAX_SERIES {
        caption += &format!(" Only the best {MAX_SERIES} solvers are drawn.");
        variants.truncate(MAX_SERIES);
    }
    let mut series: Vec<Series> =
        variants.iter().map(|&variant| Series { variant, columns: vec![] }).collect();
    let subjects = ratios.iter().map(|(gap, by_cost)| Subject {
        label: format!("Gap {}", scientific(*gap)),
        caption: caption.clone(),
        panels: Cost::ALL.map(|cost| panel(&mut series, &by_cost[cost as usize], cost)),
    });
    let subjects = subjects.collect();
    Some(Section {
        kind: Kind::Profiles,
        title: format!("Performance profiles{}", super::setup_suffix(field, setup)),
        facts: format!("Dolan-Moré profiles over {} problems.", races.len()),
        answer,
        figure: Some(Figure { shape: Shape::Steps, subjects, series }),
        ..Section::default()
    })
}

fn ratios(races: &[&Race], gap: f64, cost: Cost) -> Ratios {
    // A target that holds at the start costs nothing, which no ratio can express.
    let least_cost = if cost == Cost::Seconds { 1e-9 } else { 1.0 };
    let mut ratios = Ratios::new();
    for race in races {
        let Some(target) = race.targets.iter().position(|&other| other == gap) else { continue };
        let costs = race.ranked.iter().filter_map(|entry| {
            let reach = entry.reaches[target];
            match reach.cost(cost) {
                Some(spread) if spread.median <= 0.0 => Some((entry.variant, least_cost)),
                Some(spread) => Some((entry.variant, spread.median)),
                // It got there without reporting this cost, which is no failure.
                None if reach.time.is_some() => None,
                None => Some((entry.variant, f64::INFINITY)),
            }
        });
        let best = costs.clone().map(|spent| spent.1).fold(f64::MAX, f64::min);
        costs.for_each(|(variant, spent)| ratios.entry(variant).or_default().push(spent / best));
    }
    let n_problems = races.iter().filter(|race| race.targets.contains(&gap)).count();
    ratios.values_mut().for_each(|ratios| ratios.resize(n_problems, f64::INFINITY));
    ratios
}

/// Appends each variant's staircase to its series, as two columns.
fn panel(series: &mut [Series], ratios: &Ratios, cost: Cost) -> Panel {
    let finite = |ratio: &f64| ratio.is_finite();
    let drawn = series.iter().filter_map(|series| ratios.get(&series.variant));
    let end = 1.5 * drawn.flatten().copied().filter(finite).fold(2.0, f64::max);
    let column = series[0].columns.len();
    for series in series {
        let (mut factors, mut shares) = (vec![], vec![]);
        if let Some(all) = ratios.get(&series.variant) {
            factors = all.iter().copied().filter(finite).collect();
            factors.sort_by(f64::total_cmp);
            let reached = factors.clone();
            factors.insert(0, 1.0);
            factors.push(end);
            factors.dedup();
            let within = |&factor: &f64| reached.partition_point(|&ratio| ratio <= factor) as f64;
            shares = factors.iter().map(|factor| within(factor) / all.len() as f64).collect();
        }
        series.columns.extend([Column::exact(factors), Column::exact(shares)]);
    }
    let x = Axis::new(format!("Factor over the best in {}", cost.noun()), column, true);
    let y = Axis::new("Share of problems", column + 1, false);
    Panel { rules: vec![0.0, 1.0], ..Panel::new(x, y) }
}

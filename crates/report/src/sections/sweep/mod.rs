//! Cost against a quantity that the config swept, and where the curves of time cross.

mod crossing;

use std::collections::HashMap;

use logitlab_results::Problem;

use self::crossing::{Crossing, MAX_COMPARED};

use crate::document::{Kind, Section};
use crate::entry::{Entry, Reach};
use crate::figure::{Axis, Column, Cost, Figure, MAX_SERIES, Panel, Ring, Series, Shape, Subject};
use crate::race::{Field, Race, grouped, source_suffix};
use crate::text::{list, number, rounded, scientific};

/// Two points make no curve.
const MIN_POINTS: usize = 3;
/// The crossings that the answer names. The table has all.
const MAX_WORDED: usize = 3;

/// Races that differ in the value of one key.
struct Sweep<'a> {
    key: &'a str,
    /// Ascending, and one for each race.
    values: Vec<f64>,
    races: Vec<&'a Race<'a>>,
    /// The gaps that all races have and some solver reached, tightest first.
    gaps: Vec<f64>,
    /// Best first.
    lines: Vec<Line<'a>>,
}

/// A variant along a sweep.
struct Line<'a> {
    variant: usize,
    name: &'a str,
    /// By the place of the race.
    entries: HashMap<usize, &'a Entry<'a>>,
}

/// A race, as one value of a swept key.
struct Point<'a> {
    key: &'a str,
    value: f64,
    /// The family and its other coordinates, as in `spam[l2=0.01]`.
    family: String,
    race: &'a Race<'a>,
}

pub fn sections<'a>(field: &'a Field<'a>) -> Vec<Section> {
    let points = field.races.iter().flat_map(|race| {
        let Problem { family, grid, .. } = race.problem;
        grid.iter().filter_map(move |(key, value)| {
            let fixed = grid.iter().filter(|other| other.0 != key);
            let family =
                match fixed.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>() {
                    fixed if fixed.is_empty() => family.clone(),
                    fixed => format!("{family}[{}]", fixed.join(",")),
                };
            Some(Point { key, value: value.as_number()?, family, race })
        })
    });
    let mut sections = Vec::new();
    for mut points in grouped(points, |point| (point.race.setup, point.family.clone(), point.key)) {
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        // Merged results may hold two problems under one name, which no one curve can join.
        let is_ambiguous = points.windows(2).any(|two| two[0].value == two[1].value);
        for points in grouped(points, |point| is_ambiguous.then_some(point.race.sources[0])) {
            let Point { key, family, race, .. } = &points[0];
            let suffix = match is_ambiguous {
                true => source_suffix(race.sources[0]),
                false => super::setup_suffix(field, race.setup),
            };
            if points.len() >= MIN_POINTS {
                let (values, races) = points.iter().map(|point| (point.value, point.race)).unzip();
                let title = format!("{family}: cost against {key}{suffix}");
                sections.extend(Sweep::new(key, values, races).section(title));
            }
        }
    }
    sections
}

impl<'a> Sweep<'a> {
    fn new(key: &'a str, values: Vec<f64>, races: Vec<&'a Race<'a>>) -> Self {
        let entries = races.iter().enumerate().flat_map(|(place, race)| {
            race.ranked.iter().enumerate().map(move |(rank, entry)| (place, rank, entry))
        });
        let mut lines = grouped(entries, |entry| entry.2.variant);
        let ranks = |line: &Vec<(usize, usize, _)>| line.iter().map(|e| e.1).collect::<Vec<_>>();
        lines
            .sort_by_key(|line| (ranks(line).into_iter().min(), ranks(line).iter().sum::<usize>()));
        let lines = lines.iter().map(|line| Line {
            variant: line[0].2.variant,
            name: &line[0].2.name,
            entries: line.iter().map(|entry| (entry.0, entry.2)).collect(),
        });
        let mut gaps: Vec<f64> = races[0].targets.iter().rev().copied().collect();
        gaps.retain(|gap| races.iter().all(|race| race.targets.contains(gap)));
        gaps.retain(|&gap| races.iter().any(|race| !race.order(target(race, gap)).is_empty()));
        Self { key, values, lines: lines.collect(), races, gaps }
    }

    fn section(&self, title: String) -> Option<Section> {
        let crossings: Vec<Vec<Crossing>> =
            self.gaps.iter().map(|&gap| self.crossings(gap)).collect();
        let answer = self.answer(*self.gaps.first()?, &crossings[0]);
        let table = self.table(&crossings);
        let mut remarks = vec![match table.rows.is_empty() {
            true => "No two curves of time cross by more than the noise.".into(),
            false => "Each crossing is interpolated; the measured values on either side follow it."
                .to_owned(),
        }];
        if self.lines.len() > MAX_COMPARED {
            remarks.push(format!("Crossings are sought among the best {MAX_COMPARED} solvers."));
        }
        let (first, last) = (self.values[0], self.values[self.values.len() - 1]);
        Some(Section {
            kind: Kind::Sweep,
            title,
            facts: format!(
                "{} problems, with {} from {} to {}.",
                self.races.len(),
                self.key,
                number(first),
                number(last)
            ),
            answer,
            tables: if table.rows.is_empty() { vec![] } else { vec![table] },
            remarks,
            figure: Some(self.figure(&crossings)),
            ..Section::default()
        })
    }

    /// `None` where the variant was not entered.
    fn reach(&self, line: &Line, place: usize, gap: f64) -> Option<Reach> {
        Some(line.entries.get(&place)?.reaches[target(self.races[place], gap)])
    }

    fn answer(&self, gap: f64, crossings: &[Crossing]) -> String {
        let fastest = self.stretches(|race| {
            let leaders = race.order(target(race, gap)).into_iter().next().unwrap_or_default();
            leaders.iter().map(|tied| tied.0.name.as_str()).collect()
        });
        let fewest = self.stretches(|race| {
            let fewest = super::problem::cheapest(race, target(race, gap), Cost::Iterations);
            fewest.unwrap_or_default().0
        });
        let (gap, key) = (scientific(gap), self.key);
        let mut answer =
            format!("Fastest to a gap of {gap}, by {key}: {fastest}. Fewest iterations: {fewest}.");
        for Crossing { pair, between, estimate } in crossings.iter().take(MAX_WORDED) {
            let place = match estimate {
                Some((value, _)) => format!("at about {key} = {}", number(rounded(*value, 2))),
                None => format!("between {key} = {} and {}", number(between.0), number(between.1)),
            };
            let (ahead, behind) = (self.lines[pair.0].name, self.lines[pair.1].name);
            answer += &format!(" {behind} overtakes {ahead} {place}.");
        }
        answer
    }

    /// As in "newton from 8 to 128; lbfgs at 256".
    fn stretches(&self, winners: impl Fn(&'a Race) -> Vec<&'a str>) -> String {
        let mut winners: Vec<_> =
            self.races.iter().map(|race| winners(race)).zip(&self.values).collect();
        winners.iter_mut().for_each(|point| point.0.sort_unstable());
        let stretches = winners.chunk_by(|a, b| a.0 == b.0).map(|stretch| {
            let names = match stretch[0].0.as_slice() {
                [] => "none".into(),
                [name] => (*name).into(),
                names => format!("{} (tied)", list(names)),
            };
            match stretch {
                all if all.len() == winners.len() => format!("{names} throughout"),
                [first, .., last] => {
                    format!("{names} from {} to {}", number(*first.1), number(*last.1))
                }
                _ => format!("{names} at {}", number(*stretch[0].1)),
            }
        });
        stretches.collect::<Vec<_>>().join("; ")
    }

    fn is_log(&self) -> bool {
        self.values[0] > 0.0
    }

    fn figure(&self, crossings: &[Vec<Crossing>]) -> Figure {
        let series = self.lines.iter().take(MAX_SERIES).map(|line| {
            let mut columns = vec![Column::exact(self.values.clone())];
            for (&gap, cost) in self.gaps.iter().flat_map(|gap| Cost::ALL.map(|cost| (gap, cost))) {
                let spreads = (0..self.races.len()).map(|at| self.reach(line, at, gap)?.cost(cost));
                columns.push(Column::banded(&spreads.collect::<Vec<_>>()));
            }
            Series { variant: line.variant, columns }
        });
        let subject = |(place, (&gap, crossings)): (usize, (&f64, &Vec<Crossing>))| {
            let mut panels = Cost::ALL.map(|cost| {
                let y = Axis::new(cost.label(), 1 + 3 * place + cost as usize, true);
                Panel::new(Axis::new(self.key, 0, self.is_log()), y)
            });
            let rings = crossings.iter().filter_map(|&Crossing { pair, estimate, .. }| {
                Some(Ring {
                    at: estimate?,
                    variants: [pair.0, pair.1].map(|line| self.lines[line].variant),
                })
            });
            panels[Cost::Seconds as usize].rings = rings.collect();
            let mut caption = format!(
                "The cost of reaching a gap of {}. Bands span seeds and repeats, and rings mark \
                 where two curves of time cross. A point is missing where the gap was not reached.",
                scientific(gap)
            );
            if self.lines.len() > MAX_SERIES {
                caption += &format!(" Only the best {MAX_SERIES} solvers are drawn.");
            }
            Subject { label: format!("Gap {}", scientific(gap)), caption, panels }
        };
        let subjects = self.gaps.iter().zip(crossings).enumerate().map(subject).collect();
        Figure { shape: Shape::Points, subjects, series: series.collect() }
    }
}

/// The place of a gap among the targets of a race that has it.
fn target(race: &Race, gap: f64) -> usize {
    race.targets.partition_point(|&looser| looser > gap)
}

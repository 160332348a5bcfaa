//! Where the curves of time cross along a sweep.

use std::collections::BTreeMap;

use super::Sweep;
use crate::document::{Cell, Heading, Table};
use crate::text::{number, rounded, scientific};

/// Crossings are sought among this many of the best variants, since pairs grow as its square.
pub const MAX_COMPARED: usize = 6;

/// Where one line stops being clearly faster than another, which then clearly is.
pub struct Crossing {
    /// The places of the line that was ahead and of the one that overtakes it.
    pub pair: (usize, usize),
    /// The measured values on either side.
    pub between: (f64, f64),
    /// The value and the time, if both lines have times around it.
    pub estimate: Option<(f64, f64)>,
}

impl Sweep<'_> {
    pub fn crossings(&self, gap: f64) -> Vec<Crossing> {
        let compared = self.lines.len().min(MAX_COMPARED);
        let mut crossings = Vec::new();
        for (a, b) in (0..compared).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let times = |place| {
                let time = |line: usize| Some(self.reach(&self.lines[line], place, gap)?.time);
                Some((time(a)?, time(b)?))
            };
            let leads = (0..self.races.len()).filter_map(|place| match times(place)? {
                (Some(a), Some(b)) if a.ties(b) => None,
                (Some(a), Some(b)) => Some((place, a.spread.median < b.spread.median)),
                (None, None) => None,
                (a, _) => Some((place, a.is_some())),
            });
            for change in leads.collect::<Vec<_>>().windows(2).filter(|two| two[0].1 != two[1].1) {
                let (from, to) = (change[0].0, change[1].0);
                let medians = |place: usize| {
                    let (a, b) = times(place)?;
                    Some([self.values[place], a?.spread.median, b?.spread.median])
                };
                crossings.push(Crossing {
                    pair: if change[0].1 { (a, b) } else { (b, a) },
                    between: (self.values[from], self.values[to]),
                    estimate: (from..to)
                        .find_map(|at| intersection(medians(at)?, medians(at + 1)?, self.is_log())),
                });
            }
        }
        // The solvers that a config names first are those that its author wants compared.
        crossings.sort_by_key(|Crossing { pair, .. }| {
            let (a, b) = (self.lines[pair.0].variant, self.lines[pair.1].variant);
            (a.min(b), a.max(b))
        });
        crossings
    }

    /// A row for each pair that changes places, with a column for each gap.
    pub fn table(&self, crossings: &[Vec<Crossing>]) -> Table {
        let mut pairs: BTreeMap<(usize, usize), Vec<Vec<&Crossing>>> = BTreeMap::new();
        for (column, crossings) in crossings.iter().rev().enumerate() {
            for crossing in crossings {
                let row = pairs.entry(crossing.pair).or_insert(vec![vec![]; self.gaps.len()]);
                row[column].push(crossing);
            }
        }
        let cell = |crossings: &Vec<&Crossing>| {
            let join = |words: fn(&Crossing) -> String| {
                crossings.iter().map(|crossing| words(crossing)).collect::<Vec<_>>().join(", ")
            };
            let estimates =
                join(|c| c.estimate.map_or("within".into(), |e| number(rounded(e.0, 2))));
            Cell {
                detail: join(|c| format!("{}–{}", number(c.between.0), number(c.between.1))),
                ..Cell::optional(Some(estimates).filter(|text| !text.is_empty()))
            }
        };
        let rows = pairs.iter().map(|(&(ahead, behind), by_gap)| {
            let name = |line: usize| Cell::solver(self.lines[line].name, self.lines[line].variant);
            [name(ahead), name(behind)].into_iter().chain(by_gap.iter().map(cell)).collect()
        });
        let mut headings = vec![Heading::text("Faster before"), Heading::text("Faster after")];
        let group = format!("Cross at {}", self.key);
        let titles = self.gaps.iter().rev().map(|&gap| format!("Gap {}", scientific(gap)));
        headings.extend(titles.map(|title| Heading::number(&group, &title)));
        Table { headings, rows: rows.collect() }
    }
}

/// Where two segments meet as the figure draws them, given `[value, one time, the other]` at
/// their ends.
fn intersection(from: [f64; 3], to: [f64; 3], log_values: bool) -> Option<(f64, f64)> {
    let (before, after) = ((from[1] / from[2]).ln(), (to[1] / to[2]).ln());
    let share = before / (before - after);
    let geometric = |part: usize| from[part] * (to[part] / from[part]).powf(share);
    let value = if log_values { geometric(0) } else { from[0] + share * (to[0] - from[0]) };
    (0.0..=1.0).contains(&share).then(|| (value, geometric(1)))
}

//! Words the races as a [`Document`].

mod appendix;
mod curves;
mod problem;
mod profiles;
mod sweep;
mod tables;

use crate::document::{Cell, Document, Heading, Kind, Section, Table, Variant};
use crate::figure::Cost;
use crate::race::{Field, Race, source_suffix};
use crate::text::{self, counted};
use crate::{escape, style};

/// The most points that the curves of a report hold together, which bounds the page's size.
const POINT_BUDGET: usize = 120_000;

pub fn document(field: &Field) -> Document {
    let n_entries: usize = field.races.iter().map(|race| race.entries().count()).sum();
    let max_points = (POINT_BUDGET / n_entries.max(1)).clamp(16, 300);

    let mut sections = sweep::sections(field);
    let first_problem = sections.len();
    sections.extend(field.races.iter().map(|race| problem::section(field, race, max_points)));
    sections.extend((0..field.n_setups()).filter_map(|setup| profiles::section(field, setup)));
    sections.extend(appendix::sections(field));
    for (place, section) in sections.iter_mut().enumerate() {
        let id = format!("{:02}-{}", place + 1, escape::slug(&section.title));
        section.id = id.trim_end_matches('-').into();
    }
    if field.races.len() > 1 {
        sections.insert(0, summary(&field.races, &sections[first_problem..]));
    }

    let methods: Vec<&str> = field.variants.iter().map(|variant| variant.1).collect();
    let variants = field.variants.iter().zip(style::assign(&methods));
    let titles = crate::race::grouped(&field.sources, |results| &results.title);
    let n_runs: usize = field.sources.iter().map(|results| results.runs.len()).sum();
    Document {
        title: text::list(titles.iter().map(|same| &same[0].title)),
        subtitle: format!(
            "{} on {}, in {}",
            counted(field.variants.len() as f64, "solver"),
            counted(field.races.len() as f64, "problem"),
            counted(n_runs as f64, "run"),
        ),
        warnings: warnings(field),
        variants: variants
            .map(|((name, _), style)| Variant { name: name.clone(), style })
            .collect(),
        sections,
    }
}

fn warnings(field: &Field) -> Vec<String> {
    let mut warnings = Vec::new();
    if field.sources.iter().any(|results| results.debug_build) {
        warnings.push("Times from a debug build do not show how fast a solver is.".into());
    }
    if field.n_setups() > 1 {
        warnings.push(
            "These results come from different machines, numbers of threads or kinds of build. \
             Each has its own tables and figures, and times are never ranked across them."
                .into(),
        );
    }
    warnings
}

/// What tells apart the sections that each set-up has.
fn setup_suffix(field: &Field, setup: usize) -> String {
    let first = field.setups.iter().position(|&other| other == setup);
    first.filter(|_| field.n_setups() > 1).map(source_suffix).unwrap_or_default()
}

/// A row for each race, linked to its section.
fn summary(races: &[Race], sections: &[Section]) -> Section {
    let headings = vec![
        Heading::text("Problem"),
        Heading::number("", "Gap"),
        Heading::text("Fastest"),
        Heading::number("", "Time"),
        Heading::text("Fewest iterations"),
        Heading::number("", "Reached by"),
    ];
    let row = |(race, section): (&Race, &Section)| {
        let mut cells = vec![Cell { link: Some(section.id.clone()), ..Cell::new(&race.title) }];
        if let Some(target) = race.decisive_target() {
            let order = race.order(target);
            let (leader, time) = order[0][0];
            let mut fastest = Cell::solver(&leader.name, leader.variant);
            if order[0].len() > 1 {
                let others = order[0][1..].iter().map(|tied| &tied.0.name);
                fastest.detail = format!("tied with {}", text::list(others));
            }
            let fewest = problem::cheapest(race, target, Cost::Iterations);
            let reached: usize = order.iter().map(Vec::len).sum();
            cells.extend([
                Cell::new(text::scientific(race.targets[target])),
                fastest,
                Cell::new(text::duration(time.spread.median)),
                fewest.map_or(Cell::optional(None), |(names, count)| Cell {
                    detail: text::number(count),
                    ..Cell::new(text::list(names))
                }),
                Cell::new(format!("{reached} of {}", race.ranked.len())),
            ]);
        }
        cells.resize_with(headings.len(), || Cell::optional(None));
        cells
    };
    let rows = races.iter().zip(sections).map(row).collect();
    Section {
        kind: Kind::Summary,
        id: "summary".into(),
        title: "Summary".into(),
        facts: "Each problem at the tightest target that any solver reached.".into(),
        tables: vec![Table { headings, rows }],
        ..Section::default()
    }
}

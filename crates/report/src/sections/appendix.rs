//! How to read the report, and where its numbers come from.

use logitlab_results::{Budget, Results};

use crate::document::{Cell, Heading, Kind, Section, Table};
use crate::race::{Field, grouped};
use crate::text::{counted, duration, number};

const RULES: [&str; 5] = [
    "The gap of a point is (F − F*) / (F(0) − F*). Every cost includes the solver's set-up.",
    "Solvers are ranked by the tightest target that they reached, then by the time to it. One \
     that missed a target has no time for it. With several seeds a cost is their median, and more \
     than half of them must have got there.",
    "A time is the median of its repeats. At a solver's tightest target it is followed by the \
     least and the greatest over all repeats and seeds.",
    "Two times are tied if their ranges overlap, the slowest fifth of the timings aside, or their \
     medians are within 5% (25% with fewer than three timings). Tied solvers share a rank, marked \
     “=”. The best time to each target is bold, as are those tied with it.",
    "An iteration is a step of a batch method, or an epoch of one that goes row by row. Passes \
     count reads of the data, and are comparable between the two. Memory is the peak beyond the \
     data.",
];

pub fn sections(field: &Field) -> [Section; 2] {
    let section =
        |title: &str| Section { kind: Kind::Appendix, title: title.into(), ..Section::default() };
    let names = (1..=field.sources.len()).map(|place| match field.sources.len() {
        1 => "Results".into(),
        _ => format!("Results {place}"),
    });
    let named: Vec<(String, &Results)> = names.zip(field.sources.iter().copied()).collect();
    let mut tables: Vec<Table> = named.iter().map(|(name, results)| setup(name, results)).collect();
    tables.push(checksums(field));
    let listings =
        named.iter().map(|(name, results)| (format!("{name}: the config"), results.config.clone()));
    [
        Section { remarks: RULES.map(String::from).into(), ..section("How to read this report") },
        Section { tables, listings: listings.collect(), ..section("Provenance") },
    ]
}

fn setup(name: &str, results: &Results) -> Table {
    let machine = &results.machine;
    let build = if results.debug_build { "debug" } else { "release" };
    let facts = [
        ("Started", utc(results.started)),
        (
            "Machine",
            format!(
                "{}, {}, {}, {:.1} GB, {} (id {})",
                machine.cpu,
                counted(machine.cores as f64, "core"),
                machine.simd,
                machine.memory_bytes as f64 / 1e9,
                machine.system,
                machine.id,
            ),
        ),
        ("Threads", results.threads.to_string()),
        ("logitlab", format!("{}, {build} build", results.logitlab_version)),
        ("Commit", results.commit.clone().unwrap_or_else(|| "none".into())),
        ("Default budget", budget(&results.budget)),
        ("Seeds", results.seeds.to_string()),
        ("Timed repeats", results.repeats.to_string()),
    ];
    Table {
        headings: vec![Heading::text(name), Heading::text(&results.title)],
        rows: facts.map(|(name, value)| vec![Cell::new(name), Cell::new(value)]).into(),
    }
}

fn budget(budget: &Budget) -> String {
    let limits = [
        Some(duration(budget.seconds)),
        budget.passes.map(|passes| counted(passes, "pass")),
        budget.iterations.map(|iterations| counted(iterations as f64, "iteration")),
        budget.memory_bytes.map(|bytes| format!("{} MB", number(bytes as f64 / 1e6))),
    ];
    limits.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn checksums(field: &Field) -> Table {
    let problems = field.races.iter().map(|race| race.problem);
    let files = problems.flat_map(|problem| [Some(&problem.data), problem.test.as_ref()]).flatten();
    let files = grouped(files, |file| (&file.source, &file.sha256));
    let row = |same: &Vec<&logitlab_results::DataFile>| {
        vec![Cell::new(&same[0].source), Cell::new(&same[0].sha256)]
    };
    Table {
        headings: vec![Heading::text("Data"), Heading::text("SHA-256")],
        rows: files.iter().map(row).collect(),
    }
}

fn utc(seconds: u64) -> String {
    let time = std::time::UNIX_EPOCH.checked_add(std::time::Duration::from_secs(seconds));
    let mut text = String::new();
    // Formatting fails past the year 9999.
    let written = time.and_then(|time| {
        std::fmt::write(&mut text, format_args!("{}", humantime::format_rfc3339_seconds(time))).ok()
    });
    written.map_or_else(|| "unknown".into(), |()| text)
}

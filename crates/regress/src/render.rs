//! `regression.md` and `junit.xml`.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use askama::Template;
use logitlab_report::escape::{markdown as escape, plain};

use crate::error::{GateError, Result};
use crate::finding::{Finding, Outcome, Tier, Verdicts};

const FILES: [&str; 3] = ["regression.md", "junit.xml", "regression.html"];

/// The rows of one table, which keeps the whole within the size of a pull-request comment.
const MOST_ROWS: usize = 40;

pub fn remove(out: &Path) -> Result<()> {
    FILES.map(|name| out.join(name)).iter().try_for_each(|path| match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(GateError::file(path)(error)),
        _ => Ok(()),
    })
}

pub fn write(verdicts: &Verdicts, out: &Path) -> Result<()> {
    std::fs::create_dir_all(out).map_err(GateError::file(out))?;
    let junit = Junit { verdicts }.render().map_err(GateError::file(out))?;
    FILES.iter().zip([markdown(verdicts), junit + "\n"]).try_for_each(|(name, text)| {
        logitlab_data::write_atomically(out.join(name), text)
            .map_err(GateError::file(&out.join(name)))
    })
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit<'v> {
    verdicts: &'v Verdicts,
}

fn table<'f>(findings: impl Iterator<Item = &'f Finding>) -> String {
    let row = |finding: &Finding| {
        let cells = [finding.tier.name(), &finding.solver(), &finding.key.problem, &finding.text];
        format!("| {} |\n", cells.map(escape).join(" | "))
    };
    let rows: Vec<String> = findings.map(row).collect();
    let rest = match rows.len().saturating_sub(MOST_ROWS) {
        0 => String::new(),
        n_more => format!("\n{n_more} more are in `junit.xml`.\n"),
    };
    format!(
        "| Tier | Solver | Problem | Finding |\n|---|---|---|---|\n{}{rest}",
        rows[..rows.len().min(MOST_ROWS)].concat()
    )
}

pub fn markdown(verdicts: &Verdicts) -> String {
    let verdict = match verdicts.n_failed() {
        0 => "No regression".into(),
        n_failed => logitlab_data::counted(n_failed, "regression"),
    };
    let against =
        verdicts.base.as_ref().map_or("the baseline".into(), |commit| format!("`{commit:.12}`"));
    let tally = |tier: Tier| match verdicts.count(Some(tier), None) {
        0 => format!("{} not judged", tier.name()),
        n_all => format!(
            "{} {} of {n_all}",
            tier.name(),
            verdicts.count(Some(tier), Some(Outcome::Failed))
        ),
    };
    let mut text = format!(
        "## {verdict} against {against}\n\nChecks failed: {}.\n",
        Tier::ALL.map(tally).join(", ")
    );
    let with = |outcome| verdicts.findings.iter().filter(move |finding| finding.outcome == outcome);
    let sections = [
        (Outcome::Failed, "Regressions"),
        (Outcome::Inconclusive, "Inconclusive: the machine was too noisy"),
        (Outcome::Blessed, "Worse than the base, and blessed"),
        (Outcome::Improved, "Improvements"),
    ];
    for (outcome, title) in sections.into_iter().filter(|section| with(section.0).next().is_some())
    {
        text += &format!("\n### {title}\n\n{}", table(with(outcome)));
    }
    let has_changed = |finding: &Finding| {
        finding.tier == Tier::Work && matches!(finding.outcome, Outcome::Failed | Outcome::Improved)
    };
    if verdicts.findings.iter().any(has_changed) {
        text += "\nIf a change in work is meant, `bless` records it in the baseline.\n";
    }
    let unknown: BTreeSet<String> = &verdicts.absent - &verdicts.removed;
    let lists = [
        ("New solvers", &verdicts.new),
        ("Removed solvers", &verdicts.removed),
        ("Named by the config, but not in the build", &unknown),
    ];
    for (title, names) in lists.into_iter().filter(|list| !list.1.is_empty()) {
        text += &format!(
            "\n{title}: {}.\n",
            names.iter().map(|name| escape(name)).collect::<Vec<_>>().join(", ")
        );
    }
    let mut timed = with(Outcome::Passed).filter(|finding| finding.tier == Tier::Time).peekable();
    if timed.peek().is_some() {
        text += &format!(
            "\n<details><summary>Times that passed</summary>\n\n{}\n</details>\n",
            table(timed)
        );
    }
    text
}

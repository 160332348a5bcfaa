//! `report.md`.

use std::io::{self, Write};

use crate::document::{Cell, Document, Table};
use crate::escape::markdown as escape;

pub fn markdown(document: &Document, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<!-- Made by logitlab. -->")?;
    writeln!(out, "# {}\n\n{}.", escape(&document.title), document.subtitle)?;
    warnings(&document.warnings, out)?;
    for section in &document.sections {
        writeln!(out, "\n## {}", escape(&section.title))?;
        warnings(&section.warnings, out)?;
        for text in [&section.answer, &section.facts].into_iter().filter(|text| !text.is_empty()) {
            writeln!(out, "\n{}", escape(text))?;
        }
        section.tables.iter().try_for_each(|each| table(each, out))?;
        for (place, remark) in section.remarks.iter().enumerate() {
            writeln!(out, "{}- {}", if place == 0 { "\n" } else { "" }, escape(remark))?;
        }
        for picture in super::pictures(section).iter().filter(|picture| picture.is_in_markdown) {
            let subject = picture.subject;
            let (label, caption) = (escape(&subject.label), escape(&subject.caption));
            writeln!(out, "\n![{label}]({})\n\n{caption}", picture.path)?;
        }
    }
    Ok(())
}

fn warnings(warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    warnings.iter().try_for_each(|warning| writeln!(out, "\n> {}", escape(warning)))
}

fn table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let titles = table.headings.iter().map(|heading| match heading.group.as_str() {
        "" => escape(&heading.title),
        group => format!("{}: {}", escape(group), escape(&heading.title.to_lowercase())),
    });
    let rules = table.headings.iter().map(|heading| if heading.is_numeric { "--:" } else { "---" });
    let cell = |cell: &Cell| {
        let bold = if cell.is_best { "**" } else { "" };
        cell.with_detail(format!("{bold}{}{bold}", escape(&cell.text)), escape)
    };
    let head = [titles.collect(), rules.map(String::from).collect()];
    writeln!(out)?;
    let rows = table.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>());
    head.into_iter().chain(rows).try_for_each(|cells| writeln!(out, "| {} |", cells.join(" | ")))
}

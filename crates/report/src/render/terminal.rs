//! The report in a terminal.

use comfy_table::{CellAlignment, presets};

use crate::document::{Document, Kind, Table};
use crate::escape::plain;

/// The problems come first, so that the conclusions are what stays on the screen.
pub fn terminal(document: &Document) -> String {
    let mut paragraphs = Vec::new();
    for kind in [Kind::Problem, Kind::Sweep, Kind::Summary] {
        for section in document.sections.iter().filter(|section| section.kind == kind) {
            let words =
                [&section.title].into_iter().chain(&section.warnings).chain([&section.answer]);
            let mut lines: Vec<_> =
                words.filter(|text| !text.is_empty()).map(|text| plain(text)).collect();
            lines.extend(section.tables.iter().map(table));
            lines.extend(section.remarks.iter().map(|remark| format!("  {}", plain(remark))));
            paragraphs.push(lines.join("\n"));
        }
    }
    paragraphs.extend(document.warnings.iter().cloned());
    paragraphs.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let shown = || table.main_columns();
    let mut text = comfy_table::Table::new();
    text.load_style(presets::UTF8_BORDERS_ONLY);
    text.set_header(shown().map(|(at, heading)| {
        // A heading cannot span columns, so a group is named over its last.
        let ends_group = table.headings.get(at + 1).is_none_or(|next| next.group != heading.group);
        match (table.has_groups(), ends_group) {
            (true, true) => format!("{}\n{}", plain(&heading.group), plain(&heading.title)),
            (true, false) => format!("\n{}", plain(&heading.title)),
            (false, _) => plain(&heading.title),
        }
    }));
    for row in &table.rows {
        text.add_row(shown().map(|(at, _)| row[at].with_detail(plain(&row[at].text), plain)));
    }
    for (column, (_, heading)) in text.column_iter_mut().zip(shown()) {
        column.set_padding((0, 1));
        if heading.is_numeric {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    text.trim_fmt()
}

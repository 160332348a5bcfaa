//! `tables.tex`: floats to `\input` into a paper.

use std::io::{self, Write};

use crate::document::{Cell, Document, Kind, Table};
use crate::escape::latex as escape;

/// A float cannot break across pages, so a longer table goes on in another.
const ROWS_PER_FLOAT: usize = 40;
/// LaTeX stops with an error when too many floats wait for a place, so they are flushed.
const FLOATS_PER_FLUSH: usize = 16;

pub fn latex(document: &Document, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "% Made by logitlab. Needs \\usepackage{{booktabs,graphicx}}.")?;
    let mut written = 0;
    for section in document.sections.iter().filter(|section| section.kind != Kind::Appendix) {
        let words = document.warnings.iter().chain(&section.warnings);
        let words: Vec<&str> = words.chain([&section.facts]).map(String::as_str).collect();
        let caption = escape(&format!("{}. {}", section.title, words.join(" ")));
        let floats = section
            .tables
            .iter()
            .flat_map(|table| table.rows.chunks(ROWS_PER_FLOAT).map(move |rows| (table, rows)));
        for (place, (table, rows)) in floats.enumerate() {
            if written > 0 && written % FLOATS_PER_FLUSH == 0 {
                writeln!(out, "\n\\clearpage")?;
            }
            written += 1;
            writeln!(
                out,
                "\n\\begin{{table}}[htbp]\n\\centering\\small\\setlength{{\\tabcolsep}}{{3pt}}"
            )?;
            writeln!(out, "\\caption{{{caption}}}\n\\label{{tab:{}-{}}}", section.id, place + 1)?;
            writeln!(
                out,
                "\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%"
            )?;
            tabular(table, rows, out)?;
            writeln!(out, "}}\n\\end{{table}}")?;
        }
    }
    Ok(())
}

fn tabular(table: &Table, rows: &[Vec<Cell>], out: &mut dyn Write) -> io::Result<()> {
    let shown = || table.main_columns();
    let alignment: String = shown().map(|(_, h)| if h.is_numeric { 'r' } else { 'l' }).collect();
    writeln!(out, "\\begin{{tabular}}{{{alignment}}}\n\\toprule")?;
    if table.has_groups() {
        let (mut spans, mut rules, mut end) = (Vec::new(), String::new(), 0);
        for run in shown().collect::<Vec<_>>().chunk_by(|a, b| a.1.group == b.1.group) {
            let group = &run[0].1.group;
            spans.push(format!("\\multicolumn{{{}}}{{c}}{{{}}}", run.len(), escape(group)));
            if !group.is_empty() {
                rules += &format!("\\cmidrule(lr){{{}-{}}}", end + 1, end + run.len());
            }
            end += run.len();
        }
        writeln!(out, "{} \\\\\n{rules}", spans.join(" & "))?;
    }
    let titles: Vec<String> = shown().map(|(_, heading)| escape(&heading.title)).collect();
    writeln!(out, "{} \\\\\n\\midrule", titles.join(" & "))?;
    for row in rows {
        let cells = shown().map(|(at, _)| {
            let text = escape(&row[at].text);
            let text = if row[at].is_best { format!("\\textbf{{{text}}}") } else { text };
            row[at].with_detail(text, escape)
        });
        writeln!(out, "{} \\\\", cells.collect::<Vec<_>>().join(" & "))?;
    }
    writeln!(out, "\\bottomrule\n\\end{{tabular}}%")
}

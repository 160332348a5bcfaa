//! `report.html`: one file, with its tables as HTML and its figures as JSON for `assets/*.js`.

use std::io::{self, Write};

use askama::Template;

use crate::document::{Cell, Document, Kind, Table};
use crate::escape::{self, plain};

/// Further rows are folded away, so that the browser need not lay them out to open the page.
const OPEN_ROWS: usize = 60;

const STYLES: [&str; 2] =
    [include_str!("../../assets/uplot/uPlot.min.css"), include_str!("../../assets/page.css")];
const SCRIPTS: [&str; 3] = [
    concat!(
        "/*\n",
        include_str!("../../assets/uplot/LICENSE"),
        "\n*/\n",
        include_str!("../../assets/uplot/uPlot.iife.min.js")
    ),
    include_str!("../../assets/plot.js"),
    include_str!("../../assets/page.js"),
];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'d> {
    document: &'d Document,
}

#[derive(Template)]
#[template(path = "table.html")]
struct Rows<'d> {
    table: &'d Table,
    rows: &'d [Vec<Cell>],
}

pub fn html(document: &Document, out: &mut dyn Write) -> io::Result<()> {
    Page { document }.write_into(out)
}

impl Page<'_> {
    fn json(&self, value: &impl serde::Serialize) -> askama::Result<String> {
        let json = serde_json::to_string(value).map_err(askama::Error::custom)?;
        Ok(escape::script(&json))
    }

    /// The open rows, and the folded ones if there are any.
    fn parts<'t>(&self, table: &'t Table) -> (Rows<'t>, Vec<Rows<'t>>) {
        let (open, folded) = table.rows.split_at(table.rows.len().min(OPEN_ROWS));
        let folded = (!folded.is_empty()).then_some(Rows { table, rows: folded });
        (Rows { table, rows: open }, folded.into_iter().collect())
    }
}

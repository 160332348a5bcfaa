//! A report as plain text, tables and figures, before it has a format. Nothing here is escaped.

use serde::Serialize;

use crate::figure::Figure;
use crate::style::Style;

pub struct Document {
    pub title: String,
    /// One line on the extent of the race.
    pub subtitle: String,
    /// What a reader must know before any number.
    pub warnings: Vec<String>,
    pub variants: Vec<Variant>,
    pub sections: Vec<Section>,
}

/// A solver with the parameters that its config set.
#[derive(Serialize)]
pub struct Variant {
    pub name: String,
    #[serde(flatten)]
    pub style: Style,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Kind {
    Summary,
    Sweep,
    #[default]
    Problem,
    Profiles,
    Appendix,
}

#[derive(Default)]
pub struct Section {
    pub kind: Kind,
    /// Unique, and safe in a file name and an address.
    pub id: String,
    pub title: String,
    /// What the section is about.
    pub facts: String,
    pub warnings: Vec<String>,
    pub answer: String,
    pub tables: Vec<Table>,
    /// Why runs ended as they did, and other small print.
    pub remarks: Vec<String>,
    pub figure: Option<Figure>,
    /// Titled texts to show as they are.
    pub listings: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Table {
    pub headings: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// The runs of columns that share a group, as its name and their count.
    pub fn groups(&self) -> Vec<(&str, usize)> {
        let runs = self.headings.chunk_by(|a, b| a.group == b.group);
        runs.map(|run| (run[0].group.as_str(), run.len())).collect()
    }

    /// The columns that even a narrow format shows, with their places.
    pub fn main_columns(&self) -> impl Iterator<Item = (usize, &Heading)> {
        self.headings.iter().enumerate().filter(|(_, heading)| !heading.is_minor)
    }

    pub fn has_groups(&self) -> bool {
        self.headings.iter().any(|heading| !heading.group.is_empty())
    }
}

#[derive(Default)]
pub struct Heading {
    /// The heading above this one, or nothing.
    pub group: String,
    pub title: String,
    pub is_numeric: bool,
    /// Whether a format that is short of width may leave the column out.
    pub is_minor: bool,
}

impl Heading {
    pub fn text(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn number(group: &str, title: &str) -> Self {
        Self { group: group.into(), is_numeric: true, ..Self::text(title) }
    }
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// Small print after the text, such as a range.
    pub detail: String,
    /// Whether it is the best of its column, or tied with the best.
    pub is_best: bool,
    /// The variant that it names.
    pub variant: Option<usize>,
    /// The id of the section that it names.
    pub link: Option<String>,
}

impl Cell {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The text, or a dash.
    pub fn optional(text: Option<String>) -> Self {
        Self::new(text.unwrap_or_else(|| "–".into()))
    }

    pub fn solver(name: &str, variant: usize) -> Self {
        Self { variant: Some(variant), ..Self::new(name) }
    }

    /// The text as a format writes it, followed by the detail in parentheses.
    pub fn with_detail(&self, text: String, escape: fn(&str) -> String) -> String {
        match self.detail.as_str() {
            "" => text,
            detail => format!("{text} ({})", escape(detail)),
        }
    }
}

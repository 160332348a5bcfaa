//! The figures of a report that get files of their own.

use super::svg::Drawing;
use crate::document::{Document, Kind, Section};
use crate::escape::slug;
use crate::figure::{Cost, Figure, Subject};

/// One figure.
pub struct Picture<'d> {
    /// Of its SVG file, from the report's folder.
    pub path: String,
    pub subject: &'d Subject,
    pub is_in_markdown: bool,
    title: &'d str,
    figure: &'d Figure,
    costs: &'static [Cost],
}

/// For each subject of the section's figure, iterations beside time, and passes beside time.
pub fn pictures(section: &Section) -> Vec<Picture<'_>> {
    let Some(figure) = &section.figure else { return Vec::new() };
    let layouts: [(&str, &[Cost]); 2] =
        [("", &[Cost::Iterations, Cost::Seconds]), ("-passes", &[Cost::Passes, Cost::Seconds])];
    let subjects = figure.subjects.iter().enumerate();
    let pictures = subjects.flat_map(|(place, subject)| {
        layouts.map(|(suffix, costs)| Picture {
            path: format!("figures/{}-{}{suffix}.svg", section.id, slug(&subject.label)),
            subject,
            is_in_markdown: suffix.is_empty() && (place == 0 || section.kind == Kind::Problem),
            title: &section.title,
            figure,
            costs,
        })
    });
    pictures.collect()
}

impl Picture<'_> {
    pub fn draw<'d>(&self, document: &'d Document) -> Drawing<'d> {
        let panels: Vec<_> =
            self.costs.iter().map(|&cost| &self.subject.panels[cost as usize]).collect();
        let series: Vec<_> =
            self.figure.series.iter().map(|series| (series, self.figure.shape)).collect();
        Drawing::new(
            &format!("{}: {}", self.title, self.subject.label),
            &panels,
            &series,
            &document.variants,
        )
    }
}

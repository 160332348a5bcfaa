//! A figure of any lines, drawn as those of a report are.

use std::path::Path;

use crate::document::Variant;
use crate::figure::{Axis, Column, Panel, Ring, Series, Shape};
use crate::render::{Drawing, Format};
use crate::{Error, files, style};

/// Plots side by side, with one legend.
#[derive(Debug, Clone, Default)]
pub struct Chart {
    /// What it shows, for a reader who cannot see it.
    pub title: String,
    /// From left to right.
    pub plots: Vec<Plot>,
}

/// A pair of axes with its lines.
#[derive(Debug, Clone, Default)]
pub struct Plot {
    /// The labels of the horizontal and the vertical axis.
    pub labels: [String; 2],
    /// Whether the horizontal axis is logarithmic.
    pub is_logarithmic: bool,
    /// The most important first.
    pub lines: Vec<Line>,
    /// Points to ring.
    pub rings: Vec<(f64, f64)>,
}

/// Points joined by straight segments.
#[derive(Debug, Clone, Default)]
pub struct Line {
    /// Its name in the legend.
    pub name: String,
    /// The points.
    pub points: Vec<(f64, f64)>,
    /// The lower and upper edge of a band at each point, or nothing.
    pub band: Vec<(f64, f64)>,
    /// Whether each point is marked, and not only a few.
    pub marks_all: bool,
}

impl Chart {
    /// Whether [`Self::write`] knows the format of this file name.
    pub fn has_format(path: &Path) -> bool {
        Format::of(path).is_some()
    }

    /// Writes PDF if the name ends in `.pdf`, and else SVG. The file is replaced atomically.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let (mut panels, mut series, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for (place, plot) in self.plots.iter().enumerate() {
            let [x, y] = [0, 1].map(|at| {
                Axis::new(&plot.labels[at], 2 * place + at, at == 0 && plot.is_logarithmic)
            });
            let rings = plot.rings.iter().map(|&at| Ring { at, variants: [0; 2] }).collect();
            panels.push(Panel { rings, ..Panel::new(x, y) });
            for line in &plot.lines {
                let mut columns = vec![Column::default(); 2 * self.plots.len()];
                let ((x, middle), (low, high)) =
                    (line.points.iter().copied().unzip(), line.band.iter().copied().unzip());
                (columns[2 * place], columns[2 * place + 1]) =
                    (Column::exact(x), Column { middle, low, high });
                let shape = if line.marks_all { Shape::Points } else { Shape::Curve };
                series.push((Series { variant: series.len(), columns }, shape));
                names.push(line.name.clone());
            }
        }
        let variant = |(name, style)| Variant { name, style };
        let variants: Vec<Variant> = names.into_iter().zip(style::in_turn()).map(variant).collect();
        let series: Vec<_> = series.iter().map(|(series, shape)| (series, *shape)).collect();
        let drawing =
            Drawing::new(&self.title, &panels.iter().collect::<Vec<_>>(), &series, &variants);
        files::write(path, |file| drawing.write(Format::of(path).unwrap_or(Format::Svg), file))
    }
}

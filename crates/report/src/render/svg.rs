//! Figures as SVG files and, from those, PDF. Lines are paths, so that they scale in print.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use askama::Template;

use super::lettering::outline;
use super::scale::{Scale, Tick};
use crate::document::Variant;
use crate::escape::plain;
use crate::figure::{Axis, Panel, Series, Shape};
use crate::style::Style;

const PANEL_WIDTH: f64 = 430.0;
/// The edges of the plotting area within a panel.
const LEFT: f64 = 66.0;
const RIGHT: f64 = PANEL_WIDTH - 14.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 290.0;
const LEGEND_TOP: f64 = BOTTOM + 62.0;
const LEGEND_ROW: f64 = 17.0;
/// A generous mean width of a character of the legend, which is laid out without a font.
const CHARACTER_WIDTH: f64 = 6.4;

/// The kinds of file that a figure is written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Svg,
    Pdf,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "svg" => Some(Self::Svg),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }
}

#[derive(Template)]
#[template(path = "figure.svg", escape = "html")]
pub struct Drawing<'d> {
    has_outlines: bool,
    title: String,
    width: f64,
    height: f64,
    panels: Vec<DrawnPanel<'d>>,
    keys: Vec<Key<'d>>,
}

struct DrawnPanel<'d> {
    offset: f64,
    x_label: String,
    y_label: String,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    rules: Vec<f64>,
    rings: Vec<(f64, f64)>,
    lines: Vec<Line<'d>>,
}

struct Line<'d> {
    style: &'d Style,
    path: String,
    band: String,
    markers: Vec<(f64, f64)>,
}

/// An entry of the legend.
struct Key<'d> {
    at: (f64, f64),
    name: String,
    style: &'d Style,
}

impl<'d> Drawing<'d> {
    pub fn new(
        title: &str,
        panels: &[&Panel],
        series: &[(&Series, Shape)],
        all: &'d [Variant],
    ) -> Self {
        let width = PANEL_WIDTH * panels.len() as f64;
        let shown = series.iter().filter(|own| panels.iter().any(|panel| shows(panel, own.0)));
        let variants: Vec<_> = shown.map(|own| &all[own.0.variant]).collect();

        let longest =
            variants.iter().map(|variant| variant.name.chars().count()).max().unwrap_or(0);
        let column_width = 50.0 + CHARACTER_WIDTH * longest as f64;
        let columns = (((width - LEFT) / column_width) as usize).max(1);
        let rows = variants.len().div_ceil(columns).max(1);
        let keys = variants.iter().enumerate().map(|(place, variant)| Key {
            at: (
                (LEFT + column_width * (place / rows) as f64).round(),
                LEGEND_TOP + LEGEND_ROW * (place % rows) as f64,
            ),
            name: plain(&variant.name),
            style: &variant.style,
        });
        let panels =
            panels.iter().enumerate().map(|(place, panel)| Self::panel(panel, place, series, all));
        Self {
            has_outlines: false,
            title: plain(title),
            width: width.max((LEFT + column_width).round()),
            height: LEGEND_TOP + LEGEND_ROW * rows as f64,
            panels: panels.collect(),
            keys: keys.collect(),
        }
    }

    pub fn write(mut self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.has_outlines = format == Format::Pdf;
        if format == Format::Svg {
            return self.write_into(out);
        }
        let svg = self.render().map_err(io::Error::other)?;
        let tree =
            svg2pdf::usvg::Tree::from_str(&svg, &Default::default()).map_err(io::Error::other)?;
        let pdf = svg2pdf::to_pdf(&tree, Default::default(), Default::default());
        out.write_all(&pdf.map_err(|error| io::Error::other(error.to_string()))?)
    }

    fn panel(
        panel: &Panel,
        place: usize,
        series: &[(&Series, Shape)],
        all: &'d [Variant],
    ) -> DrawnPanel<'d> {
        let shown = series.iter().filter(|own| shows(panel, own.0));
        let values = |axis: &Axis| {
            let columns = shown.clone().map(|own| &own.0.columns[axis.column]);
            columns
                .flat_map(|c| [&c.middle, &c.low, &c.high])
                .flatten()
                .copied()
                .collect::<Vec<_>>()
        };
        let x = Scale::new(&panel.x, values(&panel.x).into_iter(), (LEFT, RIGHT));
        let heights = values(&panel.y).into_iter().chain(panel.rules.iter().copied());
        let y = Scale::new(&panel.y, heights, (BOTTOM, TOP));
        // The best is drawn last, on top.
        let lines = shown.clone().rev().map(|&(series, shape)| {
            line(series, panel, (&x, &y), shape, &all[series.variant].style)
        });
        DrawnPanel {
            offset: PANEL_WIDTH * place as f64,
            x_label: plain(&panel.x.label),
            y_label: plain(&panel.y.label),
            x_ticks: x.ticks(),
            y_ticks: y.ticks(),
            rules: panel.rules.iter().filter_map(|&rule| y.place(rule)).collect(),
            rings: panel
                .rings
                .iter()
                .filter_map(|ring| x.place(ring.at.0).zip(y.place(ring.at.1)))
                .collect(),
            lines: lines.collect(),
        }
    }
}

fn shows(panel: &Panel, series: &Series) -> bool {
    [&panel.x, &panel.y].iter().all(|axis| !series.columns[axis.column].middle.is_empty())
}

fn line<'d>(
    series: &Series,
    panel: &Panel,
    (x, y): (&Scale, &Scale),
    shape: Shape,
    style: &'d Style,
) -> Line<'d> {
    let (xs, ys) = (&series.columns[panel.x.column].middle, &series.columns[panel.y.column]);
    let points = |heights: &[f64]| -> Vec<Option<(f64, f64)>> {
        xs.iter().zip(heights).map(|(&at, &height)| x.place(at).zip(y.place(height))).collect()
    };
    let middle = points(&ys.middle);
    let mut path = String::new();
    for stretch in middle.split(Option::is_none) {
        trace(&mut path, stretch.iter().flatten(), shape == Shape::Steps);
    }
    let edges = points(&ys.low).into_iter().zip(points(&ys.high)).map(|(low, high)| low.zip(high));
    let mut band = String::new();
    for stretch in edges.collect::<Vec<_>>().split(Option::is_none) {
        let edges = stretch.iter().flatten();
        let outline = edges.clone().map(|edge| &edge.0).chain(edges.rev().map(|edge| &edge.1));
        trace(&mut band, outline, false);
    }
    let visible =
        middle.iter().flatten().filter(|point| x.contains(point.0) && y.contains(point.1));
    let mut markers: Vec<(f64, f64)> = visible.rev().copied().collect();
    if shape != Shape::Points {
        markers.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < 70.0);
    }
    Line { style, path, band, markers }
}

/// Appends a subpath through the points.
fn trace<'p>(path: &mut String, points: impl Iterator<Item = &'p (f64, f64)>, in_steps: bool) {
    for (place, (x, y)) in points.enumerate() {
        // Writing to a string cannot fail.
        let _ = match place {
            0 => write!(path, "M{x} {y}"),
            _ if in_steps => write!(path, "H{x}V{y}"),
            _ => write!(path, "L{x} {y}"),
        };
    }
}

//! What a figure shows, apart from how it is drawn. The SVG files and the page both draw this.

use serde::{Serialize, Serializer};

use crate::text;

/// More lines than this cannot be told apart, so a figure keeps the best ones.
pub const MAX_SERIES: usize = 40;

/// What a run spends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    Iterations,
    Passes,
    Seconds,
}

impl Cost {
    /// In the order of a [`Subject`]'s panels.
    pub const ALL: [Self; 3] = [Self::Iterations, Self::Passes, Self::Seconds];

    pub fn label(self) -> &'static str {
        ["Iterations", "Passes over the data", "Wall time (s)"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["iterations", "passes", "time"][self as usize]
    }
}

/// Lines for several variants, and the ways to look at them.
#[derive(Debug, Clone, Serialize)]
pub struct Figure {
    pub shape: Shape,
    pub subjects: Vec<Subject>,
    pub series: Vec<Series>,
}

/// How the points of a line are joined and marked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Straight segments, with a marker at the end.
    Curve,
    /// A staircase that holds each value until the next point.
    Steps,
    /// Straight segments, with a marker on each point.
    Points,
}

/// One quantity, or one target, with a panel for each [`Cost`].
#[derive(Debug, Clone, Serialize)]
pub struct Subject {
    pub label: String,
    pub caption: String,
    pub panels: [Panel; 3],
}

/// A pair of axes.
#[derive(Debug, Clone, Serialize)]
pub struct Panel {
    pub x: Axis,
    pub y: Axis,
    /// Heights of guide lines, such as the targets. They are always in view.
    pub rules: Vec<f64>,
    pub rings: Vec<Ring>,
}

/// Marks the point where the lines of two variants cross.
#[derive(Debug, Clone, Serialize)]
pub struct Ring {
    pub at: (f64, f64),
    pub variants: [usize; 2],
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, rules: Vec::new(), rings: Vec::new() }
    }
}

/// An axis, and the column of each series that it shows.
#[derive(Debug, Clone, Serialize)]
pub struct Axis {
    pub label: String,
    pub column: usize,
    pub log: bool,
    /// The least value in view on a logarithmic scale, however low the data go.
    pub floor: Option<f64>,
    /// The greatest value in view, so that a diverging run does not flatten the others.
    pub ceiling: Option<f64>,
}

impl Axis {
    pub fn new(label: impl Into<String>, column: usize, log: bool) -> Self {
        Self { label: label.into(), column, log, floor: None, ceiling: None }
    }
}

/// The numbers of one variant.
#[derive(Debug, Clone, Serialize)]
pub struct Series {
    /// Its place among the report's variants.
    pub variant: usize,
    pub columns: Vec<Column>,
}

/// Values along a line, with a band around them or none. A value that is not finite is missing.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Column {
    #[serde(serialize_with = "compact")]
    pub middle: Vec<f64>,
    #[serde(serialize_with = "compact", skip_serializing_if = "Vec::is_empty")]
    pub low: Vec<f64>,
    #[serde(serialize_with = "compact", skip_serializing_if = "Vec::is_empty")]
    pub high: Vec<f64>,
}

impl Column {
    pub fn exact(middle: Vec<f64>) -> Self {
        Self { middle, ..Self::default() }
    }

    /// The medians of the spreads, banded by their ranges. Empty if every spread is missing.
    pub fn banded(spreads: &[Option<Spread>]) -> Self {
        let part = |pick: fn(Spread) -> f64| -> Vec<f64> {
            spreads.iter().map(|spread| spread.map_or(f64::NAN, pick)).collect()
        };
        if spreads.iter().all(Option::is_none) {
            Self::default()
        } else if spreads.iter().flatten().all(|spread| spread.low == spread.high) {
            Self::exact(part(|spread| spread.median))
        } else {
            Self { middle: part(|s| s.median), low: part(|s| s.low), high: part(|s| s.high) }
        }
    }
}

/// Counts in full and the rest to five digits, which keeps the page small.
fn compact<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(|&value| {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            serde_json::Value::from(value as i64)
        } else {
            serde_json::Value::from(text::rounded(value, 5))
        }
    }))
}

/// The median and range of a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Spread {
    /// An infinite value stands for a failure. It counts towards the median but not the range,
    /// so there is no spread unless more than half of the values are finite.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        values.sort_by(f64::total_cmp);
        let high = *values.iter().rfind(|value| value.is_finite())?;
        let median = values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]);
        median.is_finite().then_some(Self { median, low: values[0], high })
    }
}

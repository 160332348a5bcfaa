//! A design with the observed labels and their weights.

use std::borrow::Cow;
use std::ops::Range;

use logitlab_kernels::{Matrix, parallel};

use crate::{Design, Layout, Shape};

/// Why arrays do not form a data set. Positions count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum DatasetError {
    #[error("expected {expected} {what}, found {found}")]
    Length { what: &'static str, expected: usize, found: usize },
    #[error("{0}")]
    Layout(&'static str),
    #[error("event {event}: label {label} is not below {n_choices}")]
    Label { event: usize, label: u32, n_choices: usize },
    #[error("event {event}: weight {value} is not a finite number of at least 0")]
    Weight { event: usize, value: f64 },
    #[error("offset {index}: {value} is not a finite number")]
    Offset { index: usize, value: f64 },
    #[error("there is no event, or the weights do not have a positive finite sum")]
    NoWeight,
}

impl DatasetError {
    pub(crate) fn check_length(
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        (expected == found).then_some(()).ok_or(Self::Length { what, expected, found })
    }
}

/// Training data: the typed view that solvers with a row or a column as their inner loop use.
///
/// ```
/// use logitlab_core::{Dataset, Design, Layout, kernels::Matrix};
///
/// let features = Matrix::dense(3, 1, vec![-1.0, 0.5, 2.0])?;
/// let data = Dataset::new(Design::new(features, Layout::Logistic, true)?, vec![0, 1, 0])?;
/// assert_eq!(data.design().n_parameters(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset<'a> {
    pub(crate) design: Design<'a>,
    labels: Cow<'a, [u32]>,
    weights: Option<Cow<'a, [f64]>>,
    total_weight: f64,
}

impl<'a> Dataset<'a> {
    /// An event's label is its class, or the place of the observed candidate within its group.
    pub fn new(
        design: Design<'a>,
        labels: impl Into<Cow<'a, [u32]>>,
    ) -> Result<Self, DatasetError> {
        let labels = labels.into();
        DatasetError::check_length("labels", design.n_events(), labels.len())?;
        if labels.is_empty() {
            return Err(DatasetError::NoWeight);
        }
        for (event, &label) in labels.iter().enumerate() {
            let n_choices = match design.layout {
                Layout::Logistic => 2,
                _ => design.scores_of(event..event + 1).len(),
            };
            if label as usize >= n_choices {
                return Err(DatasetError::Label { event, label, n_choices });
            }
        }
        Ok(Self { design, total_weight: labels.len() as f64, labels, weights: None })
    }

    /// Puts together the parts of another data set without reading them.
    ///
    /// # Safety
    /// The checked constructors must accept the same parts, and give this total weight.
    pub unsafe fn new_unchecked(
        features: Matrix<'a>,
        (layout, has_intercept): (Layout<'a>, bool),
        offsets: Option<&'a [f64]>,
        labels: &'a [u32],
        (weights, total_weight): (Option<&'a [f64]>, f64),
    ) -> Self {
        let design = Design { features, layout, has_intercept, offsets: offsets.map(Cow::from) };
        Self { design, labels: labels.into(), weights: weights.map(Cow::from), total_weight }
    }

    /// Gives each event a weight `sᵢ`.
    pub fn with_weights(
        mut self,
        weights: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, DatasetError> {
        let weights = weights.into();
        DatasetError::check_length("weights", self.labels.len(), weights.len())?;
        if let Some(event) =
            weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight))
        {
            return Err(DatasetError::Weight { event, value: weights[event] });
        }
        self.total_weight = logitlab_kernels::vector::sum(&weights);
        self.weights = Some(weights);
        if self.total_weight.is_normal() { Ok(self) } else { Err(DatasetError::NoWeight) }
    }

    /// The same data, sharing these arrays.
    pub fn borrowed(&self) -> Dataset<'_> {
        Dataset {
            design: self.design.borrowed(),
            labels: Cow::Borrowed(&self.labels),
            weights: self.weights().map(Cow::Borrowed),
            total_weight: self.total_weight,
        }
    }

    /// The same data with another matrix of the same size.
    pub fn with_features(mut self, features: Matrix<'a>) -> Result<Self, DatasetError> {
        let old = &self.design.features;
        DatasetError::check_length("rows", old.n_rows(), features.n_rows())?;
        DatasetError::check_length("columns", old.n_columns(), features.n_columns())?;
        self.design.features = features;
        Ok(self)
    }

    /// The same data with other parameters for the same scores, such as other pairs.
    pub fn with_layout(mut self, layout: Layout<'a>) -> Result<Self, DatasetError> {
        let old = &self.design.layout;
        if matches!(layout, Layout::Grouped { .. })
            || layout.kind() != old.kind()
            || layout.scores_per_row() != old.scores_per_row()
        {
            return Err(DatasetError::Layout("the new layout must give the same scores"));
        }
        layout.check(&self.design.features).map_err(DatasetError::Layout)?;
        self.design.layout = layout;
        Ok(self)
    }

    /// A copy of the listed events, with their weights.
    pub fn select(&self, events: &[u32]) -> Result<Dataset<'_>, DatasetError> {
        let design = &self.design;
        let each = || events.iter().map(|&event| event as usize..event as usize + 1);
        let (features, layout) = match design.layout {
            Layout::Grouped { .. } => {
                let (mut rows, mut starts) = (Vec::new(), vec![0]);
                for event in each() {
                    rows.extend(design.rows_of(event).map(|row| row as u32));
                    starts.push(rows.len());
                }
                (design.features.select_rows(&rows), Layout::Grouped { starts: starts.into() })
            }
            _ => (design.features.select_rows(events), design.layout.borrowed()),
        };
        let offsets = design.offsets().map(|offsets| {
            each().flat_map(|event| &offsets[design.scores_of(event)]).copied().collect()
        });
        let design = Design { features, layout, has_intercept: design.has_intercept, offsets };
        let labels: Vec<u32> = each().map(|event| self.labels[event.start]).collect();
        let selection = Dataset::new(design, labels)?;
        match self.weights() {
            Some(weights) => {
                selection.with_weights(each().map(|e| weights[e.start]).collect::<Vec<_>>())
            }
            None => Ok(selection),
        }
    }

    /// The rows and their layout.
    #[inline(always)]
    pub fn design(&self) -> &Design<'a> {
        &self.design
    }

    /// The label of each event.
    #[inline(always)]
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The weight of each event, or `None` where all are 1.
    #[inline(always)]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight `sᵢ` of one event.
    #[inline(always)]
    pub fn weight(&self, event: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[event])
    }

    /// `Σ sᵢ`.
    #[inline(always)]
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The sizes.
    pub fn shape(&self) -> Shape {
        Shape {
            model: self.design.layout.kind(),
            n_events: self.design.n_events(),
            n_weights: self.design.n_weights(),
            n_intercepts: self.design.n_intercepts(),
            total_weight: self.total_weight,
        }
    }

    /// Whether an event's scores put its label strictly first.
    #[inline(always)]
    pub fn is_classified(&self, event: usize, scores: &[f64]) -> bool {
        let label = self.labels[event] as usize;
        match self.design.layout {
            Layout::Logistic => scores[0] * (2.0 * label as f64 - 1.0) > 0.0,
            _ => scores.iter().enumerate().all(|(at, &score)| at == label || score < scores[label]),
        }
    }

    /// The number of events of positive weight whose label does not come strictly first at `point`.
    pub fn training_errors(&self, point: &[f64]) -> usize {
        let design = &self.design;
        let count = |events: Range<usize>| {
            let (mut scores, mut errors) = (Vec::new(), 0);
            for block in design.blocks(events) {
                scores.resize(design.scores_of(block.clone()).len(), 0.0);
                design.scores(block.clone(), point, &mut scores);
                for (event, scores) in design.split(block, &mut scores) {
                    errors +=
                        usize::from(self.weight(event) > 0.0 && !self.is_classified(event, scores));
                }
            }
            errors
        };
        parallel::map_ranges(design.n_events(), design.pass_cost(), count).iter().sum()
    }
}

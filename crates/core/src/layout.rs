//! The four models, as ways in which rows and parameters give scores.

use std::borrow::Cow;
use std::ops::Range;

use logitlab_kernels::Matrix;

/// The families of log-linear models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelKind {
    /// See [`Layout::Logistic`].
    Logistic,
    /// See [`Layout::Softmax`].
    Softmax,
    /// See [`Layout::Pairs`].
    Pairs,
    /// See [`Layout::Grouped`].
    Grouped,
}

/// How rows and parameters give scores. An *event* is one observed choice.
#[derive(Debug, Clone, PartialEq)]
pub enum Layout<'a> {
    /// An event is a row with one score, the log odds of class 1. Parameter `j` is column `j`'s
    /// weight, and the intercept comes last.
    Logistic,
    /// An event is a row with a score per class. Parameter `j·n_classes + k` joins column `j` and
    /// class `k`, and the intercepts come last. Without them, this is also maximum entropy over
    /// all (predicate, label) pairs.
    Softmax {
        /// At least 2.
        n_classes: usize,
    },
    /// Maximum entropy with a parameter for some (predicate, label) pairs only.
    Pairs(Pairs<'a>),
    /// Maximum entropy with general features: an event is a run of rows, each a candidate with
    /// one score. Parameter `j` is column `j`'s weight.
    Grouped {
        /// Event `i` holds the rows `starts[i]..starts[i + 1]`.
        starts: Cow<'a, [usize]>,
    },
}

/// The (predicate, label) pairs that have a parameter, in order of predicate and then label.
#[derive(Debug, Clone, PartialEq)]
pub struct Pairs<'a> {
    /// At least 2.
    pub n_classes: usize,
    /// Column `j` has the parameters `starts[j]..starts[j + 1]`.
    pub starts: Cow<'a, [usize]>,
    /// The class of each parameter.
    pub classes: Cow<'a, [u32]>,
}

impl Pairs<'_> {
    /// The pairs of a column and a row's label that occur with a value other than 0.
    /// Rows of weight 0 are as if absent.
    pub fn seen(
        features: &Matrix<'_>,
        labels: &[u32],
        weights: Option<&[f64]>,
        n_classes: usize,
    ) -> Pairs<'static> {
        // With rows taken class by class, a column's last class tells whether a pair is new.
        let counts = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let mut rows: Vec<usize> = (0..labels.len()).filter(counts).collect();
        rows.sort_by_key(|&row| labels[row]);
        let mut last_class = vec![u32::MAX; features.n_columns()];
        let mut found = Vec::new();
        for row in rows {
            features.row(row).for_each(|column, value| {
                if value != 0.0 && last_class[column] != labels[row] {
                    last_class[column] = labels[row];
                    found.push((column as u32, labels[row]));
                }
            });
        }
        found.sort_unstable();
        let mut starts = vec![0; features.n_columns() + 1];
        found.iter().for_each(|&(column, _)| starts[column as usize + 1] += 1);
        (0..features.n_columns()).for_each(|column| starts[column + 1] += starts[column]);
        Pairs {
            n_classes,
            starts: starts.into(),
            classes: found.iter().map(|pair| pair.1).collect(),
        }
    }

    /// The parameters of one column.
    #[inline(always)]
    pub fn of_column(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }
}

impl Layout<'_> {
    /// The family of the model.
    pub fn kind(&self) -> ModelKind {
        match self {
            Self::Logistic => ModelKind::Logistic,
            Self::Softmax { .. } => ModelKind::Softmax,
            Self::Pairs(_) => ModelKind::Pairs,
            Self::Grouped { .. } => ModelKind::Grouped,
        }
    }

    /// The number of scores that one row of the matrix gives.
    #[inline(always)]
    pub fn scores_per_row(&self) -> usize {
        match self {
            Self::Logistic | Self::Grouped { .. } => 1,
            Self::Softmax { n_classes } | Self::Pairs(Pairs { n_classes, .. }) => *n_classes,
        }
    }

    /// The parameters that multiply one column.
    pub fn parameters_of_column(&self, column: usize) -> Range<usize> {
        match self {
            Self::Pairs(pairs) => pairs.of_column(column),
            _ => column * self.scores_per_row()..(column + 1) * self.scores_per_row(),
        }
    }

    /// The same layout, sharing these arrays.
    pub fn borrowed(&self) -> Layout<'_> {
        match self {
            Self::Logistic => Layout::Logistic,
            Self::Softmax { n_classes } => Layout::Softmax { n_classes: *n_classes },
            Self::Pairs(pairs) => Layout::Pairs(Pairs {
                n_classes: pairs.n_classes,
                starts: Cow::Borrowed(&pairs.starts),
                classes: Cow::Borrowed(&pairs.classes),
            }),
            Self::Grouped { starts } => Layout::Grouped { starts: Cow::Borrowed(starts) },
        }
    }

    pub(crate) fn check(&self, features: &Matrix<'_>) -> Result<(), &'static str> {
        let spans =
            |starts: &[usize], end| starts.first() == Some(&0) && starts.last() == Some(&end);
        match self {
            Self::Softmax { n_classes } | Self::Pairs(Pairs { n_classes, .. })
                if *n_classes < 2 =>
            {
                Err("a model needs at least two classes")
            }
            Self::Pairs(pairs) => {
                let rising = |column| {
                    let classes = &pairs.classes[pairs.of_column(column)];
                    classes.is_sorted_by(|a, b| a < b)
                        && classes.last().is_none_or(|&last| (last as usize) < pairs.n_classes)
                };
                let valid = pairs.starts.len() == features.n_columns() + 1
                    && spans(&pairs.starts, pairs.classes.len())
                    && pairs.starts.is_sorted()
                    && (0..features.n_columns()).all(rising);
                valid.then_some(()).ok_or("each column's pairs must name distinct classes in order")
            }
            Self::Grouped { starts } => {
                let valid = spans(starts, features.n_rows()) && starts.is_sorted_by(|a, b| a < b);
                valid.then_some(()).ok_or("groups must cover the rows in order, and none be empty")
            }
            _ => Ok(()),
        }
    }
}

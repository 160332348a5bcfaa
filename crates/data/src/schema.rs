//! What the columns and classes of a data set mean: all that is needed to read more rows like it.

use std::borrow::Cow;

use logitlab_core::kernels::Matrix;
use logitlab_core::{Design, Layout, Pairs};
use serde::{Deserialize, Serialize};

use crate::Format;
use crate::meaning::Lookup;

/// The meaning of a data set's columns and classes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// How rows and parameters give scores.
    pub family: Family,
    /// Whether the model has intercepts.
    pub intercept: bool,
    /// The labels, in order. For a grouped model, those of the other rows and the observed one.
    pub classes: Vec<String>,
    /// The label column of a CSV file.
    pub target: Option<String>,
    /// The CSV column of row weights.
    pub weights: Option<String>,
    /// The CSV column of offsets.
    pub offset: Option<String>,
    /// The CSV column that groups rows, or `qid`.
    pub group: Option<String>,
    /// The words that meant "missing" in a CSV file, if not the usual ones.
    pub na: Vec<String>,
    /// Where the features come from.
    pub inputs: Inputs,
}

/// A [`Layout`] without its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// One weight per feature, for the later of two classes.
    Logistic,
    /// One weight per feature and class.
    Softmax,
    /// One weight per listed (feature, class) pair.
    Pairs {
        /// Feature `j` has the parameters `starts[j]..starts[j + 1]`.
        starts: Vec<usize>,
        /// The class of each parameter.
        classes: Vec<u32>,
    },
    /// One weight per feature, and a softmax over the rows of each group.
    Grouped,
    /// A logistic model for each class against the rest, whose probabilities are scaled to a sum of 1. Only
    /// an imported model has it.
    #[serde(rename = "one-vs-rest")]
    OneVsRest,
}

/// The origin of each feature, in the order of the matrix's columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inputs {
    /// The columns of a CSV file.
    Columns(Vec<Column>),
    /// The LIBSVM indices in use, rising.
    Indices(Vec<u64>),
    /// The predicates of an event file, in order of first appearance.
    Predicates(Vec<String>),
}

/// A CSV column that gives features.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in the header.
    pub name: String,
    /// For a text column, its levels in order. Each but the first has an indicator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
}

/// The names of a schema's features. Numbers become text only when asked for, since there may be millions.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum FeatureNames<'a> {
    Texts(Cow<'a, [String]>),
    Numbers(&'a [u64]),
}

impl FeatureNames<'_> {
    /// One feature's name.
    pub fn get(&self, feature: usize) -> Cow<'_, str> {
        match self {
            Self::Texts(names) => names[feature].as_str().into(),
            Self::Numbers(indices) => indices[feature].to_string().into(),
        }
    }

    /// All of them.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        let length = match self {
            Self::Texts(names) => names.len(),
            Self::Numbers(indices) => indices.len(),
        };
        (0..length).map(|feature| self.get(feature))
    }
}

impl Serialize for FeatureNames<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Column {
    /// How many features it gives.
    pub fn n_features(&self) -> usize {
        self.levels.as_ref().map_or(1, |levels| levels.len().saturating_sub(1))
    }
}

impl Schema {
    /// A softmax model with no intercept and no special column.
    pub fn new(classes: Vec<String>, inputs: Inputs) -> Self {
        let (target, weights, offset, group, na) = Default::default();
        Self {
            family: Family::Softmax,
            intercept: false,
            classes,
            target,
            weights,
            offset,
            group,
            na,
            inputs,
        }
    }

    /// The name of each column of the matrix.
    pub fn feature_names(&self) -> FeatureNames<'_> {
        let of_column = |Column { name, levels }: &Column| match levels {
            Some(levels) => levels.iter().skip(1).map(|level| format!("{name}={level}")).collect(),
            None => vec![name.clone()],
        };
        match &self.inputs {
            Inputs::Columns(columns) => {
                FeatureNames::Texts(columns.iter().flat_map(of_column).collect())
            }
            Inputs::Indices(indices) => FeatureNames::Numbers(indices),
            Inputs::Predicates(names) => FeatureNames::Texts(names.into()),
        }
    }

    /// The model over no rows.
    pub fn design(&self) -> Result<Design<'static>, String> {
        let no_rows =
            Matrix::dense(0, self.n_features(), Vec::new()).map_err(|error| error.to_string())?;
        Design::new(no_rows, self.layout(vec![0]), self.intercept)
            .map_err(|error| error.to_string())
    }

    /// The class that a user means by `label`, as a file's labels are matched.
    pub fn class_of(&self, label: &str) -> Option<usize> {
        self.class_lookup().find(label).map(|class| class as usize)
    }

    pub(crate) fn class_lookup(&self) -> Lookup {
        match self.format() {
            Format::Csv => Lookup::lenient(&self.classes),
            _ => Lookup::exact(&self.classes),
        }
    }

    /// The number of columns of the matrix.
    pub fn n_features(&self) -> usize {
        match &self.inputs {
            Inputs::Columns(columns) => columns.iter().map(Column::n_features).sum(),
            Inputs::Indices(indices) => indices.len(),
            Inputs::Predicates(names) => names.len(),
        }
    }

    /// The format of the files that this schema reads.
    pub fn format(&self) -> Format {
        match self.inputs {
            Inputs::Columns(_) => Format::Csv,
            Inputs::Indices(_) => Format::Libsvm,
            Inputs::Predicates(_) => Format::Events,
        }
    }

    /// The layout of rows under this schema. Only a grouped model uses `group_starts`.
    pub fn layout(&self, group_starts: Vec<usize>) -> Layout<'static> {
        let n_classes = self.classes.len();
        match &self.family {
            Family::Logistic => Layout::Logistic,
            Family::Softmax | Family::OneVsRest => Layout::Softmax { n_classes },
            Family::Pairs { starts, classes } => {
                let (starts, classes) = (starts.clone().into(), classes.clone().into());
                Layout::Pairs(Pairs { n_classes, starts, classes })
            }
            Family::Grouped => Layout::Grouped { starts: group_starts.into() },
        }
    }
}

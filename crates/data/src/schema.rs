//! What the columns and classes of a data set mean: all that is needed to read more rows like it.

use logitlab_core::{Layout, Pairs};
use serde::{Deserialize, Serialize};

use crate::Format;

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
    pub fn feature_names(&self) -> Vec<String> {
        let of_column = |Column { name, levels }: &Column| match levels {
            Some(levels) => levels.iter().skip(1).map(|level| format!("{name}={level}")).collect(),
            None => vec![name.clone()],
        };
        match &self.inputs {
            Inputs::Columns(columns) => columns.iter().flat_map(of_column).collect(),
            Inputs::Indices(indices) => indices.iter().map(u64::to_string).collect(),
            Inputs::Predicates(names) => names.clone(),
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
    pub(crate) fn layout(&self, group_starts: Vec<usize>) -> Layout<'static> {
        let n_classes = self.classes.len();
        match &self.family {
            Family::Logistic => Layout::Logistic,
            Family::Softmax => Layout::Softmax { n_classes },
            Family::Pairs { starts, classes } => {
                let (starts, classes) = (starts.clone().into(), classes.clone().into());
                Layout::Pairs(Pairs { n_classes, starts, classes })
            }
            Family::Grouped => Layout::Grouped { starts: group_starts.into() },
        }
    }
}

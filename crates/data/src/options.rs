//! The options that decide which model a file gives.

use serde::{Deserialize, Serialize};

/// How to turn a file into a data set. The names are those of `logitlab fit` and of a config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataOptions {
    /// The label column of a CSV file. By default the one named `y`, else the last.
    pub target: Option<String>,
    /// The CSV column of row weights.
    pub weights: Option<String>,
    /// The CSV column that is added to each row's score, in a logistic or grouped model.
    pub offset: Option<String>,
    /// The CSV column, or `qid` in a LIBSVM file, that joins candidate rows into one event.
    pub group: Option<String>,
    /// Which (feature, label) pairs have a weight. An event file defaults to [`Features::Seen`].
    /// Setting it makes a CSV or LIBSVM file a maximum-entropy model too.
    pub features: Option<Features>,
    /// What a missing CSV cell does.
    pub missing: Missing,
    /// Whether a logistic or softmax model has an intercept. Maximum-entropy models have none.
    pub intercept: bool,
    /// CSV columns to leave out.
    pub ignore: Vec<String>,
    /// CSV columns to turn into indicators, whatever they hold.
    pub categorical: Vec<String>,
    /// The format, where neither the file's name nor its first lines tell.
    pub format: Option<Format>,
    /// The decimal mark of a CSV file, where its numbers do not tell.
    pub decimal: Option<Decimal>,
}

impl Default for DataOptions {
    fn default() -> Self {
        Self {
            target: None,
            weights: None,
            offset: None,
            group: None,
            features: None,
            missing: Missing::Refuse,
            intercept: true,
            ignore: Vec::new(),
            categorical: Vec::new(),
            format: None,
            decimal: None,
        }
    }
}

/// The format of a data file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A table with a header, separated by commas, semicolons, tabs, bars or spaces.
    Csv,
    /// A label, then `index:value` pairs.
    Libsvm,
    /// A label, then predicates, each `name` or `name:value`.
    Events,
}

/// The (feature, label) pairs of a maximum-entropy model that have a weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Features {
    /// Those that occur in the training data.
    Seen,
    /// Every pair.
    All,
}

/// What to do with a row that has a missing cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Stop, and name the line and the column.
    Refuse,
    /// Leave the row out, and say how many were.
    Drop,
}

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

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
    /// CSV columns to leave out. An item may be several names with commas between.
    pub ignore: Vec<String>,
    /// CSV columns to turn into indicators, whatever they hold.
    pub categorical: Vec<String>,
    /// The format, where neither the file's name nor its first lines tell.
    pub format: Option<Format>,
    /// The decimal mark of a CSV file, where its numbers do not tell.
    pub decimal: Option<Decimal>,
    /// Whether a CSV file has a header. If not, its columns are named 1, 2, 3 and so on.
    pub header: bool,
    /// The words that mean "missing" in a CSV file, in place of `NA` and its kin if any are given.
    pub na: Vec<String>,
    /// Whether CSV labels and levels that differ only in letter case are different.
    pub exact_text: bool,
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
            header: true,
            na: Vec::new(),
            exact_text: false,
        }
    }
}

impl DataOptions {
    /// Refuses the options that name columns, for a format that has none. A target is let pass,
    /// since the labels' place is not in doubt.
    pub(crate) fn check_without_columns(&self, format: Format) -> Result<(), String> {
        let is_qid = format == Format::Libsvm && self.group.as_deref() == Some("qid");
        let options = [
            ("--weights", self.weights.is_some()),
            ("--offset", self.offset.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
            ("--group, other than `--group qid` for LIBSVM,", self.group.is_some() && !is_qid),
        ];
        match options.iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => {
                Err(format!("{option} names a CSV column, and these data are not CSV"))
            }
            None => Ok(()),
        }
    }
}

/// The format of a data file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// A table with a header, separated by commas, semicolons, tabs, bars or spaces; or one in Parquet.
    Csv,
    /// A label, then `index:value` pairs.
    Libsvm,
    /// A label, then predicates, each `name` or `name:value`.
    Events,
}

impl Format {
    /// The format that a file's name stands for, such as CSV for `a.TSV.gz`.
    pub fn of_file(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let mut endings = name.split_once('.')?.1.rsplit('.');
        match endings.find(|ending| !["gz", "bz2", "xz", "zst", "txt"].contains(ending))? {
            "csv" | "tsv" | "tab" | "psv" | "parquet" => Some(Self::Csv),
            "svm" | "libsvm" | "svmlight" => Some(Self::Libsvm),
            "events" => Some(Self::Events),
            _ => None,
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Csv => "CSV",
            Self::Libsvm => "LIBSVM",
            Self::Events => "event",
        })
    }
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

//! The arguments of `logitlab fit`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use logitlab::{ClassWeights, FitOptions};
use logitlab_core::Value;
use logitlab_data::{DataOptions, Features, Missing, Schema, printable};

use super::path::PathArguments;
use crate::reading::{Reading, one_of};

const EXAMPLES: &str = "Examples:
  logitlab fit anes96
  logitlab fit patients.csv --target outcome --ignore id --output model.json
  logitlab fit trial.csv --firth --categorical centre
  logitlab fit spambase --cv 10 --l1-ratio 1 --standardize --plot path.svg
  logitlab fit reviews.svm.gz --l1 1e-4 --json
  logitlab fit tags.events --l2 1e-5 --solver iis --tol 1e-4

Exit codes: 0 fitted, 2 bad input or usage, 3 separation, 4 stopped short of the tolerance";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A CSV, Parquet, LIBSVM or event file, compressed or not, a name in the catalogue, or - for standard input
    pub data: PathBuf,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    pub json: bool,
    /// Write the model here, for `logitlab predict`
    #[arg(long, short, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Write the model even if the solver stops short. The exit code is still 4
    #[arg(long, requires = "output")]
    pub save_unconverged: bool,

    /// The labels [default: the column named y, else the last]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    target: Option<String>,
    /// Row weights: a row of weight 3 counts as three rows
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    weights: Option<String>,
    /// A known amount that is added to each row's score
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    offset: Option<String>,
    /// Join rows into choices, in which label 1 marks the observed row; `qid` for LIBSVM
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    group: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    ignore: Vec<String>,
    /// Columns to turn into indicators, whatever they hold
    #[arg(long, value_name = "COLUMNS", help_heading = "Columns")]
    categorical: Vec<String>,
    /// What to do with a row that has a missing cell
    #[arg(long, default_value = "refuse", value_parser = one_of::<Missing>(&["refuse", "drop"]), help_heading = "Columns")]
    missing: Missing,
    /// Keep apart labels and levels that differ only in letter case
    #[arg(long, help_heading = "Columns")]
    exact_text: bool,

    /// The L2 penalty [default: 0, or 1/rows if the data are separated]
    #[arg(long, value_name = "X", help_heading = "Model")]
    l2: Option<f64>,
    /// The L1 penalty [default: 0]
    #[arg(long, value_name = "X", help_heading = "Model")]
    l1: Option<f64>,
    /// Apply Firth's correction, which removes small-sample bias and copes with separation
    #[arg(long, conflicts_with_all = ["solver", "tol", "set"], help_heading = "Model")]
    firth: bool,
    /// Give sandwich (HC0) standard errors, which do not assume that the model is right
    #[arg(long, help_heading = "Model")]
    robust: bool,
    /// Multiply a class's row weights, as in `yes=5`; `balanced` gives every class the same total
    #[arg(
        long,
        alias = "class-weights",
        value_name = "CLASS=X",
        allow_hyphen_values = true,
        help_heading = "Model"
    )]
    class_weight: Vec<String>,
    /// Fit no intercept
    #[arg(long, help_heading = "Model")]
    no_intercept: bool,
    /// Penalise each column in units of its standard deviation
    #[arg(long, help_heading = "Model")]
    standardize: bool,
    /// Fit maximum entropy over these (feature, label) pairs [default for event files: seen]
    #[arg(long, value_parser = one_of::<Features>(&["seen", "all"]), help_heading = "Model")]
    features: Option<Features>,

    /// The method; `logitlab solvers` lists them
    #[arg(long, value_name = "NAME", default_value = "auto", help_heading = "Solver")]
    solver: String,
    /// Set one of the solver's parameters
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, help_heading = "Solver")]
    set: Vec<(String, Value)>,
    /// Stop at this gap [default: go on until the coefficients settle]
    #[arg(long, value_name = "GAP", help_heading = "Solver")]
    tol: Option<f64>,
    /// Stop after this many passes over the data
    #[arg(long, value_name = "N", help_heading = "Solver")]
    max_passes: Option<f64>,
    /// The seed of a solver that samples
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Solver")]
    seed: u64,

    #[command(flatten)]
    pub path: PathArguments,
    #[command(flatten)]
    pub reading: Reading,
}

fn setting(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let typed = (value.parse().map(Value::Flag).ok())
        .or_else(|| value.parse().map(Value::Integer).ok())
        .or_else(|| value.parse().map(Value::Real).ok());
    Ok((name.into(), typed.unwrap_or_else(|| Value::Text(value.into()))))
}

impl Arguments {
    pub fn data_options(&self) -> DataOptions {
        DataOptions {
            target: self.target.clone(),
            weights: self.weights.clone(),
            offset: self.offset.clone(),
            group: self.group.clone(),
            features: self.features,
            missing: self.missing,
            intercept: !self.no_intercept,
            ignore: self.ignore.clone(),
            categorical: self.categorical.clone(),
            exact_text: self.exact_text,
            ..self.reading.options()
        }
    }

    pub fn class_weights(&self, schema: &Schema) -> Result<Option<ClassWeights>> {
        match &self.class_weight[..] {
            [] => return Ok(None),
            [only] if only == "balanced" => return Ok(Some(ClassWeights::Balanced)),
            _ => {}
        }
        let mut factors = vec![1.0; schema.classes.len()];
        // A comma separates items, unless it is part of a class's name.
        let is_whole = |item: &str| {
            item.rsplit_once('=')
                .is_some_and(|own| schema.class_of(own.0).is_some() && !own.1.contains(','))
        };
        for item in self
            .class_weight
            .iter()
            .flat_map(|list| list.split(|letter| letter == ',' && !is_whole(list)))
        {
            let about = |cause: &str| format!("--class-weight {}: {cause}", printable(item));
            let (class, factor) = item
                .rsplit_once('=')
                .with_context(|| about("expected CLASS=X, or `balanced` alone"))?;
            let known = || {
                printable(&schema.classes.iter().take(10).cloned().collect::<Vec<_>>().join(", "))
            };
            let class = schema
                .class_of(class)
                .with_context(|| about(&format!("no such class among {}", known())))?;
            let factor = factor
                .trim()
                .parse()
                .ok()
                .filter(|factor: &f64| factor.is_normal() && *factor > 0.0);
            factors[class] =
                factor.with_context(|| about("the weight must be a number above 0"))?;
        }
        Ok(Some(ClassWeights::Given(factors)))
    }

    pub fn fit_options(&self) -> FitOptions {
        FitOptions {
            l2: self.l2,
            l1: self.l1,
            standardize: self.standardize,
            firth: self.firth,
            robust: self.robust,
            solver: Some(self.solver.clone()),
            parameters: self.set.clone(),
            tol: self.tol,
            max_passes: self.max_passes,
            seed: self.seed,
            ..FitOptions::default()
        }
    }
}

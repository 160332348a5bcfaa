//! The arguments that say how a data file is written, which `fit` and `predict` share.

use std::num::NonZeroUsize;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use logitlab_data::{DataOptions, Decimal, Format};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StringDeserializer};

/// A parser for one of `names`, which are an enum's names in a config.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(StringDeserializer::<Error>::new(name)))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The file's format [default: by its name, else by its first lines]
    #[arg(long, value_parser = one_of::<Format>(&["csv", "libsvm", "events"]))]
    format: Option<Format>,
    /// A CSV file's decimal mark [default: by its numbers]
    #[arg(long, value_parser = one_of::<Decimal>(&["point", "comma"]))]
    decimal: Option<Decimal>,
    /// The CSV file has no header: its columns are named 1, 2, 3 and so on
    #[arg(long)]
    no_header: bool,
    /// The words that mean "missing", in place of NA and its kin
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    na: Vec<String>,
    /// The number of threads [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl Reading {
    pub fn options(&self) -> DataOptions {
        let (format, decimal, header, na) =
            (self.format, self.decimal, !self.no_header, self.na.clone());
        DataOptions { format, decimal, header, na, ..DataOptions::default() }
    }
}

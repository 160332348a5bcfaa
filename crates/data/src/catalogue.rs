//! Data sets by name.

use crate::error::{Fault, Result};
use crate::source::Stored;

macro_rules! bundled {
    ($($file:literal),*) => {
        &[$(($file, include_bytes!(concat!("../../../datasets/", $file)))),*]
    };
}

static BUNDLED: &[(&str, &[u8])] = bundled!(
    "anes96.csv",
    "anes96_pid.csv",
    "digits.csv.xz",
    "heart_scale.svm",
    "iris.csv",
    "movie_reviews.svm.xz",
    "spambase.csv",
    "wdbc.csv",
    "wine.csv"
);

/// Every name in the catalogue.
pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    BUNDLED.iter().filter_map(|(file, _)| file.split('.').next())
}

/// The file name and contents of a data set that is built into the program.
pub fn bundled(name: &str) -> Option<(&'static str, &'static [u8])> {
    BUNDLED.iter().copied().find(|(file, _)| file.split('.').next() == Some(name))
}

pub(crate) fn open(name: &str) -> Result<Stored> {
    let (file, bytes) = bundled(name).ok_or_else(|| Fault::invalid("no such data set"))?;
    Ok(Stored { bytes: Box::new(bytes), name: file.into() })
}

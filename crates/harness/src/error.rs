//! Why a benchmark cannot run. What a solver does wrong is a run's status, not an error.

use std::io;
use std::path::{Path, PathBuf};

/// Why a benchmark cannot run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum HarnessError {
    #[error("{}{}: {message}", path.display(), line.map_or(String::new(), |n| format!(", line {n}")))]
    Config { path: PathBuf, line: Option<usize>, message: String },
    #[error("--only: {0}")]
    Filter(String),
    #[error("{what}: {cause}")]
    System { what: String, cause: io::Error },
}

pub(crate) type Result<T, E = HarnessError> = std::result::Result<T, E>;

impl HarnessError {
    pub(crate) fn system(what: &str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { what: what.into(), cause }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { what: path.display().to_string(), cause }
    }
}

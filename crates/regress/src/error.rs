//! Why the gate could not judge.

use std::path::{Path, PathBuf};

/// A failure of the gate itself, which is no verdict on the change.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum GateError {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{what} failed: {cause}")]
    Command { what: String, cause: String },
    #[error(transparent)]
    Report(#[from] logitlab_report::Error),
}

pub(crate) type Result<T> = std::result::Result<T, GateError>;

impl GateError {
    pub(crate) fn file<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::File { path: path.into(), cause: cause.to_string() }
    }
}

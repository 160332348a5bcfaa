//! Errors that name the place and the cause.

use std::fmt::Display;

/// Why data or a model could not be read. `origin` names the file, data set or generator.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum DataError {
    /// The bytes could not be had.
    #[error("{origin}: {cause}")]
    Io { origin: String, cause: std::io::Error },
    /// One line is at fault. Lines count from 1.
    #[error("{origin}, line {line}: {cause}")]
    Line { origin: String, line: u64, cause: String },
    /// The whole is at fault, or does not suit the options.
    #[error("{origin}: {cause}")]
    Invalid { origin: String, cause: String },
}

/// An error that does not know its origin yet.
#[derive(Debug)]
pub(crate) enum Fault {
    Io(std::io::Error),
    Line(u64, String),
    Invalid(String),
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn invalid(cause: impl Display) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub fn of(self, origin: impl Display) -> DataError {
        let origin = origin.to_string();
        match self {
            Self::Io(cause) => DataError::Io { origin, cause },
            Self::Line(line, cause) => DataError::Line { origin, line, cause },
            Self::Invalid(cause) => DataError::Invalid { origin, cause },
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

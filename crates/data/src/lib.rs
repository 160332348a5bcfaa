//! From files, catalogue names and generators to a [`logitlab_core::Dataset`], and back to
//! predictions.
//!
//! ```
//! use logitlab_data::{DataOptions, Source, load};
//!
//! let iris = load(&Source::Catalogue("iris".into()), &DataOptions::default())?;
//! assert_eq!(iris.schema.classes.len(), 3);
//! assert_eq!(iris.dataset.shape().n_events, 150);
//! # Ok::<(), logitlab_data::DataError>(())
//! ```

pub mod catalogue;
mod csv;
mod error;
mod generate;
mod liblinear;
pub mod limits;
mod load;
mod meaning;
mod model;
mod options;
mod parquet;
mod predict;
mod read;
mod schema;
mod source;
mod text;

pub use error::DataError;
pub use generate::{Generator, GeneratorKind};
pub use load::{Loaded, load, load_held_out};
pub use logitlab_files::{check_writable, write_atomically, write_atomically_with};
pub use meaning::Lookup;
pub use model::{MODEL_VERSION, Model, Statistics, Training};
pub use options::{DataOptions, Decimal, Features, Format, Missing};
pub use predict::PredictError;
pub use schema::{Column, Family, FeatureNames, Inputs, Schema};
pub use source::Source;
pub use text::{counted, printable};

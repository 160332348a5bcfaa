//! The conformance suite: the [`Rule`]s that every solver keeps, on one shared set of [`cases`].
//!
//! [`check`] runs in this process and survives panics. [`isolation`] runs it in another, and
//! gives a verdict on a solver that crashes or hangs as well.

pub mod cases;
mod generate;
pub mod isolation;
mod parameters;
mod reference;
mod run;
mod suite;
mod verdict;

pub use suite::check;
pub use verdict::{Rule, Verdict};

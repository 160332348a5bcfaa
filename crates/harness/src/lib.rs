//! Races solvers: from a config to [`logitlab_results::Results`].
//!
//! [`Config::read`] checks a config, [`Benchmark::plan`] checks its solvers and reads its data, and
//! [`Benchmark::run`] runs the race. Each run is a process: for a linked or loaded solver, this
//! program again, which must call [`worker::serve`] when its one argument is [`worker::ARGUMENT`].
//! Runs are isolated by process groups, so the harness needs a Unix.

mod arrays;
mod benchmark;
mod command;
mod config;
mod digest;
mod entrant;
mod error;
mod machine;
mod problem;
mod process;
pub mod program;
mod race;
mod record;
mod resident;
mod runner;
mod score;
mod store;
mod tune;
pub mod worker;

pub use benchmark::{Benchmark, Progress};
pub use config::Config;
pub use error::HarnessError;
pub use store::Store;

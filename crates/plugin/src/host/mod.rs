//! The side of logitlab: it opens a library, offers it a problem, and drives its solver.

mod loader;
mod offer;
mod solver;

pub use loader::{LoadError, load, load_all, load_method};
pub use solver::LoadedMethod;

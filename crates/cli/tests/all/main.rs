//! The command, run as a user runs it.

mod check_solver;
mod fit;

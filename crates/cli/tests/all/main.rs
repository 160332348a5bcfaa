//! The command, run as a user runs it.

mod bench;
mod check_solver;
mod fit;
mod regress;

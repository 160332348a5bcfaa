//! The report, from results to files.

mod made_up;
mod merging;
mod names;
mod ranking;
mod reading;
mod sweeps;

//! Log-linear models, and what every method that fits them has in common.
//!
//! A [`Dataset`] and a [`Penalty`] make a [`LocalProblem`]. A [`SolverFactory`] turns a
//! [`Problem`] into a [`Solver`], which takes one step at a time. The [`Driver`] owns the loop and
//! the clock, and [`certificate`] bounds how far a point is from the optimum.
//!
//! The objective is `F(w, b) = Σ sᵢ·lossᵢ / Σ sᵢ + l2/2·‖w‖² + l1·‖w‖₁`. Its *smooth part* leaves
//! out the last term. The *excess* of a point is `F − F*`, and its *gap* is `(F − F*)/(F(0) − F*)`.

pub mod certificate;
mod curvature;
mod dataset;
mod descent;
mod design;
mod driver;
mod entries;
mod layout;
pub mod line_search;
mod local;
pub mod memory;
mod moments;
pub mod normaliser;
mod parameters;
mod penalty;
mod problem;
mod scaling;
mod secants;
pub mod smoothness;
mod solver;
mod stopping;

pub use dataset::{Dataset, DatasetError};
pub use descent::{Descent, Iterate};
pub use design::Design;
pub use driver::{Cost, Driver};
pub use entries::CurvatureRows;
pub use layout::{Layout, ModelKind, Pairs};
pub use local::{Expansion, LocalProblem};
pub use logitlab_kernels as kernels;
pub use logitlab_linalg as linalg;
pub use moments::ColumnMoments;
pub use parameters::{Domain, Parameter, ParameterError, Parameters, Value, nearest};
pub use penalty::{Penalty, PenaltyError};
pub use problem::{Curvature, Events, Problem, Shape, Work};
pub use pulp;
pub use scaling::Scaling;
pub use secants::{Secant, Secants};
pub use solver::{
    Declined, Evidence, Guarantee, Method, Random, Setup, Solver, SolverFactory, SolverInfo, Step,
};
pub use stopping::{Outcome, Progress, Stop, Stopping, minimise, objective_at_zero};

//! Proximal Newton for L1 and the elastic net (Lee, Sun and Saunders, 2014): minimise the quadratic
//! model of the smooth part plus the L1 term by coordinate descent, then search along the result.
//!
//! A narrow problem's model is the Hessian itself ([`matrix`]). In a wide one, only a working
//! set of the parameters takes part ([`working_set`]): [`columns`] takes its steps, and [`steering`] makes their models.

mod columns;
mod coordinates;
mod curved;
mod dense;
mod factors;
mod focus;
mod follower;
mod matrix;
mod members;
mod steering;
mod working_set;

use logitlab_core::certificate::Quadratic;
use logitlab_core::kernels::vector;
use logitlab_core::line_search::rounding;
use logitlab_core::{Design, Guarantee, Method, Parameter, Problem, SolverInfo};

pub use follower::Follower;

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method {
    info: || {
        let help = "The whole Hessian, the columns of a working set, or whichever should be faster";
        SolverInfo::new(
            "proximal-newton",
            Guarantee::Exact,
            "Proximal Newton with working sets, for L1",
        )
        .monotone()
        .with([Parameter::choice("model", &["cheapest", "matrix", "columns"], help)])
    },
    create: |setup| {
        let uses_matrix = match setup.parameters.choice("model") {
            "cheapest" => setup.problem.dataset().is_none_or(|data| prefers_matrix(data.design())),
            choice => choice == "matrix",
        };
        if uses_matrix {
            Ok(Box::new(matrix::OnMatrix::new(setup, Default::default())?))
        } else {
            working_set::create(setup)
        }
    },
}];

/// What coordinate descent on columns spends on one model, in passes, when most parameters are in use.
const MATRIX_PASSES: f64 = 60.0;

/// Whether the whole Hessian should be faster than a working set of columns.
pub fn prefers_matrix(design: &Design<'_>) -> bool {
    design.hessian_cost() + 4.0 * design.factorisation_cost()
        < MATRIX_PASSES * design.pass_cost() as f64
}

/// Shortens a step until `F` falls by a share of the `promised` change, or as far as rounding can tell.
/// The accepted length is the last one passed to `objective`.
fn backtrack(origin: f64, promised: f64, mut objective: impl FnMut(f64) -> f64) -> Option<f64> {
    const SUFFICIENT_DECREASE: f64 = 1e-4;
    const MOST_TRIALS: i32 = 40;
    // Halve at first, and then cut ever harder.
    let mut lengths = (0..MOST_TRIALS).map(|trial| 0.5f64.powi(trial + trial * trial / 8));
    lengths.find(|&length| {
        objective(length)
            <= origin + SUFFICIENT_DECREASE * length * promised.min(0.0) + rounding(origin)
    })
}

/// How far a slope is from those that the L1 term allows at the optimum.
#[inline(always)]
fn violation(value: f64, slope: f64, l1: f64) -> f64 {
    if value == 0.0 { (slope.abs() - l1).max(0.0) } else { (slope + l1.copysign(value)).abs() }
}

fn difference(to: &[f64], from: &[f64]) -> Vec<f64> {
    to.iter().zip(from).map(|(to, from)| to - from).collect()
}

/// About what the certificate will be, at no pass.
fn estimate_excess(problem: &dyn Problem, quadratic: Quadratic<'_>) -> f64 {
    let intercept_slopes = &quadratic.gradient
        [problem.shape().n_weights * usize::from(!problem.penalty().is_zero())..];
    quadratic.ignoring_intercepts(problem.penalty()).excess
        + vector::dot(intercept_slopes, intercept_slopes)
}

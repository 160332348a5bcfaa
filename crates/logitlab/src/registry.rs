//! The solvers that are linked in.

use logitlab_core::{Method, nearest};

/// Each solver crate's methods. `cargo xtask new-solver` adds a line at the end.
const FAMILIES: &[&[Method]] = &[
    logitlab_auto::METHODS,
    logitlab_gradient::METHODS,
    logitlab_sgd::METHODS,
    logitlab_minibatch::METHODS,
    logitlab_perceptron::METHODS,
    logitlab_newton::METHODS,
    logitlab_quasi_newton::METHODS,
    logitlab_maxent::METHODS,
    logitlab_sampled_newton::METHODS,
    logitlab_dual::METHODS,
    logitlab_proximal_newton::METHODS,
    logitlab_saga::METHODS,
];

/// A name that no solver has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown solver `{name}`; the nearest is `{nearest}`")]
pub struct UnknownSolver {
    /// What was asked for.
    pub name: String,
    /// The solver whose name is most like it.
    pub nearest: String,
}

/// Every built-in solver, `auto` first.
pub fn solvers() -> impl Iterator<Item = &'static Method> {
    FAMILIES.iter().copied().flatten()
}

/// The built-in solver of this name.
pub fn solver(name: &str) -> Result<&'static Method, UnknownSolver> {
    solvers().find(|method| (method.info)().name == name).ok_or_else(|| {
        let names: Vec<String> = solvers().map(|method| (method.info)().name).collect();
        let nearest = nearest(name, names.iter().map(String::as_str)).unwrap_or_default();
        UnknownSolver { name: name.into(), nearest: nearest.into() }
    })
}

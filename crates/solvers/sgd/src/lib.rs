//! Stochastic gradient descent (Robbins and Monro, 1951): `w ← w − η·∇(lossᵢ + L2)` for one event at
//! a time. It is [`StochasticDescent`] with batches of one, and a step of the solver is an epoch.

use logitlab_core::{Guarantee, Method, SolverInfo};
use logitlab_stochastic::StochasticDescent;

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method {
    info: || {
        SolverInfo::new(
            "sgd",
            Guarantee::Stochastic,
            "Stochastic gradient descent, one row an update",
        )
        .seeded()
        .with(StochasticDescent::parameters())
    },
    create: |setup| StochasticDescent::boxed(setup, 1),
}];

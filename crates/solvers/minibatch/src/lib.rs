//! Mini-batch gradient descent: each update follows the mean gradient of `batch_size` events, the
//! last short batch included. See [`StochasticDescent`]. A step of the solver is an epoch.

use logitlab_core::{Guarantee, Method, Parameter, SolverInfo};
use logitlab_stochastic::StochasticDescent;

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method {
    info: || {
        SolverInfo::new(
            "minibatch",
            Guarantee::Stochastic,
            "Stochastic gradient descent on batches of rows",
        )
        .seeded()
        .with([Parameter::count(
            "batch_size",
            32,
            "Rows an update; past their number, all of them",
        )])
        .with(StochasticDescent::parameters())
    },
    create: |setup| StochasticDescent::boxed(setup, setup.parameters.count("batch_size")),
}];

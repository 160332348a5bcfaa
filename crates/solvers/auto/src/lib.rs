//! `auto` chooses among the other solvers.

use logitlab_core::{Guarantee, Method, Parameters, Setup, SolverInfo};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method {
    info: || SolverInfo::new("auto", Guarantee::Exact, "The method that should be fastest"),
    create: |setup| {
        let is_narrow = setup.start.len() <= 500;
        let method = logitlab_newton::METHODS[if is_narrow { 0 } else { 2 }];
        (method.create)(Setup {
            parameters: &Parameters::defaults(&(method.info)().parameters),
            ..setup
        })
    },
}];

//! What the solvers that go row by row have in common: the order of the rows, weights that decay
//! and are averaged at the cost of a row's non-zeros, and the stochastic gradient step.

mod descent;
mod order;
mod weights;

pub use descent::StochasticDescent;
pub use order::Order;
pub use weights::LazyWeights;

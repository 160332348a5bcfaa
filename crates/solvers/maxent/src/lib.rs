//! Iterative scaling. Each step moves every parameter by the `δ` that solves
//!
//! ```text
//! E_model[fⱼ·exp(δ·m)] + l2·(wⱼ + δ) = E_data[fⱼ]
//! ```
//!
//! which maximises a lower bound on the step's gain. `m` is any bound on a choice's *mass*, the sum
//! of its features. GIS (Darroch and Ratcliff, 1972) takes the greatest mass of all, and needs no
//! correction feature (Curran and Clark, 2003). IIS (Della Pietra, Della Pietra and Lafferty, 1997)
//! takes each choice's own. The L2 term is the Gaussian prior of Chen and Rosenfeld (2000).

mod features;
mod gis;
mod iis;
mod update;

use logitlab_core::Method;

/// The methods of this crate.
pub const METHODS: &[Method] = &[gis::METHOD, iis::METHOD];

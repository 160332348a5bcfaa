//! Truncated Newton: preconditioned conjugate gradients on Hessian products, so no matrix is formed.
//!
//! The inner solve stops at a relative residual of `min(forcing, √(‖∇F‖/‖∇F₀‖))`, which gives
//! superlinear convergence (Dembo and Steihaug, 1983). The preconditioner is
//! `l2 + share·diag(loss Hessian)`: the plain diagonal can slow text problems down, and a small
//! share keeps its gain on unscaled columns (Hsia, Chiang and Lin, 2018).

use logitlab_core::kernels::vector;
use logitlab_core::{Descent, Guarantee, Method, Parameter, SolverInfo};

use crate::{Direction, Newton};

const DIAGONAL_SHARE: f64 = 0.01;

/// A direction with less than this share of the greatest curvature has none, to rounding.
const FLAT: f64 = 1e-13;

pub(crate) const METHOD: Method = Method {
    info: || {
        let summary = "Truncated Newton, by conjugate gradients: for wide problems";
        SolverInfo::new("newton-cg", Guarantee::Exact, summary).monotone().with([
            Parameter::fraction("forcing", 0.3, "The greatest relative residual of an inner solve"),
            Parameter::count("max_inner", 500, "The most Hessian products in one step"),
            Parameter::flag("precondition", true, "Whether the Hessian's diagonal is used"),
        ])
    },
    create: |setup| {
        setup.require_smooth()?;
        let buffer = || vec![0.0; setup.start.len()];
        let solver = ConjugateGradients {
            forcing: setup.parameters.real("forcing"),
            max_inner: setup.parameters.count("max_inner"),
            preconditions: setup.parameters.flag("precondition"),
            first_norm: None,
            inverse_diagonal: vec![1.0; setup.start.len()],
            residual: buffer(),
            search: buffer(),
            image: buffer(),
        };
        Ok(Newton::boxed(setup, solver))
    },
};

struct ConjugateGradients {
    forcing: f64,
    max_inner: usize,
    preconditions: bool,
    first_norm: Option<f64>,
    inverse_diagonal: Vec<f64>,
    residual: Vec<f64>,
    search: Vec<f64>,
    image: Vec<f64>,
}

impl ConjugateGradients {
    /// Leaves the preconditioned residual in `image`, and returns its product with the residual.
    fn precondition(&mut self) -> f64 {
        vector::set_products(&mut self.image, &self.residual, &self.inverse_diagonal);
        vector::dot(&self.image, &self.residual)
    }
}

impl Direction for ConjugateGradients {
    fn solve(&mut self, descent: &Descent<'_>, direction: &mut [f64]) {
        let (curvature, penalty) = (descent.curvature(), descent.problem().penalty());
        if self.preconditions {
            curvature.diagonal(&mut self.inverse_diagonal);
            for (at, entry) in self.inverse_diagonal.iter_mut().enumerate() {
                let l2 = penalty.l2_at(at);
                let mixed = l2 + DIAGONAL_SHARE * (*entry - l2);
                *entry = if mixed.is_normal() { 1.0 / mixed } else { 0.0 };
            }
        }
        direction.fill(0.0);
        vector::set_scaled(&mut self.residual, -1.0, &descent.current.gradient);
        let mut size = self.precondition();
        self.search.copy_from_slice(&self.image);
        let norm = vector::norm(&self.residual);
        let tolerance = self.forcing.min((norm / *self.first_norm.get_or_insert(norm)).sqrt());
        let enough = size * tolerance * tolerance;
        // The search direction's squared length under the preconditioner, and the greatest curvature met.
        let (mut extent, mut steepest) = (size, 0f64);
        for _ in 0..self.max_inner {
            curvature.product(&self.search, &mut self.image);
            let bend = vector::dot(&self.search, &self.image);
            steepest = steepest.max(bend / extent);
            let length = size / bend;
            // On a singular Hessian, rounding would send the iterates far along a flat direction.
            if !(bend / extent > FLAT * steepest && length.is_finite()) {
                break;
            }
            vector::add_scaled(direction, length, &self.search);
            vector::add_scaled(&mut self.residual, -length, &self.image);
            let before = std::mem::replace(&mut size, self.precondition());
            if size <= enough {
                break;
            }
            extent = size + (size / before).powi(2) * extent;
            vector::add_scaled(&mut self.image, size / before, &self.search);
            std::mem::swap(&mut self.search, &mut self.image);
        }
    }
}

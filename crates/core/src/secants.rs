//! The limited-memory BFGS approximation of an inverse Hessian (Nocedal, 1980).

use std::collections::VecDeque;

use logitlab_kernels::{vector, zeroed};

use crate::Iterate;

/// A step `s`, the change `y` of the gradient over it, and `sᵀy`.
#[derive(Debug, Clone, Default)]
pub struct Secant {
    /// `s`.
    pub step: Vec<f64>,
    /// `y`.
    pub change: Vec<f64>,
    /// `sᵀy`, which the Wolfe conditions make positive.
    pub curvature: f64,
}

impl Secant {
    /// Measures the move from `previous` to `current`. Returns whether it shows positive curvature.
    pub fn measure(&mut self, previous: &Iterate, current: &Iterate) -> bool {
        for values in [&mut self.step, &mut self.change] {
            if values.len() != current.point.len() {
                *values = zeroed(current.point.len());
            }
        }
        vector::step_from(&mut self.step, &current.point, -1.0, &previous.point);
        vector::step_from(&mut self.change, &current.gradient, -1.0, &previous.gradient);
        self.curvature = vector::dot(&self.step, &self.change);
        self.curvature.is_normal() && self.curvature > 0.0
    }

    /// `sᵀy / yᵀy`: the multiple of the identity that best maps `y` to `s`.
    pub fn scale(&self) -> f64 {
        self.curvature / vector::dot(&self.change, &self.change)
    }
}

/// The latest secants.
#[derive(Debug, Clone)]
pub struct Secants {
    capacity: usize,
    kept: VecDeque<Secant>,
}

impl Secants {
    /// Room for `capacity` secants, at least one.
    pub fn new(capacity: usize) -> Self {
        Self { capacity: capacity.max(1), kept: VecDeque::new() }
    }

    /// Records the move from `previous` to `current`, in the place of the oldest if full.
    pub fn record(&mut self, previous: &Iterate, current: &Iterate) {
        let oldest = if self.kept.len() == self.capacity { self.kept.pop_front() } else { None };
        let mut secant = oldest.unwrap_or_default();
        if secant.measure(previous, current) {
            self.kept.push_back(secant);
        }
    }

    /// The latest secant.
    pub fn latest(&self) -> Option<&Secant> {
        self.kept.back()
    }

    /// Forgets all.
    pub fn clear(&mut self) {
        self.kept.clear();
    }

    /// Multiplies `values` by the inverse Hessian, by the two-loop recursion. `initial` multiplies
    /// by the matrix that the updates start from.
    pub fn apply(&self, values: &mut [f64], initial: impl FnOnce(&mut [f64])) {
        let mut shares = Vec::with_capacity(self.kept.len());
        for secant in self.kept.iter().rev() {
            let share = vector::dot(&secant.step, values) / secant.curvature;
            vector::add_scaled(values, -share, &secant.change);
            shares.push(share);
        }
        initial(values);
        for (secant, share) in self.kept.iter().zip(shares.iter().rev()) {
            let correction = share - vector::dot(&secant.change, values) / secant.curvature;
            vector::add_scaled(values, correction, &secant.step);
        }
    }
}

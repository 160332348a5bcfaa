//! The two classical updates of a dense inverse Hessian. With `u = B·y` and `ρ = 1/sᵀy`:
//!
//! ```text
//! DFP:   B ← B + ρ·s·sᵀ − u·uᵀ/yᵀu
//! BFGS:  B ← B + ρ·(1 + ρ·yᵀu)·s·sᵀ − ρ·(s·uᵀ + u·sᵀ)
//! ```

use logitlab_core::kernels::{Row, parallel, vector};
use logitlab_core::{Declined, Iterate, Secant, memory};
use pulp::{Arch, Simd};

use crate::InverseHessian;

pub(crate) enum Update {
    Dfp,
    Bfgs,
}

pub(crate) struct DenseInverse {
    update: Update,
    /// Row after row. Empty until the first secant.
    matrix: Vec<f64>,
    secant: Secant,
    image: Vec<f64>,
}

impl DenseInverse {
    pub(crate) fn new(update: Update, order: usize) -> Result<Self, Declined> {
        memory::require_matrices(order, 1.0)?;
        Ok(Self { update, matrix: Vec::new(), secant: Secant::default(), image: vec![0.0; order] })
    }
}

fn multiply(matrix: &[f64], values: &[f64], out: &mut [f64]) {
    #[pulp::with_simd(rows = Arch::new())]
    #[inline(always)]
    fn rows_with<S: Simd>(simd: S, matrix: &[f64], values: &[f64], out: &mut [f64]) {
        for (out, row) in out.iter_mut().zip(matrix.chunks_exact(values.len())) {
            *out = Row::dense(row).dot(simd, values);
        }
    }
    parallel::for_each_piece(out, matrix.len() / 2, |at, out| {
        rows(&matrix[at.start * values.len()..], values, out)
    });
}

impl InverseHessian for DenseInverse {
    fn direction(&self, gradient: &[f64], direction: &mut [f64]) -> bool {
        if !self.matrix.is_empty() {
            multiply(&self.matrix, gradient, direction);
            vector::scale(direction, -1.0);
        }
        !self.matrix.is_empty()
    }

    fn learn(&mut self, previous: &Iterate, current: &Iterate) {
        if !self.secant.measure(previous, current) {
            return;
        }
        let (order, Secant { step, change, curvature }) = (self.image.len(), &self.secant);
        if self.matrix.is_empty() {
            let scale = self.secant.scale();
            self.matrix = vec![0.0; order * order];
            self.matrix.iter_mut().step_by(order + 1).for_each(|entry| *entry = scale);
        }
        multiply(&self.matrix, change, &mut self.image);
        let (rho, image, bend) = (1.0 / curvature, &self.image, vector::dot(change, &self.image));
        // The factors of s·sᵀ, of s·uᵀ + u·sᵀ, and of u·uᵀ.
        let (steps, mixed, images) = match self.update {
            Update::Dfp => (rho, 0.0, -1.0 / bend),
            Update::Bfgs => (rho * (1.0 + rho * bend), -rho, 0.0),
        };
        let mut rows: Vec<&mut [f64]> = self.matrix.chunks_exact_mut(order).collect();
        parallel::for_each_piece(&mut rows, order * order, |range, rows| {
            for (at, row) in range.zip(rows) {
                let of_step = steps * step[at] + mixed * image[at];
                let of_image = mixed * step[at] + images * image[at];
                for ((entry, s), u) in row.iter_mut().zip(step).zip(image) {
                    *entry += of_step * s + of_image * u;
                }
            }
        });
    }

    fn forget(&mut self) {
        self.matrix.clear();
    }
}

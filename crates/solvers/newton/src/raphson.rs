//! Newton-Raphson: form the Hessian and factorise it by Cholesky. Where it is singular, the
//! parameters that the others determine stay as they are.

use logitlab_core::kernels::{parallel, vector};
use logitlab_core::linalg::Cholesky;
use logitlab_core::{Descent, Guarantee, Method, SolverInfo, memory};

use crate::{Direction, Newton};

pub(crate) const METHOD: Method = Method {
    info: || {
        SolverInfo::new("newton", Guarantee::Exact, "Damped Newton-Raphson, by Cholesky").monotone()
    },
    create: |setup| {
        setup.require_smooth()?;
        memory::require_hessian(setup.start.len())?;
        Ok(Newton::boxed(setup, Raphson { storage: Vec::new() }))
    },
};

struct Raphson {
    storage: Vec<f64>,
}

impl Direction for Raphson {
    fn solve(&mut self, descent: &Descent<'_>, direction: &mut [f64]) {
        let order = direction.len();
        let mut hessian = std::mem::take(&mut self.storage);
        hessian.resize(order * order, 0.0);
        descent.curvature().matrix(&mut hessian);
        direction.fill(0.0);
        if let Some(factor) = Cholesky::new(hessian, order, parallel::n_rayon_threads()) {
            vector::add_scaled(direction, -1.0, &descent.current.gradient);
            factor.solve(direction);
            self.storage = factor.into_storage();
        }
    }
}

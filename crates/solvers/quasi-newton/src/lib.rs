//! Quasi-Newton methods: `d = −B·∇F`, where `B` approximates the inverse Hessian from the steps `s`
//! and the changes `y` of the gradient, with a strong Wolfe line search along `d`.
//!
//! `B` starts as `sᵀy/yᵀy` times the identity (Shanno and Phua, 1978), from the first secant for the
//! dense methods and from the latest for L-BFGS.

mod dense;

use logitlab_core::kernels::vector;
use logitlab_core::{
    Declined, Descent, Evidence, Guarantee, Iterate, Method, Parameter, Secants, Setup, Solver,
    SolverInfo, Step, memory,
};

use dense::{DenseInverse, Update};

/// The methods of this crate.
pub const METHODS: &[Method] = &[
    Method {
        // DFP recovers slowly from an inexact search, so it gets a stricter one.
        info: || info("dfp", "The Davidon-Fletcher-Powell update of a dense inverse Hessian", 0.1),
        create: |setup| {
            QuasiNewton::boxed(setup, DenseInverse::new(Update::Dfp, setup.start.len())?)
        },
    },
    Method {
        info: || {
            info(
                "bfgs",
                "The Broyden-Fletcher-Goldfarb-Shanno update of a dense inverse Hessian",
                0.9,
            )
        },
        create: |setup| {
            QuasiNewton::boxed(setup, DenseInverse::new(Update::Bfgs, setup.start.len())?)
        },
    },
    Method {
        info: || {
            let memory = Parameter::count("memory", 10, "The number of secants kept");
            info("lbfgs", "Limited-memory BFGS", 0.9).with([memory])
        },
        create: |setup| {
            let capacity = setup.parameters.count("memory");
            memory::require("the secants", 16.0 * capacity as f64 * setup.start.len() as f64)?;
            QuasiNewton::boxed(setup, Secants::new(capacity))
        },
    },
];

fn info(name: &str, summary: &str, flatness: f64) -> SolverInfo {
    let help = "c₂ of the strong Wolfe conditions: how much of the slope may remain after a step";
    SolverInfo::new(name, Guarantee::Exact, summary)
        .monotone()
        .with([Parameter::fraction("wolfe", flatness, help)])
}

/// An approximation `B` of the inverse Hessian.
trait InverseHessian {
    /// Writes `−B·gradient`. Returns false if nothing has been learnt yet.
    fn direction(&self, gradient: &[f64], direction: &mut [f64]) -> bool;
    fn learn(&mut self, previous: &Iterate, current: &Iterate);
    fn forget(&mut self);
}

impl InverseHessian for Secants {
    fn direction(&self, gradient: &[f64], direction: &mut [f64]) -> bool {
        let Some(latest) = self.latest() else { return false };
        vector::set_scaled(direction, -1.0, gradient);
        self.apply(direction, |values| vector::scale(values, latest.scale()));
        true
    }

    fn learn(&mut self, previous: &Iterate, current: &Iterate) {
        self.record(previous, current);
    }

    fn forget(&mut self) {
        self.clear();
    }
}

struct QuasiNewton<'p, B> {
    descent: Descent<'p>,
    inverse: B,
    direction: Vec<f64>,
    flatness: f64,
}

impl<'p, B: InverseHessian + 'p> QuasiNewton<'p, B> {
    fn boxed(setup: Setup<'p, '_>, inverse: B) -> Result<Box<dyn Solver + 'p>, Declined> {
        setup.require_smooth()?;
        let descent = Descent::new(setup.problem, setup.start, 100);
        let direction = vec![0.0; setup.start.len()];
        Ok(Box::new(Self { descent, inverse, direction, flatness: setup.parameters.real("wolfe") }))
    }
}

impl<B: InverseHessian> Solver for QuasiNewton<'_, B> {
    fn step(&mut self) -> Step {
        let descent = &mut self.descent;
        let has_direction = self.inverse.direction(&descent.current.gradient, &mut self.direction);
        if !has_direction || descent.search(&self.direction, 1.0, self.flatness).is_none() {
            self.inverse.forget();
            if !descent.search_steepest(self.flatness) {
                return Step::Stalled;
            }
        }
        self.inverse.learn(&descent.previous, &descent.current);
        descent.verdict()
    }

    fn point(&mut self) -> &[f64] {
        &self.descent.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        self.descent.current.evidence()
    }
}

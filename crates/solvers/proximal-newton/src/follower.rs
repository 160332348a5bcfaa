//! Proximal Newton along a path of penalties. The loss's Hessian changes slowly there, so one serves many fits.

use logitlab_core::certificate::Certificate;
use logitlab_core::line_search::rounding;
use logitlab_core::{
    Declined, Design, Evidence, Guarantee, Setup, Solver, SolverFactory, SolverInfo, Step, memory,
    objective_at_zero,
};

use crate::matrix::{OnMatrix, Shared};

/// A step that leaves more than this share of the violation does not show how much is left to gain.
const SLOW: f64 = 0.3;

/// Under L1 a fit goes on until a step gains at most this share of `F(0) − F`, since a path's certificates are loose.
const CLOSE: f64 = 1e-5;

/// Makes solvers for problems that differ only in their penalty, and hands a Hessian from each to the next.
/// It only steers their steps.
#[derive(Debug, Default)]
pub struct Follower(Shared);

impl Follower {
    /// Whether the Hessian is affordable, and a step with an old one much cheaper.
    pub fn suits(design: &Design<'_>) -> bool {
        crate::prefers_matrix(design)
            && design.factorisation_cost() < 4.0 * design.pass_cost() as f64
            && memory::require_hessian(design.n_parameters()).is_ok()
    }
}

impl SolverFactory for Follower {
    fn info(&self) -> SolverInfo {
        SolverInfo::new("follower", Guarantee::Exact, "Proximal Newton with an earlier Hessian")
    }

    fn create<'p>(&self, setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
        Ok(Box::new(Following {
            newton: OnMatrix::new(setup, self.0.clone())?,
            at_zero: objective_at_zero(setup.problem),
            is_close: false,
        }))
    }
}

struct Following<'p> {
    newton: OnMatrix<'p>,
    at_zero: f64,
    is_close: bool,
}

impl Solver for Following<'_> {
    fn step(&mut self) -> Step {
        let (before, newton) = (self.newton.objective(), &mut self.newton);
        let step = newton.step();
        let is_small = |limit: f64| before - newton.objective() <= limit;
        let small = CLOSE * (self.at_zero - newton.objective()).max(0.0);
        self.is_close = newton.problem.penalty().l1() == 0.0
            || newton.contraction <= SLOW && is_small(small)
            || is_small(rounding(before));
        step
    }

    fn point(&mut self) -> &[f64] {
        self.newton.point()
    }

    fn evidence(&self) -> Evidence<'_> {
        if self.is_close { self.newton.evidence() } else { Evidence::Estimate(f64::INFINITY) }
    }

    fn certificate(&mut self) -> Option<Certificate> {
        self.newton.certificate()
    }
}

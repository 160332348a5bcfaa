//! Proximal Newton along a path of penalties. The loss's Hessian changes slowly there, so one serves many fits.

use std::sync::{Arc, Mutex, PoisonError};

use logitlab_core::certificate::Certificate;
use logitlab_core::line_search::rounding;
use logitlab_core::{
    Declined, Design, Evidence, Guarantee, Setup, Solver, SolverFactory, SolverInfo, Step, memory,
    objective_at_zero,
};

use crate::matrix::OnMatrix;

/// A step that leaves more than this share of the violation calls for a new Hessian.
const SLOW: f64 = 0.3;

/// Under L1 a fit goes on until a step gains at most this share of `F(0) − F`, since a path's certificates are loose.
const CLOSE: f64 = 1e-5;

/// Makes solvers for problems that differ only in their penalty, and hands a Hessian from each to the next.
/// It only steers their steps.
#[derive(Debug, Default)]
pub struct Follower(Arc<Mutex<Kept>>);

#[derive(Debug, Default)]
struct Kept {
    /// Without the penalty.
    hessian: Vec<f64>,
    /// The steps it has taken beyond one a fit. It is renewed when they have cost as much as that does.
    extra_steps: f64,
}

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
            newton: OnMatrix::new(setup)?,
            kept: Arc::clone(&self.0),
            at_zero: objective_at_zero(setup.problem),
            is_first: true,
            is_close: false,
        }))
    }
}

struct Following<'p> {
    newton: OnMatrix<'p>,
    kept: Arc<Mutex<Kept>>,
    at_zero: f64,
    is_first: bool,
    is_close: bool,
}

impl Solver for Following<'_> {
    fn step(&mut self) -> Step {
        let (order, newton) = (self.newton.point().len(), &mut self.newton);
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let penalty = newton.problem.penalty();
        let add_l2 = |entries: &mut [f64], sign: f64| {
            let diagonal = entries.iter_mut().step_by(order + 1).enumerate();
            diagonal.for_each(|(at, entry)| *entry = (*entry + sign * penalty.l2_at(at)).max(0.0));
        };
        kept.extra_steps += f64::from(!self.is_first);
        let is_renewed = kept.hessian.len() != order * order
            || kept.extra_steps >= newton.curvature.matrix_cost();
        if is_renewed {
            kept.hessian.resize(order * order, 0.0);
            newton.curvature.matrix(&mut kept.hessian);
            add_l2(&mut kept.hessian, -1.0);
            kept.extra_steps = 0.0;
        }
        if is_renewed || self.is_first {
            newton.hessian.set(order, |entries| {
                entries.copy_from_slice(&kept.hessian);
                add_l2(entries, 1.0);
            });
        }
        self.is_first = false;
        let (objective, violation) = (newton.objective(), newton.violation());
        let step = newton.advance();
        if newton.violation() > SLOW * violation {
            kept.extra_steps = f64::INFINITY;
        }
        let is_trusted = is_renewed || kept.extra_steps.is_finite();
        let small = CLOSE * (self.at_zero - newton.objective()).max(0.0);
        let is_small = |limit: f64| objective - newton.objective() <= limit;
        self.is_close =
            penalty.l1() == 0.0 || is_trusted && is_small(small) || is_small(rounding(objective));
        if is_renewed { step } else { Step::Moved }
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

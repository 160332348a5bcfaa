//! Newton's method: solve `H·d = −∇F`, then move by the first of `d`, and shorter multiples of it,
//! that lowers `F` enough (Armijo). The three solvers differ only in how they find `d`.

mod conjugate;
mod fisher;
mod raphson;

use logitlab_core::kernels::vector;
use logitlab_core::line_search::rounding;
use logitlab_core::{Descent, Evidence, Method, Setup, Solver, Step, objective_at_zero};

/// `newton`.
pub const RAPHSON: Method = raphson::METHOD;

/// `newton-cg`.
pub const CONJUGATE_GRADIENTS: Method = conjugate::METHOD;

/// The methods of this crate.
pub const METHODS: &[Method] = &[RAPHSON, fisher::METHOD, CONJUGATE_GRADIENTS];

const CRAWLING_LENGTH: f64 = 0.01;

/// A way to solve the Newton equations.
trait Direction {
    /// Writes the step from the descent's current point.
    fn solve(&mut self, descent: &Descent<'_>, direction: &mut [f64]);
}

struct Newton<'p, D> {
    descent: Descent<'p>,
    solver: D,
    direction: Vec<f64>,
    length: f64,
    /// `∇Fᵀ·H⁻¹·∇F / 2` before the last step: the decrease that the quadratic model promised.
    decrement: f64,
    /// The decrement that the present gradient suggests.
    estimate: f64,
}

impl<'p, D: Direction + 'p> Newton<'p, D> {
    fn boxed(setup: Setup<'p, '_>, solver: D) -> Box<dyn Solver + 'p> {
        let descent = Descent::with_curvature(setup.problem, setup.start, 2);
        let (direction, unknown) = (vec![0.0; setup.start.len()], f64::INFINITY);
        Box::new(Self {
            descent,
            solver,
            direction,
            length: 0.0,
            decrement: unknown,
            estimate: unknown,
        })
    }
}

impl<D: Direction> Solver for Newton<'_, D> {
    fn step(&mut self) -> Step {
        let descent = &mut self.descent;
        self.solver.solve(descent, &mut self.direction);
        let norm = vector::norm(&descent.current.gradient);
        self.decrement = -0.5 * vector::dot(&descent.current.gradient, &self.direction);
        self.length = descent.search(&self.direction, 1.0, f64::INFINITY).unwrap_or(0.0);
        self.estimate = self.decrement * (vector::norm(&descent.current.gradient) / norm).powi(2);
        // Far from the optimum `F` is nearly piecewise linear, and damped steps crawl along its edges.
        // It then falls fastest towards zero.
        if self.length < CRAWLING_LENGTH
            && descent.current.value > objective_at_zero(descent.problem())
        {
            vector::set_scaled(&mut self.direction, -1.0, &descent.current.point);
            if descent.search(&self.direction, 1.0, f64::INFINITY).is_some() {
                self.estimate = f64::INFINITY;
                return Step::Moved;
            }
        }
        if self.length > 0.0 && descent.verdict() == Step::Moved {
            return Step::Moved;
        }
        // Where probabilities round to 0 or 1 the Hessian is blind, but the gradient still shows the way.
        let value = descent.current.value;
        let escaped =
            descent.search_steepest(0.5) && descent.current.value < value - rounding(value);
        self.estimate = f64::INFINITY;
        if escaped { Step::Moved } else { Step::Stalled }
    }

    fn point(&mut self) -> &[f64] {
        &self.descent.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        Evidence::Estimate(self.estimate)
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("step_length", self.length), ("decrement", self.decrement)]
    }
}

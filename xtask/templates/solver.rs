//! The `name-of-solver` method: `w ← w + t·d`, with the direction `d = −∇F(w)` and a length `t`
//! from a strong Wolfe line search. Put your own update rule in `step`.

use logitlab_core::kernels::vector;
use logitlab_core::{
    Declined, Descent, Evidence, Guarantee, Method, Parameter, Setup, Solver, SolverInfo, Step,
};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

const NAME: &str = "name-of-solver";

/// Steps without progress after which the method has stalled.
const PATIENCE: u32 = 100;

/// What the method promises, which `check-solver` holds it to, and what a config may set.
fn info() -> SolverInfo {
    SolverInfo::new(NAME, Guarantee::Exact, "Descent along a direction, with a line search")
        .monotone()
        .with([Parameter::fraction("flatness", 0.4, "The share of the slope that may remain")])
}

/// Sets the solver up, or declines the problem. This is timed, as each step is.
fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    setup.require_smooth()?;
    Ok(Box::new(State {
        descent: Descent::new(setup.problem, setup.start, PATIENCE),
        direction: vec![0.0; setup.start.len()],
        length: 1.0,
        flatness: setup.parameters.real("flatness"),
    }))
}

struct State<'p> {
    /// The current and the previous point, each with its value and gradient.
    descent: Descent<'p>,
    direction: Vec<f64>,
    /// The last step's length, where the next search starts.
    length: f64,
    flatness: f64,
}

impl Solver for State<'_> {
    fn step(&mut self) -> Step {
        // The update rule.
        let gradient = &self.descent.current.gradient;
        vector::set_scaled(&mut self.direction, -1.0, gradient);

        match self.descent.search(&self.direction, self.length, self.flatness) {
            Some(length) => self.length = length,
            None => return Step::Stalled,
        }
        self.descent.verdict()
    }

    fn point(&mut self) -> &[f64] {
        &self.descent.current.point
    }

    /// Optional: the gradient saves the stopping test a pass.
    fn evidence(&self) -> Evidence<'_> {
        self.descent.current.evidence()
    }

    /// Optional: extra figures for the trace.
    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("step_length", self.length)]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn conforms() {
        for method in super::METHODS {
            let verdict = logitlab_conformance::check(method);
            assert!(verdict.broken().is_empty(), "{verdict}");
        }
    }
}

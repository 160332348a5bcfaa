//! Runs a solver and measures it. Only the solver's own calls are timed and counted.

use std::time::Instant;

use crate::{Declined, Problem, Setup, Solver, SolverFactory, Step};

/// What a solver has spent, its set-up included.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Cost {
    /// Steps.
    pub iterations: u64,
    /// Passes over the data; see [`crate::Work`].
    pub passes: f64,
    /// Evaluations of the objective over all events.
    pub evaluations: u64,
    /// Wall time.
    pub seconds: f64,
}

impl Cost {
    fn charge<T>(&mut self, problem: &dyn Problem, action: impl FnOnce() -> T) -> T {
        let work = problem.work();
        let (passes, evaluations, clock) = (work.passes(), work.evaluations(), Instant::now());
        let result = action();
        self.seconds += clock.elapsed().as_secs_f64();
        self.passes += work.passes() - passes;
        self.evaluations += work.evaluations() - evaluations;
        result
    }
}

/// A solver with its clock. Between calls the clock is stopped, so scoring a point is free.
pub struct Driver<'p> {
    problem: &'p dyn Problem,
    solver: Box<dyn Solver + 'p>,
    cost: Cost,
}

impl<'p> Driver<'p> {
    /// Makes the solver, with the clock running.
    pub fn start(factory: &dyn SolverFactory, setup: Setup<'p, '_>) -> Result<Self, Declined> {
        let (expected, found) = (setup.problem.shape().n_parameters(), setup.start.len());
        if expected != found {
            return Err(Declined::new(format!(
                "the starting point has {found} values, not {expected}"
            )));
        }
        let mut cost = Cost::default();
        let solver = cost.charge(setup.problem, || factory.create(setup))?;
        Ok(Self { problem: setup.problem, solver, cost })
    }

    /// Takes one step.
    pub fn step(&mut self) -> Step {
        self.cost.iterations += 1;
        self.cost.charge(self.problem, || self.solver.step())
    }

    /// The current point, and the cost of a run that ends here: the steps so far, and building
    /// the point once.
    pub fn result(&mut self) -> (&[f64], Cost) {
        let mut cost = self.cost;
        let solver = &mut self.solver;
        (cost.charge(self.problem, move || solver.point()), cost)
    }

    /// The solver's own certificate, with the clock stopped.
    pub fn certificate(&mut self) -> Option<crate::certificate::Certificate> {
        self.solver.certificate()
    }

    /// The cost of the steps so far.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// The problem.
    pub fn problem(&self) -> &'p dyn Problem {
        self.problem
    }

    /// The solver, for its evidence and its figures.
    pub fn solver(&self) -> &dyn Solver {
        &*self.solver
    }
}

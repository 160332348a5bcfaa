//! Generalised iterative scaling. With one mass for all choices the equation needs only
//! `E_model[f] = E_data[f] + ∇loss`, so a step is one ordinary gradient pass.

use logitlab_core::{Evidence, Guarantee, Iterate, Method, Problem, Solver, SolverInfo, Step};

use crate::{features, update};

pub(crate) const METHOD: Method = Method {
    info: || SolverInfo::new("gis", Guarantee::Exact, "Generalised iterative scaling").monotone(),
    create: |setup| {
        setup.require_smooth()?;
        let (problem, mut mass) = (setup.problem, 0.0);
        let expected = features::survey(setup.require_dataset()?, |_, masses| {
            mass = masses.iter().copied().fold(mass, f64::max);
        });
        problem.work().add_passes(1.0);
        let (current, modelled) = (Iterate::at(problem, setup.start), vec![0.0; expected.len()]);
        Ok(Box::new(Gis { problem, current, expected, modelled, mass: [mass] }))
    },
};

struct Gis<'p> {
    problem: &'p dyn Problem,
    current: Iterate,
    expected: Vec<f64>,
    modelled: Vec<f64>,
    mass: [f64; 1],
}

impl Solver for Gis<'_> {
    fn step(&mut self) -> Step {
        let (penalty, Iterate { point, gradient, .. }) =
            (self.problem.penalty(), &mut self.current);
        for (at, modelled) in self.modelled.iter_mut().enumerate() {
            *modelled = self.expected[at] + (gradient[at] - penalty.l2_at(at) * point[at]);
        }
        let terms = |at: usize| (&self.modelled[at..=at], &self.mass[..]);
        let step = update::scale(point, &self.expected, penalty, self.modelled.len(), terms);
        self.current.evaluate(self.problem);
        step
    }

    fn point(&mut self) -> &[f64] {
        &self.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        self.current.evidence()
    }
}

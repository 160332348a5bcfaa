//! The optimum of a small problem, found without any of the solvers under test.

use logitlab_core::{Penalty, Problem, certificate, line_search};

/// `F*` and `F(0)`, which turn an objective into a gap.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reference {
    pub(crate) optimum: f64,
    at_zero: f64,
}

impl Reference {
    /// Proximal Newton from zero, until a duality gap proves the result.
    pub(crate) fn of(problem: &dyn Problem) -> Self {
        const MOST_STEPS: usize = 100;
        const PROVEN_GAP: f64 = 1e-11;
        let mut point = vec![0.0; problem.shape().n_parameters()];
        let at_zero = problem.objective(&point);
        for _ in 0..MOST_STEPS {
            let proof = certificate::certify(problem, &point, f64::INFINITY);
            if proof.gap(at_zero) <= PROVEN_GAP {
                return Self { optimum: proof.objective, at_zero };
            }
            let mut trial = model_minimiser(problem, &point);
            let ceiling = proof.objective + line_search::rounding(proof.objective);
            while problem.objective(&trial) > ceiling {
                trial
                    .iter_mut()
                    .zip(&point)
                    .for_each(|(trial, from)| *trial = from.midpoint(*trial));
            }
            point = trial;
        }
        panic!("the conformance suite found no optimum for one of its own problems");
    }

    pub(crate) fn gap(&self, objective: f64) -> f64 {
        (objective - self.optimum) / (self.at_zero - self.optimum)
    }
}

/// Minimises the quadratic model plus L1 by coordinate descent, which a singular Hessian allows.
fn model_minimiser(problem: &dyn Problem, point: &[f64]) -> Vec<f64> {
    const SWEEPS: usize = 100;
    let order = point.len();
    let (mut slopes, mut hessian) = (vec![0.0; order], vec![0.0; order * order]);
    problem.expand(point, &mut slopes).1.matrix(&mut hessian);
    let mut result = point.to_vec();
    for at in (0..order).cycle().take(SWEEPS * order) {
        let row = &hessian[at * order..][..order];
        let (free, threshold) = (result[at] - slopes[at] / row[at], problem.penalty().l1_at(at));
        let moved = Penalty::soft_threshold(free, threshold / row[at]);
        slopes
            .iter_mut()
            .zip(row)
            .for_each(|(slope, entry)| *slope += entry * (moved - result[at]));
        result[at] = moved;
    }
    result
}

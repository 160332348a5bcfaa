//! Coordinate descent crawls where a few columns nearly repeat one another, as rare words do. So between sweeps
//! the coordinates that still move most, for what they cost, are solved for exactly.

use crate::coordinates::{CYCLE, Hessian, Model, Position};
use crate::dense::Dense;
use crate::factors::Factors;

/// What an exact solve may cost, in sweeps.
const BUDGET: f64 = 4.0;

impl Model<'_, Factors> {
    /// Descends for about `most_sweeps`, and returns whether no violation then exceeds `tolerance`.
    pub(crate) fn minimise(
        &self,
        position: &mut Position,
        tolerance: f64,
        most_sweeps: f64,
    ) -> bool {
        let (sweep_cost, mut dense) = (self.hessian.sweep_cost(), Dense::default());
        let (mut n_waiting, mut patience) = (1, 1);
        while position.n_sweeps < most_sweeps {
            let (before, gain) = (position.values.clone(), position.gain);
            if self.descend(position, tolerance, CYCLE) {
                return true;
            }
            if n_waiting > 0 {
                n_waiting -= 1;
                continue;
            }
            let (chosen, cost) = self.restless(&before, position, BUDGET * sweep_cost);
            let by_sweeps = gain - position.gain;
            self.hessian.sum_into(&chosen, cost, &mut dense);
            let by_solving = self.solve_among(&chosen, &dense, 0.1 * tolerance, position);
            position.n_sweeps += cost / sweep_cost;
            // Where the slowness is spread over all coordinates, try ever less often.
            (n_waiting, patience) =
                if by_solving < 0.3 * by_sweeps { (patience, 2 * patience) } else { (0, 1) };
        }
        false
    }

    /// As many of the coordinates that moved most since `before` as `budget` pays for, rising, and their cost.
    fn restless(&self, before: &[f64], position: &Position, budget: f64) -> (Vec<usize>, f64) {
        let factors = self.hessian;
        let urge = |at: usize| {
            let energy = factors.diagonal(at) * (position.values[at] - before[at]).powi(2);
            (energy > 0.0).then(|| (energy / factors.visit_cost(at).sqrt(), at))
        };
        let mut moved: Vec<(f64, usize)> = (0..before.len()).filter_map(urge).collect();
        moved.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut chosen, mut visiting) = (Vec::new(), 0.0);
        // Copying and transposing a column costs several visits.
        for (_, at) in moved {
            visiting += 6.0 * factors.visit_cost(at);
            if visiting + Factors::solving_cost(chosen.len() + 1) > budget {
                break;
            }
            chosen.push(at);
        }
        loop {
            let cost = factors.summing_cost(&chosen) + Factors::solving_cost(chosen.len());
            if cost <= 1.5 * budget || chosen.is_empty() {
                chosen.sort_unstable();
                return (chosen, cost);
            }
            chosen.truncate((chosen.len() as f64 * (budget / cost).sqrt()) as usize);
        }
    }

    /// Minimises over the `chosen` coordinates, whose Hessian is given, and returns the decrease.
    fn solve_among(
        &self,
        chosen: &[usize],
        hessian: &Dense,
        tolerance: f64,
        position: &mut Position,
    ) -> f64 {
        let each = |of: &dyn Fn(usize) -> f64| chosen.iter().map(|&at| of(at)).collect::<Vec<_>>();
        let (start, l1) = (&each(&|at| position.values[at]), &each(&|at| self.l1[at]));
        let gradient = &each(&|at| self.slope(position, at));
        let part = Model { hessian, start, gradient, added: &each(&|at| self.added[at]), l1 };
        let solved = part.minimise(tolerance);
        chosen.iter().zip(&solved.values).for_each(|(&at, &value)| self.set(position, at, value));
        position.gain += solved.gain;
        -solved.gain
    }
}

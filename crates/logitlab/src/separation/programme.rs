//! The linear programme: minimise `‖d‖₁` such that no margin falls along `d` and their sum rises
//! (after Konis, 2007). The norm makes `d` sparse, so few columns are named. Only a few margins bind,
//! so they are added as they are found violated.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use logitlab_core::Dataset;
use microlp::{ComparisonOp, OptimizationDirection, Problem};

use super::{Undecided, for_each_margin, margin_terms, rivals, sign};

/// A margin that falls by less than this share of the size of its terms is rounding. Data that
/// overlap by more are never called separated.
const ROUNDING: f64 = 1e-11;

/// A direction that was checked, outside the programme, to separate the data.
pub(super) fn separating_direction(
    data: &Dataset<'_>,
    limit: Duration,
) -> Result<Option<Vec<f64>>, Undecided> {
    let clock = Instant::now();
    let (design, n_parameters) = (data.design(), data.design().n_parameters());
    // The sum of all margins, and a typical size of each feature. The geometric mean ignores outliers.
    let (mut total, mut logarithms) = (vec![0.0; n_parameters], vec![(0.0, 0.0); n_parameters]);
    for (event, &label) in data.labels().iter().enumerate() {
        let label = label as usize;
        let n_rivals = rivals(design, event, label).count() as f64;
        design.for_each_entry(event, |slot, at, value| {
            let of_rival = sign(design, label, slot, slot);
            total[at] += value * if of_rival == 0.0 { n_rivals } else { of_rival };
            logarithms[at] = (logarithms[at].0 + value.abs().ln(), logarithms[at].1 + 1.0);
        });
    }
    let units: Vec<f64> =
        logarithms.iter().map(|(sum, count): &(f64, f64)| (-sum / count.max(1.0)).exp()).collect();
    let mut programme = Problem::new(OptimizationDirection::Minimize);
    let cost = |at: usize| if at < design.n_weights() { 1.0 } else { 1e-3 };
    let mut part = |at| programme.add_var(cost(at), (0.0, f64::INFINITY));
    let parts: Vec<_> = (0..n_parameters).map(|at| [part(at), part(at)]).collect();
    let require = |programme: &mut Problem, terms: &[(usize, f64)], least: f64| {
        let size = terms.iter().map(|&(at, value)| (value * units[at]).abs()).fold(0.0, f64::max);
        let both = |&(at, value): &(usize, f64)| {
            let value = value * units[at] / size;
            [(parts[at][0], value), (parts[at][1], -value)]
        };
        programme.add_constraint(
            terms.iter().flat_map(both).collect::<Vec<_>>(),
            ComparisonOp::Ge,
            least,
        );
    };
    let total: Vec<(usize, f64)> =
        total.into_iter().enumerate().filter(|term| term.1 != 0.0).collect();
    if total.is_empty() {
        return Ok(None);
    }
    require(&mut programme, &total, 1.0);
    let mut required = HashSet::new();
    loop {
        programme.set_time_limit(limit.checked_sub(clock.elapsed()).ok_or(Undecided)?);
        let solution = match programme.solve() {
            Ok(outcome) => outcome.into_solution().map_err(|_| Undecided)?,
            Err(microlp::Error::Infeasible) => return Ok(None),
            Err(_) => return Err(Undecided),
        };
        let scaled: Vec<f64> = parts
            .iter()
            .map(|[up, down]| solution.var_value(*up) - solution.var_value(*down))
            .collect();
        let noise =
            ROUNDING * scaled.iter().fold(0.0, |greatest: f64, value| greatest.max(value.abs()));
        let restore =
            |(value, unit): (&f64, &f64)| if value.abs() > noise { value * unit } else { 0.0 };
        let direction: Vec<f64> = scaled.iter().zip(&units).map(restore).collect();
        let (mut violated, mut has_risen) = (Vec::new(), false);
        for_each_margin(data, &direction, |event, rival, margin| {
            has_risen |= margin > 1e3 * noise;
            if margin < -noise {
                violated.push((margin, event, rival));
            }
        });
        violated.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_real = |&(margin, event, rival): &(f64, usize, usize)| {
            let size: f64 = margin_terms(data, event, rival)
                .iter()
                .map(|&(at, x)| (x * direction[at]).abs())
                .sum();
            margin < -ROUNDING * size
        };
        let worst: Vec<_> =
            violated.into_iter().filter(is_real).take(2 * n_parameters + 16).collect();
        if worst.is_empty() {
            return Ok(has_risen.then_some(direction));
        }
        let n_required = required.len();
        for (_, event, rival) in worst {
            if required.insert((event, rival)) {
                require(&mut programme, &margin_terms(data, event, rival), 0.0);
            }
        }
        // The programme's own tolerance lets these pass, so the data only come close.
        if required.len() == n_required {
            return Ok(None);
        }
    }
}

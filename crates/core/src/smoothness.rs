//! Bounds on the curvature of the smooth part, from which first-order methods take their steps.

use logitlab_kernels::parallel::{self, Accumulators};
use logitlab_kernels::vector;
use pulp::Scalar;

use crate::{Dataset, Layout, Problem, normaliser};

/// The most that a loss can bend per unit of its scores: 1/4 for one score, and 1/2 for several
/// (Böhning, 1992).
pub fn greatest_variance(layout: &Layout<'_>) -> f64 {
    if let Layout::Logistic = layout { 0.25 } else { 0.5 }
}

fn greatest_l2(problem: &dyn Problem) -> f64 {
    let penalty = problem.penalty();
    let greatest_unit =
        penalty.units().map_or(1.0, |units| units.iter().copied().fold(0.0, f64::max));
    penalty.l2() * greatest_unit * greatest_unit
}

/// A bound on the curvature of one event's loss in any direction.
pub fn of_event(data: &Dataset<'_>, event: usize) -> f64 {
    let design = data.design();
    let rows = design.rows_of(event..event + 1).map(|row| design.features().row(row));
    let norms = rows.map(|row| row.squared_norm(Scalar) + f64::from(design.has_intercept));
    // Between two candidates, ‖x − x′‖²/4 is at most the greater squared norm.
    let is_grouped = matches!(design.layout(), Layout::Grouped { .. });
    norms.fold(0.0, f64::max) * if is_grouped { 1.0 } else { greatest_variance(design.layout()) }
}

/// The curvature that a step on one event meets on average, L2 included. It takes one pass.
pub fn of_typical_event(problem: &dyn Problem, data: &Dataset<'_>) -> f64 {
    // An event's step is scaled by its relative weight r, and stability depends on the mean of r².
    let n_events = data.design().n_events();
    let term = |event| (data.weight(event) / data.total_weight()).powi(2) * of_event(data, event);
    let sums = parallel::map_ranges(n_events, data.design().pass_cost(), |events| {
        events.map(term).sum::<f64>()
    });
    problem.work().add_passes(1.0);
    sums.iter().sum::<f64>() * n_events as f64 + greatest_l2(problem)
}

/// The Lipschitz constant `L` of the gradient, estimated from below by power iteration. A step of
/// `1/L` is safe as long as the estimate is within a factor of 2.
pub fn of_objective(problem: &dyn Problem, data: &Dataset<'_>) -> f64 {
    const MOST_PASSES: usize = 12;
    const SETTLED_GROWTH: f64 = 1.01;
    let design = data.design();
    // A start with no pattern, so that it is orthogonal to no direction that data are likely to have.
    let mut direction: Vec<f64> =
        (1..=design.n_parameters()).map(|at| 0.5 + (at as f64).powi(2).sin()).collect();
    let (mut image, accumulators, mut greatest) = (direction.clone(), Accumulators::default(), 0.0);
    for passes in 0..MOST_PASSES {
        let length = vector::norm(&direction);
        vector::scale(&mut direction, 1.0 / length);
        let chunks =
            design.chunks(parallel::n_chunks_with_overhead(design.pass_cost(), image.len()));
        accumulators.sum(chunks.into_iter(), &mut image, |events, image| {
            let mut changes = Vec::new();
            for block in design.blocks(events) {
                changes.resize(design.scores_of(block.clone()).len(), 0.0);
                design.score_changes(block.clone(), &direction, &mut changes);
                normaliser::apply_weights(data, block.clone(), &mut changes);
                design.add_features(block, &changes, image);
            }
        });
        problem.work().add_passes(1.0);
        std::mem::swap(&mut direction, &mut image);
        let before =
            std::mem::replace(&mut greatest, vector::norm(&direction) / data.total_weight());
        if !greatest.is_normal() || passes >= 3 && greatest <= SETTLED_GROWTH * before {
            break;
        }
    }
    greatest * greatest_variance(design.layout()) + greatest_l2(problem)
}

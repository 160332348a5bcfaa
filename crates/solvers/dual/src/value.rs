//! The dual objective.

use logitlab_core::kernels::math::ln_in_place;
use logitlab_core::kernels::{parallel, vector};
use logitlab_core::{Dataset, Layout};

/// The mean of `H(qᵢ) + (qᵢ − yᵢ)·offsetsᵢ`: the dual's value before the penalty's term.
pub(crate) fn entropy(data: &Dataset<'_>, all_duals: &[f64]) -> f64 {
    const BATCH: usize = 64;
    let design = data.design();
    let parts = parallel::map_ranges(design.n_events(), 4 * design.n_scores(), |events| {
        let (mut duals, mut weighted, mut logarithms, mut total) =
            (Vec::new(), Vec::new(), Vec::new(), 0.0);
        for first in events.clone().step_by(BATCH) {
            weighted.clear();
            logarithms.clear();
            for event in (first..events.end).take(BATCH) {
                all_duals[design.scores_of(event..event + 1)].clone_into(&mut duals);
                if let Some(offsets) = design.offsets() {
                    total += data.weight(event)
                        * vector::dot(&duals, &offsets[design.scores_of(event..event + 1)]);
                }
                if let Layout::Logistic = design.layout() {
                    duals[0] = duals[0].abs();
                    duals.push(1.0 - duals[0]);
                } else {
                    duals[data.labels()[event] as usize] += 1.0;
                }
                weighted.extend(duals.iter().map(|q| data.weight(event) * q));
                logarithms.extend(duals.iter().map(|q| q.max(f64::MIN_POSITIVE)));
            }
            ln_in_place(&mut logarithms);
            total -= vector::dot(&weighted, &logarithms);
        }
        total
    });
    parts.iter().sum::<f64>() / data.total_weight()
}

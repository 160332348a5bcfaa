//! Firth's correction (1993): maximise the log-likelihood plus `½·ln det I`, where `I` is the information.
//! That removes the first-order bias, and gives finite estimates on separated data.
//!
//! An event's information is `Σ_c p_c·g_c·g_cᵀ`, with `g_c` the features of choice `c` less their mean, and
//! its derivative is the third moment. So the gradient of `ln det I` is `Σ s·Σ_c p_c·(g_cᵀI⁻¹g_c)·g_c`
//! (Bull, Mak and Greenwood, 2002), which for the logistic model is `Σ s·p(1 − p)·(1 − 2p)·(xᵀI⁻¹x)·x`.
//! Steps are those of `I⁻¹`, corrected by L-BFGS.

use std::time::Instant;

use logitlab_core::certificate::Certificate;
use logitlab_core::kernels::parallel::{self, Accumulators};
use logitlab_core::kernels::vector;
use logitlab_core::line_search::{Sample, strong_wolfe};
use logitlab_core::normaliser::variance;
use logitlab_core::{
    Cost, Declined, Iterate, Layout, LocalProblem, Outcome, Problem, Progress, Secants, Stop,
    Stopping, memory,
};

use crate::inference::Information;

/// A step this short, in squared standard errors, leaves six digits of any coefficient with |z| above 0.01.
const SETTLED: f64 = 1e-17;

/// Rounding may hide a decrease below this.
const NEARLY_SETTLED: f64 = 1e-10;

/// The negative penalised log-likelihood over `Σ sᵢ`, with the mean loss and the information.
struct Point {
    iterate: Iterate,
    loss: f64,
    information: Information,
}

/// The derivatives of `ln det I` by one event's scores, whose covariance under `I⁻¹` is given.
fn score_slopes(
    layout: &Layout<'_>,
    residuals: &[f64],
    label: usize,
    covariance: &[f64],
) -> Vec<f64> {
    if let Layout::Logistic = layout {
        return vec![
            variance(residuals[0]) * (1.0 - 2.0 * (residuals[0] + label as f64)) * covariance[0],
        ];
    }
    let mut shares = residuals.to_vec();
    shares[label] += 1.0;
    let with_mean: Vec<f64> =
        covariance.chunks_exact(shares.len()).map(|row| vector::dot(row, &shares)).collect();
    // Each choice's g_cᵀI⁻¹g_c, less a part that all share and that the centring removes.
    let leverage = |at: usize| covariance[at * (shares.len() + 1)] - 2.0 * with_mean[at];
    let mean: f64 = (0..shares.len()).map(|at| shares[at] * leverage(at)).sum();
    (0..shares.len()).map(|at| shares[at] * (leverage(at) - mean)).collect()
}

fn evaluate(problem: &LocalProblem<'_>, point: Vec<f64>) -> Option<Point> {
    let (data, design) = (problem.data(), problem.data().design());
    let information = Information::at(problem, &point)?;
    let (mut iterate, mut residuals) = (Iterate::unevaluated(point), vec![0.0; design.n_scores()]);
    let loss = problem.evaluate_keeping(&iterate.point, &mut iterate.gradient, &mut residuals);
    let (order, inverse) = (design.n_parameters(), information.inverse());
    let mut slopes = vec![0.0; order];
    let chunks = design.chunks(parallel::n_chunks(2 * design.hessian_cost() as usize));
    Accumulators::default().sum(chunks.into_iter(), &mut slopes, |events, slopes| {
        let (mut entries, mut images) = (Vec::new(), Vec::new());
        for event in events {
            let own = &residuals[design.scores_of(event..event + 1)];
            entries.clear();
            design.for_each_entry(event, |slot, at, value| entries.push((slot, at, value)));
            // I⁻¹ times each score's features, and from those the covariance of the scores.
            images.splice(.., std::iter::repeat_n(0.0, own.len() * order));
            for &(slot, at, value) in &entries {
                vector::add_scaled(
                    &mut images[slot * order..][..order],
                    value,
                    &inverse[at * order..][..order],
                );
            }
            let mut covariance = vec![0.0; own.len() * own.len()];
            for (image, row) in
                images.chunks_exact(order.max(1)).zip(covariance.chunks_exact_mut(own.len()))
            {
                entries.iter().for_each(|&(slot, at, value)| row[slot] += value * image[at]);
            }
            let factors =
                score_slopes(design.layout(), own, data.labels()[event] as usize, &covariance);
            entries.iter().for_each(|&(slot, at, value)| {
                slopes[at] += data.weight(event) * factors[slot] * value
            });
        }
    });
    problem.work().add_passes(1.0);
    vector::add_scaled(&mut iterate.gradient, -0.5 / data.total_weight(), &slopes);
    iterate.value = loss - 0.5 * information.ln_determinant() / data.total_weight();
    Some(Point { iterate, loss, information })
}

/// Firth's estimate, with the information there.
pub(crate) fn estimate(
    problem: &LocalProblem<'_>,
    stopping: Stopping,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Result<(Outcome, Information), Declined> {
    let (order, weight, clock) =
        (problem.shape().n_parameters(), problem.data().total_weight(), Instant::now());
    memory::require_matrices(order, 10.0)?;
    let first = evaluate(problem, vec![0.0; order]);
    let mut current = first.ok_or_else(|| Declined::new("the information is not finite"))?;
    let (mut secants, mut cost) = (Secants::new(20), Cost::default());
    let stop = loop {
        let mut direction = current.iterate.gradient.clone();
        secants.apply(&mut direction, |values| current.information.solve(values, weight));
        vector::scale(&mut direction, -1.0);
        let slope = vector::dot(&direction, &current.iterate.gradient);
        (cost.passes, cost.seconds) = (problem.work().passes(), clock.elapsed().as_secs_f64());
        if weight * slope.abs() <= SETTLED {
            break Stop::Converged;
        } else if cost.passes >= stopping.max_passes || !observe(Progress { cost, gap: None }) {
            break Stop::Budget;
        }
        let mut trial = None;
        let length = strong_wolfe(
            Sample { value: current.iterate.value, slope },
            1.0,
            f64::INFINITY,
            |length| {
                let mut point = vec![0.0; order];
                vector::step_from(&mut point, &current.iterate.point, length, &direction);
                // Where the information loses a direction, its determinant is 0.
                trial = evaluate(problem, point)
                    .filter(|own| own.information.n_aliased() <= current.information.n_aliased());
                let sample = |own: &Point| Sample {
                    value: own.iterate.value,
                    slope: vector::dot(&own.iterate.gradient, &direction),
                };
                trial.as_ref().map_or(Sample { value: f64::INFINITY, slope: f64::INFINITY }, sample)
            },
        );
        let Some(next) =
            trial.filter(|next| length.is_some() && next.iterate.point != current.iterate.point)
        else {
            break if weight * slope.abs() <= NEARLY_SETTLED {
                Stop::Converged
            } else {
                Stop::Stalled
            };
        };
        secants.record(&current.iterate, &next.iterate);
        (current, cost.iterations) = (next, cost.iterations + 1);
    };
    let certificate = Certificate { objective: current.loss, excess: f64::INFINITY };
    Ok((
        Outcome { point: current.iterate.point, stop, certificate, gap: None, cost },
        current.information,
    ))
}

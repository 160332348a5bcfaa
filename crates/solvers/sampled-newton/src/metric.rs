//! The factorised Hessian of a sample, which scales the steps and yields a tight certificate.

use logitlab_core::certificate::{self, Certificate, DualPoint, LEAST_CHANGE, Quadratic};
use logitlab_core::kernels::{PairSums, n_pairs, pair_index, parallel, unpack, vector};
use logitlab_core::linalg::Cholesky;
use logitlab_core::normaliser::{self, variance};
use logitlab_core::pulp::Scalar;
use logitlab_core::{Iterate, Layout, Problem};

use crate::plan::{Plan, Structure};
use crate::sample::{Member, draw, draw_by_importance};
use crate::stage::Stage;

const PROBES: usize = 256;

pub(crate) struct Metric {
    /// One, or one a class.
    factors: Vec<Cholesky>,
    diagonal: Vec<f64>,
    /// For the whole Hessian: the sample, and its members' residuals when it was drawn.
    members: Vec<Member>,
    residuals: Vec<f64>,
    n_events: usize,
    n_rows: usize,
    /// A few of the sample's scores, by their place among all, with their variances then.
    probes: Vec<(usize, f64)>,
}

impl Metric {
    /// `None` if the Hessian is not finite.
    pub(crate) fn new(
        stage: &mut Stage<'_>,
        plan: &Plan,
        old: Option<Self>,
        seed: u64,
    ) -> Option<Self> {
        let n_events = stage.data().design().n_events();
        let size = plan.n_rows(n_events);
        // Choosing costs more than it saves unless it leaves out a good part.
        let takes_all = plan.structure == Structure::Whole && size > 0.6 * n_events as f64;
        if !takes_all {
            stage.weigh_rows(old.as_ref().map(|old| &old.diagonal[..]));
        }
        let mut storage: Vec<_> =
            old.into_iter().flat_map(|old| old.factors).map(Cholesky::into_storage).collect();
        let (data, curvature) = (stage.data(), stage.curvature());
        let order = data.design().n_parameters();
        if plan.structure == Structure::Blocks {
            return Self::of_classes(stage, size, seed, storage);
        }
        let members = if takes_all {
            draw(n_events, seed, |_| 1.0)
        } else {
            draw_by_importance(n_events, size, seed, |event| {
                let residuals = curvature.residuals_of(event..event + 1);
                stage.prominence(event)
                    * residuals.iter().map(|&residual| variance(residual)).sum::<f64>()
            })
        };
        let mut matrix = storage.pop().unwrap_or_else(|| vec![0.0; order * order]);
        curvature.matrix_over(
            members.len(),
            |at| (members[at].event as usize, members[at].factor),
            &mut matrix,
        );
        let own = |member: &Member| {
            curvature.residuals_of(member.event as usize..member.event as usize + 1)
        };
        Some(Self {
            diagonal: matrix.iter().step_by(order + 1).copied().collect(),
            factors: vec![Cholesky::new(matrix, order, parallel::n_rayon_threads())?],
            residuals: members.iter().flat_map(own).copied().collect(),
            probes: probes(stage, &members, None, PROBES),
            n_rows: members.len(),
            members,
            n_events,
        })
    }

    fn of_classes(
        stage: &Stage<'_>,
        size: f64,
        seed: u64,
        mut storage: Vec<Vec<f64>>,
    ) -> Option<Self> {
        let (data, curvature, penalty) =
            (stage.data(), stage.curvature(), stage.problem().penalty());
        let (design, features) = (data.design(), data.design().features());
        let (n_classes, n_events) = (design.layout().scores_per_row(), design.n_events());
        let order = design.n_parameters() / n_classes;
        storage.resize(n_classes, Vec::new());
        let blocks = parallel::map(storage.into_iter().enumerate(), |(class, mut matrix)| {
            let variance =
                |event: usize| variance(curvature.residuals()[event * n_classes + class]);
            let members = draw_by_importance(n_events, size, seed, |event| {
                stage.prominence(event) * variance(event)
            });
            let mut packed = vec![0.0; n_pairs(order)];
            let mut sums =
                PairSums::new(&mut packed, features.n_columns(), design.n_intercepts() > 0, 1);
            for &Member { event, factor } in &members {
                let (event, share) = (event as usize, factor / data.total_weight());
                sums.add(features.row(event), &[share * data.weight(event) * variance(event)]);
            }
            sums.finish();
            (0..order)
                .for_each(|at| packed[pair_index(at, at)] += penalty.l2_at(at * n_classes + class));
            unpack(&packed, order, &mut matrix);
            let diagonal: Vec<f64> = matrix.iter().step_by(order + 1).copied().collect();
            Some((
                Cholesky::new(matrix, order, 1)?,
                diagonal,
                members.len(),
                probes(stage, &members, Some(class), PROBES.div_ceil(n_classes)),
            ))
        });
        let blocks = blocks.into_iter().collect::<Option<Vec<_>>>()?;
        let n_rows = blocks.iter().map(|block| block.2).sum();
        stage.problem().work().add_passes(n_rows as f64 / n_events as f64);
        let diagonal =
            (0..order * n_classes).map(|at| blocks[at % n_classes].1[at / n_classes]).collect();
        let probes = blocks.iter().flat_map(|block| &block.3).copied().collect();
        let factors = blocks.into_iter().map(|block| block.0).collect();
        Some(Self {
            factors,
            diagonal,
            members: Vec::new(),
            residuals: Vec::new(),
            n_events,
            n_rows,
            probes,
        })
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The root-mean-square relative change of the sample's curvature since it was drawn: 1 for another stage.
    pub(crate) fn drift(&self, stage: &Stage<'_>) -> f64 {
        if self.n_events != stage.data().design().n_events() {
            return 1.0;
        }
        let curvature = stage.curvature();
        let change = |&(score, before): &(usize, f64)| {
            let now = variance(curvature.residuals()[score]);
            ((now - before) / now.max(before).max(f64::MIN_POSITIVE)).powi(2)
        };
        (self.probes.iter().map(change).sum::<f64>() / self.probes.len().max(1) as f64).sqrt()
    }

    /// Multiplies by the inverse.
    pub(crate) fn solve(&self, values: &mut [f64]) {
        let n_classes = match &self.factors[..] {
            [whole] => return whole.solve(values),
            blocks => blocks.len(),
        };
        // A shift of all classes changes no probability, but the blocks do not know that.
        let centre = |values: &mut [f64]| {
            for classes in values.chunks_exact_mut(n_classes) {
                let mean = classes.iter().sum::<f64>() / n_classes as f64;
                classes.iter_mut().for_each(|value| *value -= mean);
            }
        };
        let source = &*values;
        let solved =
            parallel::map_ranges(n_classes, source.len().pow(2) / n_classes / 2, |classes| {
                let solve = |class: usize| {
                    let mut side: Vec<f64> =
                        source.iter().skip(class).step_by(n_classes).copied().collect();
                    self.factors[class].solve(&mut side);
                    side
                };
                classes.map(solve).collect::<Vec<_>>()
            });
        for (class, side) in solved.into_iter().flatten().enumerate() {
            values
                .iter_mut()
                .skip(class)
                .step_by(n_classes)
                .zip(side)
                .for_each(|(value, own)| *value = own);
        }
        centre(values);
    }

    /// About how far the certificate lies above the Newton decrement.
    pub(crate) fn looseness(&self) -> f64 {
        (0.5 * self.n_events as f64 / self.n_rows.max(1) as f64).max(1.0)
    }

    /// A dual point that changes the probabilities of the sample alone, each by its factor times the
    /// change that the metric's own step predicts. Those changes sum to the metric times the step,
    /// however old the metric is, and so cancel the gradient.
    pub(crate) fn certify(&self, stage: &Stage<'_>, at: &Iterate) -> Certificate {
        let (data, penalty, curvature) =
            (stage.data(), stage.problem().penalty(), stage.curvature());
        let (design, Iterate { point, value, gradient }) = (data.design(), at);
        if self.factors.len() > 1 || self.n_events != design.n_events() {
            let quadratic = Quadratic { point, value: *value, gradient, curvature: &curvature };
            return quadratic.certify(stage.problem(), 0.0);
        }
        let mut step: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        self.solve(&mut step);
        let n_scores = |member: &Member| {
            design.scores_of(member.event as usize..member.event as usize + 1).len()
        };
        let cost = self.members.len() * (2 * design.pass_cost() / design.n_events());
        let (n_chunks, mut rest) =
            (parallel::n_chunks_with_overhead(cost, step.len()), &self.residuals[..]);
        let parts = (0..n_chunks).map(|index| {
            let members = &self.members[parallel::chunk(self.members.len(), n_chunks, index)];
            (members, rest.split_off(..members.iter().map(n_scores).sum()).unwrap_or_default())
        });
        let mut dual_gradient = vec![0.0; step.len()];
        let divergences = parallel::Accumulators::default().sum(
            parts,
            &mut dual_gradient,
            |(members, mut old), target| {
                let (mut divergence, mut changes) = (0.0, Vec::new());
                for member in members {
                    let (event, old) = (member.event as usize, old.split_off(..n_scores(member))?);
                    changes.resize(old.len(), 0.0);
                    let (weights, intercepts) = step.split_at(design.n_weights());
                    design.event_products(Scalar, event, weights, &mut changes);
                    changes
                        .iter_mut()
                        .zip(intercepts)
                        .for_each(|(change, intercept)| *change += intercept);
                    normaliser::probability_changes(data, event..event + 1, old, &mut changes);
                    let (share, label) =
                        (data.weight(event) / data.total_weight(), data.labels()[event] as usize);
                    for (slot, (change, &residual)) in
                        changes.iter_mut().zip(curvature.residuals_of(event..event + 1)).enumerate()
                    {
                        *change *= member.factor;
                        divergence += share
                            * match design.layout() {
                                Layout::Logistic => {
                                    let towards_wrong = residual.signum() * *change;
                                    kl_bound(residual.abs(), towards_wrong)?
                                        + kl_bound(1.0 - residual.abs(), -towards_wrong)?
                                }
                                _ => kl_bound(residual + f64::from(slot == label), *change)?,
                            };
                        *change *= share;
                    }
                    let (weights, intercepts) = target.split_at_mut(design.n_weights());
                    design.add_event(Scalar, event, &changes, weights);
                    intercepts.iter_mut().zip(&changes).for_each(|(sum, change)| *sum += change);
                }
                Some(divergence)
            },
        );
        stage.problem().work().add_passes(self.members.len() as f64 / self.n_events as f64);
        vector::add_scaled(&mut dual_gradient, 1.0, gradient);
        let dual = DualPoint {
            divergence: divergences.into_iter().sum::<Option<f64>>().unwrap_or(f64::INFINITY),
            ..DualPoint::own(&dual_gradient)
        };
        let unpenalised = &self.diagonal[if penalty.is_zero() { 0 } else { design.n_weights() }..];
        certificate::from_dual_point(penalty, point, *value, dual.with_slopes_charged(unpenalised))
    }
}

/// A bound on one choice's term `q·ln(q/p) − q + p` of the divergence, where `q = p + change`.
fn kl_bound(probability: f64, change: f64) -> Option<f64> {
    match change {
        0.0 => Some(0.0),
        _ => (change >= LEAST_CHANGE * probability)
            .then(|| change * change / (2.0 * probability + change.min(0.0))),
    }
}

/// Evenly spaced members, each by its score of `class`, or else of the greatest variance.
fn probes(
    stage: &Stage<'_>,
    members: &[Member],
    class: Option<usize>,
    count: usize,
) -> Vec<(usize, f64)> {
    let (design, curvature) = (stage.data().design(), stage.curvature());
    let probe = |member: &Member| {
        let scores = design.scores_of(member.event as usize..member.event as usize + 1);
        let candidates = scores.enumerate().filter(|own| class.is_none_or(|class| class == own.0));
        candidates
            .map(|(_, score)| (score, variance(curvature.residuals()[score])))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    };
    members.iter().step_by(members.len().div_ceil(count).max(1)).filter_map(probe).collect()
}

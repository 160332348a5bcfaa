//! How well a model predicts labelled events. Every figure counts an event by its weight.

use std::collections::BTreeMap;

use logitlab_core::kernels::parallel;
use logitlab_core::{Dataset, Layout, normaliser};

const N_BINS: usize = 10;

/// A model's quality on a data set.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The mean negative log-probability of the labels.
    pub log_loss: f64,
    /// The share of events whose label is the likeliest. A tie goes to the earlier class.
    pub accuracy: f64,
    /// The area under the ROC curve. With many classes, the mean over those present, each against the rest.
    /// `None` for a grouped model, or if one class is all there is.
    pub auc: Option<f64>,
    /// The weight of each pair of a label and a prediction that occurs. Empty for a grouped model.
    pub confusion: BTreeMap<(usize, usize), f64>,
    /// Up to ten bins of about equal weight, by the probability of the later class or, with more choices
    /// than two, of the likeliest.
    pub calibration: Vec<Bin>,
}

/// Events that were given about the same probability.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Bin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them in which it came true.
    pub observed: f64,
    /// Their weight.
    pub weight: f64,
}

/// A claim's strength, whether it was true, and its weight.
type Claim = (f64, bool, f64);

fn sorted(claims: impl Iterator<Item = Claim>) -> Vec<Claim> {
    let mut claims: Vec<Claim> = claims.collect();
    claims.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    claims
}

/// The chance that a true claim is stronger than a false one, with half for a tie.
fn auc(claims: &[Claim]) -> Option<f64> {
    let (mut area, mut all_true, mut all_false) = (0.0, 0.0, 0.0);
    for tied in claims.chunk_by(|a, b| a.0 == b.0) {
        let [untrue, true_] = [false, true]
            .map(|truth| tied.iter().filter(|own| own.1 == truth).map(|own| own.2).sum::<f64>());
        area += true_ * (all_false + 0.5 * untrue);
        (all_true, all_false) = (all_true + true_, all_false + untrue);
    }
    (all_true > 0.0 && all_false > 0.0).then(|| area / all_true / all_false)
}

/// Equal probabilities stay in one bin, so that the order of the rows does not matter.
fn bins(claims: &[Claim], total: f64) -> Vec<Bin> {
    let (mut bins, mut before) = ([Bin::default(); N_BINS], 0.0);
    for tied in claims.chunk_by(|a, b| a.0 == b.0) {
        let weight: f64 = tied.iter().map(|own| own.2).sum();
        let bin =
            &mut bins[(((before + 0.5 * weight) / total * N_BINS as f64) as usize).min(N_BINS - 1)];
        bin.predicted += weight * tied[0].0;
        bin.observed += tied.iter().filter(|own| own.1).fold(0.0, |sum, own| sum + own.2);
        (bin.weight, before) = (bin.weight + weight, before + weight);
    }
    let mean = |Bin { predicted, observed, weight }| Bin {
        predicted: predicted / weight,
        observed: observed / weight,
        weight,
    };
    bins.into_iter().filter(|bin| bin.weight > 0.0).map(mean).collect()
}

impl Evaluation {
    /// Judges the `scores` of all events, as [`logitlab_core::Design::all_scores`] gives them.
    pub fn new(data: &Dataset<'_>, scores: &[f64]) -> Self {
        let (design, total, events) = (data.design(), data.total_weight(), 0..data.labels().len());
        let log_loss = normaliser::residuals(data, events.clone(), &mut scores.to_vec()) / total;
        let probabilities = normaliser::probabilities(design, events.clone(), scores.to_vec());
        let (is_logistic, is_grouped) = (
            design.layout() == &Layout::Logistic,
            matches!(design.layout(), Layout::Grouped { .. }),
        );
        let of = |event: usize| {
            &probabilities[if is_logistic {
                2 * event..2 * event + 2
            } else {
                design.scores_of(event..event + 1)
            }]
        };
        let label = |event: usize| data.labels()[event] as usize;
        let claims = |class: &dyn Fn(usize) -> usize| {
            sorted(events.clone().map(|event| {
                (of(event)[class(event)], label(event) == class(event), data.weight(event))
            }))
        };
        let predicted: Vec<usize> =
            events.clone().map(|event| normaliser::likeliest(of(event))).collect();
        let mut confusion = BTreeMap::new();
        for event in events.clone().filter(|_| !is_grouped) {
            *confusion.entry((label(event), predicted[event])).or_insert(0.0) += data.weight(event);
        }
        let n_classes = if is_grouped { 0 } else { of(0).len() };
        let areas = match is_logistic {
            // Scores still differ where probabilities round to 1.
            true => vec![auc(&sorted(
                events.clone().map(|event| (scores[event], label(event) == 1, data.weight(event))),
            ))],
            false => parallel::map(0..n_classes, |class| auc(&claims(&|_| class))),
        };
        let areas: Vec<f64> = areas.into_iter().flatten().collect();
        let right = events.clone().filter(|&event| predicted[event] == label(event));
        Self {
            log_loss,
            accuracy: right.fold(0.0, |sum, event| sum + data.weight(event)) / total,
            auc: (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64),
            confusion,
            calibration: bins(
                &claims(&|event| if n_classes == 2 { 1 } else { predicted[event] }),
                total,
            ),
        }
    }
}

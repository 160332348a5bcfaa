//! The data of a [`Case`]: signed features, and labels drawn from a model.

use logitlab_core::kernels::Matrix;
use logitlab_core::{Dataset, Design, Layout, ModelKind, Pairs, Random};
use rand::{RngExt, SeedableRng};

use crate::cases::{Case, Weights};

const N_COLUMNS: usize = 5;
const N_CLASSES: usize = 3;

/// The lead of the label's score over all others in a separable case.
const MARGIN: f64 = 0.4;

#[derive(Clone)]
struct Event {
    rows: Vec<f64>,
    offsets: Vec<f64>,
    label: u32,
    weight: f64,
}

fn design(case: &Case, events: &[Event]) -> Design<'static> {
    let values: Vec<f64> = events.iter().flat_map(|event| &event.rows).copied().collect();
    let dense = Matrix::dense(values.len() / N_COLUMNS, N_COLUMNS, values).expect("whole rows");
    let layout = match case.model {
        ModelKind::Logistic => Layout::Logistic,
        ModelKind::Softmax => Layout::Softmax { n_classes: N_CLASSES },
        ModelKind::Pairs => Layout::Pairs(Pairs {
            n_classes: N_CLASSES,
            starts: vec![0, 2, 3, 6, 8, 9].into(),
            classes: vec![0, 2, 1, 0, 1, 2, 1, 2, 0].into(),
        }),
        ModelKind::Grouped => {
            let mut starts = vec![0];
            for event in events {
                starts.push(starts[starts.len() - 1] + event.rows.len() / N_COLUMNS);
            }
            Layout::Grouped { starts: starts.into() }
        }
    };
    let features = if case.is_sparse { dense.to_sparse() } else { dense };
    let design = Design::new(features, layout, case.has_intercept).expect("the parts agree");
    if !case.has_offsets {
        return design;
    }
    let offsets: Vec<f64> = events.iter().flat_map(|event| &event.offsets).copied().collect();
    design.with_offsets(offsets).expect("an offset for each score")
}

/// An event without its label and weight. Some rows come out empty, as they do in real data.
fn draw_rows(case: &Case, random: &mut Random) -> Event {
    let (n_rows, per_row) = match case.model {
        ModelKind::Logistic => (1, 1),
        ModelKind::Softmax | ModelKind::Pairs => (1, N_CLASSES),
        ModelKind::Grouped => (random.random_range(2..5), 1),
    };
    let mut value = |_| match (random.random_bool(0.55), case.has_indicators) {
        (false, _) => 0.0,
        (true, true) => 1.0,
        (true, false) => random.random_range(-1.2..1.5),
    };
    let rows = (0..n_rows * N_COLUMNS).map(&mut value).collect();
    let offsets = (0..n_rows * per_row).map(|_| random.random_range(-1.0..2.0)).collect();
    Event { rows, offsets, label: 0, weight: 1.0 }
}

/// An event whose label follows the true model. Its offsets play no part in that, so that the
/// optimum moves to make up for them, and so that the perceptron's convergence theorem applies.
fn draw_event(case: &Case, random: &mut Random) -> Event {
    let plain = Case { has_offsets: false, is_sparse: false, ..*case };
    loop {
        let event = draw_rows(case, random);
        let design = design(&plain, std::slice::from_ref(&event));
        // Small intercepts leave no class rare, which would spoil the conditioning.
        let size = |at| if at < design.n_weights() { 1.2 } else { 0.5 };
        let truth: Vec<f64> =
            (0..design.n_parameters()).map(|at| size(at) * (2.3 * at as f64).cos()).collect();
        let mut scores = vec![0.0; design.n_scores()];
        design.scores(0..1, &truth, &mut scores);
        if case.model == ModelKind::Logistic {
            scores.insert(0, 0.0);
        }
        if !case.is_separable {
            // The greatest score after Gumbel noise is a draw from the softmax.
            let gumbel = |random: &mut Random| -(-random.random_range(1e-9..1f64).ln()).ln();
            scores.iter_mut().for_each(|score| *score += gumbel(random));
        }
        let mut ranking: Vec<usize> = (0..scores.len()).collect();
        ranking.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        if !case.is_separable || scores[ranking[0]] >= scores[ranking[1]] + MARGIN {
            return Event { label: ranking[0] as u32, ..event };
        }
    }
}

pub(crate) fn dataset(case: &Case) -> Dataset<'static> {
    let mut random = Random::seed_from_u64(case.model as u64);
    let mut events: Vec<Event> =
        (0..case.n_events).map(|_| draw_event(case, &mut random)).collect();
    for (at, event) in events.iter_mut().enumerate() {
        let whole = if event.label == 1 { 3 } else { 1 + at % 2 } as f64;
        event.weight = match case.weights {
            Weights::Equal => 1.0,
            Weights::Fractional => whole * random.random_range(0.05..0.15),
            _ if at % 5 > 0 => whole,
            _ => {
                // An event that does not count gets a wrong label.
                event.label = u32::from(event.label == 0);
                0.0
            }
        };
    }
    if case.weights == Weights::Repeated {
        events =
            events.iter().flat_map(|event| vec![event.clone(); event.weight as usize]).collect();
    }
    let labels: Vec<u32> = events.iter().map(|event| event.label).collect();
    let data = Dataset::new(design(case, &events), labels).expect("labels name choices");
    match case.weights {
        Weights::Equal | Weights::Repeated => data,
        Weights::Whole | Weights::Fractional => {
            let weights: Vec<f64> = events.iter().map(|event| event.weight).collect();
            data.with_weights(weights).expect("weights are positive")
        }
    }
}

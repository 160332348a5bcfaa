//! A sweep of coordinate steps over some events.

use std::ops::Range;

use logitlab_core::kernels::{Row, prefetch};
use logitlab_core::normaliser::wrong_side;
use logitlab_core::{Dataset, Design, Layout};
use pulp::{Arch, Simd};

use crate::interval::Interval;
use crate::simplex::Simplex;

/// The dual variables, and the point that follows them.
pub(crate) struct State<'p> {
    pub(crate) data: Dataset<'p>,
    pub(crate) point: Vec<f64>,
    /// `q − y`, one a score.
    pub(crate) duals: Vec<f64>,
    /// `1/(l2·Σ sᵢ)`.
    pub(crate) gain: f64,
    pub(crate) intercept_square: f64,
    /// An event with a smaller share of the gap is left as it is, which saves writing its weights.
    pub(crate) negligible: f64,
}

/// An event, with what a visit needs to know of it.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    event: u32,
    /// Of the event's rows, with the intercept's feature.
    squared_norm: f32,
    /// The one value of a row of scaled indicators, whose values then need not be read again. Else NaN.
    common_value: f64,
    /// Its weighted share of the duality gap, as its last visits found it.
    pub(crate) gap: f64,
}

/// Reads the rows of some events.
#[pulp::with_simd(prepare = Arch::new())]
#[inline(always)]
pub(crate) fn prepare_with<S: Simd>(
    simd: S,
    state: &State<'_>,
    events: Range<usize>,
) -> Vec<Visit> {
    let (design, mut visits) = (state.data.design(), Vec::with_capacity(events.len()));
    for event in events {
        let mut squared_norm = state.intercept_square;
        for row in design.rows_of(event..event + 1) {
            squared_norm += design.features().row(row).squared_norm(simd);
        }
        let common_value = match design.layout() {
            Layout::Logistic => design.features().row(event).common_value().unwrap_or(f64::NAN),
            _ => f64::NAN,
        };
        visits.push(Visit {
            event: event as u32,
            squared_norm: squared_norm as f32,
            common_value,
            gap: 0.0,
        });
    }
    visits
}

impl Visit {
    #[inline(always)]
    fn first_row(&self, design: &Design<'_>) -> usize {
        design.rows_of(self.event as usize..self.event as usize + 1).start
    }

    /// The event's first row, as a factor times a row.
    #[inline(always)]
    fn row<'d>(&self, design: &'d Design<'_>) -> (f64, Row<'d>) {
        let row = design.features().row(self.first_row(design));
        if self.common_value.is_nan() { (1.0, row) } else { (self.common_value, row.pattern()) }
    }
}

/// Visits the events in turn. Returns the sum of their weighted gaps. Each one keeps its own, or `memory`
/// times its earlier one if that is greater.
#[pulp::with_simd(sweep = Arch::new())]
#[inline(always)]
pub(crate) fn sweep_with<S: Simd>(
    simd: S,
    state: &mut State<'_>,
    visits: &mut [Visit],
    memory: f64,
) -> f64 {
    let (data, design) = (&state.data, state.data.design());
    let (mut simplex, mut scores) = (Simplex::new::<S>(design.most_scores()), Vec::new());
    let mut total_gap = 0.0;
    let is_logistic = matches!(design.layout(), Layout::Logistic);
    for position in 0..visits.len() {
        let (weights, intercepts) = state.point.split_at_mut(design.n_weights());
        // Each of these loads depends on the one before, so they are asked for in turn.
        if let [_, next, soon, _, later, ..] = &visits[position..] {
            design.features().prefetch_start(later.first_row(design));
            prefetch(&data.labels()[later.event as usize]);
            soon.row(design).1.prefetch();
            let duals =
                &state.duals[design.scores_of(soon.event as usize..soon.event as usize + 1)];
            duals.chunks(7).for_each(|line| prefetch(line.as_ptr()));
            match design.layout() {
                &Layout::Softmax { n_classes } => {
                    next.row(design).1.prefetch_targets(weights, n_classes)
                }
                Layout::Pairs(pairs) => {
                    let columns =
                        next.row(design).1.columns().unwrap_or_default().iter().rev().take(32);
                    columns.for_each(|&column| {
                        prefetch(pairs.starts.as_ptr().wrapping_add(column as usize))
                    });
                }
                _ => {}
            }
        }
        let (visit, event) = (visits[position], visits[position].event as usize);
        let (duals, (scale, row)) =
            (&mut state.duals[design.scores_of(event..event + 1)], visit.row(design));
        let (gain, label) = (state.gain * data.weight(event), data.labels()[event]);
        let stiffness = gain * f64::from(visit.squared_norm);
        let mut is_worth_a_step = |gap: f64| {
            let gap = data.weight(event) * gap;
            total_gap += gap;
            visits[position].gap = gap.max(memory * visit.gap);
            gap > state.negligible
        };
        if is_logistic {
            let constant =
                intercepts.first().unwrap_or(&0.0) + design.offsets().map_or(0.0, |own| own[event]);
            let side = wrong_side(label);
            let interval =
                Interval::new(side * (scale * row.dot(simd, weights) + constant), side * duals[0]);
            if is_worth_a_step(interval.gap()) {
                let dual = side * interval.maximise(stiffness);
                let factor = gain * (std::mem::replace(&mut duals[0], dual) - dual);
                let next = visits.get(position + 1).map_or(row, |next| next.row(design).1);
                row.add_to_and_fetch(simd, scale * factor, weights, next);
                intercepts
                    .iter_mut()
                    .for_each(|intercept| *intercept += state.intercept_square * factor);
            }
            continue;
        }
        scores.resize(duals.len(), 0.0);
        design.event_scores(simd, event, (weights, intercepts), &mut scores);
        if !is_worth_a_step(simplex.measure(simd, &scores, duals, label as usize, stiffness)) {
            continue;
        }
        simplex.maximise(simd, &mut scores);
        for (factor, dual) in scores.iter_mut().zip(duals) {
            *factor = gain * (std::mem::replace(dual, *factor) - *factor);
        }
        design.add_event(simd, event, &scores, weights);
        intercepts
            .iter_mut()
            .zip(&scores)
            .for_each(|(intercept, factor)| *intercept += state.intercept_square * factor);
    }
    total_gap
}

//! The features made non-negative, as iterative scaling needs them.
//!
//! Adding the same amount to a feature in all of an event's choices changes no probability. So each
//! feature is *lifted* until its least value over the event's choices is 0.

use logitlab_core::{Dataset, Design, Layout};

/// The number of choices of an event. The logistic model's one score is choice 0, which is class 1;
/// its class 0 is a second choice without features.
pub(crate) fn n_choices(design: &Design<'_>, event: usize) -> usize {
    match design.layout() {
        Layout::Logistic => 2,
        _ => design.scores_of(event..event + 1).len(),
    }
}

/// The choice that was observed.
pub(crate) fn observed(data: &Dataset<'_>, event: usize) -> usize {
    let label = data.labels()[event] as usize;
    if let Layout::Logistic = data.design().layout() { 1 - label } else { label }
}

/// Finds the lifts of one event after another.
#[derive(Default)]
pub(crate) struct Lifts(Vec<(usize, f64)>);

impl Lifts {
    /// Each parameter whose feature is lifted in this event, with the amount.
    pub(crate) fn of(&mut self, design: &Design<'_>, event: usize) -> &[(usize, f64)] {
        let lifts = &mut self.0;
        lifts.clear();
        if let Layout::Grouped { .. } = design.layout() {
            design.for_each_entry(event, |_, parameter, value| lifts.push((parameter, -value)));
            lifts.sort_by_key(|lift| lift.0);
            let (n_entries, n_candidates) = (lifts.len(), n_choices(design, event));
            let mut first = 0;
            while first < n_entries {
                let same =
                    lifts[first..n_entries].chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
                let of_absent = if same.len() < n_candidates { 0.0 } else { f64::NEG_INFINITY };
                let lift = (same[0].0, same.iter().map(|entry| entry.1).fold(of_absent, f64::max));
                first += same.len();
                lifts.extend((lift.1 != 0.0).then_some(lift));
            }
            lifts.drain(..n_entries);
        } else if design
            .features()
            .row(event)
            .values()
            .is_some_and(|values| values.iter().any(|&x| x < 0.0))
        {
            // A parameter belongs to one class, and its feature is 0 in the others.
            design.for_each_entry(event, |_, parameter, value| {
                lifts.extend((value < 0.0).then_some((parameter, -value)))
            });
        }
        lifts
    }
}

/// Reads the data once. Calls `visit(event, masses)` with the mass of each choice of each event of
/// positive weight, and returns `E_data[fⱼ]` for each parameter.
pub(crate) fn survey(data: &Dataset<'_>, mut visit: impl FnMut(usize, &[f64])) -> Vec<f64> {
    let design = data.design();
    let (mut expected, mut masses, mut lifts) =
        (vec![0.0; design.n_parameters()], Vec::new(), Lifts::default());
    for event in (0..design.n_events()).filter(|&event| data.weight(event) > 0.0) {
        let (weight, observed) = (data.weight(event), observed(data, event));
        let mut total_lift = 0.0;
        for &(parameter, lift) in lifts.of(design, event) {
            expected[parameter] += weight * lift;
            total_lift += lift;
        }
        masses.clear();
        masses.resize(n_choices(design, event), total_lift);
        design.for_each_entry(event, |choice, parameter, value| {
            masses[choice] += value;
            if choice == observed {
                expected[parameter] += weight * value;
            }
        });
        visit(event, &masses);
    }
    expected.iter_mut().for_each(|sum| *sum = (*sum / data.total_weight()).max(0.0));
    expected
}

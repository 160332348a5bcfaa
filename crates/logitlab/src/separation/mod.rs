//! Separation: a direction of the parameters that lowers no event's *margin*, the observed choice's
//! score over a rival's, and raises some. The likelihood then rises for ever along it, so no finite
//! estimate exists (Albert and Anderson, 1984).

mod column;
mod programme;

use std::time::Duration;

use logitlab_core::{ColumnMoments, Dataset, Design, Layout};

/// The most columns that are named.
const MOST_NAMED: usize = 10;

/// The columns along which the data are separated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Separation {
    /// At most ten of them, the most telling first.
    pub columns: Vec<usize>,
    /// How many were found. Others may take part too.
    pub n_columns: usize,
}

impl Separation {
    /// Names the columns of positive importance.
    fn ranking(importance: &[f64]) -> Self {
        let mut columns: Vec<usize> =
            (0..importance.len()).filter(|&column| importance[column] > 0.0).collect();
        let n_columns = columns.len();
        columns.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        columns.truncate(MOST_NAMED);
        Self { columns, n_columns }
    }

    /// Names the columns by how far a separating direction moves the scores through them.
    fn along(data: &Dataset<'_>, direction: &[f64]) -> Self {
        let (moments, design) = (ColumnMoments::of(data), data.design());
        let importance = |column: usize| {
            let offset = if design.n_intercepts() > 0 { 0.0 } else { moments.means[column] };
            let weights = &direction[design.layout().parameters_of_column(column)];
            moments.deviations[column].hypot(offset)
                * weights.iter().map(|weight| weight.abs()).sum::<f64>()
        };
        Self::ranking(&(0..design.features().n_columns()).map(importance).collect::<Vec<_>>())
    }

    /// Finds the columns that separate on their own, in one pass.
    pub(crate) fn by_one_column(data: &Dataset<'_>) -> Option<Self> {
        Some(Self::ranking(&column::separated_rows(data)))
            .filter(|separation| separation.n_columns > 0)
    }

    /// Complete separation, if `point` gives every event a positive margin.
    pub(crate) fn by_classifier(data: &Dataset<'_>, point: &[f64]) -> Option<Self> {
        /// Up to this size the programme is quick, and it names fewer columns.
        const FEW_PARAMETERS: usize = 100;
        let mut is_perfect = true;
        for_each_margin(data, point, |_, _, margin| is_perfect &= margin > 1e-6);
        let sparse = || {
            let limit = (point.len() <= FEW_PARAMETERS).then_some(Duration::from_secs(2))?;
            Self::by_programme(data, limit).ok()?
        };
        is_perfect.then(|| sparse().unwrap_or_else(|| Self::along(data, point)))
    }

    /// Settles the question by a linear programme.
    pub(crate) fn by_programme(
        data: &Dataset<'_>,
        limit: Duration,
    ) -> Result<Option<Self>, Undecided> {
        Ok(programme::separating_direction(data, limit)?
            .map(|direction| Self::along(data, &direction)))
    }
}

/// The programme ran out of time or of precision.
pub(crate) struct Undecided;

/// Calls `visit(event, rival, margin)` for each choice that was not observed, with the change of the
/// margin along `direction`. The logistic model's one rival is 0.
fn for_each_margin(
    data: &Dataset<'_>,
    direction: &[f64],
    mut visit: impl FnMut(usize, usize, f64),
) {
    let (design, mut changes) = (data.design(), Vec::new());
    for block in design.blocks(0..design.n_events()) {
        changes.resize(design.scores_of(block.clone()).len(), 0.0);
        design.score_changes(block.clone(), direction, &mut changes);
        for (event, changes) in design.split(block, &mut changes) {
            let label = data.labels()[event] as usize;
            for rival in rivals(design, event, label) {
                let margin =
                    changes.iter().enumerate().filter(|(slot, _)| *slot == label || *slot == rival);
                visit(
                    event,
                    rival,
                    margin.map(|(slot, change)| sign(design, label, rival, slot) * change).sum(),
                );
            }
        }
    }
}

fn rivals(design: &Design<'_>, event: usize, label: usize) -> impl Iterator<Item = usize> + use<> {
    let is_logistic = matches!(design.layout(), Layout::Logistic);
    (0..design.scores_of(event..event + 1).len()).filter(move |&slot| is_logistic || slot != label)
}

/// How the score in `slot` enters the margin of `label` over `rival`.
fn sign(design: &Design<'_>, label: usize, rival: usize, slot: usize) -> f64 {
    match design.layout() {
        Layout::Logistic => 2.0 * label as f64 - 1.0,
        _ => f64::from(slot == label) - f64::from(slot == rival),
    }
}

/// The margin of an event's label over `rival`, as rising `(parameter, coefficient)` pairs.
fn margin_terms(data: &Dataset<'_>, event: usize, rival: usize) -> Vec<(usize, f64)> {
    let (design, label, mut terms) = (data.design(), data.labels()[event] as usize, Vec::new());
    design.for_each_entry(event, |slot, parameter, value| match sign(design, label, rival, slot) {
        0.0 => {}
        sign => terms.push((parameter, sign * value)),
    });
    terms.sort_by_key(|term| term.0);
    let sums = terms
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|term| term.1).sum()));
    sums.filter(|term| term.1 != 0.0).collect()
}

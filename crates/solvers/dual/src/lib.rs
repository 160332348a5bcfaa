//! Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), for any number of classes.
//!
//! The dual variables are probabilities `qᵢ` for each event, and `w = −Σ sᵢ·Xᵢᵀ(qᵢ − yᵢ)/(l2·Σ sᵢ)`. A
//! visit to an event maximises the dual over its `qᵢ`. A step is one sweep over all events, and then a
//! few over those whose share of the duality gap is above the mean.
//!
//! The dual cannot hold an unpenalised intercept. So the intercept is a constant feature, penalised
//! for its distance from where it last was: the proximal point method, which removes the bias.
//!
//! The ascent always starts from `q = y`, which is `w = 0`, whatever the starting point.

mod simplex;
mod sweep;
mod value;

use logitlab_core::certificate::Certificate;
use logitlab_core::kernels::{parallel, vector, zeroed};
use logitlab_core::line_search::{StallWatch, rounding};
use logitlab_core::{
    Dataset, Declined, Evidence, Guarantee, Method, Parameter, Problem, Random, Setup, Solver,
    SolverInfo, Step, memory,
};
use pulp::Scalar;
use rand::seq::SliceRandom;

use sweep::{State, Visit, prepare, sweep};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

/// The most sweeps over the events that are behind in one step.
const MOST_REVISITS: usize = 200;

/// What those sweeps may cost together.
const REVISIT_PASSES: f64 = 0.6;

/// An event needs no more of them once its gap is below this share of the mean.
const CAUGHT_UP: f64 = 0.35;

/// Two events that undo each other's steps show a gap only in turn, so each keeps this share of its last.
const GAP_MEMORY: f64 = 0.1;

/// An event is passed over if its gap is below this share of the mean that the sweep expects.
const NEGLIGIBLE_SHARE: f64 = 0.03;

/// The intercept's squared feature over the mean row's squared norm; see [`intercept_square`].
const INTERCEPT_FREEDOM: f64 = 6.0;

fn info() -> SolverInfo {
    let revisit = Parameter::flag(
        "revisit",
        true,
        "Whether events with a large gap get further sweeps in each step",
    );
    SolverInfo::new("sdca", Guarantee::Exact, "Dual coordinate ascent: for wide problems with L2")
        .seeded()
        .with([revisit])
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    setup.require_smooth()?;
    let (problem, data) = (setup.problem, setup.require_dataset()?);
    let (design, l2) = (data.design(), problem.penalty().l2());
    if l2 == 0.0 || problem.penalty().units().is_some() {
        return Err(Declined::new("it needs an L2 penalty, the same on every weight"));
    }
    memory::require("the dual variables", 8.0 * design.n_scores() as f64)?;
    let is_at_zero = setup.start.iter().all(|&value| value == 0.0);
    let state = State {
        data,
        point: zeroed(setup.start.len()),
        duals: zeroed(design.n_scores()),
        gain: 1.0 / (l2 * data.total_weight()),
        intercept_square: intercept_square(data, l2),
        negligible: 0.0,
    };
    let visits = parallel::map_ranges(design.n_events(), design.features().n_stored(), |events| {
        prepare(&state, events)
    });
    problem.work().add_passes(1.0);
    Ok(Box::new(DualAscent {
        problem,
        state,
        visits: visits.concat(),
        random: setup.random(),
        start: (!is_at_zero).then(|| setup.start.to_vec()),
        anchor: vec![0.0; design.n_intercepts()],
        revisits: setup.parameters.flag("revisit"),
        gap: f64::INFINITY,
        contraction: 1.0,
        watch: StallWatch::new(50),
    }))
}

/// The mean squared norm of a few rows, and the squared norm of their mean.
fn row_squares(data: &Dataset<'_>) -> (f64, f64) {
    const PROBES: usize = 128;
    let features = data.design().features();
    let rows = || {
        (0..features.n_rows())
            .step_by(features.n_rows().div_ceil(PROBES))
            .map(|row| features.row(row))
    };
    let mut mean = zeroed(features.n_columns());
    let share = 1.0 / rows().len() as f64;
    rows().for_each(|row| row.add_to(Scalar, share, &mut mean));
    let own: f64 = rows().map(|row| row.squared_norm(Scalar)).sum();
    (share * own, share * rows().map(|row| row.dot(Scalar, &mean)).sum::<f64>())
}

/// By how much the direction that all rows share slows the ascent. A step is sized for the whole row
/// and the intercept, but makes progress only in the part that is the row's own.
pub fn crowding(data: &Dataset<'_>, l2: f64) -> f64 {
    let (whole, shared) = row_squares(data);
    let moved =
        whole + if data.design().n_intercepts() > 0 { INTERCEPT_FREEDOM * shared } else { 0.0 };
    (moved / (whole - shared).abs()).min(1.0 + 0.25 * moved / (l2 * data.total_weight())).max(1.0)
}

/// The squared value of the intercept's constant feature. Too large, and it couples all events. Too
/// small, and the weights along the mean row do the intercept's work, at a cost of `l2/‖mean row‖²`.
fn intercept_square(data: &Dataset<'_>, l2: f64) -> f64 {
    if data.design().n_intercepts() == 0 {
        return 0.0;
    }
    // Nor may the pull of the anchor outweigh the curvature that the rarest class gives its intercept.
    let mut sizes = vec![0.0; data.design().n_intercepts().max(2)];
    data.labels()
        .iter()
        .enumerate()
        .for_each(|(event, &label)| sizes[label as usize] += data.weight(event));
    let rarity = sizes
        .iter()
        .map(|size| data.total_weight() / size)
        .fold(0.0, f64::max)
        .min(data.labels().len() as f64);
    INTERCEPT_FREEDOM * row_squares(data).1 + (8.0 + 4.0 * rarity) * l2
}

struct DualAscent<'p> {
    problem: &'p dyn Problem,
    state: State<'p>,
    visits: Vec<Visit>,
    random: Random,
    /// Shown as the point until the first step.
    start: Option<Vec<f64>>,
    /// What the intercepts are held to.
    anchor: Vec<f64>,
    revisits: bool,
    /// The duality gap, as the last full sweep met it event by event.
    gap: f64,
    contraction: f64,
    watch: StallWatch,
}

impl DualAscent<'_> {
    /// The intercepts less their anchor, which is 0 at the optimum.
    fn imbalance(&self) -> Vec<f64> {
        let intercepts = &self.state.point[self.state.data.design().n_weights()..];
        intercepts.iter().zip(&self.anchor).map(|(intercept, anchor)| intercept - anchor).collect()
    }
}

impl Solver for DualAscent<'_> {
    fn step(&mut self) -> Step {
        let (data, n_events) = (self.state.data, self.visits.len() as f64);
        self.start = None;
        // The anchor moves to the intercepts, which under the same dual variables move as far again.
        let imbalance = self.imbalance();
        vector::add_scaled(&mut self.anchor, 1.0, &imbalance);
        vector::add_scaled(&mut self.state.point[data.design().n_weights()..], 1.0, &imbalance);
        self.visits.shuffle(&mut self.random);
        let total_gap = sweep(&mut self.state, &mut self.visits, 0.0);
        let (mut passes, mean_gap) = (1.0, total_gap / n_events);
        let is_behind = |visit: &&Visit| self.revisits && visit.gap > mean_gap;
        let mut behind: Vec<Visit> = self.visits.iter().filter(is_behind).copied().collect();
        self.state.negligible *= GAP_MEMORY;
        for _ in 0..MOST_REVISITS {
            let share = behind.len() as f64 / n_events;
            if behind.is_empty() || passes + share > 1.0 + REVISIT_PASSES {
                break;
            }
            behind.shuffle(&mut self.random);
            sweep(&mut self.state, &mut behind, GAP_MEMORY);
            behind.retain(|visit| visit.gap > CAUGHT_UP * mean_gap);
            passes += share;
        }
        self.problem.work().add_passes(passes);
        // Add what the intercepts may still gain.
        let imbalance: f64 =
            self.imbalance().iter().map(|value| value * value / self.state.intercept_square).sum();
        let gap = total_gap / data.total_weight() + self.problem.penalty().l2() * imbalance;
        self.contraction = if self.gap.is_finite() { (gap / self.gap).min(1.0) } else { 1.0 };
        self.gap = gap;
        self.state.negligible = NEGLIGIBLE_SHARE * self.contraction * total_gap / n_events;
        self.watch.note(0.0, gap)
    }

    fn point(&mut self) -> &[f64] {
        self.start.as_deref().unwrap_or(&self.state.point)
    }

    fn evidence(&self) -> Evidence<'_> {
        // The sweep met each gap before closing it. With intercepts the certificate is the general
        // one, which is looser.
        let looseness = if self.anchor.is_empty() { 0.5 } else { 8.0 };
        Evidence::Estimate(looseness * self.gap * self.contraction)
    }

    /// Without intercepts the dual variables are feasible, and their value is a lower bound as it is.
    /// It is a difference of two values, so it cannot show a gap near rounding.
    fn certificate(&mut self) -> Option<Certificate> {
        if !self.anchor.is_empty() || self.start.is_some() || self.gap < 1e-10 {
            return None;
        }
        let State { data, point, duals, .. } = &self.state;
        let dual = value::entropy(data, duals) - self.problem.penalty().l2_value(point);
        let objective = self.problem.objective(point);
        Some(Certificate {
            objective,
            excess: (objective - dual).abs() + 100.0 * rounding(objective),
        })
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("sweep_gap", self.gap)]
    }
}

//! Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), for any number of classes.
//!
//! The dual variables are probabilities `qᵢ` for each event, and `w = −Σ sᵢ·Xᵢᵀ(qᵢ − yᵢ)/(l2·Σ sᵢ)`. A
//! visit to an event maximises the dual over its `qᵢ`. A step is one sweep over all events, and then a
//! few over those whose share of the duality gap is above the mean.
//!
//! Intercepts and heavy columns need more than that: see [`anchor`].
//!
//! The ascent always starts from `q = y`, which is `w = 0`, whatever the starting point.

mod anchor;
mod interval;
mod simplex;
mod sweep;
mod value;

use logitlab_core::certificate::Certificate;
use logitlab_core::kernels::{parallel, zeroed};
use logitlab_core::line_search::{StallWatch, rounding};
use logitlab_core::{
    Declined, Evidence, Guarantee, Method, Parameter, Problem, Random, Setup, Solver, SolverInfo,
    Step, memory,
};
use rand::seq::SliceRandom;

use anchor::Anchors;
pub use anchor::slowdown;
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
    let (mut data, factors) = (data.borrowed(), anchor::column_factors(data, l2));
    if let Some(factors) = &factors {
        let scaled = data.with_features(design.features().with_scaled_columns(factors, Vec::new()));
        data = scaled.map_err(|error| Declined::new(error.to_string()))?;
        problem.work().add_passes(2.0);
    }
    let intercept_square = anchor::intercept_square(&data, l2);
    let anchors = Anchors::new(&data, &factors.unwrap_or_default(), intercept_square);
    let state = State {
        point: zeroed(setup.start.len()),
        duals: zeroed(design.n_scores()),
        gain: 1.0 / (l2 * data.total_weight()),
        intercept_square,
        negligible: 0.0,
        data,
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
        anchors,
        restored: Vec::new(),
        revisits: setup.parameters.flag("revisit"),
        gap: f64::INFINITY,
        contraction: 1.0,
        watch: StallWatch::new(50),
    }))
}

struct DualAscent<'p> {
    problem: &'p dyn Problem,
    state: State<'p>,
    visits: Vec<Visit>,
    random: Random,
    /// Shown as the point until the first step.
    start: Option<Vec<f64>>,
    anchors: Anchors,
    restored: Vec<f64>,
    revisits: bool,
    /// The duality gap, as the last full sweep met it event by event.
    gap: f64,
    contraction: f64,
    watch: StallWatch,
}

impl Solver for DualAscent<'_> {
    fn step(&mut self) -> Step {
        let (total_weight, n_events) = (self.state.data.total_weight(), self.visits.len() as f64);
        self.start = None;
        self.anchors.follow(&mut self.state.point);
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
        let strain = self.problem.penalty().l2() * self.anchors.strain(&self.state.point);
        let gap = total_gap / total_weight + strain;
        self.contraction = if self.gap.is_finite() { (gap / self.gap).min(1.0) } else { 1.0 };
        self.gap = gap;
        self.state.negligible = NEGLIGIBLE_SHARE * self.contraction * total_gap / n_events;
        self.watch.note(0.0, gap)
    }

    fn point(&mut self) -> &[f64] {
        self.start
            .as_deref()
            .unwrap_or_else(|| self.anchors.restore(&self.state.point, &mut self.restored))
    }

    fn evidence(&self) -> Evidence<'_> {
        // The sweep met each gap before closing it. With anchors the certificate is the general
        // one, which is looser.
        let looseness = if self.anchors.is_empty() { 0.5 } else { 8.0 };
        Evidence::Estimate(looseness * self.gap * self.contraction)
    }

    /// Without anchors the dual variables are feasible, and their value is a lower bound as it is.
    /// It is a difference of two values, so it cannot show a gap near rounding.
    fn certificate(&mut self) -> Option<Certificate> {
        if !self.anchors.is_empty() || self.start.is_some() || self.gap < 1e-10 {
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

//! The cost model. Costs are in the unit of [`logitlab_core::Design::pass_cost`], about a nanosecond.

use logitlab_core::kernels::parallel;
use logitlab_core::{Dataset, Method, Problem, Value, memory, smoothness};
use logitlab_newton::{CONJUGATE_GRADIENTS, RAPHSON};
use logitlab_proximal_newton::prefers_matrix;
use logitlab_sampled_newton::Plan;

/// A Newton step that costs less than this is not worth sampling for.
const TINY_STEP: f64 = 1e5;

/// A solver to try.
pub(crate) struct Candidate {
    pub(crate) method: Method,
    pub(crate) settings: Vec<(String, Value)>,
    /// If set, the solver must show steady progress in each period of this many passes.
    pub(crate) trial_passes: Option<f64>,
}

impl Candidate {
    fn plain(method: Method) -> Self {
        Self { method, settings: Vec::new(), trial_passes: None }
    }

    fn with(method: Method, name: &str, choice: &str) -> Self {
        Self { settings: vec![(name.into(), Value::Text(choice.into()))], ..Self::plain(method) }
    }
}

/// The solvers for a problem, the fastest first and then ever safer ones.
pub(crate) fn candidates(problem: &dyn Problem) -> Vec<Candidate> {
    if problem.penalty().l1() > 0.0 {
        return with_l1(problem);
    }
    let (newton, truncated) = (Candidate::plain(RAPHSON), Candidate::plain(CONJUGATE_GRADIENTS));
    let Some(data) = problem.dataset() else { return vec![newton, truncated] };
    let design = data.design();
    let pass = design.pass_cost() as f64;
    let newton_step = pass + design.hessian_cost() + design.factorisation_cost();
    if newton_step < TINY_STEP {
        return vec![newton, truncated];
    }
    // Both methods without a matrix slow down as events interact: dual ascent in proportion, and
    // conjugate gradients by the root, until the diagonal preconditioner takes over.
    let interaction = interaction(problem, data);
    let by_truncated = (80.0 + 100.0 * interaction.sqrt()).min(2000.0)
        * (pass + 3.0 * design.n_parameters() as f64);
    let dual_sweep = pass * 1.5 * (parallel::n_threads() as f64).sqrt();
    // With many rare columns most events are fitted at once, and the few that interact get sweeps of their own.
    let features = design.features();
    let is_wide = features.is_sparse() && 10 * features.n_columns() > design.n_events();
    let felt = if is_wide { interaction.min(interaction.sqrt()) } else { interaction };
    let by_dual = 8.0 * logitlab_dual::slowdown(data, problem.penalty().l2(), felt) * dual_sweep;
    let by_sampling =
        Plan::cheapest(data, problem.penalty()).map_or(f64::INFINITY, |plan| plan.cost());
    let by_others = by_sampling.min(by_truncated);
    let dual = Candidate {
        trial_passes: Some((by_others / dual_sweep / 3.0).max(8.0)),
        ..Candidate::plain(logitlab_dual::METHODS[0])
    };
    let is_newton_affordable = 10.0 * newton_step < by_truncated;
    let sampled = Candidate {
        trial_passes: is_newton_affordable.then(|| trial_before_matrix(data)),
        ..Candidate::plain(logitlab_sampled_newton::METHODS[0])
    };
    // Conjugate gradients can crawl without end on columns of very different sizes, where Newton is only dear.
    let has_newton_last =
        !is_newton_affordable && memory::require_hessian(design.n_parameters()).is_ok();
    let truncated = Candidate {
        trial_passes: has_newton_last.then(|| by_truncated.max(10.0 * newton_step) / pass),
        ..truncated
    };
    let offers = [
        (by_dual < by_others, dual),
        (by_sampling < by_truncated, sampled),
        (is_newton_affordable, newton),
        (true, truncated),
        (has_newton_last, Candidate::plain(RAPHSON)),
    ];
    offers
        .into_iter()
        .filter_map(|(is_offered, candidate)| is_offered.then_some(candidate))
        .collect()
}

fn with_l1(problem: &dyn Problem) -> Vec<Candidate> {
    let method = logitlab_proximal_newton::METHODS[0];
    let last = Candidate::with(logitlab_gradient::METHODS[0], "momentum", "nesterov");
    let on_matrix = Candidate::with(method, "model", "matrix");
    let Some(data) = problem.dataset().filter(|data| !prefers_matrix(data.design())) else {
        return vec![on_matrix, last];
    };
    // Coordinate descent on columns crawls if they are nearly collinear, and the Hessian's solves do not.
    let fits = memory::require_hessian(problem.shape().n_parameters()).is_ok();
    let on_columns = Candidate {
        trial_passes: fits.then(|| trial_before_matrix(data)),
        ..Candidate::with(method, "model", "columns")
    };
    [on_columns].into_iter().chain(fits.then_some(on_matrix)).chain([last]).collect()
}

/// The passes that a solver gets before one with the whole Hessian takes over: several of that one's steps.
fn trial_before_matrix(data: &Dataset<'_>) -> f64 {
    40.0 + 5.0 * data.design().hessian_passes()
}

/// How strongly events interact under the penalty: an event's curvature over `l2·n`. With more columns
/// than events the fit is nearly exact and little curvature is left, so it is discounted by `n/(n + 10·d)`.
fn interaction(problem: &dyn Problem, data: &Dataset<'_>) -> f64 {
    const PROBES: usize = 128;
    let design = data.design();
    let probes = (0..design.n_events()).step_by(design.n_events().div_ceil(PROBES));
    let share = 1.0 / probes.len() as f64;
    let curvature = |event: usize| {
        data.weight(event)
            * smoothness::of_event(data, event)
            * design.rows_of(event..event + 1).len() as f64
    };
    let stiffness =
        share * probes.map(curvature).sum::<f64>() / (problem.penalty().l2() * data.total_weight());
    let (n_events, n_columns) = (design.n_events() as f64, design.features().n_columns() as f64);
    if stiffness.is_nan() {
        f64::INFINITY
    } else {
        stiffness * n_events / (n_events + 10.0 * n_columns)
    }
}

//! The outer loop for wide problems: one pass over the rows finds the parameters that most want to
//! leave 0, and the problem is solved over those and the non-zero ones (Johnson and Guestrin, 2015).

use logitlab_core::certificate::{Certificate, Quadratic};
use logitlab_core::line_search::StallWatch;
use logitlab_core::{Declined, Evidence, Iterate, LocalProblem, Problem, Setup, Solver, Step};

use crate::columns::{Columns, Scored};
use crate::violation;

/// A zero whose slope is this share of its L1 strength may soon want to move.
const NEAR: f64 = 0.85;

/// The size of the working set over the number of non-zero weights.
const GROWTH: f64 = 2.5;

/// The first working set has a member for this many events, whose number limits the support of a lasso.
const EVENTS_PER_MEMBER: usize = 24;

/// What a step cuts the violation to once the set is complete.
const CLOSING_REDUCTION: f64 = 0.01;

/// The same while it is not, when more accuracy would be wasted, and at first: a warm start may need no more.
const GROWING_REDUCTION: f64 = 0.1;

/// A step ends sooner once it has cost so many passes, since the next survey and set cost only a few.
const CLOSING_PASSES: f64 = 20.0;
const GROWING_PASSES: f64 = 15.0;

pub(crate) fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (problem, data) = (setup.problem, setup.require_dataset()?);
    let design = data.design();
    if u32::try_from(design.n_scores()).is_err() {
        return Err(Declined::new("rows times classes must stay below 2³²"));
    }
    let mut scores = vec![0.0; design.n_scores()];
    if setup.start.iter().any(|&value| value != 0.0) {
        design.score_changes(0..design.n_events(), setup.start, &mut scores);
        problem.work().add_passes(1.0);
    }
    design.add_offsets(0..design.n_events(), &mut scores);
    let mut solver = OnWorkingSet {
        problem,
        local: LocalProblem::with_penalty(data.borrowed(), problem.penalty().clone()),
        current: Iterate::unevaluated(setup.start.to_vec()),
        residuals: vec![0.0; scores.len()],
        scores,
        objective: f64::INFINITY,
        members: Vec::new(),
        columns: None,
        violation: f64::INFINITY,
        candidates: Vec::new(),
        watch: StallWatch::new(4),
    };
    solver.survey();
    Ok(Box::new(solver))
}

struct OnWorkingSet<'p> {
    problem: &'p dyn Problem,
    local: LocalProblem<'p>,
    current: Iterate,
    objective: f64,
    residuals: Vec<f64>,
    scores: Vec<f64>,
    /// The weights of the working set, rising.
    members: Vec<usize>,
    columns: Option<Columns>,
    /// The greatest over all parameters.
    violation: f64,
    /// The weights that are not 0 or are near leaving it, with their slopes over their L1 strengths.
    /// Those that are not 0 have infinity.
    candidates: Vec<(f64, usize)>,
    watch: StallWatch,
}

impl OnWorkingSet<'_> {
    fn survey(&mut self) {
        let Iterate { point, value, gradient } = &mut self.current;
        *value =
            self.local.evaluate_from_scores(point, &self.scores, gradient, &mut self.residuals);
        self.problem.work().add_evaluation();
        let penalty = self.problem.penalty();
        let restless = penalty.restless(point, gradient, NEAR);
        let own = |at: usize| violation(point[at], gradient[at], penalty.l1_at(at));
        let intercepts = penalty.n_weights()..point.len();
        self.violation = restless.iter().copied().chain(intercepts).map(own).fold(0.0, f64::max);
        let urge = |at: usize| match point[at] {
            0.0 => (gradient[at].abs() / penalty.l1_at(at)).min(f64::MAX),
            _ => f64::INFINITY,
        };
        self.candidates = restless.into_iter().map(|at| (urge(at), at)).collect();
        self.objective = *value + penalty.l1_value(point);
    }

    /// Chooses the working set. Returns whether it holds every parameter that wants to move.
    fn choose(&mut self) -> bool {
        let count = |least: f64| self.candidates.iter().filter(|own| own.0 > least).count();
        let (n_wanting, n_used) = (count(1.0), count(f64::MAX));
        let is_held =
            |own: &(f64, usize)| own.0 <= 1.0 || self.members.binary_search(&own.1).is_ok();
        if self.columns.is_some() && self.candidates.iter().all(is_held) {
            return true;
        }
        let size = ((GROWTH * n_used as f64) as usize)
            .max(64)
            .max(self.problem.shape().n_events / EVENTS_PER_MEMBER);
        if size < self.candidates.len() {
            self.candidates
                .select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            self.candidates.truncate(size);
        }
        self.members = self.candidates.iter().map(|own| own.1).collect();
        self.members.sort_unstable();
        let design = self.local.data().design();
        self.columns = Some(Columns::new(design, &self.members, self.columns.take()));
        self.problem.work().add_passes(1.0);
        n_wanting <= size
    }

    fn with_quadratic<T>(&self, action: impl FnOnce(Quadratic<'_>) -> T) -> T {
        let Iterate { point, value, gradient } = &self.current;
        action(Quadratic {
            point,
            value: *value,
            gradient,
            curvature: &self.local.curvature(&self.residuals),
        })
    }
}

impl Solver for OnWorkingSet<'_> {
    fn step(&mut self) -> Step {
        let is_first = self.columns.is_none();
        let (reduction, budget) = match self.choose() && !is_first {
            true => (CLOSING_REDUCTION, CLOSING_PASSES),
            false => (GROWING_REDUCTION, GROWING_PASSES),
        };
        let (objective, limits) = (self.objective, (reduction * self.violation, budget));
        let Self { columns: Some(columns), current, scores, residuals, .. } = self else {
            return Step::Stalled;
        };
        let at = Scored { point: &mut current.point, scores, residuals, objective };
        columns.solve(self.problem, self.local.data(), at, limits);
        self.survey();
        self.watch.note(self.objective, self.violation)
    }

    fn point(&mut self) -> &[f64] {
        &self.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        Evidence::Estimate(
            self.with_quadratic(|quadratic| crate::estimate_excess(self.problem, quadratic)),
        )
    }

    fn certificate(&mut self) -> Option<Certificate> {
        self.problem.work().add_passes(1.0);
        Some(self.with_quadratic(|quadratic| quadratic.certify(&self.local, 0.0)))
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        let n_used = self.current.point.iter().filter(|&&value| value != 0.0).count();
        vec![("working_set", self.members.len() as f64), ("non_zero", n_used as f64)]
    }
}

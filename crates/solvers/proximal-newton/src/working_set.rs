//! The outer loop for wide problems: one pass over the rows finds the parameters that most want to
//! leave 0, and the problem is solved over those and the non-zero ones (Johnson and Guestrin, 2015).

use logitlab_core::certificate::{Certificate, Quadratic};
use logitlab_core::line_search::StallWatch;
use logitlab_core::{Declined, Evidence, Iterate, LocalProblem, Problem, Setup, Solver, Step};

use crate::columns::Columns;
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
    residuals: Vec<f64>,
    scores: Vec<f64>,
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
        self.violation = 0.0;
        self.candidates.clear();
        for (at, (&value, &slope)) in point.iter().zip(&*gradient).enumerate() {
            let l1 = penalty.l1_at(at);
            if value != 0.0 || slope.abs() > NEAR * l1 {
                self.violation = self.violation.max(violation(value, slope, l1));
                let urge =
                    if value == 0.0 { (slope.abs() / l1).min(f64::MAX) } else { f64::INFINITY };
                self.candidates.extend((at < penalty.n_weights()).then_some((urge, at)));
            }
        }
    }

    /// Chooses the working set. Returns whether it holds every parameter that wants to move.
    fn choose(&mut self) -> bool {
        let count = |least: f64| self.candidates.iter().filter(|own| own.0 > least).count();
        let (n_wanting, n_used) = (count(1.0), count(f64::MAX));
        let holds = |columns: &Columns| {
            self.candidates
                .iter()
                .filter(|own| own.0 > 1.0)
                .all(|own| columns.parameters.binary_search(&own.1).is_ok())
        };
        if self.columns.as_ref().is_some_and(holds) {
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
        let mut parameters: Vec<usize> = self.candidates.iter().map(|own| own.1).collect();
        parameters.sort_unstable();
        self.columns = Columns::new(self.local.data(), parameters, self.columns.take());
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
        let reduction =
            if self.choose() && !is_first { CLOSING_REDUCTION } else { GROWING_REDUCTION };
        let Some(columns) = &mut self.columns else { return Step::Stalled };
        let point = &mut self.current.point;
        columns.solve(
            self.problem,
            self.local.data(),
            point,
            &mut self.scores,
            reduction * self.violation,
        );
        self.survey();
        self.watch.note(
            self.current.value + self.problem.penalty().l1_value(&self.current.point),
            self.violation,
        )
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
        let size = self.columns.as_ref().map_or(0, |columns| columns.parameters.len());
        vec![("working_set", size as f64), ("non_zero", n_used as f64)]
    }
}

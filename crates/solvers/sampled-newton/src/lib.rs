//! Newton's method on samples of the rows, for problems with many more rows than columns.
//!
//! The solver first fits a small sample, then samples several times larger, each only as closely as its
//! sampling error deserves (Mokhtari et al., 2016), and ends on all the data. At each stage the
//! gradient is exact. The Hessian is summed over rows drawn by their leverage (Xu et al., 2016), and
//! its factor is kept for as long as that pays, while L-BFGS updates correct it.

mod metric;
mod plan;
mod sample;
mod stage;

use logitlab_core::certificate::Certificate;
use logitlab_core::kernels::vector;
use logitlab_core::line_search::{self, Sample, StallWatch};
use logitlab_core::{
    Declined, Evidence, Guarantee, Iterate, Method, Parameter, Problem, Secants, Setup, Solver,
    SolverInfo, Step, objective_at_zero,
};
use rand::RngExt;

use metric::Metric;
pub use plan::{Plan, Structure};
use stage::Stage;

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

/// The secants that correct a metric.
const N_SECANTS: usize = 12;

/// The share of its price that a metric must have served before it is replaced.
const RENT: f64 = 0.7;

/// Steps that shrink the decrement to this share need no better metric.
const FAST_CONTRACTION: f64 = 0.02;

/// A metric whose rows have changed their curvature by less than this is still good.
const STALE_DRIFT: f64 = 0.15;

/// A sample's optimum is off by about `F·parameters/events`. It is fitted to this share of that.
const NOISE_SHARE: f64 = 0.1;

fn info() -> SolverInfo {
    let summary = "Newton on growing row samples, with a sampled Hessian that L-BFGS corrects";
    let hessian =
        "The whole Hessian, one block for each softmax class, or whichever should be faster";
    SolverInfo::new("sampled-newton", Guarantee::Exact, summary).seeded().with([
        Parameter::choice("hessian", &["cheapest", "whole", "blocks"], hessian),
        Parameter::flag("stages", true, "Whether a start at zero is improved on samples first"),
    ])
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    setup.require_smooth()?;
    let (problem, data) = (setup.problem, setup.require_dataset()?);
    let plan = match setup.parameters.choice("hessian") {
        "cheapest" => Plan::cheapest(data, problem.penalty()),
        "whole" => Plan::new(data, Structure::Whole),
        _ => Plan::new(data, Structure::Blocks),
    }?;
    let seed = setup.random().random();
    let has_stages =
        setup.parameters.flag("stages") && setup.start.iter().all(|&value| value == 0.0);
    let least_events = if has_stages { plan.least_stage } else { usize::MAX };
    let mut stages = Stage::ladder(data, problem.penalty(), least_events, seed);
    let mut solver = SampledNewton {
        problem,
        stage: stages.pop().ok_or_else(|| Declined::new("there is no event"))?,
        later_stages: stages,
        plan,
        seed,
        current: Iterate::unevaluated(setup.start.to_vec()),
        previous: Iterate::unevaluated(setup.start.to_vec()),
        direction: vec![0.0; setup.start.len()],
        secants: Secants::new(N_SECANTS),
        metric: None,
        spent_on_metric: 0.0,
        decrement: f64::INFINITY,
        contraction: 1.0,
        n_stage_steps: 0,
        watch: StallWatch::new(8),
    };
    solver.stage.evaluate(&mut solver.current);
    solver.stage.report_work(problem.work());
    Ok(Box::new(solver))
}

struct SampledNewton<'p> {
    problem: &'p dyn Problem,
    plan: Plan,
    seed: u64,
    stage: Stage<'p>,
    /// The next one last.
    later_stages: Vec<Stage<'p>>,
    current: Iterate,
    previous: Iterate,
    /// The quasi-Newton step from the current point, if `decrement` is finite.
    direction: Vec<f64>,
    secants: Secants,
    metric: Option<Metric>,
    /// The cost of the passes since the metric was made.
    spent_on_metric: f64,
    /// The decrease that `direction` promises.
    decrement: f64,
    /// The last step's effect on the decrement.
    contraction: f64,
    n_stage_steps: u32,
    watch: StallWatch,
}

impl SampledNewton<'_> {
    fn aim(&mut self) {
        vector::set_scaled(&mut self.direction, -1.0, &self.current.gradient);
        if let Some(metric) = &self.metric {
            self.secants.apply(&mut self.direction, |values| metric.solve(values));
        }
        self.decrement = -0.5 * vector::dot(&self.current.gradient, &self.direction);
    }

    fn renew_metric(&mut self) {
        self.metric = Metric::new(&mut self.stage, &self.plan, self.metric.take(), self.seed);
        self.spent_on_metric = 0.0;
        self.secants.clear();
        self.aim();
    }

    /// A new metric pays once the old one has served for as long as it takes to make, unless the
    /// steps are converging fast anyway.
    fn wants_metric(&self) -> bool {
        let Some(metric) = &self.metric else { return true };
        let price = self.plan.metric_cost(self.stage.data().design().n_events());
        let is_paid_for = self.spent_on_metric >= RENT * price;
        let is_overdue =
            self.spent_on_metric >= 3.0 * (price + self.stage.data().design().pass_cost() as f64);
        self.contraction > FAST_CONTRACTION
            && is_paid_for
            && (is_overdue || metric.drift(&self.stage) > STALE_DRIFT)
    }

    /// Whether further steps would only fit this sample's noise.
    fn has_outgrown_stage(&self) -> bool {
        const MOST_STAGE_STEPS: u32 = 12;
        let noise = self.current.point.len() as f64 / self.stage.data().design().n_events() as f64;
        let enough = NOISE_SHARE * noise.min(1.0) * self.current.value;
        self.n_stage_steps > 0 && self.decrement < enough || self.n_stage_steps >= MOST_STAGE_STEPS
    }

    fn search(&mut self, is_fresh: bool) -> bool {
        let (current, trial, stage) = (&self.current, &mut self.previous, &mut self.stage);
        let origin = Sample { value: current.value, slope: -2.0 * self.decrement };
        let mut n_trials = 0.0;
        let length = line_search::strong_wolfe(origin, 1.0, 0.9, |length| {
            vector::step_from(&mut trial.point, &current.point, length, &self.direction);
            stage.evaluate(trial);
            n_trials += 1.0;
            Sample { value: trial.value, slope: vector::dot(&trial.gradient, &self.direction) }
        });
        self.spent_on_metric += n_trials * stage.data().design().pass_cost() as f64;
        // A new metric that is this far out has missed rows that matter.
        if is_fresh && length.is_none_or(|length| length < 0.1) {
            self.plan.enlarge(stage.data().design().n_events());
        }
        if length.is_some() {
            std::mem::swap(&mut self.current, &mut self.previous);
        } else if n_trials > 0.0 {
            stage.evaluate(&mut self.current);
        }
        length.is_some()
    }

    /// Takes a step at the present stage.
    fn descend(&mut self) -> Step {
        let is_fresh = self.wants_metric();
        if is_fresh {
            self.renew_metric();
        }
        let before = self.decrement;
        if !self.search(is_fresh) {
            self.metric = self.metric.take().filter(|_| is_fresh);
            return if is_fresh { Step::Stalled } else { Step::Moved };
        }
        self.secants.record(&self.previous, &self.current);
        self.aim();
        self.contraction = self.decrement / before;
        self.watch.note(self.current.value, self.decrement.abs())
    }
}

impl Solver for SampledNewton<'_> {
    fn step(&mut self) -> Step {
        if self.has_outgrown_stage()
            && let Some(stage) = self.later_stages.pop()
        {
            self.stage = stage;
            self.stage.evaluate(&mut self.current);
            // A sample can miss a row that makes its fit worse than none.
            if self.current.value.is_nan()
                || self.current.value > objective_at_zero(self.stage.problem())
            {
                self.current.point.fill(0.0);
                self.stage.evaluate(&mut self.current);
                self.metric = None;
            }
            self.spent_on_metric += self.stage.data().design().pass_cost() as f64;
            (self.n_stage_steps, self.contraction, self.watch) = (0, 1.0, StallWatch::new(8));
            self.secants.clear();
            self.aim();
        }
        let step = self.descend();
        self.stage.report_work(self.problem.work());
        self.n_stage_steps =
            if step == Step::Stalled { u32::MAX } else { self.n_stage_steps.saturating_add(1) };
        if self.later_stages.is_empty() { step } else { Step::Moved }
    }

    fn point(&mut self) -> &[f64] {
        &self.current.point
    }

    fn evidence(&self) -> Evidence<'_> {
        let looseness =
            self.metric.as_ref().filter(|_| self.later_stages.is_empty()).map(Metric::looseness);
        Evidence::Estimate(
            looseness.map_or(f64::INFINITY, |looseness| looseness * self.decrement.abs()),
        )
    }

    fn certificate(&mut self) -> Option<Certificate> {
        let metric = self.metric.as_ref().filter(|_| self.later_stages.is_empty())?;
        let certificate = metric.certify(&self.stage, &self.current);
        self.stage.report_work(self.problem.work());
        Some(certificate)
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        let hessian_rows = self.metric.as_ref().map_or(0, Metric::n_rows);
        vec![
            ("rows", self.stage.data().design().n_events() as f64),
            ("hessian_rows", hessian_rows as f64),
        ]
    }
}

//! The perceptron (Rosenblatt, 1958). Where an event's label does not come strictly first,
//! `w ← w + rate·(f(label) − f(best rival))`, times the event's relative weight. The averaged form
//! returns the mean of the weights after every event (Collins, 2002).
//!
//! It ignores the penalty and does not minimise `F`. A step of the solver is an epoch.

use logitlab_core::normaliser::wrong_side;
use logitlab_core::{
    Dataset, Declined, Guarantee, Layout, Method, Parameter, Problem, Setup, Solver, SolverInfo,
    Step,
};
use logitlab_stochastic::{LazyWeights, Order};
use pulp::{Arch, Simd};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

fn info() -> SolverInfo {
    let summary = "The perceptron, which corrects mistakes and is judged by training errors";
    SolverInfo::new("perceptron", Guarantee::NonMinimising, summary).seeded().with([
        Order::parameter(),
        Parameter::positive("rate", 1.0, "The size of a correction"),
        Parameter::flag("average", false, "Whether the result is the mean of all iterates"),
    ])
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (data, parameters) = (setup.require_dataset()?, setup.parameters);
    let design = data.design();
    Ok(Box::new(Perceptron {
        problem: setup.problem,
        data,
        order: Order::new(&setup),
        weights: LazyWeights::new(design, setup.start, parameters.flag("average")),
        rate: parameters.real("rate") * design.n_events() as f64 / data.total_weight(),
        ends_when_clean: !parameters.flag("average") && parameters.choice("order") != "replacement",
        scores: vec![0.0; design.most_scores()],
        mistakes: 0.0,
    }))
}

struct Perceptron<'p> {
    problem: &'p dyn Problem,
    data: &'p Dataset<'p>,
    order: Order,
    weights: LazyWeights,
    /// Per unit of an event's weight.
    rate: f64,
    /// Whether an epoch without a mistake shows that nothing will change again.
    ends_when_clean: bool,
    scores: Vec<f64>,
    mistakes: f64,
}

#[pulp::with_simd(run_epoch = Arch::new())]
#[inline(always)]
fn run_epoch_with<S: Simd>(simd: S, solver: &mut Perceptron<'_>) {
    let (data, design) = (solver.data, solver.data.design());
    for position in 0..design.n_events() {
        let event = solver.order.visit(design, position);
        let scores = &mut solver.scores[..design.scores_of(event..event + 1).len()];
        solver.weights.scores(simd, design, event, scores);
        if data.weight(event) > 0.0 && !data.is_classified(event, scores) {
            let (label, size) = (data.labels()[event], solver.rate * data.weight(event));
            if let Layout::Logistic = design.layout() {
                scores[0] = -wrong_side(label) * size;
            } else {
                let others = (0..scores.len()).filter(|&at| at != label as usize);
                let rival = others.max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0);
                scores.fill(0.0);
                (scores[label as usize], scores[rival]) = (size, -size);
            }
            solver.weights.add(simd, design, event, scores);
            solver.mistakes += 1.0;
        }
        solver.weights.end_step();
    }
}

impl Solver for Perceptron<'_> {
    fn step(&mut self) -> Step {
        self.mistakes = 0.0;
        self.order.advance();
        run_epoch(self);
        self.problem.work().add_passes(1.0);
        if self.mistakes == 0.0 && self.ends_when_clean { Step::Stalled } else { Step::Moved }
    }

    fn point(&mut self) -> &[f64] {
        self.weights.point()
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        vec![("mistakes", self.mistakes)]
    }
}

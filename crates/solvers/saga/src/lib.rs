//! SAGA (Defazio, Bach and Lacoste-Julien, 2014). It remembers each event's last residuals, and steps
//! along the change of one event's gradient plus the mean of all that it remembers:
//! `w ← prox(w − η·(∇ᵢ(w) − ∇ᵢ(old) + mean))`.
//!
//! On sparse rows the mean and the penalty act only on the row's own columns, divided by how often
//! each occurs, which is unbiased (Pedregosa, Leblond and Lacoste-Julien, 2017). A step is an epoch.

use logitlab_core::line_search::StallWatch;
use logitlab_core::{
    Dataset, Declined, Design, Guarantee, Method, Parameter, Penalty, Problem, Setup, Solver,
    SolverInfo, Step, memory, normaliser, smoothness,
};
use logitlab_stochastic::Order;
use pulp::{Arch, Simd};

/// The methods of this crate.
pub const METHODS: &[Method] = &[Method { info, create }];

fn info() -> SolverInfo {
    SolverInfo::new(
        "saga",
        Guarantee::Exact,
        "SAGA: stochastic gradients with a memory, for L2 and L1",
    )
    .seeded()
    .with([
        Order::parameter(),
        Parameter::positive(
            "rate",
            None,
            "The constant rate; by default 1/(2·the greatest curvature of an event)",
        ),
    ])
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    let (problem, data) = (setup.problem, setup.require_dataset()?);
    let (design, n_events) = (data.design(), data.design().n_events());
    memory::require("the remembered residuals", 8.0 * design.n_scores() as f64)?;
    let (mut counts, mut columns, mut curvature) =
        (vec![0.0; design.features().n_columns()], Vec::new(), 0f64);
    for event in 0..n_events {
        list_columns(design, event, &mut columns);
        columns.iter().for_each(|&column| counts[column] += 1.0);
        curvature = curvature.max(data.weight(event) * smoothness::of_event(data, event));
    }
    problem.work().add_passes(1.0);
    let point = setup.start.to_vec();
    let safe_rate =
        0.5 * data.total_weight() / (n_events as f64 * curvature.max(f64::MIN_POSITIVE.sqrt()));
    let unused = counts
        .iter()
        .enumerate()
        .filter(|(_, count)| **count == 0.0)
        .map(|(column, _)| column)
        .collect();
    Ok(Box::new(Saga {
        problem,
        data,
        order: Order::new(&setup),
        rate: setup.parameters.optional_real("rate").unwrap_or(safe_rate),
        rarities: counts.iter().map(|count| n_events as f64 / count).collect(),
        unused,
        remembered: vec![0.0; design.n_scores()],
        mean: vec![0.0; point.len()],
        point,
        watch: StallWatch::new(200),
    }))
}

/// The columns that an event stores, each once.
#[inline(always)]
fn list_columns(design: &Design<'_>, event: usize, columns: &mut Vec<usize>) {
    columns.clear();
    let rows = design.rows_of(event..event + 1);
    rows.clone()
        .for_each(|row| design.features().row(row).for_each(|column, _| columns.push(column)));
    if rows.len() > 1 {
        columns.sort();
        columns.dedup();
    }
}

struct Saga<'p> {
    problem: &'p dyn Problem,
    data: &'p Dataset<'p>,
    order: Order,
    rate: f64,
    /// For each column, 1 over the share of events that store it.
    rarities: Vec<f64>,
    /// Columns that no event stores, and so no step reaches.
    unused: Vec<usize>,
    remembered: Vec<f64>,
    /// The gradient of the loss at the remembered residuals.
    mean: Vec<f64>,
    point: Vec<f64>,
    watch: StallWatch,
}

/// Returns how far the epoch moved the remembered residuals.
#[pulp::with_simd(run_epoch = Arch::new())]
#[inline(always)]
fn run_epoch_with<S: Simd>(simd: S, solver: &mut Saga<'_>) -> f64 {
    let (data, design, penalty) = (solver.data, solver.data.design(), solver.problem.penalty());
    let (weights, intercepts) = solver.point.split_at_mut(design.n_weights());
    let (mean, intercept_mean) = solver.mean.split_at_mut(design.n_weights());
    let (mut changes, mut columns, mut movement) = (Vec::new(), Vec::new(), 0.0);
    let (rate, n_events) = (solver.rate, design.n_events() as f64);
    for position in 0..design.n_events() {
        let event = solver.order.visit(design, position);
        let remembered = &mut solver.remembered[design.scores_of(event..event + 1)];
        changes.resize(remembered.len(), 0.0);
        design.event_scores(simd, event, (weights, intercepts), &mut changes);
        normaliser::event_residuals(simd, data, event, &mut changes);
        for (change, old) in changes.iter_mut().zip(remembered) {
            *change = (*change - std::mem::replace(old, *change)) * data.weight(event)
                / data.total_weight();
            movement += change.abs();
        }
        for ((intercept, mean), change) in
            intercepts.iter_mut().zip(&mut *intercept_mean).zip(&changes)
        {
            *intercept -= rate * (*mean + n_events * change);
            *mean += change;
        }
        changes.iter_mut().for_each(|change| *change *= -rate * n_events);
        design.add_event(simd, event, &changes, weights);
        list_columns(design, event, &mut columns);
        for &column in &columns {
            let span = rate * solver.rarities[column];
            for at in design.layout().parameters_of_column(column) {
                let moved = Penalty::soft_threshold(
                    weights[at] - span * mean[at],
                    span * penalty.l1_at(at),
                );
                weights[at] = moved / (1.0 + span * penalty.l2_at(at));
            }
        }
        changes.iter_mut().for_each(|change| *change /= -rate * n_events);
        design.add_event(simd, event, &changes, mean);
    }
    movement
}

impl Solver for Saga<'_> {
    fn step(&mut self) -> Step {
        for column in self.unused.drain(..) {
            self.point[self.data.design().layout().parameters_of_column(column)].fill(0.0);
        }
        self.order.advance();
        let movement = run_epoch(self);
        self.problem.work().add_passes(1.0);
        // Only at the size of rounding is a movement that no longer shrinks the end.
        match self.watch.note(0.0, movement) {
            Step::Stalled if movement < 1e-13 => Step::Stalled,
            _ => Step::Moved,
        }
    }

    fn point(&mut self) -> &[f64] {
        &self.point
    }
}

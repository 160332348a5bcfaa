//! Fitting rows that lie in parts elsewhere. How questions and answers travel is the caller's business.
//!
//! A *round* puts one [`Question`] to every part and [`merge`]s the answers. Rounds are what costs, so a fit
//! starts from that of a [`sample`], and a narrow model's Hessian comes with its gradient. A part keeps no
//! state, so one that is lost can simply be made again.

mod part;
mod problem;

use logitlab_core::certificate;
use logitlab_core::{
    Cost, Dataset, Iterate, Layout, Outcome, Penalty, Problem, Progress, Scaling, Stop, Stopping,
    minimise, objective_at_zero,
};

pub use part::{Question, Survey, Wanted, answer, merge, sample};
use problem::Remote;

use crate::prepared::drive;
use crate::{DEFAULT_GAP, FitError, FitOptions};

/// Puts a question to every part and merges the answers. `None` ends the fit.
pub type Ask<'a> = &'a (dyn Fn(&Question) -> Option<Vec<f64>> + Sync);

/// The most parameters whose Hessian travels in each round: 16 MB of it.
const MOST_SUMMED: usize = 2000;

/// Fits all the rows that `survey` counts. `sample` holds some of them, weighted to stand for all. Of `options`,
/// the penalties, `solver`, `tol` and `seed` count.
pub fn fit(
    survey: &Survey,
    sample: &Dataset<'_>,
    options: &FitOptions,
    ask: Ask<'_>,
    mut observe: impl FnMut(Progress) -> bool,
) -> Result<Outcome, FitError> {
    let (design, layout) = (sample.design(), sample.design().layout());
    let penalty =
        Penalty::new(options.l2.unwrap_or(0.0), options.l1.unwrap_or(0.0), design.n_weights())?;
    // Without a penalty the sample may be separated where the whole is not.
    let l2 = Some(if penalty.is_zero() { 1.0 / survey.n_rows } else { penalty.l2() });
    let rough = FitOptions {
        l2,
        l1: options.l1,
        standardize: penalty.is_zero(),
        tol: Some(1e-5),
        seed: options.seed,
        ..Default::default()
    };
    let mut start = crate::fit(sample, &rough, |_| true)?.point;
    let scaling = Scaling::has_far_column(sample).then(|| Scaling::conditioning(sample, &penalty));
    let penalty =
        scaling.as_ref().map_or(penalty.clone(), |scaling| scaling.penalty(layout, &penalty));
    scaling.iter().for_each(|scaling| scaling.adopt(layout, &mut start));
    let shape = logitlab_core::Shape {
        n_events: survey.n_rows as usize,
        total_weight: survey.class_totals.iter().sum(),
        ..sample.shape()
    };
    let question = Question { scaling: scaling.clone(), ..Question::default() };
    let (is_narrow, has_l1) = (start.len() <= MOST_SUMMED, penalty.l1() > 0.0);
    let chosen = options.solver.as_deref().filter(|&name| name != "auto");
    let wants_hessian =
        is_narrow && chosen.is_none_or(|name| ["newton", "proximal-newton"].contains(&name));
    let problem = Remote::new(ask, question, shape, penalty, wants_hessian);
    let stopping = Stopping {
        max_passes: options.max_passes.unwrap_or(10_000.0),
        ..Stopping::at_gap(options.tol.unwrap_or(DEFAULT_GAP))
    };
    let mut outcome = match chosen {
        None if has_l1 && !is_narrow => {
            on_working_sets(&problem, layout, start, stopping, &mut observe)?
        }
        None if !is_narrow => run("newton-cg", &problem, &start, stopping, &mut observe)?,
        _ => run(chosen.unwrap_or("auto"), &problem, &start, stopping, &mut observe)?,
    };
    scaling.iter().for_each(|scaling| scaling.restore(layout, &mut outcome.point));
    crate::job::centre_intercepts(design, &mut outcome.point);
    Ok(outcome)
}

fn run(
    solver: &str,
    problem: &Remote<'_>,
    start: &[f64],
    stopping: Stopping,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Result<Outcome, FitError> {
    let driver = drive(solver, problem, start);
    let mut driver =
        driver.map_err(|reason| FitError::Declined { solver: solver.into(), reason })?;
    Ok(minimise(&mut driver, stopping, |progress| observe(progress) && !problem.has_failed()))
}

/// Under L1 few columns of a wide problem matter. Solves over those in use and those that most want to be, whose
/// Hessian is small, until no other does.
fn on_working_sets(
    problem: &Remote<'_>,
    layout: &Layout<'_>,
    start: Vec<f64>,
    stopping: Stopping,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Result<Outcome, FitError> {
    const MOST_SETS: usize = 50;
    let (shape, penalty, per_column) =
        (problem.shape(), problem.penalty(), layout.scores_per_row());
    let (mut current, mut columns) = (Iterate::at(problem, &start), Vec::new());
    let (mut cost, mut stop) = (Cost::default(), Stop::Budget);
    // The bound over all columns is linear in the slopes' error, so a set is solved to rounding.
    let closely = Stopping { gap: 1e-4 * stopping.gap, ..stopping };
    for _ in 0..MOST_SETS {
        let urge = |at: usize| {
            if current.point[at] == 0.0 {
                current.gradient[at].abs() / penalty.l1_at(at)
            } else {
                f64::INFINITY
            }
        };
        let urges: Vec<f64> = (0..shape.n_weights / per_column)
            .map(|column| layout.parameters_of_column(column).map(urge).fold(0.0, f64::max))
            .collect();
        let mut wanted: Vec<u32> =
            (0..urges.len() as u32).filter(|&column| urges[column as usize] > 0.9).collect();
        if stop != Stop::Budget
            && wanted.iter().all(|column| {
                urges[*column as usize] <= 1.0 || columns.binary_search(column).is_ok()
            })
        {
            break;
        }
        wanted.sort_by(|&a, &b| urges[b as usize].total_cmp(&urges[a as usize]));
        wanted.truncate(100 + 2 * urges.iter().filter(|urge| urge.is_infinite()).count());
        wanted.sort_unstable();
        columns = wanted;
        let weights =
            columns.iter().flat_map(|&column| layout.parameters_of_column(column as usize));
        let parameters: Vec<usize> = weights.chain(shape.n_weights..shape.n_parameters()).collect();
        let start: Vec<f64> = parameters.iter().map(|&at| current.point[at]).collect();
        let outcome =
            run("auto", &problem.over_columns(&columns, &parameters), &start, closely, observe)?;
        parameters.iter().zip(&outcome.point).for_each(|(&at, &value)| current.point[at] = value);
        current.evaluate(problem);
        (cost.iterations, stop) = (cost.iterations + outcome.cost.iterations, outcome.stop);
        if matches!(stop, Stop::Budget | Stop::Diverged) {
            break;
        }
    }
    let certificate = certificate::certify(problem, &current.point, 0.0);
    let gap = Some(certificate.gap(objective_at_zero(problem))).filter(|gap| gap.is_finite());
    let stop = match stop {
        _ if gap.is_some_and(|gap| gap <= stopping.gap) => Stop::Converged,
        Stop::Converged => Stop::Stalled,
        other => other,
    };
    Ok(Outcome { point: current.point, stop, certificate, gap, cost })
}

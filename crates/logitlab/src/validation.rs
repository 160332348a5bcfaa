//! A penalty path with cross-validation.

use std::sync::atomic::{AtomicBool, Ordering};

use logitlab_core::kernels::parallel;
use logitlab_core::{Dataset, Layout, LocalProblem, Pairs, Problem, Random};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::path::null_model;
use crate::weights::{Weighted, class_totals};
use crate::{Fit, FitError, FitOptions, Strength, Walk};

/// The penalties that a fold's copy of its rows serves. Only as many copies exist as there are threads.
const STRETCH: usize = 8;

/// The most weights that a step keeps.
const MOST_KEPT: usize = 1000;

/// One penalty of a path.
#[derive(Debug, Clone, PartialEq)]
pub struct PathStep {
    /// The penalty.
    pub penalty: Strength,
    /// `F` of the fit to all the data.
    pub objective: f64,
    /// How many of its weights are not 0.
    pub n_used: usize,
    /// The largest thousand of those, each with its parameter.
    pub largest: Vec<(usize, f64)>,
    /// The mean loss of the held-out events, and its standard error over the folds.
    pub held_out: Option<(f64, f64)>,
    /// Whether every fit at this penalty met the tolerance.
    pub is_converged: bool,
}

/// Fits at ever weaker penalties.
#[derive(Debug, Clone, PartialEq)]
pub struct Path {
    /// One for each penalty, or fewer if the held-out loss had clearly passed its least.
    pub steps: Vec<PathStep>,
    /// The number of folds, or 0.
    pub n_folds: usize,
}

/// The fold of each event. Each class is dealt out evenly, in an order that the seed gives. The only event of
/// a class is in no fold, since no fit could do without it.
pub fn folds(data: &Dataset<'_>, n_folds: usize, seed: u64) -> Vec<Option<u32>> {
    let has_classes = class_totals(data).is_some();
    let class = |&event: &usize| if has_classes { data.labels()[event] } else { 0 };
    let mut events: Vec<usize> = (0..data.labels().len()).collect();
    events.shuffle(&mut Random::seed_from_u64(seed));
    events.sort_by_key(class);
    let dealt =
        events.chunk_by(|a, b| class(a) == class(b)).filter(|same| same.len() > 1).flatten();
    let mut folds = vec![None; events.len()];
    dealt.zip((0..n_folds as u32).cycle()).for_each(|(&event, fold)| folds[event] = Some(fold));
    folds
}

/// One fold's fit at one penalty.
struct Scored {
    loss: f64,
    weight: f64,
    is_converged: bool,
}

/// Walks on without the events of `fold`, and scores each fit on those.
fn score(
    walk: &mut Walk,
    data: &Dataset<'_>,
    is_held_out: impl Fn(usize) -> bool,
    (penalties, options): (&[Strength], &FitOptions),
    goes_on: &(impl Fn() -> bool + Sync),
) -> Result<Vec<Scored>, FitError> {
    let (held, kept): (Vec<u32>, Vec<u32>) =
        (0..data.labels().len() as u32).partition(|&event| is_held_out(event as usize));
    let (mut train, mut test) = (data.select(&kept)?, data.select(&held)?);
    // Which pairs were seen is learnt from the labels too.
    if let Layout::Pairs(all) = data.design().layout() {
        let seen = Layout::Pairs(Pairs::seen(
            train.design().features(),
            train.labels(),
            None,
            all.n_classes,
        ));
        (train, test) = (train.with_layout(seen.clone())?, test.with_layout(seen)?);
    }
    let (weight, test, mut scores) =
        (test.total_weight(), LocalProblem::new(test, 0.0, 0.0)?, Vec::new());
    let take = |fit: Fit| {
        scores.push(Scored {
            loss: test.objective(&fit.point),
            weight,
            is_converged: fit.is_converged,
        })
    };
    walk.go(&train, penalties, options, |_| goes_on(), take)?;
    Ok(scores)
}

impl Path {
    /// Fits `data` at each penalty and, unless `n_folds` is 0, cross-validates it by [`folds`]. Without
    /// `options.tol`, fits stop at a gap far below what the folds' noise can tell. `observe` sees the number of
    /// steps that are done, from any thread, and can end the path by returning false.
    pub fn new(
        data: &Dataset<'_>,
        penalties: &[Strength],
        n_folds: usize,
        options: &FitOptions,
        observe: impl Fn(usize) -> bool + Sync,
    ) -> Result<Self, FitError> {
        let data = Weighted::new(data, options.class_weights.as_ref())?.data;
        let folds = folds(&data, n_folds, options.seed);
        if n_folds == 1 || n_folds > 0 && n_folds > folds.iter().flatten().count() {
            return Err(FitError::Option {
                name: "the number of folds",
                expected: "from 2 to the number of rows",
            });
        }
        // Under L1 the certified gap is about the root of the true one. The weights that are shown need more than
        // a held-out loss does.
        let has_l1 = penalties.iter().any(|at| at.l1() > 0.0);
        let start = (has_l1 && data.design().n_intercepts() > 0)
            .then(|| null_model(&data))
            .transpose()?
            .map(|null| null.point);
        let start = start.filter(|point| point.iter().all(|value| value.is_finite()));
        let [options, for_folds] =
            &if has_l1 { [1e-4, 1e-2] } else { [1e-6; 2] }.map(|gap| FitOptions {
                tol: options.tol.or(Some(gap)),
                class_weights: None,
                start: start.clone(),
                ..options.clone()
            });
        let mut path = Self { steps: Vec::new(), n_folds };
        let mut walks: Vec<_> = (0..=n_folds).map(|_| Walk::default()).collect();
        let is_stopped = AtomicBool::new(false);
        for stretch in penalties.chunks(STRETCH) {
            let goes_on = || !is_stopped.fetch_or(!observe(path.steps.len()), Ordering::Relaxed);
            let walked = parallel::map(walks.iter_mut().enumerate(), |(place, walk)| {
                match place.checked_sub(1) {
                    Some(fold) => {
                        let is_held_out = |event: usize| folds[event] == Some(fold as u32);
                        score(walk, &data, is_held_out, (stretch, for_folds), &goes_on)
                            .map(|scores| (Vec::new(), scores))
                    }
                    None => {
                        let mut steps = Vec::new();
                        let take = |fit| {
                            steps.push(PathStep::of(
                                stretch[steps.len()],
                                &fit,
                                data.design().n_weights(),
                            ))
                        };
                        walk.go(&data, stretch, options, |_| goes_on(), take)
                            .map(|()| (steps, Vec::new()))
                    }
                }
            });
            let (steps, scores): (Vec<_>, Vec<_>) = walked.into_iter().collect::<Result<_, _>>()?;
            for (at, step) in steps.into_iter().flatten().enumerate() {
                path.steps
                    .push(step.scored(scores[1..].iter().map(|fold: &Vec<Scored>| &fold[at])));
            }
            if is_stopped.load(Ordering::Relaxed) || path.has_passed_its_best() {
                break;
            }
        }
        Ok(path)
    }

    /// Whether the held-out loss has risen through a whole stretch, to over a standard error above its least.
    fn has_passed_its_best(&self) -> bool {
        let losses: Vec<(f64, f64)> = self.steps.iter().filter_map(|step| step.held_out).collect();
        let last = &losses[losses.len().saturating_sub(STRETCH / 2)..];
        let is_rising = last.is_sorted_by(|a, b| a.0 < b.0);
        // A later column may still enter while the strongest penalties keep nearly all weights at 0.
        let has_learnt = |best: usize| losses[best].0 + losses[best].1 < losses[0].0;
        self.best().is_some_and(|best| {
            has_learnt(best) && is_rising && last[0].0 > losses[best].0 + losses[best].1
        })
    }

    /// The step of least held-out loss.
    pub fn best(&self) -> Option<usize> {
        let losses =
            self.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.held_out?.0)));
        losses.min_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
    }

    /// The strongest penalty whose held-out loss is within a standard error of the least.
    pub fn simplest(&self) -> Option<usize> {
        let (least, error) = self.steps[self.best()?].held_out?;
        self.steps.iter().position(|step| step.held_out.is_some_and(|own| own.0 <= least + error))
    }
}

impl PathStep {
    fn of(penalty: Strength, fit: &Fit, n_weights: usize) -> Self {
        let mut largest: Vec<_> =
            fit.point[..n_weights].iter().copied().enumerate().filter(|own| own.1 != 0.0).collect();
        let n_used = largest.len();
        if n_used > MOST_KEPT {
            largest.select_nth_unstable_by(MOST_KEPT, |a, b| b.1.abs().total_cmp(&a.1.abs()));
            largest = largest[..MOST_KEPT].to_vec();
            largest.sort_unstable_by_key(|own| own.0);
        }
        Self {
            penalty,
            objective: fit.objective,
            n_used,
            largest,
            held_out: None,
            is_converged: fit.is_converged,
        }
    }

    fn scored<'s>(self, folds: impl ExactSizeIterator<Item = &'s Scored> + Clone) -> Self {
        let total: f64 = folds.clone().map(|fold| fold.weight).sum();
        let mean = |of: &dyn Fn(f64) -> f64| {
            folds.clone().map(|fold| fold.weight / total * of(fold.loss)).sum::<f64>()
        };
        let loss = mean(&|loss| loss);
        let error = (mean(&|own| (own - loss).powi(2)) / (folds.len() as f64 - 1.0)).sqrt();
        let is_converged = self.is_converged && folds.clone().all(|fold| fold.is_converged);
        Self { held_out: (folds.len() > 0).then_some((loss, error)), is_converged, ..self }
    }
}

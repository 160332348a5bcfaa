//! A [`Problem`] whose every pass is a round.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use logitlab_core::kernels::{n_pairs, pair_index, vector};
use logitlab_core::{Curvature, Dataset, Events, Penalty, Problem, Shape, Work};

use super::Ask;
use super::part::{LEAST_CHANGE, LOSS, ODDS, Question, VECTORS, Wanted};

/// The means over all rows at one point.
struct Means {
    point: Vec<f64>,
    values: Vec<f64>,
}

pub(super) struct Remote<'a> {
    ask: Ask<'a>,
    /// All but the point and what is wanted.
    question: Question,
    shape: Shape,
    penalty: Penalty,
    /// Whether the Hessian comes with every gradient.
    wants_hessian: bool,
    work: Work,
    /// A solver and its certificate ask about the same point.
    latest: Mutex<Option<Arc<Means>>>,
    has_failed: Arc<AtomicBool>,
}

impl<'a> Remote<'a> {
    pub(super) fn new(
        ask: Ask<'a>,
        question: Question,
        shape: Shape,
        penalty: Penalty,
        wants_hessian: bool,
    ) -> Self {
        let (work, latest, has_failed) = Default::default();
        Self { ask, question, shape, penalty, wants_hessian, work, latest, has_failed }
    }

    /// The problem over some columns, which have these `parameters`, with all other weights at 0.
    pub(super) fn over_columns(&self, columns: &[u32], parameters: &[usize]) -> Self {
        let n_weights = parameters.len() - self.shape.n_intercepts;
        let penalty = self
            .penalty
            .clone()
            .with_units(parameters[..n_weights].iter().map(|&at| self.penalty.unit(at)).collect());
        let question = Question { columns: Some(columns.into()), ..self.question.clone() };
        let wants_hessian = logitlab_core::memory::require_hessian(parameters.len()).is_ok();
        let narrow = Self::new(
            self.ask,
            question,
            Shape { n_weights, ..self.shape },
            penalty,
            wants_hessian,
        );
        Self { has_failed: self.has_failed.clone(), ..narrow }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Where what was wanted starts in an answer.
    fn extra(&self) -> usize {
        VECTORS + self.shape.n_parameters() + self.shape.n_intercepts.pow(2)
    }

    /// The answer, as means. After a failure every answer is NaN, on which solvers stop.
    fn round(&self, point: &[f64], wanted: Wanted) -> Vec<f64> {
        let length = self.extra()
            + match wanted {
                Wanted::Hessian => n_pairs(point.len()),
                Wanted::Diagonal => point.len(),
                _ => 0,
            };
        self.work.add_passes(1.0);
        let question = Question { point: point.into(), wanted, ..self.question.clone() };
        let sums = if self.has_failed() { None } else { (self.ask)(&question) };
        let mut sums = sums.filter(|sums| sums.len() == length).unwrap_or_else(|| {
            self.has_failed.store(true, Ordering::Relaxed);
            vec![f64::NAN; length]
        });
        sums[LOSS..].iter_mut().for_each(|sum| *sum /= self.shape.total_weight);
        sums
    }

    fn at(&self, point: &[f64], gradient: Option<&mut [f64]>) -> (f64, Arc<Means>) {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = if self.wants_hessian { Wanted::Hessian } else { Wanted::Nothing };
        latest.take_if(|means| means.point != point);
        let means = latest.get_or_insert_with(|| {
            Arc::new(Means { point: point.into(), values: self.round(point, wanted) })
        });
        if let Some(gradient) = gradient {
            gradient.copy_from_slice(&means.values[VECTORS..][..point.len()]);
            self.penalty.add_l2_gradient(point, gradient);
        }
        (means.values[LOSS] + self.penalty.l2_value(point), means.clone())
    }
}

impl Problem for Remote<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn penalty(&self) -> &Penalty {
        &self.penalty
    }

    fn work(&self) -> &Work {
        &self.work
    }

    /// A sample would cost the same round, so all events stand in for it.
    fn evaluate(&self, point: &[f64], _: Events<'_>, gradient: Option<&mut [f64]>) -> f64 {
        if gradient.is_none()
            && self.shape.n_intercepts > 0
            && point.iter().all(|&value| value == 0.0)
        {
            return (self.shape.n_intercepts.max(2) as f64).ln();
        }
        self.at(point, gradient).0
    }

    fn expand(&self, point: &[f64], gradient: &mut [f64]) -> (f64, Box<dyn Curvature + '_>) {
        let (value, means) = self.at(point, Some(gradient));
        (value, Box::new(RemoteCurvature { problem: self, means }))
    }

    fn dataset(&self) -> Option<&Dataset<'_>> {
        None
    }
}

struct RemoteCurvature<'p> {
    problem: &'p Remote<'p>,
    means: Arc<Means>,
}

impl Curvature for RemoteCurvature<'_> {
    fn product(&self, direction: &[f64], out: &mut [f64]) -> f64 {
        /// A certificate hardly loses by a bound this close to 0.
        const SLIGHT: f64 = -0.1;
        let bound = self.means.values[LEAST_CHANGE] * vector::norm(direction);
        // A short direction, such as a certificate's, needs no round where the Hessian is here.
        if self.problem.wants_hessian && bound >= SLIGHT {
            let mut matrix = vec![0.0; direction.len().pow(2)];
            self.matrix(&mut matrix);
            let rows = out.iter_mut().zip(matrix.chunks_exact(direction.len().max(1)));
            rows.for_each(|(out, row)| *out = vector::dot(row, direction));
            return bound;
        }
        let means = self.problem.round(&self.means.point, Wanted::Product(direction.into()));
        out.copy_from_slice(&means[VECTORS..][..direction.len()]);
        self.problem.penalty.add_l2_gradient(direction, out);
        means[LEAST_CHANGE]
    }

    fn diagonal(&self, out: &mut [f64]) {
        let means = self.problem.round(&self.means.point, Wanted::Diagonal);
        let entries = out.iter_mut().zip(&means[self.problem.extra()..]).enumerate();
        entries.for_each(|(at, (out, entry))| *out = entry + self.problem.penalty.l2_at(at));
    }

    fn matrix(&self, out: &mut [f64]) {
        let (problem, order) = (self.problem, self.means.point.len());
        let asked =
            (!problem.wants_hessian).then(|| problem.round(&self.means.point, Wanted::Hessian));
        let packed = &asked.as_ref().unwrap_or(&self.means.values)[problem.extra()..];
        for (row, entries) in out.chunks_exact_mut(order.max(1)).enumerate() {
            entries
                .iter_mut()
                .enumerate()
                .for_each(|(column, entry)| *entry = packed[pair_index(row, column)]);
            entries[row] += problem.penalty.l2_at(row);
        }
    }

    fn intercept_matrix(&self, out: &mut [f64]) {
        out.copy_from_slice(
            &self.means.values[VECTORS + self.means.point.len()..self.problem.extra()],
        );
    }

    fn mean_odds(&self) -> f64 {
        self.means.values[ODDS]
    }

    fn matrix_cost(&self) -> f64 {
        if self.problem.wants_hessian { 0.0 } else { f64::INFINITY }
    }
}

//! A stage: the problem on a sample of the events, or on all of them.

use logitlab_core::kernels::{parallel, zeroed};
use logitlab_core::{
    Curvature, Dataset, Expansion, Iterate, Layout, LocalProblem, Penalty, Problem, Work,
};

use crate::sample::{draw, uniform};

/// The ratio of the sizes of two stages.
const GROWTH: f64 = 6.0;

/// The ratio of all the data to the largest sample, which must be copied.
const LAST_GROWTH: f64 = 8.0;

pub(crate) struct Stage<'p> {
    problem: LocalProblem<'p>,
    /// At the point that was last evaluated.
    residuals: Vec<f64>,
    /// For each event, `Σⱼ xⱼ²/Hⱼⱼ`: large where a row has rare columns or outlying values.
    leverages: Vec<f32>,
    /// This stage's events over all.
    share: f64,
    reported_passes: f64,
    reported_evaluations: u64,
}

impl<'p> Stage<'p> {
    fn new(data: Dataset<'p>, penalty: Penalty, share: f64) -> Self {
        let problem = LocalProblem::with_penalty(data, penalty);
        Self {
            problem,
            residuals: Vec::new(),
            leverages: Vec::new(),
            share,
            reported_passes: 0.0,
            reported_evaluations: 0,
        }
    }

    /// All the data, then ever smaller samples of at least `least_events`. Each class gets an equal
    /// share of a sample as far as its size allows, since rare classes hold most of the information.
    pub(crate) fn ladder(
        data: &'p Dataset<'p>,
        penalty: &Penalty,
        least_events: usize,
        seed: u64,
    ) -> Vec<Self> {
        let (design, n_events) = (data.design(), data.design().n_events());
        let mut stages = vec![Self::new(data.borrowed(), penalty.clone(), 1.0)];
        let mut size =
            n_events as f64 / LAST_GROWTH.min(n_events as f64 / least_events as f64).max(3.0);
        let least_events = 0.99 * least_events as f64;
        if size < least_events {
            return stages;
        }
        let is_grouped = matches!(design.layout(), Layout::Grouped { .. });
        let class = |event: usize| if is_grouped { 0 } else { data.labels()[event] as usize };
        let mut rates = vec![0.0; design.layout().scores_per_row().max(2)];
        (0..n_events).for_each(|event| rates[class(event)] += data.weight(event));
        let n_classes = rates.iter().filter(|&&weight| weight > 0.0).count() as f64;
        rates
            .iter_mut()
            .for_each(|weight| *weight = 1.0 / (n_classes * weight.max(f64::MIN_POSITIVE)));
        let chance = |size: f64, event: usize| size * data.weight(event) * rates[class(event)];
        let mut events: Vec<u32> = draw(n_events, !seed, |event| chance(size, event))
            .iter()
            .map(|own| own.event)
            .collect();
        while size >= least_events {
            events.retain(|&event| uniform(!seed, event as usize) < chance(size, event as usize));
            let weight =
                |&event: &u32| data.weight(event as usize) / chance(size, event as usize).min(1.0);
            let weights: Vec<f64> = events.iter().map(weight).collect();
            // A smaller sample overfits more, and wants a stronger penalty on its mean loss.
            let share = events.len() as f64 / n_events as f64;
            let sample = data.select(&events).and_then(|sample| sample.with_weights(weights));
            stages.extend(
                sample.map(|sample| Self::new(sample, penalty.times(1.0 / share.sqrt()), share)),
            );
            size /= GROWTH;
        }
        stages
    }

    pub(crate) fn problem(&self) -> &LocalProblem<'p> {
        &self.problem
    }

    pub(crate) fn data(&self) -> &Dataset<'p> {
        self.problem.data()
    }

    pub(crate) fn evaluate(&mut self, iterate: &mut Iterate) {
        if self.residuals.is_empty() {
            self.residuals = zeroed(self.data().design().n_scores());
        }
        iterate.value = self.problem.evaluate_keeping(
            &iterate.point,
            &mut iterate.gradient,
            &mut self.residuals,
        );
    }

    pub(crate) fn curvature(&self) -> Expansion<'_> {
        self.problem.curvature(&self.residuals)
    }

    /// Measures the leverages, once, by an earlier Hessian's diagonal or else by the exact one.
    pub(crate) fn weigh_rows(&mut self, diagonal: Option<&[f64]>) {
        if !self.leverages.is_empty() {
            return;
        }
        let design = self.problem.data().design();
        let mut exact = Vec::new();
        let diagonal = diagonal.unwrap_or_else(|| {
            exact.resize(design.n_parameters(), 0.0);
            self.curvature().diagonal(&mut exact);
            &exact
        });
        let inverse = |entries: &[f64]| {
            Some(1.0 / entries.iter().sum::<f64>()).filter(|inverse| inverse.is_finite())
        };
        let of_column = |column| {
            inverse(&diagonal[design.layout().parameters_of_column(column)]).unwrap_or(1e30)
        };
        let inverses: Vec<f64> = (0..design.features().n_columns()).map(of_column).collect();
        let of_intercept = inverse(&diagonal[design.n_weights()..]).unwrap_or(0.0);
        self.leverages = zeroed(design.n_events());
        parallel::for_each_piece(
            &mut self.leverages,
            design.features().n_stored(),
            |events, leverages| {
                for (event, leverage) in events.zip(leverages) {
                    let rows =
                        design.rows_of(event..event + 1).map(|row| design.features().row(row));
                    let sum: f64 = rows.map(|row| row.dot_squares(&inverses)).sum();
                    *leverage = ((sum + of_intercept) as f32).min(f32::MAX);
                }
            },
        );
        self.problem.work().add_passes(1.0);
    }

    /// An event's weight times its leverage. Times a variance, this is its share in the Hessian.
    #[inline(always)]
    pub(crate) fn prominence(&self, event: usize) -> f64 {
        self.data().weight(event)
            * self.leverages.get(event).map_or(1.0, |&leverage| leverage.into())
    }

    /// Charges this stage's new work to the whole problem.
    pub(crate) fn report_work(&mut self, work: &Work) {
        let own = self.problem.work();
        let passes = own.passes() - std::mem::replace(&mut self.reported_passes, own.passes());
        let evaluations = own.evaluations()
            - std::mem::replace(&mut self.reported_evaluations, own.evaluations());
        let evaluations = if self.share == 1.0 { evaluations } else { 0 };
        (0..evaluations).for_each(|_| work.add_evaluation());
        work.add_passes(self.share * passes - evaluations as f64);
    }
}

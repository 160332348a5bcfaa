//! Fits along a path of penalties, each started from those before it.

use logitlab_core::kernels::vector;
use logitlab_core::{
    ColumnMoments, Dataset, Iterate, Layout, LocalProblem, Penalty, Problem, Progress, Scaling,
};
use logitlab_proximal_newton::Follower;

use crate::job::Job;
use crate::prepared::Prepared;
use crate::weights::{Weighted, class_totals};
use crate::{Fit, FitError, FitOptions};

/// The penalty `strength·(l1_share·‖w‖₁ + (1 − l1_share)/2·‖w‖²)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Strength {
    /// The sum of `l1` and `l2`.
    pub strength: f64,
    /// From 0 for ridge to 1 for the lasso.
    pub l1_share: f64,
}

impl Strength {
    /// The L1 strength.
    pub fn l1(self) -> f64 {
        self.strength * self.l1_share
    }

    /// The L2 strength.
    pub fn l2(self) -> f64 {
        self.strength * (1.0 - self.l1_share)
    }

    /// `n_steps` penalties, evenly spaced in logarithm, from one that leaves almost nothing of the weights down to
    /// `weakest`, or to one that hardly holds them.
    pub fn grid(
        data: &Dataset<'_>,
        options: &FitOptions,
        l1_share: f64,
        n_steps: usize,
        weakest: Option<f64>,
    ) -> Result<Vec<Self>, FitError> {
        if !(0.0..=1.0).contains(&l1_share) {
            return Err(FitError::Option { name: "the L1 ratio", expected: "from 0 to 1" });
        }
        let data = Weighted::new(data, options.class_weights.as_ref())?.data;
        let (design, moments) = (data.design(), ColumnMoments::of(&data));
        let units = match options.standardize {
            true => Scaling::standardising(&data).factors,
            false => vec![1.0; moments.means.len()],
        };
        let square = |column: usize| {
            let mean = if design.n_intercepts() > 0 { 0.0 } else { moments.means[column] };
            (moments.deviations[column].hypot(mean) * units[column]).powi(2)
        };
        let columns = || (0..units.len()).filter(|&column| square(column).is_normal());
        let (strongest, least) = if l1_share > 0.0 {
            // From the greatest slope of the model with intercepts alone, every weight is 0.
            let slopes = null_model(&data)?.gradient;
            let of_column = |column: usize| {
                let own = &slopes[design.layout().parameters_of_column(column)];
                units[column]
                    * own.iter().fold(0.0, |greatest: f64, slope| greatest.max(slope.abs()))
            };
            // A hair above it, or rounding would decide.
            let strongest =
                (1.0 + 1e-4) * columns().map(of_column).fold(0.0, f64::max) / l1_share.max(1e-3);
            (
                strongest,
                strongest * if design.n_events() > design.n_weights() { 1e-4 } else { 1e-3 },
            )
        } else {
            // From well above any column's curvature to a hundredth of what one typical value gives.
            let logarithms =
                columns().map(|column| (square(column) / moments.densities[column]).ln());
            let typical = (logarithms.sum::<f64>() / columns().count() as f64).exp();
            (
                4.0 * columns().map(square).fold(0.0, f64::max),
                0.01 * typical / design.n_events() as f64,
            )
        };
        let least = weakest.or(Some(least).filter(|least| least.is_normal())).unwrap_or(1.0);
        let n_steps = if strongest > least && strongest.is_finite() { n_steps } else { 1 };
        let strength = |step: usize| {
            least * (strongest / least).powf(step as f64 / (n_steps - 1).max(1) as f64)
        };
        Ok((0..n_steps).rev().map(|step| Self { strength: strength(step), l1_share }).collect())
    }
}

/// The fit with intercepts alone.
pub(crate) fn null_model(data: &Dataset<'_>) -> Result<Iterate, FitError> {
    let (design, problem) = (data.design(), LocalProblem::new(data.borrowed(), 0.0, 0.0)?);
    let (mut point, mut gradient) =
        (vec![0.0; design.n_parameters()], vec![0.0; design.n_parameters()]);
    let totals = class_totals(data).unwrap_or_default();
    let first = usize::from(matches!(design.layout(), Layout::Logistic));
    for (intercept, total) in point[design.n_weights()..].iter_mut().zip(totals.iter().skip(first))
    {
        *intercept = (total / totals[0]).ln();
    }
    let mut value = problem.value_and_gradient(&point, &mut gradient);
    // With offsets the intercept has no closed form, but its slope rises with it.
    if design.offsets().is_some() && design.n_intercepts() == 1 {
        let extent =
            design.offsets().into_iter().flatten().fold(0.0, |most: f64, own| most.max(own.abs()));
        let (last, mut reach) = (design.n_weights(), extent);
        while reach > 1e-9 * extent.max(1.0) {
            reach /= 2.0;
            point[last] -= reach.copysign(gradient[last]);
            value = problem.value_and_gradient(&point, &mut gradient);
        }
    }
    Ok(Iterate { point, value, gradient })
}

/// Where a path has got to. It can go on over the same data in several calls.
#[derive(Debug, Default)]
pub struct Walk {
    follower: Follower,
    /// The last two fits' strengths and points, the later last.
    behind: Vec<(f64, Vec<f64>)>,
}

impl Walk {
    /// Fits `data` at each penalty in turn, and gives each fit to `take`. The penalties of `options` are ignored.
    pub fn go(
        &mut self,
        data: &Dataset<'_>,
        penalties: &[Strength],
        options: &FitOptions,
        mut observe: impl FnMut(Progress) -> bool,
        mut take: impl FnMut(Fit),
    ) -> Result<(), FitError> {
        let (weighted, design) =
            (Weighted::new(data, options.class_weights.as_ref())?, data.design());
        let mut job = Job::new(design.n_parameters(), options, &mut observe)?;
        job.class_factors = weighted.class_factors.as_deref();
        job.follower = Some(&self.follower);
        let any = Penalty::new(1.0, 0.0, design.n_weights())?;
        let prepared = Prepared::new(weighted.data.borrowed(), any, options.standardize)?;
        for &at in penalties {
            let start = self.guess(at, design.n_weights()).or_else(|| options.start.clone());
            let penalty = Penalty::new(at.l2(), at.l1(), design.n_weights())?;
            let fit = job.fit(&prepared.with_penalty(penalty), start.as_deref())?;
            self.behind.drain(..self.behind.len().saturating_sub(1));
            self.behind.extend(fit.is_converged.then(|| (at.strength, fit.point.clone())));
            take(fit);
        }
        Ok(())
    }

    /// The line through the last two points, in the logarithm of the strength. No weight crosses 0 under L1.
    fn guess(&self, at: Strength, n_weights: usize) -> Option<Vec<f64>> {
        /// Past this ratio of strengths the path has bent too much.
        const LONGEST: f64 = 2.0;
        let (last_strength, last) = self.behind.last()?;
        let mut point = last.clone();
        let (ahead, back) =
            ((last_strength / at.strength).ln(), (self.behind[0].0 / last_strength).ln());
        if ahead.abs() <= LONGEST.ln() && ahead.abs() < 1.5 * back.abs() {
            vector::scale(&mut point, 1.0 + ahead / back);
            vector::add_scaled(&mut point, -ahead / back, &self.behind[0].1);
            let crossed =
                point[..n_weights].iter_mut().zip(last).filter(|(to, from)| **to * **from <= 0.0);
            crossed.filter(|_| at.l1_share > 0.0).for_each(|(to, _)| *to = 0.0);
        }
        Some(point)
    }
}

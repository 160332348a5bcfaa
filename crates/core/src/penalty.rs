//! The L2 and L1 penalties.

use logitlab_kernels::vector;

/// A penalty strength that is negative or not finite.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{name} must be a finite number of at least 0, not {value}")]
pub struct PenaltyError {
    name: &'static str,
    value: f64,
}

/// `Σⱼ l2/2·(uⱼ·wⱼ)² + l1·|uⱼ·wⱼ|` over the weights, which come first in a point. The units `uⱼ`
/// are 1 unless columns were rescaled under a penalty that must stay where it was.
#[derive(Debug, Clone, PartialEq)]
pub struct Penalty {
    l2: f64,
    l1: f64,
    n_weights: usize,
    units: Option<Vec<f64>>,
}

impl Penalty {
    /// The penalty on the first `n_weights` parameters.
    pub fn new(l2: f64, l1: f64, n_weights: usize) -> Result<Self, PenaltyError> {
        for (name, value) in [("l2", l2), ("l1", l1)] {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(PenaltyError { name, value });
            }
        }
        Ok(Self { l2, l1, n_weights, units: None })
    }

    /// The same strengths on `units[j]·w[j]`, for as many weights as there are units.
    pub fn with_units(self, units: Vec<f64>) -> Self {
        let n_weights = units.len();
        let matter = !self.is_zero() && units.iter().any(|&unit| unit != 1.0);
        Self { n_weights, units: matter.then_some(units), ..self }
    }

    /// The same penalty, `factor` times as strong.
    pub fn times(&self, factor: f64) -> Self {
        Self { l2: self.l2 * factor, l1: self.l1 * factor, ..self.clone() }
    }

    /// The strength of the L2 term.
    pub fn l2(&self) -> f64 {
        self.l2
    }

    /// The strength of the L1 term.
    pub fn l1(&self) -> f64 {
        self.l1
    }

    /// Whether there is no penalty at all.
    pub fn is_zero(&self) -> bool {
        self.l2 == 0.0 && self.l1 == 0.0
    }

    /// The number of penalised parameters.
    pub fn n_weights(&self) -> usize {
        self.n_weights
    }

    /// The unit of each weight, or `None` where all are 1.
    pub fn units(&self) -> Option<&[f64]> {
        self.units.as_deref()
    }

    /// The unit of one parameter: 0 for an intercept.
    #[inline(always)]
    pub fn unit(&self, parameter: usize) -> f64 {
        match &self.units {
            _ if parameter >= self.n_weights => 0.0,
            Some(units) => units[parameter],
            None => 1.0,
        }
    }

    /// The L2 strength on one parameter.
    #[inline(always)]
    pub fn l2_at(&self, parameter: usize) -> f64 {
        self.l2 * self.unit(parameter) * self.unit(parameter)
    }

    /// The L1 strength on one parameter.
    #[inline(always)]
    pub fn l1_at(&self, parameter: usize) -> f64 {
        self.l1 * self.unit(parameter)
    }

    /// The L2 term.
    pub fn l2_value(&self, point: &[f64]) -> f64 {
        let weights = &point[..self.n_weights];
        match &self.units {
            _ if self.l2 == 0.0 => 0.0,
            Some(units) => {
                0.5 * self.l2 * weights.iter().zip(units).map(|(w, u)| (w * u).powi(2)).sum::<f64>()
            }
            None => 0.5 * self.l2 * vector::dot(weights, weights),
        }
    }

    /// The L1 term.
    pub fn l1_value(&self, point: &[f64]) -> f64 {
        if self.l1 == 0.0 {
            return 0.0;
        }
        let used = self.restless(point, point, f64::INFINITY);
        used.iter().map(|&at| self.l1_at(at) * point[at].abs()).sum::<f64>() + 0.0
    }

    /// The weights that are not 0, or whose slope is over `share` of their L1 strength, rising. In a wide lasso they
    /// are few, so the rest are passed over in runs.
    pub fn restless(&self, point: &[f64], slopes: &[f64], share: f64) -> Vec<usize> {
        const RUN: usize = 16;
        let rests = |value: f64, slope: f64, limit: f64| (value == 0.0) & (slope.abs() <= limit);
        let (point, limit, mut found) = (&point[..self.n_weights], share * self.l1, Vec::new());
        for (first, (values, slopes)) in
            (0..).step_by(RUN).zip(point.chunks(RUN).zip(slopes.chunks(RUN)))
        {
            let pairs = || values.iter().zip(slopes);
            if self.units.is_some()
                || !pairs().fold(true, |all, (&w, &slope)| all & rests(w, slope, limit))
            {
                let stirs =
                    |(at, (&w, &slope))| (!rests(w, slope, limit * self.unit(at))).then_some(at);
                found.extend((first..).zip(pairs()).filter_map(stirs));
            }
        }
        found
    }

    /// Adds the L2 term's gradient at `point`, which is also its Hessian times `point`.
    pub fn add_l2_gradient(&self, point: &[f64], target: &mut [f64]) {
        let (weights, target) = (&point[..self.n_weights], &mut target[..self.n_weights]);
        match &self.units {
            _ if self.l2 == 0.0 => {}
            Some(_) => (0..weights.len()).for_each(|at| target[at] += self.l2_at(at) * weights[at]),
            None => vector::add_scaled(target, self.l2, weights),
        }
    }

    /// The proximal step of `step` times the L1 term, which leaves exact zeros.
    pub fn shrink(&self, step: f64, point: &mut [f64]) {
        if self.l1 > 0.0 {
            for (at, value) in point.iter_mut().enumerate() {
                *value = Self::soft_threshold(*value, step * self.l1_at(at));
            }
        }
    }

    /// `value` moved towards 0 by `threshold`, but not past it.
    #[inline(always)]
    pub fn soft_threshold(value: f64, threshold: f64) -> f64 {
        value - value.min(threshold).max(-threshold)
    }
}

//! From a data set to a fitted model, with the checks that make the defaults safe.

use logitlab_core::{
    Dataset, DatasetError, Declined, Driver, Guarantee, Layout, Outcome, ParameterError,
    Parameters, Penalty, PenaltyError, Problem, Progress, Setup, SolverFactory, Stop, Stopping,
    Value, minimise,
};

use crate::existence::{self, Existence};
use crate::inference::Information;
use crate::prepared::Prepared;
use crate::{Separation, UnknownSolver};

/// The gap that counts as converged when none is given.
pub const DEFAULT_GAP: f64 = 1e-10;

/// Solvers that rescaled columns would not help, since they scale their own steps.
const IN_OWN_UNITS: &[&str] = &["auto", "newton", "fisher", "sampled-newton", "proximal-newton"];

/// How to fit. The default is the maximum-likelihood estimate by `auto`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct FitOptions {
    /// The L2 strength. With neither penalty given, separated data get `1/Σ sᵢ`.
    pub l2: Option<f64>,
    /// The L1 strength.
    pub l1: Option<f64>,
    /// Whether each column is penalised in units of its standard deviation.
    pub standardize: bool,
    /// The solver's name; by default `auto`.
    pub solver: Option<String>,
    /// The solver's parameters.
    pub parameters: Vec<(String, Value)>,
    /// The gap to stop at. By default [`DEFAULT_GAP`], and then on until the coefficients settle.
    pub tol: Option<f64>,
    /// The most passes. By default 100,000; 2,000 for a stochastic solver and 100 for the perceptron.
    pub max_passes: Option<f64>,
    /// The point to start from; by default zero.
    pub start: Option<Vec<f64>>,
    /// The seed of a solver that samples.
    pub seed: u64,
}

/// A fitted model's numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The parameters in the data's own units, in the order of [`Layout`].
    pub point: Vec<f64>,
    /// The solver that ran.
    pub solver: String,
    /// Its steps.
    pub iterations: u64,
    /// Its passes over the data.
    pub passes: f64,
    /// `F` at the point.
    pub objective: f64,
    /// The L2 strength used.
    pub l2: f64,
    /// The L1 strength used.
    pub l1: f64,
    /// An upper bound on the gap, if one was certified.
    pub gap: Option<f64>,
    /// Whether that bound meets the tolerance.
    pub is_converged: bool,
    /// Why the solver stopped. If converged but not [`Stop::Converged`], the coefficients had not settled.
    pub stop: Stop,
    /// Set if the data are separated, and so were fitted with the default penalty.
    pub separation: Option<Separation>,
    /// For a converged fit without a penalty, one a parameter: `None` if aliased or of the reference class.
    pub standard_errors: Option<Vec<Option<f64>>>,
    /// The columns that earlier ones and the intercept determine. Their parameters are 0.
    pub aliased_columns: Vec<usize>,
}

/// Why there is no fit.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum FitError {
    #[error("no finite estimate exists: the data show separation")]
    Separation(Separation),
    #[error("class {class} has no row of positive weight, so its intercept has no finite estimate")]
    EmptyClass { class: usize },
    #[error("solver `{solver}` does not take this problem: {reason}")]
    Declined { solver: String, reason: Declined },
    #[error("{name} must be {expected}")]
    Option { name: &'static str, expected: &'static str },
    #[error(transparent)]
    Solver(#[from] UnknownSolver),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
    #[error(transparent)]
    Penalty(#[from] PenaltyError),
    #[error(transparent)]
    Dataset(#[from] DatasetError),
}

/// Fits `data`. `observe` sees each step, and can end the fit by returning false.
///
/// The work runs on the current rayon pool. It is fastest when called from inside that pool.
pub fn fit(
    data: &Dataset<'_>,
    options: &FitOptions,
    mut observe: impl FnMut(Progress) -> bool,
) -> Result<Fit, FitError> {
    let penalty = Penalty::new(
        options.l2.unwrap_or(0.0),
        options.l1.unwrap_or(0.0),
        data.design().n_weights(),
    )?;
    match fit_with_penalty(data, penalty, options, &mut observe) {
        Err(FitError::Separation(separation)) if options.l2.is_none() && options.l1.is_none() => {
            let penalty = Penalty::new(1.0 / data.total_weight(), 0.0, data.design().n_weights())?;
            Ok(Fit {
                separation: Some(separation),
                ..fit_with_penalty(data, penalty, options, &mut observe)?
            })
        }
        result => result,
    }
}

pub(crate) fn fit_with_penalty(
    data: &Dataset<'_>,
    penalty: Penalty,
    options: &FitOptions,
    observe: &mut dyn FnMut(Progress) -> bool,
) -> Result<Fit, FitError> {
    let mut job = Job::new(data, options, observe)?;
    // A row of weight 0 must be as if absent, whatever it holds.
    let counted = data.weights().filter(|weights| weights.contains(&0.0)).map(|weights| {
        (0..)
            .zip(weights)
            .filter(|(_, weight)| **weight > 0.0)
            .map(|(event, _)| event)
            .collect::<Vec<u32>>()
    });
    let data = counted.map_or_else(|| Ok(data.borrowed()), |events| data.select(&events))?;
    require_each_class(&data)?;
    if penalty.is_zero()
        && let Some(separation) = Separation::by_one_column(&data)
    {
        return Err(FitError::Separation(separation));
    }
    // With its own L2 strength for each weight, a stochastic step on sparse rows would cost all weights.
    let keeps_units = job.guarantee != Guarantee::Exact && data.design().features().is_sparse();
    let prepared = Prepared::new(data, penalty, options.standardize)?;
    // `sdca` forms no Hessian, so a far column costs it no digits, and it could not take the new penalty.
    if job.name == "sdca" {
        return job.run(&prepared);
    }
    if (keeps_units || IN_OWN_UNITS.contains(&job.name)) && !prepared.is_delicate() {
        let fit = job.run(&prepared)?;
        // Values whose squares overflow or vanish defeat any solver until they are rescaled.
        if fit.is_converged || fit.stop == Stop::Budget {
            return Ok(fit);
        }
    }
    job.run(&prepared.conditioned()?)
}

fn require_each_class(data: &Dataset<'_>) -> Result<(), FitError> {
    let n_intercepts = data.design().n_intercepts();
    let mut is_seen = vec![false; n_intercepts.max(2)];
    if n_intercepts > 0 {
        data.labels().iter().for_each(|&label| is_seen[label as usize] = true);
        if let Some(class) = is_seen.iter().position(|is_seen| !is_seen) {
            return Err(FitError::EmptyClass { class });
        }
    }
    Ok(())
}

/// Checked options.
struct Job<'a> {
    name: &'a str,
    factory: &'static dyn SolverFactory,
    guarantee: Guarantee,
    parameters: Parameters,
    stopping: Stopping,
    options: &'a FitOptions,
    observe: &'a mut dyn FnMut(Progress) -> bool,
}

impl<'a> Job<'a> {
    fn new(
        data: &Dataset<'_>,
        options: &'a FitOptions,
        observe: &'a mut dyn FnMut(Progress) -> bool,
    ) -> Result<Self, FitError> {
        let require = |holds: bool, name, expected| {
            holds.then_some(()).ok_or(FitError::Option { name, expected })
        };
        require(
            options.tol.is_none_or(|tol| tol > 0.0 && tol < 1.0),
            "tol",
            "a gap above 0 and below 1",
        )?;
        require(options.max_passes.is_none_or(|passes| passes > 0.0), "max_passes", "above 0")?;
        let is_point = |start: &Vec<f64>| {
            start.len() == data.design().n_parameters()
                && start.iter().all(|value| value.is_finite())
        };
        require(
            options.start.as_ref().is_none_or(is_point),
            "start",
            "one finite number for each parameter",
        )?;
        let name = options.solver.as_deref().unwrap_or("auto");
        let factory = crate::solver(name)?;
        let info = factory.info();
        let max_passes = options.max_passes.unwrap_or(match info.guarantee {
            Guarantee::Exact => 100_000.0,
            Guarantee::Stochastic => 2_000.0,
            Guarantee::NonMinimising => 100.0,
        });
        let gap = options.tol.unwrap_or(DEFAULT_GAP);
        let stopping =
            Stopping { settle: options.tol.is_none(), max_passes, ..Stopping::at_gap(gap) };
        let parameters = Parameters::check(&info.parameters, &options.parameters)?;
        Ok(Self {
            name,
            factory,
            guarantee: info.guarantee,
            parameters,
            stopping,
            options,
            observe,
        })
    }

    /// Whether the solver converges so fast that a failure to do so is a sign of separation.
    fn is_reference(&self) -> bool {
        matches!(self.name, "auto" | "newton")
    }

    fn declined(&self, reason: Declined) -> FitError {
        FitError::Declined { solver: self.name.into(), reason }
    }

    fn run(&mut self, prepared: &Prepared<'_>) -> Result<Fit, FitError> {
        let (problem, start) = (&prepared.problem, prepared.start(self.options.start.as_deref()));
        let setup =
            Setup { problem, parameters: &self.parameters, start: &start, seed: self.options.seed };
        let mut driver =
            Driver::start(self.factory, setup).map_err(|reason| self.declined(reason))?;
        if !problem.penalty().is_zero() {
            let outcome = minimise(&mut driver, self.stopping, &mut *self.observe);
            return Ok(self.finish(prepared, outcome, None));
        }
        let reference = self.is_reference().then_some(&mut driver);
        let found = match existence::establish(problem, reference, self.stopping, self.observe) {
            Existence::Separated(separation) => return Err(FitError::Separation(separation)),
            Existence::Found(outcome, information) => Some((outcome, information)),
            Existence::Unknown => None,
        };
        let (outcome, information) = found.filter(|_| self.is_reference()).unwrap_or_else(|| {
            let outcome = minimise(&mut driver, self.stopping, &mut *self.observe);
            let information =
                self.is_converged(&outcome).then(|| Information::at(problem, &outcome.point));
            (outcome, information.flatten())
        });
        Ok(self.finish(prepared, outcome, information))
    }

    fn is_converged(&self, outcome: &Outcome) -> bool {
        outcome.gap.is_some_and(|gap| gap <= self.stopping.gap)
    }

    fn finish(
        &self,
        prepared: &Prepared<'_>,
        outcome: Outcome,
        information: Option<Information>,
    ) -> Fit {
        let (design, penalty) = (prepared.problem.data().design(), prepared.problem.penalty());
        let is_converged = self.is_converged(&outcome);
        let mut point = outcome.point;
        // Adding one vector to every class changes no probability, so fix that freedom.
        if let Layout::Softmax { n_classes } = *design.layout()
            && penalty.is_zero()
        {
            for classes in point.chunks_exact_mut(n_classes) {
                let reference = classes[0];
                classes.iter_mut().for_each(|value| *value -= reference);
            }
        }
        information.iter().for_each(|information| information.clear_aliases(&mut point));
        prepared.restore(&mut point);
        if design.n_intercepts() > 1 && !penalty.is_zero() {
            let intercepts = &mut point[design.n_weights()..];
            let mean = intercepts.iter().sum::<f64>() / intercepts.len() as f64;
            intercepts.iter_mut().for_each(|intercept| *intercept -= mean);
        }
        Fit {
            point,
            solver: self.name.into(),
            iterations: outcome.cost.iterations,
            passes: outcome.cost.passes,
            objective: outcome.certificate.objective,
            l2: penalty.l2(),
            l1: penalty.l1(),
            gap: outcome.gap,
            is_converged,
            stop: outcome.stop,
            separation: None,
            aliased_columns: information
                .as_ref()
                .map_or(Vec::new(), |own| own.aliased_columns(design)),
            standard_errors: information
                .map(|own| own.standard_errors(|point| prepared.restore(point))),
        }
    }
}

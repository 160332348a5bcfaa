//! One solver with checked options, run on one problem.

use logitlab_core::{
    Declined, Design, Driver, Guarantee, Layout, Outcome, Parameters, Problem, Progress, Setup,
    SolverFactory, Stop, Stopping, minimise,
};
use logitlab_proximal_newton::Follower;

use crate::existence::{self, Existence};
use crate::inference::Information;
use crate::prepared::Prepared;
use crate::{Fit, FitError, FitOptions, Separation, firth};

/// Solvers that rescaled columns would not help, since they scale their own steps.
const IN_OWN_UNITS: &[&str] = &["auto", "newton", "fisher", "sampled-newton", "proximal-newton"];

/// Checked options.
pub(crate) struct Job<'a> {
    /// The class weights that the data already have.
    pub(crate) class_factors: Option<&'a [f64]>,
    /// Set along a path, where `auto` tries it first.
    pub(crate) follower: Option<&'a Follower>,
    name: &'a str,
    factory: &'static dyn SolverFactory,
    guarantee: Guarantee,
    parameters: Parameters,
    stopping: Stopping,
    options: &'a FitOptions,
    observe: &'a mut dyn FnMut(Progress) -> bool,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        n_parameters: usize,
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
            start.len() == n_parameters && start.iter().all(|value| value.is_finite())
        };
        require(
            options.start.as_ref().is_none_or(is_point),
            "start",
            "one finite number for each parameter",
        )?;
        let is_plain =
            options.solver.as_deref().is_none_or(|name| name == "auto") && options.tol.is_none();
        require(
            is_plain || !options.firth,
            "Firth's correction",
            "given no solver and no tolerance, since it has its own",
        )?;
        let is_penalised =
            [options.l2, options.l1].iter().flatten().any(|&strength| strength > 0.0);
        require(!(is_penalised && options.firth), "Firth's correction", "given no penalty")?;
        require(!(is_penalised && options.robust), "robust errors", "given no penalty")?;
        let name = options.solver.as_deref().unwrap_or("auto");
        let factory = crate::solver(name)?;
        let info = factory.info();
        let max_passes = options.max_passes.unwrap_or(match info.guarantee {
            Guarantee::Exact => 100_000.0,
            Guarantee::Stochastic => 2_000.0,
            Guarantee::NonMinimising => 100.0,
        });
        let stopping = Stopping {
            settle: options.tol.is_none(),
            max_passes,
            ..Stopping::at_gap(options.gap())
        };
        let parameters = Parameters::check(&info.parameters, &options.parameters)?;
        Ok(Self {
            class_factors: None,
            follower: None,
            name: if options.firth { "firth" } else { name },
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

    /// Fits in the units that suit the solver, from `start` in the user's.
    pub(crate) fn fit(
        &mut self,
        prepared: &Prepared<'_>,
        start: Option<&[f64]>,
    ) -> Result<Fit, FitError> {
        let (data, is_penalised) = (prepared.problem.data(), !prepared.problem.penalty().is_zero());
        if self.options.firth {
            let prepared = prepared.conditioned()?;
            let found = firth::estimate(&prepared.problem, self.stopping, self.observe);
            let (outcome, information) = found.map_err(|reason| self.declined(reason))?;
            let information = self.is_converged(&outcome).then_some(information);
            return Ok(self.finish(&prepared, outcome, information));
        }
        if !is_penalised && let Some(separation) = Separation::by_one_column(data) {
            return Err(FitError::Separation(separation));
        }
        let can_follow = self.name == "auto" && is_penalised && !prepared.is_delicate;
        if let Some(follower) =
            self.follower.filter(|_| can_follow && Follower::suits(data.design()))
        {
            let fit = self.run(follower, prepared, start)?;
            if fit.is_converged || fit.stop == Stop::Budget {
                return Ok(fit);
            }
        }
        // `sdca` forms no Hessian, so a far column costs it no digits, and it could not take the new penalty.
        if self.name == "sdca" {
            return self.run(self.factory, prepared, start);
        }
        // With its own L2 strength for each weight, a stochastic step on sparse rows would cost all weights.
        let keeps_units =
            self.guarantee != Guarantee::Exact && data.design().features().is_sparse();
        if (keeps_units || IN_OWN_UNITS.contains(&self.name)) && !prepared.is_delicate {
            let fit = self.run(self.factory, prepared, start)?;
            // Values whose squares overflow or vanish defeat any solver until they are rescaled.
            if fit.is_converged || fit.stop == Stop::Budget {
                return Ok(fit);
            }
        }
        self.run(self.factory, &prepared.conditioned()?, start)
    }

    fn run(
        &mut self,
        factory: &dyn SolverFactory,
        prepared: &Prepared<'_>,
        start: Option<&[f64]>,
    ) -> Result<Fit, FitError> {
        let (problem, start) = (&prepared.problem, prepared.start(start));
        let setup =
            Setup { problem, parameters: &self.parameters, start: &start, seed: self.options.seed };
        let mut driver = Driver::start(factory, setup).map_err(|reason| self.declined(reason))?;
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
        outcome.gap.map_or(self.options.firth && outcome.stop == Stop::Converged, |gap| {
            gap <= self.stopping.gap
        })
    }

    fn finish(
        &self,
        prepared: &Prepared<'_>,
        outcome: Outcome,
        mut information: Option<Information>,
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
        let is_robust =
            information.is_some() && (self.options.robust || self.class_factors.is_some());
        if let Some(information) = information.as_mut().filter(|_| is_robust) {
            information.make_robust(&prepared.problem, &point, self.class_factors);
        }
        prepared.restore(&mut point);
        if !penalty.is_zero() {
            centre_intercepts(design, &mut point);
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
            is_robust,
            total_weight: prepared.problem.data().total_weight(),
            aliased_columns: information
                .as_ref()
                .map_or(Vec::new(), |own| own.aliased_columns(design)),
            standard_errors: information
                .map(|own| own.standard_errors(|point| prepared.restore(point))),
        }
    }
}

/// A shift of all softmax intercepts changes nothing, so they are given a sum of 0.
pub(crate) fn centre_intercepts(design: &Design<'_>, point: &mut [f64]) {
    if let intercepts @ [_, _, ..] = &mut point[design.n_weights()..] {
        let mean = intercepts.iter().sum::<f64>() / intercepts.len() as f64;
        intercepts.iter_mut().for_each(|intercept| *intercept -= mean);
    }
}

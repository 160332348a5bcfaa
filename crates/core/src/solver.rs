//! The `Solver` trait, and how solvers are described and made.

use rand::SeedableRng;

use crate::{Dataset, Parameter, Parameters, Problem};

/// The seeded generator that solvers draw from.
pub type Random = rand_pcg::Pcg64Mcg;

/// An iterative method. It takes one step at a time; the loop, the clock and stopping are the
/// [`crate::Driver`]'s.
pub trait Solver {
    /// Takes one step: an update for a batch method, an epoch for a method that goes row by row.
    fn step(&mut self) -> Step;

    /// The current point. A solver that keeps it in another form builds it here, and asking for
    /// it must not change later steps.
    fn point(&mut self) -> &[f64];

    /// What the solver already knows about the current point, which saves a fit passes in its
    /// stopping test. A benchmark ignores it.
    fn evidence(&self) -> Evidence<'_> {
        Evidence::None
    }

    /// A duality gap for the current point, computed in `f64` on all the data, if the solver has a
    /// cheaper or tighter one than [`crate::certificate::certify`]. A fit asks for it when the
    /// evidence looks good, off the solver's clock. It must not change later steps.
    fn certificate(&mut self) -> Option<crate::certificate::Certificate> {
        None
    }

    /// Extra figures for the trace, such as the last step's length.
    fn figures(&self) -> Vec<(&str, f64)> {
        Vec::new()
    }
}

/// How a step ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Further steps may help.
    Moved,
    /// No further step will: the method is at its fixed point, or at the limit of rounding.
    Stalled,
}

/// See [`Solver::evidence`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Evidence<'a> {
    /// Nothing.
    None,
    /// A guess at `F − F*`, which only tells when a certificate is worth its cost.
    Estimate(f64),
    /// The smooth part over all events at the current point, and its gradient.
    Gradient {
        /// The smooth part.
        value: f64,
        /// Its gradient.
        gradient: &'a [f64],
    },
    /// A duality gap for the current point, computed in `f64` on all the data.
    Certified(crate::certificate::Certificate),
}

/// What a solver promises on each problem that it accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guarantee {
    /// It converges to the optimum.
    Exact,
    /// It reaches a neighbourhood of the optimum.
    Stochastic,
    /// It does not minimise `F`, and is judged by its training errors.
    NonMinimising,
}

/// What a solver says of itself.
#[derive(Debug, Clone, PartialEq)]
pub struct SolverInfo {
    /// Its name in configs and on the command line.
    pub name: String,
    /// One line on the method.
    pub summary: String,
    /// What it promises with its default parameters.
    pub guarantee: Guarantee,
    /// Whether, with its default parameters, no step raises `F` by more than rounding.
    pub is_monotone: bool,
    /// Whether its steps may depend on the seed.
    pub is_seeded: bool,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
}

impl SolverInfo {
    /// A solver that is neither monotone nor seeded, and has no parameters.
    pub fn new(name: &str, guarantee: Guarantee, summary: &str) -> Self {
        let (name, summary) = (name.into(), summary.into());
        Self {
            name,
            summary,
            guarantee,
            is_monotone: false,
            is_seeded: false,
            parameters: Vec::new(),
        }
    }

    /// Declares that `F` never rises.
    pub fn monotone(self) -> Self {
        Self { is_monotone: true, ..self }
    }

    /// Declares that the seed matters.
    pub fn seeded(self) -> Self {
        Self { is_seeded: true, ..self }
    }

    /// Declares further parameters.
    pub fn with(mut self, parameters: impl IntoIterator<Item = Parameter>) -> Self {
        self.parameters.extend(parameters);
        self
    }
}

/// Why a solver does not take a problem.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Declined(pub String);

impl Declined {
    /// A refusal with this reason.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

/// All that a solver starts from. It may keep the problem, and copies what it needs of the rest.
#[derive(Clone, Copy)]
pub struct Setup<'p, 's> {
    /// What to minimise.
    pub problem: &'p dyn Problem,
    /// The checked parameters.
    pub parameters: &'s Parameters,
    /// The point to start from.
    pub start: &'s [f64],
    /// The only source of randomness.
    pub seed: u64,
}

impl<'p> Setup<'p, '_> {
    /// Declines a problem with an L1 penalty.
    pub fn require_smooth(&self) -> Result<(), Declined> {
        match self.problem.penalty().l1() {
            0.0 => Ok(()),
            _ => Err(Declined::new("it needs a smooth objective, and the L1 penalty is not")),
        }
    }

    /// The rows, or a refusal if they are not in this process.
    pub fn require_dataset(&self) -> Result<&'p Dataset<'p>, Declined> {
        self.problem.dataset().ok_or_else(|| Declined::new("it needs the rows in memory"))
    }

    /// A generator in the state that the seed gives.
    pub fn random(&self) -> Random {
        Random::seed_from_u64(self.seed)
    }
}

/// Makes solvers of one method, linked or loaded.
pub trait SolverFactory: Send + Sync {
    /// What the method says of itself.
    fn info(&self) -> SolverInfo;

    /// A solver at its starting point, or the reason why it does not take the problem.
    fn create<'p>(&self, setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined>;
}

/// A [`SolverFactory`] made of two functions, which is what a solver crate exports.
#[derive(Debug, Clone, Copy)]
pub struct Method {
    /// See [`SolverFactory::info`].
    pub info: fn() -> SolverInfo,
    /// See [`SolverFactory::create`].
    pub create: for<'p> fn(Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined>,
}

impl SolverFactory for Method {
    fn info(&self) -> SolverInfo {
        (self.info)()
    }

    fn create<'p>(&self, setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
        (self.create)(setup)
    }
}

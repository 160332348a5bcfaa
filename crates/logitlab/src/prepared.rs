//! A problem in the units that its solver sees, with the way back to the user's.

use logitlab_core::{
    Dataset, DatasetError, Declined, Driver, Layout, LocalProblem, Parameters, Penalty, Problem,
    Scaling, Setup, SolverFactory,
};

pub(crate) struct Prepared<'a> {
    pub(crate) problem: LocalProblem<'a>,
    /// The changes of units, in the order in which they were made.
    scalings: Vec<Scaling>,
    /// Whether even a solver that no change of units affects would lose digits on these columns.
    pub(crate) is_delicate: bool,
}

impl<'a> Prepared<'a> {
    /// The problem as given or, if `standardize`, with the penalty in units of each column's deviation.
    pub(crate) fn new(
        mut data: Dataset<'a>,
        penalty: Penalty,
        standardize: bool,
    ) -> Result<Self, DatasetError> {
        let mut scalings = Vec::new();
        if standardize && !penalty.is_zero() {
            scalings.push(Scaling::standardising(&data));
            data = scalings[0].apply(data)?;
        }
        let is_delicate = matches!(data.design().layout(), Layout::Grouped { .. })
            || Scaling::has_far_column(&data);
        Ok(Self { problem: LocalProblem::with_penalty(data, penalty), scalings, is_delicate })
    }

    /// The same data, in the same units, under another penalty.
    pub(crate) fn with_penalty(&self, penalty: Penalty) -> Prepared<'_> {
        let problem = LocalProblem::with_penalty(self.problem.data().borrowed(), penalty);
        Prepared { problem, scalings: self.scalings.clone(), is_delicate: self.is_delicate }
    }

    /// The same problem on columns of about unit size. It copies the matrix.
    pub(crate) fn conditioned(&self) -> Result<Prepared<'_>, DatasetError> {
        let (data, penalty) = (self.problem.data(), self.problem.penalty());
        let scaling = Scaling::conditioning(data, penalty);
        let penalty = scaling.penalty(data.design().layout(), penalty);
        let problem = LocalProblem::with_penalty(scaling.apply(data.borrowed())?, penalty);
        Ok(Prepared {
            problem,
            scalings: self.scalings.iter().cloned().chain([scaling]).collect(),
            is_delicate: false,
        })
    }

    /// Rewrites a point in the user's units.
    pub(crate) fn restore(&self, point: &mut [f64]) {
        let layout = self.problem.data().design().layout();
        self.scalings.iter().rev().for_each(|scaling| scaling.restore(layout, point));
    }

    /// A point given in the user's units, or zero.
    pub(crate) fn start(&self, given: Option<&[f64]>) -> Vec<f64> {
        let design = self.problem.data().design();
        let Some(mut point) = given.map(<[f64]>::to_vec) else {
            return vec![0.0; design.n_parameters()];
        };
        self.scalings.iter().for_each(|scaling| scaling.adopt(design.layout(), &mut point));
        point
    }
}

/// Starts a built-in solver with its default parameters.
pub(crate) fn drive<'p>(
    name: &str,
    problem: &'p dyn Problem,
    start: &[f64],
) -> Result<Driver<'p>, Declined> {
    let method = crate::solver(name).map_err(|unknown| Declined::new(unknown.to_string()))?;
    let parameters = Parameters::defaults(&method.info().parameters);
    Driver::start(method, Setup { problem, parameters: &parameters, start, seed: 0 })
}

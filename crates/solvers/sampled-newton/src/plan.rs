//! How many rows a Hessian is summed over, and what that costs, in the unit of
//! [`logitlab_core::Design::pass_cost`].

use logitlab_core::kernels::PairSums;
use logitlab_core::linalg::Cholesky;
use logitlab_core::{Dataset, Declined, Layout, Penalty, memory};

/// The fewest rows of a sampled Hessian. Each step then shrinks the gap about that many times.
const ROWS_PER_PARAMETER: f64 = 12.0;

/// The same for softmax, where a row brings several directions and costs far more.
const SOFTMAX_ROWS_PER_PARAMETER: f64 = 4.0;

/// The fewest events of a stage.
const EVENTS_PER_PARAMETER: f64 = 4.0;

/// Past the fewest rows, a Hessian gets as many as cost this share of a pass.
const HESSIAN_PASSES: f64 = 0.35;

/// Which part of the Hessian is factorised.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Structure {
    /// All of it.
    Whole,
    /// For softmax, the block of each class. The coupling between classes is left to L-BFGS.
    Blocks,
}

/// The sizes of the samples for one problem.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub(crate) structure: Structure,
    /// The fewest events that are worth a stage.
    pub(crate) least_stage: usize,
    n_events: usize,
    n_blocks: f64,
    /// The rows under which a sampled Hessian is too rough.
    least_rows: f64,
    /// Per event.
    pass_cost: f64,
    /// Per row of one block.
    row_cost: f64,
    factorisation_cost: f64,
    solve_cost: f64,
}

impl Plan {
    /// The plan for a structure, if it suits the model and fits in memory.
    pub fn new(data: &Dataset<'_>, structure: Structure) -> Result<Self, Declined> {
        let (design, n_events) = (data.design(), data.design().n_events());
        let (n_blocks, order, row_cost) = match (structure, design.layout()) {
            (Structure::Whole, _) => {
                memory::require_hessian(design.n_parameters())?;
                (1.0, design.n_parameters(), design.hessian_cost() / n_events as f64)
            }
            (Structure::Blocks, &Layout::Softmax { n_classes }) => {
                let order = design.n_parameters() / n_classes;
                memory::require_matrices(order, n_classes as f64 + 4.0)?;
                (
                    n_classes as f64,
                    order,
                    0.5 * PairSums::mean_row_cost(design.features(), order, 1),
                )
            }
            (Structure::Blocks, _) => {
                return Err(Declined::new("only a softmax Hessian has a block for each class"));
            }
        };
        let order = order as f64;
        let per_order = if design.layout().scores_per_row() == 1 {
            ROWS_PER_PARAMETER
        } else {
            SOFTMAX_ROWS_PER_PARAMETER
        };
        Ok(Self {
            structure,
            least_stage: (EVENTS_PER_PARAMETER * order * n_blocks.sqrt()).max(400.0) as usize,
            n_events,
            n_blocks,
            least_rows: (per_order * order).max(200.0),
            pass_cost: design.pass_cost() as f64 / n_events as f64,
            row_cost,
            factorisation_cost: n_blocks * Cholesky::cost(order as usize),
            solve_cost: 0.5 * n_blocks * order * order,
        })
    }

    /// The plan that should be faster. Without L2, only the whole Hessian gives a certificate.
    pub fn cheapest(data: &Dataset<'_>, penalty: &Penalty) -> Result<Self, Declined> {
        match (Self::new(data, Structure::Whole), Self::new(data, Structure::Blocks)) {
            (Ok(whole), Ok(blocks)) if penalty.l2() > 0.0 && blocks.cost() < whole.cost() => {
                Ok(blocks)
            }
            (Err(_), Ok(blocks)) => Ok(blocks),
            (whole, _) => whole,
        }
    }

    /// The rows of each block at a stage of `n_events`.
    pub(crate) fn n_rows(&self, n_events: usize) -> f64 {
        let affordable =
            HESSIAN_PASSES * n_events as f64 * self.pass_cost / (self.n_blocks * self.row_cost);
        affordable.max(self.least_rows).min(n_events as f64)
    }

    /// Doubles the rows of later Hessians.
    pub(crate) fn enlarge(&mut self, n_events: usize) {
        self.least_rows = 2.0 * self.n_rows(n_events);
    }

    pub(crate) fn metric_cost(&self, n_events: usize) -> f64 {
        self.n_blocks * self.n_rows(n_events) * self.row_cost + self.factorisation_cost
    }

    /// The expected cost of a fit.
    pub fn cost(&self) -> f64 {
        let (n_steps, n_metrics) = match self.structure {
            Structure::Whole => (10.0, 5.0),
            Structure::Blocks => (50.0, 5.0),
        };
        n_steps * (self.n_events as f64 * self.pass_cost + self.solve_cost)
            + n_metrics * self.metric_cost(self.n_events)
    }
}

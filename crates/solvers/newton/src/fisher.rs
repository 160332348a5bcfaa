//! Fisher scoring as iteratively reweighted least squares (Nelder and Wedderburn, 1972).
//!
//! Each choice of each event is a row `√(s·p)·(f − f̄)` with the working response `−√(s/p)·r`, and
//! each penalised weight a row `√l2` with the response `−√l2·w`. QR solves this without forming the
//! Hessian, whose condition number is the square of the rows'. The link is canonical, so expected and
//! observed information agree and the steps are Newton's.

use logitlab_core::kernels::parallel;
use logitlab_core::linalg::LeastSquares;
use logitlab_core::{
    CurvatureRows, Dataset, Descent, Guarantee, Method, SolverInfo, memory, normaliser,
};

use crate::{Direction, Newton};

/// Keeps the response finite on a row whose label the model thinks impossible.
const LEAST_VARIANCE: f64 = 1e-100;

pub(crate) const METHOD: Method = Method {
    info: || {
        SolverInfo::new(
            "fisher",
            Guarantee::Exact,
            "Fisher scoring: reweighted least squares, by QR",
        )
        .monotone()
    },
    create: |setup| {
        setup.require_smooth()?;
        let (data, order) = (setup.require_dataset()?, setup.start.len());
        let n_bytes = parallel::n_threads() as f64 * LeastSquares::n_bytes(order);
        memory::require(&format!("the least-squares matrix of {order} columns"), n_bytes)?;
        Ok(Newton::boxed(setup, Fisher { data }))
    },
};

struct Fisher<'p> {
    data: &'p Dataset<'p>,
}

impl Direction for Fisher<'_> {
    fn solve(&mut self, descent: &Descent<'_>, direction: &mut [f64]) {
        let (data, design, point) = (self.data, self.data.design(), &descent.current.point);
        let order = point.len();
        // Each further chunk adds a triangle of `order` rows to merge.
        let n_chunks =
            parallel::n_chunks_with_overhead(design.n_scores() * order * order / 4, order.pow(3));
        let parts = parallel::map(design.chunks(n_chunks.min(parallel::n_threads())), |events| {
            let (mut system, mut rows) = (LeastSquares::new(order), CurvatureRows::default());
            let mut residuals = Vec::new();
            for block in design.blocks(events) {
                residuals.resize(design.scores_of(block.clone()).len(), 0.0);
                design.scores(block.clone(), point, &mut residuals);
                normaliser::residuals(data, block.clone(), &mut residuals);
                for (event, residuals) in design.split(block, &mut residuals) {
                    let share = (data.weight(event) / data.total_weight()).sqrt();
                    rows.for_each(data, event, residuals, |support, row, variance, residual| {
                        let root = variance.max(LEAST_VARIANCE).sqrt();
                        let entries =
                            support.iter().zip(row).map(|(&at, x)| (at as usize, share * root * x));
                        system.add_row(entries, -share * residual / root);
                    });
                }
            }
            system.absorb();
            system
        });
        descent.problem().work().add_passes(1.0);
        let mut parts = parts.into_iter();
        let mut system = parts.next().unwrap_or_else(|| LeastSquares::new(order));
        parts.for_each(|part| system.merge(part));
        for (at, weight) in point.iter().enumerate() {
            let root = descent.problem().penalty().l2_at(at).sqrt();
            if root > 0.0 {
                system.add_row([(at, root)], -root * weight);
            }
        }
        direction.copy_from_slice(&system.solve());
    }
}

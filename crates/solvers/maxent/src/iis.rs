//! Improved iterative scaling. A pass sums each feature's expectation separately for each mass.
//!
//! Real-valued features can give every choice a mass of its own. Past `levels` distinct masses they
//! are rounded up to that many quantiles: still a bound, so `F` still falls to the same optimum.

use std::ops::Range;

use logitlab_core::kernels::parallel::{self, Accumulators};
use logitlab_core::{
    Dataset, Declined, Guarantee, Layout, Method, Parameter, Problem, Setup, Solver, SolverInfo,
    Step, memory, normaliser,
};

use crate::features::{self, Lifts};
use crate::update;

pub(crate) const METHOD: Method = Method {
    info: || {
        let levels =
            Parameter::count("levels", 32, "The most distinct feature sums; others are rounded up");
        SolverInfo::new("iis", Guarantee::Exact, "Improved iterative scaling")
            .monotone()
            .with([levels])
    },
    create,
};

struct Iis<'p> {
    problem: &'p dyn Problem,
    cells: Cells<'p>,
    point: Vec<f64>,
    expected: Vec<f64>,
    modelled: Vec<f64>,
    accumulators: Accumulators,
}

/// A *cell* holds one feature's expectation over the choices of one level of mass.
struct Cells<'p> {
    data: &'p Dataset<'p>,
    /// The mass of each level, rising.
    masses: Vec<f64>,
    /// The level of each choice, event after event.
    levels: Vec<u32>,
    /// For each parameter, its first cell and the levels that it has cells for.
    spans: Vec<(usize, Range<u32>)>,
}

fn create<'p>(setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
    setup.require_smooth()?;
    let data = setup.require_dataset()?;
    let design = data.design();
    let mut cells = Cells { data, masses: Vec::new(), levels: Vec::new(), spans: Vec::new() };
    let mut own_masses = vec![0.0; cells.choices_of(design.n_events() - 1).end];
    let expected = features::survey(data, |event, masses| {
        own_masses[cells.choices_of(event)].copy_from_slice(masses)
    });
    cells.masses = quantiles(&own_masses, setup.parameters.count("levels"));
    cells.levels = own_masses
        .iter()
        .map(|own| cells.masses.partition_point(|mass| mass < own) as u32)
        .collect();
    let n_cells = cells.lay_out();
    setup.problem.work().add_passes(2.0);
    memory::require(
        "the expectations by feature sum",
        8.0 * n_cells as f64 * parallel::n_threads() as f64,
    )?;
    let (problem, point, modelled) = (setup.problem, setup.start.to_vec(), vec![0.0; n_cells]);
    Ok(Box::new(Iis {
        problem,
        cells,
        point,
        expected,
        modelled,
        accumulators: Accumulators::default(),
    }))
}

/// The distinct values in rising order or, if there are more than `most`, that many upper quantiles.
fn quantiles(values: &[f64], most: usize) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    if sorted.chunk_by(|a, b| a == b).count() > most {
        sorted = (0..most)
            .map(|level| sorted[parallel::chunk(sorted.len(), most, level).end - 1])
            .collect();
    }
    sorted.dedup();
    sorted
}

impl Cells<'_> {
    fn choices_of(&self, event: usize) -> Range<usize> {
        match self.data.design().layout() {
            Layout::Logistic => 2 * event..2 * event + 2,
            _ => self.data.design().scores_of(event..event + 1),
        }
    }

    /// Gives each parameter cells from its lowest level to its highest, and returns their number.
    fn lay_out(&mut self) -> usize {
        let design = self.data.design();
        let (mut bounds, mut lifts) =
            (vec![(u32::MAX, 0); design.n_parameters()], Lifts::default());
        let mut include = |parameter: usize, level: u32| {
            bounds[parameter] =
                (bounds[parameter].0.min(level), bounds[parameter].1.max(level + 1));
        };
        for event in (0..design.n_events()).filter(|&event| self.data.weight(event) > 0.0) {
            let levels = &self.levels[self.choices_of(event)];
            design.for_each_entry(event, |choice, parameter, _| include(parameter, levels[choice]));
            let ends = [levels.iter().min(), levels.iter().max()];
            for &(parameter, _) in lifts.of(design, event) {
                ends.iter().flatten().for_each(|&&level| include(parameter, level));
            }
        }
        let mut n_cells = 0;
        for (low, high) in bounds {
            let levels = low.min(high)..high;
            self.spans.push((n_cells, levels.clone()));
            n_cells += levels.len();
        }
        n_cells
    }

    #[inline(always)]
    fn cell(&self, parameter: usize, level: u32) -> usize {
        let (first, levels) = &self.spans[parameter];
        first + (level - levels.start) as usize
    }

    /// Adds the share of some events in `E_model` at `point`.
    fn add_expectations(&self, events: Range<usize>, point: &[f64], cells: &mut [f64]) {
        let (data, design) = (self.data, self.data.design());
        let (mut residuals, mut lifts) = (Vec::new(), Lifts::default());
        let (mut shares, mut by_level) = (Vec::new(), Vec::<(u32, f64)>::new());
        for block in design.blocks(events) {
            residuals.resize(design.scores_of(block.clone()).len(), 0.0);
            design.scores(block.clone(), point, &mut residuals);
            normaliser::residuals(data, block.clone(), &mut residuals);
            for (event, residuals) in
                design.split(block, &mut residuals).filter(|own| data.weight(own.0) > 0.0)
            {
                let (levels, share) = (
                    &self.levels[self.choices_of(event)],
                    data.weight(event) / data.total_weight(),
                );
                shares.clear();
                shares.extend(residuals.iter().map(|residual| share * residual));
                shares.resize(levels.len(), -shares[0]);
                shares[features::observed(data, event)] += share;
                design.for_each_entry(event, |choice, parameter, value| {
                    cells[self.cell(parameter, levels[choice])] += shares[choice] * value;
                });
                let lifts = lifts.of(design, event);
                if lifts.is_empty() {
                    continue;
                }
                by_level.clear();
                for (&level, &share) in levels.iter().zip(&shares) {
                    match by_level.iter_mut().find(|entry| entry.0 == level) {
                        Some(entry) => entry.1 += share,
                        None => by_level.push((level, share)),
                    }
                }
                for &(parameter, lift) in lifts {
                    by_level.iter().for_each(|&(level, share)| {
                        cells[self.cell(parameter, level)] += share * lift
                    });
                }
            }
        }
    }
}

impl Solver for Iis<'_> {
    fn step(&mut self) -> Step {
        let (cells, design) = (&self.cells, self.cells.data.design());
        let n_chunks =
            parallel::n_chunks_with_overhead(2 * design.pass_cost(), self.modelled.len() / 2);
        self.accumulators.sum(
            design.chunks(n_chunks).into_iter(),
            &mut self.modelled,
            |events, sums| {
                cells.add_expectations(events, &self.point, sums);
            },
        );
        self.problem.work().add_passes(1.0);
        let terms = |parameter: usize| {
            let (first, levels) = &cells.spans[parameter];
            (
                &self.modelled[*first..][..levels.len()],
                &cells.masses[levels.start as usize..levels.end as usize],
            )
        };
        update::scale(
            &mut self.point,
            &self.expected,
            self.problem.penalty(),
            self.modelled.len(),
            terms,
        )
    }

    fn point(&mut self) -> &[f64] {
        &self.point
    }
}

//! A plugin's method as a [`SolverFactory`], and its solver as a [`Solver`].

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use logitlab_core::certificate::Certificate;
use logitlab_core::{Declined, Evidence, Setup, Solver, SolverFactory, SolverInfo, Step};

use super::offer::Offer;
use crate::abi;
use crate::boundary::{array, lock};
use crate::declaration::Writer;

type Ask = unsafe extern "C" fn(*mut c_void, *mut abi::Evidence) -> u32;

/// The functions of a checked [`abi::Plugin`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Functions {
    pub(super) create: unsafe extern "C" fn(*const abi::Setup, *mut *mut c_void) -> u32,
    pub(super) step: unsafe extern "C" fn(*mut c_void) -> u32,
    pub(super) point: unsafe extern "C" fn(*mut c_void) -> *const f64,
    pub(super) destroy: unsafe extern "C" fn(*mut c_void),
    pub(super) evidence: Option<Ask>,
    pub(super) certificate: Option<Ask>,
    pub(super) figures: Option<unsafe extern "C" fn(*mut c_void) -> u32>,
}

/// One method of a loaded plugin. Where the plugin fails, its solver panics with the reason.
#[derive(Debug, Clone)]
pub struct LoadedMethod {
    pub(super) info: SolverInfo,
    pub(super) index: usize,
    pub(super) functions: Functions,
}

impl SolverFactory for LoadedMethod {
    fn info(&self) -> SolverInfo {
        self.info.clone()
    }

    fn create<'p>(&self, setup: Setup<'p, '_>) -> Result<Box<dyn Solver + 'p>, Declined> {
        // An `Rc`, since moving a `Box` would void the plugin's pointer.
        let offer = Rc::new(Offer::new(setup.problem));
        assert_eq!(setup.start.len(), offer.n_parameters, "values in the starting point");
        let mut writer = Writer::default();
        let value = |name: &str| setup.parameters.values().find(|entry| entry.0 == name);
        let parameters: Vec<_> = (self.info.parameters.iter())
            .map(|declared| writer.value(value(&declared.name).map(|entry| entry.1)))
            .collect();
        let setup = abi::Setup {
            size: size_of::<abi::Setup>(),
            method: self.index,
            problem: offer.table(),
            parameters: parameters.as_ptr(),
            start: setup.start.as_ptr(),
            seed: setup.seed,
        };
        let mut state = null_mut();
        // SAFETY: the set-up is as the ABI describes, and the offer outlives the solver.
        let status = unsafe { (self.functions.create)(&setup, &mut state) };
        // Made before the check, so that a panic there destroys it.
        let solver = (status == abi::OK).then(|| LoadedSolver {
            state,
            functions: self.functions,
            offer: offer.clone(),
        });
        check(&offer, "create", status, &[abi::OK, abi::DECLINED]);
        match solver {
            Some(solver) => Ok(Box::new(solver)),
            None => Err(Declined(reason(&offer))),
        }
    }
}

fn reason(offer: &Offer<'_>) -> String {
    lock(&offer.reason).take().unwrap_or_else(|| "the plugin gave no reason".into())
}

/// Raises the panic of an operation during `call`, or else the plugin's own failure.
fn check(offer: &Offer<'_>, call: &str, status: u32, allowed: &[u32]) {
    offer.panic.resume();
    assert!(status != abi::FAILED, "the plugin failed in `{call}`: {}", reason(offer));
    assert!(allowed.contains(&status), "the plugin's `{call}` returned the status {status}");
}

struct LoadedSolver<'p> {
    state: *mut c_void,
    functions: Functions,
    offer: Rc<Offer<'p>>,
}

impl LoadedSolver<'_> {
    fn ask(&self, call: &str, function: Option<Ask>) -> Evidence<'_> {
        let Some(function) = function else { return Evidence::None };
        let (value, excess) = (f64::NAN, f64::NAN);
        let mut out = abi::Evidence { kind: abi::EVIDENCE_NONE, value, excess, gradient: null() };
        // SAFETY: `create` made this state.
        check(&self.offer, call, unsafe { function(self.state, &mut out) }, &[abi::OK]);
        let abi::Evidence { kind, value, excess, gradient } = out;
        match kind {
            abi::EVIDENCE_NONE => Evidence::None,
            abi::EVIDENCE_ESTIMATE => Evidence::Estimate(excess),
            abi::EVIDENCE_GRADIENT => {
                // SAFETY: it stays as it is until a call that needs `&mut self`.
                let gradient = unsafe { array(gradient, self.offer.n_parameters) };
                Evidence::Gradient { value, gradient }
            }
            abi::EVIDENCE_CERTIFIED => {
                Evidence::Certified(Certificate { objective: value, excess })
            }
            kind => panic!("the plugin gave evidence of the unknown kind {kind}"),
        }
    }
}

impl Solver for LoadedSolver<'_> {
    fn step(&mut self) -> Step {
        // SAFETY: `create` made this state.
        let status = unsafe { (self.functions.step)(self.state) };
        check(&self.offer, "step", status, &[abi::OK, abi::STALLED]);
        if status == abi::OK { Step::Moved } else { Step::Stalled }
    }

    fn point(&mut self) -> &[f64] {
        // SAFETY: `create` made this state.
        let point = unsafe { (self.functions.point)(self.state) };
        let status = if point.is_null() { abi::FAILED } else { abi::OK };
        check(&self.offer, "point", status, &[abi::OK]);
        // SAFETY: the point stays as it is until the next call, which this borrow prevents.
        unsafe { array(point, self.offer.n_parameters) }
    }

    fn evidence(&self) -> Evidence<'_> {
        self.ask("evidence", self.functions.evidence)
    }

    fn certificate(&mut self) -> Option<Certificate> {
        match self.ask("certificate", self.functions.certificate) {
            Evidence::Certified(certificate) => Some(certificate),
            _ => None,
        }
    }

    fn figures(&self) -> Vec<(&str, f64)> {
        let Some(figures) = self.functions.figures else { return Vec::new() };
        lock(&self.offer.figures).clear();
        // SAFETY: `create` made this state.
        check(&self.offer, "figures", unsafe { figures(self.state) }, &[abi::OK]);
        std::mem::take(&mut lock(&self.offer.figures))
    }
}

impl Drop for LoadedSolver<'_> {
    fn drop(&mut self) {
        // SAFETY: `create` made this state, and this is its last use.
        unsafe { (self.functions.destroy)(self.state) }
    }
}

//! The side of a plugin written in Rust: the table behind [`crate::export!`].
//!
//! Every `unsafe` here rests on the host keeping to the ABI.

mod problem;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null;
use std::rc::Rc;
use std::sync::OnceLock;

use logitlab_core::kernels::parallel;
use logitlab_core::{Evidence, Method, Parameters, Setup, Solver, SolverInfo, Step};

use self::problem::{HostProblem, HostThreads};
use crate::abi;
use crate::boundary::{array, c_text, panic_message};
use crate::declaration::{Writer, read_value};

/// Makes this library a plugin that holds the given methods.
///
/// The argument is anything that iterates over `Method`s or references to them. The macro defines
/// the one entry symbol, so it belongs once in the crate whose `crate-type` is `cdylib`. Crates
/// that are linked into logitlab do not call it, and so cannot clash.
///
/// ```
/// use logitlab_core::{Declined, Guarantee, Method, SolverInfo};
///
/// const METHODS: &[Method] = &[Method {
///     info: || SolverInfo::new("shy", Guarantee::Exact, "Declines every problem"),
///     create: |_| Err(Declined::new("it would rather not")),
/// }];
///
/// logitlab_plugin::export!(METHODS);
/// ```
#[macro_export]
macro_rules! export {
    ($methods:expr) => {
        /// The entry symbol of a logitlab plugin.
        #[unsafe(no_mangle)]
        pub extern "C" fn logitlab_plugin() -> *const $crate::abi::Plugin {
            $crate::guest::table(|| $methods)
        }
    };
}

struct Exported {
    table: abi::Plugin,
    methods: Vec<(Method, SolverInfo)>,
    /// What the table points to.
    _owners: (Vec<abi::Method>, Writer),
}

// SAFETY: the pointers lead into `_owners`, which nothing changes.
unsafe impl Send for Exported {}
// SAFETY: as above.
unsafe impl Sync for Exported {}

static EXPORTED: OnceLock<Exported> = OnceLock::new();

/// The table of this library, or null if a method panics while it describes itself.
pub fn table<M>(methods: impl FnOnce() -> M) -> *const abi::Plugin
where
    M: IntoIterator<Item: std::borrow::Borrow<Method>>,
{
    let export = || {
        let methods = methods().into_iter().map(|method| *std::borrow::Borrow::borrow(&method));
        let methods: Vec<_> = methods.map(|method: Method| (method, (method.info)())).collect();
        let mut writer = Writer::default();
        let declared: Vec<_> = methods.iter().map(|(_, info)| writer.method(info)).collect();
        let table = abi::Plugin {
            abi_version: abi::ABI_VERSION,
            size: size_of::<abi::Plugin>() as u32,
            methods: declared.as_ptr(),
            n_methods: declared.len(),
            create: Some(create),
            step: Some(step),
            point: Some(point),
            destroy: Some(destroy),
            evidence: Some(evidence),
            figures: Some(figures),
            certificate: Some(certificate),
        };
        Exported { table, methods, _owners: (declared, writer) }
    };
    let exported = catch_unwind(AssertUnwindSafe(|| EXPORTED.get_or_init(export)));
    exported.map_or(null(), |exported| &exported.table)
}

/// The solver borrows the problem, and is dropped first.
struct State {
    solver: Box<dyn Solver>,
    problem: Rc<HostProblem>,
}

/// # Safety
/// `host` is the problem of the call in progress.
unsafe fn explain(host: *const abi::Problem, reason: &str) {
    // SAFETY: the caller's promise.
    unsafe { ((*host).explain)(host, c_text(reason).as_ptr()) }
}

/// Runs `action`. If it panics, tells the host why and gives `None`.
///
/// # Safety
/// As for [`explain`].
unsafe fn guard<T>(host: *const abi::Problem, action: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the caller's promise.
    let report = |payload: Box<_>| unsafe { explain(host, panic_message(&*payload)) };
    catch_unwind(AssertUnwindSafe(action)).map_err(report).ok()
}

/// As [`guard`], on a solver.
///
/// # Safety
/// `state` came from [`create`], and no other call on it is in progress.
unsafe fn with_state<T>(state: *mut c_void, action: impl FnOnce(&mut State) -> T) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let state = &mut *state.cast::<State>();
        guard(state.problem.host, || action(state))
    }
}

/// # Safety
/// `values` holds a value for each parameter of `info`.
unsafe fn read_parameters(info: &SolverInfo, values: *const abi::Value) -> Parameters {
    // SAFETY: the caller's promise.
    let values = unsafe { array(values, info.parameters.len()) };
    let setting = |(declared, value): (&logitlab_core::Parameter, _)| {
        // SAFETY: the host wrote the value.
        let value = unsafe { read_value(value) }.unwrap_or_else(|cause| panic!("{cause}"));
        (value != declared.default).then_some((declared.name.clone(), value?))
    };
    let settings: Vec<_> = info.parameters.iter().zip(values).filter_map(setting).collect();
    Parameters::check(&info.parameters, &settings).unwrap_or_else(|error| panic!("{error}"))
}

unsafe extern "C" fn create(setup: *const abi::Setup, out: *mut *mut c_void) -> u32 {
    // SAFETY: the host keeps to the ABI. The solver's borrow of the problem is made `'static`, but
    // it stays in a `State`, which drops it before the problem.
    let status = unsafe {
        let setup = &*setup;
        guard(setup.problem, || {
            let exported = EXPORTED.get().expect("the host found this function in the table");
            let (method, info) = &exported.methods[setup.method];
            let problem = Rc::new(HostProblem::new(setup.problem));
            parallel::lend(Box::new(HostThreads::new(&*setup.problem)));
            let made = (method.create)(Setup {
                problem: &*Rc::as_ptr(&problem),
                parameters: &read_parameters(info, setup.parameters),
                start: array(setup.start, problem.n_parameters()),
                seed: setup.seed,
            });
            match made {
                Ok(solver) => {
                    out.write(Box::into_raw(Box::new(State { solver, problem })).cast());
                    abi::OK
                }
                Err(declined) => {
                    explain(setup.problem, &declined.0);
                    abi::DECLINED
                }
            }
        })
    };
    status.unwrap_or(abi::FAILED)
}

unsafe extern "C" fn step(state: *mut c_void) -> u32 {
    // SAFETY: the host keeps to the ABI.
    match unsafe { with_state(state, |state| state.solver.step()) } {
        Some(Step::Moved) => abi::OK,
        Some(Step::Stalled) => abi::STALLED,
        None => abi::FAILED,
    }
}

unsafe extern "C" fn point(state: *mut c_void) -> *const f64 {
    let ask = |state: &mut State| state.problem.checked("the point", state.solver.point());
    // SAFETY: the host keeps to the ABI.
    unsafe { with_state(state, ask) }.unwrap_or(null())
}

/// # Safety
/// As for [`with_state`], and `out` is room for the answer.
unsafe fn answer(
    state: *mut c_void,
    out: *mut abi::Evidence,
    question: fn(&mut dyn Solver) -> Evidence<'_>,
) -> u32 {
    let ask = |state: &mut State| {
        let (kind, value, excess, gradient) = match question(&mut *state.solver) {
            Evidence::None => (abi::EVIDENCE_NONE, 0.0, 0.0, null()),
            Evidence::Estimate(excess) => (abi::EVIDENCE_ESTIMATE, 0.0, excess, null()),
            Evidence::Gradient { value, gradient } => {
                let gradient = state.problem.checked("the evidence's gradient", gradient);
                (abi::EVIDENCE_GRADIENT, value, 0.0, gradient)
            }
            Evidence::Certified(bound) => {
                (abi::EVIDENCE_CERTIFIED, bound.objective, bound.excess, null())
            }
        };
        // SAFETY: the host passes room for the evidence.
        unsafe { out.write(abi::Evidence { kind, value, excess, gradient }) };
    };
    // SAFETY: the host keeps to the ABI.
    unsafe { with_state(state, ask) }.map_or(abi::FAILED, |()| abi::OK)
}

unsafe extern "C" fn evidence(state: *mut c_void, out: *mut abi::Evidence) -> u32 {
    // SAFETY: the host keeps to the ABI.
    unsafe { answer(state, out, |solver| solver.evidence()) }
}

unsafe extern "C" fn certificate(state: *mut c_void, out: *mut abi::Evidence) -> u32 {
    // SAFETY: the host keeps to the ABI.
    unsafe {
        answer(state, out, |solver| {
            solver.certificate().map_or(Evidence::None, Evidence::Certified)
        })
    }
}

unsafe extern "C" fn figures(state: *mut c_void) -> u32 {
    let ask = |state: &mut State| {
        let host = state.problem.host;
        for (name, value) in state.solver.figures() {
            // SAFETY: the problem lasts until `destroy` returns.
            unsafe { ((*host).add_figure)(host, c_text(name).as_ptr(), value) };
        }
    };
    // SAFETY: the host keeps to the ABI.
    unsafe { with_state(state, ask) }.map_or(abi::FAILED, |()| abi::OK)
}

unsafe extern "C" fn destroy(state: *mut c_void) {
    // SAFETY: `create` made this box, and the host destroys it once.
    unsafe {
        let state = Box::from_raw(state.cast::<State>());
        guard(state.problem.host, || drop(state));
    }
}

//! A [`Problem`] as a plugin sees it. Every `unsafe` here rests on the plugin keeping to the ABI:
//! it passes back the pointers that it was given, and arrays of the stated lengths.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance};
use std::rc::Rc;
use std::sync::{Mutex, OnceLock};

use logitlab_core::kernels::{Matrix, parallel};
use logitlab_core::{Curvature, Events, Problem};

use crate::boundary::{HeldPanic, array, array_mut, lock, optional, pointer, read_text};
use crate::{abi, view};

/// The table comes first, so that a pointer to it is a pointer to the whole.
#[repr(C)]
pub(super) struct Offer<'p> {
    table: abi::Problem,
    problem: &'p dyn Problem,
    pub(super) n_parameters: usize,
    data: Option<Rc<abi::Data>>,
    columns: OnceLock<(Matrix<'static>, abi::Matrix)>,
    pub(super) panic: HeldPanic,
    pub(super) reason: Mutex<Option<String>>,
    pub(super) figures: Mutex<Vec<(&'static str, f64)>>,
}

impl<'p> Offer<'p> {
    pub(super) fn new(problem: &'p dyn Problem) -> Self {
        let (shape, penalty) = (problem.shape(), problem.penalty());
        let data = problem.dataset().map(|data| Rc::new(view::of_dataset(data)));
        let table = abi::Problem {
            size: size_of::<abi::Problem>(),
            model: view::model_code(shape.model),
            n_events: shape.n_events,
            n_weights: shape.n_weights,
            n_intercepts: shape.n_intercepts,
            total_weight: shape.total_weight,
            l2: penalty.l2(),
            l1: penalty.l1(),
            units: pointer(penalty.units()),
            data: data.as_ref().map_or(null(), Rc::as_ptr),
            work: std::ptr::from_ref(problem.work()).cast(),
            evaluate,
            expand,
            product,
            diagonal,
            matrix,
            intercept_matrix,
            matrix_cost,
            release,
            shrink,
            columns,
            add_passes,
            add_evaluation,
            n_threads,
            run,
            explain,
            add_figure,
            has_failed,
            mean_odds,
        };
        let (columns, panic, reason, figures) = Default::default();
        let n_parameters = shape.n_parameters();
        Self { table, problem, n_parameters, data, columns, panic, reason, figures }
    }

    /// The pointer for the plugin, good while `self` stays where it is.
    pub(super) fn table(&self) -> *const abi::Problem {
        std::ptr::from_ref(self).cast()
    }
}

/// What an [`abi::Curvature`] is.
struct Handle<'p> {
    offer: &'p Offer<'p>,
    curvature: Box<dyn Curvature + 'p>,
}

/// Runs an operation, and gives `None` if it panics.
///
/// # Safety
/// `problem` came from [`Offer::table`].
unsafe fn serve<'p, T>(
    problem: *const abi::Problem,
    operation: impl FnOnce(&'p Offer<'p>) -> T,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let offer = unsafe { &*problem.cast::<Offer<'p>>() };
    offer.panic.catch(|| operation(offer))
}

/// As [`serve`]. The null that a failed [`expand`] gives is ignored.
///
/// # Safety
/// `curvature` came from [`expand`].
unsafe fn serve_curvature<T>(
    curvature: *const abi::Curvature,
    operation: impl FnOnce(&dyn Curvature, &Offer<'_>) -> T,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let handle = unsafe { curvature.cast::<Handle<'_>>().as_ref() }?;
    handle.offer.panic.catch(|| operation(&*handle.curvature, handle.offer))
}

unsafe extern "C" fn evaluate(
    problem: *const abi::Problem,
    point: *const f64,
    events: *const u32,
    n_events: usize,
    gradient: *mut f64,
) -> f64 {
    // SAFETY: the plugin keeps to the ABI.
    let value = unsafe {
        serve(problem, |offer| {
            let events = optional(events, n_events).map_or(Events::All, Events::Listed);
            let gradient = (!gradient.is_null()).then(|| array_mut(gradient, offer.n_parameters));
            offer.problem.evaluate(array(point, offer.n_parameters), events, gradient)
        })
    };
    value.unwrap_or(f64::NAN)
}

unsafe extern "C" fn expand(
    problem: *const abi::Problem,
    point: *const f64,
    gradient: *mut f64,
    out: *mut *mut abi::Curvature,
) -> f64 {
    // SAFETY: the plugin keeps to the ABI.
    let value = unsafe {
        serve(problem, |offer| {
            let (out, length) = (&mut array_mut(out, 1)[0], offer.n_parameters);
            *out = null_mut();
            let (value, curvature) =
                offer.problem.expand(array(point, length), array_mut(gradient, length));
            *out = Box::into_raw(Box::new(Handle { offer, curvature })).cast();
            value
        })
    };
    value.unwrap_or(f64::NAN)
}

unsafe extern "C" fn product(
    curvature: *const abi::Curvature,
    direction: *const f64,
    out: *mut f64,
) -> f64 {
    // SAFETY: the plugin keeps to the ABI.
    let least = unsafe {
        serve_curvature(curvature, |curvature, offer| {
            let length = offer.n_parameters;
            curvature.product(array(direction, length), array_mut(out, length))
        })
    };
    least.unwrap_or(f64::NAN)
}

unsafe extern "C" fn diagonal(curvature: *const abi::Curvature, out: *mut f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe {
        serve_curvature(curvature, |curvature, offer| {
            curvature.diagonal(array_mut(out, offer.n_parameters));
        });
    }
}

unsafe extern "C" fn matrix(curvature: *const abi::Curvature, out: *mut f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe {
        serve_curvature(curvature, |curvature, offer| {
            curvature.matrix(array_mut(out, offer.n_parameters.pow(2)));
        });
    }
}

unsafe extern "C" fn intercept_matrix(curvature: *const abi::Curvature, out: *mut f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe {
        serve_curvature(curvature, |curvature, offer| {
            curvature.intercept_matrix(array_mut(out, offer.table.n_intercepts.pow(2)));
        });
    }
}

unsafe extern "C" fn matrix_cost(curvature: *const abi::Curvature) -> f64 {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve_curvature(curvature, |curvature, _| curvature.matrix_cost()) }
        .unwrap_or(f64::NAN)
}

unsafe extern "C" fn mean_odds(curvature: *const abi::Curvature) -> f64 {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve_curvature(curvature, |curvature, _| curvature.mean_odds()) }.unwrap_or(f64::NAN)
}

unsafe extern "C" fn release(curvature: *mut abi::Curvature) {
    if !curvature.is_null() {
        // SAFETY: `expand` made this box, and the plugin releases it once.
        let handle = unsafe { Box::from_raw(curvature.cast::<Handle<'_>>()) };
        handle.offer.panic.catch(|| drop(handle.curvature));
    }
}

unsafe extern "C" fn shrink(problem: *const abi::Problem, step: f64, point: *mut f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe {
        serve(problem, |offer| {
            offer.problem.penalty().shrink(step, array_mut(point, offer.n_parameters));
        });
    }
}

unsafe extern "C" fn columns(problem: *const abi::Problem) -> *const abi::Matrix {
    let transpose = |offer: &Offer<'_>| {
        let data = offer.problem.dataset()?;
        let (_, view) = offer.columns.get_or_init(|| {
            offer.problem.work().add_passes(1.0);
            let columns = data.design().features().transposed();
            let view = view::of_matrix(&columns);
            (columns, view)
        });
        Some(std::ptr::from_ref(view))
    };
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve(problem, transpose) }.flatten().unwrap_or(null())
}

unsafe extern "C" fn add_passes(problem: *const abi::Problem, passes: f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve(problem, |offer| offer.problem.work().add_passes(passes)) };
}

unsafe extern "C" fn add_evaluation(problem: *const abi::Problem) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve(problem, |offer| offer.problem.work().add_evaluation()) };
}

extern "C" fn n_threads() -> usize {
    parallel::n_threads()
}

/// No panic can start here: the tasks are foreign code.
unsafe extern "C" fn run(n_tasks: usize, task: abi::Task, context: *const c_void) {
    let context = context.expose_provenance();
    // SAFETY: the plugin offered this task and its context for use on any thread.
    parallel::run(n_tasks, &|index| unsafe { task(with_exposed_provenance(context), index) });
}

unsafe extern "C" fn explain(problem: *const abi::Problem, reason: *const c_char) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve(problem, |offer| *lock(&offer.reason) = read_text(reason)) };
}

unsafe extern "C" fn add_figure(problem: *const abi::Problem, name: *const c_char, value: f64) {
    // SAFETY: the plugin keeps to the ABI.
    unsafe {
        serve(problem, |offer| {
            let name = read_text(name).expect("a figure needs a name");
            lock(&offer.figures).push((intern(name), value));
        });
    }
}

unsafe extern "C" fn has_failed(problem: *const abi::Problem) -> bool {
    // SAFETY: the plugin keeps to the ABI.
    unsafe { serve(problem, |offer| offer.panic.is_held()) }.unwrap_or(true)
}

/// One lasting copy of each figure's name, since `Solver::figures` lends them out.
fn intern(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = lock(&NAMES);
    names.get(name.as_str()).copied().unwrap_or_else(|| {
        let name = &*name.leak();
        names.insert(name);
        name
    })
}

//! The host's problem and threads, behind the traits that a linked solver uses.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use logitlab_core::kernels::parallel::Executor;
use logitlab_core::{Curvature, Dataset, Events, Penalty, Problem, Shape, Work};

use crate::boundary::{HeldPanic, optional};
use crate::{abi, view};

pub(super) struct HostProblem {
    pub(super) host: *const abi::Problem,
    shape: Shape,
    penalty: Penalty,
    data: Option<Dataset<'static>>,
}

// SAFETY: the host's operations may be called from any thread.
unsafe impl Sync for HostProblem {}

impl HostProblem {
    /// # Safety
    /// `host` is the problem that `create` was given, and the result is dropped by `destroy`.
    pub(super) unsafe fn new(host: *const abi::Problem) -> Self {
        // SAFETY: the size comes first, and is read before the rest is touched.
        let size = unsafe { (*host).size };
        assert!(size >= size_of::<abi::Problem>(), "the plugin needs a newer logitlab");
        // SAFETY: the caller's promise.
        unsafe {
            let table = &*host;
            let shape = view::read_shape(table);
            let mut penalty = Penalty::new(table.l2, table.l1, shape.n_weights)
                .expect("the host has checked the penalty");
            if let Some(units) = optional(table.units, shape.n_weights) {
                penalty = penalty.with_units(units.to_vec());
            }
            let data = table.data.as_ref().map(|data| view::read_dataset(data, shape));
            Self { host, shape, penalty, data }
        }
    }

    fn table(&self) -> &abi::Problem {
        // SAFETY: the table outlives `self`.
        unsafe { &*self.host }
    }

    pub(super) fn n_parameters(&self) -> usize {
        self.shape.n_parameters()
    }

    /// The start of an array that the host will take to be as long as a point.
    pub(super) fn checked(&self, what: &str, values: &[f64]) -> *const f64 {
        check_length(what, values.len(), self.n_parameters());
        values.as_ptr()
    }

    /// Passes on the result of an operation, or unwinds if it failed. The host has the message.
    fn finished<T>(&self, result: T) -> T {
        // SAFETY: this is the host's own pointer.
        if unsafe { (self.table().has_failed)(self.host) } {
            std::panic::resume_unwind(Box::new("an operation of the host failed"));
        }
        result
    }
}

fn check_length(what: &str, found: usize, expected: usize) {
    assert!(found == expected, "{what} has {found} values, not {expected}");
}

fn output(values: &mut [f64], expected: usize) -> *mut f64 {
    check_length("the output", values.len(), expected);
    values.as_mut_ptr()
}

impl Problem for HostProblem {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn penalty(&self) -> &Penalty {
        &self.penalty
    }

    fn work(&self) -> &Work {
        // The layout of `Work` is part of the ABI: a change needs a new version.
        const _: () = assert!(size_of::<Work>() == 16);
        // SAFETY: the host's counter is a `Work`, which is `repr(C)`, and it outlives `self`.
        unsafe { &*self.table().work.cast() }
    }

    fn evaluate(&self, point: &[f64], events: Events<'_>, gradient: Option<&mut [f64]>) -> f64 {
        let point = self.checked("the point", point);
        let gradient = gradient.map_or(null_mut(), |values| output(values, self.n_parameters()));
        let (events, length) = match events {
            Events::All => (null(), 0),
            Events::Listed(list) => (list.as_ptr(), list.len()),
        };
        // SAFETY: the arrays have the lengths that the host expects.
        self.finished(unsafe {
            (self.table().evaluate)(self.host, point, events, length, gradient)
        })
    }

    fn expand(&self, point: &[f64], gradient: &mut [f64]) -> (f64, Box<dyn Curvature + '_>) {
        let point = self.checked("the point", point);
        let (gradient, mut handle) = (output(gradient, self.n_parameters()), null_mut());
        // SAFETY: the arrays have the lengths that the host expects.
        let value = unsafe { (self.table().expand)(self.host, point, gradient, &mut handle) };
        self.finished((value, Box::new(HostCurvature { problem: self, handle })))
    }

    fn dataset(&self) -> Option<&Dataset<'_>> {
        self.data.as_ref()
    }
}

struct HostCurvature<'p> {
    problem: &'p HostProblem,
    handle: *mut abi::Curvature,
}

impl HostCurvature<'_> {
    /// Calls an operation that writes `length` values.
    fn write(
        &self,
        operation: unsafe extern "C" fn(*const abi::Curvature, *mut f64),
        out: &mut [f64],
        length: usize,
    ) {
        // SAFETY: the handle is live, and `out` has the length that the operation writes.
        unsafe { operation(self.handle, output(out, length)) };
        self.problem.finished(());
    }
}

impl Curvature for HostCurvature<'_> {
    fn product(&self, direction: &[f64], out: &mut [f64]) -> f64 {
        let problem = self.problem;
        let direction = problem.checked("the direction", direction);
        let out = output(out, problem.n_parameters());
        // SAFETY: the handle is live, and the arrays have the lengths that the host expects.
        problem.finished(unsafe { (problem.table().product)(self.handle, direction, out) })
    }

    fn diagonal(&self, out: &mut [f64]) {
        self.write(self.problem.table().diagonal, out, self.problem.n_parameters());
    }

    fn matrix(&self, out: &mut [f64]) {
        self.write(self.problem.table().matrix, out, self.problem.n_parameters().pow(2));
    }

    fn intercept_matrix(&self, out: &mut [f64]) {
        let length = self.problem.shape.n_intercepts.pow(2);
        self.write(self.problem.table().intercept_matrix, out, length);
    }

    fn mean_odds(&self) -> f64 {
        // SAFETY: the handle is live.
        self.problem.finished(unsafe { (self.problem.table().mean_odds)(self.handle) })
    }

    fn matrix_cost(&self) -> f64 {
        // SAFETY: the handle is live.
        self.problem.finished(unsafe { (self.problem.table().matrix_cost)(self.handle) })
    }
}

impl Drop for HostCurvature<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live or null, and this is its last use.
        unsafe { (self.problem.table().release)(self.handle) }
    }
}

/// The host's thread pool. Its functions belong to no problem, and last as long as the process.
pub(super) struct HostThreads {
    n_threads: unsafe extern "C" fn() -> usize,
    run: unsafe extern "C" fn(usize, abi::Task, *const c_void),
}

impl HostThreads {
    pub(super) fn new(host: &abi::Problem) -> Self {
        Self { n_threads: host.n_threads, run: host.run }
    }
}

impl Executor for HostThreads {
    fn n_threads(&self) -> usize {
        // SAFETY: it takes no argument.
        unsafe { (self.n_threads)() }
    }

    fn run(&self, n_tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        type Job<'a> = (&'a (dyn Fn(usize) + Sync), HeldPanic);
        unsafe extern "C" fn run_one(job: *const c_void, index: usize) {
            // SAFETY: this is the job below, which lasts until all tasks have ended.
            let (task, panic) = unsafe { &*job.cast::<Job<'_>>() };
            panic.catch(|| task(index));
        }
        let job: Job<'_> = (task, HeldPanic::default());
        // SAFETY: the job is `Sync`, and the host waits for its tasks.
        unsafe { (self.run)(n_tasks, run_one, std::ptr::from_ref(&job).cast()) };
        job.1.resume();
    }
}

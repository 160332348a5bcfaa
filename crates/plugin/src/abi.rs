//! The C ABI. `include/logitlab.h` is generated from this file by `cargo xtask header`.
//!
//! Texts are UTF-8 and end in a zero byte. No memory changes owner. A *point* is `n_weights`
//! weights and then `n_intercepts` intercepts.

use std::ffi::{c_char, c_void};

/// The version that this file describes. Host and plugin must agree on it. Within a version, a
/// structure that begins with its size may grow at its end, and nothing else changes.
pub const ABI_VERSION: u32 = 1;

/// `create` made a solver, `step` may be called again to some purpose, or another call worked.
pub const OK: u32 = 0;
/// From `step`: no further step will help.
pub const STALLED: u32 = 1;
/// From `create`: the method does not take this problem. Call `explain` first.
pub const DECLINED: u32 = 2;
/// The solver is broken, and only `destroy` will follow. Call `explain` first.
pub const FAILED: u32 = 3;

/// The method converges to the optimum.
pub const GUARANTEE_EXACT: u32 = 0;
/// The method reaches a neighbourhood of the optimum.
pub const GUARANTEE_STOCHASTIC: u32 = 1;
/// The method does not minimise the objective, and is judged by its training errors.
pub const GUARANTEE_NON_MINIMISING: u32 = 2;

/// No value: the solver derives one from the problem.
pub const KIND_NONE: u32 = 0;
/// True or false, as 1 or 0 in `integer`.
pub const KIND_FLAG: u32 = 1;
/// A whole number, in `integer`.
pub const KIND_INTEGER: u32 = 2;
/// A finite number, in `real`.
pub const KIND_REAL: u32 = 3;
/// One of some names, in `text`.
pub const KIND_CHOICE: u32 = 4;

/// An event is a row with one score, the log odds of class 1.
pub const MODEL_LOGISTIC: u32 = 0;
/// An event is a row with a score per class. Weight `j * n_classes + k` joins column j and class k.
pub const MODEL_SOFTMAX: u32 = 1;
/// As softmax, with a weight for some (column, class) pairs only.
pub const MODEL_PAIRS: u32 = 2;
/// An event is a run of rows, each a candidate with one score.
pub const MODEL_GROUPED: u32 = 3;

/// Nothing is known.
pub const EVIDENCE_NONE: u32 = 0;
/// `excess` is a guess at F - F*.
pub const EVIDENCE_ESTIMATE: u32 = 1;
/// `value` and `gradient` are those of the smooth part at the current point.
pub const EVIDENCE_GRADIENT: u32 = 2;
/// `value` is F, and `excess` a duality gap computed in double precision on all the data.
pub const EVIDENCE_CERTIFIED: u32 = 3;

/// The value of a parameter.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Value {
    /// One of the `KIND` constants. It says which field holds the value.
    pub kind: u32,
    /// A flag or a whole number.
    pub integer: i64,
    /// A real number.
    pub real: f64,
    /// A chosen name.
    pub text: *const c_char,
}

/// The declaration of a parameter. The host checks settings against it.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    /// Its key in a config.
    pub name: *const c_char,
    /// One line on what it does.
    pub help: *const c_char,
    /// One of the `KIND` constants other than none.
    pub kind: u32,
    /// Its default, of the same kind or of none.
    pub default_value: Value,
    /// The least whole number allowed.
    pub least: i64,
    /// The lower end for a real number.
    pub low: f64,
    /// The upper end for a real number, which is not allowed itself. It may be infinite.
    pub high: f64,
    /// Whether `low` is allowed.
    pub includes_low: bool,
    /// The names of a choice.
    pub choices: *const *const c_char,
    /// How many there are.
    pub n_choices: usize,
}

/// What a method says of itself.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Method {
    /// Its name in configs and reports.
    pub name: *const c_char,
    /// One line on the method.
    pub summary: *const c_char,
    /// One of the `GUARANTEE` constants: what it promises with its default parameters.
    pub guarantee: u32,
    /// Whether, with its default parameters, no step raises F by more than rounding.
    pub is_monotone: bool,
    /// Whether its steps may depend on the seed.
    pub is_seeded: bool,
    /// Its parameters.
    pub parameters: *const Parameter,
    /// How many there are.
    pub n_parameters: usize,
}

/// A matrix, row after row. It is dense if `starts` is null, else in compressed sparse rows.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Matrix {
    /// The number of rows.
    pub n_rows: usize,
    /// The number of columns.
    pub n_columns: usize,
    /// Row i holds the entries from `starts[i]` up to `starts[i + 1]`.
    pub starts: *const usize,
    /// The column of each entry, rising within a row.
    pub columns: *const u32,
    /// The value of each entry. In a sparse matrix, null means that every value is 1.
    pub values: *const f64,
}

/// The host's own arrays, which must not be written to.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Data {
    /// The rows.
    pub features: Matrix,
    /// The number of scores that a row gives: the classes for softmax and pairs, else 1.
    pub scores_per_row: usize,
    /// Each event's class, or the place of the observed candidate within its group.
    pub labels: *const u32,
    /// Each event's weight, or null where all are 1.
    pub weights: *const f64,
    /// A constant to add to each score, or null.
    pub offsets: *const f64,
    /// Grouped: event i holds the rows from `starts[i]` up to `starts[i + 1]`.
    /// Pairs: column j has the weights from `starts[j]` up to `starts[j + 1]`. Else null.
    pub starts: *const usize,
    /// Pairs: the class of each weight. Else null.
    pub classes: *const u32,
}

/// The Hessian H of the smooth part at one point. Only the host knows its fields.
#[derive(Debug)]
pub struct Curvature(());

/// The host's counter of passes and evaluations. Rust plugins share it as `logitlab_core::Work`.
#[derive(Debug)]
pub struct Work(());

/// One of several tasks that the host's threads run.
pub type Task = unsafe extern "C" fn(context: *const c_void, index: usize);

/// The objective F = mean loss + the sum over weights of l2/2 (u w)^2 + l1 |u w|, and the host's
/// operations. Its *smooth part* leaves out the L1 term. The operations count their own work, and
/// may be called from any thread. The structure and its arrays last until `destroy` returns.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Problem {
    /// The size of this structure in the host.
    pub size: usize,
    /// One of the `MODEL` constants.
    pub model: u32,
    /// The number of observed choices.
    pub n_events: usize,
    /// The number of penalised parameters, which come first.
    pub n_weights: usize,
    /// The number of intercepts, which come last.
    pub n_intercepts: usize,
    /// The sum of the events' weights.
    pub total_weight: f64,
    /// The strength of the L2 term.
    pub l2: f64,
    /// The strength of the L1 term.
    pub l1: f64,
    /// The unit u of each weight, or null where all are 1.
    pub units: *const f64,
    /// The rows, or null if they are not in this process.
    pub data: *const Data,
    /// The counter behind `add_passes` and `add_evaluation`.
    pub work: *const Work,
    /// The smooth part at `point`. Writes its gradient unless `gradient` is null. It covers all
    /// events if `events` is null, else the listed ones, scaled to estimate the whole.
    pub evaluate: unsafe extern "C" fn(
        problem: *const Problem,
        point: *const f64,
        events: *const u32,
        n_events: usize,
        gradient: *mut f64,
    ) -> f64,
    /// As `evaluate` over all events with a gradient, and in the same pass the curvature, which
    /// must be given to `release` by the end of `destroy`.
    pub expand: unsafe extern "C" fn(
        problem: *const Problem,
        point: *const f64,
        gradient: *mut f64,
        curvature: *mut *mut Curvature,
    ) -> f64,
    /// Writes H times `direction`. Returns the least relative change, to first order, that a move
    /// by `direction` makes in any probability.
    pub product: unsafe extern "C" fn(
        curvature: *const Curvature,
        direction: *const f64,
        out: *mut f64,
    ) -> f64,
    /// Writes the diagonal of H.
    pub diagonal: unsafe extern "C" fn(curvature: *const Curvature, out: *mut f64),
    /// Writes all of H, row after row.
    pub matrix: unsafe extern "C" fn(curvature: *const Curvature, out: *mut f64),
    /// Writes the block of H between the intercepts.
    pub intercept_matrix: unsafe extern "C" fn(curvature: *const Curvature, out: *mut f64),
    /// About how many passes take as long as `matrix` and its factorisation.
    pub matrix_cost: unsafe extern "C" fn(curvature: *const Curvature) -> f64,
    /// Frees a curvature, which belongs to one thread at a time. Null is allowed.
    pub release: unsafe extern "C" fn(curvature: *mut Curvature),
    /// The proximal step of `step` times the L1 term, in place.
    pub shrink: unsafe extern "C" fn(problem: *const Problem, step: f64, point: *mut f64),
    /// The transpose of the features, whose rows are their columns, or null if `data` is. The
    /// first call builds it, which counts as a pass.
    pub columns: unsafe extern "C" fn(problem: *const Problem) -> *const Matrix,
    /// Records visits to the events that the solver made itself, through `data` or `columns`.
    pub add_passes: unsafe extern "C" fn(problem: *const Problem, passes: f64),
    /// Records that the solver computed the objective over all events itself, in one pass.
    pub add_evaluation: unsafe extern "C" fn(problem: *const Problem),
    /// The number of the host's threads.
    pub n_threads: unsafe extern "C" fn() -> usize,
    /// Calls `task` on the host's threads with each index below `n_tasks`, and waits for all.
    pub run: unsafe extern "C" fn(n_tasks: usize, task: Task, context: *const c_void),
    /// Gives the reason for the refusal or failure that is about to be returned.
    pub explain: unsafe extern "C" fn(problem: *const Problem, reason: *const c_char),
    /// From within `figures`: adds a figure to the trace.
    pub add_figure: unsafe extern "C" fn(problem: *const Problem, name: *const c_char, value: f64),
    /// Whether an operation has failed, as on an event that does not exist. It then gave NaN or
    /// null, and the host ends the run once the solver returns.
    pub has_failed: unsafe extern "C" fn(problem: *const Problem) -> bool,
    /// The mean odds against the observed choice, or infinity if unknown. It reads no row.
    pub mean_odds: unsafe extern "C" fn(curvature: *const Curvature) -> f64,
}

/// What a solver starts from. Only `problem` outlasts the call to `create`.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Setup {
    /// The size of this structure in the host.
    pub size: usize,
    /// The place of the method in the plugin's `methods`.
    pub method: usize,
    /// What to minimise.
    pub problem: *const Problem,
    /// The checked value of each parameter, in the order of declaration.
    pub parameters: *const Value,
    /// The point to start from.
    pub start: *const f64,
    /// The only source of randomness.
    pub seed: u64,
}

/// What a solver already knows about its current point.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    /// One of the `EVIDENCE` constants. It says which fields are set.
    pub kind: u32,
    /// The objective, or its smooth part.
    pub value: f64,
    /// A guess at F - F*, or a bound on it.
    pub excess: f64,
    /// A gradient, which must stay as it is until a call other than `evidence` or `figures`.
    pub gradient: *const f64,
}

/// The table that the entry symbol `logitlab_plugin` returns. It must last as long as the process.
/// Calls on one solver never overlap, but different solvers may run at the same time.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct Plugin {
    /// `LOGITLAB_ABI_VERSION`. This field comes first in every version.
    pub abi_version: u32,
    /// The size of this structure in the plugin. Functions past it are taken to be null.
    pub size: u32,
    /// The methods.
    pub methods: *const Method,
    /// How many there are.
    pub n_methods: usize,
    /// Writes a new solver and returns ok, or returns declined or failed.
    pub create: Option<unsafe extern "C" fn(setup: *const Setup, solver: *mut *mut c_void) -> u32>,
    /// Takes one step, and returns ok, stalled or failed.
    pub step: Option<unsafe extern "C" fn(solver: *mut c_void) -> u32>,
    /// The current point, which must stay as it is until the next call, or null on failure.
    /// Asking for it must not change later steps.
    pub point: Option<unsafe extern "C" fn(solver: *mut c_void) -> *const f64>,
    /// Frees a solver.
    pub destroy: Option<unsafe extern "C" fn(solver: *mut c_void)>,
    /// Writes what the solver knows, and returns ok or failed. It may be null.
    pub evidence: Option<unsafe extern "C" fn(solver: *mut c_void, out: *mut Evidence) -> u32>,
    /// Calls `add_figure` for each extra figure, and returns ok or failed. It may be null.
    pub figures: Option<unsafe extern "C" fn(solver: *mut c_void) -> u32>,
    /// As `evidence`, of the kind certified or none, for a bound that takes work. A fit asks for it
    /// when the evidence looks good. It must not change later steps. It may be null.
    pub certificate: Option<unsafe extern "C" fn(solver: *mut c_void, out: *mut Evidence) -> u32>,
}

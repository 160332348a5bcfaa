//! Plugins in C, compiled against the generated header.

use std::panic::{AssertUnwindSafe, catch_unwind};

use logitlab_conformance::cases::{self, Case};
use logitlab_core::{ModelKind, Problem, Value};
use logitlab_fixtures::compile_c;
use logitlab_plugin::{LoadedMethod, load, panic_message};

use crate::{pool, trace};

fn compiled(source: &str) -> LoadedMethod {
    load(compile_c(source, &[], tempfile::tempdir().unwrap().path())).unwrap()
}

#[test]
fn the_example_conforms_on_every_problem() {
    let verdict = logitlab_conformance::check(&compiled("examples/c/spectral.c"));
    assert!(verdict.broken().is_empty(), "{verdict}");
    assert_eq!(verdict.n_accepted(), cases::all().len());
}

#[test]
fn c_has_rows_columns_curvature_and_threads() {
    let plugin = compiled("crates/plugin/tests/c/views.c");
    for case in cases::all().into_iter().filter(|case| case.has_indicators || case.has_start) {
        let seen = pool(2).install(|| trace(&plugin, case, &[])).unwrap().remove(0);
        let problem = case.build();
        let features = problem.local.data().design().features();
        // Each entry counts by its row's number, so that a misplaced one shows.
        let mut sums = vec![0.0; features.n_columns()];
        for row in 0..features.n_rows() {
            features.row(row).for_each(|column, value| sums[column] += row as f64 * value);
        }
        let mut diagonal = problem.start.clone();
        problem.expand(&problem.start, &mut diagonal).1.diagonal(&mut diagonal);
        assert_eq!(seen.figure("by_rows"), sums, "{}", case.name());
        assert_eq!(seen.figure("by_columns"), sums, "{}", case.name());
        assert_eq!(seen.figure("diagonal"), diagonal);
        assert_eq!(seen.figure("n_threads"), [2.0]);
        // The transpose, the expansion, the diagonal, and the solver's own two.
        assert_eq!((seen.passes, seen.evaluations), (5.0, 2));
    }
    let hidden = Case { hides_rows: true, ..Case::plain(ModelKind::Logistic) };
    assert_eq!(trace(&plugin, hidden, &[]).unwrap_err().0, "it needs the rows");
}

#[test]
fn a_failure_in_c_or_under_it_ends_the_run_with_its_cause() {
    let plugin = compiled("crates/plugin/tests/c/views.c");
    for (fault, cause) in [
        ("event", "out of range"),
        ("null", "null was passed for an array of 6 values"),
        ("failed", "the plugin failed in `step`: it broke"),
        ("status", "returned the status 9"),
    ] {
        let settings = [("fault", Value::Text(fault.into()))];
        let run = || trace(&plugin, Case::plain(ModelKind::Logistic), &settings);
        let payload = catch_unwind(AssertUnwindSafe(run)).unwrap_err();
        assert!(panic_message(&*payload).contains(cause), "{}", panic_message(&*payload));
    }
}

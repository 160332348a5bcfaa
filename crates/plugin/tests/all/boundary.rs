//! A loaded Rust solver sees, does and fails as a linked one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use logitlab_conformance::cases::{self, Case};
use logitlab_core::{Driver, ModelKind, Parameters, Setup, SolverFactory, Value};
use logitlab_fixtures::{linked, probes};
use logitlab_plugin::panic_message;

use crate::{loaded, pool, trace};

#[test]
fn every_built_in_solver_takes_the_same_steps_loaded_as_linked() {
    let mut cases = cases::all();
    cases.retain(|case| case.has_units || case.hides_rows || case.has_indicators);
    cases.push(Case::threaded());
    pool(2).install(|| {
        for method in logitlab::solvers() {
            let (name, mut n_accepted) = (method.info().name, 0);
            let plugin = loaded(&name);
            assert_eq!(plugin.info(), method.info());
            for &case in &cases {
                let expected = trace(method, case, &[]);
                n_accepted += usize::from(expected.is_ok());
                // As text, so that a figure of NaN equals itself.
                let found = format!("{:?}", trace(&plugin, case, &[]));
                assert_eq!(found, format!("{expected:?}"), "{name} on {}", case.name());
            }
            assert!(n_accepted > 0, "{name} took no problem");
        }
    });
}

#[test]
fn a_plugin_sees_all_that_a_linked_solver_does() {
    assert_eq!(loaded("probe").info(), linked("probe").info());
    let settings = [("count", Value::Integer(3)), ("derived", Value::Real(0.5))];
    for (case, n_settings) in cases::all().into_iter().zip((0..3).cycle()) {
        let run = |factory: &dyn SolverFactory| {
            let mut trace = trace(factory, case, &settings[..n_settings]).unwrap();
            let is_incidental = |name: &str| name == "address" || name == "thread";
            trace
                .iter_mut()
                .for_each(|seen| seen.figures.retain(|figure| !is_incidental(&figure.0)));
            trace
        };
        let expected = run(linked("probe"));
        assert_eq!(expected.len(), 3);
        assert!(run(&loaded("probe")) == expected, "{}", case.name());
    }
}

#[test]
fn a_plugin_borrows_the_arrays() {
    for is_sparse in [false, true] {
        let problem = &Case { is_sparse, ..Case::plain(ModelKind::Softmax) }.build();
        let addresses = |factory: &dyn SolverFactory| {
            let parameters = &Parameters::defaults(&factory.info().parameters);
            let setup = Setup { problem, parameters, start: &problem.start, seed: 0 };
            let driver = Driver::start(factory, setup).unwrap();
            let figures = driver.solver().figures().into_iter();
            figures
                .filter(|figure| figure.0 == "address")
                .map(|figure| figure.1)
                .collect::<Vec<_>>()
        };
        assert_eq!(addresses(linked("probe")).len(), 2);
        assert_eq!(addresses(&loaded("probe")), addresses(linked("probe")));
    }
}

#[test]
fn a_plugin_runs_its_tasks_on_the_hosts_threads() {
    for n_threads in [3, 1] {
        let pool = pool(n_threads);
        let ours = pool.broadcast(|_| probes::thread_name());
        let run = || trace(&loaded("probe"), Case::plain(ModelKind::Logistic), &[]);
        let seen = pool.install(run).unwrap().remove(0);
        assert_eq!(seen.figure("n_threads"), [n_threads as f64]);
        assert_eq!(seen.figure("thread").iter().filter(|name| ours.contains(name)).count(), 4);
    }
}

#[test]
fn a_refusal_keeps_its_reason() {
    let settings = [("decline", Value::Flag(true))];
    let refusal = trace(&loaded("probe"), Case::plain(ModelKind::Pairs), &settings).unwrap_err();
    assert_eq!(refusal.0, "it was asked to: ∅");
}

#[test]
fn a_panic_on_either_side_reaches_the_caller_with_its_message() {
    let failure = |factory: &dyn SolverFactory, place: &str| {
        let settings = [("panic", Value::Text(place.into()))];
        let run = || trace(factory, Case::plain(ModelKind::Logistic), &settings);
        catch_unwind(AssertUnwindSafe(run))
            .err()
            .map(|payload| panic_message(&*payload).to_string())
    };
    let plugin = loaded("probe");
    for place in ["create", "step", "point", "evidence", "figures", "task"] {
        let call = if place == "task" { "step" } else { place };
        let expected = format!("the plugin failed in `{call}`: probe fails in {place}");
        assert_eq!(failure(&plugin, place), Some(expected));
    }
    let in_host = failure(linked("probe"), "host");
    assert!(in_host.as_ref().unwrap().contains("out of range"), "{in_host:?}");
    assert_eq!(failure(&plugin, "host"), in_host);
    assert!(failure(&plugin, "length").unwrap().ends_with("the point has 5 values, not 6"));
    // The run is over by then, and the plugin's panic hook has printed the message.
    assert_eq!(failure(&plugin, "drop"), None);
    assert_eq!(failure(&plugin, "never"), None);
}

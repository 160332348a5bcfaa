//! Every built-in solver passes the suite, and solvers with a fault fail it by the right rule.

use logitlab_conformance::Rule::{self, *};
use logitlab_conformance::{cases, check};
use logitlab_fixtures::linked;

#[test]
fn every_built_in_solver_conforms() {
    let failures: Vec<String> = logitlab::solvers()
        .map(|method| check(method))
        .filter(|verdict| !verdict.broken().is_empty())
        .map(|verdict| verdict.to_string())
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn no_two_built_in_solvers_share_a_name() {
    let names: Vec<_> = logitlab::solvers().map(|method| (method.info)().name).collect();
    assert!(names.iter().enumerate().all(|(at, name)| !names[..at].contains(name)), "{names:?}");
}

#[test]
fn a_new_solver_conforms_on_every_smooth_problem() {
    let verdict = check(linked("name-of-solver"));
    assert!(verdict.broken().is_empty(), "{verdict}");
    assert_eq!(verdict.n_accepted(), cases::all().iter().filter(|case| case.l1 == 0.0).count());
}

/// Each fault breaks just these rules, and the verdict holds the phrase.
fn assert_faults(faults: &[(&str, &[Rule], &str)]) {
    for &(name, rules, phrase) in faults {
        let verdict = check(linked(name));
        assert_eq!(verdict.broken(), rules, "{verdict}");
        assert!(verdict.to_string().contains(phrase), "no `{phrase}` in {verdict}");
    }
}

#[test]
fn the_faulty_solvers_conform_without_their_faults() {
    assert_faults(&[
        ("sound", &[], "ok       monotone"),
        ("sound-stochastic", &[], "n/a      monotone"),
    ]);
}

#[test]
fn a_broken_guarantee_is_found() {
    assert_faults(&[
        ("stops-early", &[Guarantee], "it stalled at step 20 with a gap of"),
        ("wanders", &[Guarantee], "never staying within"),
        ("never-classifies", &[Guarantee], "training errors"),
        ("ignores-l1", &[Guarantee], "- logistic, dense, intercept, L1:"),
        ("wrong-from-a-start", &[Guarantee], "non-zero start:"),
        ("wrong-on-groups", &[Guarantee], "- grouped, dense, L2:"),
        ("declines-all", &[Guarantee], "it gave a result on none"),
    ]);
}

#[test]
fn iterates_that_the_seed_does_not_fix_are_found() {
    assert_faults(&[
        ("own-randomness", &[Seed], "two runs with one seed differ"),
        ("undeclared-seed", &[Seed], "not declared seeded"),
        ("moves-when-asked", &[Observation], "asked at every step"),
    ]);
}

#[test]
fn results_that_depend_on_the_form_of_the_data_are_found() {
    assert_faults(&[
        ("wrong-on-sparse", &[Guarantee, Storage], "with dense data, but not here"),
        ("drifts-on-sparse", &[Storage], "with one seed, dense data give a point"),
        ("ignores-weights", &[Guarantee, Weights], "but not with weights"),
    ]);
}

#[test]
fn bad_parameters_that_are_allowed_are_found() {
    assert_faults(&[
        ("takes-any-rate", &[Parameters], "`rate: -1`: the value is allowed"),
        ("breaks-on-choice", &[Parameters], "`variant: other`"),
        ("default-out-of-range", &[Parameters], "a default is out of range"),
    ]);
}

#[test]
fn false_claims_are_found() {
    assert_faults(&[
        ("goes-up", &[Monotone], "step 3 raised F"),
        ("stale-gradient", &[Evidence], "that it claims"),
        ("false-bound", &[Evidence], "above its bound"),
        ("false-certificate", &[Evidence], "above its bound"),
        ("hides-work", &[Work], "it reports 0 passes"),
    ]);
}

#[test]
fn panics_and_bad_points_are_survived() {
    assert_faults(&[
        ("panics", &[Survival, Guarantee], "it panicked: the third step is too much"),
        ("returns-nan", &[Survival, Guarantee], "the point after step 3 holds NaN"),
        ("short-point", &[Survival, Guarantee], "has 5 values, not 6"),
    ]);
}

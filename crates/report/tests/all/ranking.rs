use logitlab_results::{Guarantee, HeldOut, OptimumKind, Run, Status};
use serde_json::json;

use crate::made_up::{Written, failure, results, run};

#[test]
fn the_answer_names_the_fastest_and_the_one_with_fewest_iterations() {
    let report = Written::of(&[results([run("newton", 6, 0.03), run("lbfgs", 40, 0.01)])]);
    report.assert_says(
        "lbfgs was fastest to a gap of 1e-6, in 10 ms (40 iterations, 80 passes); newton took 3 \
         times as long. newton needed the fewest iterations, 6.",
    );
    report
        .assert_says("| 1 | lbfgs | 20 | 40 | **5 ms** | 40 | 80 | **10 ms** (9.9–10.1) | 1e-6 |");
    report.assert_says(
        "| 2 | newton | 3 | 6 | 15 ms | 6 | 12 | 30 ms (29.7–30.3) | 1e-6 | reached |",
    );
}

#[test]
fn a_solver_that_misses_a_target_has_no_time_for_it_however_soon_it_stops() {
    let mut quitter = Run { status: Status::Stalled, ..run("quitter", 2, 1e-6) };
    quitter.targets.pop();
    let report = Written::of(&[results([quitter, run("slow", 100, 2.0)])]);
    report.assert_says("| 1 | slow |");
    report.assert_says("| 2 | quitter | 1 | 2 | **0.5 µs** (0.495–0.505) | – | – | – |");
    assert!(report.file("targets.csv").contains(",1e-6,false,,,,,,\n"));
}

#[test]
fn every_status_and_reason_shows_in_every_format() {
    use Status::*;
    let statuses = [Budget, Stalled, Diverged, Crashed, Timeout, Unsupported];
    let runs =
        statuses.map(|s| failure(&format!("s{}", s as u8), s, &format!("cause {}", s as u8)));
    let report = Written::of(&[results(runs)]);
    report.assert_says("No solver reached a gap of 1e-2.");
    for text in [report.file("report.md"), report.file("report.html"), report.terminal] {
        for status in statuses {
            assert!(text.contains(&format!("s{0}: {status}, cause {0}", status as u8)), "{text}");
        }
    }
}

#[test]
fn a_difference_inside_the_noise_is_a_tie() {
    let with_timings = |mut run: Run, factors: &[f64]| {
        for target in &mut run.targets {
            target.timings = factors.iter().map(|factor| factor * target.seconds).collect();
        }
        run
    };
    let cases = [
        (run("b", 8, 1.04), true),
        (run("b", 8, 1.1), false),
        (with_timings(run("b", 8, 1.5), &[0.6, 1.0, 1.1]), true),
        (with_timings(run("b", 8, 0.5), &[1.0, 1.0, 1.0, 1.0, 3.0]), false),
        (with_timings(run("b", 8, 1.2), &[1.0]), true),
        (with_timings(run("b", 8, 1.3), &[1.0]), false),
    ];
    for (second, is_tie) in cases {
        let report = Written::of(&[results([run("a", 8, 1.0), second, run("c", 8, 9.0)])]);
        report.assert_says(if is_tie { "a and b tied as fastest" } else { " was fastest" });
        report.assert_says(if is_tie { "| =1 | b |" } else { "\n| 2 | " });
        report.assert_says("| 3 | c |");
    }
}

#[test]
fn a_seed_that_fails_counts_against_the_median() {
    let seeded =
        |runs: [Run; 3]| (0..).zip(runs).map(|(seed, run)| Run { seed: Some(seed), ..run });
    let lost = |solver| failure(solver, Status::Diverged, "NaN");
    let most = seeded([run("most", 10, 1.0), lost("most"), run("most", 30, 3.0)]);
    let lucky = seeded([lost("lucky"), run("lucky", 2, 0.1), lost("lucky")]);
    let report = Written::of(&[results(lucky.chain(most))]);
    report.assert_says(
        "| 30 | 60 | **3 s** (0.99–3.03, 2 of 3 seeds) | 1e-6 | 2 reached, 1 diverged |",
    );
    report.assert_says("| – | lucky | – | – | – (1 of 3 seeds) |");
    report.assert_says("lucky (seeds 0, 2)");
}

#[test]
fn a_band_spans_the_seeds_around_their_median() {
    let seeds = [0.2, 0.1, 0.4].map(|gap| {
        let mut run = run("sgd", 2, 1.0);
        run.trace.gap[1] = gap;
        run
    });
    let gap = &Written::of(&[results(seeds)]).figures()[0]["series"][0]["columns"][3];
    assert_eq!([&gap["low"][1], &gap["middle"][1], &gap["high"][1]], [0.1, 0.2, 0.4]);
}

#[test]
fn the_perceptron_is_judged_by_training_errors_alone() {
    let mut perceptron = run("perceptron", 4, 1e-4);
    perceptron.guarantee = Guarantee::NonMinimising;
    perceptron.targets.remove(0);
    perceptron.targets[0].gap = 0.0;
    perceptron.trace.training_errors = vec![90, 5, 0];
    perceptron.final_training_errors = Some(0);
    let report = Written::of(&[results([perceptron, run("newton", 6, 1.0)])]);
    report.assert_says("newton reached a gap of 1e-6 in 1 s");
    report.assert_says("perceptron reached zero training errors in 100 µs (4 iterations");
    report.assert_says("| perceptron | 4 | 8 | 100 µs (99–101) | 0 | 0.0% | reached |");
    assert!(!report.file("figures/01-spam-gap.svg").contains("perceptron"));
    report.assert_says("(figures/01-spam-training-errors.svg)");
    assert!(report.file("figures/01-spam-training-errors.svg").contains("perceptron"));
}

#[test]
fn separation_held_out_figures_and_provenance_are_stated() {
    let held_out = Some(HeldOut { loss: 0.25, accuracy: 0.875 });
    let mut results = results([Run { held_out, ..run("newton", 6, 1.0) }]);
    results.problems[0].optimum_kind = OptimumKind::Separated;
    results.problems[0].data.sha256 = "abc123".into();
    results.machine.cpu = "Abacus".into();
    (results.commit, results.threads, results.started) = (Some("f00d".into()), 7, 86_400);
    let report = Written::of(&[results]);
    let facts =
        ["no minimiser", "| 0.2500 | 87.5% |", "abc123", "Abacus", "f00d", "| Threads | 7 |"];
    facts.into_iter().chain(["1970-01-02"]).for_each(|fact| report.assert_says(fact));
    assert!(report.terminal.contains("no minimiser"));
}

#[test]
fn a_profile_counts_the_problems_within_each_factor() {
    // b is 4 times slower on p, best on q, fails on r, and is not entered for s.
    let runs = [
        ("p", run("a", 2, 1.0)),
        ("p", run("b", 2, 4.0)),
        ("q", run("a", 2, 2.0)),
        ("q", run("b", 2, 1.0)),
        ("r", run("a", 2, 1.0)),
        ("r", failure("b", Status::Crashed, "")),
        ("s", run("a", 2, 1.0)),
    ];
    let runs = runs.map(|(problem, run)| Run { problem: problem.into(), ..run });
    let figure = Written::of(&[results(runs)]).figures().pop().unwrap();
    let time = &figure["subjects"][0]["panels"][2];
    let line = |series: usize, axis: &str| {
        let column = time[axis]["column"].as_u64().unwrap() as usize;
        figure["series"][series]["columns"][column]["middle"].clone()
    };
    assert_eq!([line(0, "x"), line(0, "y")], [json!([1, 2, 6]), json!([0.75, 1, 1])]);
    assert_eq!([line(1, "x"), line(1, "y")], [json!([1, 4, 6]), json!([0.25, 0.5, 0.5])]);
}

#[test]
fn a_last_gap_below_a_missed_target_is_explained() {
    let mut late = Run { status: Status::Budget, ..run("late", 8, 1.0) };
    late.targets.pop();
    Written::of(&[results([late])])
        .assert_says("late: its last point met a target, but past the budget");
}

use logitlab_results::{Run, Setting, Status};

use crate::made_up::{Written, failure, results, run};

fn sweep(runs_at: impl Fn(f64) -> [Run; 2]) -> Written {
    let sizes = [10, 100, 1000, 10_000];
    let mut results = results(sizes.into_iter().flat_map(|size| {
        runs_at(size as f64).map(|run| Run { problem: format!("wide {size}"), ..run })
    }));
    for (problem, size) in results.problems.iter_mut().zip(sizes) {
        problem.family = "wide".into();
        problem.grid.insert("features".into(), Setting::Integer(size));
    }
    Written::of(&[results])
}

#[test]
fn power_laws_cross_where_they_are_equal() {
    // d² = 300·d at d = 300, and both are straight on logarithmic axes.
    let report = sweep(|d| [run("newton", 6, 1e-6 * d * d), run("gradient", 400, 3e-4 * d)]);
    report.assert_says(
        "by features: newton from 10 to 100; gradient from 1,000 to 10,000. Fewest iterations: \
         newton throughout. gradient overtakes newton at about features = 300.",
    );
    report.assert_says("| newton | gradient | 300 (100–1,000) | 300 (100–1,000) |");
    assert_eq!(
        report
            .file("figures/01-wide-cost-against-features-gap-1e-6.svg")
            .matches("<circle")
            .count(),
        1
    );
}

#[test]
fn curves_that_swap_places_inside_the_noise_do_not_cross() {
    let report =
        sweep(|d| [run("a", 6, d), run("b", 6, if d < 500.0 { 0.98 * d } else { 1.02 * d })]);
    report.assert_says("a and b (tied) throughout");
    report.assert_says("No two curves of time cross");
}

#[test]
fn a_solver_that_stops_reaching_the_gap_is_overtaken_at_no_made_up_value() {
    let newton =
        |d| if d < 5000.0 { run("newton", 6, d) } else { failure("newton", Status::Budget, "") };
    let report = sweep(|d| [newton(d), run("gradient", 400, 2.0 * d)]);
    report.assert_says("| newton | gradient | within (1,000–10,000) |");
}

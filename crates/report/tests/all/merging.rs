use logitlab_results::Results;

use crate::made_up::{Written, results, run};

fn pair(change: fn(&mut Results)) -> Written {
    let mut second = results([run("lbfgs", 40, 1.0)]);
    change(&mut second);
    Written::of(&[results([run("newton", 6, 2.0)]), second])
}

#[test]
fn results_from_one_machine_are_ranked_together() {
    pair(|_| ()).assert_says("| 2 | newton |");
}

#[test]
fn times_are_not_ranked_across_machines_builds_or_problems() {
    let changes: [fn(&mut Results); 6] = [
        |results| results.machine.id = "another".into(),
        |results| results.threads = 8,
        |results| results.debug_build = true,
        |results| results.problems[0].data.sha256 = "another".into(),
        |results| results.problems[0].l2 = 1.0,
        |results| results.problems[0].optimum = 0.1,
    ];
    for change in changes {
        let report = pair(change);
        for words in
            ["## spam (results 1)", "| 1 | newton |", "## spam (results 2)", "| 1 | lbfgs |"]
        {
            report.assert_says(words);
        }
    }
}

#[test]
fn a_solver_in_both_results_is_two_variants_unless_the_results_are_the_same() {
    let (before, after) = (results([run("mine", 6, 2.0)]), results([run("mine", 6, 1.0)]));
    let report = Written::of(&[before.clone(), after, before]);
    report.assert_says("2 solvers on 1 problem, in 2 runs");
    report.assert_says("| 1 | mine (results 2) |");
    report.assert_says("| 2 | mine (results 1) |");
}

#[test]
fn no_solver_is_said_to_miss_a_target_that_it_was_not_given() {
    let report = pair(|results| {
        results.targets.pop();
        results.runs[0].targets.pop();
    });
    report.assert_says("lbfgs was fastest to a gap of 1e-2");
    report.assert_says("different targets");
}

//! What the results say is true.

use logitlab_results::{Model, OptimumKind, Setting, Status};

use super::{Folder, HEART, run};

#[test]
fn grids_seeds_and_held_out_data_reach_the_results() {
    // One constant column: p = 3/4 is the optimum, so F* is the entropy of (1/4, 3/4).
    let folder = Folder::new();
    folder.write("train.csv", "x,y\n1,1\n1,1\n1,1\n1,0\n");
    folder.write("test.csv", "x,y\n1,1\n1,0\n");
    let results = folder.race(
        "problems:
- { name: coin, data: train.csv, test: test.csv, no_intercept: true, l2: [0, 0.5] }
solvers: [newton, { name: minibatch, batch_size: [1, 2] }]
targets: [1e-12, 1e-2]\nbudget: { passes: 30 }\nseeds: 2\nrepeats: 3",
    );
    let problem = &results.problems[0];
    assert_eq!((&problem.name[..], &results.problems[1].name[..]), ("coin[l2=0]", "coin[l2=0.5]"));
    assert_eq!(results.problems[1].grid["l2"], Setting::Real(0.5));
    assert!((problem.optimum + 0.25 * 0.25f64.ln() + 0.75 * 0.75f64.ln()).abs() < 1e-14);
    assert_eq!(problem.optimum_kind, OptimumKind::Certified);
    let seeds: Vec<_> = results.runs[..5].iter().map(|run| run.seed).collect();
    assert_eq!(seeds, [None, Some(0), Some(1), Some(0), Some(1)]);
    assert_eq!(results.runs.len(), 10);

    let newton = run(&results, "newton");
    assert_eq!(newton.targets.iter().map(|at| at.gap).collect::<Vec<_>>(), [1e-2, 1e-12]);
    assert!(newton.targets.iter().all(|at| at.timings.len() == 3 && at.cpu_timings.len() == 3));
    assert_eq!(newton.trace.gap[0], 1.0);
    let held_out = newton.held_out.unwrap();
    assert!((held_out.loss + 0.5 * (0.25f64 * 0.75).ln()).abs() < 1e-6);
    assert_eq!(held_out.accuracy, 0.5);
    assert_eq!(run(&results, "minibatch[batch_size=1]").status, Status::Budget);
}

#[test]
fn every_model_crosses_to_the_worker_unchanged() {
    let results = Folder::new().race(
        "problems: [{ l2: 0.01, standardize: [false, true],
  data: { rows: 60, columns: 40, kind: [two-class, multi-class, text, events, grouped] } }]
solvers: [lbfgs]\ntargets: 1e-10\nrepeats: 1",
    );
    for model in [Model::Logistic, Model::Softmax, Model::Pairs, Model::Grouped] {
        assert!(results.problems.iter().any(|problem| problem.model == model));
    }
    assert!(
        results.runs.iter().all(|run| run.status == Status::Reached && run.trace.gap[0] == 1.0)
    );
}

#[test]
fn separated_data_are_named_and_the_perceptron_is_judged_by_errors() {
    let folder = Folder::new();
    folder.write("apart.csv", "x,y\n-2,0\n-1,0\n1,1\n3,1\n");
    let results = folder.race("problems: [{ data: apart.csv }]\nsolvers: [perceptron]\nseeds: 1");
    assert_eq!(results.problems[0].optimum_kind, OptimumKind::Separated);
    let run = &results.runs[0];
    assert_eq!((run.status, run.final_training_errors), (Status::Reached, Some(0)));
    assert_eq!((run.trace.training_errors[0], run.targets.len()), (4, 1));
}

#[test]
fn set_up_is_timed() {
    let config =
        format!("{HEART}repeats: 2\nsolvers: [{{ plugin: unruly.so, fault: slow-start }}]");
    let results = Folder::with_plugin().race(&config);
    assert!(results.runs[0].targets[0].timings.iter().all(|&slept| slept >= 0.05));
}

#[test]
fn the_first_iteration_is_exact_where_steps_are_too_many_to_score() {
    let folder = Folder::with_plugin();
    let race = |solver: &str, iterations: u64| {
        let config = format!(
            "problems: [{{ data: {{ rows: 2000, columns: 5 }}, l2: 0.1 }}]\nthreads: 1\nrepeats: 1
targets: 1e-4\nbudget: {{ seconds: 10, iterations: {iterations} }}
solvers: [{{ plugin: unruly.so, {solver} }}]"
        );
        folder.race(&config).runs.remove(0)
    };
    let creep = "fault: creep, length: 2000000";
    let run = race(creep, 2_000_000);
    let first = run.targets[0].iterations.unwrap();
    assert!(run.trace.gap.len() < 300);
    // The last point of a run is always scored, so budgets show the gaps on either side.
    assert!(race(creep, first).final_gap.unwrap() <= 1e-4);
    assert!(race(creep, first - 1).final_gap.unwrap() > 1e-4);
    // This one is at the optimum for one step, half way.
    assert_eq!(race("fault: dip, length: 30000", 30_000).targets[0].iterations, Some(15_000));
}

#[test]
fn tuning_has_one_budget_and_a_seed_of_its_own() {
    let results = Folder::with_plugin().race(&format!(
        "{HEART}tuning: {{ trials: 4, seconds: 3 }}\nbudget: {{ iterations: 200 }}\nseeds: 2\nsolvers:
- {{ plugin: unruly.so, tune: {{ rate: {{ from: 0.01, to: 10 }} }} }}
- {{ name: minibatch, tune: {{ batch_size: {{ from: 1, to: 64 }} }} }}"
    ));
    let tuned = run(&results, "unruly[rate=tuned]");
    assert_eq!((tuned.status, &tuned.parameters["rate"]), (Status::Reached, &Setting::Real(1.0)));
    for run in &results.runs {
        let tuning = run.tuning.as_ref().unwrap();
        assert_eq!((tuning.trials.len(), tuning.seconds_per_trial), (4, 3.0));
        assert_ne!(tuning.seed, run.seed.unwrap_or(0));
    }
}

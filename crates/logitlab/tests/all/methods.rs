//! Each solver is the method that it claims to be.

use logitlab::core::{Events, LocalProblem, ModelKind, Problem};
use logitlab::{FitError, Layout, Matrix};
use logitlab_conformance::cases::{self, Case};

use crate::{assert_close, dataset, drive};

fn after(steps: usize, solver: &str, problem: &dyn Problem, start: &[f64]) -> Vec<f64> {
    let mut driver = drive(solver, problem, start);
    (0..steps).for_each(|_| _ = driver.step());
    driver.result().0.to_vec()
}

fn smooth_cases() -> impl Iterator<Item = Case> {
    cases::all().into_iter().filter(|case| case.l1 == 0.0 && !case.is_separable)
}

#[test]
fn fisher_scoring_takes_newtons_steps() {
    for case in smooth_cases() {
        let problem = case.build();
        for steps in 1..=3 {
            let [newton, fisher] =
                ["newton", "fisher"].map(|name| after(steps, name, &problem.local, &problem.start));
            assert_close(&fisher, &newton, 1e-9, &case.name());
        }
    }
}

#[test]
fn newton_returns_from_where_the_hessian_is_zero() {
    for (model, _) in cases::MODELS {
        let problem = Case { l2: 0.0, ..Case::plain(model) }.build();
        let far: Vec<f64> =
            (0..problem.start.len()).map(|at| 3e3 * (at as f64 + 1.0).sin()).collect();
        let optimum = logitlab::optimum(&problem.local).unwrap().objective;
        for solver in ["newton", "fisher", "newton-cg", "auto"] {
            assert_close(
                &[problem.objective(&after(150, solver, &problem, &far))],
                &[optimum],
                1e-12,
                solver,
            );
        }
    }
}

/// The documented update, on all weights at every step, with no lazy scale.
fn plain_descent(
    problem: &LocalProblem<'_>,
    start: &[f64],
    batch_size: usize,
    rate: impl Fn(f64, f64) -> f64,
) -> [Vec<f64>; 2] {
    let loss = LocalProblem::new(problem.data().borrowed(), 0.0, 0.0).unwrap();
    let events: Vec<u32> = (0..problem.shape().n_events as u32).collect();
    let (mut point, mut gradient, mut sum, mut n_steps) =
        (start.to_vec(), start.to_vec(), vec![0.0; start.len()], 0.0);
    for epoch in [0.0, 1.0] {
        for (update, batch) in events.chunks(batch_size).enumerate() {
            loss.evaluate(&point, Events::Listed(batch), Some(&mut gradient));
            let span = rate(epoch, update as f64) * batch.len() as f64 / batch_size as f64;
            for (at, value) in point.iter_mut().enumerate() {
                *value =
                    (*value - span * gradient[at]) / (1.0 + span * problem.penalty().l2_at(at));
                sum[at] += *value;
            }
            n_steps += 1.0;
        }
    }
    [point, sum.iter().map(|sum| sum / n_steps).collect()]
}

#[test]
fn lazy_stochastic_steps_equal_the_plain_update() {
    // The strong penalty takes the lazy scale through its folding.
    for case in smooth_cases().flat_map(|case| [case, Case { l2: 3.0, ..case }]) {
        let problem = case.build();
        let batch_size =
            (7..).find(|size| !problem.shape().n_events.is_multiple_of(*size)).unwrap();
        let variants = [
            (
                "sgd schedule=inverse".into(),
                plain_descent(&problem.local, &problem.start, 1, |epoch, i| {
                    4.0 / (epoch + i + 1.0) + 0.01
                }),
            ),
            (
                format!("minibatch batch_size={batch_size} schedule=constant rate=0.3"),
                plain_descent(&problem.local, &problem.start, batch_size, |_, _| 0.3),
            ),
        ];
        for (solver, expected) in variants {
            for (average, expected) in [false, true].into_iter().zip(expected) {
                let found = after(
                    2,
                    &format!("{solver} order=cyclic average={average}"),
                    &problem.local,
                    &problem.start,
                );
                assert_close(&found, &expected, 1e-8, &format!("{solver} on {}", case.name()));
            }
        }
    }
}

#[test]
fn gradient_steps_follow_their_schedules() {
    let problem = Case::plain(ModelKind::Softmax).build();
    for (solver, lengths) in [
        ("gradient step=constant rate=0.5", [0.5; 3]),
        ("gradient step=decay rate=0.6 floor=0.1", [0.7, 0.4, 0.3]),
    ] {
        let (mut point, mut gradient) = (problem.start.clone(), problem.start.clone());
        for length in lengths {
            problem.value_and_gradient(&point, &mut gradient);
            point.iter_mut().zip(&gradient).for_each(|(value, slope)| *value -= length * slope);
        }
        assert_close(&after(3, solver, &problem, &problem.start), &point, 1e-14, solver);
    }
}

#[test]
fn the_perceptron_corrects_each_mistake_and_averages() {
    // (w, b) goes (2, 1) on the first row, stays on the second, and goes (1, 0) on the third.
    let problem = LocalProblem::new(
        dataset(1, vec![2.0, -1.0, 1.0], Layout::Logistic, vec![1, 0, 0]),
        0.0,
        0.0,
    )
    .unwrap();
    assert_eq!(after(1, "perceptron order=cyclic", &problem, &[0.0; 2]), [1.0, 0.0]);
    assert_close(
        &after(1, "perceptron order=cyclic average=true", &problem, &[0.0; 2]),
        &[5.0 / 3.0, 2.0 / 3.0],
        1e-15,
        "the mean",
    );
}

#[test]
fn iterative_scaling_takes_the_classical_step() {
    // Without a prior, and with every mass 1, both take δ = ln(E_data/E_model): ln(1/3 ÷ 1/2), ln(2/3 ÷ 1/2).
    let design = logitlab::Design::new(
        Matrix::dense(3, 1, vec![1.0; 3]).unwrap(),
        Layout::Softmax { n_classes: 2 },
        false,
    )
    .unwrap();
    let problem =
        LocalProblem::new(logitlab::Dataset::new(design, vec![0, 1, 1]).unwrap(), 0.0, 0.0)
            .unwrap();
    for solver in ["gis", "iis"] {
        assert_close(
            &after(1, solver, &problem, &[0.0; 2]),
            &[(2f64 / 3.0).ln(), (4f64 / 3.0).ln()],
            1e-11,
            solver,
        );
    }
}

#[test]
fn a_dense_method_declines_a_matrix_that_would_not_fit() {
    let features = Matrix::sparse(3_000_000, vec![0, 1, 2], vec![0, 2_999_999], None).unwrap();
    let data = logitlab::Dataset::new(
        logitlab::Design::new(features, Layout::Logistic, true).unwrap(),
        vec![0, 1],
    )
    .unwrap();
    for solver in ["newton", "fisher", "dfp", "bfgs", "sampled-newton"] {
        let Err(FitError::Declined { reason, .. }) = crate::fit(&data, solver, 1.0) else {
            panic!("{solver} did not decline")
        };
        assert!(reason.0.contains("GB of memory"), "{reason}");
    }
}

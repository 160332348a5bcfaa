//! Every model's batch operations against finite differences and their definitions.

use logitlab::Layout;
use logitlab::core::certificate::certify;
use logitlab::core::{Events, LocalProblem, Problem};
use logitlab_conformance::cases;

use crate::{assert_close, dataset};

fn somewhere(problem: &dyn Problem) -> Vec<f64> {
    (0..problem.shape().n_parameters()).map(|at| (3.0 * at as f64 + 1.0).sin()).collect()
}

#[test]
fn gradients_and_hessians_match_central_differences() {
    const STEP: f64 = 1e-5;
    for case in cases::all() {
        let (problem, name) = (case.build().local, case.name());
        let (point, order) = (somewhere(&problem), problem.shape().n_parameters());
        let (mut slopes, mut hessian) = (Vec::new(), Vec::new());
        for at in 0..order {
            let [(below, lower), (above, upper)] = [-STEP, STEP].map(|step| {
                let (mut moved, mut gradient) = (point.clone(), vec![0.0; order]);
                moved[at] += step;
                (problem.value_and_gradient(&moved, &mut gradient), gradient)
            });
            slopes.push((above - below) / (2.0 * STEP));
            hessian.extend(
                upper.iter().zip(lower).map(|(upper, lower)| (upper - lower) / (2.0 * STEP)),
            );
        }
        let (mut found, mut matrix) = (vec![f64::NAN; order], vec![f64::NAN; order * order]);
        let (_, curvature) = problem.expand(&point, &mut found);
        assert_close(&found, &slopes, 1e-8, &name);
        curvature.matrix(&mut matrix);
        assert_close(&matrix, &hessian, 1e-8, &name);
        curvature.diagonal(&mut found);
        assert_close(
            &found,
            &matrix.iter().step_by(order + 1).copied().collect::<Vec<_>>(),
            1e-13,
            &name,
        );
        curvature.product(&point, &mut found);
        let product =
            |row: &[f64]| row.iter().zip(&point).map(|(entry, value)| entry * value).sum();
        assert_close(&found, &matrix.chunks(order).map(product).collect::<Vec<_>>(), 1e-13, &name);
        let first = problem.shape().n_weights;
        let block: Vec<f64> =
            matrix.chunks(order).skip(first).flat_map(|row| &row[first..]).copied().collect();
        curvature.intercept_matrix(&mut matrix[..block.len()]);
        assert_close(&matrix[..block.len()], &block, 1e-13, &name);
    }
}

#[test]
fn the_loss_is_the_mean_negative_log_probability() {
    for case in cases::all() {
        let problem = case.build().local;
        let (point, data) = (somewhere(&problem), problem.data());
        let probabilities = data.design().probabilities(&point);
        let loss = |(event, &label): (usize, &u32)| {
            let first = match data.design().layout() {
                Layout::Logistic => 2 * event,
                _ => data.design().scores_of(event..event + 1).start,
            };
            -data.weight(event) * probabilities[first + label as usize].ln()
        };
        let mean = data.labels().iter().enumerate().map(loss).sum::<f64>() / data.total_weight();
        // Each event twice is a sample whose mean is the whole's.
        let twice: Vec<u32> = (0..2 * data.labels().len()).map(|at| at as u32 / 2).collect();
        let values = [Events::All, Events::Listed(&twice)]
            .map(|events| problem.evaluate(&point, events, None));
        assert_close(&values, &[mean + problem.penalty().l2_value(&point); 2], 1e-13, &case.name());
    }
}

#[test]
fn no_margin_overflows() {
    // One row is right by the margin m and the other wrong by it, so the loss is m/2 and the slope x/2.
    for size in [40.0, 800.0, 1e18, 1e150] {
        let layouts = [
            (Layout::Logistic, vec![1.0, 0.0]),
            (Layout::Softmax { n_classes: 3 }, vec![0.0, 1.0, -1.0, 0.0, 0.0, 0.0]),
        ];
        for (layout, point) in layouts {
            let problem =
                LocalProblem::new(dataset(1, vec![size; 2], layout, vec![0, 1]), 0.0, 0.0).unwrap();
            let (mut gradient, mut image) = (point.clone(), point.clone());
            let (value, curvature) = problem.expand(&point, &mut gradient);
            assert_close(&[value, gradient[0].abs()], &[size / 2.0; 2], 1e-14, "a large margin");
            curvature.product(&point, &mut image);
            assert!(image.iter().chain(&gradient).all(|value| value.is_finite()));
            let overflowing: Vec<f64> = point.iter().map(|value| value * 1e300).collect();
            assert!(problem.value_and_gradient(&overflowing, &mut gradient).is_finite());
            assert!(
                gradient
                    .iter()
                    .chain(&problem.data().design().probabilities(&overflowing))
                    .all(|value| value.is_finite())
            );
        }
    }
}

#[test]
fn a_tiny_loss_keeps_its_digits() {
    for (layout, point) in [
        (Layout::Logistic, vec![1.0, 0.0]),
        (Layout::Softmax { n_classes: 2 }, vec![0.0, 1.0, 0.0, 0.0]),
    ] {
        let problem =
            LocalProblem::new(dataset(1, vec![-100.0, 100.0], layout, vec![0, 1]), 0.0, 0.0)
                .unwrap();
        assert_close(
            &[problem.objective(&point) / (-100f64).exp()],
            &[1.0],
            1e-14,
            "ln(1 + e⁻¹⁰⁰)",
        );
    }
}

#[test]
fn certificates_bound_the_excess_and_shrink_with_it() {
    for case in cases::all().into_iter().filter(|case| !case.is_separable) {
        let problem = case.build().local;
        let mut solver = crate::drive("gradient momentum=nesterov", &problem, &somewhere(&problem));
        let points: Vec<_> =
            (0..1500).map(|_| (solver.step(), solver.result().0.to_vec()).1).collect();
        let optimum = problem.objective(&points[1499]);
        for passes in [0.0, f64::INFINITY] {
            for point in points[..60].iter().step_by(3) {
                let bound = certify(&problem, point, passes);
                assert!(
                    bound.excess + 1e-15 >= bound.objective - optimum,
                    "{}: {bound:?} for {optimum}",
                    case.name()
                );
            }
            assert!(certify(&problem, &points[1499], passes).excess < 1e-10, "{}", case.name());
        }
    }
}

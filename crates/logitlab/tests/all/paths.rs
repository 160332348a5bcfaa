//! Paths and cross-validation, against separate fits from zero.

use logitlab::core::{LocalProblem, Pairs, Problem, objective_at_zero};
use logitlab::{Dataset, Design, FitOptions, Layout, Matrix, Path, Strength, folds};

use crate::{assert_close, bundled, dataset};

#[test]
fn each_step_and_its_held_out_loss_are_those_of_separate_fits() {
    for (name, l1_share, standardize) in
        [("heart_scale", 1.0, false), ("wine", 0.5, true), ("anes96", 0.0, true)]
    {
        let (data, options) = (
            bundled(name),
            FitOptions { standardize, tol: Some(1e-11), seed: 3, ..Default::default() },
        );
        let grid = Strength::grid(&data, &options, l1_share, 20, None).unwrap();
        let (path, folds) =
            (Path::new(&data, &grid, 3, &options, |_| true).unwrap(), folds(&data, 3, 3));
        if l1_share > 0.0 {
            assert!(path.steps[0].n_used == 0 && path.steps[1].n_used > 0, "{name}");
        }
        assert!(path.steps.iter().all(|step| step.is_converged) && path.simplest() <= path.best());
        let step = &path.steps[path.best().unwrap()];
        let options =
            FitOptions { l1: Some(step.penalty.l1()), l2: Some(step.penalty.l2()), ..options };
        let fit = |data: &Dataset<'_>| logitlab::fit(data, &options, |_| true).unwrap();
        let total_loss = |fold: u32| {
            let (test, train): (Vec<u32>, Vec<u32>) =
                (0..folds.len() as u32).partition(|&at| folds[at as usize] == Some(fold));
            let point = fit(&data.select(&train).unwrap()).point;
            test.len() as f64
                * LocalProblem::new(data.select(&test).unwrap(), 0.0, 0.0)
                    .unwrap()
                    .objective(&point)
        };
        let expected =
            [fit(&data).objective, (0..3).map(total_loss).sum::<f64>() / folds.len() as f64];
        assert_close(&[step.objective, step.held_out.unwrap().0], &expected, 1e-5, name);
    }
}

#[test]
fn folds_share_each_class_and_never_take_its_only_row() {
    let labels: Vec<u32> = [vec![0; 20], vec![1; 2], vec![2]].concat();
    let data =
        dataset(1, (0..23).map(f64::from).collect(), Layout::Softmax { n_classes: 3 }, labels);
    let dealt = folds(&data, 4, 0);
    assert!((0..4).all(|fold| dealt[..20].iter().filter(|&&own| own == Some(fold)).count() == 5));
    assert!(dealt[20] != dealt[21] && dealt[22].is_none() && dealt != folds(&data, 4, 1));
    let (grid, options) = ([Strength { strength: 0.1, l1_share: 0.0 }], FitOptions::default());
    assert!(Path::new(&data, &grid, 4, &options, |_| true).unwrap().steps[0].is_converged);
    assert!(Path::new(&data, &grid, 23, &options, |_| true).is_err());
}

/// Each predicate occurs in two events of different classes. Were the held-out event's pair given a weight, training
/// would push it down, and the loss would exceed that of the one weight that the fold has seen.
#[test]
fn a_fold_sees_only_its_own_pairs() {
    let features = Matrix::sparse(2, (0..=4).collect(), vec![0, 0, 1, 1], None).unwrap();
    let layout = Layout::Pairs(Pairs::seen(&features, &[0, 1, 0, 1], None, 2));
    let data =
        Dataset::new(Design::new(features, layout, false).unwrap(), vec![0, 1, 0, 1]).unwrap();
    let options = FitOptions { tol: Some(1e-12), ..Default::default() };
    let path =
        Path::new(&data, &[Strength { strength: 0.1, l1_share: 0.0 }], 4, &options, |_| true)
            .unwrap();
    // That weight solves (1 − σ(w))/3 = 0.1·w.
    let weight = (0..200).fold(0.0, |w: f64, _| w + 1.0 / (3.0 + 3.0 * w.exp()) - 0.1 * w);
    assert_close(&[path.steps[0].held_out.unwrap().0], &[weight.exp().ln_1p()], 1e-6, "loss");
}

#[test]
fn a_path_that_reuses_its_hessian_stays_near_each_optimum() {
    for (name, l1_share) in
        [("heart_scale", 1.0), ("wdbc", 1.0), ("wdbc", 0.0), ("anes96_pid", 0.5), ("iris", 0.0)]
    {
        let (data, options) = (bundled(name), FitOptions::default());
        let grid = Strength::grid(&data, &options, l1_share, 25, None).unwrap();
        let at_zero = objective_at_zero(&LocalProblem::new(data.borrowed(), 0.0, 0.0).unwrap());
        for step in Path::new(&data, &grid, 0, &options, |_| true).unwrap().steps {
            let (l1, l2) = (Some(step.penalty.l1()), Some(step.penalty.l2()));
            let alone = FitOptions { l1, l2, ..Default::default() };
            let least = logitlab::fit(&data, &alone, |_| true).unwrap().objective;
            let gap = (step.objective - least) / (at_zero - least);
            assert!(step.is_converged && gap < 1e-5, "{name} at {:?}: {gap}", step.penalty);
        }
    }
}

#[test]
fn a_lasso_path_starts_from_no_weights_with_offsets_too() {
    let plain = bundled("heart_scale");
    let offsets: Vec<f64> = plain.labels().iter().map(|&label| 3.0 + f64::from(label)).collect();
    let design = plain.design().borrowed().with_offsets(offsets).unwrap();
    let (data, options) = (Dataset::new(design, plain.labels()).unwrap(), FitOptions::default());
    let grid = Strength::grid(&data, &options, 1.0, 100, None).unwrap();
    let steps = Path::new(&data, &grid[..2], 0, &options, |_| true).unwrap().steps;
    assert!(steps[0].n_used == 0 && steps[1].n_used > 0);
}

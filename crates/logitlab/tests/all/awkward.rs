//! `auto` and the fast solvers against plain Newton, on random problems made awkward on purpose.

use logitlab::core::{LocalProblem, Pairs, Problem, Random, Value};
use logitlab::{Dataset, Design, Fit, FitError, FitOptions, Layout, Matrix};
use rand::{RngExt, SeedableRng};

/// Columns of any scale and offset, some collinear, some rare, with an outlier; labels that are rare or
/// nearly separated; weights that span many orders.
fn awkward(seed: u64) -> Dataset<'static> {
    let mut random = Random::seed_from_u64(seed);
    let mut pick = |choices: &[f64]| choices[random.random_range(0..choices.len())];
    let (n_rows, width) = [(60, 4), (2500, 9), (9000, 6), (80, 150), (400, 40)][seed as usize % 5];
    let (n_classes, signal, tilt) =
        (pick(&[2.0, 2.0, 3.0, 5.0]) as usize, pick(&[1.0, 4.0, 40.0]), pick(&[0.0, 0.0, 4.0]));
    let (is_unscaled, is_sparse, is_weighted) =
        (pick(&[0.0, 1.0]) > 0.0, pick(&[0.0, 1.0]) > 0.0, pick(&[0.0, 0.0, 1.0]) > 0.0);
    let (has_outlier, is_maxent) =
        (pick(&[0.0, 0.0, 1.0]) > 0.0, pick(&[0.0, 0.0, 0.0, 1.0]) > 0.0);
    let scales: Vec<f64> = (0..width)
        .map(|_| if is_unscaled { pick(&[1e-4, 1.0, 1.0, 30.0, 1e4]) } else { 1.0 })
        .collect();
    let offsets: Vec<f64> = (0..width)
        .map(|_| if is_unscaled && !is_sparse { pick(&[0.0, 0.0, 5.0, 100.0]) } else { 0.0 })
        .collect();
    let densities: Vec<f64> =
        (0..width).map(|_| if is_sparse { pick(&[0.01, 0.1, 0.5]) } else { 1.0 }).collect();
    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for row in 0..n_rows {
        let mut x: Vec<f64> = densities
            .iter()
            .map(|&density| f64::from(random.random_bool(density)) * random.random_range(-1.0..1.0))
            .collect();
        x[2] = x[0] + x[1];
        let score = |class: usize| {
            let product: f64 =
                x.iter().enumerate().map(|(at, x)| x * ((at * 7 + class * 3) as f64).sin()).sum();
            signal * product / (width as f64).sqrt()
                - tilt * class as f64
                - (-random.random_range(1e-12..1f64).ln()).ln()
        };
        let best =
            (0..n_classes).map(score).enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
        labels.push(if row < n_classes { row } else { best } as u32);
        x[3] *= if has_outlier && row == 17 { 1e5 } else { 1.0 };
        values.extend((0..width).map(|at| (x[at] + offsets[at]) * scales[at]));
    }
    let dense = Matrix::dense(n_rows, width, values).unwrap();
    let features = if is_sparse { dense.to_sparse() } else { dense };
    let layout = match n_classes {
        _ if is_maxent => Layout::Pairs(Pairs::seen(&features, &labels, None, n_classes)),
        2 => Layout::Logistic,
        _ => Layout::Softmax { n_classes },
    };
    let data = Dataset::new(Design::new(features, layout, !is_maxent).unwrap(), labels).unwrap();
    let weights: Vec<f64> = (0..n_rows).map(|_| random.random_range(-4.0..4f64).exp()).collect();
    if is_weighted { data.with_weights(weights).unwrap() } else { data }
}

fn fit(data: &Dataset<'_>, solver: &str, (l2, l1): (f64, f64), tol: f64) -> Result<Fit, FitError> {
    let options = FitOptions {
        l2: Some(l2),
        l1: Some(l1),
        solver: Some(solver.into()),
        tol: Some(tol),
        ..Default::default()
    };
    logitlab::fit(data, &FitOptions { max_passes: Some(20_000.0), ..options }, |_| true)
}

/// What is wrong with a fit, given a value that `F*` does not exceed.
fn fault(data: &Dataset<'_>, fit: &Fit, least: f64) -> Option<String> {
    let problem = LocalProblem::new(data.borrowed(), fit.l2, fit.l1).unwrap();
    let (objective, at_zero) =
        (problem.objective(&fit.point), problem.objective(&vec![0.0; fit.point.len()]));
    let is_sound =
        fit.is_converged && objective - least <= fit.gap.unwrap() * (at_zero - least) + 1e-12;
    (!is_sound).then(|| {
        format!(
            "{:?} after {} passes, gap {:?}, F {objective} for {least}",
            fit.stop, fit.passes, fit.gap
        )
    })
}

/// `LOGITLAB_FUZZ=N` tries N.
fn seeds(first: u64, usual: u64) -> std::ops::Range<u64> {
    first..first + std::env::var("LOGITLAB_FUZZ").map_or(usual, |count| count.parse().unwrap())
}

fn assert_none(faults: impl Iterator<Item = String>) {
    let faults: Vec<String> = faults.collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn auto_agrees_with_newton_and_its_gap_holds() {
    assert_none(seeds(0, 60).flat_map(|seed| {
        let (data, penalty) =
            (awkward(seed), ([1e-2, 1e-5, 1e-8, 0.0][seed as usize / 5 % 4], 0.0));
        let newton = fit(&data, "newton", penalty, 1e-13);
        [1e-3, 1e-7, 1e-12].into_iter().filter_map(move |tol| {
            let fault = match (fit(&data, "auto", penalty, tol), &newton) {
                (Ok(fit), Ok(newton)) => fault(&data, &fit, newton.objective),
                (Err(FitError::Separation(_)), Err(FitError::Separation(_))) => None,
                (auto, newton) => Some(format!("{:?} for {:?}", auto.err(), newton.as_ref().err())),
            };
            fault.map(|fault| format!("seed {seed} at {tol:e}: {fault}"))
        })
    }));
}

#[test]
fn auto_certifies_l1_problems_and_leaves_exact_zeros() {
    assert_none(seeds(100, 30).filter_map(|seed| {
        let (data, penalty) =
            (awkward(seed), [(0.0, 1e-2), (0.0, 1e-4), (1e-3, 1e-3)][seed as usize / 5 % 3]);
        let [loose, tight] = [1e-3, 1e-9].map(|tol| fit(&data, "auto", penalty, tol).unwrap());
        // At the optimum a weight is 0 wherever the slope is well inside the L1 strength.
        let (problem, mut gradient) =
            (LocalProblem::new(data.borrowed(), penalty.0, 0.0).unwrap(), tight.point.clone());
        problem.value_and_gradient(&tight.point, &mut gradient);
        let stray = (0..data.design().n_weights())
            .find(|&at| gradient[at].abs() < 0.9 * penalty.1 && tight.point[at] != 0.0);
        let fault = fault(&data, &tight, loose.objective).or(fault(&data, &loose, tight.objective));
        fault
            .or(stray.map(|at| format!("weight {at} is not 0")))
            .map(|fault| format!("seed {seed}: {fault}"))
    }));
}

#[test]
fn working_sets_find_what_the_whole_hessian_does() {
    let on = |data: &Dataset<'_>, model: &str, l1: f64| {
        let options = FitOptions {
            l1: Some(l1),
            solver: Some("proximal-newton".into()),
            parameters: vec![("model".into(), Value::Text(model.into()))],
            tol: Some(1e-6),
            ..Default::default()
        };
        logitlab::fit(data, &options, |_| true).unwrap()
    };
    assert_none((320..340).filter_map(|seed| {
        let (data, l1) = (awkward(seed), [1e-2, 1e-4][seed as usize / 5 % 2]);
        let least = on(&data, "matrix", l1).objective;
        fault(&data, &on(&data, "columns", l1), least).map(|fault| format!("seed {seed}: {fault}"))
    }));
}

/// Undamped steps are without bound here, and plain coordinate descent crawls among words of the same few rows.
#[test]
fn a_weak_lasso_over_rare_words_is_certified_in_few_passes() {
    let mut random = Random::seed_from_u64(1);
    let (n_rows, n_words, n_classes) = (1500, 4000, 6);
    let (mut starts, mut words, mut labels) = (vec![0], Vec::new(), Vec::new());
    for _ in 0..n_rows {
        let mut draw = |_| f64::from(n_words).powf(random.random_range(0.0..1.0)) as u32;
        let own = std::collections::BTreeSet::from_iter((0..8).map(&mut draw));
        labels.push(own.iter().nth(1).unwrap_or(&0) % n_classes);
        words.extend(own);
        starts.push(words.len());
    }
    let features = Matrix::sparse(n_words as usize, starts, words, None).unwrap();
    let layout = Layout::Pairs(Pairs::seen(&features, &labels, None, n_classes as usize));
    let data = Dataset::new(Design::new(features, layout, false).unwrap(), labels).unwrap();
    let fit = fit(&data, "auto", (0.0, 0.03 / f64::from(n_rows)), 1e-6).unwrap();
    assert!(fit.is_converged && fit.passes < 5000.0, "{:?} after {}", fit.gap, fit.passes);
}

#[test]
fn a_lasso_on_large_values_with_no_intercept_converges_by_default() {
    let (mut random, labels) =
        (Random::seed_from_u64(0), Vec::from_iter((0..200).map(|row| row % 2)));
    let mut value =
        |at: usize| 1e5 + f64::from(at.is_multiple_of(10)) + random.random_range(-1.0..1.0);
    let features = Matrix::dense(200, 5, Vec::from_iter((0..1000).map(&mut value))).unwrap();
    let data =
        Dataset::new(Design::new(features, Layout::Logistic, false).unwrap(), labels).unwrap();
    let options = FitOptions { l1: Some(0.01), ..Default::default() };
    assert!(logitlab::fit(&data, &options, |_| true).unwrap().is_converged);
}

#[test]
fn the_same_seed_and_threads_give_the_same_bits() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (name, penalty) in [
        ("spambase", (1e-4, 0.0)),
        ("digits", (1.0, 0.0)),
        ("movie_reviews", (1.0, 0.0)),
        ("movie_reviews", (0.0, 1e-2)),
    ] {
        let data = crate::bundled(name);
        let [first, second] =
            [(); 2].map(|_| pool.install(|| fit(&data, "auto", penalty, 1e-6).unwrap()));
        assert!(first.is_converged && first == second, "{name}");
    }
}

#[test]
fn dual_ascent_holds_the_heavy_columns_of_raw_counts_and_still_finds_the_optimum() {
    let (data, penalty) = (crate::bundled("movie_reviews"), (5e-4, 0.0));
    let [dual, newton] =
        ["sdca", "newton-cg"].map(|solver| fit(&data, solver, penalty, 1e-7).unwrap());
    assert_none(fault(&data, &dual, newton.objective).into_iter());
    // Without the anchors it takes over 700.
    assert!(dual.passes < 100.0, "{}", dual.passes);
}

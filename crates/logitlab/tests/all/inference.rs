//! Firth's correction, robust errors, class weights and evaluation, against closed forms.

use logitlab::{ClassWeights, Dataset, Evaluation, Fit, FitOptions, Layout};

use crate::{assert_close, bundled, dataset};

fn fit(data: &Dataset<'_>, options: FitOptions) -> Fit {
    let fit = logitlab::fit(data, &options, |_| true).unwrap();
    assert!(fit.is_converged);
    fit
}

fn errors(fit: &Fit) -> Vec<f64> {
    fit.standard_errors.iter().flatten().flatten().copied().collect()
}

/// Rows `x = 0` and then `x = 1`, with these counts of each class.
fn table(counts: &[f64], layout: Layout<'static>) -> Dataset<'static> {
    let n_classes = counts.len() / 2;
    let (x, y) =
        (0..counts.len()).map(|at| ((at / n_classes) as f64, (at % n_classes) as u32)).unzip();
    dataset(1, x, layout, y).with_weights(counts.to_vec()).unwrap()
}

/// In a saturated model the correction adds a half to each cell (Firth, 1993), even to an empty one.
#[test]
fn firth_adds_a_half_to_each_cell_of_a_table() {
    let firth = || FitOptions { firth: true, ..Default::default() };
    let found = fit(&table(&[7.0, 2.0, 0.0, 5.0], Layout::Logistic), firth());
    let intercept = (2.5f64 / 7.5).ln();
    assert_close(&found.point, &[11f64.ln() - intercept, intercept], 1e-8, "two classes");
    assert!(found.separation.is_none() && errors(&found).len() == 2);

    let found =
        fit(&table(&[3.0, 0.0, 6.0, 1.0, 4.0, 0.0], Layout::Softmax { n_classes: 3 }), firth());
    let (b, c) = ((0.5f64 / 3.5).ln(), (6.5f64 / 3.5).ln());
    assert_close(
        &found.point,
        &[0.0, 3f64.ln() - b, -3f64.ln() - c, 0.0, b, c],
        1e-8,
        "three classes",
    );

    // Four matched pairs in which the exposed row is always chosen.
    let pairs = dataset(
        1,
        [1.0, 0.0].repeat(4),
        Layout::Grouped { starts: vec![0, 2, 4, 6, 8].into() },
        vec![0; 4],
    );
    assert_close(&fit(&pairs, firth()).point, &[9f64.ln()], 1e-8, "pairs");
}

#[test]
fn firth_ignores_an_alias_and_the_units_of_a_column() {
    let (x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], vec![0, 0, 0, 1, 1, 1]);
    let firth = || FitOptions { firth: true, ..Default::default() };
    let plain = fit(&dataset(1, x.to_vec(), Layout::Logistic, y.clone()), firth());
    let odd = x.iter().flat_map(|x| [1e9 + 1e3 * x, 2.0 * x]).collect();
    let odd = fit(&dataset(2, odd, Layout::Logistic, y), firth());
    assert_close(&[1e3 * odd.point[0], odd.point[1]], &[plain.point[0], 0.0], 1e-7, "slopes");
    assert_eq!(odd.aliased_columns, [1]);
}

/// With an intercept alone in each arm the sandwich equals the information, and with class weights it is that of
/// the unweighted table, since they only shift the intercept.
#[test]
fn robust_errors_of_a_table_do_not_depend_on_class_weights() {
    let data = table(&[30.0, 10.0, 5.0, 10.0], Layout::Logistic);
    let expected = [(13f64 / 30.0).sqrt(), (4f64 / 30.0).sqrt()];
    assert_close(
        &errors(&fit(&data, FitOptions { robust: true, ..Default::default() })),
        &expected,
        1e-8,
        "plain",
    );
    let balanced = fit(
        &data,
        FitOptions { class_weights: Some(ClassWeights::Balanced), ..Default::default() },
    );
    assert_close(&errors(&balanced), &expected, 1e-8, "balanced");
    assert_close(&balanced.point, &[6f64.ln(), (35f64 / 20.0 / 3.0).ln()], 1e-8, "estimates");
    assert!(balanced.is_robust && (balanced.total_weight - 55.0).abs() < 1e-12);
}

/// From statsmodels: `fit(cov_type="HC0")` of Logit on anes96 and of MNLogit on anes96_pid.
#[test]
fn robust_errors_agree_with_statsmodels() {
    let robust =
        |name| errors(&fit(&bundled(name), FitOptions { robust: true, ..Default::default() }));
    let (two, many) = (robust("anes96"), robust("anes96_pid"));
    assert_close(
        &[
            two[1] / 0.04990443219,
            two[9] / 1.124799774,
            many[12] / 0.1019614226,
            many[53] / 1.762403481,
        ],
        &[1.0; 4],
        1e-7,
        "ratios",
    );
}

#[test]
fn an_evaluation_counts_weights_and_ties_and_survives_extreme_scores() {
    let data = dataset(1, vec![0.0; 5], Layout::Logistic, vec![0, 1, 0, 1, 0])
        .with_weights(vec![1.0, 2.0, 1.0, 1.0, 1.0])
        .unwrap();
    let found = Evaluation::new(&data, &[-900.0, 0.0, 0.0, 900.0, 800.0]);
    // Of the 3 × 3 pairs of weight, the row at 0 wins 2 × 1.5 and the row at 900 wins 3.
    assert_close(
        &[found.log_loss, found.accuracy, found.auc.unwrap()],
        &[(800.0 + 3.0 * 2f64.ln()) / 6.0, 0.5, 6.0 / 9.0],
        1e-12,
        "figures",
    );
    assert_eq!(
        Vec::from_iter(found.confusion),
        [((0, 0), 2.0), ((0, 1), 1.0), ((1, 0), 2.0), ((1, 1), 1.0)]
    );
    let bins: Vec<_> =
        found.calibration.iter().map(|bin| (bin.predicted, bin.observed, bin.weight)).collect();
    assert_eq!(bins, [(0.0, 0.0, 1.0), (0.5, 2.0 / 3.0, 3.0), (1.0, 0.5, 2.0)]);
}

//! Optima and standard errors against other libraries.

use logitlab::Layout;

use crate::{assert_close, bundled, dataset, fit};

#[track_caller]
fn assert_seven_digits(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let ratios: Vec<f64> =
        found.into_iter().zip(expected).map(|(found, expected)| found / expected).collect();
    assert_close(&ratios, &vec![1.0; expected.len()], 5e-8, "a ratio to the reference");
}

/// scikit-learn 1.9.1, `LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12)`, on raw columns.
#[test]
fn penalised_optima_match_scikit_learn() {
    let all = &[
        "auto",
        "newton",
        "fisher",
        "newton-cg",
        "dfp",
        "bfgs",
        "lbfgs",
        "sampled-newton",
        "proximal-newton",
    ][..];
    let optima = [
        ("spambase", 0.2116489193385656, all),
        ("wdbc", 0.09454237474601628, all),
        ("wine", 0.06223571989679359, all),
        ("digits", 0.009478214903505061, &["auto", "newton-cg"]),
    ];
    for (name, optimum, solvers) in optima {
        let data = bundled(name);
        for solver in solvers {
            let fit = fit(&data, solver, 1.0 / data.total_weight()).unwrap();
            assert!(fit.is_converged, "{solver} on {name}");
            assert_close(&[fit.objective], &[optimum], 1e-13, &format!("{solver} on {name}"));
        }
    }
}

/// statsmodels, `Logit(y, X).fit(tol=1e-13)`, with the constant last.
#[test]
fn logistic_estimates_match_statsmodels() {
    let estimates = [
        -4.011511718e-05,
        0.01734383805,
        0.5898264154,
        -0.8684650399,
        -0.4342613643,
        1.026372683,
        0.002218304607,
        0.04405776303,
        0.02237818226,
        -2.215852282,
    ];
    let errors = [
        0.0001196236079,
        0.05114191944,
        0.1165182011,
        0.1148112506,
        0.1052419001,
        0.08027185898,
        0.008577956121,
        0.08899295307,
        0.02410354442,
        1.0479147,
    ];
    for solver in ["auto", "fisher", "lbfgs", "gradient"] {
        let fit = fit(&bundled("anes96"), solver, 0.0).unwrap();
        assert_close(&[fit.objective], &[0.22503023639654982], 1e-14, solver);
        assert_seven_digits(fit.point, &estimates);
        assert_seven_digits(fit.standard_errors.unwrap().into_iter().flatten(), &errors);
    }
}

/// statsmodels, `MNLogit`: the intercepts of the classes after the first.
#[test]
fn softmax_estimates_match_statsmodels() {
    let fit = fit(&bundled("anes96_pid"), "auto", 0.0).unwrap();
    let (first, errors) = (fit.point.len() - 7, fit.standard_errors.unwrap());
    assert_close(&[fit.objective], &[1.483028426378055], 1e-14, "F");
    assert_eq!((fit.point[first], errors[first]), (0.0, None));
    let intercepts =
        [-0.09511198991, -1.970506933, -3.292485939, -4.10715082, -4.002213976, -7.987334411];
    assert_seven_digits(fit.point[first + 1..].iter().copied(), &intercepts);
    let expected = [0.8779913892, 1.072887106, 1.522504997, 1.271159836, 1.134518164, 1.409403886];
    assert_seven_digits(errors[first..].iter().flatten().copied(), &expected);
}

/// statsmodels, `ConditionalLogit` by Newton, on the first two columns. Its standard errors come from
/// a numerical Hessian. The third column is the same within each group, so it has no effect.
#[test]
fn grouped_estimates_match_statsmodels() {
    let values = (0..180)
        .flat_map(|row| {
            [f64::from(row).sin(), f64::from(row * row).cos(), 1e6 + f64::from(row / 3)]
        })
        .collect();
    let layout = Layout::Grouped { starts: (0..=180).step_by(3).collect() };
    let data =
        dataset(3, values, layout, (0..60).map(|group| (group * group + group / 2) % 3).collect());
    let sparse = data.clone().with_features(data.design().features().to_sparse()).unwrap();
    for (data, solver) in [(&data, "auto"), (&sparse, "auto"), (&data, "iis")] {
        let fit = fit(data, solver, 0.0).unwrap();
        assert_close(&[fit.objective], &[1.0979967394161436], 1e-14, solver);
        assert_seven_digits(fit.point, &[-0.009264400398, -0.06256212895]);
        let errors: Vec<f64> = fit.standard_errors.unwrap().into_iter().flatten().collect();
        assert_close(&errors, &[0.2443869666, 0.2339371861], 1e-6, solver);
        assert_eq!(fit.aliased_columns, [2]);
    }
}

//! Separation is found where it exists, and never claimed of data that only come close.

use logitlab::{Dataset, FitError, Layout};

use crate::{assert_close, bundled, dataset, fit};

fn separating_columns(data: &Dataset<'_>, solver: &str) -> Vec<usize> {
    let Err(FitError::Separation(mut separation)) = fit(data, solver, 0.0) else {
        panic!("{solver} found no separation")
    };
    separation.columns.sort_unstable();
    separation.columns
}

/// Rows on the line `x₀ + x₁ = 0` have either label, and those off it the label of their side, except
/// that one of each is on the wrong side by `overlap`. Column 2 is noise.
fn around_a_line(overlap: f64) -> Dataset<'static> {
    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for row in 0..80u32 {
        let (along, side) = (f64::from(row * 7 % 16) / 4.0 - 2.0, 2.0 * f64::from(row % 2) - 1.0);
        let distance = match row {
            0 | 1 => -overlap,
            2..40 => 0.0,
            _ => f64::from(row % 5 + 1) / 4.0,
        };
        values.extend([along + side * distance, -along, f64::from(row * row).sin()]);
        labels.push(row % 2);
    }
    dataset(3, values, Layout::Logistic, labels)
}

#[test]
fn quasi_separation_by_two_columns_is_found_whichever_solver_runs() {
    for solver in ["auto", "newton", "lbfgs", "sgd", "gis"] {
        assert_eq!(separating_columns(&around_a_line(0.0), solver), [0, 1]);
    }
}

#[test]
fn data_that_only_come_close_are_fitted() {
    for overlap in [1e-2, 1e-4] {
        assert!(fit(&around_a_line(overlap), "auto", 0.0).unwrap().is_converged, "{overlap}");
    }
    assert!(fit(&around_a_line(1e-8), "auto", 0.0).is_ok());
}

#[test]
fn real_separated_data_are_found() {
    // Setosa's petals are shorter and narrower than any other's. No one column splits the tumours.
    assert_eq!(separating_columns(&bundled("iris"), "auto"), [2, 3]);
    for name in ["wdbc", "wine", "digits", "movie_reviews"] {
        assert!((2..=10).contains(&separating_columns(&bundled(name), "auto").len()), "{name}");
    }
}

#[test]
fn without_a_given_penalty_separated_data_get_the_default_one() {
    let fit = logitlab::fit(&bundled("iris"), &Default::default(), |_| true).unwrap();
    assert!(fit.is_converged && fit.separation.is_some() && fit.standard_errors.is_none());
    assert_eq!(fit.l2, 1.0 / 150.0);
}

#[test]
fn a_row_of_weight_zero_does_not_hide_separation() {
    let data = dataset(1, vec![-2.0, -1.0, 1.0, 2.0, 1e300], Layout::Logistic, vec![0, 0, 1, 1, 0]);
    assert_eq!(
        separating_columns(&data.with_weights(vec![1.0, 1.0, 1.0, 1.0, 0.0]).unwrap(), "auto"),
        [0]
    );
}

#[test]
fn a_columns_scale_and_offset_change_nothing_but_its_coefficient() {
    let changed = |scale: f64, offset: f64| {
        let values = (0..200u32)
            .flat_map(|row| [f64::from(row * 13 % 32) * scale + offset, f64::from(row * row).cos()])
            .collect();
        let labels = (0..200u32).map(|row| u32::from(row * 13 % 32 + row * 5 % 23 > 26)).collect();
        let fit = fit(&dataset(2, values, Layout::Logistic, labels), "auto", 0.0).unwrap();
        let errors = fit
            .standard_errors
            .unwrap_or_else(|| panic!("{scale:e} and {offset:e}: {:?}", fit.stop));
        [
            fit.objective,
            fit.point[0] * scale,
            fit.point[1],
            errors[1].unwrap(),
            errors[0].unwrap() * scale,
        ]
    };
    for (scale, offset) in [
        (1e-12, 0.0),
        (1e15, 0.0),
        (1e-200, 0.0),
        (1e200, 0.0),
        (1.0, 1.7e9),
        (1.0, 1e15),
        (0.0009765625, 500.0),
    ] {
        assert_close(
            &changed(scale, offset),
            &changed(1.0, 0.0),
            1e-8,
            &format!("{scale:e} and {offset:e}"),
        );
    }
}

#[test]
fn a_fit_that_takes_many_steps_is_not_sent_to_the_programme() {
    use logitlab_data::{Generator, GeneratorKind, Source, load};
    // The programme could not decide these 403 dense parameters in its time, and the fit would have no gap.
    let kind = GeneratorKind::MultiClass;
    let generator =
        Generator { kind, rows: 6000, columns: 12, classes: Some(31), ..Default::default() };
    let data = load(&Source::Generated(generator), &Default::default()).unwrap().dataset;
    let fit = fit(&data, "auto", 0.0).unwrap();
    assert!(fit.is_converged && fit.iterations > 25, "{} steps", fit.iterations);
}

/// Tall data are first judged by a sample, which here misses the one row that decides.
#[test]
fn one_row_in_thousands_decides_whether_a_column_separates() {
    let with_last_at = |position: f64| {
        let labels = Vec::from_iter((0..3000).map(|row| row % 2));
        let row = |at: u32| [f64::from(at * at).sin(), f64::from(at % 2) * f64::from(1 + at % 7)];
        let mut values = Vec::from_iter((0..3000).flat_map(row));
        values[2 * 2999 + 1] = position;
        dataset(2, values, Layout::Logistic, labels)
    };
    assert_eq!(separating_columns(&with_last_at(0.0), "auto"), [1]);
    assert!(fit(&with_last_at(-1.0), "auto", 0.0).unwrap().is_converged);
}

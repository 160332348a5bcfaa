//! Awkward inputs with known answers: see `tests/cases/README.md`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{assert_close, items, logitlab, texts};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")
}

fn check(case: &str) {
    let folder = cases().join(case.replace('_', "-"));
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let find = |stem| {
        let names = ["csv", "svm", "events"].map(|ending| format!("{stem}.{ending}"));
        names.into_iter().find(|name| folder.join(name).exists())
    };
    let (data, scratch) = (find("data").unwrap(), tempfile::tempdir().unwrap());
    for solver in ["auto"].into_iter().chain(texts(&expected["solvers"])) {
        println!("solver {solver}");
        let model = scratch.path().join(solver);
        let common =
            ["fit", &data, "--json", "--output", model.to_str().unwrap(), "--solver", solver];
        let ran = logitlab(&folder, &[&common[..], &texts(&expected["args"])].concat());
        let said = match expected["outcome"].as_str().unwrap() {
            "fit" => {
                let fit = ran.exits(0).json();
                check_fit(&fit, &expected);
                let rows = find("new").unwrap_or(data.clone());
                let predicted = logitlab(&folder, &["predict", model.to_str().unwrap(), &rows]);
                check_predictions(&predicted.exits(0).out, &expected);
                fit["notes"].to_string()
            }
            outcome => {
                assert!(ran.out.is_empty() && !model.exists());
                ran.exits(if outcome == "refusal" { 2 } else { 3 }).errors
            }
        };
        for word in items(&expected["must_mention"]) {
            assert!(said.contains(word.to_string().trim_matches('"')), "{said}\nlacks: {word}");
        }
    }
}

fn check_fit(fit: &Value, expected: &Value) {
    assert_eq!(fit["classes"], expected["classes"]);
    assert_close(&fit["objective"], expected["objective"].as_f64().unwrap(), 1e-9);
    if let Some(intercept) = expected["intercept"].as_f64() {
        assert_close(&fit["intercept"][0], intercept, 1e-6);
    }
    let features = texts(&fit["features"]);
    for (name, value) in expected["coefficients"].as_object().into_iter().flatten() {
        let place = features.iter().position(|feature| feature == name).unwrap();
        assert_close(&fit["coefficients"][0][place], value.as_f64().unwrap(), 1e-6);
    }
}

fn check_predictions(csv: &str, expected: &Value) {
    let classes = texts(&expected["classes"]);
    let rows: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0].join(","), format!("predicted,p_{}", classes.join(",p_")));
    for (at, wanted) in items(&expected["probabilities"]).enumerate() {
        let found: Vec<f64> = rows[at + 1][1..].iter().map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(found.len(), classes.len());
        for (found, wanted) in found.iter().zip(items(wanted)) {
            assert!(
                (found - wanted.as_f64().unwrap()).abs() < 1e-6,
                "row {at}: {found} is not {wanted}"
            );
        }
        let predicted = classes.iter().position(|&class| class == rows[at + 1][0]).unwrap();
        assert!(found.iter().all(|&other| other <= found[predicted]));
    }
}

macro_rules! cases {
    ($($case:ident)*) => {
        $(#[test] fn $case() { check(stringify!($case)) })*

        #[test]
        fn every_folder_is_listed() {
            let folders = fs::read_dir(cases()).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
            assert_eq!(folders.count(), [$(stringify!($case)),*].len());
        }
    };
}

cases! {
    collinear_columns complete_separation csv_missing_cell csv_missing_drop
    csv_spreadsheet_export csv_text_columns events_all_pairs events_pair_never_seen
    events_uneven_length label_order lasso_all_zero multinomial_no_penalty negative_weight
    newton_overshoot one_class_only quasi_separation ridge_intercept_free
    scaling_negative_value sentinel_value separated_with_penalty svm_duplicate_index
    svm_huge_index svm_untidy_rows tiny_unit_column unscaled_columns weights_as_counts
    wide_lasso
}

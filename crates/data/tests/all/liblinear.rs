//! LIBLINEAR's models. The files and the expected lines are from `liblinear-train -s 0 -B 2` and
//! `liblinear-predict -b 1` 2.3.

use logitlab_data::Model;

use crate::models::{open, predict};

const TWO: &str = include_str!("../models/liblinear-two.txt");
const THREE: &str = include_str!("../models/liblinear-three.txt");
const ROWS: &str = "1:0.5 3:-1\n";

fn assert_predicts(model: &Model, class: &str, expected: &[f64]) {
    let line = predict(model, "a.svm", ROWS, "").unwrap().0.remove(1);
    let found: Vec<f64> = line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
    let is_close = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(is_close && line.starts_with(&format!("{class},")), "{line}");
}

#[test]
fn imported_models_predict_as_liblinear_does_and_export_to_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    for (text, class, expected) in
        [(TWO, "-1", &[0.809396, 0.190604][..]), (THREE, "7", &[0.177919, 0.378707, 0.443374][..])]
    {
        let (model, path) = (open(text).unwrap(), folder.path().join("m"));
        assert_predicts(&model, class, expected);
        assert!(model.save_for_liblinear(&path).unwrap().is_empty());
        assert_eq!(Model::open(&path).unwrap(), model);
    }
}

#[test]
fn version_2_holds_each_class_against_the_rest() {
    let stored = include_str!("../models/version-2.json");
    assert_eq!(open(stored).unwrap(), open(THREE).unwrap());
    assert!(open(TWO).unwrap().to_json().contains("\"version\":1"));
}

#[test]
fn other_solvers_and_cut_files_are_refused() {
    for (text, mention) in [
        (TWO.replace("L2R_LR", "L2R_L2LOSS_SVC"), "not a logistic model"),
        (TWO[..TWO.len() - 4].to_owned(), "truncated"),
        (TWO.replace("nr_feature 3", "nr_feature 1e18"), "truncated"),
        (THREE.replace("nr_class 3", "nr_class 2"), "line 3"),
    ] {
        let message = open(&text).unwrap_err();
        assert!(message.contains(mention), "{message}");
    }
}

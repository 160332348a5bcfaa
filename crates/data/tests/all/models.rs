//! The model file, and predictions.

use std::fs;

use logitlab_core::Random;
use logitlab_data::{Inputs, Model, Schema, Training, write_atomically_with};
use rand::{RngExt, SeedableRng};

use crate::{file, options, read};

const VERSION_1: &str = include_str!("../models/version-1.json");

pub fn open(text: &str) -> Result<Model, String> {
    let (folder, _) = file("model.json", text);
    Model::open(folder.path().join("model.json")).map_err(|error| error.to_string())
}

pub fn predict(
    model: &Model,
    name: &str,
    text: &str,
    settings: &str,
) -> Result<(Vec<String>, Vec<String>), String> {
    let ((_folder, source), mut out) = (file(name, text), Vec::new());
    let notes =
        model.predict(&source, &options(settings), &mut out).map_err(|error| error.to_string())?;
    Ok((String::from_utf8(out).unwrap().lines().map(Into::into).collect(), notes))
}

/// Checks a line's class, and that its last probability has these log odds.
#[track_caller]
fn assert_line(line: &str, class: &str, log_odds: f64) {
    let probability: f64 = line.rsplit(',').next().unwrap().parse().unwrap();
    let is_right = (probability - 1.0 / (1.0 + (-log_odds).exp())).abs() < 1e-14;
    assert!(is_right && line.starts_with(&format!("{class},")), "{line}");
}

fn model_of(name: &str, text: &str, settings: &str, parameters: &[f64]) -> Model {
    Model::new(read(name, text, settings).schema, parameters.into(), Training::default()).unwrap()
}

#[test]
fn version_1_predicts_by_column_name_with_no_labels_or_weights() {
    let model = open(VERSION_1).unwrap();
    let text = "other,SITE,dose\nx,north,4\n,West,2\nx,moon,0\nx,east,\n";
    let (lines, notes) = predict(&model, "a.csv", text, r#""missing": "drop""#).unwrap();
    assert_eq!(lines[0], "predicted,p_no,\"p_yes, surely\"");
    assert_line(&lines[1], "\"yes, surely\"", 2.0);
    assert_line(&lines[2], "no", -2.0);
    assert_line(&lines[3], "no", -1.0);
    assert_eq!(lines[4..], [",,"]);
    assert!(notes[0].contains("`moon` in column `site` on line 4"), "{notes:?}");
    assert!(predict(&model, "a.csv", text, "").unwrap_err().contains("line 5: column `dose`"));
    assert!(
        predict(&model, "a.csv", "site,does\neast,1\n", "")
            .unwrap_err()
            .contains("no column `dose`")
    );
    assert!(predict(&model, "a.svm", "1 1:1\n", "").unwrap_err().contains("fitted to CSV"));
    assert_eq!(predict(&model, "a.csv", "site,dose\n", "").unwrap().0.len(), 1);
}

#[test]
fn a_lone_column_needs_no_delimiter() {
    let model = model_of("a.csv", "net dose,y\n1,0\n2,1\n", "", &[1.0, 0.0]);
    assert_line(&predict(&model, "a.csv", "net dose\n1,5\n2,5\n", "").unwrap().0[2], "1", 2.5);
    assert_line(&predict(&model, "a.csv", "net dose\n1.125\n", "").unwrap().0[1], "1", 1.125);
}

#[test]
fn the_marks_between_the_words_of_a_name_count_only_if_they_must() {
    let model = model_of("a.csv", "net dose,y\n1,0\n2,1\n", "", &[1.0, 0.0]);
    assert_line(&predict(&model, "a.csv", "z,Net.Dose\n1,2\n", "").unwrap().0[1], "1", 2.0);
    assert!(
        predict(&model, "a.csv", "net_dose,net.dose\n1,2\n", "").unwrap_err().contains("no column")
    );
}

#[test]
fn sparse_rows_need_no_label_and_lose_unknown_features() {
    let model = model_of("a.svm", "0 1:1\n1 5:1\n", "", &[1.0, 2.0, 0.0]);
    let (lines, notes) =
        predict(&model, "a.svm", &"? 3:9 5:1\n1:-1 9000000000:9\n".repeat(30_000), "").unwrap();
    assert_eq!(lines.len(), 60_001);
    for pair in lines[1..].chunks(2) {
        assert_line(&pair[0], "1", 2.0);
        assert_line(&pair[1], "0", -1.0);
    }
    assert!(
        notes[0].contains("60000 feature values, the first being index 3 on line 1"),
        "{notes:?}"
    );

    let model = model_of("a.events", "a x\nb y\n", "", &[1.0, 3.0]);
    let lines = predict(&model, "a.events", "a y new\nx:2 y\nc x\n", "").unwrap().0;
    [("b", 3.0), ("b", 1.0), ("a", -1.0)]
        .iter()
        .zip(&lines[1..])
        .for_each(|(to, line)| assert_line(line, to.0, to.1));
}

#[test]
fn grouped_rows_share_their_probability_in_the_order_of_the_file() {
    let model =
        model_of("a.csv", "g,o,x,y\na,0,1,0\na,0,2,1\n", r#""group": "g", "offset": "o""#, &[1.0]);
    let lines = predict(&model, "a.csv", "x,g,o\n1,p,0\n5,q,0\n3,p,0\n2,q,2\n", "").unwrap().0;
    let expected = [("0", -2.0), ("1", 1.0), ("1", 2.0), ("0", -1.0)];
    assert_eq!(lines.len(), 5);
    expected.iter().zip(&lines[1..]).for_each(|(to, line)| assert_line(line, to.0, to.1));
}

#[test]
fn a_model_reloads_to_the_same_bits() {
    let mut random = Random::seed_from_u64(0);
    let any = std::iter::repeat_with(|| f64::from_bits(random.random())).filter(|x| x.is_finite());
    let parameters: Vec<f64> = [-0.0, 5e-324, f64::MAX].into_iter().chain(any).take(4000).collect();
    let schema = Schema::new(
        vec!["a".into(), "\"\n".into()],
        Inputs::Indices((u64::MAX - 2000..u64::MAX).collect()),
    );
    let (model, folder) = (
        Model::new(schema, parameters, Training::default()).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    model.save(folder.path().join("m")).unwrap();
    let again = Model::open(folder.path().join("m")).unwrap();
    assert!(again == model);
    assert!(
        again.parameters().iter().zip(model.parameters()).all(|(a, b)| a.to_bits() == b.to_bits())
    );
}

#[test]
fn a_truncated_newer_or_foreign_model_is_named_as_such() {
    for (text, mention) in [
        (VERSION_1[..VERSION_1.len() / 2].to_owned(), "truncated"),
        (
            VERSION_1.replace("\"version\":1", "\"version\":3").replace("schema", "other"),
            "version 3",
        ),
        (VERSION_1.replace("\"version\":1", "\"version\":3"), "version 3"),
        (VERSION_1.replace("-2.0,", ""), "needs 4 parameters, and has 3"),
        (VERSION_1.replace("\"no\",", ""), "two classes"),
        ("x,y\n1,0\n".into(), "not a logitlab model"),
    ] {
        let message = open(&text).unwrap_err();
        assert!(message.contains(mention), "{message}");
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let (folder, _) = file("m", "old");
    let fail = |out: &mut std::io::BufWriter<&fs::File>| {
        std::io::Write::write_all(out, &[0; 1 << 20])?;
        Err(std::io::Error::other("the disk is full"))
    };
    assert!(write_atomically_with(folder.path().join("m"), fail).is_err());
    assert_eq!(fs::read(folder.path().join("m")).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

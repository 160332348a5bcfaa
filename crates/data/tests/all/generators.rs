//! Each knob of the generators does what it says.

use logitlab_core::ModelKind;
use logitlab_data::{DataOptions, Loaded, Source, load};

use crate::cells;

fn source(settings: &str) -> Source {
    Source::Generated(serde_json::from_str(&format!("{{{settings}}}")).unwrap())
}

fn generate(settings: &str) -> Loaded {
    load(&source(settings), &DataOptions::default()).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 0.15, "{found} is not near {expected}");
}

#[test]
fn each_kind_gives_its_model_and_density_and_repeats_by_seed() {
    for (kind, model) in [
        ("two-class", ModelKind::Logistic),
        ("multi-class", ModelKind::Softmax),
        ("text", ModelKind::Logistic),
        ("events", ModelKind::Pairs),
        ("grouped", ModelKind::Grouped),
    ] {
        let settings = format!(r#""kind": "{kind}", "rows": 300, "columns": 200, "density": 0.05"#);
        let data = generate(&settings).dataset;
        assert_eq!((data.shape().model, data.shape().n_events), (model, 300));
        let matrix = data.design().features();
        assert_near(matrix.n_stored() as f64, 0.05 * 200.0 * matrix.n_rows() as f64);
        assert!(data == generate(&settings).dataset);
        let checksum = |more| source(&format!("{settings}{more}")).checksum().unwrap();
        assert_ne!(checksum(""), checksum(r#", "seed": 1"#));
        assert_ne!(checksum(""), checksum(r#", "sample": 1"#));
    }
}

#[test]
fn balance_condition_and_correlation_are_met() {
    let loaded = generate(
        r#""rows": 8000, "columns": 3, "balance": 0.1, "condition": 100, "correlation": 0.8"#,
    );
    let n_last = f64::from(loaded.dataset.labels().iter().sum::<u32>());
    assert_near(n_last / (8000.0 - n_last), 0.1);
    let rows = cells(&loaded);
    let moment = |a: usize, b: usize| rows.iter().map(|row| row[a] * row[b]).sum::<f64>();
    assert_near(moment(0, 0) / moment(2, 2), 100.0);
    assert_near(moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt(), 0.8);
}

#[test]
fn bad_settings_are_refused_before_drawing() {
    for (settings, mention) in
        [(r#""density": 2"#, "`density`"), (r#""rows": 1000000000000000"#, "GB")]
    {
        let message = load(&source(settings), &DataOptions::default()).unwrap_err().to_string();
        assert!(message.contains(mention), "{message}");
    }
}

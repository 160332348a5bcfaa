//! A file of each format version stays readable.

use logitlab_results::{Results, Status};

const VERSION_1: &str = include_str!("version-1.json");

#[test]
fn version_1_is_read_without_loss() {
    let results: Results = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!((&results.runs[0].solver[..], results.runs[2].status), ("newton", Status::Budget));
    let written = serde_json::to_value(&results).unwrap();
    assert_eq!(written, serde_json::from_str::<serde_json::Value>(VERSION_1).unwrap());
}

#[test]
fn a_newer_version_is_refused_before_its_other_keys_are_read() {
    let error = serde_json::from_str::<Results>(r#"{"format_version": 2, "runs": 0}"#).unwrap_err();
    assert!(error.to_string().contains("format version 2"), "{error}");
}

//! What the commands print, write and leave alone.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{assert_close, items, logitlab, texts};

/// A 2 × 2 table, whose log odds ratio is ln 6 with standard error √(1/30 + 1/10 + 1/5 + 1/10).
const TABLE: &str = "exposed,n,y\n0,30,0\n0,10,1\n1,5,0\n1,10,1\n";

fn folder_with(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), text).unwrap();
    folder
}

#[test]
fn json_and_the_summary_give_the_closed_form_of_a_two_by_two_table() {
    let folder = folder_with(TABLE);
    let fit =
        logitlab(folder.path(), &["fit", "a.csv", "--weights", "n", "--json"]).exits(0).json();
    assert_close(&fit["coefficients"][0][0], 6f64.ln(), 1e-8);
    assert_close(&fit["intercept"][0], -3f64.ln(), 1e-8);
    assert_close(&fit["standard_errors"][0][0], (13f64 / 30.0).sqrt(), 1e-8);
    assert_close(&fit["intercept_standard_errors"][0], (4f64 / 30.0).sqrt(), 1e-8);
    assert!(
        fit["gap"].as_f64().unwrap() <= 1e-10 && fit["seconds"]["read"].as_f64().unwrap() > 0.0
    );

    let summary = logitlab(folder.path(), &["fit", "a.csv", "--weights", "n"]).exits(0).out;
    let line = summary.lines().find(|line| line.starts_with("exposed")).unwrap();
    let cells: Vec<_> = line.split_whitespace().collect();
    assert_eq!(
        cells,
        [
            "exposed",
            "1.79176",
            "0.658281",
            "2.72188",
            "0.00649121",
            "0.501553",
            "3.08197",
            "6.00000"
        ]
    );
    assert!(summary.contains("deviance 64.0822, AIC 68.0822"), "{summary}");
}

#[test]
fn softmax_without_a_penalty_has_a_reference_class() {
    let folder = folder_with("x,y\n0,a\n0,b\n0,c\n1,a\n1,b\n1,b\n1,c\n1,c\n1,c\n");
    let fit = logitlab(folder.path(), &["fit", "a.csv", "--json"]).exits(0).json();
    assert_eq!(
        (&fit["coefficients"][0], &fit["standard_errors"][0]),
        (&json!([0.0]), &json!([null]))
    );
    assert_close(&fit["coefficients"][1][0], 2f64.ln(), 1e-8);
    assert_close(&fit["coefficients"][2][0], 3f64.ln(), 1e-8);
}

#[test]
fn a_grouped_model_has_one_row_and_no_intercept() {
    let folder = folder_with("g,x,y\n1,1,1\n1,0,0\n2,1,1\n2,0,0\n3,1,0\n3,0,1\n");
    let fit = logitlab(folder.path(), &["fit", "a.csv", "--group", "g", "--json"]).exits(0).json();
    assert_close(&fit["coefficients"][0][0], 2f64.ln(), 1e-8);
    assert!(fit["intercept"].is_null() && items(&fit["coefficients"]).count() == 1);
}

#[test]
fn separation_is_said_first_and_the_default_penalty_is_recorded() {
    let folder = folder_with("dose,y\n1,0\n2,0\n3,1\n4,1\n");
    let summary = logitlab(folder.path(), &["fit", "a.csv", "-o", "m"]).exits(0).out;
    assert!(summary.starts_with("note: separation by `dose`"), "{summary}");
    assert_eq!(logitlab_data::Model::open(folder.path().join("m")).unwrap().training().l2, 0.25);
}

#[test]
fn a_failed_fit_leaves_the_model_and_the_data_alone() {
    let folder = folder_with(TABLE);
    fs::write(folder.path().join("m"), "old").unwrap();
    let short = [
        "fit",
        "wdbc",
        "--l2",
        "1e-3",
        "--solver",
        "gradient",
        "--max-passes",
        "3",
        "-o",
        "m",
        "--json",
    ];
    let ran = logitlab(folder.path(), &short).exits(4);
    assert!(ran.errors.contains("stopped short") && ran.json()["converged"] == false);
    assert!(texts(&ran.json()["notes"])[0].contains("stopped short"));
    for (arguments, mention) in [
        (["-o", "./a.csv"], "overwrite the data"),
        (["-o", "nowhere/m"], "folder"),
        (["--l2", "-1"], "l2 must be"),
        (["--solver", "neuton"], "`newton`"),
        (["--target", "z"], "a.csv, line 1"),
    ] {
        let errors =
            logitlab(folder.path(), &[&["fit", "a.csv"][..], &arguments].concat()).exits(2).errors;
        assert!(errors.contains(mention), "{errors}");
    }
    let contents = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!((contents("m"), contents("a.csv")), ("old".into(), TABLE.into()));
}

#[test]
fn predict_reads_standard_input_and_ends_quietly_on_a_closed_pipe() {
    let folder = folder_with(TABLE);
    logitlab(folder.path(), &["fit", "a.csv", "--weights", "n", "-o", "m"]).exits(0);
    let predict = |closes: bool| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
        command.current_dir(&folder).args(["predict", "m", "-"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take_if(|_| closes);
        child.stdin.take().unwrap().write_all(b"exposed\n1\n").unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(predict(false).starts_with("predicted,p_0,p_1\n1,0.33333333"));
    assert!(predict(true).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_names_the_place() {
    let folder = folder_with(TABLE);
    let saved = logitlab(folder.path(), &["fit", "a.csv", "--weights", "n", "-o", "/dev/full"]);
    assert!(saved.exits(2).errors.contains("/dev/full: No space"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
    let full = std::fs::File::create("/dev/full").unwrap();
    let printed = command.arg("solvers").stdout(full).output().unwrap();
    assert_eq!(printed.status.code(), Some(2));
    assert!(printed.stderr.starts_with(b"error: cannot write the output: No space"));
}

#[test]
fn solvers_lists_the_fixed_names() {
    let list = logitlab(".".as_ref(), &["solvers"]).exits(0).out;
    for name in
        "auto gradient sgd minibatch perceptron newton fisher dfp bfgs lbfgs gis iis".split(' ')
    {
        assert!(list.lines().any(|line| line.starts_with(&format!("{name} ("))), "{name}");
    }
}

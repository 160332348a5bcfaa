//! `show`, `evaluate`, `convert`, `completions`, and the options of `fit` that choose a model.

use std::fs;

use super::{assert_close, items, logitlab, texts};

#[test]
fn show_repeats_the_summary_and_evaluate_repeats_the_objective() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| logitlab(folder.path(), &line.split(' ').collect::<Vec<_>>());
    let (fitted, shown) =
        (run("fit anes96 --robust -o m").exits(0).out, run("show m").exits(0).out);
    assert!(
        fitted.starts_with(&shown)
            && shown.contains("robust error")
            && shown.contains("Null deviance 1282.09"),
        "{shown}"
    );
    assert!(run("show m --top 1").out.lines().nth(5).unwrap().starts_with("PID"));
    let (model, scores) =
        (run("show m --json").json(), run("evaluate m anes96 --json --plot c.pdf").exits(0).json());
    assert_close(&scores["log_loss"], model["objective"].as_f64().unwrap(), 1e-12);
    assert_eq!(
        items(&scores["confusion"]).map(|cell| cell["weight"].as_f64().unwrap()).sum::<f64>(),
        944.0
    );
    assert!(fs::read(folder.path().join("c.pdf")).unwrap().starts_with(b"%PDF"));
    assert!(run("evaluate m anes96 --plot c.png").exits(2).errors.contains(".svg or .pdf"));
    assert!(run("convert m ./m --to liblinear").exits(2).errors.contains("overwrite"));
    assert!(run("completions bash").exits(0).out.contains("--firth"));
}

#[test]
fn cross_validation_chooses_a_step_of_its_path_and_draws_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| logitlab(folder.path(), &line.split(' ').collect::<Vec<_>>());
    let [best, simplest] = ["best", "1se"].map(|rule| {
        run(&format!("fit heart_scale --cv 5 --l1-ratio 1 --choose {rule} --json --plot p.svg"))
            .exits(0)
            .json()
    });
    let chosen = items(&best["path"]).find(|step| step["chosen"] == true).unwrap();
    assert!(
        items(&best["path"])
            .all(|step| step["held_out_loss"].as_f64() >= chosen["held_out_loss"].as_f64())
    );
    assert!(chosen["l1"] == best["l1"] && simplest["l1"].as_f64() > best["l1"].as_f64());
    assert!(texts(&best["notes"])[0].contains("5 folds"));
    assert!(fs::read_to_string(folder.path().join("p.svg")).unwrap().contains("Held-out log loss"));
    let ended = run("fit heart_scale --path --l2 0.01 --steps 5 --json").exits(0).json();
    assert!(ended["l2"] == 0.01 && items(&ended["path"]).count() == 5);
    run("fit heart_scale --cv 5 --firth").exits(2);
}

#[test]
fn class_weights_are_row_weights_by_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), "x,w,y\n0,1,No\n1,3,\"a,b\"\n2,1,No\n3,3,\"a,b\"\n")
        .unwrap();
    let run = |line: &str| logitlab(folder.path(), &line.split(' ').collect::<Vec<_>>());
    let by_rows = run("fit a.csv --weights w --l2 0.1 --json").json();
    let by_class =
        run("fit a.csv --ignore w --l2 0.1 --json --class-weight a,b=6 --class-weight no=2")
            .exits(0)
            .json();
    assert_close(
        &by_class["coefficients"][0][0],
        by_rows["coefficients"][0][0].as_f64().unwrap(),
        1e-7,
    );
    assert!(
        run("fit a.csv --class-weight maybe=2")
            .exits(2)
            .errors
            .contains("no such class among No, a,b")
    );
    assert!(run("fit a.csv --firth --l2 1").exits(2).errors.contains("no penalty"));
}

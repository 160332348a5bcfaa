use std::fs;

use logitlab_report::{foreign_file, read};
use logitlab_results::{Results, Version};

use crate::made_up::{Written, results, run};

fn refusal(change: fn(&mut Results)) -> String {
    let mut results = results([run("newton", 6, 1.0)]);
    change(&mut results);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("results.json"), serde_json::to_vec(&results).unwrap()).unwrap();
    let message = read(folder.path()).unwrap_err().to_string();
    assert!(message.contains("results.json"), "{message}");
    message
}

#[test]
fn faulty_results_are_refused_by_file_and_cause() {
    assert!(refusal(|results| results.format_version = Version(99)).contains("version 99"));
    assert!(refusal(|results| results.targets.reverse()).contains("loosest first"));
    assert!(refusal(|results| results.problems.clear()).contains(r#""newton" on "spam""#));
    assert!(refusal(|results| results.runs[0].trace.passes.push(1.0)).contains("differ in length"));
}

#[test]
fn extreme_traces_draw_finite_figures() {
    let gaps = [[1.0, 0.0, 0.0], [1.0, 1e150, f64::MAX], [0.0; 3], [1.0; 3], [5e-324; 3]];
    for (gap, seconds) in gaps.into_iter().flat_map(|gap| [(gap, 0.0), (gap, 1e300)]) {
        let mut run = run("odd", 2, seconds);
        (run.trace.gap, run.trace.test_loss) = (gap.into(), gap.into());
        let report = Written::of(&[results([run])]);
        for name in ["figures/01-spam-gap.svg", "figures/01-spam-held-out-loss.svg"] {
            let svg = report.file(name);
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        }
    }
    Written::of(&[results([])]).assert_says("0 solvers on 0 problems");
}

#[test]
fn a_file_that_no_report_wrote_is_told_from_one_that_did() {
    let report = Written::of(&[results([run("newton", 6, 1.0)])]);
    assert_eq!(foreign_file(report.folder.path()), None);
    let paper = report.folder.path().join("tables.tex");
    fs::write(&paper, "my own tables").unwrap();
    assert_eq!(foreign_file(report.folder.path()), Some(paper));
}

//! The gate, on a plugin in a repository of its own.

use std::fs;
use std::process::Command;

use crate::bench::Folder;

const GATE: &str = "build: [cc, -shared, -fPIC, -I., solver.c, -o, solver.so]
baseline: counts.csv
work:
  problems: [{ name: '<heart>', data: heart_scale, l2: 0.1 }]
  solvers: [{ plugin: solver.so }, newton]
  budget: { passes: 300 }
  repeats: 1
";

const SOLVER: &str = include_str!("bench/unruly.c");

fn git(folder: &Folder, line: &str) -> String {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]);
    let output = git.args(line.split(' ')).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The exit code and `regression.md`.
fn gate(folder: &Folder, options: &[&str]) -> (i32, String) {
    let output = folder.logitlab(&["regress", "gate.yaml"]).args(options).output().unwrap();
    let report = fs::read_to_string(folder.path("results/regress/regression.md"));
    (
        output.status.code().unwrap(),
        report.unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into()),
    )
}

#[test]
fn a_plugin_is_held_to_its_base_and_its_baseline() {
    let folder = Folder::new();
    folder.write("gate.yaml", GATE);
    folder.write("solver.c", SOLVER);
    folder.write("logitlab.h", include_str!("../../../../include/logitlab.h"));
    folder.write(".gitignore", "*.so\nresults\n");
    for line in ["init -q", "add .", "commit -qm first"] {
        git(&folder, line);
    }
    let against_head = || gate(&folder, &["--base", "HEAD"]);
    let (code, report) = against_head();
    assert!(code == 0 && report.starts_with("## No regression"), "{report}");
    assert_eq!(git(&folder, "status --porcelain"), "");
    assert_eq!(gate(&folder, &["--base", "nowhere"]).0, 2);

    // A shorter step needs a quarter more iterations, which a blessing accepts.
    folder.write("solver.c", &SOLVER.replace(".real = 1}", ".real = 0.8}"));
    let (code, report) = against_head();
    assert!(code == 1 && report.contains("| work | unruly | \\<heart\\> |"), "{report}");
    let junit = fs::read_to_string(folder.path("results/regress/junit.xml")).unwrap();
    assert!(junit.contains("failures=\"1\"") && junit.contains("work.&#60;heart&#62;"), "{junit}");
    assert!(folder.logitlab(&["bless", "gate.yaml"]).output().unwrap().status.success());
    let (code, report) = against_head();
    assert!(code == 0 && report.contains("and blessed"), "{report}");

    // No blessing excuses another optimum.
    folder.write(
        "solver.c",
        &SOLVER.replace("s->rate * s->gradient[i]", "s->rate * (s->gradient[i] + 0.01 * point[i])"),
    );
    assert_eq!(gate(&folder, &[]).0, 1);
    assert!(folder.logitlab(&["bless", "gate.yaml"]).output().unwrap().status.success());
    let (code, report) = against_head();
    assert!(code == 1 && report.contains("| answers | unruly |"), "{report}");

    folder.write("solver.c", &SOLVER.replace("{\"unruly\"", "{\"renamed\""));
    let (code, report) = against_head();
    assert!(
        code == 0
            && report.contains("New solvers: renamed")
            && report.contains("Removed solvers: unruly"),
        "{report}"
    );
}

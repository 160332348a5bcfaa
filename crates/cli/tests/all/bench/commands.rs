//! Solvers that are other programs.

use std::process::Command;

use logitlab_results::Status;

use super::{Folder, run};

/// F(w) = −¾·ln σ(w) − ¼·ln σ(−w), least at w = ln 3 = 1.0986123.
fn coin() -> (Folder, &'static str) {
    let folder = Folder::new();
    folder.write("coin.csv", "x,y\n1,1\n1,1\n1,1\n1,0\n");
    (folder, "problems: [{ data: coin.csv, intercept: false }]\ntargets: 1e-6\nrepeats: 3\n")
}

/// It answers each request with its first argument.
const PARROT: &str = r#"echo $$ >> pids; read problem; echo 'starting up'
echo '@logitlab {"mode": "tolerance"}'
while read request; do
  [ "$1" = babble ] && { yes & echo $! >> pids; wait; }
  echo "@logitlab $1"
done"#;

#[test]
fn the_loosest_tolerance_that_reaches_a_target_is_repeated() {
    // Its weight is off by the tolerance t, for a gap of (3/32)·t²/0.1308: 1e-6 at t = 0.00118.
    let (folder, problem) = coin();
    folder.write(
        "near.sh",
        r#"read problem; echo '@logitlab {"mode": "tolerance"}'
while read request; do
  echo "$request" | awk -F '[:}]' '{ printf "@logitlab {\"seconds\": 0.25, \"weights\": [%.15f]}\n", log(3) + $2 }'
done"#,
    );
    let results =
        folder.race(&format!("{problem}solvers: [{{ name: near, command: sh near.sh }}]"));
    let target = &results.runs[0].targets[0];
    assert_eq!((target.tolerance, target.iterations), (Some(1e-3), None));
    assert_eq!(target.timings, [0.25; 3]);
}

#[test]
fn a_command_is_judged_by_its_weights_and_costs_only_its_own_run() {
    let (folder, problem) = coin();
    folder.write("parrot.sh", PARROT);
    let cases = [
        (r#"{"seconds": 0, "weights": [1.0]}"#, Status::Stalled, "no tolerance"),
        (r#"{"seconds": 9, "weights": [1.0986123]}"#, Status::Budget, "0.5 seconds"),
        (r#"{"seconds": 0, "weights": [1, 2]}"#, Status::Crashed, "2 weights"),
        (r#"{"seconds": 0}"#, Status::Crashed, "0 weights"),
        (r#"{"seconds": 0, "weights": [null]}"#, Status::Diverged, "NaN"),
        (r#"{"weights": [1]}"#, Status::Crashed, "`seconds`"),
        (r#"{"unsupported": "too small"}"#, Status::Unsupported, "too small"),
        ("nonsense", Status::Crashed, "unreadable"),
        ("babble", Status::Timeout, "no answer"),
    ];
    let mut config = format!("{problem}budget: {{ seconds: 0.5 }}\nsolvers:\n");
    for (at, (answer, ..)) in cases.iter().enumerate() {
        config += &format!("- {{ name: p{at}, command: [sh, parrot.sh, '{answer}'] }}\n");
    }
    let results = folder.race(&(config + "- { name: absent, command: ./absent }"));
    for (run, (answer, status, words)) in results.runs.iter().zip(cases) {
        assert_eq!(run.status, status, "{answer}: {}", run.message);
        assert!(run.message.contains(words) && run.targets.is_empty(), "{answer}: {}", run.message);
    }
    assert_eq!(run(&results, "absent").status, Status::Unsupported);
    folder.assert_no_process_is_left();
}

#[test]
fn a_command_that_takes_steps_has_each_counted() {
    let (folder, problem) = coin();
    folder.write(
        "steps.sh",
        r#"read problem; echo '@logitlab {"mode": "steps"}'
while read request; do
  step=$(echo "$request" | tr -dc 0-9)
  weight=$(echo 0.5 1.0 1.09 1.0986 | cut -d ' ' -f "$step")
  echo "@logitlab {\"seconds\": 0.$step, \"passes\": ${step}0, \"weights\": [$weight]}"
done"#,
    );
    let results =
        folder.race(&format!("{problem}solvers: [{{ name: steps, command: sh steps.sh }}]"));
    let target = &results.runs[0].targets[0];
    assert_eq!((target.iterations, target.passes, target.seconds), (Some(4), Some(40.0), 0.4));
    assert_eq!(results.runs[0].trace.iterations, [0, 1, 2, 3, 4]);
}

#[test]
#[ignore = "needs python3 with NumPy and SciPy"]
fn the_documented_python_solver_takes_the_steps_of_the_linked_one() {
    assert!(Command::new("python3").args(["-c", "import scipy"]).status().unwrap().success());
    let page = include_str!("../../../../../docs/command-solvers.md");
    let example = page.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new();
    folder.write("descent.py", example);
    folder.write("main.py", "import descent");
    let config = "problems: [{ data: { kind: [two-class, text] }, l2: 0.1 }]\nsolvers:
- { name: python, command: python3 main.py, rate: 1 }\n- { name: gradient, step: constant, rate: 1 }";
    for pair in folder.race(config).runs.chunks(2) {
        assert_eq!(pair[0].status, Status::Reached, "{}", pair[0].message);
        assert_eq!(pair[0].targets[2].iterations, pair[1].targets[2].iterations);
    }
    assert!(folder.rerun(config, &[]).is_empty());
    folder.write("descent.py", &format!("{example}\n# An imported file has changed.\n"));
    assert_eq!(folder.rerun(config, &[]), ["python[rate=1]"; 2]);
}

//! What is reused, and what is not.

use std::process::Stdio;

use super::{Folder, HEART};

#[test]
fn a_run_is_reused_only_while_its_build_parameters_and_data_stay() {
    let folder = Folder::with_plugin();
    folder.compile("second.so", &[]);
    folder.write("rows.csv", "x,y\n1,0\n2,1\n3,0\n4,1\n");
    let config = "problems: [{ data: rows.csv, l2: 1 }]\nthreads: 1\nbudget: { iterations: 50 }
solvers: [{ name: lbfgs, memory: 5 }, { plugin: unruly.so }, { plugin: second.so, name: second }]";
    let all = ["lbfgs[memory=5]", "unruly", "second"];
    assert_eq!(folder.rerun(config, &[]), all);
    let first = folder.results();
    assert!(folder.rerun(config, &[]).is_empty());
    assert_eq!(folder.results().runs, first.runs);

    folder.compile("second.so", &["-O1"]);
    assert_eq!(folder.rerun(config, &[]), ["second"]);
    assert_eq!(folder.rerun(&config.replace("memory: 5", "memory: 6"), &[]), ["lbfgs[memory=6]"]);
    assert_eq!(folder.rerun(config, &["--fresh", "--only", "unruly"]), ["unruly"]);
    assert_eq!(folder.results().runs.len(), 1);
    assert_eq!(folder.rerun(&config.replace("threads: 1", "threads: 2"), &[]), all);
    folder.write("rows.csv", "x,y\n1,0\n2,1\n3,0\n5,1\n");
    assert_eq!(folder.rerun(config, &[]), all);
    assert_ne!(folder.results().problems[0].optimum, first.problems[0].optimum);

    for saved in std::fs::read_dir(folder.path("out/.saved/v1")).unwrap() {
        std::fs::write(saved.unwrap().path(), "{\"run\":").unwrap();
    }
    assert_eq!(folder.rerun(config, &[]), all);
}

#[test]
fn two_benchmarks_in_one_folder_take_turns() {
    let folder = Folder::with_plugin();
    let config = format!("{HEART}solvers: [{{ plugin: unruly.so, fault: slow-start }}]");
    let mut command = folder.command(&config);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    for mut benchmark in [command.spawn().unwrap(), command.spawn().unwrap()] {
        assert!(benchmark.wait().unwrap().success());
    }
    assert_eq!(folder.processes().len(), 1, "the second reuses the run of the first");
    assert_eq!(folder.results().runs.len(), 1);
}

#[test]
fn files_that_are_not_logitlabs_are_not_replaced() {
    for name in ["out/report.md", "out/results.json"] {
        let folder = Folder::new();
        std::fs::create_dir(folder.path("out")).unwrap();
        folder.write(name, "mine");
        let output = folder.command(&format!("{HEART}solvers: [newton]")).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_eq!(std::fs::read_to_string(folder.path(name)).unwrap(), "mine");
    }
}

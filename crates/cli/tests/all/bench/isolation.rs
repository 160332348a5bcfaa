//! A solver that misbehaves costs its own run only.

use std::process::Stdio;

use logitlab_results::Status;

use super::{Folder, HEART, run, wait_until};

#[test]
fn each_misbehaviour_gets_its_status_and_keeps_its_trace() {
    let cases = [
        ("segfault", Status::Crashed, "segmentation fault"),
        ("orphan", Status::Crashed, "segmentation fault"),
        ("fail", Status::Crashed, "lost my way"),
        ("exit", Status::Crashed, "code 0; it last wrote: goodbye"),
        ("eat", Status::Crashed, "memory limit of 50 MB"),
        ("hang", Status::Timeout, "no answer"),
        ("nan", Status::Diverged, "weight 1 became NaN"),
        ("stall", Status::Stalled, "no further step"),
        ("print", Status::Reached, ""),
    ];
    let faults = cases.map(|case| case.0).join(", ");
    let folder = Folder::with_plugin();
    let config = format!(
        "{HEART}targets: [0.5, 1e-6]\nbudget: {{ seconds: 2, memory_mb: 50 }}\nrepeats: 1
solvers: [{{ plugin: unruly.so, fault: [{faults}, decline, none] }}]"
    );
    let output = folder.succeed(&config, &[]);
    let results = folder.results();
    let sound = run(&results, "unruly[fault=none]");
    assert_eq!(sound.status, Status::Reached);
    for (fault, status, words) in cases {
        let run = run(&results, &format!("unruly[fault={fault}]"));
        assert_eq!(run.status, status, "{fault}: {}", run.message);
        assert!(run.message.contains(words), "{fault}: {}", run.message);
        assert_eq!(run.trace.gap[..3], sound.trace.gap[..3], "{fault}");
        assert_eq!(run.targets[0].iterations, sound.targets[0].iterations, "{fault}");
        assert_eq!(run.targets.len(), if status == Status::Reached { 2 } else { 1 }, "{fault}");
    }
    let declined = run(&results, "unruly[fault=decline]");
    assert_eq!((declined.status, &declined.message[..]), (Status::Unsupported, "not today"));
    assert!(
        !String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains("chatter")
    );
    folder.assert_no_process_is_left();
}

#[test]
fn killing_the_benchmark_ends_its_run_and_the_next_goes_on() {
    let folder = Folder::with_plugin();
    let config = format!(
        "{HEART}budget: {{ seconds: 100 }}\nsolvers: [newton, {{ plugin: unruly.so, fault: hang }}, lbfgs]"
    );
    let mut benchmark = folder.command(&config).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.processes().len() == 2);
    benchmark.kill().unwrap();
    benchmark.wait().unwrap();
    folder.assert_no_process_is_left();
    assert_eq!(folder.rerun(&config, &["--only", "newton,lbfgs"]), ["lbfgs"]);
}

#[test]
fn bad_plugins_are_refused_before_the_race() {
    let folder = Folder::new();
    folder.write("text.so", "not a library");
    folder.compile("other.so", &["-Dlogitlab_plugin=something_else"]);
    folder.compile("future.so", &["-DVERSION=99"]);
    folder.compile("crash.so", &["-DCRASH_ON_LOAD"]);
    for (file, cause) in [
        ("absent.so", "does not exist"),
        ("text.so", "cannot be loaded"),
        ("other.so", "not a logitlab plugin"),
        ("future.so", "ABI version 99"),
        ("crash.so", "SIGABRT"),
    ] {
        let error = folder.refusal(&format!("{HEART}solvers:\n- newton\n- plugin: {file}"));
        assert!([file, cause, "line 5"].iter().all(|words| error.contains(words)), "{error}");
    }
}

#[test]
fn a_panic_in_a_rust_plugin_costs_its_own_run() {
    let library = logitlab_fixtures::library();
    let results = Folder::new().race(&format!(
        "{HEART}solvers: [{{ plugin: {library:?}, name: panics }}, {{ plugin: {library:?}, name: sound }}]"
    ));
    let (panicked, sound) = (run(&results, "panics"), run(&results, "sound"));
    assert_eq!((panicked.status, sound.status), (Status::Crashed, Status::Reached));
    assert!(panicked.message.contains("the third step is too much"), "{}", panicked.message);
    assert_eq!(panicked.trace.gap, sound.trace.gap[..3]);
}

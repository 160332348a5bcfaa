//! `logitlab check-solver`, and the example in C in a race.

use std::fs;
use std::path::Path;
use std::process::Command;

use logitlab_fixtures::{checkout, compile_c, library};

/// The exit code, standard output and standard error.
fn check_solver(subject: &Path, options: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
    let output = command.arg("check-solver").arg(subject).args(options).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_sound_solver_exits_0_whatever_it_prints() {
    for (subject, options) in [(Path::new("lbfgs"), &[][..]), (&library(), &["--method=prints"])] {
        let (code, out, error) = check_solver(subject, options);
        assert_eq!((code, &*error), (0, ""), "{out}");
        assert!(out.contains("ok       guarantee") && out.ends_with("No rule is broken.\n"));
    }
}

#[test]
fn each_broken_rule_is_named() {
    let (code, out, error) = check_solver(&library(), &["--method=wrong-on-sparse"]);
    assert_eq!((code, &*error), (1, "error: wrong-on-sparse breaks: guarantee, storage\n"));
    assert!(out.contains("BROKEN   storage") && out.contains("ok       seed"), "{out}");
}

#[test]
fn a_library_that_crashes_or_hangs_gets_a_verdict() {
    for (method, timeout, phrase) in [
        ("segfaults", "20", "SIGSEGV"),
        ("aborts", "20", "> last words"),
        ("exits", "20", "it crashed (exit status: 0)"),
        ("hangs", "2", "it hung"),
        ("hangs-noisily", "2", "> still here"),
    ] {
        let (code, out, error) =
            check_solver(&library(), &["--method", method, "--timeout", timeout]);
        assert_eq!((code, error), (1, format!("error: {method} breaks: survival\n")), "{out}");
        assert!(out.contains("- logistic, dense, intercept, L2: it "), "{out}");
        assert!(out.contains(phrase) && out.contains("not run  guarantee"), "{out}");
    }
}

#[test]
fn a_library_that_crashes_on_loading_gets_a_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let options = ["-DTABLE=(abort(), &plugin)"];
    let library = compile_c("crates/plugin/tests/c/views.c", &options, folder.path());
    let (code, out, _) = check_solver(&library, &[]);
    assert!(code == 1 && out.contains("on loading: it crashed"), "{out}");
}

#[test]
fn what_is_no_solver_is_bad_input() {
    for (subject, cause) in [
        ("nweton", "unknown solver `nweton`; the nearest is `newton`"),
        ("libabsent.so", "plugin libabsent.so: the file does not exist"),
        ("Cargo.toml", "cannot be loaded as a shared library"),
    ] {
        let (code, out, error) = check_solver(Path::new(subject), &[]);
        assert!(code == 2 && out.is_empty() && error.contains(cause), "{error}");
    }
}

#[test]
fn the_example_in_c_reaches_every_target_of_its_race() {
    let folder = tempfile::tempdir().unwrap();
    let at = |place: &str| folder.path().join(place);
    for place in ["examples/c/race.yaml", "datasets/spambase.csv"] {
        fs::create_dir_all(at(place).parent().unwrap()).unwrap();
        fs::copy(checkout().join(place), at(place)).unwrap();
    }
    fs::create_dir(at("target")).unwrap();
    let library = compile_c("examples/c/spectral.c", &[], &at("target"));
    fs::rename(library, at("target/libspectral.so")).unwrap();
    let mut bench = Command::new(env!("CARGO_BIN_EXE_logitlab"));
    bench.current_dir(folder.path()).args(["bench", "examples/c/race.yaml", "--out", "out"]);
    let output = bench.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let results: serde_json::Value =
        serde_json::from_slice(&fs::read(at("out/results.json")).unwrap()).unwrap();
    let run = results["runs"].as_array().unwrap().iter().find(|run| run["solver"] == "spectral");
    assert_eq!(run.unwrap()["status"], "reached");
    assert_eq!(run.unwrap()["targets"].as_array().unwrap().len(), 3);
}

//! A wrong config is refused with its line, before anything runs.

use std::path::Path;

use super::Folder;

const SOUND: &str = "\
problems:
  - name: heart
    data: heart_scale
    missing: drop
    l2:
      - 0.1
      - 0.2
  - data: { rows: 50 }
solvers:
  - newton
  - name: sgd
    order: cyclic
    problems: [heart]
    tune: { rate: { from: 0.1, to: 1 } }
budget: { seconds: 1 }
targets: [1.0e-2]
repeats: 2
";

#[test]
fn a_fault_names_its_line_and_the_nearest_name() {
    let folder = Folder::new();
    for (right, wrong, line, words) in [
        ("repeats", "repeat", 17, "nearest is `repeats`"),
        ("repeats: 2", "repeats: 0", 17, "whole number"),
        ("seconds", "secs", 15, "nearest is `seconds`"),
        ("1.0e-2", "2", 16, "below 1"),
        ("missing", "mising", 4, "nearest is `missing`"),
        ("drop", "dorp", 4, "nearest is `drop`"),
        ("heart_scale", "hart_scale", 3, "nearest name is `heart_scale`"),
        ("heart_scale", "absent.csv", 3, "absent.csv"),
        ("- 0.2", "- -0.2", 7, "at least 0"),
        ("- 0.2", "- .nan", 7, "at least 0"),
        ("- 0.2", "- 0.1", 2, "two problems are named `heart[l2=0.1]`"),
        ("missing: drop", "C: 1", 6, "not both"),
        ("rows", "row", 8, "nearest is `rows`"),
        ("rows: 50", "rows: 1", 8, "at least 2"),
        ("- newton", "- nevton", 10, "nearest is `newton`"),
        ("- newton", "- newton\n  - newton", 11, "two solvers are called `newton`"),
        ("name: sgd", "nme: sgd", 11, "`nme`"),
        ("order", "ordr", 12, "nearest is `order`"),
        ("cyclic", "ciclic", 12, "nearest is `cyclic`"),
        ("problems: [heart]", "problem: [heart]", 13, "nearest is `problems`"),
        ("[heart]", "[hart]", 13, "nearest is `heart`"),
        ("rate", "rat", 14, "nearest is `rate`"),
        ("from: 0.1", "from: -1", 14, "above 0"),
        ("    order", "\torder", 12, "tab"),
    ] {
        let error = folder.refusal(&SOUND.replace(right, wrong));
        let place = format!("race.yaml, line {line}: ");
        assert!(error.contains(&place) && error.contains(words), "{wrong}: {error}");
    }
    assert!(folder.refusal("").contains("a config must be keys with values"));
    let output = folder.command(SOUND).args(["--only", "nevton"]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("nearest is `newton`"));
}

#[test]
fn bad_data_in_a_later_problem_are_found_before_the_first_run() {
    let folder = Folder::new();
    folder.write("bad.svm", "1 1:2\n0 1:oops\n");
    let error = folder.refusal(&SOUND.replace("{ rows: 50 }", "bad.svm"));
    assert!(error.contains("line 8") && error.contains("bad.svm"), "{error}");
}

#[test]
fn the_shipped_configs_are_sound() {
    let folder = Folder::new();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs").read_dir().unwrap() {
        let Some(path) = Some(file.unwrap().path()).filter(|path| path.is_file()) else { continue };
        // Every solver is checked before `--only` is, and no data are read.
        let output = folder.logitlab(&["bench", "--only", "?"]).arg(&path).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(error.starts_with("error: --only"), "{error}");
    }
}

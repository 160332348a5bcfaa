//! `logitlab fit`, `predict` and `solvers`.

mod cases;
mod commands;
mod models;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// How a command ended.
struct Ran {
    code: i32,
    out: String,
    errors: String,
}

fn logitlab(folder: &Path, arguments: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Ran { code: output.status.code().unwrap(), out, errors }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.errors);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> Vec<&str> {
    items(list).map(|item| item.as_str().unwrap()).collect()
}

/// Within `tolerance` of `expected`, relative to its size. An expected 0 must be exact.
#[track_caller]
fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    let found = found.as_f64().unwrap();
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}

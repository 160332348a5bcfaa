//! The project's chores, run as `cargo xtask TASK`. Logic that users need lives in the crates.

mod breadth;
mod cargo;
mod edits;
mod gate;
mod header;
mod layers;
mod new_solver;
mod peers;
mod plugin;
mod test;
mod tutorial;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

struct Task {
    name: &'static str,
    arguments: &'static str,
    help: &'static str,
    run: fn(&[OsString]) -> Result<ExitCode>,
}

const TASKS: &[Task] = &[
    Task {
        name: "bench",
        arguments: "CONFIG [--out DIR] [OPTIONS]",
        help: "Build the release `logitlab` and race the config's solvers",
        run: |arguments| cargo::run_logitlab("bench", arguments),
    },
    Task {
        name: "test",
        arguments: "[--python [PYTEST OPTIONS]]",
        help: "Run the Rust tests and the Python tests, or with --python only those",
        run: test::run,
    },
    Task {
        name: "check-solver",
        arguments: "NAME-OR-LIBRARY [OPTIONS]",
        help: "Run the conformance suite; exit 1 names each broken rule",
        run: |arguments| cargo::run_logitlab("check-solver", arguments),
    },
    Task {
        name: "regress",
        arguments: "[--base REV] [--out DIR]",
        help: "Judge answers, work counts and time against REV and the baseline; exit 1 on a regression",
        run: |arguments| gate::run("regress", arguments),
    },
    Task {
        name: "bless",
        arguments: "",
        help: "Write the present work counts to configs/regress/baseline.csv",
        run: |arguments| gate::run("bless", arguments),
    },
    Task {
        name: "install-peers",
        arguments: "",
        help: "Install the other libraries that configs/peers.yaml races, under peers/",
        run: peers::install,
    },
    Task {
        name: "breadth",
        arguments: "[features] [solvers] [dask]",
        help: "Time every feature through the command, Rust and Python, beside its peers",
        run: breadth::run,
    },
    Task {
        name: "new-solver",
        arguments: "NAME [--outside DIR]",
        help: "Make a working solver crate, wired in under crates/solvers or as a plugin in DIR",
        run: new_solver::run,
    },
    Task {
        name: "plugin",
        arguments: "NAME",
        help: "Build crates/solvers/NAME as a plugin, and print the library's path",
        run: plugin::run,
    },
    Task {
        name: "plugin-overhead",
        arguments: "",
        help: "Count each solver's instructions linked and loaded; needs valgrind",
        run: plugin::measure_overhead,
    },
    Task {
        name: "header",
        arguments: "[--check]",
        help: "Generate include/logitlab.h, or exit 1 if it has drifted",
        run: header::run,
    },
    Task {
        name: "layers",
        arguments: "",
        help: "Check that dependencies between crates point one way",
        run: layers::run,
    },
    Task {
        name: "tutorial",
        arguments: "",
        help: "Follow docs/tutorial.md in an empty folder, target/tutorial",
        run: tutorial::run,
    },
];

/// The error for arguments that the task `name` does not take.
fn misuse(name: &str) -> anyhow::Error {
    let arguments = TASKS.iter().find(|task| task.name == name).map_or("", |task| task.arguments);
    anyhow::anyhow!("usage: cargo xtask {name} {arguments}")
}

fn usage() -> String {
    let entry = |task: &Task| format!("\n  {} {}\n      {}", task.name, task.arguments, task.help);
    format!("Usage: cargo xtask TASK\n\nTasks:{}", TASKS.iter().map(entry).collect::<String>())
}

/// Prints a line, and ignores a closed pipe.
fn say(text: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{text}");
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let Some((name, arguments)) = arguments.split_first() else {
        bail!("name a task\n\n{}", usage());
    };
    match TASKS.iter().find(|task| name == task.name) {
        Some(task) => (task.run)(arguments),
        None if ["help", "--help", "-h"].iter().any(|help| name == help) => {
            say(&usage());
            Ok(ExitCode::SUCCESS)
        }
        None => bail!("there is no task `{}`\n\n{}", name.display(), usage()),
    }
}

fn main() -> ExitCode {
    run(&std::env::args_os().skip(1).collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

//! The `logitlab` command: arguments and printing, one module per subcommand.

mod datasets;
mod exit;
mod report;
mod threads;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Fits logistic-regression and maximum-entropy models, and races the methods that fit them.
#[derive(Parser)]
#[command(name = "logitlab", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the data sets that can be named in place of a file
    Datasets,
    /// Redraw or merge the results of races, without running them again
    Report(report::Arguments),
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Datasets => datasets::run(),
        Command::Report(arguments) => report::run(arguments),
    }
}

fn main() -> ExitCode {
    exit::report(run(Arguments::parse().command))
}

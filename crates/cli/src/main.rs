//! The `logitlab` command: arguments and printing, one module per subcommand.

mod datasets;
mod exit;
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
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Datasets => datasets::run(),
    }
}

fn main() -> ExitCode {
    exit::report(run(Arguments::parse().command))
}

//! The `logitlab` command: arguments and printing, one module per subcommand.

mod bench;
mod check_solver;
mod datasets;
mod exit;
mod fit;
mod init;
mod predict;
mod reading;
mod report;
mod solvers;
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
    /// Fit a model to a data file, and print its summary
    Fit(Box<fit::Arguments>),
    /// Print each row's likeliest class and its probabilities, as CSV
    Predict(predict::Arguments),
    /// List the solvers and their parameters
    Solvers,
    /// Race the solvers of a config, and write the results and the report
    Bench(bench::Arguments),
    #[command(name = logitlab_harness::worker::ARGUMENT, hide = true)]
    BenchWorker,
    /// Check a solver against the rules that every solver must keep
    CheckSolver(check_solver::Arguments),
    /// Write a starter config and its data into the current folder
    Init,
    /// List the data sets that can be named in place of a file
    Datasets,
    /// Redraw or merge the results of races, without running them again
    Report(report::Arguments),
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Fit(arguments) => fit::run(*arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Solvers => solvers::run(),
        Command::Bench(arguments) => bench::run(arguments),
        Command::BenchWorker => Ok(logitlab_harness::worker::serve()?),
        Command::CheckSolver(arguments) => check_solver::run(arguments),
        Command::Init => init::run(),
        Command::Datasets => datasets::run(),
        Command::Report(arguments) => report::run(arguments),
    }
}

fn main() -> ExitCode {
    exit::report(run(Arguments::parse().command))
}

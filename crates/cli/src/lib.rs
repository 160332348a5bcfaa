//! The `logitlab` command: arguments and printing, one module per subcommand.

mod bench;
mod check_solver;
mod datasets;
mod evaluate;
mod exit;
mod fit;
mod init;
mod output;
mod predict;
mod reading;
mod regress;
mod report;
mod show;
mod solvers;
mod threads;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser, Subcommand};

/// Fits logistic-regression and maximum-entropy models, and races the methods that fit them.
#[derive(Parser)]
#[command(name = "logitlab", bin_name = "logitlab", version)]
#[command(after_help = "Examples:
  logitlab fit anes96 --output model.json
  logitlab evaluate model.json anes96
  logitlab init && logitlab bench logitlab.yaml")]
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
    /// Measure a model on labelled rows: log loss, accuracy, AUC, confusion and calibration
    Evaluate(evaluate::Arguments),
    /// Print a model's summary and its strongest features
    Show(show::Arguments),
    /// Import or export a LIBLINEAR model
    Convert(show::Conversion),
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
    /// Judge the working tree against a revision and a baseline: answers, work counts and time
    Regress(regress::Arguments),
    /// Write the working tree's work counts to the baseline of `regress`
    Bless(regress::Setting),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(logitlab completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Fit(arguments) => fit::run(*arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        Command::Convert(arguments) => show::convert(arguments),
        Command::Completions { shell } => {
            // The generator panics if its output is closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "logitlab", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Solvers => solvers::run(),
        Command::Bench(arguments) => bench::run(arguments),
        Command::BenchWorker => Ok(logitlab_harness::worker::serve()?),
        Command::CheckSolver(arguments) => check_solver::run(arguments),
        Command::Init => init::run(),
        Command::Datasets => datasets::run(),
        Command::Report(arguments) => report::run(arguments),
        Command::Regress(arguments) => regress::run(arguments),
        Command::Bless(setting) => regress::bless(setting),
    }
}

/// Runs a command line, whose first word is the program's name, and gives its exit code. Call it once a process.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let result = dispatch(Arguments::parse_from(words).command);
    exit::report(result.and_then(|()| Ok(io::stdout().flush()?)))
}

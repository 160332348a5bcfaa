//! `--path` and `--cv`.

use std::path::PathBuf;

use logitlab::{Dataset, FitError, FitOptions, Path, Strength};

use super::progress::Display;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rule {
    /// The least held-out loss
    Best,
    /// The strongest penalty within a standard error of that
    #[value(name = "1se")]
    Simplest,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Choosing the penalty")]
#[command(group(clap::ArgGroup::new("walk").args(["cv", "path"]).multiple(true).conflicts_with_all(["firth", "robust"])))]
pub struct PathArguments {
    /// Choose the penalty by cross-validation in K stratified folds
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(2..))]
    cv: Option<u32>,
    /// Fit at ever weaker penalties, down to --l1 and --l2 if they are given, and keep the last
    #[arg(long)]
    path: bool,
    /// The share of L1 in the path's penalty: 0 for ridge, 1 for the lasso [default: 0]
    #[arg(long, value_name = "SHARE", requires = "walk", conflicts_with_all = ["l1", "l2"])]
    l1_ratio: Option<f64>,
    /// The number of penalties
    #[arg(long, value_name = "N", default_value_t = 40, requires = "walk", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    steps: u32,
    /// Which penalty cross-validation chooses
    #[arg(long, value_name = "RULE", default_value = "best", requires = "cv")]
    choose: Rule,
    /// Draw the path here, as SVG or PDF
    #[arg(long, value_name = "FILE", requires = "walk")]
    pub plot: Option<PathBuf>,
}

impl PathArguments {
    /// Walks the path, if one is wanted, and puts the penalty that it chooses into `options`. Returns it with that
    /// step, and adds its notes.
    pub fn choose(
        &self,
        data: &Dataset<'_>,
        options: &mut FitOptions,
        notes: &mut Vec<String>,
    ) -> Result<Option<(Path, usize)>, FitError> {
        if !self.path && self.cv.is_none() {
            return Ok(None);
        }
        let weakest = options
            .l1
            .or(options.l2)
            .map(|_| options.l1.unwrap_or(0.0) + options.l2.unwrap_or(0.0));
        if weakest == Some(0.0) {
            return Err(FitError::Option {
                name: "the penalty that a path ends at",
                expected: "above 0",
            });
        }
        let l1_share =
            weakest.map_or(self.l1_ratio.unwrap_or(0.0), |sum| options.l1.unwrap_or(0.0) / sum);
        let grid = Strength::grid(data, options, l1_share, self.steps as usize, weakest)?;
        let display = Display::new();
        let observe =
            |n_done| display.show(|| format!("{n_done} of {} penalties are done", grid.len()));
        let path = Path::new(data, &grid, self.cv.unwrap_or(0) as usize, options, observe)?;
        let chosen = if self.choose == Rule::Best { path.best() } else { path.simplest() }
            .unwrap_or(path.steps.len() - 1);
        let penalty = path.steps[chosen].penalty;
        (options.l2, options.l1) = (Some(penalty.l2()), Some(penalty.l1()));
        notes.extend(logitlab_summary::notes::of_path(&path, chosen));
        Ok(Some((path, chosen)))
    }
}

//! Seeded random problems, with labels drawn from a true log-linear model.

use std::fmt;

use logitlab_core::kernels::Matrix;
use logitlab_core::{Design, Layout, Random, memory};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Fault, Result};
use crate::source::hexadecimal;

/// The kinds of generated problem.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GeneratorKind {
    /// Gaussian columns and two classes.
    TwoClass,
    /// Gaussian columns and several classes.
    MultiClass,
    /// Sparse rows of unit length, whose columns occur by Zipf's law.
    Text,
    /// Indicator predicates that occur by Zipf's law, as a maximum-entropy model.
    Events,
    /// Groups of Gaussian candidate rows, of which one is observed.
    Grouped,
}

/// A generated problem. The same settings always give the same data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Generator {
    /// The kind of rows and model. Default: two classes.
    pub kind: GeneratorKind,
    /// The number of events. Default: 1,000.
    pub rows: usize,
    /// The number of features. Default: 20.
    pub columns: usize,
    /// The number of classes, or of candidates in a group. Default: 2 for two-class and text, else 5.
    pub classes: Option<usize>,
    /// The expected share of entries that are not zero. Default: 1 for Gaussian columns, else
    /// about 30 a row and at most 0.1.
    pub density: Option<f64>,
    /// The largest column variance over the least, with the rest evenly spaced in logarithm.
    /// Standardising undoes it. Default: 1.
    pub condition: f64,
    /// The correlation of neighbouring Gaussian columns, at least 0 and below 1. Standardising
    /// does not undo it. Default: 0.
    pub correlation: f64,
    /// The expected size of the last class over that of the first, above 0 and at most 1. Default: 1.
    pub balance: f64,
    /// The standard deviation of the true scores: larger makes the classes overlap less. Default: 2.
    pub signal: f64,
    /// The seed of the true model and the rows. Default: 0.
    pub seed: u64,
    /// Another number gives other rows from the same true model, to hold out. Default: 0.
    pub sample: u64,
}

impl Default for Generator {
    fn default() -> Self {
        Self {
            kind: GeneratorKind::TwoClass,
            rows: 1000,
            columns: 20,
            classes: None,
            density: None,
            condition: 1.0,
            correlation: 0.0,
            balance: 1.0,
            signal: 2.0,
            seed: 0,
            sample: 0,
        }
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = serde_json::to_value(self.kind).unwrap_or_default();
        let kind = kind.as_str().unwrap_or_default();
        write!(formatter, "generated {kind} data, {} × {}", self.rows, self.columns)
    }
}

impl Generator {
    pub(crate) fn n_classes(&self) -> usize {
        let is_binary = matches!(self.kind, GeneratorKind::TwoClass | GeneratorKind::Text);
        self.classes.unwrap_or(if is_binary { 2 } else { 5 })
    }

    fn is_zipf(&self) -> bool {
        matches!(self.kind, GeneratorKind::Text | GeneratorKind::Events)
    }

    fn density(&self) -> f64 {
        let usual = if self.is_zipf() { (30.0 / self.columns as f64).min(0.1) } else { 1.0 };
        self.density.unwrap_or(usual)
    }

    fn n_matrix_rows(&self) -> usize {
        self.rows.saturating_mul(if self.kind == GeneratorKind::Grouped {
            self.n_classes()
        } else {
            1
        })
    }

    /// Checks the settings without drawing anything. The message names the one at fault.
    pub fn check(&self) -> Result<(), String> {
        let is_share = |share: f64| share > 0.0 && share <= 1.0;
        let (kind, n_classes) = (self.kind, self.n_classes());
        let rules = [
            (self.rows >= 2, "`rows` must be at least 2"),
            (self.columns >= 1, "`columns` must be at least 1"),
            (n_classes >= 2, "`classes` must be at least 2"),
            (kind != GeneratorKind::TwoClass || n_classes == 2, "two-class data have 2 `classes`"),
            (is_share(self.density()), "`density` must be above 0 and at most 1"),
            ((1.0..1e100).contains(&self.condition), "`condition` must be from 1 to 1e100"),
            (
                (0.0..1.0).contains(&self.correlation),
                "`correlation` must be at least 0 and below 1",
            ),
            (!self.is_zipf() || self.correlation == 0.0, "text and events take no `correlation`"),
            (is_share(self.balance), "`balance` must be above 0 and at most 1"),
            (kind != GeneratorKind::Grouped || self.balance == 1.0, "groups take no `balance`"),
            ((0.0..1e6).contains(&self.signal), "`signal` must be from 0 to 1e6"),
        ];
        if let Some((_, broken)) = rules.iter().find(|(holds, _)| !holds) {
            return Err((*broken).into());
        }
        let (rows, columns) = (self.n_matrix_rows() as f64, self.columns as f64);
        let n_bytes =
            24.0 * rows * columns * self.density() + 16.0 * (rows + columns) * n_classes as f64;
        memory::require("the generated data", n_bytes).map_err(|declined| declined.0)
    }

    /// The matrix, and each event's class or observed candidate.
    pub(crate) fn draw(&self) -> Result<(Matrix<'static>, Vec<u32>)> {
        self.check().map_err(Fault::Invalid)?;
        let mut truth = Random::seed_from_u64(self.seed);
        let mut random = Random::seed_from_u64(truth.random::<u64>() ^ self.sample);
        let last = (self.columns - 1).max(1) as f64;
        let scales: Vec<f64> =
            (0..self.columns).map(|j| self.condition.powf(-0.5 * j as f64 / last)).collect();
        let matrix = self.draw_matrix(&scales, &mut random)?;

        let n_classes = self.n_classes();
        let layout = match self.kind {
            GeneratorKind::Grouped => Layout::Logistic,
            _ => Layout::Softmax { n_classes },
        };
        let per_row = layout.scores_per_row();
        let weights: Vec<f64> = (0..self.columns * per_row)
            .map(|at| gaussian(&mut truth) / scales[at / per_row])
            .collect();
        let design = Design::new(matrix.borrowed(), layout, false).map_err(Fault::invalid)?;
        let mut scores = vec![0.0; design.n_scores()];
        design.scores(0..design.n_events(), &weights, &mut scores);
        self.calibrate(&mut scores);
        let labels = scores.chunks(n_classes).map(|shares| pick(shares, &mut random)).collect();
        Ok((matrix, labels))
    }

    fn draw_matrix(&self, scales: &[f64], random: &mut Random) -> Result<Matrix<'static>> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let zipf = self.is_zipf().then(|| zipf_chances(self.columns, self.density()));
        let density = self.density();
        for _ in 0..self.n_matrix_rows() {
            let first = columns.len();
            draw_columns(
                self.columns,
                |j| zipf.as_ref().map_or(density, |z| z[j]),
                random,
                &mut columns,
            );
            let mut previous: Option<(u32, f64)> = None;
            for &column in &columns[first..] {
                let value = match self.kind {
                    GeneratorKind::Events => 1.0,
                    GeneratorKind::Text => 1.0 - (1.0 - random.random::<f64>()).ln(),
                    // An autoregression along the row: columns k apart have correlation ρᵏ.
                    _ => {
                        let (link, before) = previous.map_or((0.0, 0.0), |(at, value)| {
                            (self.correlation.powi((column - at) as i32), value)
                        });
                        link * before + (1.0 - link * link).sqrt() * gaussian(random)
                    }
                };
                previous = Some((column, value));
                values.push(value * scales[column as usize]);
            }
            if self.kind == GeneratorKind::Text {
                let length = values[first..].iter().map(|value| value * value).sum::<f64>().sqrt();
                values[first..].iter_mut().for_each(|value| *value /= length);
            }
            starts.push(columns.len());
        }
        let is_sparse = Matrix::is_faster_sparse(starts.len() - 1, self.columns, columns.len());
        let values = values.iter().any(|&value| value != 1.0).then_some(values);
        let matrix =
            Matrix::sparse(self.columns, starts, columns, values).map_err(Fault::invalid)?;
        Ok(if is_sparse { matrix } else { matrix.to_dense() })
    }

    /// Turns scores into probabilities, with the spread `signal` and the class sizes of `balance`.
    fn calibrate(&self, scores: &mut [f64]) {
        let n_classes = self.n_classes();
        let sums = |values: &[f64]| -> Vec<f64> {
            (0..n_classes).map(|class| values[class..].iter().step_by(n_classes).sum()).collect()
        };
        let totals = sums(scores);
        for event in scores.chunks_mut(n_classes) {
            event.iter_mut().zip(&totals).for_each(|(score, sum)| *score -= sum / self.rows as f64);
        }
        // `signal` is the spread of the log odds between neighbouring classes.
        let square: f64 = scores
            .chunks(n_classes)
            .flat_map(|e| e.windows(2))
            .map(|s| (s[1] - s[0]).powi(2))
            .sum();
        let spread = (square / (self.rows * (n_classes - 1)) as f64).sqrt().max(f64::MIN_POSITIVE);
        for event in scores.chunks_mut(n_classes) {
            let top = event.iter().copied().fold(f64::MIN, f64::max);
            event
                .iter_mut()
                .for_each(|s| *s = (self.signal * ((*s - top) / spread)).max(-300.0).exp());
        }
        // Proportional fitting of the intercepts: scale each class to its size, then each event to 1.
        const ROUNDS: usize = 50;
        for _ in 0..if self.kind == GeneratorKind::Grouped { 0 } else { ROUNDS } {
            let wanted = |class: usize| self.balance.powf(class as f64 / (n_classes - 1) as f64);
            let factors: Vec<f64> =
                (0..).zip(sums(scores)).map(|(k, sum)| wanted(k) / sum).collect();
            for event in scores.chunks_mut(n_classes) {
                event.iter_mut().zip(&factors).for_each(|(share, factor)| *share *= factor);
                let total: f64 = event.iter().sum();
                event.iter_mut().for_each(|share| *share /= total);
            }
        }
    }

    pub(crate) fn checksum(&self) -> Result<String> {
        let ((matrix, labels), mut hash) = (self.draw()?, Sha256::new());
        for row in 0..matrix.n_rows() {
            matrix.row(row).for_each(|column, value| {
                hash.update((column as u32).to_le_bytes());
                hash.update(value.to_le_bytes());
            });
            hash.update(u32::MAX.to_le_bytes());
        }
        labels.iter().for_each(|label| hash.update(label.to_le_bytes()));
        Ok(hexadecimal(&hash.finalize()))
    }
}

/// A standard normal number, by Box and Muller's transform.
fn gaussian(random: &mut Random) -> f64 {
    let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * random.random::<f64>()).cos()
}

/// An index drawn in proportion to `shares`.
fn pick(shares: &[f64], random: &mut Random) -> u32 {
    let mut left = random.random::<f64>() * shares.iter().sum::<f64>();
    let passes = |share: &&f64| {
        left -= *share;
        left >= 0.0
    };
    shares[..shares.len() - 1].iter().take_while(passes).count() as u32
}

/// The chance `min(1, c/rank)` of each column, with `c` set by bisection so that the mean is `density`.
fn zipf_chances(n_columns: usize, density: f64) -> Vec<f64> {
    let chances = |c: f64| (1..=n_columns).map(move |rank| (c / rank as f64).min(1.0));
    let (mut low, mut high) = (0.0, n_columns as f64);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        let is_low = chances(middle).sum::<f64>() < density * n_columns as f64;
        (low, high) = if is_low { (middle, high) } else { (low, middle) };
    }
    chances(high).collect()
}

/// Appends each column with its own chance, which must not rise. Geometric skips at the current
/// chance, thinned to the chance where they land, make the cost follow the columns drawn.
fn draw_columns(
    n_columns: usize,
    chance: impl Fn(usize) -> f64,
    random: &mut Random,
    out: &mut Vec<u32>,
) {
    let mut column = 0;
    while column < n_columns {
        let bound = chance(column);
        if bound < 1.0 {
            let skip = (1.0 - random.random::<f64>()).ln() / (-bound).ln_1p();
            column = column.saturating_add(skip as usize);
        }
        if column < n_columns && (bound == 1.0 || random.random::<f64>() * bound < chance(column)) {
            out.push(column as u32);
        }
        column = column.saturating_add(1);
    }
}

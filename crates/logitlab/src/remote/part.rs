//! What one part of the rows works out.

use logitlab_core::kernels::n_pairs;
use logitlab_core::{Dataset, DatasetError, Design, LocalProblem, Problem, Random, Scaling};
use rand::{RngExt, SeedableRng};

/// What a round asks for, beyond the loss, its gradient and the intercepts' curvature.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Wanted {
    /// Nothing.
    #[default]
    Nothing,
    /// The Hessian, as a packed triangle.
    Hessian,
    /// Its diagonal.
    Diagonal,
    /// Its product with this direction, in place of the gradient.
    Product(Vec<f64>),
}

/// What every part is asked in one round.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Question {
    /// The parameters.
    pub point: Vec<f64>,
    /// See [`Wanted`].
    pub wanted: Wanted,
    /// The units that `point` is in.
    pub scaling: Option<Scaling>,
    /// The columns that `point` is for, if not all.
    pub columns: Option<Vec<u32>>,
}

/// The places in an answer: the least change of a probability, which is not a sum, and then the sums over
/// rows of the loss and the odds. Then come the gradient, the intercepts' block, and what else was wanted.
/// With the Hessian, the least change is a bound for any direction of unit length.
pub(super) const LEAST_CHANGE: usize = 0;
pub(super) const LOSS: usize = 1;
pub(super) const ODDS: usize = 2;
pub(super) const VECTORS: usize = 3;

/// One part's share of the answer.
///
/// # Panics
/// If the question is for a model of another size.
pub fn answer(data: &Dataset<'_>, question: &Question) -> Result<Vec<f64>, DatasetError> {
    let scaled =
        question.scaling.as_ref().map_or(Ok(data.borrowed()), |own| own.apply(data.borrowed()))?;
    let narrowed = |columns: &Vec<u32>| {
        let (design, features) =
            (data.design(), scaled.design().features().columns_as_rows(columns).transposed());
        let narrow = Dataset::new(
            Design::new(features, design.layout().borrowed(), design.n_intercepts() > 0)?,
            data.labels(),
        )?;
        if let Some(weights) = data.weights() { narrow.with_weights(weights) } else { Ok(narrow) }
    };
    let data = question.columns.as_ref().map_or(Ok(scaled.borrowed()), narrowed)?;
    let (order, n_intercepts, weight) =
        (data.design().n_parameters(), data.design().n_intercepts(), data.total_weight());
    let problem = LocalProblem::new(data, 0.0, 0.0).map_err(|_| DatasetError::NoWeight)?;
    let mut sums = vec![0.0; VECTORS + order + n_intercepts * n_intercepts];
    let (loss, curvature) = problem.expand(&question.point, &mut sums[VECTORS..][..order]);
    let (end, mut least_change) = (sums.len(), 0.0);
    match &question.wanted {
        Wanted::Product(direction) => {
            least_change = curvature.product(direction, &mut sums[VECTORS..][..order])
        }
        _ => {
            (sums[LOSS], sums[ODDS]) = (loss, curvature.mean_odds());
            curvature.intercept_matrix(&mut sums[VECTORS + order..]);
        }
    }
    if question.wanted == Wanted::Diagonal {
        sums.resize(end + order, 0.0);
        curvature.diagonal(&mut sums[end..]);
    } else if question.wanted == Wanted::Hessian {
        let mut matrix = vec![0.0; order * order];
        curvature.matrix(&mut matrix);
        sums.reserve(n_pairs(order));
        (0..order).for_each(|row| sums.extend(&matrix[row * order..][..=row]));
        // A probability's relative change is its score's less the mean, and neither exceeds ‖(x, 1)‖.
        least_change = -2.0 * (1.0 + problem.data().design().features().greatest_square()).sqrt();
    }
    sums.iter_mut().for_each(|mean| *mean *= weight);
    sums[LEAST_CHANGE] = least_change;
    Ok(sums)
}

/// Merges another answer to the same question into `total`.
pub fn merge(total: &mut [f64], other: &[f64]) {
    total[LEAST_CHANGE] = total[LEAST_CHANGE].min(other[LEAST_CHANGE]);
    total.iter_mut().zip(other).skip(LOSS).for_each(|(sum, term)| *sum += term);
}

/// Counts over some rows. Those of several parts add up.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Survey {
    /// The rows.
    pub n_rows: f64,
    /// The weight of each class.
    pub class_totals: Vec<f64>,
    /// The values that are not 0 in each column.
    pub column_counts: Vec<f64>,
}

impl Survey {
    /// Counts the values that are not 0 in each column.
    pub fn column_counts(features: &logitlab_core::kernels::Matrix<'_>) -> Vec<f64> {
        let mut counts = vec![0.0; features.n_columns()];
        for row in (0..features.n_rows()).map(|row| features.row(row)) {
            let count =
                |count: &mut f64, value: f64| *count += if value != 0.0 { 1.0 } else { 0.0 };
            match (row.columns(), row.values()) {
                (None, Some(values)) => {
                    counts.iter_mut().zip(values).for_each(|own| count(own.0, *own.1))
                }
                _ => row.for_each(|column, value| count(&mut counts[column], value)),
            }
        }
        counts
    }
}

/// One part's rows of a sample of the whole, each with the weight that it has there. Every class gets an equal
/// share, and rare columns are favoured, since Newton's method is slow to mend a weight that the sample missed.
pub fn sample(data: &Dataset<'_>, whole: &Survey, seed: u64) -> (Vec<u32>, Vec<f64>) {
    /// The values that a sample may hold, and the bounds on its rows.
    const VALUES: f64 = 2e6;
    const ROWS: (f64, f64) = (2e3, 1e5);
    let n_values: f64 = whole.column_counts.iter().sum();
    let size = (VALUES * whole.n_rows / n_values.max(1.0)).clamp(ROWS.0, ROWS.1);
    let per_class = 0.75 * size / whole.class_totals.len() as f64;
    let per_column = 0.25 * size / whole.column_counts.len() as f64;
    let rates: Vec<f64> =
        whole.column_counts.iter().map(|count| per_column / count.max(1.0)).collect();
    let (mut random, all_rates) = (Random::seed_from_u64(seed), rates.iter().sum::<f64>());
    let draw = |event: usize| {
        let mut chance =
            per_class * data.weight(event) / whole.class_totals[data.labels()[event] as usize];
        // Most rows are out whatever their columns, and need not be read.
        let drawn = Some(random.random::<f64>()).filter(|&drawn| drawn < chance + all_rates)?;
        data.design()
            .features()
            .row(event)
            .for_each(|column, value| chance += rates[column] * f64::from(value != 0.0));
        (drawn < chance && data.weight(event) > 0.0)
            .then(|| (event as u32, data.weight(event) / chance.min(1.0)))
    };
    (0..data.labels().len()).filter_map(draw).unzip()
}

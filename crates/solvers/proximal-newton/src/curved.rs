//! The scores that a Hessian is summed over. A good fit is sure of most events and rules out most classes, and
//! those add next to nothing to it.

use logitlab_core::kernels::{parallel, vector, zeroed};
use logitlab_core::normaliser::{apply_weights, variance};
use logitlab_core::{Dataset, Layout};

use crate::members::transpose;

/// The place of a score that is left out.
pub(crate) const LEFT_OUT: u32 = u32::MAX;

pub(crate) struct Curved {
    /// For each score, class by class: its place among those kept.
    pub(crate) places: Vec<u32>,
    /// In the same order, the root of `s·p` or, if it is left out or logistic, of `s·p(1 − p)`. Those left out are negated.
    pub(crate) roots: Vec<f64>,
    /// For each kept score: the mean that it counts towards, and its share there. The shares of one mean have
    /// unit length. A mean is an event's, or for the logistic model the intercept's.
    pub(crate) means: Vec<u32>,
    pub(crate) shares: Vec<f64>,
    pub(crate) n_means: usize,
    /// The root of the logistic intercept's curvature.
    pub(crate) intercept_root: f64,
    by_event: Vec<f64>,
}

impl Curved {
    pub(crate) fn new(n_scores: usize) -> Self {
        let (places, roots, by_event) = (zeroed(n_scores), zeroed(n_scores), zeroed(n_scores));
        let (means, shares) = Default::default();
        Self { places, roots, means, shares, n_means: 0, intercept_root: 1.0, by_event }
    }

    /// Keeps the scores whose weighted residual is over `least` times the mean curvature of their class.
    pub(crate) fn choose(&mut self, data: &Dataset<'_>, residuals: &[f64], least: f64) {
        let means = match data.design().layout() {
            Layout::Logistic => self.mark_logistic(data, residuals, least),
            _ => self.mark_choices(data, residuals, least),
        };
        let (mut n_kept, length) = (0, self.roots.iter().filter(|&&root| root > 0.0).count());
        // With room for one more, there is no branch.
        self.means.resize(length + 1, 0);
        self.shares.resize(length + 1, 0.0);
        for (places, roots) in
            self.places.chunks_mut(means.len()).zip(self.roots.chunks(means.len()))
        {
            for (place, &root) in places.iter_mut().zip(roots) {
                *place = if root > 0.0 { n_kept } else { LEFT_OUT };
                n_kept += u32::from(root > 0.0);
            }
            for ((&place, root), &(mean, inverse)) in places.iter().zip(roots).zip(&means) {
                let place = length.min(place as usize);
                (self.means[place], self.shares[place]) = (mean, root * inverse);
            }
        }
        self.means.pop();
        self.shares.pop();
    }

    /// Writes the roots. Returns each row's mean, and 1 over that one's root.
    fn mark_logistic(
        &mut self,
        data: &Dataset<'_>,
        residuals: &[f64],
        least: f64,
    ) -> Vec<(u32, f64)> {
        let (squares, share) = (&mut self.by_event, 1.0 / data.total_weight());
        squares.iter_mut().zip(residuals).for_each(|(square, &r)| *square = share * variance(r));
        apply_weights(data, 0..residuals.len(), squares);
        let limit = least * vector::sum(squares) / residuals.len() as f64;
        vector::set_scaled(&mut self.roots, share, residuals);
        apply_weights(data, 0..residuals.len(), &mut self.roots);
        for (root, square) in self.roots.iter_mut().zip(&mut *squares) {
            (*root, *square) = (
                square.sqrt().copysign(root.abs() - limit),
                if root.abs() >= limit { *square } else { 0.0 },
            );
        }
        self.intercept_root = vector::sum(squares).max(f64::MIN_POSITIVE).sqrt();
        self.n_means = data.design().n_intercepts();
        vec![(0, 1.0 / self.intercept_root); residuals.len()]
    }

    /// The same for the other models.
    fn mark_choices(
        &mut self,
        data: &Dataset<'_>,
        residuals: &[f64],
        least: f64,
    ) -> Vec<(u32, f64)> {
        let (design, n_classes) = (data.design(), data.design().layout().scores_per_row());
        let chunks = design.chunks(parallel::n_chunks(4 * residuals.len()));
        let of_event = |event: usize| {
            (
                &residuals[design.scores_of(event..event + 1)],
                data.weight(event) / data.total_weight(),
            )
        };
        let mut limits = vec![0.0; n_classes];
        parallel::Accumulators::default().sum(
            chunks.iter().cloned(),
            &mut limits,
            |events, sums| {
                for (residuals, weight) in events.map(of_event) {
                    for own in residuals.chunks_exact(n_classes) {
                        sums.iter_mut().zip(own).for_each(|(sum, &r)| *sum += weight * variance(r));
                    }
                }
            },
        );
        vector::scale(&mut limits, least / design.features().n_rows() as f64);
        let parts = parallel::split(&mut self.by_event, chunks, |events| {
            design.scores_of(events.clone()).len()
        });
        let totals = parallel::map(parts, |(events, roots)| {
            let mark = |(event, roots): (usize, &mut [f64])| {
                mark(of_event(event), data.labels()[event] as usize, &limits, roots)
            };
            design.split(events, roots).map(mark).collect::<Vec<f64>>()
        });
        transpose(&self.by_event, n_classes, &mut self.roots);
        let mut means = Vec::with_capacity(design.features().n_rows());
        self.n_means = 0;
        for (event, total) in totals.into_iter().flatten().enumerate() {
            means.resize(
                design.rows_of(event..event + 1).end,
                (self.n_means as u32, 1.0 / total.sqrt()),
            );
            self.n_means += usize::from(total > 0.0);
        }
        means
    }
}

/// Writes one event's roots, and returns the sum of the kept ones' squares. Curvature lies between choices, so the
/// likeliest is kept exactly if another is.
fn mark(
    (residuals, weight): (&[f64], f64),
    label: usize,
    limits: &[f64],
    roots: &mut [f64],
) -> f64 {
    let probability = |at: usize| residuals[at] + f64::from(at == label);
    let likeliest = match residuals[label] > -0.5 {
        true => label,
        false => {
            (0..roots.len()).max_by(|&a, &b| probability(a).total_cmp(&probability(b))).unwrap_or(0)
        }
    };
    let mut total = 0.0;
    for (at, root) in roots.iter_mut().enumerate() {
        let limit = limits[at.min(limits.len() - 1)];
        let is_kept = at != likeliest && weight * residuals[at].abs() > limit;
        let square = weight * if is_kept { probability(at) } else { variance(residuals[at]) };
        total += if is_kept { square } else { 0.0 };
        *root = square.sqrt() * if is_kept { 1.0 } else { -1.0 };
    }
    if total > 0.0 {
        roots[likeliest] = (weight * probability(likeliest)).sqrt();
        total += weight * probability(likeliest);
    }
    total
}

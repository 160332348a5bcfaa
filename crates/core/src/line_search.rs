//! Step lengths along a descent direction.
//!
//! Near the optimum a step lowers `F` by less than rounding, while slopes are still accurate. There
//! the searches judge the decrease by the trapezoid of the slopes, which is exact for a quadratic
//! (the approximate Wolfe conditions of Hager and Zhang, 2005).

/// The value of the objective at some step length, and its slope along the direction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    /// The objective.
    pub value: f64,
    /// Its derivative by the step length.
    pub slope: f64,
}

/// `c₁` in the sufficient-decrease condition `F(t) ≤ F(0) + c₁·t·F′(0)`.
const SUFFICIENT_DECREASE: f64 = 1e-4;

/// Trials before a search gives up. Each one at least halves or doubles the step, or shrinks
/// the bracket by a tenth.
const MOST_TRIALS: usize = 60;

/// The rounding error that a computed objective of this size may carry.
pub fn rounding(value: f64) -> f64 {
    32.0 * f64::EPSILON * value.abs()
}

fn decreases_enough(origin: Sample, length: f64, trial: Sample) -> bool {
    let wanted = SUFFICIENT_DECREASE * length * origin.slope;
    if (trial.value - origin.value).abs() <= rounding(origin.value) {
        0.5 * length * (origin.slope + trial.slope) <= wanted
    } else {
        trial.value - origin.value <= wanted
    }
}

/// The minimiser of the cubic through two samples, or the zero of the slopes' line where the values
/// differ by rounding alone. It may be NaN.
fn interpolate((a, at_a): (f64, Sample), (b, at_b): (f64, Sample)) -> f64 {
    if (at_a.value - at_b.value).abs() <= 1e3 * rounding(at_a.value) {
        return a + (b - a) * at_a.slope / (at_a.slope - at_b.slope);
    }
    let bend = at_a.slope + at_b.slope - 3.0 * (at_a.value - at_b.value) / (a - b);
    let root = (bend * bend - at_a.slope * at_b.slope).sqrt();
    b - (b - a) * (at_b.slope + root - bend) / (at_b.slope - at_a.slope + 2.0 * root)
}

/// Finds a length with sufficient decrease and `|F′(t)| ≤ flatness·|F′(0)|`, for a convex
/// objective. With an infinite `flatness` this is Armijo's backtracking. The accepted length is the
/// last one passed to `evaluate`. `None` if the direction does not descend, or no length does.
pub fn strong_wolfe(
    origin: Sample,
    first: f64,
    flatness: f64,
    mut evaluate: impl FnMut(f64) -> Sample,
) -> Option<f64> {
    if !(origin.slope < 0.0 && origin.slope.is_finite()) {
        return None;
    }
    // By convexity, acceptable lengths lie between a point that is too short and one too long.
    let (mut short, mut long) = ((0.0, origin), None);
    let mut length = first;
    for trials in 0..MOST_TRIALS {
        let trial = evaluate(length);
        let decreases = decreases_enough(origin, length, trial);
        if decreases && trial.slope.abs() <= -flatness * origin.slope {
            return Some(length);
        }
        let before = short;
        if decreases && trial.slope < 0.0 {
            short = (length, trial);
        } else {
            long = Some((length, trial));
        }
        length = match long {
            // The loss grows linearly far out, where a cubic fits badly: cut harder each time.
            Some(long) if short.0 == 0.0 && trials >= 2 => {
                long.0 * 0.1f64.powi(trials.min(8) as i32 - 1)
            }
            Some(long) if long.0 > 100.0 * short.0 && short.0 > 0.0 => (short.0 * long.0).sqrt(),
            Some(long) => {
                let (margin, guess) = (0.1 * (long.0 - short.0), interpolate(short, long));
                if margin <= f64::EPSILON * long.0 {
                    return None;
                }
                match guess.is_finite() {
                    true => guess.clamp(short.0 + margin, long.0 - margin),
                    false => short.0.midpoint(long.0),
                }
            }
            None => match interpolate(before, short) {
                guess if guess > length => guess.clamp(2.0 * length, 100.0 * length),
                _ => 10.0 * length,
            },
        };
    }
    None
}

/// Tells when steps have shrunk to rounding noise: neither the objective nor the gradient's norm
/// has reached a new low for some time.
#[derive(Debug, Clone, Copy)]
pub struct StallWatch {
    patience: u32,
    idle_steps: u32,
    least_value: f64,
    least_norm: f64,
}

impl StallWatch {
    /// A watch that allows `patience` idle steps in a row.
    pub fn new(patience: u32) -> Self {
        Self { patience, idle_steps: 0, least_value: f64::INFINITY, least_norm: f64::INFINITY }
    }

    /// Notes the objective and a measure of optimality after a step, and says whether to go on.
    pub fn note(&mut self, value: f64, norm: f64) -> crate::Step {
        let lowers_value = value + rounding(value) < self.least_value;
        if lowers_value || norm < 0.99 * self.least_norm {
            self.idle_steps = 0;
            self.least_value = self.least_value.min(value);
            self.least_norm = norm;
        } else {
            self.idle_steps += 1;
        }
        if self.idle_steps > self.patience || norm == 0.0 {
            crate::Step::Stalled
        } else {
            crate::Step::Moved
        }
    }
}

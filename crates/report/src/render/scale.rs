//! The range and ticks of an axis in an SVG figure.

use crate::figure::Axis;
use crate::text;

/// The share of the range that is left empty at each end.
const MARGIN: f64 = 0.035;
const MAX_TICKS: f64 = 7.0;

/// Maps values to a stretch of the picture.
pub struct Scale {
    log: bool,
    /// In decades on a logarithmic axis.
    range: (f64, f64),
    pixels: (f64, f64),
}

/// A labelled position, as in `10` with the exponent `−6`.
pub struct Tick {
    pub at: f64,
    pub label: String,
    pub exponent: String,
}

impl Scale {
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, pixels: (f64, f64)) -> Self {
        let transform = |value: f64| if axis.log { value.log10() } else { value };
        let values = values.map(transform).filter(|value| value.is_finite());
        let extent = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (mut low, mut high) = extent.unwrap_or((0.0, 1.0));
        if let Some(floor) = axis.floor.map(transform).filter(|&floor| axis.log && floor < high) {
            low = low.max(floor);
        }
        if let Some(ceiling) = axis.ceiling.map(transform).filter(|&ceiling| ceiling > low) {
            high = high.min(ceiling);
        }
        let is_flat = high - low <= 1e-9 * high.abs();
        let margin = if is_flat { 0.5_f64.max(1e-3 * high.abs()) } else { MARGIN * (high - low) };
        Self { log: axis.log, range: (low - margin, high + margin), pixels }
    }

    /// `None` for a value that the axis cannot show. One far outside is pulled in, since
    /// viewers misdraw huge coordinates.
    pub fn place(&self, value: f64) -> Option<f64> {
        let value = if self.log { value.log10() } else { value };
        let share = (value - self.range.0) / (self.range.1 - self.range.0);
        let place = self.pixels.0 + share.clamp(-50.0, 50.0) * (self.pixels.1 - self.pixels.0);
        share.is_finite().then(|| (place * 10.0).round() / 10.0)
    }

    pub fn contains(&self, place: f64) -> bool {
        (place - self.pixels.0) * (place - self.pixels.1) <= 0.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let (low, high) = self.range;
        let tick = |value: f64, label: String, exponent: String| {
            let at = self.place(value).filter(|&at| self.contains(at))?;
            Some(Tick { at, label, exponent })
        };
        let plain = |value: f64| tick(value, plain_label(value), String::new());
        if !self.log {
            multiples(low, high).filter_map(plain).collect()
        } else if high - low < 0.8 {
            multiples(10_f64.powf(low), 10_f64.powf(high)).filter_map(plain).collect()
        } else if high - low < 2.0 {
            let decades = (low.floor() as i32..=high as i32).map(|power| 10_f64.powi(power));
            decades
                .flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade])
                .filter_map(plain)
                .collect()
        } else {
            let step = ((high - low) / MAX_TICKS).ceil() as i32;
            let powers =
                (low.ceil() as i32..=high.floor() as i32).filter(|power| power % step == 0);
            let power = |power: i32| {
                tick(10_f64.powi(power), "10".into(), power.to_string().replace('-', "−"))
            };
            powers.filter_map(power).collect()
        }
    }
}

/// Round numbers from `low` to `high`, spaced by 1, 2 or 5 times a power of ten.
fn multiples(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let least = (high - low) / MAX_TICKS;
    let decade = 10_f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= least).unwrap_or(10.0);
    (0..=MAX_TICKS as u8).map(move |count| ((low / step).ceil() + f64::from(count)) * step)
}

fn plain_label(value: f64) -> String {
    match text::rounded(value, 10) {
        value if value != 0.0 && !(1e-4..1e6).contains(&value.abs()) => format!("{value:e}"),
        value => value.to_string(),
    }
}

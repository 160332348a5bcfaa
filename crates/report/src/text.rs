//! Numbers and lists as the report words them.

/// `value` to three significant digits, whole numbers in full with their thousands grouped.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-3..1e12).contains(&size) {
        scientific(value)
    } else if size >= 99.95 || value.fract() == 0.0 {
        let digits = format!("{size:.0}");
        let mut text = String::from(if value < 0.0 { "-" } else { "" });
        for (place, digit) in digits.chars().enumerate() {
            if place > 0 && (digits.len() - place).is_multiple_of(3) {
                text.push(',');
            }
            text.push(digit);
        }
        text
    } else {
        rounded(value, 3).to_string()
    }
}

/// `value` to two significant digits with an exponent, as in `1e-6` and `3.2e-4`.
pub fn scientific(value: f64) -> String {
    if value == 0.0 { "0".into() } else { format!("{:e}", rounded(value, 2)) }
}

/// The double nearest to `value` written with that many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The unit that suits a time, and how many of it make a second.
pub fn time_unit(seconds: f64) -> (&'static str, f64) {
    match rounded(seconds, 3) {
        time if time >= 1.0 || time == 0.0 => ("s", 1.0),
        time if time >= 1e-3 => ("ms", 1e3),
        _ => ("µs", 1e6),
    }
}

/// A time with its unit.
pub fn duration(seconds: f64) -> String {
    let (unit, scale) = time_unit(seconds);
    format!("{} {unit}", number(seconds * scale))
}

/// A count with its noun, as in "1 pass" and "12 passes".
pub fn counted(count: f64, noun: &str) -> String {
    let ending = match (count == 1.0, noun.ends_with('s')) {
        (true, _) => "",
        (false, true) => "es",
        (false, false) => "s",
    };
    format!("{} {noun}{ending}", number(count))
}

/// "a", "a and b", "a, b and c"; past four names, the rest are counted.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
    if names.len() > 4 {
        let others = names.drain(3..).count();
        names.push(counted(others as f64, "other"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_across_a_change_of_unit() {
        let written = [0.0, 7.0, 2.5, 12.345, 99.96, 1234567.0, -1200.0, 3.21e-7].map(number);
        assert_eq!(written, ["0", "7", "2.5", "12.3", "100", "1,234,567", "-1,200", "3.2e-7"]);
        assert_eq!([0.99996, 0.01234, 5e-6].map(duration), ["1 s", "12.3 ms", "5 µs"]);
    }
}

//! Numbers, as programs and as spreadsheets write them. Every result is correctly rounded.

use crate::Decimal;

const POWERS_OF_TEN: [u64; 16] = {
    let (mut powers, mut at) = ([1; 16], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// Appends the digits from `at` to `number`, which wraps, and returns where they end.
#[inline(always)]
pub fn digits(text: &[u8], mut at: usize, number: &mut u64) -> usize {
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *number = number.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

/// As [`digits`], eight bytes at once: a fraction's length varies, and a loop's end would be
/// mispredicted.
#[inline(always)]
fn fraction_digits(text: &[u8], at: usize, number: &mut u64) -> usize {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let Some(bytes) = text[at..].first_chunk() else { return digits(text, at, number) };
    let values = u64::from_le_bytes(*bytes) ^ (0x30 * EACH);
    // A byte above 9 gets its top bit set. A carry can only spoil bytes after such a one.
    let others = (values.wrapping_add(0x76 * EACH) | values) & (0x80 * EACH);
    let count = others.trailing_zeros() as usize / 8;
    // Shift in leading zeros, then join neighbours into 2, 4 and 8 digits.
    let ones = values.unbounded_shl(64 - 8 * count as u32);
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    let eight = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
    *number = number.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(eight);
    if count < 8 { at + count } else { digits(text, at + 8, number) }
}

/// The finite number that starts at `start` with the decimal mark `mark`, and where it ends. It
/// may give `None` for a rare form that [`parse`] takes.
#[inline(always)]
pub fn leading(text: &[u8], start: usize, mark: Option<u8>) -> Option<(f64, usize)> {
    let is_negative = *text.get(start)? == b'-';
    let (first, mut mantissa) = (start + usize::from(is_negative), 0);
    let mut end = digits(text, first, &mut mantissa);
    let (n_whole, mut n_fraction) = (end - first, 0);
    if Some(*text.get(end)?) == mark {
        let after_mark = end + 1;
        end = fraction_digits(text, after_mark, &mut mantissa);
        n_fraction = end - after_mark;
    }
    // With at most 15 digits both operands are exact, so the one division rounds correctly.
    if (1..=15).contains(&(n_whole + n_fraction)) && *text.get(end)? | 0x20 != b'e' {
        let size = mantissa as i64 as f64 / POWERS_OF_TEN[n_fraction] as i64 as f64;
        return Some((f64::from_bits(size.to_bits() | (u64::from(is_negative) << 63)), end));
    }
    if mark != Some(b'.') {
        return None;
    }
    let (value, length) = fast_float2::parse_partial::<f64, _>(&text[start..]).ok()?;
    value.is_finite().then_some((value, start + length))
}

/// The whole of `text` as a finite number in a program's notation.
pub fn parse(text: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite())
}

/// Whether `text` is an infinity, a NaN, or a number too large to hold.
pub fn is_not_finite(text: &[u8]) -> bool {
    fast_float2::parse::<f64, _>(text).is_ok_and(|value| !value.is_finite())
}

/// A spreadsheet's cell as a finite number, with thousands marks where they stand in the right places.
pub fn parse_cell(text: &[u8], decimal: Decimal) -> Option<f64> {
    let (mark, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if let Some(value) = parse(text).filter(|_| mark == '.' || !text.contains(&b'.')) {
        return Some(value);
    }
    let text = str::from_utf8(text).ok()?.trim();
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    if !text.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<&str> =
        whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_group = |group: &&str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(is_group);
    let point = if whole.len() < text.len() { "." } else { "" };
    let plain = || parse(format!("{sign}{}{point}{fraction}", groups.concat()).as_bytes());
    (groups.len() == 1 || is_grouped).then(plain)?
}

/// What a cell is when the decimal mark is not known.
#[derive(Debug, PartialEq)]
pub enum Reading {
    /// No number under either mark.
    Neither,
    /// The same number under both.
    Same(f64),
    /// A number under this mark alone.
    Only(Decimal, f64),
    /// Two different numbers, as `1,234` is.
    Ambiguous,
}

pub fn read_either_way(text: &[u8]) -> Reading {
    match (parse_cell(text, Decimal::Point), parse_cell(text, Decimal::Comma)) {
        (None, None) => Reading::Neither,
        (Some(value), None) => Reading::Only(Decimal::Point, value),
        (None, Some(value)) => Reading::Only(Decimal::Comma, value),
        (Some(point), Some(comma)) if point == comma => Reading::Same(point),
        _ => Reading::Ambiguous,
    }
}

/// Whether a cell is a number under either decimal mark.
pub fn is_number(text: &[u8]) -> bool {
    parse_cell(text, Decimal::Point).is_some() || parse_cell(text, Decimal::Comma).is_some()
}

#[cfg(test)]
mod tests {
    use logitlab_core::Random;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_quick_path_gives_the_bits_of_the_standard_library() {
        let mut random = Random::seed_from_u64(1);
        for _ in 0..50_000 {
            let size = random.random_range(-1.0..1.0) * 10f64.powi(random.random_range(-9..12));
            let decimals = random.random_range(0..20);
            let number = match random.random_range(0..4) {
                0 => format!("{size:.decimals$e}"),
                _ => format!("{size:.decimals$}"),
            };
            let text = format!("{number}{}", [",é12345678", "\n", ":9 9 9 9"][decimals % 3]);
            let (value, end) = leading(text.as_bytes(), 0, Some(b'.')).unwrap();
            let expected: f64 = number.parse().unwrap();
            assert_eq!((value.to_bits(), end), (expected.to_bits(), number.len()), "{text}");
        }
    }

    #[test]
    fn cells_tell_their_decimal_mark_only_where_they_can() {
        for (cell, reading) in [
            ("12", Reading::Same(12.0)),
            ("−1\u{a0}200", Reading::Same(-1200.0)),
            ("0,125", Reading::Only(Decimal::Comma, 0.125)),
            ("1,5E-3", Reading::Only(Decimal::Comma, 0.0015)),
            ("1.234,5", Reading::Only(Decimal::Comma, 1234.5)),
            ("1,234,567", Reading::Only(Decimal::Point, 1234567.0)),
            ("1234.567", Reading::Only(Decimal::Point, 1234.567)),
            ("1,234", Reading::Ambiguous),
            ("1.2.2024", Reading::Neither),
            ("--1", Reading::Neither),
            ("1e999", Reading::Neither),
            (".", Reading::Neither),
        ] {
            assert_eq!(read_either_way(cell.as_bytes()), reading, "{cell}");
        }
    }
}

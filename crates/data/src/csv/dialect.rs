//! The delimiter and the decimal mark, from the first lines.

use std::collections::BTreeMap;

use super::fields::{Record, records};
use crate::Decimal;
use crate::text::number::{Reading, is_number, read_either_way};

/// The commonest of some numbers, and how often it occurs.
pub fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    numbers.for_each(|number| *counts.entry(number).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

/// Of the delimiters that give most lines the same width, the one that leaves most text as numbers:
/// that tells `1,5;2,5` from `1.5,a;b`. Spaces are the last resort.
pub fn delimiter(head: &[u8]) -> u8 {
    if let [b's', b'e', b'p', b'=', stated, b'\r' | b'\n', ..] = head {
        return *stated;
    }
    let present = |delimiter: &u8| memchr::memchr(*delimiter, head).is_some();
    let judge = |delimiter| {
        let sample: Vec<_> = records(head, delimiter).take(60).collect();
        let widths = || sample.iter().map(|record| record.fields.len());
        let (_, n_alike) = commonest(widths().filter(|&width| width > 1));
        let cells = sample.iter().flat_map(|record| record.fields.iter().take(100));
        let n_numeric: usize = cells.filter(|f| is_number(&f.text)).map(|f| f.text.len()).sum();
        let is_plausible = n_alike > 0 && (n_numeric > 0 || 2 * n_alike >= sample.len());
        is_plausible.then_some((n_numeric, n_alike, delimiter))
    };
    // A tie goes to the later one, which is the rarer inside a field.
    let judged: Vec<_> =
        [b',', b'|', b';', b'\t'].into_iter().filter(present).filter_map(judge).collect();
    let most_alike = judged.iter().map(|judgement| judgement.1).max().unwrap_or(0);
    let regular = judged.into_iter().filter(|judgement| 4 * judgement.1 >= 3 * most_alike);
    let best = regular.max_by_key(|judgement| (judgement.0, judgement.1));
    best.or_else(|| judge(b' ')).map_or(b',', |judgement| judgement.2)
}

/// The decimal mark that most cells of some columns call for. With `None`, each cell must tell
/// by itself: `1.234` is a fraction or a thousand in a file with semicolons.
pub fn decimal(body: &[Record<'_>], columns: &[usize], delimiter: u8) -> Option<Decimal> {
    const ENOUGH: usize = 200;
    let cells = body.iter().flat_map(|record| columns.iter().map(|&column| record.cell(column)));
    let (mut n_points, mut n_commas, mut has_doubtful_comma) = (0, 0, false);
    for cell in cells.filter(|cell| cell.contains(&b'.') || cell.contains(&b',')) {
        match read_either_way(cell) {
            Reading::Only(Decimal::Point, _) => n_points += 1,
            Reading::Only(Decimal::Comma, _) => n_commas += 1,
            Reading::Ambiguous => has_doubtful_comma |= cell.contains(&b','),
            _ => {}
        }
        if n_points + n_commas == ENOUGH {
            break;
        }
    }
    match (n_points, n_commas) {
        (0, 0) if delimiter == b';' || has_doubtful_comma => None,
        // A few cells like `1,2` must not turn every `1.234` of a plain CSV file into a thousand.
        (1.., _) if delimiter == b',' => Some(Decimal::Point),
        _ if n_commas > n_points => Some(Decimal::Comma),
        _ => Some(Decimal::Point),
    }
}

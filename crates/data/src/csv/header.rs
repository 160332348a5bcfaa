//! Finding the header among the first records, and columns by name.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::dialect::commonest;
use super::fields::Record;
use crate::error::{Fault, Result};
use crate::meaning::{Lookup, folded, tidied};
use crate::text::number::{is_number, parse};
use crate::text::{quoted, utf8};

/// The names of the columns. An unnamed one has the empty name.
pub struct Header {
    pub names: Vec<String>,
    pub line: u64,
    lookup: Lookup,
    /// By [`with_plain_gaps`]. It is made only if a name is not found without it.
    by_words: OnceLock<Lookup>,
}

/// With a space for each mark that joins words, since programs rewrite those: `a b` is `a.b` in R.
fn with_plain_gaps(name: &str) -> String {
    name.replace(['_', '.', '-'], " ")
}

/// The record that holds the names, which may lie below a title. `wanted` are names it should hold.
pub fn locate(sample: &[Record<'_>], wanted: &[&str]) -> Option<usize> {
    let by_shape = locate_by_shape(sample);
    let wanted: HashSet<String> = wanted.iter().map(|name| folded(name)).collect();
    let n_wanted = |&at: &usize| {
        let names = sample[at].fields.iter().filter_map(|field| str::from_utf8(&field.text).ok());
        names.map(folded).filter(|name| wanted.contains(name)).collect::<HashSet<_>>().len()
    };
    if wanted.is_empty() || by_shape.as_ref().map(n_wanted) == Some(wanted.len()) {
        return by_shape;
    }
    let best = (0..sample.len().min(50)).rev().max_by_key(n_wanted);
    best.filter(|best| n_wanted(best) > by_shape.as_ref().map_or(0, n_wanted)).or(by_shape)
}

/// The first record with a cell above each column of values, or if that looks like data itself,
/// the last one before it that does not.
fn locate_by_shape(sample: &[Record<'_>]) -> Option<usize> {
    let body = &sample[sample.len() / 2..];
    let body = &body[..body.len().min(50)];
    let width = body.iter().map(Record::extent).max()?;
    let mostly = |column, holds: fn(&[u8]) -> bool| {
        2 * body.iter().filter(|record| holds(record.cell(column))).count() > body.len()
    };
    // The first column may be an index with no name.
    let filled: Vec<_> = (1..width).filter(|&at| mostly(at, |cell| !cell.is_empty())).collect();
    let covers = |record: &Record<'_>| filled.iter().all(|&at| !record.cell(at).is_empty());
    let is_data = |at: usize| {
        let cells = || (0..width).map(|column| (column, sample[at].cell(column)));
        let filled = || cells().filter(|(_, cell)| !cell.is_empty() && *cell != b"NA");
        let words = || filled().filter(|(_, cell)| !is_number(cell));
        let recurs = |(column, cell)| sample[at + 1..].iter().any(|row| row.cell(column) == cell);
        if words().any(|(column, _)| mostly(column, is_number)) {
            return false;
        }
        // pandas names columns 0, 1, 2 and so on.
        let numbers: Vec<f64> = filled().filter_map(|(_, cell)| parse(cell)).collect();
        let is_counting = numbers.len() + words().count().min(1) >= 3
            && (0..).zip(&numbers).all(|(count, &number)| number == f64::from(count));
        match words().count() < filled().count() {
            true => !is_counting || words().any(recurs),
            false => words().all(recurs),
        }
    };
    let first = sample.iter().position(covers)?;
    (0..=first).rev().find(|&at| !is_data(at) && (at == first || sample[at].extent() > 1))
}

impl Header {
    /// The names 1, 2, 3 and so on, for a file with no header.
    pub fn numbered(body: &[Record<'_>]) -> Self {
        let width = commonest(body.iter().map(Record::extent)).0;
        let names: Vec<String> = (1..=width).map(|number| number.to_string()).collect();
        Self { lookup: Lookup::exact(&names), by_words: OnceLock::new(), names, line: 1 }
    }

    pub fn read(record: &Record<'_>, body: &[Record<'_>], delimiter: u8) -> Result<Self> {
        let row_names = has_row_names(record, body, delimiter).then_some(Ok(""));
        let names =
            row_names.into_iter().chain(record.fields.iter().map(|field| utf8(&field.text)));
        let names = names.collect::<Result<Vec<_>, _>>();
        Ok(Self::new(names.map_err(|cause| Fault::Line(record.line, cause))?, record.line))
    }

    pub fn new<'n>(written: impl IntoIterator<Item = &'n str>, line: u64) -> Self {
        let mut names = Vec::new();
        for name in written {
            // NumPy writes its header as a comment, and pandas and readr name an index that they read.
            let name = name
                .strip_prefix("# ")
                .filter(|_| names.is_empty() && !name.starts_with("# of "))
                .unwrap_or(name);
            let is_index = (name.starts_with("Unnamed: 0") || name == "...1")
                && names.iter().all(String::is_empty);
            names.push(if is_index { String::new() } else { tidied(name) });
        }
        Self { lookup: Lookup::lenient(&names), by_words: OnceLock::new(), names, line }
    }

    /// Refuses a name that two columns share, if either is in use.
    pub fn check_distinct(&self, is_used: impl Fn(usize) -> bool) -> Result<()> {
        let mut first_with = HashMap::default();
        for (column, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let first = *first_with.entry(name).or_insert(column);
            if first != column && (is_used(first) || is_used(column)) {
                let (first, second, name) = (first + 1, column + 1, quoted(name));
                let cause = format!("columns {first} and {second} are both named {name}");
                return Err(Fault::Line(self.line, cause));
            }
        }
        Ok(())
    }

    /// The column of this name, in any letter case and with any marks between its words if that leaves no doubt.
    pub fn get(&self, name: &str) -> Option<usize> {
        let by_words = || {
            let plain = || self.names.iter().map(|name| with_plain_gaps(name)).collect::<Vec<_>>();
            self.by_words
                .get_or_init(|| Lookup::lenient(&plain()))
                .find_alike(&with_plain_gaps(name))
        };
        self.lookup
            .find(name)
            .or_else(by_words)
            .filter(|_| !name.is_empty())
            .map(|column| column as usize)
    }

    /// As [`Self::get`]. The error says what the column was wanted `for`.
    pub fn find(&self, name: &str, wanted_for: &str) -> Result<usize> {
        self.get(name).ok_or_else(|| {
            let nearest = logitlab_core::nearest(name, self.names.iter().map(String::as_str));
            let (name, nearest) = (quoted(name), quoted(nearest.unwrap_or_default()));
            let cause = format!(
                "the header has no column {name} for {wanted_for}; the nearest is {nearest}"
            );
            Fault::Line(self.line, cause)
        })
    }
}

/// R's `write.table` starts each row with a distinct name, for which the header has no field.
/// With commas, R's quotes are required too, or a decimal comma would pass for it.
fn has_row_names(header: &Record<'_>, body: &[Record<'_>], delimiter: u8) -> bool {
    let mut seen = HashSet::default();
    !body.is_empty()
        && body.iter().any(|row| row.extent() > header.fields.len())
        && body.iter().all(|row| {
            row.fields.len() == header.fields.len() + 1
                && (delimiter != b',' || row.fields[0].is_quoted)
                && seen.insert(row.cell(0))
        })
}

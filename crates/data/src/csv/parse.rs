//! The rows of a table.

use super::fields::{after_blank_line, next_field};
use super::table::{Role, Table};
use crate::Decimal;
use crate::error::{Fault, Result};
use crate::meaning::truth;
use crate::read::{NAMED, Records};
use crate::text::number::{self, Reading};
use crate::text::{Block, counted, quoted};

/// A place in a block.
struct Cursor<'t> {
    text: &'t [u8],
    at: usize,
    line: u32,
}

impl Table {
    pub fn parse(&self, block: &Block, out: &mut Records) -> Result<()> {
        // For each column, how many numeric features stand side by side from there.
        let mut runs = vec![0; self.roles.len() + 1];
        if !self.missing_words.has_number() {
            for (column, role) in self.roles.iter().enumerate().rev() {
                runs[column] =
                    if matches!(role, Role::Number(_)) { runs[column + 1] + 1 } else { 0 };
            }
        }
        let mut cursor = Cursor { text: &block.text, at: 0, line: 0 };
        while cursor.at < cursor.text.len() {
            let line = cursor.line;
            match after_blank_line(cursor.text, cursor.at, self.delimiter) {
                Some(next) => cursor.at = next,
                None => {
                    self.parse_row(&mut cursor, &runs, out)
                        .map_err(|cause| Fault::Line(block.first_line + u64::from(line), cause))?;
                    out.end_row(line);
                }
            }
            cursor.line += 1;
        }
        Ok(())
    }

    /// As [`Self::parse`], for a block of columns.
    pub fn take_columns(&self, block: &Block, out: &mut Records) -> Result<()> {
        let (trusts_numbers, mut digits) = (!self.missing_words.has_number(), zmij::Buffer::new());
        for row in 0..crate::parquet::n_rows(&block.columns) {
            for (column, (role, cells)) in self.roles.iter().zip(&block.columns).enumerate() {
                match (*role, cells.numbers.get(row)) {
                    (Role::Number(place), Some(&value)) if trusts_numbers && value.is_finite() => {
                        if value != 0.0 {
                            out.rows.push(place, value);
                        }
                    }
                    (Role::Ignored, _) => {}
                    _ => self
                        .take(column, cells.text(row, &mut digits), out)
                        .map_err(|cause| Fault::Line(block.first_line + row as u64, cause))?,
                }
            }
            out.end_row(row as u32);
        }
        Ok(())
    }

    fn parse_row(
        &self,
        cursor: &mut Cursor<'_>,
        runs: &[usize],
        out: &mut Records,
    ) -> Result<(), String> {
        let mut column = 0;
        loop {
            if let Some(&run @ 1..) = runs.get(column) {
                column += self.plain_numbers(cursor, &self.roles[column..column + run], out);
            }
            let field = next_field(cursor.text, &mut cursor.at, self.delimiter)
                .ok_or("a quote is opened and not properly closed")?;
            cursor.line += field.n_breaks;
            if field.is_last && self.is_short(column + 1) {
                return Err(self.too_short(column + 1, &field.text));
            }
            self.take(column, &field.text, out)?;
            column += 1;
            if field.is_last {
                return Ok(());
            }
        }
    }

    /// The usual case: takes plain numbers that a delimiter follows, and says how many.
    #[inline(always)]
    fn plain_numbers(&self, cursor: &mut Cursor<'_>, roles: &[Role], out: &mut Records) -> usize {
        let mark = self.decimal.map(|decimal| if decimal == Decimal::Point { b'.' } else { b',' });
        let (mark, delimiter) = (mark.filter(|&mark| mark != self.delimiter), self.delimiter);
        let zeros = u64::from(u16::from_le_bytes([b'0', delimiter])) * 0x0001_0001_0001_0001;
        let (text, mut at, mut done) = (cursor.text, cursor.at, 0);
        while let Some(&Role::Number(place)) = roles.get(done) {
            // Tables of indicators or counts are mostly zeros, which are passed four at a time.
            let next = text[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
            if next as u16 == zeros as u16 {
                let n_zeros =
                    ((next ^ zeros).trailing_zeros() as usize / 16).min(roles.len() - done);
                (at, done) = (at + 2 * n_zeros, done + n_zeros);
                continue;
            }
            match number::leading(text, at, mark) {
                Some((value, end)) if text.get(end) == Some(&delimiter) => {
                    if value != 0.0 {
                        out.rows.push(place, value);
                    }
                    (at, done) = (end + 1, done + 1);
                }
                _ => break,
            }
        }
        cursor.at = at;
        done
    }

    /// Whether a row of so many fields stops before the last named column.
    #[inline]
    fn is_short(&self, n_fields: usize) -> bool {
        self.header.names.iter().skip(n_fields).any(|name| !name.is_empty())
    }

    #[cold]
    fn too_short(&self, n_fields: usize, last: &[u8]) -> String {
        let expected =
            self.header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        let (found, last, line) = (counted(n_fields, "field"), quoted(last), self.header.line);
        format!(
            "the row has {found}, ending in {last}, and the header on line {line} has {expected}"
        )
    }

    #[cold]
    fn unnamed(&self, column: usize) -> String {
        let (field, line) = (column + 1, self.header.line);
        let fix = match column < self.roles.len() {
            true => "give the column a name",
            false => "a cell that holds the delimiter needs quotes",
        };
        format!(
            "field {field} has a value, and the header on line {line} has no name for it; {fix}"
        )
    }

    #[inline]
    fn take(&self, column: usize, cell: &[u8], out: &mut Records) -> Result<(), String> {
        let words = &self.missing_words;
        let is_missing = match self.roles.get(column).copied().unwrap_or(Role::Vacant) {
            Role::Number(place) => {
                let value = self.number(column, cell)?;
                if let Some(value) = value.filter(|&value| value != 0.0) {
                    out.rows.push(place, value);
                }
                value.is_none()
            }
            Role::Text(_) if words.in_text(cell) => true,
            Role::Text(place) => {
                out.rows.push(NAMED + out.names.intern(place, cell), 1.0);
                false
            }
            Role::Label => {
                out.labels.push(cell);
                words.in_labels(cell)
            }
            Role::Group => {
                out.groups.push(cell);
                words.in_text(cell)
            }
            Role::Weight => {
                let weight = self.number(column, cell)?;
                if weight.is_some_and(|weight| weight < 0.0) {
                    return Err(
                        self.about(column, format!("the weight {} is negative", quoted(cell)))
                    );
                }
                out.weights.push(weight.unwrap_or(1.0));
                weight.is_none()
            }
            Role::Offset => {
                let offset = self.number(column, cell)?;
                out.offsets.push(offset.unwrap_or(0.0));
                offset.is_none()
            }
            Role::Vacant if !cell.is_empty() => return Err(self.unnamed(column)),
            Role::Vacant | Role::Ignored => false,
        };
        if is_missing { self.note_missing(column, cell, out) } else { Ok(()) }
    }

    #[cold]
    fn note_missing(&self, column: usize, cell: &[u8], out: &mut Records) -> Result<(), String> {
        if self.refuses_missing {
            let written = if cell.is_empty() { "the cell is empty".into() } else { quoted(cell) };
            let fix = match self.needs_labels {
                true => "--missing drop leaves such rows out",
                false => "--missing blank gives such rows an empty prediction",
            };
            return Err(self.about(column, format!("the value is missing ({written}); {fix}")));
        }
        if out.incomplete.last() != Some(&out.len()) {
            out.incomplete.push(out.len());
        }
        Ok(())
    }

    /// A cell's number, or `None` if it is missing.
    fn number(&self, column: usize, cell: &[u8]) -> Result<Option<f64>, String> {
        let value = match self.decimal {
            _ if self.missing_words.lists(cell) => return Ok(None),
            Some(decimal) => number::parse_cell(cell, decimal),
            None => match number::read_either_way(cell) {
                Reading::Same(value) | Reading::Only(_, value) => Some(value),
                Reading::Neither | Reading::Ambiguous => None,
            },
        };
        // The model may come from a table that had these as 0 and 1.
        let value = value.or_else(|| truth(cell).filter(|_| !self.is_training).map(f64::from));
        if value.is_some() || self.missing_words.in_numbers(cell) {
            return Ok(value);
        }
        let cause = match self.decimal {
            _ if number::is_not_finite(cell) => "is not a finite number",
            None if number::is_number(cell) => {
                "may have a decimal or a thousands mark; give --decimal point or --decimal comma"
            }
            _ if number::is_number(cell) => "does not have the decimal mark of the other numbers",
            _ if cell == self.header.names[column].as_bytes() => "repeats the header",
            _ if self.is_training && matches!(self.roles[column], Role::Number(_)) => {
                "is not a number, as the column's other cells are; mend the cell, or name the column in --categorical or --ignore"
            }
            _ => "is not a number",
        };
        Err(self.about(column, format!("{} {cause}", quoted(cell))))
    }

    fn about(&self, column: usize, cause: String) -> String {
        format!("column {}: {cause}", quoted(&self.header.names[column]))
    }
}

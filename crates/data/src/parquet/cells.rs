//! One column's cells in a batch: numbers where an `f64` holds them exactly, and else text.

use std::io::Write;

use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result;
use parquet::record::Field;

use super::column::{Column, Kind};
use crate::source::hexadecimal;

#[derive(Default)]
pub struct Cells {
    /// One a row, with NaN for a null, or none if the cells are text.
    pub numbers: Vec<f64>,
    /// Whether they were stored in 32 bits, and so have fewer digits.
    is_single: bool,
    text: Vec<u8>,
    /// Where each row's text ends. A null has none.
    ends: Vec<usize>,
}

/// The values that are not null, and which rows have one.
struct Batch<T> {
    n_rows: usize,
    /// 0 for a null. A column that cannot hold one has none.
    levels: Vec<i16>,
    values: Vec<T>,
}

impl<T> Batch<T> {
    fn read<D: DataType<T = T>>(reader: &mut ColumnReaderImpl<D>, n_rows: usize) -> Result<Self> {
        let (mut levels, mut values) = (Vec::with_capacity(n_rows), Vec::with_capacity(n_rows));
        let (n_rows, ..) = reader.read_records(n_rows, Some(&mut levels), None, &mut values)?;
        Ok(Self { n_rows, levels, values })
    }

    fn by_row(self) -> impl Iterator<Item = Option<T>> {
        let mut values = self.values.into_iter();
        (0..self.n_rows)
            .map(move |row| (self.levels.get(row) != Some(&0)).then(|| values.next()).flatten())
    }
}

impl Cells {
    pub fn len(&self) -> usize {
        self.numbers.len().max(self.ends.len())
    }

    /// A cell as CSV would have it, with every digit. `buffer` takes those of a number.
    #[inline]
    pub fn text<'a>(&'a self, row: usize, buffer: &'a mut zmij::Buffer) -> &'a [u8] {
        match self.numbers.get(row) {
            None => self.stored_text(row),
            Some(number) if number.is_nan() => b"",
            Some(&number) => match number as u8 {
                digit @ 0..=9 if f64::from(digit) == number => &b"0123456789"[digit.into()..][..1],
                _ => {
                    let digits = if self.is_single {
                        buffer.format(number as f32)
                    } else {
                        buffer.format(number)
                    }
                    .as_bytes();
                    digits.strip_suffix(b".0").unwrap_or(digits)
                }
            },
        }
    }

    fn stored_text(&self, row: usize) -> &[u8] {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|row| self.stored_text(row))
    }

    /// Replaces the cells by the next `n_rows` or fewer.
    pub(super) fn read(
        &mut self,
        reader: &mut ColumnReader,
        column: &Column,
        n_rows: usize,
    ) -> Result<()> {
        use ColumnReader::*;
        /// Integers below this are exact, and are written with no exponent.
        const EXACT: u64 = 1_000_000_000_000_000;
        self.numbers.clear();
        self.text.clear();
        self.ends.clear();
        self.is_single = matches!(reader, FloatColumnReader(_));
        let (kind, stored) = (column.kind, &column.stored);
        let is_unsigned =
            matches!(stored.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let is_exact = |value: i64| {
            kind == Kind::Number && value.unsigned_abs() < EXACT && (value >= 0 || !is_unsigned)
        };
        let spell = |count: i64, field: &dyn Fn() -> Field, out: &mut Vec<u8>| match kind {
            Kind::Moment { per_second, has_date } => {
                write_moment(count.into(), per_second, has_date, out)
            }
            _ => Ok(write!(out, "{}", field())?),
        };
        let spell_bytes = |bytes: ByteArray, out: &mut Vec<u8>| {
            match kind {
                Kind::Text => out.extend(bytes.data().trim_ascii()),
                Kind::Uuid => write!(out, "0x{}", hexadecimal(bytes.data()))?,
                _ => write!(out, "{}", Field::convert_byte_array(stored, bytes)?)?,
            }
            Ok(())
        };
        match reader {
            BoolColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            FloatColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            DoubleColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            Int32ColumnReader(own) => match Batch::read(own, n_rows)? {
                batch if batch.values.iter().all(|&value| is_exact(value.into())) => {
                    self.take_numbers(batch, f64::from)
                }
                batch => self.take_text(batch, |value, out| {
                    spell(value.into(), &|| Field::convert_int32(stored, value), out)
                }),
            },
            Int64ColumnReader(own) => match Batch::read(own, n_rows)? {
                batch if batch.values.iter().all(|&value| is_exact(value)) => {
                    self.take_numbers(batch, |value| value as f64)
                }
                batch => self.take_text(batch, |value, out| {
                    spell(value, &|| Field::convert_int64(stored, value), out)
                }),
            },
            Int96ColumnReader(own) => self.take_text(Batch::read(own, n_rows)?, |value, out| {
                let finer = i128::from(value.data()[0]) + (i128::from(value.data()[1]) << 32);
                write_moment(
                    i128::from(value.to_seconds()) * 1_000_000_000 + finer % 1_000_000_000,
                    1_000_000_000,
                    true,
                    out,
                )
            }),
            ByteArrayColumnReader(own) => self.take_text(Batch::read(own, n_rows)?, spell_bytes),
            FixedLenByteArrayColumnReader(own) => self
                .take_text(Batch::read(own, n_rows)?, |value, out| spell_bytes(value.into(), out)),
        }
    }

    fn take_numbers<T>(&mut self, batch: Batch<T>, number: impl Fn(T) -> f64) -> Result<()> {
        if batch.values.len() == batch.n_rows {
            self.numbers.extend(batch.values.into_iter().map(number));
        } else {
            self.numbers.extend(batch.by_row().map(|value| value.map_or(f64::NAN, &number)));
        }
        Ok(())
    }

    fn take_text<T>(
        &mut self,
        batch: Batch<T>,
        spell: impl Fn(T, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        for value in batch.by_row() {
            value.map(|value| spell(value, &mut self.text)).transpose()?;
            self.ends.push(self.text.len());
        }
        Ok(())
    }
}

/// As `2020-02-01 12:30:00.5`, whatever the unit. A date has no time at midnight.
fn write_moment(count: i128, per_second: i128, has_date: bool, out: &mut Vec<u8>) -> Result<()> {
    let (day, within) =
        (count.div_euclid(86_400 * per_second), count.rem_euclid(86_400 * per_second));
    if has_date {
        write!(out, "{}{}", Field::Date(day as i32), if within == 0 { "" } else { " " })?;
    }
    if within > 0 || !has_date {
        let (second, nanoseconds) =
            (within / per_second, within % per_second * (1_000_000_000 / per_second));
        let time = format!(
            "{:02}:{:02}:{:02}.{nanoseconds:09}",
            second / 3600,
            second / 60 % 60,
            second % 60
        );
        out.extend(time.trim_end_matches('0').trim_end_matches('.').as_bytes());
    }
    Ok(())
}

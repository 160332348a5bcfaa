//! One column's cells in a batch: numbers where an `f64` holds them exactly, and else text.

use std::io::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

#[derive(Default)]
pub struct Cells {
    /// One a row, with NaN for a null, or none if the cells are text.
    pub numbers: Vec<f64>,
    text: Vec<u8>,
    /// Where each row's text ends. A null has none.
    ends: Vec<usize>,
}

/// Whether a column's type is other than one of numbers.
pub(super) fn holds_words(column: &ColumnDescPtr) -> bool {
    use ConvertedType::*;
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Float16), _) | (_, DECIMAL) => false,
        (Some(LogicalType::Timestamp(_)), _)
        | (_, DATE | TIME_MILLIS | TIME_MICROS | TIMESTAMP_MILLIS | TIMESTAMP_MICROS) => true,
        _ => matches!(
            column.physical_type(),
            Type::INT96 | Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY
        ),
    }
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
                    let digits = buffer.format(number).as_bytes();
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
        column: &ColumnDescPtr,
        n_rows: usize,
    ) -> Result<()> {
        use ColumnReader::*;
        /// Integers below this are exact, and are written with no exponent.
        const EXACT: u64 = 1_000_000_000_000_000;
        self.numbers.clear();
        self.text.clear();
        self.ends.clear();
        let kind = column.converted_type();
        let is_integer = !holds_words(column) && kind != ConvertedType::DECIMAL;
        let is_unsigned = matches!(kind, ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let is_in_nanoseconds = matches!(
            column.logical_type_ref(),
            Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS
        );
        let is_exact =
            |value: i64| is_integer && value.unsigned_abs() < EXACT && (value >= 0 || !is_unsigned);
        match reader {
            BoolColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            FloatColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            DoubleColumnReader(own) => self.take_numbers(Batch::read(own, n_rows)?, f64::from),
            Int32ColumnReader(own) => match Batch::read(own, n_rows)? {
                batch if batch.values.iter().all(|&value| is_exact(value.into())) => {
                    self.take_numbers(batch, f64::from)
                }
                batch => self.take_fields(batch, |value| Ok(Field::convert_int32(column, value))),
            },
            Int64ColumnReader(own) => match Batch::read(own, n_rows)? {
                batch if batch.values.iter().all(|&value| is_exact(value)) => {
                    self.take_numbers(batch, |value| value as f64)
                }
                batch if is_in_nanoseconds => {
                    self.take_fields(batch, |value| Ok(Field::TimestampMicros(value / 1000)))
                }
                batch => self.take_fields(batch, |value| Ok(Field::convert_int64(column, value))),
            },
            Int96ColumnReader(own) => self.take_fields(Batch::read(own, n_rows)?, |value| {
                Ok(Field::convert_int96(column, value))
            }),
            ByteArrayColumnReader(own) => {
                self.take_fields(Batch::read(own, n_rows)?, |value| match kind {
                    ConvertedType::DECIMAL => Field::convert_byte_array(column, value),
                    _ => Ok(Field::Bytes(value)),
                })
            }
            FixedLenByteArrayColumnReader(own) => self
                .take_fields(Batch::read(own, n_rows)?, |value| {
                    Field::convert_byte_array(column, value.into())
                }),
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

    fn take_fields<T>(
        &mut self,
        batch: Batch<T>,
        field: impl Fn(T) -> Result<Field>,
    ) -> Result<()> {
        for value in batch.by_row() {
            match value.map(&field).transpose()? {
                None => {}
                Some(Field::Bytes(bytes)) => {
                    self.text.extend(String::from_utf8_lossy(bytes.data().trim_ascii()).as_bytes())
                }
                Some(other) => write!(self.text, "{other}")?,
            }
            self.ends.push(self.text.len());
        }
        Ok(())
    }
}

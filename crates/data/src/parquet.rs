//! Parquet tables. They are rewritten as CSV, a batch of rows at a time and with every digit kept, so that
//! columns get their meaning in one place.

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use crate::source::Bytes;
use crate::text::quoted;

/// The cells that are decoded together.
const BATCH_CELLS: usize = 1 << 16;

/// `bytes` as they are, or as CSV and `true` if they are Parquet. `file` may hold the same bytes.
pub fn as_text(mut bytes: Bytes, file: Option<File>) -> io::Result<(Bytes, bool)> {
    let mut magic = Vec::new();
    bytes.by_ref().take(5).read_to_end(&mut magic)?;
    // Binary data follow the name, which a CSV header could begin with too.
    let is_parquet = magic == b"PAR1\x15";
    let mut all = Cursor::new(magic).chain(bytes);
    if !is_parquet {
        return Ok((Box::new(all), false));
    }
    // The index is at the end, so a stream must be kept whole first.
    let file = match file.filter(starts_as_parquet) {
        Some(file) => file,
        None => {
            tempfile::tempfile().and_then(|mut file| io::copy(&mut all, &mut file).map(|_| file))?
        }
    };
    Ok((Box::new(guarded(|| Table::open(file))?), true))
}

fn starts_as_parquet(file: &File) -> bool {
    parquet::file::reader::ChunkReader::get_bytes(file, 0, 4)
        .is_ok_and(|start| &start[..] == b"PAR1")
}

/// The library panics on some damaged files.
fn guarded<T>(action: impl FnOnce() -> Result<T>) -> io::Result<T> {
    let result = catch_unwind(AssertUnwindSafe(action));
    result.unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into()))).map_err(|error| {
        let cause = error.to_string();
        io::Error::other(format!(
            "cannot read this Parquet file: {}",
            cause.trim_start_matches("Parquet error: ")
        ))
    })
}

/// The text of one column's cells in a batch.
#[derive(Default)]
struct Cells {
    text: Vec<u8>,
    /// Where each cell starts, and then the end.
    starts: Vec<usize>,
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend(text.replace('"', "\"\"").replace(['\n', '\r'], " ").as_bytes());
    out.push(b'"');
}

#[inline(always)]
fn write_field(field: Field, out: &mut Vec<u8>) {
    let number = match field {
        Field::Bool(value) => value.into(),
        Field::Int(value) => value.into(),
        Field::Long(value) if value.unsigned_abs() < 10 => value as f64,
        Field::Float(value) => value.into(),
        Field::Double(value) => value,
        Field::Str(text) => return write_text(&text, out),
        Field::Bytes(bytes) => return write_text(&String::from_utf8_lossy(bytes.data()), out),
        Field::Long(value) => return drop(write!(out, "{value}")),
        other => return drop(write!(out, "{other}")),
    };
    match number as u8 {
        digit @ 0..=9 if f64::from(digit) == number => out.push(b'0' + digit),
        _ => {
            let mut buffer = zmij::Buffer::new();
            let digits = buffer.format(number).as_bytes();
            out.extend(digits.strip_suffix(b".0").unwrap_or(digits));
        }
    }
}

impl Cells {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        n_rows: usize,
        field: impl Fn(T::T) -> Result<Field>,
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (n_read, ..) = reader.read_records(n_rows, Some(&mut levels), None, &mut values)?;
        let mut values = values.into_iter();
        self.text.clear();
        self.starts.splice(.., [0]);
        for row in 0..n_read {
            // A column that cannot be null has no levels.
            if let Some(value) = (levels.get(row) != Some(&0)).then(|| values.next()).flatten() {
                write_field(field(value)?, &mut self.text);
            }
            self.starts.push(self.text.len());
        }
        Ok(())
    }

    fn read_any(
        &mut self,
        reader: &mut ColumnReader,
        column: &ColumnDescPtr,
        n_rows: usize,
    ) -> Result<()> {
        use ColumnReader::*;
        match reader {
            BoolColumnReader(own) => self.read(own, n_rows, |value| Ok(Field::Bool(value))),
            Int32ColumnReader(own) => {
                self.read(own, n_rows, |value| Ok(Field::convert_int32(column, value)))
            }
            Int64ColumnReader(own) => {
                self.read(own, n_rows, |value| Ok(Field::convert_int64(column, value)))
            }
            Int96ColumnReader(own) => {
                self.read(own, n_rows, |value| Ok(Field::convert_int96(column, value)))
            }
            FloatColumnReader(own) => self.read(own, n_rows, |value| Ok(Field::Float(value))),
            DoubleColumnReader(own) => self.read(own, n_rows, |value| Ok(Field::Double(value))),
            ByteArrayColumnReader(own) => {
                self.read(own, n_rows, |value| Field::convert_byte_array(column, value))
            }
            FixedLenByteArrayColumnReader(own) => {
                self.read(own, n_rows, |value| Field::convert_byte_array(column, value.into()))
            }
        }
    }
}

struct Table {
    file: SerializedFileReader<File>,
    /// The columns in use, each with its place in the file.
    columns: Vec<(usize, ColumnDescPtr, Cells)>,
    /// Those of the present group of rows.
    readers: Vec<ColumnReader>,
    next_group: usize,
    text: Cursor<Vec<u8>>,
}

impl Table {
    fn open(file: File) -> Result<Self> {
        let file = SerializedFileReader::new(file)?;
        let (mut columns, mut header) = (Vec::new(), Vec::new());
        for (place, column) in
            file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
        {
            if let [outer, _, ..] = column.path().parts() {
                return Err(ParquetError::General(format!(
                    "column {} holds lists or records, not plain values",
                    quoted(outer)
                )));
            }
            // pandas saves an index with no name so.
            if !column.name().starts_with("__index_level_") {
                header.extend((!columns.is_empty()).then_some(b','));
                write_text(column.name(), &mut header);
                columns.push((place, column.clone(), Cells::default()));
            }
        }
        header.push(b'\n');
        Ok(Self { file, columns, readers: Vec::new(), next_group: 0, text: Cursor::new(header) })
    }

    /// Replaces the text by that of the next rows, or by none at the end.
    fn advance(&mut self) -> Result<()> {
        let mut text = std::mem::take(&mut self.text).into_inner();
        text.clear();
        let n_wanted = (BATCH_CELLS / self.columns.len().max(1)).max(64);
        while text.is_empty() {
            for (reader, (_, column, cells)) in self.readers.iter_mut().zip(&mut self.columns) {
                cells.read_any(reader, column, n_wanted)?;
            }
            let lengths = || self.columns.iter().map(|own| own.2.starts.len().saturating_sub(1));
            if lengths().min() != lengths().max() {
                return Err(ParquetError::General("its columns differ in length".into()));
            }
            for row in 0..lengths().min().unwrap_or(0) {
                let start = text.len();
                for (_, _, cells) in &self.columns {
                    match &cells.text[cells.starts[row]..cells.starts[row + 1]] {
                        &[digit] => text.push(digit),
                        cell => text.extend_from_slice(cell),
                    }
                    text.push(b',');
                }
                // A row of nulls is a row, where a line of commas would be skipped as blank.
                if text.len() == start + self.columns.len() {
                    text.splice(start..start, *b"NA");
                }
                text.pop();
                text.push(b'\n');
            }
            if text.is_empty() && self.next_group == self.file.num_row_groups() {
                break;
            } else if text.is_empty() {
                let group = self.file.get_row_group(self.next_group)?;
                self.readers = self
                    .columns
                    .iter()
                    .map(|own| group.get_column_reader(own.0))
                    .collect::<Result<_>>()?;
                self.next_group += 1;
            }
        }
        self.text = Cursor::new(text);
        Ok(())
    }
}

impl Read for Table {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.position() == self.text.get_ref().len() as u64 {
            guarded(|| self.advance())?;
        }
        self.text.read(buffer)
    }
}

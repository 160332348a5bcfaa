//! Parquet tables, a batch of rows at a time. Their columns get their meaning where those of CSV do.

mod cells;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

pub use cells::Cells;

use crate::error::{Fault, Result};
use crate::source::Bytes;
use crate::text::{Block, BlockSource, quoted};

/// The cells that are decoded together. They stay in cache until they are rows.
const BATCH_CELLS: usize = 1 << 15;

/// What a stream holds.
pub enum Contents {
    Text(Bytes),
    Parquet(Box<Batches>),
}

/// Tells Parquet by its first bytes. `file` may hold the same bytes.
pub fn recognise(mut bytes: Bytes, file: Option<File>) -> Result<Contents> {
    let mut magic = Vec::new();
    bytes.by_ref().take(5).read_to_end(&mut magic)?;
    // Binary data follow the name, which a CSV header could begin with too.
    let is_parquet = magic == b"PAR1\x15";
    let mut all = Cursor::new(magic).chain(bytes);
    if !is_parquet {
        return Ok(Contents::Text(Box::new(all)));
    }
    // The index is at the end, so a stream must be kept whole first.
    let is_unpacked = |file: &File| file.get_bytes(0, 4).is_ok_and(|start| &start[..] == b"PAR1");
    let file = match file.filter(is_unpacked) {
        Some(file) => file,
        None => {
            tempfile::tempfile().and_then(|mut file| io::copy(&mut all, &mut file).map(|_| file))?
        }
    };
    Ok(Contents::Parquet(Box::new(guarded(|| Batches::open(file))?)))
}

/// The library panics on some damaged files.
fn guarded<T>(action: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(action));
    result.unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into()))).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.trim_start_matches("Parquet error: ");
        Fault::Invalid(format!("cannot read this Parquet file: {cause}"))
    })
}

/// The rows of a file, not yet cut.
pub struct Batches {
    file: SerializedFileReader<File>,
    /// The columns in use, each with its place in the file.
    columns: Vec<(usize, ColumnDescPtr)>,
    /// Those of the present group of rows.
    readers: Vec<ColumnReader>,
    next_group: usize,
    /// The next batch, which has no rows at the end.
    ahead: Vec<Cells>,
    n_cut: u64,
}

impl Batches {
    fn open(file: File) -> Result<Self, ParquetError> {
        let (file, mut columns) = (SerializedFileReader::new(file)?, Vec::new());
        let all = file.metadata().file_metadata().schema_descr().columns();
        for (place, column) in all.iter().enumerate() {
            if let [outer, _, ..] = column.path().parts() {
                return Err(ParquetError::General(format!(
                    "column {} holds lists or records, not plain values",
                    quoted(outer)
                )));
            }
            // pandas saves an index with no name so.
            if !column.name().starts_with("__index_level_") {
                columns.push((place, column.clone()));
            }
        }
        let (readers, ahead) = Default::default();
        let mut batches = Self { file, columns, readers, next_group: 0, ahead, n_cut: 0 };
        batches.advance()?;
        Ok(batches)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(_, column)| column.name())
    }

    /// The first cells of a column, if its type is not one of numbers.
    pub fn first_words(&self, column: usize) -> Option<impl Iterator<Item = &[u8]>> {
        cells::holds_words(&self.columns[column].1).then(|| self.ahead[column].texts())
    }

    fn n_ahead(&self) -> usize {
        self.ahead.first().map_or(0, Cells::len)
    }

    fn advance(&mut self) -> Result<(), ParquetError> {
        let n_wanted = (BATCH_CELLS / self.columns.len().max(1)).max(128);
        self.ahead.resize_with(self.columns.len(), Cells::default);
        loop {
            for ((reader, (_, column)), cells) in
                self.readers.iter_mut().zip(&self.columns).zip(&mut self.ahead)
            {
                cells.read(reader, column, n_wanted)?;
            }
            if self.ahead.iter().any(|cells| cells.len() != self.n_ahead()) {
                return Err(ParquetError::General("its columns differ in length".into()));
            }
            if self.n_ahead() > 0 || self.next_group == self.file.num_row_groups() {
                return Ok(());
            }
            let group = self.file.get_row_group(self.next_group)?;
            let readers = self.columns.iter().map(|own| group.get_column_reader(own.0));
            self.readers = readers.collect::<Result<_, _>>()?;
            self.next_group += 1;
        }
    }

    fn n_rows(&self) -> f64 {
        self.file.metadata().file_metadata().num_rows() as f64
    }
}

impl BlockSource for Batches {
    fn is_drained(&self) -> bool {
        (self.n_cut + self.n_ahead() as u64) as f64 >= self.n_rows()
    }

    fn next(&mut self, block: &mut Block) -> Result<bool> {
        let n_rows = self.n_ahead() as u64;
        if n_rows > 0 {
            std::mem::swap(&mut block.columns, &mut self.ahead);
            // A message's line is the row's number.
            block.first_line = self.n_cut + 1;
            self.n_cut += n_rows;
            block.growth = (self.n_rows() / self.n_cut as f64).max(1.0);
            guarded(|| self.advance())?;
        }
        Ok(n_rows > 0)
    }
}

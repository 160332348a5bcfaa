//! Parquet tables, a batch of rows at a time. Their columns get their meaning where those of CSV do.

mod cells;
mod column;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};

pub use cells::Cells;
use column::{Column, Kind};

use crate::error::{Fault, Result};
use crate::source::Bytes;
use crate::text::{Block, BlockSource, quoted};

/// The cells that are decoded together. They stay in cache until they are rows.
const BATCH_CELLS: usize = 1 << 15;

/// The fewest rows of a batch, if its group has them, and of those that tell text from numbers.
const LEAST_ROWS: usize = 256;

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
    columns: Vec<Column>,
    /// Whether each one is decoded. The others get no cells.
    is_used: Vec<bool>,
    /// Those of the present group of rows.
    readers: Vec<Option<ColumnReader>>,
    next_group: usize,
    /// Batches that are decoded already. There is one at least, until the end.
    ahead: VecDeque<Vec<Cells>>,
    n_cut: u64,
}

/// The number of rows in a batch.
pub fn n_rows(batch: &[Cells]) -> usize {
    batch.iter().map(Cells::len).max().unwrap_or(0)
}

impl Batches {
    fn open(file: File) -> Result<Self, ParquetError> {
        let file = SerializedFileReader::new(file)?;
        let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|own| matches!(own.compression(), Compression::BROTLI(_) | Compression::LZO))
        {
            let cause = "it is compressed by Brotli or LZO; save it with Snappy or Zstandard";
            return Err(ParquetError::General(cause.into()));
        }
        let columns = column::all(file.metadata().file_metadata());
        if columns.is_empty() {
            return Err(ParquetError::General("it has no columns".into()));
        }
        let is_used = columns.iter().map(|own| !matches!(own.kind, Kind::Other(_))).collect();
        let (readers, ahead) = Default::default();
        let mut batches = Self { file, columns, is_used, readers, next_group: 0, ahead, n_cut: 0 };
        let mut n_ahead = 0;
        while n_ahead < LEAST_ROWS && batches.advance(Vec::new())? {
            n_ahead += batches.ahead.back().map_or(0, |batch| n_rows(batch));
        }
        Ok(batches)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The first cells of a column, if its type is not one of numbers.
    pub fn first_words(&self, column: usize) -> Option<impl Iterator<Item = &[u8]>> {
        let is_number = matches!(self.columns[column].kind, Kind::Number | Kind::Decimal);
        (!is_number).then(|| self.ahead.iter().flat_map(move |batch| batch[column].texts()))
    }

    /// Decodes only these columns from now on, and refuses one that cannot be.
    pub fn keep_to(&mut self, is_used: impl Fn(usize) -> bool) -> Result<()> {
        for (at, column) in self.columns.iter().enumerate() {
            if let (true, Kind::Other(what)) = (is_used(at), column.kind) {
                let name = quoted(&column.name);
                return Err(Fault::Invalid(format!(
                    "column {name} holds {what}, which cannot be read; convert it, or name it in --ignore"
                )));
            }
        }
        // One at least must count the rows.
        if (0..self.columns.len()).any(&is_used) {
            self.is_used = (0..self.columns.len()).map(is_used).collect();
        }
        Ok(())
    }

    /// Decodes one more batch, into the memory of an old one. False at the end.
    fn advance(&mut self, mut batch: Vec<Cells>) -> Result<bool, ParquetError> {
        let used = || (0..self.columns.len()).filter(|&at| self.is_used[at]);
        let n_wanted = (BATCH_CELLS / used().count().max(1)).max(LEAST_ROWS);
        batch.resize_with(self.columns.len(), Cells::default);
        loop {
            for (at, cells) in batch.iter_mut().enumerate() {
                match self.readers.get_mut(at).and_then(Option::as_mut).filter(|_| self.is_used[at])
                {
                    Some(reader) => cells.read(reader, &self.columns[at], n_wanted)?,
                    None => *cells = Cells::default(),
                }
            }
            let length = n_rows(&batch);
            if used().any(|at| batch[at].len() != length) {
                return Err(ParquetError::General("its columns differ in length".into()));
            } else if length > 0 {
                self.ahead.push_back(batch);
                return Ok(true);
            } else if self.next_group == self.file.num_row_groups() {
                return Ok(false);
            }
            let group = self.file.get_row_group(self.next_group)?;
            let open = |(column, is_used): (&Column, &bool)| {
                is_used.then(|| group.get_column_reader(column.place)).transpose()
            };
            self.readers =
                self.columns.iter().zip(&self.is_used).map(open).collect::<Result<_, _>>()?;
            self.next_group += 1;
        }
    }

    fn n_in_all(&self) -> f64 {
        self.file.metadata().file_metadata().num_rows() as f64
    }
}

impl BlockSource for Batches {
    fn is_drained(&self) -> bool {
        let n_next = self.ahead.front().map_or(0, |batch| n_rows(batch));
        (self.n_cut + n_next as u64) as f64 >= self.n_in_all()
    }

    fn next(&mut self, block: &mut Block) -> Result<bool> {
        let Some(batch) = self.ahead.pop_front() else { return Ok(false) };
        // A message's line is the row's number.
        block.first_line = self.n_cut + 1;
        self.n_cut += n_rows(&batch) as u64;
        block.growth = (self.n_in_all() / self.n_cut as f64).max(1.0);
        let old = std::mem::replace(&mut block.columns, batch);
        guarded(|| self.advance(old))?;
        Ok(true)
    }
}

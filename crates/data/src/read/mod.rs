//! From a source to [`Records`].

mod events;
mod growth;
pub mod libsvm;
mod records;
mod rows;

use events::Events;
use libsvm::Libsvm;
pub use records::{NAMED, Piece, Records};
pub use rows::{OMITTED, Rows, UNKNOWN};

use crate::csv::Table;
use crate::error::{Fault, Result};
use crate::meaning::Lookup;
use crate::parquet::{self, Contents};
use crate::source::decompressed;
use crate::text::{Block, BlockSource, Blocks, for_each_block};
use crate::{DataOptions, Format, Schema, Source};

/// Why a file is read.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// To learn its schema and fit it.
    Training,
    /// To score its labelled rows under a schema.
    HeldOut(&'a Schema),
    /// To predict its rows, which need no labels or weights.
    Prediction(&'a Schema),
}

impl<'a> Purpose<'a> {
    pub fn schema(self) -> Option<&'a Schema> {
        match self {
            Self::Training => None,
            Self::HeldOut(schema) | Self::Prediction(schema) => Some(schema),
        }
    }

    pub fn needs_labels(self) -> bool {
        !matches!(self, Self::Prediction(_))
    }
}

/// Turns blocks of one file into records.
pub enum Parser {
    Table(Box<Table>),
    Libsvm(Libsvm),
    Events(Events),
}

impl Parser {
    /// Opens a source, and settles from its name and first lines how to read it.
    pub fn open(
        source: &Source,
        options: &DataOptions,
        purpose: Purpose<'_>,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Box<dyn BlockSource>)> {
        let stored = source.open()?;
        let known = purpose.schema().map(Schema::format);
        let agreed = |stated: Option<Format>| match (stated, known) {
            (Some(stated), Some(known)) if stated != known => Err(Fault::Invalid(format!(
                "the model was fitted to {known} data, and this is {stated} data"
            ))),
            _ => Ok(stated.or(known)),
        };
        let mut blocks = match parquet::recognise(decompressed(stored.bytes)?, stored.file)? {
            Contents::Text(bytes) => Blocks::open(bytes, stored.size)?,
            Contents::Parquet(mut batches) => {
                agreed(Some(Format::Csv))?;
                let table = Table::of_batches(&mut batches, options, purpose, notes)?;
                return Ok((Self::Table(Box::new(table)), batches));
            }
        };
        check_is_text(blocks.head())?;
        let stated = agreed(options.format.or_else(|| Format::of_file(&stored.name)))?;
        let guess = || if libsvm::resembles(blocks.head()) { Format::Libsvm } else { Format::Csv };
        let format = stated.unwrap_or_else(guess);
        let group = purpose.schema().map_or(&options.group, |schema| &schema.group);
        if format != Format::Csv {
            options.check_without_columns(format).map_err(Fault::Invalid)?;
        }
        let parser = match format {
            Format::Csv => {
                let is_guess = stated.is_none();
                Self::Table(Box::new(Table::open(&mut blocks, options, purpose, is_guess, notes)?))
            }
            Format::Libsvm => {
                let (needs_labels, is_grouped) = (purpose.needs_labels(), group.is_some());
                Self::Libsvm(Libsvm { needs_labels, is_grouped })
            }
            Format::Events => {
                let known = purpose.schema().filter(|_| !purpose.needs_labels());
                Self::Events(Events { optional_labels: known.map(|s| Lookup::exact(&s.classes)) })
            }
        };
        Ok((parser, Box::new(blocks)))
    }

    /// Replaces the rows of `out` by those of a block.
    pub fn parse(&self, block: &Block, out: &mut Records) -> Result<()> {
        out.clear_rows();
        match self {
            Self::Table(table) if block.columns.is_empty() => table.parse(block, out),
            Self::Table(table) => table.take_columns(block, out),
            Self::Libsvm(libsvm) => libsvm.parse(block, out),
            Self::Events(events) => events.parse(block, out),
        }
    }

    /// The records of the whole file.
    pub fn parse_all(&self, blocks: Box<dyn BlockSource>) -> Result<Records> {
        let mut all = Records::default();
        let parse = |piece: &mut Piece, block: &Block| self.parse(block, &mut piece.records);
        for_each_block(blocks, parse, |piece, block| all.append(piece, block))?;
        Ok(all)
    }
}

fn check_is_text(head: &[u8]) -> Result<()> {
    let kind = match head {
        _ if head.trim_ascii().is_empty() => return Err(Fault::invalid("the file is empty")),
        [b'P', b'K', 3, 4, ..] => "a zip archive or a workbook",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "a workbook",
        _ => return Ok(()),
    };
    Err(Fault::Invalid(format!("this is {kind}, which cannot be read; save the table as CSV")))
}

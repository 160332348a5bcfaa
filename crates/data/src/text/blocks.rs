//! A stream cut into blocks of whole records, small enough to stay in cache.

use std::io::{ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::csv::last_record_end;
use crate::error::{Fault, Result};
use crate::limits;
use crate::parquet::Cells;
use crate::source::Bytes;

const BLOCK_BYTES: usize = 256 << 10;

/// Whole records, as text or as columns.
#[derive(Default)]
pub struct Block {
    /// Every line ends in `\n`, and `\r` occurs only just before it.
    pub text: Vec<u8>,
    pub columns: Vec<Cells>,
    /// The number of its first line in the file.
    pub first_line: u64,
    /// The whole file's size over that of the blocks so far, where it is known, else 1.
    pub growth: f64,
}

/// A file that gives blocks.
pub trait BlockSource: Send {
    /// Whether the next block is the last.
    fn is_drained(&self) -> bool;

    /// Fills `block` with the next records. False at the end.
    fn next(&mut self, block: &mut Block) -> Result<bool>;
}

/// The text of a file, not yet cut.
pub struct Blocks {
    bytes: Bytes,
    /// Text that was read and is in no block yet.
    pending: Vec<u8>,
    is_drained: bool,
    next_line: u64,
    n_cut: usize,
    stored_size: u64,
    /// For CSV, whose quoted fields may hold line breaks.
    delimiter: Option<u8>,
}

impl Blocks {
    /// Reads the [`Self::head`] of a stream that takes `stored_size` bytes as stored, or 0 if that is not known.
    pub fn open(bytes: Bytes, stored_size: u64) -> Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.utf8_passthru(true).strip_bom(true).build(bytes);
        let mut blocks = Self {
            bytes: Box::new(text),
            pending: Vec::new(),
            is_drained: false,
            next_line: 1,
            n_cut: 0,
            stored_size,
            delimiter: None,
        };
        let mut head = Vec::new();
        loop {
            blocks.extend(&mut head)?;
            // Enough lines to tell a header from data, but few where they are very long.
            let wanted = if head.len() < 64 * BLOCK_BYTES { 30 } else { 3 };
            let n_lines = memchr_iter(b'\n', &head).count();
            if blocks.is_drained || n_lines >= wanted || head.len() > limits::LINE_BYTES {
                blocks.pending = head;
                return if n_lines == 0 && !blocks.is_drained {
                    Err(too_long(1))
                } else {
                    Ok(blocks)
                };
            }
        }
    }

    /// The first lines of the file.
    pub fn head(&self) -> &[u8] {
        &self.pending[..memrchr(b'\n', &self.pending).map_or(0, |end| end + 1)]
    }

    /// Passes over the first `n_bytes` of the head, and takes the rest as CSV.
    pub fn start_table(&mut self, n_bytes: usize, delimiter: u8) {
        self.next_line += memchr_iter(b'\n', &self.pending[..n_bytes]).count() as u64;
        self.pending.drain(..n_bytes);
        self.delimiter = Some(delimiter);
    }

    /// Appends a block's worth of text, or doubles a long one, and mends its line ends.
    fn extend(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let (start, mut end) = (text.len(), text.len());
        let room = (limits::LINE_BYTES + 1).saturating_sub(start);
        text.resize(start + start.min(room).max(BLOCK_BYTES), 0);
        while end < text.len() && !self.is_drained {
            match self.bytes.read(&mut text[end..]) {
                Ok(0) => self.is_drained = true,
                Ok(n_read) => end += n_read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        text.truncate(end);
        if self.is_drained && text.last().is_some_and(|&last| last != b'\n') {
            text.push(b'\n');
        }
        let mut at = start.saturating_sub(1);
        while let Some(found) = memchr(b'\r', &text[at..]) {
            at += found + 1;
            if text.get(at).is_some_and(|&next| next != b'\n') {
                text[at - 1] = b'\n';
            }
        }
        Ok(())
    }
}

impl BlockSource for Blocks {
    fn is_drained(&self) -> bool {
        self.is_drained
    }

    fn next(&mut self, block: &mut Block) -> Result<bool> {
        let text = &mut block.text;
        text.clear();
        text.append(&mut self.pending);
        let end = loop {
            if self.is_drained {
                break text.len();
            }
            let end = match self.delimiter {
                _ if text.len() < BLOCK_BYTES / 2 => None,
                Some(delimiter) => last_record_end(text, delimiter),
                None => memrchr(b'\n', text).map(|end| end + 1),
            };
            match end {
                Some(end) => break end,
                None if text.len() > limits::LINE_BYTES => return Err(too_long(self.next_line)),
                None => self.extend(text)?,
            }
        };
        self.pending.extend_from_slice(&text[end..]);
        text.truncate(end);
        self.n_cut += end;
        block.first_line = self.next_line;
        block.growth = (self.stored_size as f64 / self.n_cut.max(1) as f64).max(1.0);
        self.next_line += memchr_iter(b'\n', text).count() as u64;
        Ok(end > 0)
    }
}

fn too_long(line: u64) -> Fault {
    let limit = limits::LINE_BYTES >> 20;
    Fault::Line(
        line,
        format!("this line, or a quote opened in it, is past the limit of {limit} MiB"),
    )
}

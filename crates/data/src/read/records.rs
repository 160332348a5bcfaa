//! What the parsers make of text, before classes and columns have their places.

use foldhash::HashSet;

use super::Rows;
use super::growth::reserve;
use crate::error::{Fault, Result};
use crate::limits;
use crate::text::{Block, Interner};

/// A code from here up stands for the name `code − NAMED` of [`Records::names`]. A lower one is
/// a LIBSVM index, or the place of a numeric CSV column among those in use.
pub const NAMED: u32 = 1 << 31;

/// A text for each row, stored once for all the rows that share it.
#[derive(Default)]
pub struct Tags {
    pub ids: Vec<u32>,
    pub names: Interner,
}

impl Tags {
    #[inline]
    pub fn push(&mut self, name: &[u8]) {
        self.ids.push(self.names.intern(0, name));
    }

    /// The text of one row.
    pub fn of_row(&self, row: usize) -> &[u8] {
        self.names.get(self.ids[row]).1
    }

    fn append(&mut self, other: &Self, translation: &mut Vec<u32>, growth: f64) {
        self.names.absorb(&other.names, translation);
        reserve(&mut self.ids, other.ids.len(), growth);
        self.ids.extend(other.ids.iter().map(|&id| translation[id as usize]));
    }
}

/// Rows as they were written. A list that does not apply is empty, and the others have an item a row.
#[derive(Default)]
pub struct Records {
    pub rows: Rows,
    /// Predicates, LIBSVM indices too large for a code, or levels tagged with their column.
    pub names: Interner,
    pub labels: Tags,
    pub groups: Tags,
    pub weights: Vec<f64>,
    pub offsets: Vec<f64>,
    /// The line on which each row starts, counted from the block's first, or in a whole file from 1.
    pub lines: Vec<u32>,
    /// The rows that have a missing cell, rising.
    pub incomplete: Vec<usize>,
    /// The codes of LIBSVM entries that were written with the value 0.
    pub zeros: HashSet<u32>,
    /// For each predicate, where its latest entry was put, so that a repeat in an event adds to it.
    pub latest: Vec<u32>,
}

/// One thread's records of one block. Its names last from block to block, so that the step that
/// goes in order looks up only those that are new to the thread.
#[derive(Default)]
pub struct Piece {
    pub records: Records,
    /// The whole file's number of each name, label and group.
    translations: [Vec<u32>; 3],
}

impl Records {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Ends a row that starts on this line of its block.
    #[inline(always)]
    pub fn end_row(&mut self, line: u32) {
        self.rows.end_row();
        self.lines.push(line);
    }

    /// Forgets the rows, and keeps the names.
    pub fn clear_rows(&mut self) {
        self.rows.truncate(0);
        self.labels.ids.clear();
        self.groups.ids.clear();
        self.weights.clear();
        self.offsets.clear();
        self.lines.clear();
        self.incomplete.clear();
        self.zeros.clear();
    }

    /// Appends the records of the file's next block.
    pub fn append(&mut self, piece: &mut Piece, block: &Block) -> Result<()> {
        let Piece { records: new, translations: [names, labels, groups] } = piece;
        if block.first_line + u64::from(new.lines.last().copied().unwrap_or(0)) > limits::LINES {
            return Err(Fault::Invalid(format!("it is past the limit of {} lines", limits::LINES)));
        }
        self.names.absorb(&new.names, names);
        if self.names.len() > limits::FEATURES {
            return Err(Fault::Invalid(format!(
                "it is past the limit of {} names",
                limits::FEATURES
            )));
        }
        if !names.is_empty() {
            for code in new.rows.codes.iter_mut().filter(|code| **code >= NAMED) {
                *code = NAMED + names[(*code - NAMED) as usize];
            }
        }
        let n_before = self.len();
        self.rows.append(&new.rows, block.growth)?;
        self.labels.append(&new.labels, labels, block.growth);
        self.groups.append(&new.groups, groups, block.growth);
        self.weights.extend_from_slice(&new.weights);
        self.offsets.extend_from_slice(&new.offsets);
        reserve(&mut self.lines, new.lines.len(), block.growth);
        self.lines.extend(new.lines.iter().map(|line| line + block.first_line as u32));
        self.incomplete.extend(new.incomplete.iter().map(|row| n_before + row));
        self.zeros.extend(&new.zeros);
        Ok(())
    }

    /// Marks every row but the listed ones and those in a group with them.
    pub fn without(&self, rows: &[usize]) -> Vec<bool> {
        let groups = &self.groups.ids;
        let unit = |row: usize| groups.get(row).map_or(row, |&group| group as usize);
        let mut is_whole = vec![true; self.len().max(self.groups.names.len())];
        rows.iter().for_each(|&row| is_whole[unit(row)] = false);
        (0..self.len()).map(|row| is_whole[unit(row)]).collect()
    }

    /// Keeps the rows that `is_kept` marks, which must leave out the incomplete ones.
    pub fn retain(&mut self, is_kept: &[bool]) {
        fn filter<T>(items: &mut Vec<T>, is_kept: &[bool]) {
            let mut is_kept = is_kept.iter();
            items.retain(|_| is_kept.next() == Some(&true));
        }
        self.rows.retain(is_kept);
        filter(&mut self.labels.ids, is_kept);
        filter(&mut self.groups.ids, is_kept);
        filter(&mut self.weights, is_kept);
        filter(&mut self.offsets, is_kept);
        filter(&mut self.lines, is_kept);
        self.incomplete.clear();
    }

    /// A fault of one row of a whole file.
    pub fn fault(&self, row: usize, cause: String) -> Fault {
        Fault::Line(self.lines[row].into(), cause)
    }
}

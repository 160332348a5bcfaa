//! Which cells are missing.

use crate::text::number;

/// What R, pandas, databases and spreadsheets write for a missing value of any type.
const ALWAYS: [&str; 16] = [
    "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "#N/A", "#NULL!", "#DIV/0!",
    "#VALUE!", "#REF!", "#NUM!", "#NAME?",
];

/// Missing in place of a number, in any letter case. In a text column these are levels.
const AMONG_NUMBERS: [&str; 8] = ["?", ".", "-", "--", "none", "missing", "n.a.", "-nan"];

/// The words that mean "missing", if the user gave them. An empty cell always does.
pub struct MissingWords(pub Vec<String>);

impl MissingWords {
    /// Whether the user listed this cell.
    #[inline]
    pub fn lists(&self, cell: &[u8]) -> bool {
        self.0.iter().any(|word| word.as_bytes() == cell)
    }

    #[inline]
    pub fn in_text(&self, cell: &[u8]) -> bool {
        let is_usual = || self.0.is_empty() && ALWAYS.iter().any(|word| word.as_bytes() == cell);
        cell.is_empty() || self.lists(cell) || is_usual()
    }

    #[inline]
    pub fn in_labels(&self, cell: &[u8]) -> bool {
        self.in_text(cell) || self.0.is_empty() && cell == b"?"
    }

    pub fn in_numbers(&self, cell: &[u8]) -> bool {
        let is_like = |word: &&str| word.as_bytes().eq_ignore_ascii_case(cell);
        self.in_text(cell) || ALWAYS.iter().chain(&AMONG_NUMBERS).any(is_like)
    }

    /// Whether a number could be one of the words.
    pub fn has_number(&self) -> bool {
        self.0.iter().any(|word| number::is_number(word.as_bytes()))
    }

    /// How many more of a column's first cells are words than numbers. Missing ones are neither.
    pub fn lead_over_numbers<'c>(&self, cells: impl Iterator<Item = &'c [u8]>) -> i32 {
        // Once numbers or words lead by this many, the rest are not read.
        const DECISIVE: i32 = 50;
        let mut lead = 0i32;
        for cell in cells {
            if number::is_number(cell) {
                lead -= 1;
            } else if !self.in_numbers(cell) {
                lead += 1;
            }
            if lead.abs() == DECISIVE {
                break;
            }
        }
        lead
    }
}

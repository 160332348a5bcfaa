//! What every text format needs: blocks of whole lines, threads, numbers and names.

mod blocks;
mod interner;
pub mod number;
mod pipeline;

pub use blocks::{Block, BlockSource, Blocks};
pub use interner::Interner;
pub use pipeline::for_each_block;

/// The words of a line, which blanks separate.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A user's text for a message: in backticks, cut short, and with control characters escaped.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 60;
    let text = text.as_ref();
    let text = String::from_utf8_lossy(&text[..text.len().min(8 * LONGEST)]);
    let shown: String = text.chars().take(LONGEST).collect();
    format!("`{}{}`", printable(&shown), if shown.len() < text.len() { "…" } else { "" })
}

/// `text` with its control characters escaped, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown
}

/// `1 row` or `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text of a name, or why it is none.
pub fn utf8(bytes: &[u8]) -> Result<&str, String> {
    str::from_utf8(bytes)
        .map_err(|_| format!("{} is not UTF-8 text; save the file as UTF-8", quoted(bytes)))
}

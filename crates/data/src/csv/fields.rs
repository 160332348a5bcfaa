//! Fields and quotes, after RFC 4180. Spaces may stand around the quotes, and a quote that does
//! not start a field is plain text.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memrchr};

/// One field, without its quotes or the blanks around it.
pub struct Field<'t> {
    pub text: Cow<'t, [u8]>,
    pub is_quoted: bool,
    /// Whether it ends its record.
    pub is_last: bool,
    /// The line breaks inside it.
    pub n_breaks: u32,
}

/// The quote that closes a field whose contents start at `at`.
fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Without the blanks around it, or the NULs that pad fixed-width exports.
#[inline]
fn trimmed(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., 0 | b' ' | b'\t' | b'\r' | b'\n'] = text {
        text = rest;
    }
    text.trim_ascii_start()
}

/// Reads the field at `at`, and moves past its delimiter or line end. `text` ends in a line end.
/// Gives `None` if a quote is opened and not properly closed.
#[inline]
pub fn next_field<'t>(text: &'t [u8], at: &mut usize, delimiter: u8) -> Option<Field<'t>> {
    let start = *at + text[*at..].iter().position(|&byte| byte != b' ')?;
    let is_quoted = text[start] == b'"';
    let closed = if is_quoted { closing_quote(text, start + 1)? + 1 } else { start };
    let end =
        closed + text[closed..].iter().position(|&byte| byte == delimiter || byte == b'\n')?;
    *at = end + 1;
    let whole = Cow::Borrowed(trimmed(&text[start..end]));
    let mut field = Field { text: whole, is_quoted, is_last: text[end] == b'\n', n_breaks: 0 };
    if is_quoted {
        let inside = &text[start + 1..closed - 1];
        field.n_breaks = memchr_iter(b'\n', inside).count() as u32;
        if trimmed(&text[closed..end]).is_empty() {
            field.text = unescaped(trimmed(inside));
        } else if field.n_breaks > 0 {
            // A stray quote would otherwise swallow the rows up to the next one.
            return None;
        }
    }
    Some(field)
}

/// With `""` as one quote, and line breaks as `\n`.
fn unescaped(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2(b'"', b'\r', text).is_none() {
        return text.into();
    }
    let mut n_quotes = 0;
    let is_kept = |byte: &u8| {
        n_quotes += usize::from(*byte == b'"');
        *byte != b'\r' && (*byte != b'"' || n_quotes % 2 == 1)
    };
    text.iter().copied().filter(is_kept).collect()
}

/// If the line at `at` holds only empty fields, where the next one starts.
#[inline]
pub fn after_blank_line(text: &[u8], at: usize, delimiter: u8) -> Option<usize> {
    // 0x1a ends a file from DOS.
    let is_filler = |byte| matches!(byte, b' ' | b'\t' | b'\r' | b'"' | 0x1a) || byte == delimiter;
    let end = at + text[at..].iter().position(|&byte| !is_filler(byte))?;
    let is_closed = || memchr_iter(b'"', &text[at..end]).count().is_multiple_of(2);
    (text[end] == b'\n' && is_closed()).then_some(end + 1)
}

/// Where the last whole record of `text` ends: after its last line end outside quotes.
pub fn last_record_end(text: &[u8], delimiter: u8) -> Option<usize> {
    let (mut at, mut end) = (0, None);
    loop {
        let quote = memchr(b'"', &text[at..]).map(|found| at + found);
        let unquoted = &text[at..quote.unwrap_or(text.len())];
        end = memrchr(b'\n', unquoted).map(|found| at + found + 1).or(end);
        let Some(quote) = quote else { return end };
        let before = text[..quote].iter().rfind(|&&byte| byte != b' ' || byte == delimiter);
        at = quote + 1;
        if before.is_none_or(|&byte| byte == delimiter || byte == b'\n') {
            let Some(closing) = closing_quote(text, at) else { return end };
            at = closing + 1;
        }
    }
}

/// A record among the first lines.
pub struct Record<'t> {
    pub fields: Vec<Field<'t>>,
    pub line: u64,
    /// The bytes that it covers.
    pub span: std::ops::Range<usize>,
}

impl Record<'_> {
    /// The text in a column, which is empty if the record is too short.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(&[], |field| &field.text)
    }

    /// The number of fields up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.text.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The records of `text` that are not blank, up to the first broken quote.
pub fn records(text: &[u8], delimiter: u8) -> impl Iterator<Item = Record<'_>> {
    let (mut at, mut next_line) = (0, 1);
    std::iter::from_fn(move || {
        while let Some(next) = after_blank_line(text, at, delimiter) {
            (at, next_line) = (next, next_line + 1);
        }
        let (start, line, mut fields) = (at, next_line, Vec::<Field<'_>>::new());
        while !fields.last().is_some_and(|field| field.is_last) {
            fields.push(next_field(text, &mut at, delimiter)?);
        }
        next_line += 1 + fields.iter().map(|field| u64::from(field.n_breaks)).sum::<u64>();
        Some(Record { fields, line, span: start..at })
    })
}

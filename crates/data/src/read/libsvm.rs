//! LIBSVM text: a label, perhaps `qid:GROUP`, then `index:value` pairs. `#` starts a comment.

use memchr::memchr;

use super::{NAMED, Records};
use crate::error::{Fault, Result};
use crate::text::{Block, number, quoted, words};

pub struct Libsvm {
    /// Whether rows have labels that are wanted. If not, a line may have one or not.
    pub needs_labels: bool,
    pub is_grouped: bool,
}

/// Whether the first lines of a file have this format.
pub fn resembles(head: &[u8]) -> bool {
    let lines = head.split(|&byte| byte == b'\n').take(100);
    let mut pairs = lines.flat_map(|line| words(before_comment(line)).skip(1).take(10)).peekable();
    pairs.peek().is_some() && pairs.all(|word| word.starts_with(b"qid:") || entry(word).is_ok())
}

fn before_comment(line: &[u8]) -> &[u8] {
    &line[..memchr(b'#', line).unwrap_or(line.len())]
}

fn entry(word: &[u8]) -> Result<(u64, f64), String> {
    let colon =
        memchr(b':', word).ok_or_else(|| format!("{} is not `index:value`", quoted(word)))?;
    let index = str::from_utf8(&word[..colon]).ok().and_then(|index| index.parse().ok());
    let index = index.ok_or_else(|| {
        format!("the index of {} is not a whole number from 0 to {}", quoted(word), u64::MAX)
    })?;
    let value = number::parse(&word[colon + 1..]);
    Ok((
        index,
        value.ok_or_else(|| format!("the value of {} is not a finite number", quoted(word)))?,
    ))
}

impl Libsvm {
    pub fn parse(&self, block: &Block, out: &mut Records) -> Result<()> {
        let (text, mut at, mut line) = (&block.text[..], 0, 0);
        let mut entries = Vec::new();
        while at < text.len() {
            let end = at + memchr(b'\n', &text[at..]).unwrap_or(text.len() - at);
            self.parse_line(&text[at..], end - at, line, &mut entries, out)
                .map_err(|cause| Fault::Line(block.first_line + u64::from(line), cause))?;
            (at, line) = (end + 1, line + 1);
        }
        Ok(())
    }

    /// Parses the line `text[..end]`. The rest of `text` lets numbers be read eight bytes at once.
    fn parse_line(
        &self,
        text: &[u8],
        end: usize,
        line: u32,
        entries: &mut Vec<(u64, f64)>,
        out: &mut Records,
    ) -> Result<(), String> {
        let mut rest = &text[..end];
        let is_label = |word: &[u8]| !word.contains(&b':');
        match (take_word(&mut rest, is_label), self.needs_labels) {
            (None, _) if words(before_comment(rest)).next().is_none() => return Ok(()),
            (None, true) => return Err("the line does not start with a label".into()),
            (Some(label), _) if label.contains(&b',') => {
                return Err(format!("{} is not one label; a row has one class", quoted(label)));
            }
            (Some(label), true) => out.labels.push(label),
            (_, false) => {}
        }
        let group = take_word(&mut rest, |word| word.starts_with(b"qid:"));
        if self.is_grouped {
            out.groups.push(&group.ok_or("there is no `qid:` after the label")?[4..]);
        }
        if tidy_entries(text, end - rest.len(), out).is_none() {
            out.rows.truncate(out.len());
            any_entries(before_comment(rest), entries, out)?;
        }
        out.end_row(line);
        Ok(())
    }
}

/// Takes the first word off `rest`, if there is one before a comment and it is wanted.
#[inline(always)]
fn take_word<'t>(rest: &mut &'t [u8], is_wanted: impl Fn(&[u8]) -> bool) -> Option<&'t [u8]> {
    let text = rest.trim_ascii_start();
    let length = text.iter().position(|&byte| byte.is_ascii_whitespace() || byte == b'#');
    let (word, after) = text.split_at(length.unwrap_or(text.len()));
    (!word.is_empty() && is_wanted(word)).then(|| {
        *rest = after;
        word
    })
}

/// The usual case: small indices that rise, and plain numbers. Anything else gives `None`.
#[inline(always)]
fn tidy_entries(text: &[u8], mut at: usize, out: &mut Records) -> Option<()> {
    let mut least = 0;
    loop {
        if !matches!(*text.get(at)?, b' ' | b'\t') {
            return matches!(text[at], b'\n' | b'\r' | b'#').then_some(());
        }
        at += 1;
        let mut index = 0;
        let colon = number::digits(text, at, &mut index);
        if colon == at {
            continue;
        }
        if colon - at > 10 || *text.get(colon)? != b':' || !(least..NAMED.into()).contains(&index) {
            return None;
        }
        let value;
        (value, at) = number::leading(text, colon + 1, Some(b'.'))?;
        least = index + 1;
        if value != 0.0 {
            out.rows.push(index as u32, value);
        } else {
            out.zeros.insert(index as u32);
        }
    }
}

fn any_entries(
    text: &[u8],
    entries: &mut Vec<(u64, f64)>,
    out: &mut Records,
) -> Result<(), String> {
    entries.clear();
    for word in words(text) {
        entries.push(entry(word)?);
    }
    entries.sort_unstable_by_key(|entry| entry.0);
    if let Some(twice) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!("duplicate index: {} is given twice", twice[0].0));
    }
    for &(index, value) in entries.iter() {
        let code = match index < NAMED.into() {
            true => index as u32,
            false => NAMED + out.names.intern(0, &index.to_le_bytes()),
        };
        if value != 0.0 {
            out.rows.push(code, value);
        } else if code < NAMED {
            out.zeros.insert(code);
        }
    }
    Ok(())
}

/// The index that one of [`Records::names`] stands for.
pub fn named_index(name: &[u8]) -> u64 {
    name.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

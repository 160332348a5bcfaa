//! Event files: a label, then predicates, each `name` or `name:value`. There are no comments, so
//! any word can be a label.

use memchr::memchr_iter;

use super::{NAMED, Records};
use crate::error::{Fault, Result};
use crate::meaning::Lookup;
use crate::text::{Block, number, quoted, utf8, words};

pub struct Events {
    /// Where labels are optional and not wanted: the classes, by which a label is known.
    pub optional_labels: Option<Lookup>,
}

/// A word's name and value. What follows the last colon is a value only if it is a number.
#[inline]
fn predicate(word: &[u8]) -> Result<(&[u8], f64), String> {
    let Some(colon @ 1..) = word.iter().rposition(|&byte| byte == b':') else {
        return Ok((word, 1.0));
    };
    match number::parse(&word[colon + 1..]) {
        Some(value) => Ok((&word[..colon], value)),
        None if number::is_not_finite(&word[colon + 1..]) => {
            Err(format!("the value of {} is not a finite number", quoted(word)))
        }
        None => Ok((word, 1.0)),
    }
}

impl Events {
    pub fn parse(&self, block: &Block, out: &mut Records) -> Result<()> {
        out.latest.truncate(out.names.len());
        let mut start = 0;
        for (line, end) in (0..).zip(memchr_iter(b'\n', &block.text)) {
            self.parse_line(&block.text[start..end], line, out)
                .map_err(|cause| Fault::Line(block.first_line + u64::from(line), cause))?;
            start = end + 1;
        }
        Ok(())
    }

    fn parse_line(&self, text: &[u8], line: u32, out: &mut Records) -> Result<(), String> {
        let mut words = words(text);
        let Some(first) = words.next() else { return Ok(()) };
        let first_predicate = match &self.optional_labels {
            Some(classes) => classes.find(utf8(first)?).is_none().then_some(first),
            None => {
                out.labels.push(first);
                None
            }
        };
        let row_start = out.rows.codes.len();
        for word in first_predicate.into_iter().chain(words) {
            let (name, value) = predicate(word)?;
            let id = out.names.intern(0, name);
            if id as usize == out.latest.len() {
                utf8(name)?;
                out.latest.push(u32::MAX);
            }
            let place = &mut out.latest[id as usize];
            match out.rows.values.get_mut(*place as usize) {
                Some(sum)
                    if *place as usize >= row_start
                        && out.rows.codes[*place as usize] == NAMED + id =>
                {
                    *sum += value;
                    if !sum.is_finite() {
                        return Err(format!("the values of {} have no finite sum", quoted(name)));
                    }
                }
                _ if value == 0.0 => {}
                _ => {
                    *place = out.rows.codes.len() as u32;
                    out.rows.push(NAMED + id, value);
                }
            }
        }
        out.end_row(line);
        Ok(())
    }
}

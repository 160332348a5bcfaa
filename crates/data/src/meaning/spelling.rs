//! When two texts name the same class, level or column.

use std::collections::BTreeMap;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::text::{number, quoted};

/// Without the blanks around it, and with accents composed.
pub fn tidied(text: &str) -> String {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// What is left when letter case, letter width, a full stop at the end and the way a time is written do not count.
pub fn folded(text: &str) -> String {
    let text = tidied(text);
    if let Some(moment) = as_moment(&text) {
        return moment;
    }
    let stem = text.strip_suffix('.').filter(|stem| stem.ends_with(char::is_alphabetic));
    let text = stem.unwrap_or(&text);
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    }
}

/// The one spelling of `2020-02-01T12:30:00.500Z` and its kin: with no zone if that is UTC, no zeros that
/// end a fraction, and no time at midnight.
fn as_moment(text: &str) -> Option<String> {
    let (date, rest) = text.split_at_checked(10)?;
    let is_in_place = |(at, byte): (usize, u8)| {
        if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() }
    };
    let time =
        rest.strip_prefix([' ', 'T']).filter(|_| date.bytes().enumerate().all(is_in_place))?;
    let time = time.strip_suffix("+00:00").or(time.strip_suffix('Z')).unwrap_or(time).trim_end();
    let time =
        if time.contains('.') { time.trim_end_matches('0').trim_end_matches('.') } else { time };
    let is_time = time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    is_time.then(|| if time == "00:00:00" { date.into() } else { format!("{date} {time}") })
}

/// The value of `true` or `false`, in any letter case.
pub fn truth(text: &[u8]) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&value| text.eq_ignore_ascii_case(if value { b"true" } else { b"false" }))
}

/// The value of a text that is a number, and its one spelling: `1` for `+1`, `1.0` and `1,0`.
pub fn as_number(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let value = number::parse(text.replace(',', ".").replace('−', "-").as_bytes())? + 0.0;
    // Long whole numbers keep every digit.
    Some((
        value,
        text.parse::<i128>().map_or_else(|_| value.to_string(), |whole| whole.to_string()),
    ))
}

/// One text as it was written, and where.
pub struct Spelling<'a> {
    pub text: &'a str,
    pub n_rows: usize,
    pub first_row: usize,
}

impl Spelling<'_> {
    /// Whether its first letter, and any later one, is a capital.
    fn style(&self) -> usize {
        let mut capitals = self.text.chars().filter(|c| c.is_alphabetic()).map(char::is_uppercase);
        usize::from(capitals.next() == Some(true)) + 2 * usize::from(capitals.any(|is| is))
    }
}

/// How alike two texts must be to be one.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    Exact,
    /// The same when [`tidied`].
    Tidied,
    /// The same when [`folded`].
    Folded,
    /// The same number.
    Value,
}

/// The distinct things that some spellings name, in numeric or else code-point order. Each goes by
/// its commonest spelling in the commonest style, so that stray capitals do not change the order.
/// `note` is told of the first two spellings that were joined in spite of their letters.
pub fn distinct(
    spellings: &[Spelling<'_>],
    likeness: Likeness,
    note: impl FnOnce(String),
) -> Vec<String> {
    let name = |text: &str| if likeness == Likeness::Exact { text.into() } else { tidied(text) };
    let mut style_rows = [0; 4];
    let mut alike = BTreeMap::<String, Vec<&Spelling<'_>>>::new();
    for spelling in spellings {
        style_rows[spelling.style()] += spelling.n_rows;
        let key = match likeness {
            Likeness::Exact | Likeness::Tidied => name(spelling.text),
            Likeness::Folded => folded(spelling.text),
            Likeness::Value => as_number(spelling.text).unwrap_or_default().1,
        };
        alike.entry(key).or_default().push(spelling);
    }
    let rank =
        |spelling: &Spelling<'_>| (style_rows[spelling.style()], spelling.style(), spelling.n_rows);
    let (mut names, mut joined) = (Vec::new(), None);
    for spellings in alike.values() {
        let best = spellings.iter().max_by(|a, b| rank(a).cmp(&rank(b)).then(b.text.cmp(a.text)));
        let best = name(best.map_or("", |best| best.text));
        if joined.is_none() && likeness == Likeness::Folded {
            let other = spellings.iter().find(|spelling| name(spelling.text) != best);
            joined = other.map(|other| format!("{} as {}", quoted(other.text), quoted(&best)));
        }
        names.push(best);
    }
    joined
        .map(|pair| {
            format!(
                "read {pair}, and likewise any other such spelling; --exact-text keeps them apart"
            )
        })
        .map(note);
    match likeness {
        Likeness::Value => {
            let value = |name: &str| as_number(name).map_or(0.0, |number| number.0);
            names.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        _ => names.sort(),
    }
    names
}

/// Finds the place of a text among some names.
pub struct Lookup {
    exact: HashMap<String, u32>,
    /// By [`Self::key`]. `None` where two names have the same key.
    alike: HashMap<String, Option<u32>>,
    by_value: bool,
    by_folding: bool,
}

impl Lookup {
    /// Finds names as they are written, or by value if all are numbers.
    pub fn exact(names: &[String]) -> Self {
        Self::new(names, false)
    }

    /// Also finds a name that is the same when [`folded`], if there is just one. False is 0 there, and true is 1.
    pub fn lenient(names: &[String]) -> Self {
        Self::new(names, true)
    }

    fn new(names: &[String], by_folding: bool) -> Self {
        let is_value = |name: &String| {
            as_number(name).is_some() || by_folding && truth(name.as_bytes()).is_some()
        };
        let by_value = names.iter().all(is_value);
        let exact = names.iter().cloned().zip(0..).collect();
        let mut lookup = Self { exact, alike: HashMap::default(), by_value, by_folding };
        for (name, place) in names.iter().zip(0..) {
            if let Some(key) = lookup.key(name) {
                lookup.alike.entry(key).and_modify(|place| *place = None).or_insert(Some(place));
            }
        }
        lookup
    }

    fn key(&self, text: &str) -> Option<String> {
        match self.by_value {
            true => {
                let truth = || truth(folded(text).as_bytes()).filter(|_| self.by_folding);
                as_number(text)
                    .map(|number| number.1)
                    .or_else(|| Some(u8::from(truth()?).to_string()))
            }
            false => self.by_folding.then(|| folded(text)),
        }
    }

    /// The place of `text`.
    pub fn find(&self, text: &str) -> Option<u32> {
        let tidy = || self.by_folding.then(|| self.exact.get(&tidied(text)))?;
        let exact = self.exact.get(text).or_else(tidy).copied();
        exact.or_else(|| self.find_alike(text))
    }

    /// The one name that is like `text`, if there is just one.
    pub fn find_alike(&self, text: &str) -> Option<u32> {
        *self.alike.get(&self.key(text)?)?
    }
}

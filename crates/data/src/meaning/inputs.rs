//! The features of training data.

use logitlab_core::kernels::parallel;

use super::classes::spellings;
use super::spelling::{Likeness, Spelling, as_number, distinct, folded};
use crate::csv::{Feature, Table};
use crate::error::{Fault, Result};
use crate::read::{NAMED, Parser, Records, libsvm};
use crate::text::{number, quoted};
use crate::{Column, DataOptions, Inputs, limits};

pub fn inputs(
    records: &Records,
    parser: &Parser,
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Inputs> {
    Ok(match parser {
        Parser::Table(table) => Inputs::Columns(columns(records, table, options, notes)?),
        Parser::Libsvm(_) => Inputs::Indices(indices(records)),
        Parser::Events(_) => {
            let name = |(_, name)| String::from_utf8_lossy(name).into_owned();
            Inputs::Predicates(records.names.iter().map(name).collect())
        }
    })
}

/// The indices in use, in time and memory that follow their number and not their size.
fn indices(records: &Records) -> Vec<u64> {
    let codes = &records.rows.codes;
    let n_marks = codes.len().clamp(1 << 10, 1 << 22);
    let found = parallel::map_ranges(codes.len(), codes.len(), |range| {
        let (mut is_used, mut large) =
            (vec![0u64; n_marks.div_ceil(64)], foldhash::HashSet::default());
        for &code in &codes[range] {
            match is_used.get_mut(code as usize / 64) {
                // Writing only what is new keeps each step from waiting for the one before.
                Some(word) if *word >> (code % 64) & 1 == 1 => {}
                Some(word) => *word |= 1 << (code % 64),
                None => drop(large.insert(code)),
            }
        }
        (is_used, large)
    });
    let mut indices = Vec::new();
    for at in 0..n_marks.div_ceil(64) {
        let mut word = found.iter().fold(0, |word, found| word | found.0[at]);
        while word != 0 {
            indices.push(64 * at as u64 + u64::from(word.trailing_zeros()));
            word &= word - 1;
        }
    }
    let large = found.iter().flat_map(|found| &found.1).filter(|&&code| code < NAMED);
    indices.extend(large.chain(&records.zeros).map(|&code| u64::from(code)));
    indices.extend(records.names.iter().map(|(_, name)| libsvm::named_index(name)));
    indices.sort_unstable();
    indices.dedup();
    indices
}

fn columns(
    records: &Records,
    table: &Table,
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Column>> {
    let mut by_column: Vec<Vec<Spelling<'_>>> = table.features.iter().map(|_| Vec::new()).collect();
    if records.names.len() > 0 {
        let rows = &records.rows;
        let uses = (0..rows.len()).flat_map(|row| {
            let codes = &rows.codes[rows.starts[row]..rows.starts[row + 1]];
            codes.iter().filter_map(move |code| Some((row, code.checked_sub(NAMED)?)))
        });
        for (place, spelling) in spellings(&records.names, uses, records)? {
            by_column[place as usize].push(spelling);
        }
    }
    let column = |(feature, spellings): (&Feature, Vec<Spelling<'_>>)| {
        if feature.is_text && !feature.is_declared {
            check_is_categorical(&feature.name, &spellings, records)?;
        }
        let levels = feature.is_text.then(|| levels(&feature.name, &spellings, options, notes));
        Ok(Column { name: feature.name.clone(), levels })
    };
    table.features.iter().zip(by_column).map(column).collect()
}

fn levels(
    column: &str,
    spellings: &[Spelling<'_>],
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Vec<String> {
    let first = spellings.first().map(|level| folded(level.text));
    // Where letter case is all that varies, as in the genotypes AA, Aa and aa, it is the meaning.
    let is_only_case = spellings.iter().all(|level| Some(folded(level.text)) == first);
    let likeness = match () {
        () if options.exact_text || is_only_case => Likeness::Tidied,
        () if spellings.iter().all(|level| as_number(level.text).is_some()) => Likeness::Value,
        () => Likeness::Folded,
    };
    let mut note = |note| notes.push(format!("column {}: {note}", quoted(column)));
    let levels = distinct(spellings, likeness, &mut note);
    if let [only] = &levels[..] {
        note(format!("every row has {}, so it gives no feature", quoted(only)));
    }
    levels
}

/// A number with a currency sign before it or a unit after it.
fn is_quantity(text: &str) -> bool {
    let text = text.trim_start_matches(['$', '€', '£', '¥', '₹', '(', '-', ' ']);
    number::is_number(text.trim_end_matches(|letter: char| !letter.is_ascii_digit()).as_bytes())
}

/// Refuses a text column whose indicators are unlikely to be what the user meant.
fn check_is_categorical(column: &str, spellings: &[Spelling<'_>], records: &Records) -> Result<()> {
    const FIX: &str = "name the column in --ignore to leave it out, or in --categorical to keep it";
    let (column, n_levels, n_rows) = (quoted(column), spellings.len(), records.len());
    let refuse = |level: &Spelling<'_>, cause: String| {
        let cause = format!("column {column}: {} {cause}", quoted(level.text));
        Err(records.fault(level.first_row, cause))
    };
    let (numbers, words): (Vec<_>, Vec<_>) =
        spellings.iter().partition(|level| number::is_number(level.text.as_bytes()));
    let is_mostly_numbers = numbers.len() > words.len()
        || 2 * numbers.iter().map(|level| level.n_rows).sum::<usize>() > n_rows;
    if let Some(word) = words.first().filter(|_| is_mostly_numbers) {
        return refuse(
            word,
            format!("is not a number, as other cells are; mend the cells, or {FIX}"),
        );
    }
    let quantities: Vec<_> = words.iter().filter(|level| is_quantity(level.text)).collect();
    let is_marked = |level: &Spelling<'_>| level.text.contains(['$', '€', '£', '¥', '₹', '%']);
    if let Some(first) = quantities.first()
        && 4 * (quantities.len() + numbers.len()) > 3 * n_levels
        && n_levels > if is_marked(first) { 2 } else { 10 }
    {
        return refuse(
            first,
            format!("is not a plain number; remove the units and signs, or {FIX}"),
        );
    }
    let is_total = |level: &&Spelling<'_>| {
        let names_a_total = || {
            ["total", "totals", "grand total", "sum"]
                .contains(&folded(level.text).trim_end_matches(':'))
        };
        level.first_row + 1 == n_rows && names_a_total()
    };
    if let Some(total) = spellings.iter().find(is_total) {
        return refuse(total, "marks a row of totals, not data; remove the row".into());
    }
    if n_levels > limits::UNDECLARED_LEVELS
        || 2 * n_levels > n_rows && n_levels > 10.min(n_rows - 1).max(5)
    {
        return Err(Fault::Invalid(format!(
            "column {column} has {n_levels} different texts in {n_rows} rows, such as {}, so it looks \
             like an identifier or free text; {FIX}",
            quoted(spellings[0].text)
        )));
    }
    Ok(())
}

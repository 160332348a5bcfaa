//! The classes that labels name.

use super::spelling::{Likeness, Lookup, Spelling, as_number, distinct};
use crate::error::{Fault, Result};
use crate::read::{Parser, Records};
use crate::text::{Interner, counted, quoted, utf8};
use crate::{DataOptions, Schema, limits};

/// Each of `names` that is used, with its tag. `uses` gives the row and number of every use.
pub fn spellings<'a>(
    names: &'a Interner,
    uses: impl Iterator<Item = (usize, u32)>,
    records: &Records,
) -> Result<Vec<(u32, Spelling<'a>)>> {
    let mut tallies = vec![(0, usize::MAX); names.len()];
    for (row, id) in uses {
        let (n_rows, first_row) = &mut tallies[id as usize];
        (*n_rows, *first_row) = (*n_rows + 1, row.min(*first_row));
    }
    let used = names.iter().zip(tallies).filter(|(_, tally)| tally.0 > 0);
    used.map(|((tag, name), (n_rows, first_row))| {
        let text = utf8(name).map_err(|cause| records.fault(first_row, cause))?;
        Ok((tag, Spelling { text, n_rows, first_row }))
    })
    .collect()
}

/// The classes of training data, in order.
pub fn classes(
    records: &Records,
    parser: &Parser,
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let uses = records.labels.ids.iter().copied().enumerate();
    let spellings = spellings(&records.labels.names, uses, records)?;
    let spellings: Vec<_> = spellings.into_iter().map(|tagged| tagged.1).collect();
    let is_numeric = spellings.iter().all(|label| as_number(label.text).is_some());
    let likeness = match parser {
        _ if is_numeric => Likeness::Value,
        Parser::Table(_) if options.exact_text => Likeness::Tidied,
        Parser::Table(_) => Likeness::Folded,
        _ => Likeness::Exact,
    };
    let mut classes = distinct(&spellings, likeness, |note| notes.push(format!("labels: {note}")));
    if is_numeric {
        classes.iter_mut().for_each(|class| *class = as_number(class).unwrap_or_default().1);
    }
    let n_classes = classes.len();
    if let [only] = &classes[..] {
        let cause = format!(
            "every row has the label {}: there is only one class, and a model needs two",
            quoted(only)
        );
        let dropped = notes.iter().filter(|note| note.starts_with("dropped"));
        return Err(Fault::Invalid(dropped.fold(cause, |cause, note| format!("{cause}; {note}"))));
    }
    match parser {
        Parser::Table(table) if !table.is_target_declared => {
            let fix = "; if the labels are right, name their column in --categorical";
            check_are_classes(&classes, &spellings, records, fix)?;
            check_is_no_total(&spellings, records)?;
            if n_classes > 10 && 2 * n_classes > records.len() {
                return Err(Fault::Invalid(format!(
                    "{} rows have {n_classes} different labels, so check --target{fix}",
                    records.len()
                )));
            }
        }
        Parser::Libsvm(_) => check_are_classes(&classes, &spellings, records, "")?,
        _ => {}
    }
    if n_classes > limits::CLASSES {
        return Err(Fault::Invalid(format!(
            "{n_classes} classes are past the limit of {}",
            limits::CLASSES
        )));
    }
    if likeness != Likeness::Exact && n_classes > 2 && records.weights.is_empty() {
        let lookup = Lookup::lenient(&classes);
        let mut n_rows = vec![0; n_classes];
        let class_of = |label: &Spelling<'_>| lookup.find(label.text).unwrap_or(0) as usize;
        spellings.iter().for_each(|label| n_rows[class_of(label)] += label.n_rows);
        if let Some(lone) = spellings.iter().find(|label| n_rows[class_of(label)] == 1) {
            let (label, line) = (quoted(lone.text), records.lines[lone.first_row]);
            notes.push(format!("the class {label} has only one row, on line {line}"));
        }
    }
    Ok(classes)
}

/// Refuses measurements in place of classes, and a stray word among numeric labels.
fn check_are_classes(
    classes: &[String],
    spellings: &[Spelling<'_>],
    records: &Records,
    fix: &str,
) -> Result<()> {
    let is_fraction =
        |class: &&String| as_number(class).is_some_and(|number| number.0.fract() != 0.0);
    if let Some(fraction) = classes.iter().filter(is_fraction).nth(10) {
        return Err(Fault::Invalid(format!(
            "the labels take {} values such as {}, so they look like measurements, not classes{fix}",
            classes.len(),
            quoted(fraction)
        )));
    }
    let words: Vec<_> = spellings.iter().filter(|label| as_number(label.text).is_none()).collect();
    let n_rows: usize = words.iter().map(|word| word.n_rows).sum();
    match words.first() {
        Some(word) if spellings.len() >= words.len() + 2 && n_rows <= 1 + records.len() / 50 => {
            let others = counted(records.len() - n_rows, "other row");
            let cause = format!(
                "the label {} is not a number, as those of {others} are{fix}",
                quoted(word.text)
            );
            Err(records.fault(word.first_row, cause))
        }
        _ => Ok(()),
    }
}

/// Refuses a last row whose label, found nowhere else, is the sum of the numeric labels above it.
fn check_is_no_total(spellings: &[Spelling<'_>], records: &Records) -> Result<()> {
    let value = |label: &Spelling<'_>| as_number(label.text).map_or(f64::NAN, |number| number.0);
    let sum: f64 = spellings.iter().map(|label| label.n_rows as f64 * value(label)).sum();
    // In fewer rows, or with a smaller sum, a class of one row could match by chance.
    let is_total = |label: &&Spelling<'_>| {
        label.first_row + 1 == records.len()
            && label.first_row >= 8
            && sum.abs() > 4.0
            && sum == 2.0 * value(label)
    };
    spellings.iter().find(is_total).map_or(Ok(()), |total| {
        let cause = format!(
            "the label {} is the sum of those above; remove the row of totals",
            quoted(total.text)
        );
        Err(records.fault(total.first_row, cause))
    })
}

/// The class of each row under a schema, or `None` for a label that it does not have.
pub fn labels<'a>(
    records: &'a Records,
    schema: &Schema,
) -> impl Iterator<Item = Option<u32>> + use<'a> {
    let lookup = schema.class_lookup();
    let find = |(_, name)| lookup.find(str::from_utf8(name).ok()?);
    let classes: Vec<_> = records.labels.names.iter().map(find).collect();
    records.labels.ids.iter().map(move |&id| classes[id as usize])
}

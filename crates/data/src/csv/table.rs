//! What each column of a table is for.

use super::cells::MissingWords;
use super::dialect;
use super::fields::{Record, records};
use super::header::{self, Header};
use crate::error::{Fault, Result};
use crate::meaning::{folded, truth};
use crate::parquet::Batches;
use crate::read::Purpose;
use crate::text::{Blocks, counted, number, quoted};
use crate::{DataOptions, Decimal, Inputs, Missing, Schema};

/// What is done with a column's cells. A feature's number is its place among those in use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Number(u32),
    Text(u32),
    Label,
    Weight,
    Offset,
    Group,
    Ignored,
    /// It has no name, and must stay empty.
    Vacant,
}

/// What a column's first cells mostly are.
#[derive(PartialEq)]
enum Contents {
    Nothing,
    Numbers,
    Words,
}

/// A column that gives features.
pub struct Feature {
    pub name: String,
    pub is_text: bool,
    /// Whether the user called it categorical.
    pub is_declared: bool,
}

/// How to read the rows of one file.
pub struct Table {
    pub(super) delimiter: u8,
    pub(super) decimal: Option<Decimal>,
    pub(super) header: Header,
    pub(super) roles: Vec<Role>,
    pub(super) missing_words: MissingWords,
    pub(super) refuses_missing: bool,
    pub(super) is_training: bool,
    pub(super) needs_labels: bool,
    /// For training data, the columns that give features.
    pub features: Vec<Feature>,
    /// Whether the user called the label column categorical.
    pub is_target_declared: bool,
}

impl Table {
    /// Reads the head of `blocks` and moves past the header. `is_guess` says that only its
    /// contents suggest that the file is a table.
    pub fn open(
        blocks: &mut Blocks,
        options: &DataOptions,
        purpose: Purpose<'_>,
        is_guess: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (head, wanted) = (blocks.head(), wanted_names(options, purpose));
        // A lone column has no delimiter to find, and its cells may hold commas.
        let first_line = records(head, b'\n').next();
        let is_lone = first_line.zip(wanted.first()).is_some_and(|(line, name)| {
            folded(&String::from_utf8_lossy(line.cell(0))) == folded(name)
                && wanted.len() == 1
                && !head[line.span].contains(&b',')
                && !purpose.needs_labels()
        });
        let delimiter = if is_lone { b';' } else { dialect::delimiter(head) };
        if is_guess && delimiter == b' ' && wanted.is_empty() {
            return Err(Fault::invalid(
                "the format is not clear; give --format csv, libsvm or events",
            ));
        }
        let sample = sample(head, delimiter);
        let (header, body, start) = if options.header {
            let at = header::locate(&sample, &wanted).ok_or_else(|| no_header(&sample))?;
            if at > 0 {
                let (skipped, line) = (counted(at, "line"), sample[at].line);
                notes.push(format!("skipped {skipped} above the header, which is line {line}"));
            }
            let body = &sample[at + 1..];
            (Header::read(&sample[at], body, delimiter)?, body, sample[at].span.end)
        } else {
            (Header::numbered(&sample), &sample[..], 0)
        };
        let contents = |words: &MissingWords, column| {
            let cells = || body.iter().map(|row| row.cell(column));
            match words.lead_over_numbers(cells()) {
                1.. => Contents::Words,
                _ if cells().all(<[u8]>::is_empty) => Contents::Nothing,
                _ => Contents::Numbers,
            }
        };
        let table = Self::new(header, contents, options, purpose, notes)?;
        let mut table = Self { delimiter, decimal: options.decimal, ..table };
        let is_numeric = |role| matches!(role, Role::Number(_) | Role::Weight | Role::Offset);
        let numeric: Vec<_> =
            (0..table.roles.len()).filter(|&at| is_numeric(table.roles[at])).collect();
        if let Some(first) = body.first() {
            table.check_is_data(first, &numeric)?;
        }
        let decimal_hint = if is_lone { b',' } else { delimiter };
        table.decimal = table.decimal.or_else(|| dialect::decimal(body, &numeric, decimal_hint));
        blocks.start_table(start, delimiter);
        Ok(table)
    }

    /// The table of a Parquet file. Its text is judged as that of CSV is.
    pub fn of_batches(
        batches: &mut Batches,
        options: &DataOptions,
        purpose: Purpose<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let contents = |words: &MissingWords, column| match batches
            .first_words(column)
            .map(|cells| words.lead_over_numbers(cells))
        {
            Some(0..) => Contents::Words,
            _ => Contents::Numbers,
        };
        let table = Self::new(Header::new(batches.names(), 1), contents, options, purpose, notes)?;
        batches.keep_to(|column| table.roles[column] != Role::Ignored)?;
        Ok(table)
    }

    fn new(
        header: Header,
        contents: impl Fn(&MissingWords, usize) -> Contents,
        options: &DataOptions,
        purpose: Purpose<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let known = purpose.schema().filter(|_| options.na.is_empty());
        let mut table = Self {
            delimiter: b',',
            decimal: Some(Decimal::Point),
            roles: vec![Role::Ignored; header.names.len()],
            header,
            missing_words: MissingWords(known.map_or(&options.na, |schema| &schema.na).clone()),
            refuses_missing: options.missing == Missing::Refuse,
            is_training: purpose.schema().is_none(),
            needs_labels: purpose.needs_labels(),
            features: Vec::new(),
            is_target_declared: false,
        };
        match purpose.schema() {
            Some(schema) => table.follow(schema, options.target.as_deref())?,
            None => table.choose_roles(options, contents, notes)?,
        }
        table.header.check_distinct(|column| table.roles[column] != Role::Ignored)?;
        Ok(table)
    }

    /// Refuses a first row with words in several numeric columns and no number in any.
    fn check_is_data(&self, row: &Record<'_>, numeric: &[usize]) -> Result<()> {
        let cells = || numeric.iter().map(|&column| row.cell(column));
        let is_word = |cell: &&[u8]| !self.missing_words.in_numbers(cell) && truth(cell).is_none();
        let n_words = cells().filter(is_word).count();
        if n_words < 2 || cells().any(|cell| number::is_number(cell) || number::is_not_finite(cell))
        {
            return Ok(());
        }
        let cause = "this row has words where the others have numbers; remove it if it holds units, \
                     or remove what is above it if it is the header";
        Err(Fault::Line(row.line, cause.into()))
    }

    /// The name of the column that has a role.
    fn name_of(&self, role: Role) -> Option<String> {
        self.roles.iter().position(|&other| other == role).map(|at| self.header.names[at].clone())
    }

    /// Records in `schema` which columns are special.
    pub fn describe(&self, schema: &mut Schema) {
        schema.target = self.name_of(Role::Label);
        schema.weights = self.name_of(Role::Weight);
        schema.offset = self.name_of(Role::Offset);
        schema.group = self.name_of(Role::Group);
        schema.na = self.missing_words.0.clone();
    }

    fn assign(&mut self, name: Option<&str>, role: Role, wanted_for: &str) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let column = self.header.find(name, wanted_for)?;
        if std::mem::replace(&mut self.roles[column], role) != Role::Ignored {
            let cause = format!("column {} cannot be used for {wanted_for} too", quoted(name));
            return Err(Fault::Invalid(cause));
        }
        Ok(())
    }

    /// Finds by name the columns that a schema needs, and ignores the rest. `target` names other labels.
    fn follow(&mut self, schema: &Schema, target: Option<&str>) -> Result<()> {
        if let Inputs::Columns(columns) = &schema.inputs {
            for (place, column) in (0..).zip(columns) {
                let role =
                    if column.levels.is_some() { Role::Text(place) } else { Role::Number(place) };
                self.assign(Some(&column.name), role, "the model")?;
            }
        }
        self.assign(schema.offset.as_deref(), Role::Offset, "the offset")?;
        self.assign(schema.group.as_deref(), Role::Group, "the groups")?;
        if self.needs_labels {
            let target = target.or(schema.target.as_deref());
            self.assign(target.or(Some("y")), Role::Label, "the labels")?;
            let weights = schema.weights.as_deref().filter(|name| self.header.get(name).is_some());
            self.assign(weights, Role::Weight, "the weights")?;
        }
        Ok(())
    }

    /// Gives the named columns their roles, and makes every other one a feature.
    fn choose_roles(
        &mut self,
        options: &DataOptions,
        contents: impl Fn(&MissingWords, usize) -> Contents,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        self.assign(options.target.as_deref(), Role::Label, "--target")?;
        self.assign(options.weights.as_deref(), Role::Weight, "--weights")?;
        self.assign(options.offset.as_deref(), Role::Offset, "--offset")?;
        self.assign(options.group.as_deref(), Role::Group, "--group")?;
        let marked = |names: &[String], option| -> Result<Vec<bool>> {
            let mut is_marked = vec![false; self.roles.len()];
            for item in names {
                // A comma separates names, unless it is part of one.
                let is_list = self.header.get(item).is_none();
                for name in item.split(|letter| is_list && letter == ',') {
                    is_marked[self.header.find(name, option)?] = true;
                }
            }
            Ok(is_marked)
        };
        let is_ignored = marked(&options.ignore, "--ignore")?;
        let is_declared = marked(&options.categorical, "--categorical")?;
        let names = &self.header.names;
        let is_free = |&at: &usize| self.roles[at] == Role::Ignored && !is_ignored[at];
        let mut free: Vec<_> = (0..names.len()).filter(is_free).collect();
        if options.target.is_none() {
            let last = free.iter().copied().rfind(|&at| !names[at].is_empty());
            let y = self.header.get("y").filter(|at| free.contains(at));
            let target =
                y.or(last).ok_or_else(|| Fault::invalid("no column is left for the labels"))?;
            if y.is_none() || y != last {
                let name = quoted(&names[target]);
                notes.push(format!("took column {name} as the labels; --target names another"));
            }
            self.roles[target] = Role::Label;
            free.retain(|&at| at != target);
        }
        self.is_target_declared =
            (0..names.len()).any(|at| self.roles[at] == Role::Label && is_declared[at]);
        let first_named = names.iter().position(|name| !name.is_empty()).unwrap_or(0);
        for column in free {
            let (name, place) = (names[column].clone(), self.features.len() as u32);
            if name.is_empty() {
                if column >= first_named {
                    self.roles[column] = Role::Vacant;
                } else if contents(&self.missing_words, column) != Contents::Nothing {
                    notes.push(format!("left out column {}, an index with no name", column + 1));
                }
                continue;
            }
            let is_text =
                is_declared[column] || contents(&self.missing_words, column) == Contents::Words;
            if !is_text && names_an_identifier(&name) {
                let name = quoted(&name);
                notes.push(format!("column {name} is fitted as a number; if it is an identifier, leave it out with --ignore"));
            }
            self.roles[column] = if is_text { Role::Text(place) } else { Role::Number(place) };
            self.features.push(Feature { name, is_text, is_declared: is_declared[column] });
        }
        Ok(())
    }
}

/// The first records: enough to judge the columns by, and no more than is quick to read.
fn sample(head: &[u8], delimiter: u8) -> Vec<Record<'_>> {
    let (mut n_records, mut n_fields) = (0, 0);
    let is_wanted = |record: &Record<'_>| {
        (n_records, n_fields) = (n_records + 1, n_fields + record.fields.len());
        n_records <= 60 || n_fields <= 20_000
    };
    records(head, delimiter).take_while(is_wanted).collect()
}

fn names_an_identifier(name: &str) -> bool {
    let last_word = name.rsplit(['_', ' ', '.', '-']).next().unwrap_or(name);
    let is_camel_case = |stem: &str| stem.ends_with(|letter: char| letter.is_lowercase());
    last_word.eq_ignore_ascii_case("id")
        || name.eq_ignore_ascii_case("index")
        || name.strip_suffix("Id").or(name.strip_suffix("ID")).is_some_and(is_camel_case)
}

/// The names that the header must hold.
fn wanted_names<'a>(options: &'a DataOptions, purpose: Purpose<'a>) -> Vec<&'a str> {
    match purpose.schema() {
        Some(Schema { inputs: Inputs::Columns(columns), .. }) => {
            columns.iter().map(|column| column.name.as_str()).collect()
        }
        _ => options.target.as_deref().into_iter().collect(),
    }
}

fn no_header(sample: &[Record<'_>]) -> Fault {
    match sample {
        [] => Fault::invalid("there is no header, or a quote in it is not closed"),
        [only] => Fault::Line(only.line, "there must be a header and rows below it".into()),
        [first, ..] => {
            let cause = "this looks like data, not a header; add the columns' names above it, or give --no-header";
            Fault::Line(first.line, cause.into())
        }
    }
}

//! Giving entries the columns of a schema.

use foldhash::HashMap;

use super::Lookup;
use crate::error::{Fault, Result};
use crate::read::{NAMED, OMITTED, Records, UNKNOWN, libsvm};
use crate::text::{Interner, counted, quoted, utf8};
use crate::{Inputs, Schema};

/// A schema's inputs, arranged for look-up.
pub struct Encoder<'a> {
    inputs: &'a Inputs,
    /// The column of each small code: a LIBSVM index, or a CSV column's first feature.
    small: Vec<u32>,
    large_indices: HashMap<u64, u32>,
    levels: Vec<Option<Lookup>>,
    predicates: Interner,
}

/// The levels, indices or predicates of some rows that the training data did not have.
#[derive(Default)]
pub struct Unknown {
    count: usize,
    /// The first one, and its line.
    first: Option<String>,
}

impl Unknown {
    /// Adds those of later rows.
    pub fn add(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }

    /// What was done with them, if there are any.
    pub fn note(&self, schema: &Schema) -> Option<String> {
        let (noun, treatment) = match schema.inputs {
            Inputs::Columns(_) => ("cell", "read as the column's first level"),
            _ => ("feature value", "ignored"),
        };
        let (count, first) = (counted(self.count, noun), self.first.as_ref()?);
        Some(format!("unseen in training and {treatment}: {count}, the first being {first}"))
    }
}

impl<'a> Encoder<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        let (mut small, mut large_indices) = (Vec::new(), HashMap::default());
        let (mut levels, mut predicates) = (Vec::new(), Interner::default());
        match inputs {
            Inputs::Columns(columns) => {
                let mut next = 0;
                for column in columns {
                    small.push(next);
                    next += column.n_features() as u32;
                    levels.push(column.levels.as_deref().map(Lookup::lenient));
                }
            }
            Inputs::Indices(indices) => {
                let bound = (16 * indices.len() as u64 + (1 << 16)).min(NAMED.into());
                let (low, high) = indices.split_at(indices.partition_point(|&index| index < bound));
                small.resize(low.last().map_or(0, |&last| last as usize + 1), UNKNOWN);
                low.iter().zip(0..).for_each(|(&index, column)| small[index as usize] = column);
                large_indices.extend(high.iter().copied().zip(low.len() as u32..));
            }
            Inputs::Predicates(names) => {
                for name in names {
                    predicates.intern(0, name.as_bytes());
                }
            }
        }
        Self { inputs, small, large_indices, levels, predicates }
    }

    fn column_of_index(&self, index: u64) -> u32 {
        self.large_indices.get(&index).copied().unwrap_or(UNKNOWN)
    }

    fn column_of_name(&self, (place, name): (u32, &[u8])) -> u32 {
        match self.inputs {
            Inputs::Columns(_) => {
                let levels = self.levels[place as usize].as_ref();
                match levels.and_then(|levels| levels.find(str::from_utf8(name).ok()?)) {
                    Some(0) => OMITTED,
                    Some(level) => self.small[place as usize] + level - 1,
                    None => UNKNOWN,
                }
            }
            Inputs::Indices(_) => self.column_of_index(libsvm::named_index(name)),
            Inputs::Predicates(_) => self.predicates.find(0, name).unwrap_or(UNKNOWN),
        }
    }

    /// Replaces the codes of `records` by columns. Their lines count from `first_line`.
    pub fn encode(&self, records: &mut Records, first_line: u64) -> Result<Unknown> {
        let line_of = |lines: &[u32], row: usize| first_line + u64::from(lines[row]);
        let named: Vec<u32> = records.names.iter().map(|name| self.column_of_name(name)).collect();
        if let Inputs::Columns(_) = self.inputs {
            // A level in another encoding must not pass for an unseen one.
            for (code, (_, name)) in (NAMED..).zip(records.names.iter()) {
                if let Err(cause) = utf8(name)
                    && let Some(entry) = records.rows.codes.iter().position(|&other| other == code)
                {
                    let row = records.rows.starts.partition_point(|&start| start <= entry) - 1;
                    return Err(Fault::Line(line_of(&records.lines, row), cause));
                }
            }
        }
        let unplaced = records.rows.place(|code| match self.small.get(code as usize) {
            Some(&column) => column,
            None if code >= NAMED => named[(code - NAMED) as usize],
            None => self.column_of_index(code.into()),
        });
        let first = unplaced.first.map(|(row, code)| {
            let what = match (code.checked_sub(NAMED).map(|id| records.names.get(id)), self.inputs)
            {
                (None, _) => format!("index {code}"),
                (Some((_, name)), Inputs::Indices(_)) => {
                    format!("index {}", libsvm::named_index(name))
                }
                (Some((_, name)), Inputs::Predicates(_)) => quoted(name),
                (Some((place, name)), Inputs::Columns(columns)) => {
                    format!("{} in column {}", quoted(name), quoted(&columns[place as usize].name))
                }
            };
            format!("{what} on line {}", line_of(&records.lines, row))
        });
        Ok(Unknown { count: unplaced.count, first })
    }
}

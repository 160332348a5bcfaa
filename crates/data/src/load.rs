//! From a source to a data set.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use logitlab_core::kernels::Matrix;
use logitlab_core::{Dataset, Design, Pairs};

use crate::error::{Fault, Result};
use crate::source::decompressed;
use crate::{DataError, DataOptions, Family, Features, GeneratorKind, Inputs, Schema, Source};

/// A data set with its meaning.
#[derive(Debug, Clone, PartialEq)]
pub struct Loaded {
    /// The rows, labels and weights.
    pub dataset: Dataset<'static>,
    /// The names of the classes and features.
    pub schema: Schema,
    /// What the user should know, such as rows that were dropped.
    pub notes: Vec<String>,
}

/// Reads training data, on the threads of the current rayon pool.
pub fn load(source: &Source, options: &DataOptions) -> Result<Loaded, DataError> {
    read(source, options, None).map_err(|fault| fault.of(source))
}

/// Reads labelled rows under the schema of the training data, so that a point fitted there
/// applies to them.
pub fn load_held_out(
    source: &Source,
    options: &DataOptions,
    schema: &Schema,
) -> Result<Loaded, DataError> {
    read(source, options, Some(schema)).map_err(|fault| fault.of(source))
}

fn read(source: &Source, options: &DataOptions, known: Option<&Schema>) -> Result<Loaded> {
    let (mut is_events, mut is_grouped) = (false, false);
    let (matrix, labels, classes, names): (_, _, Vec<String>, Vec<String>) =
        if let Source::Generated(generator) = source {
            let (matrix, labels) = generator.draw()?;
            (is_events, is_grouped) =
                (generator.kind == GeneratorKind::Events, generator.kind == GeneratorKind::Grouped);
            let numbers = |n: usize| (0..n).map(|k| k.to_string()).collect();
            (matrix, labels, numbers(generator.n_classes()), numbers(generator.columns))
        } else {
            let (stored, mut text) = (source.open()?, String::new());
            decompressed(stored.bytes)?.read_to_string(&mut text)?;
            is_events = stored.name.contains(".events");
            let mut lines = text.lines().filter(|line| !line.trim().is_empty());
            let header: Option<Vec<&str>> = stored
                .name
                .contains(".csv")
                .then(|| lines.next().unwrap_or_default().split(',').collect());
            let mut names = known.map_or(Vec::new(), Schema::feature_names);
            let mut places: HashMap<String, u32> = names.iter().cloned().zip(0..).collect();
            let (mut starts, mut columns, mut values, mut texts) =
                (vec![0], Vec::new(), Vec::new(), Vec::new());
            for line in lines {
                let mut cells: Vec<(&str, &str)> = match &header {
                    Some(header) => header.iter().copied().zip(line.split(',')).collect(),
                    None => line
                        .split_whitespace()
                        .map(|word| word.rsplit_once(':').unwrap_or((word, "1")))
                        .collect(),
                };
                texts.push(if header.is_some() {
                    cells.pop().unwrap_or_default().1
                } else {
                    cells.remove(0).0
                });
                let mut row = Vec::new();
                for (name, value) in cells {
                    if known.is_none() && !places.contains_key(name) {
                        places.insert(name.into(), names.len() as u32);
                        names.push(name.into());
                    }
                    let value: f64 = value.parse().map_err(Fault::invalid)?;
                    row.extend(
                        places.get(name).filter(|_| value != 0.0).map(|&place| (place, value)),
                    );
                }
                row.sort_by_key(|entry| entry.0);
                columns.extend(row.iter().map(|entry| entry.0));
                values.extend(row.iter().map(|entry| entry.1));
                starts.push(columns.len());
            }
            let mut classes: Vec<String> = texts
                .iter()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(|&text| text.into())
                .collect();
            classes.sort_by_key(|class| class.parse::<i64>().ok());
            let classes = known.map_or(classes, |schema| schema.classes.clone());
            let labels = texts
                .iter()
                .map(|text| classes.iter().take_while(|class| class != text).count() as u32)
                .collect();
            let is_sparse = Matrix::is_faster_sparse(texts.len(), names.len(), columns.len());
            let matrix = Matrix::sparse(names.len(), starts, columns, Some(values))
                .map_err(Fault::invalid)?;
            (if is_sparse { matrix } else { matrix.to_dense() }, labels, classes, names)
        };
    let features = options.features.or(is_events.then_some(Features::Seen));
    let family = match features {
        _ if is_grouped => Family::Grouped,
        Some(Features::Seen) => {
            let pairs = Pairs::seen(&matrix, &labels, None, classes.len());
            Family::Pairs { starts: pairs.starts.into(), classes: pairs.classes.into() }
        }
        None if classes.len() == 2 => Family::Logistic,
        _ => Family::Softmax,
    };
    let starts = (0..=matrix.n_rows()).step_by(classes.len().max(1)).collect();
    let intercept = options.intercept && features.is_none() && !is_grouped;
    let inputs = Inputs::Predicates(names);
    let schema = known.cloned().unwrap_or(Schema {
        family,
        intercept,
        classes,
        target: None,
        weights: None,
        offset: None,
        group: None,
        inputs,
    });
    let design =
        Design::new(matrix, schema.layout(starts), schema.intercept).map_err(Fault::invalid)?;
    Ok(Loaded {
        dataset: Dataset::new(design, labels).map_err(Fault::invalid)?,
        schema,
        notes: Vec::new(),
    })
}

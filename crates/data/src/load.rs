//! From a source to a data set.

use logitlab_core::kernels::Matrix;
use logitlab_core::{Dataset, Design, Pairs};

use crate::error::{Fault, Result};
use crate::meaning::{self, Encoder, Groups};
use crate::read::{Parser, Purpose, Records};
use crate::text::{counted, quoted};
use crate::{
    DataError, DataOptions, Family, Features, Format, Generator, GeneratorKind, Inputs, Schema,
    Source,
};

/// A data set with its meaning.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The rows, labels and weights.
    pub dataset: Dataset<'static>,
    /// The names of the classes and features.
    pub schema: Schema,
    /// What the user should know, such as rows that were dropped.
    pub notes: Vec<String>,
    /// The part of the time that went into finding the pairs seen, which belongs to fitting.
    pub layout_seconds: f64,
}

/// Reads training data, on as many threads as the current rayon pool has. The result does not
/// depend on their number.
pub fn load(source: &Source, options: &DataOptions) -> Result<Loaded, DataError> {
    let is_guessed = options.format.is_none()
        && match source {
            Source::File(path) => {
                Format::of_file(&path.file_name().unwrap_or_default().to_string_lossy()).is_none()
            }
            _ => *source == Source::Stdin,
        };
    let hint = |cause: String| match is_guessed && !cause.contains("--format") {
        true => format!("{cause} (the format was guessed; --format sets it)"),
        false => cause,
    };
    load_for(source, options, Purpose::Training).map_err(|fault| match fault {
        Fault::Line(line, cause) => Fault::Line(line, hint(cause)).of(source),
        Fault::Invalid(cause) => Fault::Invalid(hint(cause)).of(source),
        Fault::Io(_) => fault.of(source),
    })
}

/// Reads labelled rows under the schema of the training data, so that a point fitted there
/// applies to them. Rows of a class that training did not have are left out, with a note.
pub fn load_held_out(
    source: &Source,
    options: &DataOptions,
    schema: &Schema,
) -> Result<Loaded, DataError> {
    load_for(source, options, Purpose::HeldOut(schema)).map_err(|fault| fault.of(source))
}

/// The numbers of a data set. A list that does not apply is empty.
struct Parts {
    matrix: Matrix<'static>,
    labels: Vec<u32>,
    weights: Vec<f64>,
    offsets: Vec<f64>,
    group_starts: Vec<usize>,
}

fn load_for(source: &Source, options: &DataOptions, purpose: Purpose<'_>) -> Result<Loaded> {
    let mut notes = Vec::new();
    let (parts, mut schema) = match source {
        Source::Generated(generator) => generate(generator, options, purpose)?,
        _ => read(source, options, purpose, &mut notes)?,
    };
    let clock = std::time::Instant::now();
    if purpose.schema().is_none() {
        choose_family(&mut schema, &parts, options)?;
    }
    let layout_seconds = clock.elapsed().as_secs_f64();
    let Parts { matrix, labels, weights, offsets, group_starts } = parts;
    let assemble = || {
        let design = Design::new(matrix, schema.layout(group_starts), schema.intercept)?;
        let design = if offsets.is_empty() { design } else { design.with_offsets(offsets)? };
        let dataset = Dataset::new(design, labels)?;
        if weights.is_empty() { Ok(dataset) } else { dataset.with_weights(weights) }
    };
    let dataset = assemble().map_err(Fault::invalid)?;
    if dataset.design().n_parameters() == 0 {
        return Err(Fault::invalid("there is no feature and no intercept, so nothing to fit"));
    }
    Ok(Loaded { dataset, schema, notes, layout_seconds })
}

fn generate(
    generator: &Generator,
    options: &DataOptions,
    purpose: Purpose<'_>,
) -> Result<(Parts, Schema)> {
    options.check_without_columns(Format::Libsvm).map_err(Fault::Invalid)?;
    let (matrix, labels) = generator.draw()?;
    let (numbers, is_grouped) =
        (1..=generator.columns as u64, generator.kind == GeneratorKind::Grouped);
    let inputs = match generator.kind {
        GeneratorKind::Events => Inputs::Predicates(numbers.map(|n| format!("p{n}")).collect()),
        _ => Inputs::Indices(numbers.collect()),
    };
    let n_classes = if is_grouped { 2 } else { generator.n_classes() };
    let mut schema = Schema::new((0..n_classes).map(|class| class.to_string()).collect(), inputs);
    let mut group_starts = Vec::new();
    if is_grouped {
        schema.group = Some("qid".into());
        group_starts.extend((0..=matrix.n_rows()).step_by(generator.n_classes()));
    } else if let Some(empty) = (0..n_classes as u32).find(|class| !labels.contains(class))
        && purpose.schema().is_none()
    {
        return Err(Fault::Invalid(format!(
            "class {empty} drew no row; raise `rows` or `balance`"
        )));
    }
    if let Some(known) = purpose.schema() {
        if (&known.classes, &known.inputs, &known.group)
            != (&schema.classes, &schema.inputs, &schema.group)
        {
            return Err(Fault::invalid(
                "its kind, columns or classes are not those of the training data",
            ));
        }
        schema = known.clone();
    }
    Ok((Parts { matrix, labels, weights: Vec::new(), offsets: Vec::new(), group_starts }, schema))
}

fn read(
    source: &Source,
    options: &DataOptions,
    purpose: Purpose<'_>,
    notes: &mut Vec<String>,
) -> Result<(Parts, Schema)> {
    let (parser, blocks) = Parser::open(source, options, purpose, notes)?;
    let mut records = parser.parse_all(blocks)?;
    if records.len() == 0 {
        return Err(Fault::invalid("there are no rows of data"));
    }
    let incomplete = std::mem::take(&mut records.incomplete);
    leave_out(&mut records, &incomplete, "with a missing value", notes)?;
    // A row of weight 0 is as if absent, so it brings no class and no level.
    Groups::of(&records).weights(&records)?;
    let weightless: Vec<_> =
        (0..records.weights.len()).filter(|&row| records.weights[row] == 0.0).collect();
    leave_out(&mut records, &weightless, "of weight 0", notes)?;
    let schema = match purpose.schema() {
        Some(schema) => {
            let labels = meaning::labels(&records, schema).enumerate();
            let unseen: Vec<_> =
                labels.filter_map(|(row, label)| label.is_none().then_some(row)).collect();
            leave_out(&mut records, &unseen, "with a label unseen in training", notes)?;
            schema.clone()
        }
        None => learn_schema(&records, &parser, options, notes)?,
    };
    notes.extend(Encoder::new(&schema.inputs).encode(&mut records, 0)?.note(&schema));
    let labels: Vec<u32> = meaning::labels(&records, &schema).flatten().collect();
    let matrix = std::mem::take(&mut records.rows).into_matrix(schema.n_features())?;
    if schema.group.is_none() {
        let Records { weights, offsets, .. } = records;
        return Ok((Parts { matrix, labels, weights, offsets, group_starts: Vec::new() }, schema));
    }
    let groups = Groups::of(&records);
    let parts = Parts {
        labels: groups.choices(&records, &labels, &schema.classes[1])?,
        weights: groups.weights(&records)?,
        offsets: groups.arrange_values(&records.offsets),
        matrix: groups.arrange(matrix),
        group_starts: groups.starts,
    };
    Ok((parts, schema))
}

/// Removes some rows, and the whole of any group that they are in, and says so.
fn leave_out(
    records: &mut Records,
    rows: &[usize],
    why: &str,
    notes: &mut Vec<String>,
) -> Result<()> {
    let Some(&first) = rows.first() else { return Ok(()) };
    let (n_before, line) = (records.len(), records.lines[first]);
    records.retain(&records.without(rows));
    if records.len() == 0 {
        return Err(Fault::Invalid(format!("no row is left after dropping those {why}")));
    }
    let dropped = format!("{} of {}", n_before - records.len(), counted(n_before, "row"));
    let scope = if records.groups.ids.is_empty() { "" } else { "the groups of " };
    notes.push(format!("dropped {dropped}: {scope}those {why}, the first on line {line}"));
    Ok(())
}

fn learn_schema(
    records: &Records,
    parser: &Parser,
    options: &DataOptions,
    notes: &mut Vec<String>,
) -> Result<Schema> {
    let inputs = meaning::inputs(records, parser, options, notes)?;
    let mut schema = Schema::new(meaning::classes(records, parser, options, notes)?, inputs);
    match parser {
        Parser::Table(table) => table.describe(&mut schema),
        _ => schema.group = options.group.clone(),
    }
    if schema.group.is_some() {
        if let [a, b, c, ..] = &schema.classes[..] {
            let [a, b, c] = [a, b, c].map(quoted);
            return Err(Fault::Invalid(format!(
                "with --group the label is 1 for the observed row and 0 for the others, but there are {a}, {b} and {c}"
            )));
        }
        schema.classes.sort_by_key(|class| class == "1");
    }
    Ok(schema)
}

fn choose_family(schema: &mut Schema, parts: &Parts, options: &DataOptions) -> Result<()> {
    let (n_classes, is_events) = (schema.classes.len(), schema.format() == Format::Events);
    let pairs = options.features.or(is_events.then_some(Features::Seen));
    schema.intercept = options.intercept && pairs.is_none() && schema.group.is_none();
    schema.family = match (pairs, &schema.group) {
        (Some(_), Some(_)) => {
            return Err(Fault::invalid("--features and --group ask for different models"));
        }
        (None, Some(_)) => Family::Grouped,
        (None, None) if n_classes == 2 => Family::Logistic,
        (None | Some(Features::All), None) => Family::Softmax,
        (Some(Features::Seen), None) => {
            let pairs = Pairs::seen(&parts.matrix, &parts.labels, None, n_classes);
            Family::Pairs { starts: pairs.starts.into(), classes: pairs.classes.into() }
        }
    };
    if schema.offset.is_some() && !matches!(schema.family, Family::Logistic | Family::Grouped) {
        return Err(Fault::invalid(
            "--offset needs a model with one score a row: two classes, or groups",
        ));
    }
    Ok(())
}

//! LIBLINEAR's model files: a few keys, then `w` and a line of weights for each index from 1.
//!
//! With two classes there is one weight a line, for the first label. With more there is one for each label, in
//! their order, each a logistic model against the rest. A `bias` of 0 or more is the value of one more feature.

use std::io::Write;
use std::path::Path;

use crate::error::{Fault, Result};
use crate::text::{quoted, words};
use crate::{DataError, Family, Inputs, Model, Schema, Training, write_atomically_with};

const LOGISTIC_SOLVERS: [&str; 3] = ["L2R_LR", "L2R_LR_DUAL", "L1R_LR"];

/// The file has a line for every index up to the greatest.
const GREATEST_INDEX: u64 = 100_000_000;

pub(crate) fn parse(text: &[u8]) -> Result<Model> {
    let mut lines = (1..).zip(text.split(|&byte| byte == b'\n'));
    let keys: Vec<_> =
        lines.by_ref().take_while(|line| line.1.trim_ascii() != b"w").take(20).collect();
    let values = |key: &str| {
        let line = keys.iter().find(|line| words(line.1).next() == Some(key.as_bytes()));
        let &(line, text) =
            line.ok_or_else(|| Fault::Invalid(format!("this LIBLINEAR model has no `{key}`")))?;
        Ok::<_, Fault>((line, words(text).skip(1)))
    };
    let (_, mut solver) = values("solver_type")?;
    let solver = solver.next().unwrap_or_default();
    if !LOGISTIC_SOLVERS.iter().any(|name| name.as_bytes() == solver) {
        return Err(Fault::Line(
            1,
            format!("{} is not a logistic model, which `-s` 0, 6 and 7 train", quoted(solver)),
        ));
    }
    let one = |key| {
        values(key).and_then(|(line, mut own)| number::<f64>(line, own.next().unwrap_or_default()))
    };
    let (n_features, bias) = (one("nr_feature")? as usize, one("bias")?);
    let (line, labels) = values("label")?;
    let labels = labels.map(|label| number::<i32>(line, label)).collect::<Result<Vec<_>>>()?;
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&at| labels[at]);
    if labels.len() < 2
        || labels.len() as f64 != one("nr_class")?
        || order.windows(2).any(|pair| labels[pair[0]] == labels[pair[1]])
    {
        return Err(Fault::Line(
            line,
            "there must be `nr_class` different labels, at least two".into(),
        ));
    }
    let weights =
        lines.flat_map(|(line, text)| words(text).map(move |word| number::<f64>(line, word)));
    let weights = weights.collect::<Result<Vec<_>>>()?;
    let (is_binary, has_bias) = (labels.len() == 2, bias >= 0.0);
    let width = if is_binary { 1 } else { labels.len() };
    let expected = n_features.saturating_add(usize::from(has_bias)).saturating_mul(width);
    if weights.len() != expected || !text.last().is_some_and(u8::is_ascii_whitespace) {
        return Err(Fault::Invalid(format!(
            "the model is truncated or damaged: it needs {expected} whole weights, and has {}",
            weights.len()
        )));
    }
    let mut parameters: Vec<f64> = match is_binary {
        true => {
            weights.iter().map(|&weight| if order[1] == 0 { weight } else { -weight }).collect()
        }
        false => {
            weights.chunks_exact(width).flat_map(|row| order.iter().map(|&at| row[at])).collect()
        }
    };
    parameters[n_features * width..].iter_mut().for_each(|intercept| *intercept *= bias);
    let classes = order.iter().map(|&at| labels[at].to_string()).collect();
    let schema = Schema {
        family: if is_binary { Family::Logistic } else { Family::OneVsRest },
        intercept: has_bias,
        ..Schema::new(classes, Inputs::Indices((1..=n_features as u64).collect()))
    };
    let training = Training {
        solver: format!("LIBLINEAR {}", String::from_utf8_lossy(solver)),
        ..Training::default()
    };
    Model::new(schema, parameters, training).map_err(Fault::invalid)
}

fn number<T: std::str::FromStr>(line: u64, word: &[u8]) -> Result<T> {
    let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
    number.ok_or_else(|| {
        Fault::Line(line, format!("{} is not a number of the kind that belongs here", quoted(word)))
    })
}

impl Model {
    /// Writes the model for `liblinear-predict`, atomically. Returns notes on what differs there.
    pub fn save_for_liblinear(&self, path: impl AsRef<Path>) -> Result<Vec<String>, DataError> {
        self.export(path.as_ref()).map_err(|fault| fault.of(path.as_ref().display()))
    }

    fn export(&self, path: &Path) -> Result<Vec<String>> {
        let (schema, mut notes) = (self.schema(), Vec::new());
        let refuse =
            |cause: &str| Err(Fault::Invalid(format!("LIBLINEAR has no such model: {cause}")));
        let indices: Vec<u64> = match &schema.inputs {
            Inputs::Indices(indices) => indices.clone(),
            _ => {
                notes.push("features are numbered from 1, in the order of `show --json`".into());
                (1..=schema.n_features() as u64).collect()
            }
        };
        let (n_classes, greatest) = (schema.classes.len(), indices.last().copied().unwrap_or(0));
        match schema.family {
            Family::Pairs { .. } | Family::Grouped => return refuse("it is grouped, or over the pairs seen"),
            _ if schema.offset.is_some() => return refuse("it has an offset"),
            _ if indices.first() == Some(&0) => return refuse("it has the index 0, and LIBLINEAR counts from 1"),
            _ if greatest > GREATEST_INDEX => return refuse(&format!("its index {greatest} is past the limit of {GREATEST_INDEX}")),
            Family::Softmax if n_classes > 2 => notes.push(
                "LIBLINEAR predicts the same classes, but other probabilities: it takes each class against the rest".into(),
            ),
            _ => {}
        }
        let numbers: Option<Vec<i32>> =
            schema.classes.iter().map(|class| class.parse().ok()).collect();
        let mut labels = numbers.unwrap_or_else(|| {
            notes.push("labels are numbered from 0, in the order of the classes".into());
            (0..n_classes as i32).collect()
        });
        // A tie goes to the second of two labels, and here to the earlier class.
        if n_classes == 2 {
            labels.reverse();
        }
        let width = if schema.family == Family::Logistic { 1 } else { n_classes };
        let mut rows = indices
            .iter()
            .copied()
            .chain([greatest + 1])
            .zip(self.parameters().chunks_exact(width))
            .peekable();
        let zeros = vec![0.0; width];
        write_atomically_with(path, |out| {
            let solver = if self.training().l1 > 0.0 { "L1R_LR" } else { "L2R_LR" };
            let labels: Vec<String> = labels.iter().map(i32::to_string).collect();
            writeln!(
                out,
                "solver_type {solver}\nnr_class {n_classes}\nlabel {}",
                labels.join(" ")
            )?;
            writeln!(
                out,
                "nr_feature {greatest}\nbias {}\nw",
                if schema.intercept { 1 } else { -1 }
            )?;
            for index in 1..=greatest + u64::from(schema.intercept) {
                let mut write =
                    |weight: f64| write!(out, "{} ", zmij::Buffer::new().format(weight));
                match rows.next_if(|row| row.0 == index).map_or(&zeros[..], |row| row.1) {
                    [earlier, later] => write(later - earlier)?,
                    row => row.iter().copied().try_for_each(write)?,
                }
                writeln!(out)?;
            }
            Ok(())
        })?;
        Ok(notes)
    }
}

//! Predictions as CSV.

use std::io::{self, Write};

use logitlab_core::kernels::{Matrix, Storage};
use logitlab_core::normaliser::likeliest;
use logitlab_core::{DatasetError, Design, Layout};

use crate::error::{Fault, Result};
use crate::meaning::{Encoder, Groups, Unknown};
use crate::read::{Parser, Purpose, Records};
use crate::text::{Block, BlockSource, counted, for_each_block};
use crate::{DataError, DataOptions, Family, Model, Source};

/// Why predictions could not be written.
#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    /// The rows could not be read.
    #[error(transparent)]
    Input(DataError),
    /// The output took no more.
    #[error(transparent)]
    Output(io::Error),
}

/// The output of some rows.
#[derive(Default)]
struct Lines {
    text: Vec<u8>,
    unknown: Unknown,
    n_blank: usize,
}

struct Predictor<'a> {
    model: &'a Model,
    encoder: Encoder<'a>,
    /// Each class as a CSV field.
    fields: Vec<String>,
}

impl Model {
    /// Writes a header, and for each row of `source` the likeliest class and every class's
    /// probability. Returns the notes.
    ///
    /// Of `options`, only those on how the file is written count. With [`crate::Missing::Drop`], a
    /// row with a missing cell gets empty fields. Rows stream through in constant memory, except for
    /// a grouped model, whose groups may be spread over the file.
    pub fn predict(
        &self,
        source: &Source,
        options: &DataOptions,
        mut out: impl Write + Send,
    ) -> Result<Vec<String>, PredictError> {
        let (schema, mut notes) = (self.schema(), Vec::new());
        let fields = schema.classes.iter().map(|class| csv_field(class)).collect();
        let predictor = Predictor { model: self, encoder: Encoder::new(&schema.inputs), fields };
        let names = schema.classes.iter().map(|class| csv_field(&format!("p_{class}")));
        // The header waits for the first rows, so that a small file with a fault prints nothing.
        let mut header = format!("predicted,{}\n", names.collect::<Vec<_>>().join(","));
        let (mut all, mut output_error) = (Lines::default(), None);
        let mut write = |lines: &mut Lines| {
            all.unknown.add(std::mem::take(&mut lines.unknown));
            all.n_blank += lines.n_blank;
            let written = out.write_all(std::mem::take(&mut header).as_bytes());
            output_error =
                written.and_then(|()| out.write_all(&lines.text)).and_then(|()| out.flush()).err();
            output_error.as_ref().map_or(Ok(()), |error| Err(Fault::invalid(error)))
        };
        let result = Parser::open(source, options, Purpose::Prediction(schema), &mut notes)
            .and_then(|(parser, blocks)| match schema.family {
                Family::Grouped => write(&mut predictor.groups(parser.parse_all(blocks)?)?),
                _ => predictor.stream(&parser, blocks, &mut write),
            })
            .and_then(|()| write(&mut Lines::default()));
        if let Some(error) = output_error {
            return Err(PredictError::Output(error));
        }
        result.map_err(|fault| PredictError::Input(fault.of(source)))?;
        notes.extend(all.unknown.note(schema));
        if all.n_blank > 0 {
            notes.push(format!(
                "left {} blank because of a missing value",
                counted(all.n_blank, "prediction")
            ));
        }
        Ok(notes)
    }
}

impl Predictor<'_> {
    fn stream(
        &self,
        parser: &Parser,
        blocks: Box<dyn BlockSource>,
        write: &mut (impl FnMut(&mut Lines) -> Result<()> + Send),
    ) -> Result<()> {
        let schema = self.model.schema();
        let (no_rows, n_features) = (schema.design().map_err(Fault::Invalid)?, schema.n_features());
        let work = |(records, lines): &mut (Records, Lines), block: &Block| {
            records.names.clear();
            parser.parse(block, records)?;
            lines.unknown = self.encoder.encode(records, block.first_line)?;
            let rows = &records.rows;
            let (starts, columns) = (rows.starts[..].into(), rows.codes[..].into());
            let storage = Storage::Sparse { starts, columns, values: Some(rows.values[..].into()) };
            let matrix = Matrix::new(rows.len(), n_features, storage).map_err(Fault::invalid)?;
            let probabilities = self.probabilities(no_rows.over(matrix), &records.offsets)?;
            lines.text.clear();
            lines.n_blank = records.incomplete.len();
            for (row, shares) in probabilities.chunks_exact(self.fields.len()).enumerate() {
                let is_complete = records.incomplete.binary_search(&row).is_err();
                let line = block.first_line + u64::from(records.lines[row]);
                self.write_row(
                    is_complete.then_some((likeliest(shares), shares)),
                    line,
                    &mut lines.text,
                )?;
            }
            Ok(())
        };
        for_each_block(blocks, work, |(_, lines), _| write(lines))
    }

    /// A row's second probability is that of being its group's choice.
    fn groups(&self, mut records: Records) -> Result<Lines> {
        let mut lines =
            Lines { unknown: self.encoder.encode(&mut records, 0)?, ..Lines::default() };
        let (groups, is_complete) = (Groups::of(&records), records.without(&records.incomplete));
        let matrix =
            std::mem::take(&mut records.rows).into_matrix(self.model.schema().n_features())?;
        let layout = Layout::Grouped { starts: groups.starts[..].into() };
        let offsets = groups.arrange_values(&records.offsets);
        let probabilities =
            self.probabilities(Design::new(groups.arrange(matrix), layout, false), &offsets)?;
        let mut by_row = vec![(0, [0.0; 2]); probabilities.len()];
        for (rows, &start) in groups.iter().zip(&groups.starts) {
            let shares = &probabilities[start..start + rows.len()];
            let best = likeliest(shares);
            for (place, (&row, &share)) in rows.iter().zip(shares).enumerate() {
                by_row[row as usize] = (usize::from(place == best), [1.0 - share, share]);
            }
        }
        for (row, (class, shares)) in by_row.iter().enumerate() {
            let prediction = is_complete[row].then_some((*class, &shares[..]));
            lines.n_blank += usize::from(prediction.is_none());
            self.write_row(prediction, records.lines[row].into(), &mut lines.text)?;
        }
        Ok(lines)
    }

    fn probabilities(
        &self,
        design: Result<Design<'_>, DatasetError>,
        offsets: &[f64],
    ) -> Result<Vec<f64>> {
        let design =
            if offsets.is_empty() { design } else { design.and_then(|d| d.with_offsets(offsets)) };
        Ok(self.model.probabilities(&design.map_err(Fault::invalid)?))
    }

    fn write_row(
        &self,
        prediction: Option<(usize, &[f64])>,
        line: u64,
        text: &mut Vec<u8>,
    ) -> Result<()> {
        match prediction {
            None => text.extend(std::iter::repeat_n(b',', self.fields.len())),
            Some((class, shares)) => {
                text.extend_from_slice(self.fields[class].as_bytes());
                let mut buffer = zmij::Buffer::new();
                for &share in shares {
                    if !share.is_finite() {
                        return Err(Fault::Line(
                            line,
                            "the values are so large that the scores overflow".into(),
                        ));
                    }
                    text.push(b',');
                    text.extend_from_slice(buffer.format_finite(share).as_bytes());
                }
            }
        }
        text.push(b'\n');
        Ok(())
    }
}

fn csv_field(text: &str) -> String {
    match text.contains([',', '"', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text.into(),
    }
}

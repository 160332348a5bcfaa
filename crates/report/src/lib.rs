//! Turns the results of races into a terminal table, a page, Markdown, figures, LaTeX and CSV.
//!
//! Results are merged and ranked once (`race`, `entry`), worded once (`sections`) into a document
//! of tables and figures, and only then given a format (`render`). So all formats say the same.
//!
//! ```no_run
//! # fn main() -> Result<(), logitlab_report::Error> {
//! let results = [logitlab_report::read("results/results.json".as_ref())?];
//! let report = logitlab_report::Report::new(&results)?;
//! print!("{}", report.terminal());
//! report.write("results".as_ref())
//! # }
//! ```

mod chart;
mod document;
mod entry;
pub mod escape;
mod figure;
mod files;
mod race;
mod render;
mod sections;
mod style;
mod text;

use std::path::{Path, PathBuf};

use logitlab_results::Results;
use rayon::prelude::*;
use render::Format;

pub use chart::{Chart, Line, Plot};
pub use files::{foreign_file, read};

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file does not hold results that this build understands.
    #[error("cannot use {} as results: {cause}", path.display())]
    Format {
        /// The file.
        path: PathBuf,
        /// The fault and its place.
        cause: String,
    },
    /// Results contradict themselves.
    #[error("the results are inconsistent: {0}")]
    Inconsistent(String),
    /// A file or folder could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
}

/// The report on one or several results.
pub struct Report<'r> {
    field: race::Field<'r>,
    document: document::Document,
}

impl<'r> Report<'r> {
    /// Merges and ranks the results. Solvers are ranked together only where they ran on the same
    /// problem, machine, number of threads and kind of build.
    pub fn new(results: &'r [Results]) -> Result<Self, Error> {
        results.iter().try_for_each(files::check).map_err(Error::Inconsistent)?;
        let field = race::Field::merge(results);
        Ok(Self { document: sections::document(&field), field })
    }

    /// The answer and the table of each problem and sweep, for a terminal.
    pub fn terminal(&self) -> String {
        render::terminal(&self.document)
    }

    /// Writes `report.html`, `report.md`, `tables.tex`, `targets.csv`, `traces.csv` and
    /// `figures/*.svg` into `folder`, which is made if need be. Each file is replaced atomically.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let document = &self.document;
        self.write_page(&folder.join("report.html"))?;
        self.write_figures(folder, Format::Svg, "svg")?;
        files::write(&folder.join("report.md"), |file| render::markdown(document, file))?;
        files::write(&folder.join("tables.tex"), |file| render::latex(document, file))?;
        files::write(&folder.join("targets.csv"), |file| render::targets(&self.field, file))?;
        files::write(&folder.join("traces.csv"), |file| render::traces(&self.field, file))
    }

    /// Writes the page alone.
    pub fn write_page(&self, path: &Path) -> Result<(), Error> {
        files::write(path, |file| render::html(&self.document, file))
    }

    /// Writes `figures/*.pdf` into `folder`.
    pub fn write_pdf_figures(&self, folder: &Path) -> Result<(), Error> {
        self.write_figures(folder, Format::Pdf, "pdf")
    }

    fn write_figures(&self, folder: &Path, format: Format, extension: &str) -> Result<(), Error> {
        let pictures: Vec<_> = self.document.sections.iter().flat_map(render::pictures).collect();
        pictures.par_iter().try_for_each(|picture| {
            let path = folder.join(&picture.path).with_extension(extension);
            files::write(&path, |file| picture.draw(&self.document).write(format, file))
        })
    }
}

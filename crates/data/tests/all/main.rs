//! The readers, the catalogue, the generators and the model file, through the public interface.

mod blocks;
mod catalogue;
mod fuzz;
mod generators;
mod liblinear;
mod models;
mod parquet;
mod sparse;
mod tables;

use logitlab_data::{DataOptions, Loaded, Source, load};
use tempfile::TempDir;

/// A file that lasts as long as the folder.
fn file(name: &str, contents: impl AsRef<[u8]>) -> (TempDir, Source) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    (folder, Source::File(path))
}

/// Options from the inside of a JSON object.
fn options(settings: &str) -> DataOptions {
    serde_json::from_str(&format!("{{{settings}}}")).unwrap()
}

fn try_read(name: &str, contents: impl AsRef<[u8]>, settings: &str) -> Result<Loaded, String> {
    let (_folder, source) = file(name, contents);
    load(&source, &options(settings)).map_err(|error| error.to_string())
}

#[track_caller]
fn read(name: &str, contents: impl AsRef<[u8]>, settings: &str) -> Loaded {
    try_read(name, contents, settings).unwrap()
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, settings: &str, mention: &str) {
    let shown = String::from_utf8_lossy(&contents.as_ref()[..contents.as_ref().len().min(200)])
        .into_owned();
    let message = try_read(name, contents, settings).err().unwrap_or(format!("accepted {shown:?}"));
    assert!(message.contains(name) && message.contains(mention), "{message}\nlacks: {mention}");
}

/// Every value of the matrix, row by row.
fn cells(loaded: &Loaded) -> Vec<Vec<f64>> {
    let matrix = loaded.dataset.design().features();
    let row = |index| {
        let mut cells = vec![0.0; matrix.n_columns()];
        matrix.row(index).for_each(|column, value| cells[column] = value);
        cells
    };
    (0..matrix.n_rows()).map(row).collect()
}

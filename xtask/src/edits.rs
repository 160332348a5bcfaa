//! Changes to several files that happen together or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Reads a text file, and names it in the error.
pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces a file in one step, making its folder if need be.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| logitlab_files::write_atomically(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes each file. If one fails, the others are put back as they were.
pub fn write_all(files: &[(PathBuf, String)]) -> Result<()> {
    let old: Vec<_> = files.iter().map(|(path, _)| read(path).ok()).collect();
    let parents = files.iter().flat_map(|(path, _)| path.ancestors().skip(1));
    let mut new_folders: Vec<_> = parents.filter(|folder| !folder.exists()).collect();
    new_folders.sort();
    files.iter().try_for_each(|(path, text)| write(path, text)).inspect_err(|_| {
        for ((path, _), old) in files.iter().zip(&old) {
            match old {
                Some(text) => _ = write(path, text),
                None => _ = fs::remove_file(path),
            }
        }
        new_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    })
}

/// Every file under `folder`.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        match entry?.path() {
            inner if inner.is_dir() => files.extend(files_under(&inner)?),
            file => files.push(file),
        }
    }
    Ok(files)
}

/// Copies a file with its time, by which cargo tells what is fresh.
pub fn copy_with_time(from: &Path, to: &Path) -> Result<()> {
    let attempt = || {
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(from, to)?;
        fs::File::open(to)?.set_modified(from.metadata()?.modified()?)
    };
    attempt().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_undoes_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        write(&at("kept"), "old").unwrap();
        let files =
            ["kept", "new/inner/file", "kept/impossible"].map(|name| (at(name), "new".into()));
        assert!(write_all(&files).unwrap_err().to_string().contains("impossible"));
        assert_eq!(read(&at("kept")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

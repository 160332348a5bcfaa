//! Writing a file so that readers see the old contents or the new, never a part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Replaces `path` by `contents`. After a failure or an interruption, `path` is as it was.
pub fn write_atomically(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_atomically_with(path, |out| out.write_all(contents.as_ref()))
}

/// As [`write_atomically`], with the contents written by `write`. A link is followed, and an
/// existing file's permissions are kept.
pub fn write_atomically_with(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    replace(path.as_ref(), true, write)
}

/// As [`write_atomically_with`], for a file that can be made again. It does not wait for the disk, so only a power
/// cut can leave a part.
pub fn write_derived(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    replace(path, false, write)
}

fn replace(
    path: &Path,
    waits: bool,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        out.flush()
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe, such as /dev/null, must not be replaced by a file.
        return fill(&File::create(path)?);
    }
    let (path, temporary) = beside(path)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    fill(temporary.as_file())?;
    if waits {
        temporary.as_file().sync_all()?;
    }
    temporary.persist(path)?;
    Ok(())
}

/// Whether [`write_atomically`] could begin, which is worth knowing before long work.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if path.exists() && !path.is_file() { Ok(()) } else { beside(path).map(drop) }
}

/// The file that `path` leads to, and a new one in its folder.
fn beside(path: &Path) -> io::Result<(PathBuf, tempfile::NamedTempFile)> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let temporary =
        tempfile::Builder::new().prefix(".logitlab-").make_in(folder, |at| File::create_new(at))?;
    Ok((path, temporary))
}

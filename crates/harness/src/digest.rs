//! Fingerprints, which decide what may be reused.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub fn finish(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The SHA-256 of a value's JSON.
pub fn of_value(value: &impl Serialize) -> String {
    finish(Sha256::new_with_prefix(serde_json::to_vec(value).unwrap_or_default()))
}

/// The SHA-256 of a file.
pub fn of_file(path: &Path) -> io::Result<String> {
    let (mut reader, mut hash) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    loop {
        let length = match reader.fill_buf()? {
            [] => return Ok(finish(hash)),
            block => {
                hash.update(block);
                block.len()
            }
        };
        reader.consume(length);
    }
}

/// A file's size and time of change, for files too many or too large to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    path: PathBuf,
    state: Option<(u64, i64, i64)>,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let state = path.metadata().ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
        Self { path: path.into(), state }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}

//! A benchmark's folder: its finished runs and optima, each in a file named by its fingerprint.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{HarnessError, Result};

/// The version of what is saved. It names the folder, so that versions never read each other's.
const VERSION: u32 = 1;

/// The saved work in a benchmark's folder, which no other benchmark uses while this value lives.
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    _lock: File,
}

impl Store {
    /// Makes the folder if need be. If another benchmark is using it, calls `on_wait` and waits.
    pub fn open(out: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let folder = out.join(format!(".saved/v{VERSION}"));
        fs::create_dir_all(&folder).map_err(HarnessError::file(out))?;
        let path = out.join(".saved/lock");
        let lock = File::create(&path).and_then(|lock| match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                lock.lock().map(|()| lock)
            }
        });
        Ok(Self { folder, _lock: lock.map_err(HarnessError::file(&path))? })
    }

    /// What was saved under `key`. A file that is missing or damaged is work not yet done.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    /// It does not wait for the disk, which would take longer than a small run: a file that a power cut
    /// damages is not read.
    pub(crate) fn put(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(key);
        logitlab_files::write_derived(&path, |out| Ok(serde_json::to_writer(out, value)?))
            .map_err(HarnessError::file(&path))
    }

    /// A folder that holds a file with these contents. An equal file is left as it is.
    pub(crate) fn folder_with(&self, name: &str, contents: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read_to_string(&path).ok().as_deref() != Some(contents) {
            fs::write(&path, contents).map_err(HarnessError::file(&path))?;
        }
        self.folder.canonicalize().map_err(HarnessError::file(&path))
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(key).with_extension("json")
    }
}

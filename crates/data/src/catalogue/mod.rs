//! Data sets by name: small ones built into the program, and larger ones by address and checksum.
//!
//! A larger set is taken from the folder that `LOGITLAB_DATA` names, else from the user's cache,
//! else downloaded into the cache. Its checksum is checked on every use.

mod download;

use std::env::var_os;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::DataError;
use crate::error::{Fault, Result};
use crate::source::{Stored, decompressed, sha256};

// `datasets` is a link to the folder at the root, so that a package holds the files.
macro_rules! bundle {
    ($($file:literal),*) => {
        &[$(($file, include_bytes!(concat!("../../datasets/", $file)))),*]
    };
}

static BUNDLED: &[(&str, &[u8])] = bundle!(
    "anes96.csv",
    "anes96_pid.csv",
    "digits.csv.xz",
    "heart_scale.svm",
    "iris.csv",
    "movie_reviews.svm.xz",
    "spambase.csv",
    "wdbc.csv",
    "wine.csv"
);

/// One data set of `datasets/catalogue.json`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What to call it in a config or on the command line.
    pub name: String,
    /// Its file's name, whose ending gives the format.
    pub file: String,
    /// What it is, and its size.
    pub about: String,
    /// Who made it, and its licence.
    pub credit: String,
    /// Where it is published, if it is.
    pub address: Option<String>,
    /// Whether a download from the address has been seen to work.
    #[serde(default)]
    pub address_tried: bool,
    /// The SHA-256 of each accepted copy, either as stored or after decompression.
    #[serde(default)]
    pub sha256: Vec<String>,
}

/// Every data set in the catalogue.
pub fn entries() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let text = include_str!("../../datasets/catalogue.json");
        serde_json::from_str(text).expect("the tests read the catalogue")
    });
    &ENTRIES
}

/// Every name in the catalogue.
pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    entries().iter().map(|entry| -> &'a str { &entry.name })
}

/// The file name and contents of a data set that is built into the program.
pub fn bundled(name: &str) -> Option<(&'static str, &'static [u8])> {
    let entry = entries().iter().find(|entry| entry.name == name)?;
    BUNDLED.iter().copied().find(|(file, _)| *file == entry.file)
}

pub(crate) fn open(name: &str) -> Result<Stored> {
    if let Some((file, bytes)) = bundled(name) {
        return Ok(Stored {
            bytes: Box::new(bytes),
            name: file.into(),
            size: bytes.len() as u64,
            file: None,
        });
    }
    let entry = entries().iter().find(|entry| entry.name == name);
    let entry = entry.ok_or_else(|| Fault::invalid("the catalogue has no such data set"))?;
    let folder = var_os("LOGITLAB_DATA").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let path = entry.find_or_download(folder.as_deref(), &cache_folder())?;
    Ok(Stored { name: entry.file.clone(), ..Stored::file(&path)? })
}

fn cache_folder() -> PathBuf {
    let stated = ["XDG_CACHE_HOME", "LOCALAPPDATA"]
        .into_iter()
        .filter_map(var_os)
        .find(|path| !path.is_empty());
    let home = || std::env::home_dir().unwrap_or_default().join(".cache");
    stated.map_or_else(home, PathBuf::from).join("logitlab")
}

impl Entry {
    /// The path of a checked copy: in `folder`, else in `cache`, into which it is downloaded if
    /// need be. `folder` is never written to.
    pub fn fetch(&self, folder: Option<&Path>, cache: &Path) -> Result<PathBuf, DataError> {
        self.find_or_download(folder, cache).map_err(|fault| fault.of(&self.name))
    }

    fn find_or_download(&self, folder: Option<&Path>, cache: &Path) -> Result<PathBuf> {
        let published = self.address.as_deref().and_then(|address| address.rsplit('/').next());
        let names =
            ["", ".zst", ".gz", ".xz", ".bz2"].map(|ending| format!("{}{ending}", self.file));
        let names = names.iter().map(String::as_str).chain(published);
        if let Some(path) =
            names.filter_map(|name| Some(folder?.join(name))).find(|path| path.is_file())
        {
            self.check(&path, &path.display().to_string())?;
            return Ok(path);
        }
        let file = &self.file;
        let fix = format!(
            "put {file}, compressed or not, in a folder and set LOGITLAB_DATA to that folder"
        );
        let Some(address) = &self.address else {
            return Err(Fault::Invalid(format!("this prepared file has no public address; {fix}")));
        };
        let path = cache.join(file);
        if self.check(&path, "").is_err() {
            std::fs::create_dir_all(cache)?;
            let temporary = download::to_temporary_file(address, cache).map_err(|error| {
                Fault::Invalid(format!("could not download {address} ({error}); {fix}"))
            })?;
            self.check(temporary.path(), address)?;
            temporary.persist(&path).map_err(|error| error.error)?;
        }
        Ok(path)
    }

    fn check(&self, path: &Path, origin: &str) -> Result<()> {
        let stored = sha256(File::open(path)?)?;
        let unpacked = || sha256(decompressed(Box::new(File::open(path)?))?);
        if self.sha256.contains(&stored) || unpacked().is_ok_and(|sum| self.sha256.contains(&sum)) {
            return Ok(());
        }
        let known = self.sha256.join(" or ");
        Err(Fault::Invalid(format!("the checksum of {origin} is {stored}, not {known}")))
    }
}

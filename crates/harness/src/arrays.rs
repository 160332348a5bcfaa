//! A data set as flat arrays in shared memory: parsed once, and mapped by every run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use bytemuck::{Pod, cast_slice};
use logitlab_core::kernels::{Matrix, Storage};
use logitlab_core::{Dataset, Design, Layout, Pairs};
use logitlab_results::Model;
use memmap2::{Mmap, MmapOptions};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::digest;

/// Each array starts on a cache line.
const ALIGNMENT: usize = 64;

/// A file that other processes can open by its path. On Linux it lives in memory, and is gone
/// when this process is, however that ends.
pub struct SharedFile {
    pub file: File,
    pub path: PathBuf,
    #[cfg(not(target_os = "linux"))]
    _name: tempfile::TempPath,
}

#[cfg(target_os = "linux")]
impl SharedFile {
    pub fn new() -> io::Result<Self> {
        use std::os::fd::FromRawFd;
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        // SAFETY: the name is a C string.
        match unsafe { libc::memfd_create(c"logitlab".as_ptr(), flags) } {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(Self {
                // SAFETY: the descriptor is new, and has no other owner.
                file: unsafe { File::from_raw_fd(descriptor) },
                path: format!("/proc/{}/fd/{descriptor}", std::process::id()).into(),
            }),
        }
    }

    /// Forbids every change, so that no solver can spoil the data of the next.
    fn seal(&self) -> io::Result<()> {
        use std::os::fd::AsRawFd;
        let seals = libc::F_SEAL_WRITE | libc::F_SEAL_GROW | libc::F_SEAL_SHRINK;
        // SAFETY: the descriptor is open, and this command takes an integer.
        match unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_ADD_SEALS, seals) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl SharedFile {
    pub fn new() -> io::Result<Self> {
        let (file, name) = tempfile::NamedTempFile::new()?.into_parts();
        Ok(Self { file, path: name.to_path_buf(), _name: name })
    }

    fn seal(&self) -> io::Result<()> {
        self.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o400))
    }
}

/// Where one array lies in the file.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Array {
    r#type: String,
    offset: usize,
    length: usize,
}

/// All that is needed to read a shared data set. Commands receive it as it is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index {
    file: PathBuf,
    pub model: Model,
    n_rows: usize,
    n_columns: usize,
    pub n_classes: usize,
    intercept: bool,
    arrays: BTreeMap<String, Array>,
}

/// A shared data set, which lasts as long as this value.
pub struct Shared {
    pub index: Index,
    /// A fingerprint of the arrays and of their meaning.
    pub digest: String,
    _file: SharedFile,
}

/// Each array of `data` with its name, its type and its bytes.
fn arrays_of<'a>(data: &'a Dataset<'_>) -> Vec<(&'static str, &'static str, &'a [u8])> {
    let design = data.design();
    let mut arrays = vec![("labels", "u32", cast_slice(data.labels()))];
    arrays.extend(data.weights().map(|weights| ("weights", "f64", cast_slice(weights))));
    arrays.extend(design.offsets().map(|offsets| ("offsets", "f64", cast_slice(offsets))));
    match design.features().storage() {
        Storage::Dense(values) => arrays.push(("values", "f64", cast_slice(values))),
        Storage::Sparse { starts, columns, values } => {
            arrays.push(("row_starts", "u64", cast_slice(starts)));
            arrays.push(("columns", "u32", cast_slice(columns)));
            arrays.extend(values.as_deref().map(|values| ("values", "f64", cast_slice(values))));
        }
    }
    match design.layout() {
        Layout::Pairs(pairs) => {
            arrays.push(("pair_starts", "u64", cast_slice(&pairs.starts)));
            arrays.push(("pair_classes", "u32", cast_slice(&pairs.classes)));
        }
        Layout::Grouped { starts } => arrays.push(("group_starts", "u64", cast_slice(starts))),
        Layout::Logistic | Layout::Softmax { .. } => {}
    }
    arrays
}

impl Shared {
    pub fn new(data: &Dataset<'_>) -> io::Result<Self> {
        let (mut shared, design) = (SharedFile::new()?, data.design());
        let mut index = Index {
            file: PathBuf::new(),
            model: match design.layout() {
                Layout::Logistic => Model::Logistic,
                Layout::Softmax { .. } => Model::Softmax,
                Layout::Pairs(_) => Model::Pairs,
                Layout::Grouped { .. } => Model::Grouped,
            },
            n_rows: design.features().n_rows(),
            n_columns: design.features().n_columns(),
            n_classes: design.most_scores().max(2),
            intercept: design.n_intercepts() > 0,
            arrays: BTreeMap::new(),
        };
        let (mut hash, mut offset) = (Sha256::new(), 0);
        for (name, r#type, bytes) in arrays_of(data) {
            let length = bytes.len() / if r#type == "u32" { 4 } else { 8 };
            index.arrays.insert(name.into(), Array { r#type: r#type.into(), offset, length });
            let padded = bytes.len().next_multiple_of(ALIGNMENT);
            shared.file.write_all(bytes)?;
            shared.file.write_all(&[0; ALIGNMENT][..padded - bytes.len()])?;
            hash.update(bytes);
            offset += padded;
        }
        shared.seal()?;
        hash.update(digest::of_value(&index));
        index.file = shared.path.clone();
        Ok(Self { index, digest: digest::finish(hash), _file: shared })
    }
}

/// A shared data set in this process's address space, with every page present.
pub struct Mapped<'i> {
    index: &'i Index,
    bytes: Mmap,
}

impl Index {
    pub fn map(&self) -> io::Result<Mapped<'_>> {
        let file = File::open(&self.file)?;
        // SAFETY: the file was sealed after it was written, so the bytes do not change.
        let bytes = unsafe { MmapOptions::new().populate().map_copy_read_only(&file) }?;
        Ok(Mapped { index: self, bytes })
    }
}

impl Mapped<'_> {
    fn array<T: Pod>(&self, name: &str) -> Option<Cow<'_, [T]>> {
        let array = self.index.arrays.get(name)?;
        Some(Cow::Borrowed(cast_slice(
            &self.bytes[array.offset..][..array.length * size_of::<T>()],
        )))
    }

    /// The data set, borrowing the mapped arrays.
    pub fn dataset(&self) -> io::Result<Dataset<'_>> {
        let Index { n_rows, n_columns, n_classes, intercept, model, .. } = *self.index;
        let storage = match self.array("row_starts").zip(self.array("columns")) {
            Some((starts, columns)) => {
                Storage::Sparse { starts, columns, values: self.array("values") }
            }
            None => Storage::Dense(self.array("values").unwrap_or_default()),
        };
        let layout = match model {
            Model::Logistic => Layout::Logistic,
            Model::Softmax => Layout::Softmax { n_classes },
            Model::Pairs => Layout::Pairs(Pairs {
                n_classes,
                starts: self.array("pair_starts").unwrap_or_default(),
                classes: self.array("pair_classes").unwrap_or_default(),
            }),
            Model::Grouped => {
                Layout::Grouped { starts: self.array("group_starts").unwrap_or_default() }
            }
        };
        let features = Matrix::new(n_rows, n_columns, storage).map_err(io::Error::other)?;
        let assemble = || {
            let mut design = Design::new(features, layout, intercept)?;
            if let Some(offsets) = self.array("offsets") {
                design = design.with_offsets(offsets)?;
            }
            let data = Dataset::new(design, self.array("labels").unwrap_or_default())?;
            match self.array("weights") {
                Some(weights) => data.with_weights(weights),
                None => Ok(data),
            }
        };
        assemble().map_err(io::Error::other)
    }
}

//! Where data come from.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Fault, Result};
use crate::{DataError, Generator, catalogue};

/// A file, a name in the catalogue, or a generator.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// A CSV, LIBSVM or event file, which may be compressed.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// A name in the [`catalogue`].
    Catalogue(String),
    /// Seeded random data.
    Generated(Generator),
}

/// A stream of bytes.
pub(crate) type Bytes = Box<dyn Read + Send>;

/// A source's bytes as they are stored.
pub(crate) struct Stored {
    pub bytes: Bytes,
    /// The file's name, whose ending may tell the format.
    pub name: String,
    /// The number of bytes, or 0 if it is not known.
    pub size: u64,
    /// The same file again, if it can be read at any place.
    pub file: Option<File>,
}

impl Source {
    /// What a user means by `text`: standard input if it is `-`, else a path from `folder`, else
    /// a name in the catalogue. The error suggests the nearest name.
    pub fn resolve(text: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Self, DataError> {
        let (path, text) = (folder.as_ref().join(&text), text.as_ref().to_string_lossy());
        let is_known = catalogue::names().any(|name| name == text);
        match path.metadata() {
            _ if text == "-" => Ok(Self::Stdin),
            Ok(found) if !found.is_dir() => Ok(Self::File(path)),
            _ if is_known => Ok(Self::Catalogue(text.into())),
            Ok(_) => Err(Fault::invalid("this is a folder, not a file").of(path.display())),
            Err(_) if !text.contains(['/', '\\', '.']) => {
                let nearest = logitlab_core::nearest(&text, catalogue::names()).unwrap_or_default();
                let cause = format!("no such file or data set; the nearest name is `{nearest}`");
                Err(Fault::Invalid(cause).of(text))
            }
            Err(error) => Err(Fault::Io(error).of(path.display())),
        }
    }

    /// The SHA-256 of the contents, after decompression, in hexadecimal. For a generator, that of
    /// the numbers it draws. This reads the source again.
    pub fn checksum(&self) -> Result<String, DataError> {
        let checksum = || match self {
            Self::Stdin => Err(Fault::invalid("it can be read only once, so has no checksum")),
            Self::Generated(generator) => generator.checksum(),
            _ => Ok(sha256(decompressed(self.open()?.bytes)?)?),
        };
        checksum().map_err(|fault| fault.of(self))
    }

    pub(crate) fn open(&self) -> Result<Stored> {
        match self {
            Self::File(path) => Stored::file(path),
            Self::Stdin => Ok(Stored {
                bytes: Box::new(io::stdin()),
                name: String::new(),
                size: 0,
                file: None,
            }),
            Self::Catalogue(name) => catalogue::open(name),
            Self::Generated(_) => Err(Fault::invalid("a generator is not a file")),
        }
    }
}

impl Stored {
    pub fn file(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let again = metadata.is_file().then(|| file.try_clone()).transpose()?;
        Ok(Self { size: metadata.len(), bytes: Box::new(file), name, file: again })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Stdin => "standard input".fmt(formatter),
            Self::Catalogue(name) => name.fmt(formatter),
            Self::Generated(generator) => generator.fmt(formatter),
        }
    }
}

/// A decompressor whose errors say what they mean.
struct Unpacked<R>(R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("the compressed data are damaged or cut short ({error})"),
            )
        })
    }
}

/// Undoes gzip, bzip2, xz or Zstandard compression, known by the first bytes.
pub(crate) fn decompressed(mut bytes: Bytes) -> io::Result<Bytes> {
    let mut magic = Vec::new();
    bytes.by_ref().take(6).read_to_end(&mut magic)?;
    let all = io::Cursor::new(magic.clone()).chain(bytes);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Unpacked(flate2::read::MultiGzDecoder::new(all))),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72] => {
            Box::new(Unpacked(bzip2::read::MultiBzDecoder::new(all)))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            Box::new(Unpacked(liblzma::read::XzDecoder::new_multi_decoder(all)))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(Unpacked(zstd::Decoder::new(all)?))
        }
        _ => Box::new(all),
    })
}

/// The SHA-256 of a stream, in hexadecimal.
pub(crate) fn sha256(bytes: impl Read) -> io::Result<String> {
    let (mut bytes, mut hash) = (BufReader::with_capacity(1 << 16, bytes), Sha256::new());
    loop {
        let block = bytes.fill_buf()?;
        if block.is_empty() {
            return Ok(hexadecimal(&hash.finalize()));
        }
        hash.update(block);
        let length = block.len();
        bytes.consume(length);
    }
}

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

//! Opens a library and checks its table.

use std::error::Error;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

use libloading::Library;
use logitlab_core::SolverFactory;

use super::solver::{Functions, LoadedMethod};
use crate::abi;
use crate::declaration::{read_list, read_method};

const ENTRY_SYMBOL: &str = "logitlab_plugin";

/// Why a file gives no solver. Each message names the file and the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LoadError {
    #[error("plugin {path}: the file does not exist")]
    Missing { path: PathBuf },
    #[error("plugin {path}: the file cannot be loaded as a shared library: {cause}")]
    NotALibrary { path: PathBuf, cause: String },
    #[error(
        "plugin {path}: the library is not a logitlab plugin: it has no symbol `{ENTRY_SYMBOL}`"
    )]
    NotAPlugin { path: PathBuf },
    #[error(
        "plugin {path}: it was built for ABI version {found}, but this logitlab has version {}; \
         rebuild it against this logitlab",
        abi::ABI_VERSION
    )]
    Version { path: PathBuf, found: u32 },
    #[error("plugin {path}: its table is not valid: {cause}")]
    Malformed { path: PathBuf, cause: String },
    #[error("plugin {path}: it holds several methods, so name one of {}", names.join(", "))]
    Several { path: PathBuf, names: Vec<String> },
    #[error("plugin {path}: it has no method `{name}`, only {}", names.join(", "))]
    NoSuchMethod { path: PathBuf, name: String, names: Vec<String> },
}

/// The only method of the plugin at `path`. See [`load_all`].
pub fn load(path: impl AsRef<Path>) -> Result<LoadedMethod, LoadError> {
    load_method(path, None)
}

/// The method called `name`, or else the only one, of the plugin at `path`. See [`load_all`].
pub fn load_method(path: impl AsRef<Path>, name: Option<&str>) -> Result<LoadedMethod, LoadError> {
    let mut methods = load_all(&path)?;
    let path = path.as_ref().into();
    let names: Vec<String> = methods.iter().map(|method| method.info().name).collect();
    match name {
        None if methods.len() == 1 => Ok(methods.remove(0)),
        None => Err(LoadError::Several { path, names }),
        Some(name) => match names.iter().position(|known| known == name) {
            Some(at) => Ok(methods.remove(at)),
            None => Err(LoadError::NoSuchMethod { path, name: name.into(), names }),
        },
    }
}

/// The methods of the plugin at `path`, at least one.
///
/// This runs the library's code in this process, so it must be trusted as a program would be. It
/// is never unloaded, since its thread-local destructors may run at any later time.
pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<LoadedMethod>, LoadError> {
    let path = path.as_ref().to_path_buf();
    // A bare file name would be looked for among the system's libraries.
    let file = match path.canonicalize() {
        Ok(file) if file.is_file() => file,
        Ok(_) => return Err(LoadError::NotALibrary { path, cause: "it is not a file".into() }),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            return Err(LoadError::Missing { path });
        }
        Err(error) => return Err(LoadError::NotALibrary { path, cause: error.to_string() }),
    };
    let library = match open(&file) {
        Ok(library) => std::mem::ManuallyDrop::new(library),
        Err(error) => {
            let cause = error.source().unwrap_or(&error).to_string();
            let cause = cause.trim_start_matches(&format!("{}: ", file.display())).into();
            return Err(LoadError::NotALibrary { path, cause });
        }
    };
    type Entry = unsafe extern "C" fn() -> *const abi::Plugin;
    // SAFETY: the ABI gives the symbol this type in every version.
    let Ok(entry) = (unsafe { library.get::<Entry>(ENTRY_SYMBOL) }) else {
        return Err(LoadError::NotAPlugin { path });
    };
    // SAFETY: as above.
    let table = unsafe { entry() };
    if table.is_null() {
        let cause = format!("`{ENTRY_SYMBOL}` failed and returned null");
        return Err(LoadError::Malformed { path, cause });
    }
    // SAFETY: the table of every version begins with the version.
    match unsafe { table.cast::<u32>().read() } {
        abi::ABI_VERSION => {
            // SAFETY: the table is of this version, and the library stays loaded.
            unsafe { read_table(table) }.map_err(|cause| LoadError::Malformed { path, cause })
        }
        found => Err(LoadError::Version { path, found }),
    }
}

/// Binds every symbol now, so that a missing one is refused here and does not end a run later.
#[cfg(unix)]
fn open(file: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: whoever names a plugin vouches for its initialisers.
    unsafe { Library::open(Some(file), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

#[cfg(not(unix))]
fn open(file: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: whoever names a plugin vouches for its initialisers.
    unsafe { Library::new(file) }
}

/// # Safety
/// `table` points to a table of this version, which lasts as long as the process.
unsafe fn read_table(table: *const abi::Plugin) -> Result<Vec<LoadedMethod>, String> {
    // SAFETY: the size follows the version, and is read before the rest is touched.
    let (size, least) = (unsafe { (*table).size } as usize, offset_of!(abi::Plugin, evidence));
    if size < least || !size.is_multiple_of(align_of::<abi::Plugin>()) {
        return Err(format!("`size` is {size}, but must be the size of the table"));
    }
    // SAFETY: `size` bytes are there, and zero bytes are a null for each function past them.
    let table = unsafe {
        let mut own: abi::Plugin = std::mem::zeroed();
        let known = size.min(size_of::<abi::Plugin>());
        table.cast::<u8>().copy_to_nonoverlapping((&raw mut own).cast(), known);
        own
    };
    let missing = |name| format!("the function `{name}` is null");
    let functions = Functions {
        create: table.create.ok_or_else(|| missing("create"))?,
        step: table.step.ok_or_else(|| missing("step"))?,
        point: table.point.ok_or_else(|| missing("point"))?,
        destroy: table.destroy.ok_or_else(|| missing("destroy"))?,
        evidence: table.evidence,
        figures: table.figures,
        certificate: table.certificate,
    };
    let mut methods: Vec<LoadedMethod> = Vec::new();
    // SAFETY: the table's pointers are as the ABI describes.
    for method in unsafe { read_list("methods", table.methods, table.n_methods) }? {
        // SAFETY: as above.
        let info = unsafe { read_method(method) }?;
        if methods.iter().any(|earlier| earlier.info.name == info.name) {
            return Err(format!("two methods are called `{}`", info.name));
        }
        methods.push(LoadedMethod { info, index: methods.len(), functions });
    }
    if methods.is_empty() { Err("it holds no method".into()) } else { Ok(methods) }
}

//! How to start this program again.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

/// For code that is a library inside another program, such as Python.
static HOSTED: OnceLock<(Vec<OsString>, PathBuf)> = OnceLock::new();

/// Says that `words` start the `logitlab` command, whose code is in `library`. Only the first call has an effect.
pub fn host(words: Vec<OsString>, library: PathBuf) {
    HOSTED.get_or_init(|| (words, library));
}

/// The words that start this program from any process.
pub fn words() -> io::Result<Vec<OsString>> {
    HOSTED
        .get()
        .map_or_else(|| Ok(vec![std::env::current_exe()?.into()]), |hosted| Ok(hosted.0.clone()))
}

/// The file of this code. On Linux a program's is the one that is running, even after a rebuild.
pub(crate) fn file() -> io::Result<PathBuf> {
    match HOSTED.get() {
        Some(hosted) => Ok(hosted.1.clone()),
        None if cfg!(target_os = "linux") => Ok("/proc/self/exe".into()),
        None => std::env::current_exe(),
    }
}

/// A command that starts it as a child of this process.
pub fn command() -> io::Result<Command> {
    let mut command;
    if let Some([program, arguments @ ..]) = HOSTED.get().map(|hosted| &hosted.0[..]) {
        command = Command::new(program);
        command.args(arguments);
    } else {
        command = Command::new(file()?);
        command.arg0("logitlab");
    }
    Ok(command)
}

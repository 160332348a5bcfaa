//! What is not a plugin is refused, by name and cause.

use std::path::Path;

use logitlab_conformance::cases::Case;
use logitlab_core::ModelKind;
use logitlab_fixtures::{compile_c, library};
use logitlab_plugin::{LoadError, load, load_method};

fn refusal(path: &Path, cause: &str) -> LoadError {
    let error = load(path).unwrap_err();
    let message = error.to_string();
    assert!(message.contains(path.to_str().unwrap()) && message.contains(cause), "{message}");
    error
}

#[test]
fn files_that_are_no_library_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("libnotes.so");
    assert!(matches!(refusal(&file, "does not exist"), LoadError::Missing { .. }));
    std::fs::write(&file, "some text").unwrap();
    assert!(matches!(refusal(&file, "as a shared library"), LoadError::NotALibrary { .. }));
    refusal(folder.path(), "it is not a file");
    // It is not looked for among the system's libraries.
    refusal(Path::new("libc.so.6"), "does not exist");
}

#[test]
fn libraries_with_a_wrong_table_are_refused() {
    for (option, cause) in [
        ("-Dlogitlab_plugin=another_name", "is not a logitlab plugin"),
        ("-DVERSION=2", "built for ABI version 2, but this logitlab has version 1"),
        ("-DVERSION=0", "built for ABI version 0"),
        ("-DSIZE=8", "`size` is 8"),
        ("-DTABLE=NULL", "returned null"),
        ("-DSTEP=NULL", "the function `step` is null"),
        ("-DN_METHODS=0", "it holds no method"),
        ("-DN_METHODS=2", "two methods are called `views`"),
        ("-DNAME=NULL", "a method has no name"),
        ("-DKIND=0", "method `views`: parameter `fault`: 0 is no kind"),
        ("-DUNDEFINED_SYMBOL", "no_such_function"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let options = [option, "-Wno-unused"];
        refusal(&compile_c("crates/plugin/tests/c/views.c", &options, folder.path()), cause);
    }
}

#[test]
fn a_plugin_with_several_methods_needs_a_name() {
    assert!(matches!(refusal(&library(), "name one of auto, "), LoadError::Several { .. }));
    let message = load_method(library(), Some("nweton")).unwrap_err().to_string();
    assert!(message.contains("no method `nweton`") && message.contains("newton"), "{message}");
}

#[test]
fn a_table_may_be_shorter_or_longer_than_the_hosts() {
    for (size, has_figures) in [("offsetof(LogitlabPlugin, figures)", false), ("4096", true)] {
        let (folder, option) = (tempfile::tempdir().unwrap(), format!("-DSIZE={size}"));
        let plugin = load(compile_c("crates/plugin/tests/c/views.c", &[&option], folder.path()));
        let trace = crate::trace(&plugin.unwrap(), Case::plain(ModelKind::Logistic), &[]).unwrap();
        assert_eq!(!trace[0].figures.is_empty(), has_figures);
    }
}

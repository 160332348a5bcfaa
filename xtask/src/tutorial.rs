//! `cargo xtask tutorial`: follows `docs/tutorial.md` in an empty folder.
//!
//! A `sh` block is run. A block marked `file=PATH` is written there, or applied if it is a `diff`.
//! The lines of a `text` block must begin lines of the last command's output.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::{cargo, edits, say};

const PAGE: &str = "docs/tutorial.md";

/// The folder of the report that the tutorial ends with, and the solver whose curve it must show.
const GOAL: (&str, &str) = ("conjugate/results", "conjugate[");

#[derive(Debug, PartialEq)]
struct Block<'a> {
    line: usize,
    language: &'a str,
    file: Option<&'a str>,
    text: String,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let (mut lines, mut blocks) = (page.lines().zip(1..), Vec::new());
    while let Some((opening, line)) = lines.next() {
        let Some(marks) = opening.strip_prefix("```") else { continue };
        let body = lines.by_ref().take_while(|(line, _)| *line != "```");
        let text = body.flat_map(|(line, _)| [line, "\n"]).collect();
        let (language, file) =
            marks.split_once(" file=").map_or((marks, None), |(a, b)| (a, Some(b)));
        blocks.push(Block { line, language, file, text });
    }
    blocks
}

fn patched(text: &str, diff: &str) -> Result<String> {
    let side = |other: char| -> String {
        let lines = diff.lines().filter(|line| !line.starts_with(other));
        lines.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect()
    };
    let (old, new) = (side('+'), side('-'));
    ensure!(text.matches(&old).count() == 1, "the file does not hold these lines once:\n{old}");
    Ok(text.replacen(&old, &new, 1))
}

/// A reader's terminal.
struct Terminal {
    root: PathBuf,
    home: PathBuf,
    folder: PathBuf,
    output: String,
}

impl Terminal {
    fn follow(&mut self, block: &Block<'_>) -> Result<()> {
        match (block.language, block.file.map(|file| self.folder.join(file))) {
            ("sh", None) => self.run(&block.text),
            ("diff", Some(file)) => {
                edits::write(&file, &patched(&edits::read(&file)?, &block.text)?)
            }
            (_, Some(file)) => edits::write(&file, &block.text),
            ("text", None) => block.text.lines().try_for_each(|wanted| {
                let is_there = self.output.lines().any(|line| line.starts_with(wanted));
                is_there.then_some(()).with_context(|| format!("the output has no line `{wanted}`"))
            }),
            (language, None) => bail!("a `{language}` block needs `file=PATH`"),
        }
    }

    fn run(&mut self, commands: &str) -> Result<()> {
        say(&commands.lines().map(|line| format!("$ {line}")).collect::<Vec<_>>().join("\n"));
        let (clone, clock) = (self.home.join("logitlab"), Instant::now());
        let (was_cloned, mut shell) = (clone.exists(), cargo::command("sh"));
        shell
            .args(["-euc", &format!("{commands}\nprintf '\\n%s' \"$PWD\"")])
            .current_dir(&self.folder);
        shell.env("LOGITLAB_SOURCE", &self.root).env_remove("CARGO_TARGET_DIR");
        let printed = cargo::output(&mut shell)?;
        let (output, folder) = printed.rsplit_once('\n').context("the shell ended early")?;
        (self.output, self.folder) = (output.into(), folder.into());
        if !was_cloned && clone.exists() {
            warm(&self.root, &clone)?;
        }
        say(&format!("{output}({:.0} s)\n", clock.elapsed().as_secs_f64()));
        Ok(())
    }
}

/// Gives the clone the checkout's files as they are now, with their times, and its release build.
/// Cargo then finds that build fresh, where a reader would wait for it once.
fn warm(root: &Path, clone: &Path) -> Result<()> {
    let mut git = cargo::command("git");
    git.args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).current_dir(root);
    for name in cargo::output(&mut git)?.split_terminator('\0') {
        match root.join(name) {
            file if file.is_file() => edits::copy_with_time(&file, &clone.join(name))?,
            _ => _ = fs::remove_file(clone.join(name)),
        }
    }
    let target = cargo::target()?;
    for file in edits::files_under(&target.join("release"))? {
        edits::copy_with_time(&file, &clone.join("target").join(file.strip_prefix(&target)?))?;
    }
    Ok(())
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let [] = arguments else { return Err(crate::misuse("tutorial")) };
    let (root, home) = (cargo::root()?, cargo::target()?.join("tutorial"));
    cargo::succeed(&mut cargo::release("build", "logitlab-cli")?)?;
    if home.exists() {
        fs::remove_dir_all(&home)?;
    }
    fs::create_dir(&home)?;
    let page = edits::read(&root.join(PAGE))?;
    let mut terminal = Terminal { root, folder: home.clone(), home, output: String::new() };
    for block in blocks(&page) {
        terminal.follow(&block).with_context(|| format!("{PAGE}, line {}", block.line))?;
    }
    let report = terminal.home.join(GOAL.0);
    let shows_curve = |figure: &PathBuf| edits::read(figure).is_ok_and(|svg| svg.contains(GOAL.1));
    let figures = edits::files_under(&report.join("figures"))?;
    ensure!(figures.iter().any(shows_curve), "no figure shows a curve of the new solver");
    say(&format!("The tutorial works, and ends in {}", report.display()));
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_followed_until_it_departs_from_the_truth() {
        let page = "Text.\n```sh\nmkdir inner\ncd inner\n```\n```yaml file=a\none\ntwo\n```\n\
                    ```diff file=a\n one\n-two\n+three\n```\n```sh\ncat a\n```\n```text\nthree\n```\n\
                    ```text\ntwo\n```\n```diff file=a\n-two\n```\n```sh\nfalse\ntrue\n```\n```rust\n```";
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().to_path_buf();
        let mut terminal =
            Terminal { root: home.clone(), folder: home.clone(), home, output: String::new() };
        let results: Vec<_> =
            blocks(page).iter().map(|block| terminal.follow(block).is_ok()).collect();
        assert_eq!(results, [true, true, true, true, true, false, false, false, false]);
        assert_eq!(edits::read(&folder.path().join("inner/a")).unwrap(), "one\nthree\n");
    }
}

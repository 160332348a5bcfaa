//! The entries under `solvers:`. Their parameters are checked later, against each solver.

use std::path::Path;

use logitlab_results::{Setting, Settings};

use super::ProblemSpec;
use super::node::{Node, Parsed, Place, combinations, unknown};
use crate::command::Program;
use crate::worker::Library;

/// How a solver joins the race.
#[derive(Debug, Clone)]
pub enum Origin {
    Library(Library),
    Command { program: Program, is_seeded: bool },
}

/// The values that tuning may give a parameter.
#[derive(Debug, Clone)]
pub enum Axis {
    Values(Vec<Setting>),
    /// Evenly in logarithm if both ends are above 0.
    Range {
        from: f64,
        to: f64,
    },
}

/// One solver with one value for each parameter that the config sets.
#[derive(Debug, Clone)]
pub struct SolverSpec {
    pub origin: Origin,
    pub name: Option<String>,
    pub settings: Vec<(String, Setting, Place)>,
    pub tuned: Vec<(String, Axis, Place)>,
    /// The problems that it runs on, or none for all.
    pub problems: Vec<String>,
    pub place: Place,
}

impl SolverSpec {
    /// The keys that are not a solver's parameters.
    pub const KEYS: [&str; 5] = ["name", "plugin", "command", "tune", "problems"];

    pub fn settings(&self) -> Settings {
        self.settings.iter().map(|(name, value, _)| (name.clone(), value.clone())).collect()
    }
}

/// The solvers of one entry.
pub fn parse(entry: &Node<'_>, folder: &Path, known: &[ProblemSpec]) -> Parsed<Vec<SolverSpec>> {
    let entries = match entry.value.is_string() {
        true => vec![Node { key: "name", ..entry.clone() }],
        false => entry.entries().map_err(|_| entry.must_be("a name, or keys with values"))?,
    };
    let is_command = entries.iter().any(|node| node.key == "command");
    let (mut name, mut plugin, mut is_seeded) = (None, None, false);
    let (mut axes, mut tuned, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    let mut program = Program {
        words: Vec::new(),
        folder: folder.into(),
        startup_seconds: 120.0,
        first_tolerance: 1e-2,
    };
    for node in &entries {
        match node.key {
            "name" => name = Some(node.text()?),
            "plugin" if is_command => {
                return Err(node.place.fault("give `plugin` or `command`, not both"));
            }
            "plugin" => plugin = Some(folder.join(node.text()?)),
            "command" => program.words = words(node)?,
            "seeded" if is_command => is_seeded = node.flag()?,
            "startup_seconds" if is_command => program.startup_seconds = node.positive()?,
            "first_tolerance" if is_command => program.first_tolerance = node.positive()?,
            "tune" => tuned = node.entries()?.iter().map(axis).collect::<Parsed<_>>()?,
            "problems" => {
                problems =
                    node.items()?.iter().map(|item| problem(item, known)).collect::<Parsed<_>>()?;
            }
            key => {
                let setting = |item: Node<'_>| Ok((key.to_owned(), item.setting()?, item.place));
                axes.push(node.items()?.into_iter().map(setting).collect::<Parsed<Vec<_>>>()?);
            }
        }
    }
    if let Some((name, _, place)) =
        tuned.iter().find(|(name, ..)| axes.iter().any(|axis| axis[0].0 == *name))
    {
        return Err(place.fault(format!("`{name}` is both set and tuned")));
    }
    let origin = match (plugin, &name) {
        (Some(path), _) => Origin::Library(Library::Loaded(path, name.clone())),
        (None, Some(_)) if is_command => Origin::Command { program, is_seeded },
        (None, Some(name)) => Origin::Library(Library::Linked(name.clone())),
        (None, None) => return Err(nameless(entry, &entries, is_command)),
    };
    let spec = |settings| SolverSpec {
        origin: origin.clone(),
        name: name.clone(),
        settings,
        tuned: tuned.clone(),
        problems: problems.clone(),
        place: entry.place.clone(),
    };
    Ok(combinations(&axes, &entry.place)?.into_iter().map(spec).collect())
}

fn nameless(entry: &Node<'_>, entries: &[Node<'_>], is_command: bool) -> super::Fault {
    let wanted = if is_command { "a `name`" } else { "a `name`, a `plugin` or a `command`" };
    let strangers =
        entries.iter().map(|node| node.key).filter(|key| !SolverSpec::KEYS.contains(key));
    let found: Vec<_> = strangers.map(|key| format!("`{key}`")).collect();
    let found =
        if found.is_empty() { String::new() } else { format!(", and has {}", found.join(", ")) };
    entry.place.fault(format!("this solver needs {wanted}{found}"))
}

/// A list of words, or one string that is cut at its spaces.
fn words(node: &Node<'_>) -> Parsed<Vec<String>> {
    match node.value.as_str() {
        Some(line) if line.contains(['"', '\'']) || line.trim().is_empty() => {
            Err(node.must_be("plain words, or a list such as [python3, \"my solver.py\"]"))
        }
        Some(line) => Ok(line.split_whitespace().map(Into::into).collect()),
        None => node.items()?.iter().map(Node::text).collect(),
    }
}

fn problem(item: &Node<'_>, known: &[ProblemSpec]) -> Parsed<String> {
    let name = item.text()?;
    match known.iter().any(|problem| problem.answers_to(&name)) {
        true => Ok(name),
        false => Err(item.place.fault(unknown(
            "problem",
            &name,
            known.iter().map(|at| at.family.as_str()),
        ))),
    }
}

fn axis(node: &Node<'_>) -> Parsed<(String, Axis, Place)> {
    let axis = if node.value.is_mapping() {
        let mut ends = [None; 2];
        for entry in node.entries()? {
            let at = ["from", "to"].iter().position(|&key| key == entry.key);
            let at = at.ok_or_else(|| entry.unknown_key(["from", "to"]))?;
            ends[at] = Some(entry.number("a number", |_| true)?);
        }
        match ends {
            [Some(from), Some(to)] if from < to => Axis::Range { from, to },
            _ => return Err(node.place.fault("a range needs `from` and a larger `to`")),
        }
    } else {
        Axis::Values(node.items()?.iter().map(Node::setting).collect::<Parsed<_>>()?)
    };
    Ok((node.key.into(), axis, node.place.clone()))
}

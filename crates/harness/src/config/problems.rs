//! The entries under `problems:`.

use std::path::Path;

use logitlab_data::{DataOptions, Generator, Source};
use logitlab_results::{Budget, Settings};

use super::node::{Node, Parsed, Place, combinations, fill, label};

/// The keys that are not those of [`DataOptions`].
const OWN_KEYS: [&str; 9] =
    ["name", "data", "test", "standardize", "no_intercept", "l2", "l1", "C", "budget"];

/// All that decides a problem's arrays, which the points of a penalty grid share.
#[derive(Debug, Clone, PartialEq)]
pub struct DataSpec {
    pub source: Source,
    pub test: Option<Source>,
    pub options: DataOptions,
    pub standardize: bool,
}

/// The two ways to give the L2 penalty.
#[derive(Debug, Clone, Copy)]
pub enum L2 {
    Strength(f64),
    /// `C = 1/(l2·Σ sᵢ)`.
    Inverse(f64),
}

#[derive(Debug, Clone)]
pub struct ProblemSpec {
    pub name: String,
    pub family: String,
    pub grid: Settings,
    pub data: DataSpec,
    /// The training and the test data as the config words them.
    pub sources: [String; 2],
    pub l2: L2,
    pub l1: f64,
    pub budget: Budget,
    pub place: Place,
}

impl ProblemSpec {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.family == name
    }
}

/// One value of one key.
#[derive(Clone)]
struct Choice<'v> {
    node: Node<'v>,
    /// Whether the key is one of the generator under `data:`.
    of_generator: bool,
    is_swept: bool,
}

/// The problems of one entry.
pub fn parse(entry: &Node<'_>, folder: &Path, budget: Budget) -> Parsed<Vec<ProblemSpec>> {
    let defaults = serde_json::to_value(DataOptions::default()).unwrap_or_default();
    let option_keys = defaults.as_object().into_iter().flat_map(|options| options.keys());
    let keys: Vec<&str> = option_keys.map(String::as_str).chain(OWN_KEYS).collect();
    let mut axes = Vec::new();
    for node in entry.entries()? {
        if !keys.contains(&node.key) && node.key != "no-intercept" {
            return Err(node.unknown_key(keys));
        }
        let of_generator = node.key == "data" && node.value.is_mapping();
        for node in if of_generator { node.entries()? } else { vec![node] } {
            let takes_list = node.key == "name" || defaults[node.key].is_array();
            let values = if takes_list { vec![node] } else { node.items()? };
            let is_swept = values.len() > 1;
            axes.push(
                values.into_iter().map(|node| Choice { node, of_generator, is_swept }).collect(),
            );
        }
    }
    let points = combinations(&axes, &entry.place)?;
    points.iter().map(|choices| problem(choices, &entry.place, folder, budget)).collect()
}

fn problem(
    choices: &[Choice<'_>],
    place: &Place,
    folder: &Path,
    mut budget: Budget,
) -> Parsed<ProblemSpec> {
    let (mut name, mut data, mut test, mut l2, mut l1) = (None, None, None, None, 0.0);
    let (mut standardize, mut no_intercept) = (false, false);
    let (mut options, mut generator, mut grid) = (Vec::new(), Vec::new(), Vec::new());
    for Choice { node, of_generator, is_swept } in choices {
        let strength = || node.number("a number of at least 0", |number| number >= 0.0);
        match node.key {
            _ if *of_generator => generator.push(node.clone()),
            "name" => name = Some(node.text()?),
            "data" => data = Some(node),
            "test" => test = Some(node),
            "standardize" => standardize = node.flag()?,
            "no_intercept" | "no-intercept" => no_intercept = node.flag()?,
            "l2" | "C" if l2.is_some() => {
                return Err(node.place.fault("give `l2` or `C`, not both"));
            }
            "l2" => l2 = Some(L2::Strength(strength()?)),
            "C" => l2 = Some(L2::Inverse(node.positive()?)),
            "l1" => l1 = strength()?,
            "budget" => budget = super::budget(node, budget)?,
            _ => options.push(node.clone()),
        }
        if *is_swept {
            grid.push((node.key.to_owned(), node.setting()?));
        }
    }
    let mut options: DataOptions = fill(&options)?;
    options.intercept &= !no_intercept;
    let (source, wording) = match data {
        Some(node) => source(node, &[], folder)?,
        None if generator.is_empty() => return Err(place.fault("this problem has no `data`")),
        None => generated(&generator, place)?,
    };
    let (test, test_wording) =
        test.map(|node| self::source(node, &generator, folder)).transpose()?.unzip();
    let family = name.unwrap_or_else(|| match source {
        Source::Generated(_) => "generated".into(),
        _ => wording
            .rsplit('/')
            .next()
            .and_then(|file| file.split('.').next())
            .unwrap_or_default()
            .into(),
    });
    Ok(ProblemSpec {
        name: label(&family, grid.iter().cloned()),
        family,
        grid: grid.into_iter().collect(),
        data: DataSpec { source, test, options, standardize },
        sources: [wording, test_wording.unwrap_or_default()],
        l2: l2.unwrap_or(L2::Strength(0.0)),
        l1,
        budget,
        place: place.clone(),
    })
}

/// A file, a name in the catalogue, or a generator that starts from the keys in `inherited`.
fn source<'v>(node: &Node<'v>, inherited: &[Node<'v>], folder: &Path) -> Parsed<(Source, String)> {
    if node.value.is_mapping() {
        return generated(&[inherited, &node.entries()?].concat(), &node.place);
    }
    let text = node.text()?;
    match Source::resolve(&text, folder).map_err(|error| node.place.fault(error))? {
        Source::Stdin => Err(node.must_be("a file or a name in the catalogue")),
        source => Ok((source, text)),
    }
}

fn generated(entries: &[Node<'_>], place: &Place) -> Parsed<(Source, String)> {
    let generator: Generator = fill(entries)?;
    generator.check().map_err(|cause| place.fault(cause))?;
    let wording = generator.to_string();
    Ok((Source::Generated(generator), wording))
}

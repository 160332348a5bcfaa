//! YAML values that know where they came from, so that every fault can name its line.

use std::fmt;

use logitlab_core::nearest;
use logitlab_results::Setting;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, Visitor};
use serde_yaml::{Mapping, Value};

/// The most combinations that one entry's lists may give.
const LARGEST_GRID: usize = 10_000;

#[derive(Debug, Clone)]
enum Segment {
    Key(String),
    Item(usize),
}

/// The way from the top of a document to one value.
#[derive(Debug, Clone, Default)]
pub struct Place(Vec<Segment>);

/// What is wrong with a config, and where.
#[derive(Debug)]
pub struct Fault {
    pub place: Place,
    pub message: String,
}

pub type Parsed<T> = Result<T, Fault>;

impl Place {
    pub fn fault(&self, message: impl fmt::Display) -> Fault {
        Fault { place: self.clone(), message: message.to_string() }
    }

    fn then(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }

    /// The parser gives positions only to errors, so this reads `text` again and fails here.
    pub fn line(&self, text: &str) -> Option<usize> {
        let error = Seeker(&self.0).deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
        Some(error.location()?.line())
    }
}

struct Seeker<'a>(&'a [Segment]);

impl<'de> DeserializeSeed<'de> for Seeker<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seeker<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or a mapping")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let [Segment::Item(index), rest @ ..] = self.0 {
            (0..*index).try_for_each(|_| items.next_element::<IgnoredAny>().map(drop))?;
            items.next_element_seed(Seeker(rest))?;
        }
        Err(de::Error::custom("here"))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        if let [Segment::Key(wanted), rest @ ..] = self.0 {
            while let Some(is_wanted) = entries.next_key_seed(KeySeeker(wanted, rest.is_empty()))? {
                match is_wanted {
                    true => entries.next_value_seed(Seeker(rest))?,
                    false => drop(entries.next_value::<IgnoredAny>()?),
                }
            }
        }
        Err(de::Error::custom("here"))
    }
}

/// Tells whether a key is the wanted one, or fails on that if the way ends there.
struct KeySeeker<'a>(&'a str, bool);

impl<'de> DeserializeSeed<'de> for KeySeeker<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for KeySeeker<'_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<bool, E> {
        if key == self.0 && self.1 { Err(E::custom("here")) } else { Ok(key == self.0) }
    }
}

/// The complaint about a name that is not among `names`.
pub fn unknown<'a>(what: &str, name: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let hint = nearest(name, names).map(|nearest| format!("; the nearest is `{nearest}`"));
    format!("unknown {what} `{name}`{}", hint.unwrap_or_default())
}

/// A value with its place, and the key that it or its list stands under.
#[derive(Debug, Clone)]
pub struct Node<'v> {
    pub key: &'v str,
    pub value: &'v Value,
    pub place: Place,
}

impl<'v> Node<'v> {
    pub fn root(value: &'v Value) -> Self {
        Self { key: "a config", value, place: Place::default() }
    }

    pub fn must_be(&self, expected: &str) -> Fault {
        let found = match self.value {
            Value::Null => "empty".into(),
            Value::Sequence(_) => "a list".into(),
            _ => self.setting_or_none().map_or("a mapping".into(), |value| format!("`{value}`")),
        };
        let quote = if self.place.0.is_empty() { "" } else { "`" };
        self.place.fault(format!("{quote}{}{quote} must be {expected}, not {found}", self.key))
    }

    pub fn unknown_key<'a>(&self, keys: impl IntoIterator<Item = &'a str>) -> Fault {
        self.place.fault(unknown("key", self.key, keys))
    }

    pub fn entries(&self) -> Parsed<Vec<Self>> {
        let mapping = self.value.as_mapping().ok_or_else(|| self.must_be("keys with values"))?;
        let entry = |(key, value): (&'v Value, &'v Value)| {
            let key = key.as_str().ok_or_else(|| self.place.fault("every key must be a name"))?;
            Ok(Self { key, value, place: self.place.then(Segment::Key(key.into())) })
        };
        mapping.iter().map(entry).collect()
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(&self) -> Parsed<Vec<Self>> {
        let item =
            |(at, value)| Self { key: self.key, value, place: self.place.then(Segment::Item(at)) };
        match self.value.as_sequence() {
            Some(items) if items.is_empty() => {
                Err(self.place.fault(format!("`{}` is empty", self.key)))
            }
            Some(items) => Ok(items.iter().enumerate().map(item).collect()),
            None => Ok(vec![self.clone()]),
        }
    }

    fn setting_or_none(&self) -> Option<Setting> {
        match self.value {
            Value::Bool(flag) => Some(Setting::Flag(*flag)),
            Value::String(text) => Some(Setting::Text(text.clone())),
            Value::Number(number) => {
                number.as_i64().map(Setting::Integer).or(number.as_f64().map(Setting::Real))
            }
            _ => None,
        }
    }

    pub fn setting(&self) -> Parsed<Setting> {
        let is_finite = |setting: &Setting| setting.as_number().is_none_or(f64::is_finite);
        let setting = self.setting_or_none().filter(is_finite);
        setting.ok_or_else(|| self.must_be("a finite number, a word, true or false"))
    }

    pub fn text(&self) -> Parsed<String> {
        let text = self.setting_or_none().map(|setting| setting.to_string());
        text.filter(|text| !text.is_empty()).ok_or_else(|| self.must_be("some text"))
    }

    pub fn flag(&self) -> Parsed<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn number(&self, expected: &str, holds: impl Fn(f64) -> bool) -> Parsed<f64> {
        let number = self.value.as_f64().filter(|&number| number.is_finite() && holds(number));
        number.ok_or_else(|| self.must_be(expected))
    }

    pub fn positive(&self) -> Parsed<f64> {
        self.number("a number above 0", |number| number > 0.0)
    }

    pub fn count(&self, most: u64) -> Parsed<u64> {
        let holds = |number: f64| number.fract() == 0.0 && (1.0..=most as f64).contains(&number);
        Ok(self.number(&format!("a whole number from 1 to {most}"), holds)? as u64)
    }
}

/// Fills a type whose fields all have defaults, and puts any fault at the entry that causes it.
pub fn fill<T: DeserializeOwned>(entries: &[Node<'_>]) -> Parsed<T> {
    let mut mapping = Mapping::new();
    let mut filled = serde_yaml::from_value(mapping.clone().into());
    for entry in entries {
        mapping.insert(entry.key.into(), entry.value.clone());
        filled = serde_yaml::from_value(mapping.clone().into());
        if let Err(error) = &filled {
            // Serde quotes an unknown name, and then the names that it expected.
            let message = error.to_string();
            let mut quoted = message.split('`').skip(1).step_by(2);
            return Err(match quoted.next() {
                Some(_) if message.starts_with("unknown field") => entry.unknown_key(quoted),
                Some(name) if message.starts_with("unknown variant") => {
                    entry.place.fault(unknown(&format!("`{}` value", entry.key), name, quoted))
                }
                _ => entry.place.fault(format!("`{}`: {message}", entry.key)),
            });
        }
    }
    filled.map_err(|error| Place::default().fault(error))
}

/// Every way to take one value from each axis. The last axis varies fastest.
pub fn combinations<T: Clone>(axes: &[Vec<T>], place: &Place) -> Parsed<Vec<Vec<T>>> {
    if axes.iter().map(Vec::len).fold(1, usize::saturating_mul) > LARGEST_GRID {
        return Err(place.fault(format!("these lists give more than {LARGEST_GRID} combinations")));
    }
    Ok(axes.iter().fold(vec![Vec::new()], |heads, axis| {
        let extend = |head: &Vec<T>, value: &T| head.iter().chain([value]).cloned().collect();
        heads.iter().flat_map(|head| axis.iter().map(move |value| extend(head, value))).collect()
    }))
}

/// `name[key=value, …]`, or `name` alone.
pub fn label(
    name: &str,
    settings: impl IntoIterator<Item = (impl fmt::Display, impl fmt::Display)>,
) -> String {
    let parts: Vec<_> = settings.into_iter().map(|(key, value)| format!("{key}={value}")).collect();
    if parts.is_empty() { name.into() } else { format!("{name}[{}]", parts.join(", ")) }
}

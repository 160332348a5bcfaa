//! A solver's parameters: declared with a type, a range and a default, and checked in one place.

use std::fmt;

/// The value of a parameter.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Real(f64),
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Real(real) if *real != 0.0 && !(1e-4..1e9).contains(&real.abs()) => {
                write!(formatter, "{real:e}")
            }
            Self::Real(real) => real.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// The values that a parameter may take.
#[derive(Debug, Clone, PartialEq)]
pub enum Domain {
    /// True or false.
    Flag,
    /// A whole number.
    Integer {
        /// The least allowed.
        least: i64,
    },
    /// A finite number.
    Real {
        /// The lower end.
        low: f64,
        /// The upper end, which is not allowed itself. It may be infinite.
        high: f64,
        /// Whether the lower end is allowed.
        includes_low: bool,
    },
    /// One of some names.
    Choice(Vec<String>),
}

impl Domain {
    /// `value` in this domain's type, if it belongs.
    fn admit(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Flag, Value::Flag(_)) => Some(value.clone()),
            (Self::Integer { least }, Value::Integer(integer)) => {
                (integer >= least).then(|| value.clone())
            }
            (Self::Real { .. }, Value::Integer(integer)) => {
                self.admit(&Value::Real(*integer as f64))
            }
            (Self::Real { low, high, includes_low }, Value::Real(real)) => {
                let inside = (real > low || *includes_low && real == low) && real < high;
                inside.then(|| value.clone())
            }
            (Self::Choice(names), Value::Text(name)) => names.contains(name).then(|| value.clone()),
            _ => None,
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => write!(formatter, "true or false"),
            Self::Integer { least } => write!(formatter, "a whole number of at least {least}"),
            Self::Real { low, high, includes_low } => {
                let relation = if *includes_low { "of at least" } else { "above" };
                write!(formatter, "a number {relation} {low}")?;
                if high.is_finite() { write!(formatter, " and below {high}") } else { Ok(()) }
            }
            Self::Choice(names) => write!(formatter, "one of {}", names.join(", ")),
        }
    }
}

/// The declaration of one parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct Parameter {
    /// Its key in a config.
    pub name: String,
    /// One line on what it does.
    pub help: String,
    /// What it may be.
    pub domain: Domain,
    /// Its default, or `None` where the solver derives one from the problem.
    pub default: Option<Value>,
}

impl Parameter {
    fn new(name: &str, help: &str, domain: Domain, default: Option<Value>) -> Self {
        Self { name: name.into(), help: help.into(), domain, default }
    }

    /// True or false.
    pub fn flag(name: &str, default: bool, help: &str) -> Self {
        Self::new(name, help, Domain::Flag, Some(Value::Flag(default)))
    }

    /// A whole number of at least 1.
    pub fn count(name: &str, default: u32, help: &str) -> Self {
        Self::new(name, help, Domain::Integer { least: 1 }, Some(Value::Integer(default.into())))
    }

    /// A finite number above 0. Pass `None` if the solver derives the default.
    pub fn positive(name: &str, default: impl Into<Option<f64>>, help: &str) -> Self {
        let domain = Domain::Real { low: 0.0, high: f64::INFINITY, includes_low: false };
        Self::new(name, help, domain, default.into().map(Value::Real))
    }

    /// A number above 0 and below 1.
    pub fn fraction(name: &str, default: f64, help: &str) -> Self {
        let domain = Domain::Real { low: 0.0, high: 1.0, includes_low: false };
        Self::new(name, help, domain, Some(Value::Real(default)))
    }

    /// One of `names`, of which the first is the default.
    pub fn choice(name: &str, names: &[&str], help: &str) -> Self {
        let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
        let default = names.first().cloned().map(Value::Text);
        Self::new(name, help, Domain::Choice(names), default)
    }
}

/// A setting that a solver's declarations do not allow.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ParameterError {
    #[error("unknown parameter `{name}`; {}", match nearest {
        Some(nearest) => format!("the nearest is `{nearest}`"),
        None => "this solver has none".into(),
    })]
    Unknown { name: String, nearest: Option<String> },
    #[error("`{name}` must be {expected}, not `{value}`{}", match nearest {
        Some(nearest) => format!("; the nearest is `{nearest}`"),
        None => String::new(),
    })]
    Invalid { name: String, value: Value, expected: Domain, nearest: Option<String> },
}

/// The name among `names` that `wrong` most resembles.
pub fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &name.to_lowercase());
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Checked values for all of a solver's parameters.
///
/// The getters panic on a name or a type that was not declared, which is a bug in the solver.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Parameters(Vec<(String, Option<Value>)>);

impl Parameters {
    /// Checks `settings` against `declared`, and fills in the defaults.
    pub fn check(
        declared: &[Parameter],
        settings: &[(String, Value)],
    ) -> Result<Self, ParameterError> {
        let mut checked = Self::defaults(declared);
        for (name, value) in settings {
            let Some(at) = declared.iter().position(|parameter| &parameter.name == name) else {
                let nearest =
                    nearest(name, declared.iter().map(|parameter| parameter.name.as_str()));
                return Err(ParameterError::Unknown {
                    name: name.clone(),
                    nearest: nearest.map(Into::into),
                });
            };
            let domain = &declared[at].domain;
            checked.0[at].1 = Some(domain.admit(value).ok_or_else(|| {
                let nearest = match domain {
                    Domain::Choice(names) => {
                        nearest(&value.to_string(), names.iter().map(String::as_str))
                    }
                    _ => None,
                };
                let (name, value, expected) = (name.clone(), value.clone(), domain.clone());
                ParameterError::Invalid { name, value, expected, nearest: nearest.map(Into::into) }
            })?);
        }
        Ok(checked)
    }

    /// The defaults of `declared`.
    pub fn defaults(declared: &[Parameter]) -> Self {
        Self(
            declared
                .iter()
                .map(|parameter| (parameter.name.clone(), parameter.default.clone()))
                .collect(),
        )
    }

    /// Each parameter that has a value, in the order of declaration.
    pub fn values(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_ref()?)))
    }

    fn get(&self, name: &str) -> Option<&Value> {
        match self.0.iter().find(|entry| entry.0 == name) {
            Some(entry) => entry.1.as_ref(),
            None => panic!("the solver did not declare the parameter `{name}`"),
        }
    }

    /// A number, or `None` if it is left to the solver.
    pub fn optional_real(&self, name: &str) -> Option<f64> {
        self.get(name).map(|_| self.real(name))
    }

    /// A number.
    pub fn real(&self, name: &str) -> f64 {
        match self.get(name) {
            Some(Value::Real(real)) => *real,
            other => panic!("`{name}` is {other:?}, not a number"),
        }
    }

    /// A whole number of at least 0.
    pub fn count(&self, name: &str) -> usize {
        match self.get(name) {
            Some(Value::Integer(integer @ 0..)) => *integer as usize,
            other => panic!("`{name}` is {other:?}, not a count"),
        }
    }

    /// True or false.
    pub fn flag(&self, name: &str) -> bool {
        match self.get(name) {
            Some(Value::Flag(flag)) => *flag,
            other => panic!("`{name}` is {other:?}, not a flag"),
        }
    }

    /// The chosen name.
    pub fn choice(&self, name: &str) -> &str {
        match self.get(name) {
            Some(Value::Text(text)) => text,
            other => panic!("`{name}` is {other:?}, not a choice"),
        }
    }
}

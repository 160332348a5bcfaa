//! Methods, parameters and values, to and from their C form.

use std::ffi::{CString, c_char};
use std::ptr::null;

use logitlab_core::{Domain, Guarantee, Parameter, SolverInfo, Value};

use crate::abi;
use crate::boundary::{c_text, optional, read_text};

/// Owns what the C forms point to.
#[derive(Default)]
pub(crate) struct Writer {
    texts: Vec<CString>,
    choices: Vec<Vec<*const c_char>>,
    parameters: Vec<Vec<abi::Parameter>>,
}

impl Writer {
    fn text(&mut self, text: &str) -> *const c_char {
        self.texts.push_mut(c_text(text)).as_ptr()
    }

    pub(crate) fn value(&mut self, value: Option<&Value>) -> abi::Value {
        let none = abi::Value { kind: abi::KIND_NONE, integer: 0, real: 0.0, text: null() };
        match value {
            None => none,
            Some(&Value::Flag(flag)) => {
                abi::Value { kind: abi::KIND_FLAG, integer: flag.into(), ..none }
            }
            Some(&Value::Integer(integer)) => {
                abi::Value { kind: abi::KIND_INTEGER, integer, ..none }
            }
            Some(&Value::Real(real)) => abi::Value { kind: abi::KIND_REAL, real, ..none },
            Some(Value::Text(text)) => {
                abi::Value { kind: abi::KIND_CHOICE, text: self.text(text), ..none }
            }
        }
    }

    fn parameter(&mut self, parameter: &Parameter) -> abi::Parameter {
        let flag = abi::Parameter {
            name: self.text(&parameter.name),
            help: self.text(&parameter.help),
            kind: abi::KIND_FLAG,
            default_value: self.value(parameter.default.as_ref()),
            least: 0,
            low: 0.0,
            high: 0.0,
            includes_low: false,
            choices: null(),
            n_choices: 0,
        };
        match parameter.domain {
            Domain::Flag => flag,
            Domain::Integer { least } => abi::Parameter { kind: abi::KIND_INTEGER, least, ..flag },
            Domain::Real { low, high, includes_low } => {
                abi::Parameter { kind: abi::KIND_REAL, low, high, includes_low, ..flag }
            }
            Domain::Choice(ref names) => {
                let choices = names.iter().map(|name| self.text(name)).collect();
                let choices = self.choices.push_mut(choices).as_ptr();
                abi::Parameter { kind: abi::KIND_CHOICE, choices, n_choices: names.len(), ..flag }
            }
        }
    }

    pub(crate) fn method(&mut self, info: &SolverInfo) -> abi::Method {
        let parameters = info.parameters.iter().map(|each| self.parameter(each)).collect();
        abi::Method {
            name: self.text(&info.name),
            summary: self.text(&info.summary),
            guarantee: match info.guarantee {
                Guarantee::Exact => abi::GUARANTEE_EXACT,
                Guarantee::Stochastic => abi::GUARANTEE_STOCHASTIC,
                Guarantee::NonMinimising => abi::GUARANTEE_NON_MINIMISING,
            },
            is_monotone: info.is_monotone,
            is_seeded: info.is_seeded,
            parameters: self.parameters.push_mut(parameters).as_ptr(),
            n_parameters: info.parameters.len(),
        }
    }
}

/// # Safety
/// The pointers in `value` are null or as the ABI describes.
pub(crate) unsafe fn read_value(value: &abi::Value) -> Result<Option<Value>, String> {
    Ok(Some(match value.kind {
        abi::KIND_NONE => return Ok(None),
        abi::KIND_FLAG => Value::Flag(value.integer != 0),
        abi::KIND_INTEGER => Value::Integer(value.integer),
        abi::KIND_REAL => Value::Real(value.real),
        // SAFETY: the caller's promise.
        abi::KIND_CHOICE => Value::Text(unsafe { read_text(value.text) }.ok_or("a null choice")?),
        kind => return Err(format!("a value of the unknown kind {kind}")),
    }))
}

/// The `length` items of the list `what`.
///
/// # Safety
/// `first` is null, or points to `length` values that last.
pub(crate) unsafe fn read_list<'a, T>(
    what: &str,
    first: *const T,
    length: usize,
) -> Result<&'a [T], String> {
    // SAFETY: the caller's promise.
    match unsafe { optional(first, length) } {
        None if length > 0 => Err(format!("`{what}` is null, but `n_{what}` is {length}")),
        list => Ok(list.unwrap_or_default()),
    }
}

/// # Safety
/// The pointers in `parameter` are null or as the ABI describes.
unsafe fn read_parameter(parameter: &abi::Parameter) -> Result<Parameter, String> {
    let &abi::Parameter { least, low, high, includes_low, .. } = parameter;
    // SAFETY: the caller's promise covers each read.
    unsafe {
        let name = read_text(parameter.name).ok_or("a parameter has no name")?;
        let within = |cause: String| format!("parameter `{name}`: {cause}");
        let domain = match parameter.kind {
            abi::KIND_FLAG => Domain::Flag,
            abi::KIND_INTEGER => Domain::Integer { least },
            abi::KIND_REAL => Domain::Real { low, high, includes_low },
            abi::KIND_CHOICE => {
                let names = read_list("choices", parameter.choices, parameter.n_choices);
                let names = names.map_err(within)?.iter().map(|&name| read_text(name));
                let names: Option<_> = names.collect();
                Domain::Choice(names.ok_or_else(|| within("a null choice".into()))?)
            }
            kind => return Err(within(format!("{kind} is no kind of parameter"))),
        };
        let default = read_value(&parameter.default_value).map_err(within)?;
        Ok(Parameter { name, help: read_text(parameter.help).unwrap_or_default(), domain, default })
    }
}

/// # Safety
/// The pointers in `method` are null or as the ABI describes.
pub(crate) unsafe fn read_method(method: &abi::Method) -> Result<SolverInfo, String> {
    // SAFETY: the caller's promise covers each read.
    unsafe {
        let name = read_text(method.name).filter(|name| !name.is_empty());
        let name = name.ok_or("a method has no name")?;
        let within = |cause: String| format!("method `{name}`: {cause}");
        let guarantee = match method.guarantee {
            abi::GUARANTEE_EXACT => Guarantee::Exact,
            abi::GUARANTEE_STOCHASTIC => Guarantee::Stochastic,
            abi::GUARANTEE_NON_MINIMISING => Guarantee::NonMinimising,
            other => return Err(within(format!("{other} is no guarantee"))),
        };
        let parameters = read_list("parameters", method.parameters, method.n_parameters)
            .and_then(|list| list.iter().map(|parameter| read_parameter(parameter)).collect())
            .map_err(within)?;
        Ok(SolverInfo {
            name,
            summary: read_text(method.summary).unwrap_or_default(),
            guarantee,
            is_monotone: method.is_monotone,
            is_seeded: method.is_seeded,
            parameters,
        })
    }
}

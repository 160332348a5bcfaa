//! The rule on parameters. The host refuses whatever lies outside a declared range, so a bad value
//! gets through only where the range is too wide. The suite therefore tries each range's ends.

use logitlab_core::{Domain, Parameter, Parameters, Problem, Value};

use crate::run::{Abort, Check, Trial};

/// The steps in which a setting must lower `F` at least once.
const N_STEPS: usize = 30;

/// How near to an end that is not itself allowed a value is tried, as a share of the default's
/// distance from it.
const NEARNESS: f64 = 1e-3;

/// Whether the names are distinct, and each default lies in its own range.
pub(crate) fn check_declarations(declared: &[Parameter]) -> Check {
    for (at, parameter) in declared.iter().enumerate() {
        let name = &parameter.name;
        if declared[..at].iter().any(|earlier| earlier.name == *name) {
            return Err(format!("`{name}` is declared twice"));
        }
        if let Some(default) = &parameter.default {
            Parameters::check(declared, &[(name.clone(), default.clone())])
                .map_err(|error| format!("a default is out of range: {error}"))?;
        }
    }
    Ok(())
}

/// The most extreme values that a parameter allows. A range with no lower end gives a negative
/// one. One with no upper end gives none there, since any step size can be made too long.
pub(crate) fn extremes(parameter: &Parameter) -> Vec<Value> {
    match parameter.domain {
        Domain::Flag => vec![Value::Flag(false), Value::Flag(true)],
        Domain::Choice(ref names) => names.iter().cloned().map(Value::Text).collect(),
        Domain::Integer { least } => vec![Value::Integer(least)],
        Domain::Real { low, high, includes_low } => {
            let inside = match parameter.default {
                Some(Value::Real(default)) if default != low => default,
                _ if high.is_finite() && low.is_finite() => low.midpoint(high),
                _ => low.max(0.0) + 1.0,
            };
            let near = |end: f64| end + NEARNESS * (inside - end);
            let lowest = match low {
                f64::NEG_INFINITY => inside.min(0.0) - 1.0,
                _ if includes_low => low,
                _ => near(low),
            };
            let highest = high.is_finite().then(|| near(high));
            std::iter::once(lowest).chain(highest).map(Value::Real).collect()
        }
    }
}

/// Whether a setting is declined, or else gives finite points, and lowers `F` if it should.
pub(crate) fn check_setting(trial: Trial<'_>, minimises: bool) -> Check {
    let problem = trial.instance;
    let at_start = problem.objective(&problem.start);
    match trial.iterates(N_STEPS, true) {
        Err(Abort::Declined(_)) => Ok(()),
        Err(Abort::Failed(how)) => Err(how),
        Ok(points) if minimises && points.iter().all(|at| problem.objective(at) >= at_start) => {
            Err(format!("none of {} steps lowered F", points.len()))
        }
        Ok(_) => Ok(()),
    }
}

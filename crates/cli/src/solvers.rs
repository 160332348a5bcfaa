//! `logitlab solvers`: the registry.

use std::io::Write;

use logitlab_core::Guarantee;

pub fn run() -> anyhow::Result<()> {
    let mut out = std::io::stdout().lock();
    for info in logitlab::solvers().map(|method| (method.info)()) {
        let promise = match info.guarantee {
            Guarantee::Exact => "converges to the optimum",
            Guarantee::Stochastic => "reaches a neighbourhood of the optimum",
            Guarantee::NonMinimising => "does not minimise the objective",
        };
        writeln!(out, "{} ({promise})\n  {}", info.name, info.summary)?;
        for parameter in &info.parameters {
            let default =
                parameter.default.as_ref().map_or("from the problem".into(), ToString::to_string);
            writeln!(out, "  - {}: {}; default {default}", parameter.name, parameter.domain)?;
            writeln!(out, "      {}", parameter.help)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

//! The rules, and what the suite found.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What the suite asks of a solver. `docs/plugins.md` gives the thresholds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Rule {
    Survival,
    Guarantee,
    Seed,
    Storage,
    Weights,
    Parameters,
    Monotone,
    Observation,
    Evidence,
    Work,
}

/// Each rule with its name and its demand, in the order of the enum.
const RULES: [(Rule, &str, &str); 10] = [
    (Rule::Survival, "survival", "it does not panic, crash or hang, and its points are finite"),
    (Rule::Guarantee, "guarantee", "it keeps its declared guarantee on each problem it accepts"),
    (Rule::Seed, "seed", "the same seed gives the same iterates"),
    (Rule::Storage, "storage", "dense and sparse data give one result"),
    (Rule::Weights, "weights", "weights and repeated rows give one result"),
    (Rule::Parameters, "parameters", "bad parameters are refused"),
    (Rule::Monotone, "monotone", "a method declared monotone never goes up"),
    (Rule::Observation, "observation", "asking for the point does not change later steps"),
    (Rule::Evidence, "evidence", "the gradients and bounds that it hands over are true"),
    (Rule::Work, "work", "it reports the passes that it makes"),
];

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        RULES.iter().map(|entry| entry.0)
    }

    /// Its name in a verdict.
    pub fn name(self) -> &'static str {
        RULES[self as usize].1
    }
}

/// One piece of news from the suite.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// The solver is about to be called on this problem.
    Trying(String),
    Accepted,
    Declined(String),
    Kept(Rule),
    Broken(Rule, String),
    Finished,
}

#[derive(Debug, Clone, PartialEq, Default)]
struct Tally {
    n_checks: usize,
    breaches: Vec<String>,
}

/// What the suite found of one solver. It prints as a line for each rule.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Verdict {
    solver: String,
    tallies: BTreeMap<Rule, Tally>,
    n_accepted: usize,
    /// How often each reason was given.
    refusals: BTreeMap<String, usize>,
    pub(crate) latest_problem: Option<String>,
    pub(crate) is_finished: bool,
}

impl Verdict {
    pub(crate) fn new(solver: impl Into<String>) -> Self {
        Self { solver: solver.into(), ..Self::default() }
    }

    pub(crate) fn note(&mut self, finding: Finding) {
        match finding {
            Finding::Trying(problem) => self.latest_problem = Some(problem),
            Finding::Accepted => self.n_accepted += 1,
            Finding::Declined(reason) => *self.refusals.entry(reason).or_default() += 1,
            Finding::Kept(rule) => self.tallies.entry(rule).or_default().n_checks += 1,
            Finding::Broken(rule, how) => {
                let tally = self.tallies.entry(rule).or_default();
                tally.n_checks += 1;
                tally.breaches.push(match &self.latest_problem {
                    Some(problem) => format!("{problem}: {how}"),
                    None => how,
                });
            }
            Finding::Finished => self.is_finished = true,
        }
    }

    /// The solver's name.
    pub fn solver(&self) -> &str {
        &self.solver
    }

    /// The rules that it broke. It conforms if there are none.
    pub fn broken(&self) -> Vec<Rule> {
        let broken = self.tallies.iter().filter(|(_, tally)| !tally.breaches.is_empty());
        broken.map(|(&rule, _)| rule).collect()
    }

    /// How many of the problems it took.
    pub fn n_accepted(&self) -> usize {
        self.n_accepted
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const BREACHES_SHOWN: usize = 3;
        let n_declined: usize = self.refusals.values().sum();
        let (solver, n_accepted) = (&self.solver, self.n_accepted);
        writeln!(out, "{solver}: accepted {n_accepted} problems, declined {n_declined}")?;
        for (reason, count) in &self.refusals {
            writeln!(out, "  declined {count}: {reason}")?;
        }
        for (rule, name, demand) in RULES {
            let Tally { n_checks, breaches } = self.tallies.get(&rule).cloned().unwrap_or_default();
            let status = match (breaches.len(), n_checks) {
                (1.., _) => "BROKEN",
                _ if !self.is_finished => "not run",
                (0, 0) => "n/a",
                (0, _) => "ok",
            };
            writeln!(out, "  {status:<8} {name:<12} {demand}")?;
            for breach in breaches.iter().take(BREACHES_SHOWN) {
                writeln!(out, "           - {}", breach.replace('\n', "\n             "))?;
            }
            if breaches.len() > BREACHES_SHOWN {
                let n_more = breaches.len() - BREACHES_SHOWN;
                writeln!(out, "           - and {n_more} more of {n_checks} checks")?;
            }
        }
        Ok(())
    }
}

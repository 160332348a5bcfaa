//! What the gate found.

use std::collections::BTreeSet;

use crate::baseline::Key;

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Answers,
    Work,
    Time,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Answers, Self::Work, Self::Time];

    pub fn name(self) -> &'static str {
        ["answers", "work", "time"][self as usize]
    }
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Failed,
    /// The machine was too noisy to tell.
    Inconclusive,
    /// Worse than the base, and the baseline says so too.
    Blessed,
    Improved,
    Passed,
}

/// One tier's verdict on one run, or on a problem.
#[derive(Debug, Clone)]
pub struct Finding {
    pub tier: Tier,
    pub key: Key,
    pub outcome: Outcome,
    /// The new cost over the old, by which findings of one kind are ordered.
    pub ratio: f64,
    pub text: String,
}

impl Finding {
    pub fn passed(tier: Tier, key: Key) -> Self {
        Self { tier, key, outcome: Outcome::Passed, ratio: 1.0, text: String::new() }
    }

    pub fn solver(&self) -> String {
        match self.key.seed {
            Some(seed @ 1..) => format!("{}, seed {seed}", self.key.solver),
            _ => self.key.solver.clone(),
        }
    }
}

/// All that the gate found.
#[derive(Debug, Default)]
pub struct Verdicts {
    pub(crate) base: Option<String>,
    /// The worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) new: BTreeSet<String>,
    pub(crate) removed: BTreeSet<String>,
    /// Named by the config, and not in the new build.
    pub(crate) absent: BTreeSet<String>,
}

impl Verdicts {
    pub(crate) fn against(base: Option<String>) -> Self {
        Self { base, ..Self::default() }
    }

    pub(crate) fn extend(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings);
        let size = |finding: &Finding| finding.ratio.ln().abs();
        self.findings.sort_by(|a, b| {
            (a.outcome, a.tier).cmp(&(b.outcome, b.tier)).then(size(b).total_cmp(&size(a)))
        });
    }

    pub(crate) fn list_changes(&mut self, before: BTreeSet<String>, after: BTreeSet<String>) {
        (self.new, self.removed) = (&after - &before, &before - &after);
    }

    pub(crate) fn count(&self, tier: Option<Tier>, outcome: Option<Outcome>) -> usize {
        let is_counted = |finding: &&Finding| {
            tier.is_none_or(|tier| tier == finding.tier)
                && outcome.is_none_or(|outcome| outcome == finding.outcome)
        };
        self.findings.iter().filter(is_counted).count()
    }

    /// The number of regressions.
    pub fn n_failed(&self) -> usize {
        self.count(None, Some(Outcome::Failed))
    }

    /// The text of `regression.md`.
    pub fn markdown(&self) -> String {
        crate::render::markdown(self)
    }
}

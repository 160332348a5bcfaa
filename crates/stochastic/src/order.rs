//! The order in which an epoch visits the events.

use logitlab_core::{Design, Parameter, Random, Setup};
use rand::RngExt;
use rand::seq::SliceRandom;

/// Visits ahead at which a row is asked for from memory.
const LOOKAHEAD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Rule {
    Shuffle,
    Cyclic,
    Replacement,
}

/// The events of the current epoch.
#[derive(Debug, Clone)]
pub struct Order {
    rule: Rule,
    events: Vec<u32>,
    random: Random,
}

impl Order {
    /// The declaration of the parameter that [`Self::new`] reads.
    pub fn parameter() -> Parameter {
        let help =
            "Rows reshuffled each epoch, in the order of the file, or drawn with replacement";
        Parameter::choice("order", &["shuffle", "cyclic", "replacement"], help)
    }

    /// The order that a solver's parameters and seed ask for.
    pub fn new(setup: &Setup<'_, '_>) -> Self {
        let rule = match setup.parameters.choice("order") {
            "shuffle" => Rule::Shuffle,
            "cyclic" => Rule::Cyclic,
            _ => Rule::Replacement,
        };
        Self {
            rule,
            events: (0..setup.problem.shape().n_events as u32).collect(),
            random: setup.random(),
        }
    }

    /// Draws the next epoch, which has as many visits as there are events.
    pub fn advance(&mut self) {
        let n_events = self.events.len() as u32;
        match self.rule {
            Rule::Shuffle => self.events.shuffle(&mut self.random),
            Rule::Cyclic => {}
            Rule::Replacement => self.events.fill_with(|| self.random.random_range(0..n_events)),
        }
    }

    /// The events of this epoch.
    #[inline(always)]
    pub fn events(&self) -> &[u32] {
        &self.events
    }

    /// The event at `position`. Asks for the row of one that is due soon.
    #[inline(always)]
    pub fn visit(&self, design: &Design<'_>, position: usize) -> usize {
        if let Some(&soon) = self.events.get(position + LOOKAHEAD) {
            design
                .features()
                .row(design.rows_of(soon as usize..soon as usize + 1).start)
                .prefetch();
        }
        self.events[position] as usize
    }
}

//! From records to their meaning: classes, levels and columns, learnt from training data or taken
//! from a schema.

mod classes;
mod encoder;
mod groups;
mod inputs;
mod spelling;

pub use classes::{classes, labels};
pub use encoder::{Encoder, Unknown};
pub use groups::Groups;
pub use inputs::inputs;
pub use spelling::{Lookup, folded, tidied, truth};

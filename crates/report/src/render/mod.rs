//! The formats of a report.

mod html;
mod latex;
mod lettering;
mod markdown;
mod pictures;
mod scale;
mod svg;
mod terminal;
mod tidy;

pub use html::html;
pub use latex::latex;
pub use markdown::markdown;
pub use pictures::pictures;
pub use svg::{Drawing, Format};
pub use terminal::terminal;
pub use tidy::{targets, traces};

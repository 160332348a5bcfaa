//! The formats of a report.

mod html;
mod latex;
mod markdown;
mod scale;
mod svg;
mod terminal;
mod tidy;

pub use html::html;
pub use latex::latex;
pub use markdown::markdown;
pub use svg::pictures;
pub use terminal::terminal;
pub use tidy::{targets, traces};

//! Tables as spreadsheets, R and pandas save them.
//!
//! The first lines settle the delimiter, the header, the decimal mark and each column's role.
//! Then every block is parsed under that one [`Table`], and a row that disagrees is refused.

mod cells;
mod dialect;
mod fields;
mod header;
mod parse;
mod table;

pub use fields::last_record_end;
pub use table::{Feature, Table};

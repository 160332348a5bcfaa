//! Tables and numbers as plain text.

use comfy_table::{CellAlignment, Table, presets};

/// Aligned columns. The first `n_names` hold text, and the rest numbers.
pub fn table(
    header: Vec<String>,
    n_names: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(header).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if at == 0 { 0 } else { 2 }, 0));
        column.set_cell_alignment(if at < n_names {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt() + "\n"
}

pub fn texts(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Six significant digits.
pub fn digits(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if (1e-3..1e6).contains(&size) => {
            format!("{value:.decimals$}", decimals = (5.0 - size.log10().floor()) as usize)
        }
        _ => format!("{value:.5e}"),
    }
}

/// A sum of weights: in full if it is whole.
pub fn amount(value: f64) -> String {
    if value.fract() == 0.0 && value < 1e15 { value.to_string() } else { digits(value) }
}

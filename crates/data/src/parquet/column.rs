//! The columns of a Parquet file, and what their types mean.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescPtr;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    /// A number that is read through its digits.
    Decimal,
    Text,
    Uuid,
    /// A date, a time of day or both, as a count since 1970 or midnight.
    Moment {
        per_second: i128,
        has_date: bool,
    },
    Date,
    /// What it holds, which cannot be read.
    Other(&'static str),
}

pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// Its place among the file's leaves.
    pub place: usize,
    pub stored: ColumnDescPtr,
}

fn kind(stored: &ColumnDescPtr) -> Kind {
    use ConvertedType::*;
    let moment = |per_second, has_date| Kind::Moment { per_second, has_date };
    match (stored.logical_type_ref(), stored.converted_type(), stored.physical_type()) {
        _ if stored.path().parts().len() > 1 || stored.max_rep_level() > 0 => {
            Kind::Other("lists or records")
        }
        (Some(own @ (LogicalType::Timestamp(time) | LogicalType::Time(time))), ..) => {
            let per_second = match time.unit {
                TimeUnit::MILLIS => 1_000,
                TimeUnit::MICROS => 1_000_000,
                TimeUnit::NANOS => 1_000_000_000,
            };
            moment(per_second, matches!(own, LogicalType::Timestamp(_)))
        }
        (_, own @ (TIME_MILLIS | TIMESTAMP_MILLIS), _) => moment(1_000, own == TIMESTAMP_MILLIS),
        (_, own @ (TIME_MICROS | TIMESTAMP_MICROS), _) => {
            moment(1_000_000, own == TIMESTAMP_MICROS)
        }
        (.., Type::INT96) => moment(1_000_000_000, true),
        (_, DATE, _) => Kind::Date,
        (Some(LogicalType::Float16), ..) | (_, DECIMAL, _) => Kind::Decimal,
        (.., Type::BYTE_ARRAY) => Kind::Text,
        (Some(LogicalType::Uuid), ..) => Kind::Uuid,
        // Polars stores its 128-bit integers so.
        (.., Type::FIXED_LEN_BYTE_ARRAY) => Kind::Other("intervals, or bytes of no stated type"),
        _ => Kind::Number,
    }
}

/// In the order that CSV would have them: pandas stores its index last, and writes it first.
pub fn all(file: &FileMetaData) -> Vec<Column> {
    let notes = file.key_value_metadata().into_iter().flatten().find(|own| own.key == "pandas");
    let notes: serde_json::Value =
        notes.and_then(|own| serde_json::from_str(own.value.as_deref()?).ok()).unwrap_or_default();
    let column = |(place, stored): (usize, &ColumnDescPtr)| {
        let name = stored.path().parts().first().cloned().unwrap_or_default();
        Column { name, kind: kind(stored), place, stored: stored.clone() }
    };
    let mut columns: Vec<Column> =
        file.schema_descr().columns().iter().enumerate().map(column).collect();
    // A record has a leaf for each field, and pandas names an index that had no name so.
    columns.dedup_by(|a, b| a.name == b.name && matches!(a.kind, Kind::Other(_)));
    columns.retain(|own| !own.name.starts_with("__index_level_"));
    let index = notes["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
    columns.sort_by_key(|own| !index.iter().any(|name| *name == own.name));
    columns
}

//! Parquet. The file was written by pandas from the CSV text below, with an index, groups of two rows, and a
//! column each of `float32`, `category`, `bool` and nullable integers.

use crate::{assert_refused, cells, read};

pub const TABLE: &[u8] = include_bytes!("../tables/typed.parquet");
const SAME: &str = "dose,site,0,count,y\n0.5,\"a;b\",1,-3,no\n1.25,\"c,\"\"d\",0,12345678901,yes\n2,\"a;b\",1,,no\n\
                    0,\"c,\"\"d\",0,7,yes\n-1,\"a;b\",0,0,no\n";

#[test]
fn a_table_reads_as_its_csv_does_under_any_name() {
    let expected = read("a.csv", SAME, r#""missing": "drop""#);
    for name in ["a.parquet", "a.data"] {
        let found = read(name, TABLE, r#""missing": "drop""#);
        assert_eq!((cells(&found), &found.schema), (cells(&expected), &expected.schema));
    }
}

#[test]
fn a_null_is_named_by_its_row_and_a_cut_file_is_refused() {
    assert_refused("a.parquet", TABLE, "", "line 3: column `count`");
    assert_refused("a.parquet", &TABLE[..TABLE.len() - 9], "", "cannot read this Parquet file");
}

use logitlab_kernels::{Matrix, MatrixError};
use proptest::prelude::*;

use crate::{Example, config, example, examples, numbers, on_threads};

fn plain_rows(matrix: &Matrix<'_>) -> Vec<Vec<f64>> {
    let dense = matrix.to_dense();
    (0..matrix.n_rows()).map(|row| dense.row(row).values().unwrap().to_vec()).collect()
}

fn check_copies(Example { matrix, rows }: Example) {
    assert_eq!(plain_rows(&matrix), rows);
    let picked: Vec<u32> =
        (0..rows.len() as u32).rev().step_by(2).chain((0..rows.len() as u32).take(1)).collect();
    assert_eq!(
        plain_rows(&matrix.select_rows(&picked)),
        picked.iter().map(|&at| rows[at as usize].clone()).collect::<Vec<_>>()
    );
    let wanted: Vec<u32> = (0..matrix.n_columns() as u32).rev().step_by(3).collect();
    let column = |&at: &u32| rows.iter().map(|row| row[at as usize]).collect::<Vec<_>>();
    assert_eq!(
        plain_rows(&matrix.columns_as_rows(&wanted)),
        wanted.iter().map(column).collect::<Vec<_>>()
    );
    assert_eq!(plain_rows(&matrix.transposed().transposed()), rows);
    let factors = numbers(matrix.n_columns(), 5);
    let scaled =
        |row: &Vec<f64>| row.iter().zip(&factors).map(|(x, factor)| x * factor).collect::<Vec<_>>();
    assert_eq!(
        plain_rows(&matrix.with_scaled_columns(&factors, Vec::new())),
        rows.iter().map(scaled).collect::<Vec<_>>()
    );
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn copies_hold_the_same_numbers(example in examples(80, 80)) {
        check_copies(example);
    }
}

#[test]
fn threaded_copies_hold_the_same_numbers() {
    (0..3).for_each(|storage| on_threads(3, || check_copies(example(5000, 100, 0.5, storage, 0))));
}

#[test]
fn a_common_value_is_found_only_if_all_share_it() {
    let values = vec![0.5, 0.5, 0.5, 0.5, 0.25, 0.5];
    let matrix = Matrix::sparse(3, vec![0, 3, 6], vec![0, 1, 2, 0, 1, 2], Some(values)).unwrap();
    assert_eq!([0, 1].map(|row| matrix.row(row).common_value()), [Some(0.5), None]);
}

#[test]
fn arrays_that_the_kernels_could_not_trust_are_refused() {
    let sparse = |starts: &[usize], columns: &[u32]| {
        Matrix::sparse(3, starts.to_vec(), columns.to_vec(), None).unwrap_err()
    };
    assert_eq!(sparse(&[0, 1, 2], &[0, 3]), MatrixError::Columns { row: 1, n_columns: 3 });
    assert_eq!(sparse(&[0, 2], &[1, 1]), MatrixError::Columns { row: 0, n_columns: 3 });
    assert_eq!(sparse(&[0, 2, 1, 2], &[0, 1]), MatrixError::RowStarts);
    assert_eq!(sparse(&[0, 3], &[0, 1]), MatrixError::RowStarts);
    assert_eq!(
        Matrix::dense(2, 2, vec![0.0; 3]).unwrap_err(),
        MatrixError::Length { expected: 4, found: 3 }
    );
    let infinite = Matrix::dense(2, 2, vec![0.0, 0.0, 0.0, f64::INFINITY]).unwrap_err();
    assert_eq!(infinite.to_string(), "row 1, column 1: inf is not a finite number");
}

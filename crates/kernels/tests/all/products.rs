use logitlab_kernels::{PairSums, n_pairs, pair_index};
use proptest::prelude::*;

use crate::{Example, assert_close, config, examples, numbers, with_each_simd};

/// `X·W`.
fn product(rows: &[Vec<f64>], weights: &[f64], n_outputs: usize) -> Vec<f64> {
    let entry = |row: &Vec<f64>, k: usize| {
        row.iter().enumerate().map(|(j, x)| x * weights[j * n_outputs + k]).sum()
    };
    rows.iter().flat_map(|row| (0..n_outputs).map(|k| entry(row, k))).collect()
}

/// `start + f(X)ᵀ·C`.
fn transposed_product(
    start: &[f64],
    rows: &[Vec<f64>],
    factors: &[f64],
    n_outputs: usize,
    f: fn(f64) -> f64,
) -> Vec<f64> {
    let term =
        |at: usize, i: usize| f(rows[i][at / n_outputs]) * factors[i * n_outputs + at % n_outputs];
    (0..start.len())
        .map(|at| start[at] + (0..rows.len()).map(|i| term(at, i)).sum::<f64>())
        .collect()
}

fn outputs() -> impl Strategy<Value = usize> {
    prop_oneof![Just(1usize), 2..10usize, 10..70usize]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn block_products_match_plain_loops(Example { matrix, rows } in examples(30, 40), n_outputs in outputs(), skipped in 0..4usize) {
        let (range, width) = (skipped.min(rows.len())..rows.len(), matrix.n_columns());
        let (rows, weights) = (&rows[range.clone()], numbers(width * n_outputs, 1));
        let mut out = vec![f64::NAN; rows.len() * n_outputs];
        matrix.multiply(range.clone(), &weights, n_outputs, &mut out);
        assert_close(&out, &product(rows, &weights, n_outputs));
        let (factors, mut plain, mut squared) = (numbers(out.len(), 2), weights.clone(), weights.clone());
        matrix.add_transposed(range.clone(), &factors, n_outputs, &mut plain);
        assert_close(&plain, &transposed_product(&weights, rows, &factors, n_outputs, |x| x));
        matrix.add_squares_transposed(range, &factors, n_outputs, &mut squared);
        assert_close(&squared, &transposed_product(&weights, rows, &factors, n_outputs, |x| x * x));
    }

    #[test]
    fn row_operations_match_plain_loops(Example { matrix, rows } in examples(4, 90), n_outputs in outputs()) {
        let (weights, factors) = (numbers(matrix.n_columns() * n_outputs, 1), numbers(n_outputs, 2));
        for (index, plain) in rows.chunks(1).enumerate() {
            let (row, squares) = (matrix.row(index), [plain[0].iter().map(|x| x * x).collect::<Vec<_>>()]);
            assert_close(&[row.dot_squares(&weights)], &product(&squares, &weights, 1));
            with_each_simd!(|simd| {
                let (mut out, mut target) = (vec![f64::NAN; n_outputs], weights.clone());
                row.dot_many(simd, &weights, &mut out);
                assert_close(&out, &product(plain, &weights, n_outputs));
                row.add_to_many(simd, &factors, &mut target);
                assert_close(&target, &transposed_product(&weights, plain, &factors, n_outputs, |x| x));
                let mut target = weights[..matrix.n_columns()].to_vec();
                row.add_to_and_fetch(simd, factors[0], &mut target, matrix.row(0));
                assert_close(&target, &transposed_product(&weights[..target.len()], plain, &factors, 1, |x| x));
                assert_close(&[row.squared_norm(simd)], &[squares[0].iter().sum()]);
            });
        }
    }

    #[test]
    fn pair_sums_match_plain_loops(Example { matrix, mut rows } in examples(200, 24), n_outputs in prop_oneof![Just(1usize), 2..11usize], has_constant: bool) {
        let width = matrix.n_columns() + usize::from(has_constant);
        let factors: Vec<f64> = numbers(rows.len() * n_outputs, 3).iter().map(|x| x.abs()).collect();
        let (mut found, mut expected) = (vec![0.5; n_pairs(width) * n_outputs], vec![0.5; n_pairs(width) * n_outputs]);
        let mut sums = PairSums::new(&mut found, matrix.n_columns(), has_constant, n_outputs);
        for (index, (row, factors)) in rows.iter_mut().zip(factors.chunks(n_outputs)).enumerate() {
            sums.add(matrix.row(index), factors);
            row.resize(width, 1.0);
            for (a, b) in (0..width).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                (0..n_outputs).for_each(|k| expected[pair_index(a, b) * n_outputs + k] += factors[k] * row[a] * row[b]);
            }
        }
        sums.finish();
        assert_close(&found, &expected);
    }
}

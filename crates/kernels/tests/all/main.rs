//! Each kernel against a plain reference, on seeded random inputs.

mod math;
mod matrices;
mod products;
mod vectors;

use logitlab_kernels::Matrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Runs a block with `simd` as emulated vectors of 2 and 8 lanes, the widths of NEON and AVX-512. The
/// kernels that dispatch by themselves cover this processor's own.
macro_rules! with_each_simd {
    (|$simd:ident| $body:expr) => {{
        let narrow = |$simd: pulp::Scalar128b| $body;
        let wide = |$simd: pulp::Scalar512b| $body;
        std::hint::black_box(narrow)(pulp::Scalar128b);
        std::hint::black_box(wide)(pulp::Scalar512b);
    }};
}
use with_each_simd;

/// Numbers without a pattern, between −1 and 1.
fn numbers(length: usize, salt: usize) -> Vec<f64> {
    (0..length).map(|at| (((at + 1) * (at + 3 + salt) % 100_003) as f64).sin()).collect()
}

/// A matrix in one of the three storages, with its plain rows.
#[derive(Debug)]
struct Example {
    matrix: Matrix<'static>,
    rows: Vec<Vec<f64>>,
}

fn example(n_rows: usize, n_columns: usize, density: f64, storage: usize, salt: usize) -> Example {
    let value = |(x, chance): (f64, f64)| match (chance.abs().asin() < density * 1.6, storage) {
        (false, _) => 0.0,
        (true, 2) => 1.0,
        (true, _) => x,
    };
    let length = n_rows * n_columns;
    let values: Vec<f64> =
        numbers(length, salt).into_iter().zip(numbers(length, salt + 7)).map(value).collect();
    let rows = (0..n_rows).map(|row| values[row * n_columns..][..n_columns].to_vec()).collect();
    let dense = Matrix::dense(n_rows, n_columns, values).unwrap();
    Example { matrix: if storage == 0 { dense } else { dense.to_sparse() }, rows }
}

fn examples(most_rows: usize, most_columns: usize) -> impl Strategy<Value = Example> {
    (0..most_rows, 0..most_columns, 0.0..1.0, 0..3usize, 0..1000usize).prop_map(
        |(n_rows, n_columns, density, storage, salt)| {
            example(n_rows, n_columns, density, storage, salt)
        },
    )
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= 1e-11 * (1.0 + expected.abs()),
            "at {at}: {found} for {expected}"
        );
    }
}

fn on_threads<T: Send>(n_threads: usize, action: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(action)
}

use logitlab_kernels::parallel::{self, Accumulators};
use logitlab_kernels::vector::*;
use proptest::prelude::*;

use crate::{assert_close, config, numbers, on_threads, with_each_simd};

fn check(length: usize, factor: f64) {
    let (a, b) = (numbers(length, 1), numbers(length, 2));
    let plain = |term: &dyn Fn(f64, f64) -> f64| {
        a.iter().zip(&b).map(|(&a, &b)| term(a, b)).collect::<Vec<_>>()
    };
    let after = |kernel: &dyn Fn(&mut [f64])| {
        let mut target = a.clone();
        kernel(&mut target);
        target
    };
    let (product, moved) = (plain(&|a, b| a * b).iter().sum(), plain(&|a, b| a + factor * b));
    assert_close(&[dot(&a, &b), sum(&a)], &[product, a.iter().sum()]);
    assert_close(&after(&|target| add_scaled(target, factor, &b)), &moved);
    assert_close(&after(&|target| step_from(target, &a, factor, &b)), &moved);
    assert_close(&after(&|target| set_scaled(target, factor, &b)), &plain(&|_, b| factor * b));
    assert_close(&after(&|target| set_products(target, &a, &b)), &plain(&|a, b| a * b));
    assert_close(&after(&|target| scale(target, factor)), &plain(&|a, _| factor * a));
    with_each_simd!(|simd| {
        assert_close(&[dot_with(simd, &a, &b)], &[product]);
        assert_close(&after(&|target| add_scaled_with(simd, target, factor, &b)), &moved);
    });
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn vector_operations_match_plain_loops(length in 0..100usize, factor in -2.0..2.0) {
        check(length, factor);
    }
}

#[test]
fn long_vectors_give_the_same_on_several_threads() {
    on_threads(3, || {
        assert!(parallel::n_chunks(300_001 / 2) > 1);
        check(300_001, 0.7);
    });
}

#[test]
fn small_work_stays_on_one_thread() {
    assert_eq!(on_threads(3, || parallel::n_chunks(10_000)), 1);
}

#[test]
fn a_threaded_sum_is_taken_in_order() {
    // The order shows in the result: 1 is lost next to 1e16 unless the large terms cancel first.
    let (terms, accumulators) =
        ([1e16, 1.0, -1e16, 1.0, 1e16, -1e16, 3.0], Accumulators::default());
    for _ in 0..50 {
        let mut total = [f64::NAN];
        on_threads(3, || {
            accumulators.sum(terms.into_iter(), &mut total, |term, own| own[0] += term)
        });
        assert_eq!(total[0], terms.iter().sum::<f64>());
    }
}

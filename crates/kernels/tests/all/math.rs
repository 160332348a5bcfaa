use logitlab_kernels::math::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{config, with_each_simd};

#[track_caller]
fn assert_within_3_ulp(inputs: &[f64], kernel: impl Fn(&mut [f64]), reference: fn(f64) -> f64) {
    let mut found = inputs.to_vec();
    kernel(&mut found);
    for (&x, found) in inputs.iter().zip(found) {
        assert!(
            found.to_bits().abs_diff(reference(x).to_bits()) <= 3,
            "at {x}: {found} for {}",
            reference(x)
        );
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn exp_is_accurate(inputs in vec(prop_oneof![-708.0..709.78, -2.0..2.0, -1e-9..1e-9], 0..200)) {
        assert_within_3_ulp(&inputs, exp_in_place, f64::exp);
        with_each_simd!(|simd| assert_within_3_ulp(&inputs, |x| exp_in_place_with(simd, x), f64::exp));
    }

    #[test]
    fn logarithms_are_accurate(
        inputs in vec(prop_oneof![(-700.0..700f64).prop_map(f64::exp), 0.5..2.0, 0.999_999..1.000_001], 0..200),
    ) {
        assert_within_3_ulp(&inputs, ln_in_place, f64::ln);
        assert_within_3_ulp(&inputs, ln_1p_in_place, f64::ln_1p);
        with_each_simd!(|simd| {
            assert_within_3_ulp(&inputs, |x| ln_in_place_with(simd, x), f64::ln);
            assert_within_3_ulp(&inputs, |x| ln_1p_in_place_with(simd, x), f64::ln_1p);
        });
    }

    #[test]
    fn the_shorter_exp_agrees_below_zero(x in -800.0..0f64) {
        prop_assert_eq!(exp_of_non_positive(pulp::Scalar, x), exp(pulp::Scalar, x));
    }
}

#[test]
fn exp_saturates_and_keeps_nan() {
    let mut values =
        [f64::NEG_INFINITY, -1e300, -709.0, 0.0, 710.0, 1e300, f64::INFINITY, f64::NAN];
    exp_in_place(&mut values);
    assert_eq!(values[..7], [0.0, 0.0, 0.0, 1.0, f64::INFINITY, f64::INFINITY, f64::INFINITY]);
    assert!(values[7].is_nan());
}

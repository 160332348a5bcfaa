//! Vector `exp` and `log`, accurate to 3 ulp.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use pulp::{Arch, Simd};

/// ln 2 in two parts. The first has 21 trailing zero bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// Adding 1.5·2⁵² rounds a small number to an integer and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Below this `exp` returns 0, where the true value is near the least normal number.
const LEAST_EXPONENT: f64 = -708.0;
/// The largest number whose exponential is finite.
const GREATEST_EXPONENT: f64 = 709.782_712_893_384;

/// 1/k! for k = 2..=13. The first term left out is below 5e-18 for |r| ≤ ln 2 / 2.
const EXP_SERIES: [f64; 12] = {
    let (mut series, mut factorial, mut k) = ([0.0; 12], 1.0, 0);
    while k < series.len() {
        factorial *= (k + 2) as f64;
        series[k] = 1.0 / factorial;
        k += 1;
    }
    series
};

/// 2/(2k + 1) for k = 1..=10, from ln m = 2·atanh s. The first term left out is below 1e-18.
const LOG_SERIES: [f64; 10] = {
    let (mut series, mut k) = ([0.0; 10], 0);
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    series
};

/// `Σ series[k]·xᵏ` for an even number of terms, as two Horner chains that run side by side.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, series: &[f64; N], x: S::f64s) -> S::f64s {
    let square = simd.mul_f64s(x, x);
    let (mut even, mut odd) = (simd.splat_f64s(series[N - 2]), simd.splat_f64s(series[N - 1]));
    for pair in (0..N / 2 - 1).rev() {
        even = simd.mul_add_e_f64s(even, square, simd.splat_f64s(series[2 * pair]));
        odd = simd.mul_add_e_f64s(odd, square, simd.splat_f64s(series[2 * pair + 1]));
    }
    simd.mul_add_e_f64s(odd, x, even)
}

/// Applies `change` to the bits of each lane. The compiler turns the loop into vector shifts,
/// which pulp does not offer for 64-bit lanes.
#[inline(always)]
fn map_bits<S: Simd>(mut vector: S::f64s, change: impl Fn(u64) -> u64) -> S::f64s {
    for bits in bytemuck::cast_slice_mut::<S::f64s, u64>(std::slice::from_mut(&mut vector)) {
        *bits = change(*bits);
    }
    vector
}

/// `eˣ` for `x ≤ 0`, which is all that a normaliser needs. NaN stays NaN.
#[inline(always)]
pub fn exp_of_non_positive<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let (mantissa, rounded) = reduced_exp(simd, x);
    let power = map_bits::<S>(rounded, |n| n.wrapping_add(1023) << 52);
    let underflows = simd.less_than_f64s(x, simd.splat_f64s(LEAST_EXPONENT));
    simd.select_f64s(underflows, simd.splat_f64s(0.0), simd.mul_f64s(mantissa, power))
}

/// `eˣ`: 0 below −708, infinite where it overflows, NaN for NaN.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let (mantissa, rounded) = reduced_exp(simd, x);
    // 2ⁿ⁻¹, since 2ⁿ itself overflows just before the result does.
    let half_power = map_bits::<S>(rounded, |n| n.wrapping_add(1022) << 52);
    let result = simd.mul_f64s(simd.add_f64s(mantissa, mantissa), half_power);
    let underflows = simd.less_than_f64s(x, simd.splat_f64s(LEAST_EXPONENT));
    let overflows = simd.greater_than_f64s(x, simd.splat_f64s(GREATEST_EXPONENT));
    let result = simd.select_f64s(underflows, simd.splat_f64s(0.0), result);
    simd.select_f64s(overflows, simd.splat_f64s(f64::INFINITY), result)
}

/// With `x = n·ln 2 + r`: `eʳ`, and `n` in the low bits of a lane.
#[inline(always)]
fn reduced_exp<S: Simd>(simd: S, x: S::f64s) -> (S::f64s, S::f64s) {
    let rounded = simd.mul_add_e_f64s(x, simd.splat_f64s(LOG2_E), simd.splat_f64s(ROUNDER));
    let n = simd.sub_f64s(rounded, simd.splat_f64s(ROUNDER));
    let r = simd.mul_add_e_f64s(n, simd.splat_f64s(-LN_2_HIGH), x);
    let r = simd.mul_add_e_f64s(n, simd.splat_f64s(-LN_2_LOW), r);
    let tail = simd.mul_add_e_f64s(polynomial(simd, &EXP_SERIES, r), simd.mul_f64s(r, r), r);
    (simd.add_f64s(tail, simd.splat_f64s(1.0)), rounded)
}

/// `ln x` for positive normal `x`. Infinity and NaN are returned as they are.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // x = 2ⁿ·m with m in [√½, √2): the offset makes the exponent field roll over at √2.
    const OFFSET: u64 = 1f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    const MANTISSA: u64 = (1 << 52) - 1;
    let m =
        map_bits::<S>(x, |bits| (bits.wrapping_add(OFFSET) & MANTISSA) + FRAC_1_SQRT_2.to_bits());
    let n = map_bits::<S>(x, |bits| (bits.wrapping_add(OFFSET) >> 52) | ROUNDER.to_bits());
    let n = simd.sub_f64s(n, simd.splat_f64s(ROUNDER + 1023.0));
    // With f = m − 1 and s = f/(2 + f): ln m = 2s + s³·P(s²) = f − s·(f − s²·P(s²)).
    let f = simd.sub_f64s(m, simd.splat_f64s(1.0));
    let s = simd.div_f64s(f, simd.add_f64s(f, simd.splat_f64s(2.0)));
    let square = simd.mul_f64s(s, s);
    let inner = simd.sub_f64s(simd.mul_f64s(square, polynomial(simd, &LOG_SERIES, square)), f);
    let small = simd.mul_add_e_f64s(s, inner, simd.mul_f64s(n, simd.splat_f64s(LN_2_LOW)));
    let result = simd.mul_add_e_f64s(n, simd.splat_f64s(LN_2_HIGH), simd.add_f64s(f, small));
    simd.select_f64s(simd.less_than_f64s(x, simd.splat_f64s(f64::INFINITY)), result, x)
}

/// `ln(1 + x)` for finite `x ≥ 0`, accurate for tiny `x` too.
#[inline(always)]
pub fn ln_1p<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let one = simd.splat_f64s(1.0);
    let sum = simd.add_f64s(one, x);
    let lost = simd.sub_f64s(x, simd.sub_f64s(sum, one));
    simd.add_f64s(ln(simd, sum), simd.div_f64s(lost, sum))
}

/// Defines a function that applies a vector function to a slice in place.
macro_rules! in_place {
    ($(#[$doc:meta])* $name:ident, $inlined:ident, $dispatched:ident, $function:ident) => {
        $(#[$doc])*
        pub fn $name(values: &mut [f64]) {
            #[pulp::with_simd(dispatch = Arch::new())]
            #[inline(always)]
            fn $dispatched<S: Simd>(simd: S, values: &mut [f64]) {
                $inlined(simd, values);
            }
            dispatch(values);
        }

        $(#[$doc])*
        /// For use inside a dispatched loop.
        #[inline(always)]
        pub fn $inlined<S: Simd>(simd: S, values: &mut [f64]) {
            let (body, tail) = S::as_mut_simd_f64s(values);
            for vector in body {
                *vector = $function(simd, *vector);
            }
            if !tail.is_empty() {
                simd.partial_store_f64s(tail, $function(simd, simd.partial_load_f64s(tail)));
            }
        }
    };
}

in_place! {
    /// Replaces each value by its [`exp`].
    exp_in_place, exp_in_place_with, exp_dispatched, exp
}
in_place! {
    /// Replaces each value by its [`ln`].
    ln_in_place, ln_in_place_with, ln_dispatched, ln
}
in_place! {
    /// Replaces each value by its [`ln_1p`].
    ln_1p_in_place, ln_1p_in_place_with, ln_1p_dispatched, ln_1p
}

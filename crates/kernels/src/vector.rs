//! Operations on whole vectors, threaded when the vectors are long.

use pulp::{Arch, Simd};

use crate::parallel;

/// Streaming operations are bound by memory, so an element is worth a fraction of a multiply-add
/// of a sparse pass, the unit of [`parallel::n_chunks`].
fn streaming_cost(length: usize) -> usize {
    length / 2
}

/// `Σ aᵢ·bᵢ`, for use inside a dispatched loop.
#[inline(always)]
pub fn dot_with<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(b));
    let ((a_fours, a), (b_fours, b)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Four sums hide the latency of the multiply-add.
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for at in 0..4 {
            sums[at] = simd.mul_add_e_f64s(a[at], b[at], sums[at]);
        }
    }
    for (&a, &b) in a.iter().zip(b) {
        sums[0] = simd.mul_add_e_f64s(a, b, sums[0]);
    }
    let sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    let mut sum = simd.reduce_sum_f64s(sum);
    for (a, b) in a_tail.iter().zip(b_tail) {
        sum += a * b;
    }
    sum
}

/// `target += factor·source`, for use inside a dispatched loop.
#[inline(always)]
pub fn add_scaled_with<S: Simd>(simd: S, target: &mut [f64], factor: f64, source: &[f64]) {
    assert_eq!(target.len(), source.len());
    let (target, target_tail) = S::as_mut_simd_f64s(target);
    let (source, source_tail) = S::as_simd_f64s(source);
    let factors = simd.splat_f64s(factor);
    for (target, &source) in target.iter_mut().zip(source) {
        *target = simd.mul_add_e_f64s(factors, source, *target);
    }
    for (target, source) in target_tail.iter_mut().zip(source_tail) {
        *target += factor * source;
    }
}

#[pulp::with_simd(dot_piece = Arch::new())]
#[inline(always)]
fn dot_piece_with<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    dot_with(simd, a, b)
}

#[pulp::with_simd(add_scaled_piece = Arch::new())]
#[inline(always)]
fn add_scaled_piece_with<S: Simd>(simd: S, target: &mut [f64], factor: f64, source: &[f64]) {
    add_scaled_with(simd, target, factor, source);
}

/// `Σ aᵢ·bᵢ`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    let cost = streaming_cost(a.len());
    if parallel::n_chunks(cost) == 1 {
        return dot_piece(a, b);
    }
    parallel::map_ranges(a.len(), cost, |at| dot_piece(&a[at.clone()], &b[at])).iter().sum()
}

/// The Euclidean norm.
pub fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// `target += factor·source`.
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    assert_eq!(target.len(), source.len());
    parallel::for_each_piece(target, streaming_cost(source.len()), |at, piece| {
        add_scaled_piece(piece, factor, &source[at]);
    });
}

/// `target = base + factor·direction`.
pub fn step_from(target: &mut [f64], base: &[f64], factor: f64, direction: &[f64]) {
    assert!(target.len() == base.len() && base.len() == direction.len());
    parallel::for_each_piece(target, streaming_cost(base.len()), |at, piece| {
        for ((target, base), direction) in
            piece.iter_mut().zip(&base[at.clone()]).zip(&direction[at])
        {
            *target = base + factor * direction;
        }
    });
}

/// `target = factor·source`.
pub fn set_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    assert_eq!(target.len(), source.len());
    parallel::for_each_piece(target, streaming_cost(source.len()), |at, piece| {
        piece.iter_mut().zip(&source[at]).for_each(|(target, source)| *target = factor * source);
    });
}

/// `target *= factor`.
pub fn scale(target: &mut [f64], factor: f64) {
    let cost = streaming_cost(target.len());
    parallel::for_each_piece(target, cost, |_, piece| piece.iter_mut().for_each(|x| *x *= factor));
}

/// `Σ values`, on one thread.
pub fn sum(values: &[f64]) -> f64 {
    sum_of(values, |value| value)
}

/// `Σ term(value)`, on one thread.
#[inline]
pub fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (eights, tail) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for values in eights {
        sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += term(value));
    }
    sums.into_iter().chain(tail.iter().map(|&value| term(value))).sum()
}

/// `targetᵢ = aᵢ·bᵢ`.
pub fn set_products(target: &mut [f64], a: &[f64], b: &[f64]) {
    assert!(target.len() == a.len() && a.len() == b.len());
    parallel::for_each_piece(target, streaming_cost(a.len()), |at, piece| {
        for ((target, a), b) in piece.iter_mut().zip(&a[at.clone()]).zip(&b[at]) {
            *target = a * b;
        }
    });
}

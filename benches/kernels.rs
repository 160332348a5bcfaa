//! Each kernel on data that fit in cache, and whole passes on each kind of problem.

#![allow(missing_docs, reason = "criterion's macros define public items")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use logitlab_core::kernels::{PairSums, math, n_pairs, vector};
use logitlab_core::{Dataset, LocalProblem, Problem};
use logitlab_data::{DataOptions, Generator, GeneratorKind, Source, load};

fn generated(kind: GeneratorKind, rows: usize, columns: usize) -> Dataset<'static> {
    let source = Source::Generated(Generator { kind, rows, columns, ..Generator::default() });
    load(&source, &DataOptions::default()).expect("the settings are valid").dataset
}

fn vectors(criterion: &mut Criterion) {
    let source: Vec<f64> = (1..=2048).map(|at| f64::from(at) / 100.0).collect();
    let mut target = source.clone();
    let mut group = criterion.benchmark_group("vector");
    group.throughput(Throughput::Elements(source.len() as u64));
    type Kernel = fn(&mut [f64], &[f64]);
    let kernels: [(&str, Kernel); 9] = [
        ("copy", |_, _| {}),
        ("exp", |target, _| math::exp_in_place(target)),
        ("exp by std", |target, _| target.iter_mut().for_each(|x| *x = x.exp())),
        ("ln", |target, _| math::ln_in_place(target)),
        ("ln_1p", |target, _| math::ln_1p_in_place(target)),
        ("dot", |target, source| target[0] = vector::dot(target, source)),
        ("sum", |target, source| target[0] = vector::sum(source)),
        ("add_scaled", |target, source| vector::add_scaled(target, 0.5, source)),
        ("step_from", |target, source| vector::step_from(target, source, 0.5, source)),
    ];
    for (name, kernel) in kernels {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                target.copy_from_slice(&source);
                kernel(black_box(&mut target), &source);
            });
        });
    }
}

fn matrices(criterion: &mut Criterion) {
    let sets = [
        ("dense", GeneratorKind::TwoClass, 64),
        ("sparse", GeneratorKind::Text, 300),
        ("indicators", GeneratorKind::Events, 300),
    ];
    for (storage, kind, width) in sets {
        let data = generated(kind, 256, width);
        let (matrix, rows) = (data.design().features(), 0..256);
        let (width, mut group) = (matrix.n_columns(), criterion.benchmark_group(storage));
        group.throughput(Throughput::Elements(matrix.n_stored() as u64));
        for n_outputs in [1, 10] {
            let (mut weights, mut scores) =
                (vec![0.1; width * n_outputs], vec![0.1; rows.len() * n_outputs]);
            let (factors, mut sums) = (scores.clone(), vec![0.0; n_pairs(width) * n_outputs]);
            let mut bench = |name: &str, kernel: &mut dyn FnMut()| {
                group.bench_function(format!("{name}/{n_outputs}"), |bencher| {
                    bencher.iter(&mut *kernel)
                });
            };
            bench("multiply", &mut || {
                matrix.multiply(rows.clone(), &weights, n_outputs, &mut scores)
            });
            bench("add_transposed", &mut || {
                matrix.add_transposed(rows.clone(), &factors, n_outputs, &mut weights)
            });
            bench("add_squares", &mut || {
                matrix.add_squares_transposed(rows.clone(), &factors, n_outputs, &mut weights)
            });
            bench("pair_sums", &mut || {
                let mut sums = PairSums::new(&mut sums, width, false, n_outputs);
                rows.clone().for_each(|row| sums.add(matrix.row(row), &factors[..n_outputs]));
                sums.finish();
            });
        }
        let even: Vec<u32> = (0..256).step_by(2).collect();
        group.bench_function("select_rows", |bencher| bencher.iter(|| matrix.select_rows(&even)));
        group.bench_function("transposed", |bencher| bencher.iter(|| matrix.transposed()));
    }
}

fn passes(criterion: &mut Criterion) {
    use GeneratorKind::*;
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().expect("no pool yet");
    let mut group = criterion.benchmark_group("pass");
    for (kind, columns) in
        [(TwoClass, 50), (MultiClass, 50), (Text, 20_000), (Events, 20_000), (Grouped, 10)]
    {
        for rows in [100, 50_000] {
            let problem = LocalProblem::new(generated(kind, rows, columns), 1e-3, 0.0)
                .expect("a valid penalty");
            let point = vec![0.01; problem.shape().n_parameters()];
            let mut gradient = point.clone();
            group.throughput(Throughput::Elements(rows as u64));
            group.bench_function(format!("{kind:?}/{rows}"), |bencher| {
                bencher.iter(|| problem.value_and_gradient(&point, &mut gradient));
            });
        }
    }
}

criterion_group!(benches, passes, vectors, matrices);
criterion_main!(benches);

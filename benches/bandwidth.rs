//! A dense value-and-gradient pass over 1 GB, beside a plain read of the same bytes on the same
//! threads. The two alternate, so that both meet the same noise.

use std::hint::black_box;
use std::time::Instant;

use logitlab_core::kernels::{Matrix, parallel, vector, zeroed};
use logitlab_core::{Dataset, Design, Layout, LocalProblem, Problem};

const N_VALUES: usize = 125_000_000;
const REPEATS: usize = 9;

fn gigabytes_per_second(action: impl FnOnce() -> f64) -> f64 {
    let clock = Instant::now();
    black_box(action());
    8.0 * N_VALUES as f64 / 1e9 / clock.elapsed().as_secs_f64()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let mut values: Vec<f64> = zeroed(N_VALUES);
    values
        .iter_mut()
        .enumerate()
        .for_each(|(at, value)| *value = (at % 1009) as f64 / 1009.0 - 0.5);
    // The product of two halves reads two streams, which some processors do faster than one.
    let sum = || {
        parallel::map_ranges(N_VALUES, N_VALUES, |range| vector::sum(&values[range])).iter().sum()
    };
    let product = || vector::dot(&values[..N_VALUES / 2], &values[N_VALUES / 2..]);
    println!(
        "columns  read GB/s  pass GB/s  share  (best of {REPEATS}, {} threads)",
        parallel::n_threads()
    );
    for width in [20, 100, 1000, 10_000] {
        let features = Matrix::dense(N_VALUES / width, width, &values[..])?;
        let labels: Vec<u32> = (0..features.n_rows() as u32).map(|row| row % 2).collect();
        let data = Dataset::new(Design::new(features, Layout::Logistic, true)?, labels)?;
        let problem = LocalProblem::new(data, 1e-3, 0.0)?;
        let (point, mut gradient) = (vec![0.01; width + 1], vec![0.0; width + 1]);
        let (mut read, mut pass) = (0f64, 0f64);
        for _ in 0..REPEATS {
            read = read.max(gigabytes_per_second(sum)).max(gigabytes_per_second(product));
            pass = pass
                .max(gigabytes_per_second(|| problem.value_and_gradient(&point, &mut gradient)));
        }
        println!("{width:7}  {read:9.1}  {pass:9.1}  {:4.0}%", 100.0 * pass / read);
    }
    Ok(())
}

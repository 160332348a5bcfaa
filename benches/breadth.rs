//! The Rust side of `cargo xtask breadth`. Given a folder of one input's files, it prints the seconds that each
//! feature takes, as one JSON object.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use logitlab::core::{Driver, LocalProblem, Parameters, Problem, Setup};
use logitlab::{Dataset, Design, Evaluation, FitOptions, Matrix, Path, Strength};
use logitlab_data::{DataOptions, Generator, GeneratorKind, Model, Source, Training, load};
use serde_json::{Map, Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The least time of as many calls as fit into `budget` seconds.
fn seconds<T>(budget: f64, mut action: impl FnMut() -> T) -> f64 {
    let (start, mut least) = (Instant::now(), f64::INFINITY);
    while least.is_infinite() || start.elapsed().as_secs_f64() < budget {
        let clock = Instant::now();
        black_box(action());
        least = least.min(clock.elapsed().as_secs_f64());
    }
    least
}

fn features(folder: &std::path::Path) -> Result<Map<String, Value>> {
    let (mut times, read) =
        (Map::new(), |name: &str| load(&Source::File(folder.join(name)), &DataOptions::default()));
    let mut time = |name: &str, action: &dyn Fn() -> bool| {
        let time = seconds(0.25, || assert!(action(), "{name} failed"));
        times.insert(name.into(), json!(time));
    };
    for format in ["csv", "parquet", "svm", "events"] {
        time(&format!("read {format}"), &|| read(&format!("data.{format}")).is_ok());
    }
    let loaded = read("data.csv")?;
    let (data, design) = (&loaded.dataset, loaded.dataset.design());
    // From plain arrays, which must be checked, as Python starts.
    let checked = || {
        let (rows, storage) = (design.features(), design.features().borrowed().into_storage());
        Design::new(
            Matrix::new(rows.n_rows(), rows.n_columns(), storage).ok()?,
            design.layout().borrowed(),
            true,
        )
        .ok()
    };
    let fit = |options: &FitOptions| {
        logitlab::fit(&Dataset::new(checked()?, data.labels()).ok()?, options, |_| true)
            .ok()
            .filter(|fit| fit.is_converged)
    };
    let (plain, ridge) = (
        FitOptions::default(),
        FitOptions { l2: Some(1.0 / data.total_weight()), tol: Some(1e-6), ..Default::default() },
    );
    time("fit", &|| fit(&ridge).is_some());
    time("settled", &|| fit(&FitOptions { tol: None, ..ridge.clone() }).is_some());
    time("inference", &|| fit(&plain).is_some());
    time("robust", &|| fit(&FitOptions { robust: true, ..plain.clone() }).is_some());
    time("firth", &|| fit(&FitOptions { firth: true, ..plain.clone() }).is_some());
    let grid = Strength::grid(data, &plain, 1.0, 40, None)?;
    time("path", &|| Path::new(data, &grid, 0, &plain, |_| true).is_ok());
    let point = fit(&ridge).ok_or("the fit failed")?.point;
    time("predict", &|| checked().is_some_and(|design| !design.probabilities(&point).is_empty()));
    time("evaluate", &|| Evaluation::new(data, &design.all_scores(&point)).log_loss > 0.0);
    let (model, file) =
        (Model::new(loaded.schema.clone(), point, Training::default())?, folder.join("rust.json"));
    time("save", &|| model.save(&file).is_ok());
    time("load", &|| Model::open(&file).is_ok());
    Ok(times)
}

/// For each model: a plain pass, and each solver's set-up and first step.
fn solvers(rows: usize, columns: usize, classes: usize) -> Result<Map<String, Value>> {
    use GeneratorKind::*;
    let mut times = Map::new();
    for (model, kind) in
        [("logistic", TwoClass), ("softmax", MultiClass), ("pairs", Events), ("grouped", Grouped)]
    {
        let classes = Some(if kind == TwoClass { 2 } else { classes });
        let generator = Generator { kind, rows, columns, classes, ..Generator::default() };
        let problem = LocalProblem::new(
            load(&Source::Generated(generator), &DataOptions::default())?.dataset,
            1e-3,
            0.0,
        )?;
        let (start, mut own) = (vec![0.0; problem.shape().n_parameters()], Map::new());
        own.insert(
            "a pass".into(),
            json!(seconds(0.01, || problem.value_and_gradient(&start, &mut start.clone()))),
        );
        for method in logitlab::solvers() {
            let (info, mut is_taken) = ((method.info)(), true);
            let setup = Setup {
                problem: &problem,
                parameters: &Parameters::defaults(&info.parameters),
                start: &start,
                seed: 0,
            };
            let time = seconds(0.01, || {
                is_taken = Driver::start(method, setup).map(|mut driver| driver.step()).is_ok()
            });
            own.insert(info.name, json!(is_taken.then_some(time)));
        }
        times.insert(model.into(), own.into());
    }
    Ok(times)
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let times = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [folder] => features(&PathBuf::from(folder))?,
        [rows, columns, classes] => solvers(rows.parse()?, columns.parse()?, classes.parse()?)?,
        _ => return Err("run this through `cargo xtask breadth`".into()),
    };
    println!("{}", Value::from(times));
    Ok(())
}

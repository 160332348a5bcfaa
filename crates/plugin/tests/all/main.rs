//! The boundary, tested with real shared libraries in Rust and in C.

mod boundary;
mod c;
mod loader;

use logitlab_conformance::cases::Case;
use logitlab_core::{Declined, Driver, Parameters, Setup, SolverFactory, Step, Value};
use logitlab_plugin::LoadedMethod;

fn loaded(name: &str) -> LoadedMethod {
    logitlab_plugin::load_method(logitlab_fixtures::library(), Some(name)).unwrap()
}

fn pool(n_threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap()
}

/// All that the host sees after one step.
#[derive(Debug, PartialEq)]
struct Seen {
    step: Step,
    evidence: String,
    figures: Vec<(String, f64)>,
    point: Vec<f64>,
    passes: f64,
    evaluations: u64,
}

impl Seen {
    fn figure(&self, name: &str) -> Vec<f64> {
        self.figures.iter().filter(|figure| figure.0 == name).map(|figure| figure.1).collect()
    }
}

/// The first steps on a fresh problem.
fn trace(
    factory: &dyn SolverFactory,
    case: Case,
    settings: &[(&str, Value)],
) -> Result<Vec<Seen>, Declined> {
    let settings: Vec<_> =
        settings.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
    let parameters = &Parameters::check(&factory.info().parameters, &settings).unwrap();
    let problem = &case.build();
    let setup = Setup { problem, parameters, start: &problem.start, seed: 0xfeed_0000_0007 };
    let mut driver = Driver::start(factory, setup)?;
    let mut trace: Vec<Seen> = Vec::new();
    while trace.len() < 6 && trace.last().is_none_or(|seen| seen.step == Step::Moved) {
        let step = driver.step();
        let certificate = driver.certificate();
        let evidence = format!("{:?} {certificate:?}", driver.solver().evidence());
        let figures =
            driver.solver().figures().into_iter().map(|(name, x)| (name.into(), x)).collect();
        let (point, cost) = driver.result();
        let (point, passes, evaluations) = (point.to_vec(), cost.passes, cost.evaluations);
        trace.push(Seen { step, evidence, figures, point, passes, evaluations });
    }
    Ok(trace)
}

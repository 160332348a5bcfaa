//! Merges results into races: the solvers that may be ranked against each other on one problem.

use std::collections::{HashMap, HashSet};

use logitlab_results::{Problem, Results, Run};

use crate::entry::{Entry, Reach, Time};

/// All that ran.
pub struct Field<'r> {
    /// The results, each once.
    pub sources: Vec<&'r Results>,
    /// For each source, its set-up: sources share one if their times are comparable.
    pub setups: Vec<usize>,
    /// The name and the method of each variant.
    pub variants: Vec<(String, &'r str)>,
    pub races: Vec<Race<'r>>,
}

/// One problem on one set-up.
pub struct Race<'r> {
    /// The problem's name, and where that is ambiguous, its source.
    pub title: String,
    pub problem: &'r Problem,
    pub setup: usize,
    pub sources: Vec<usize>,
    /// The gaps that all of its sources aimed at, loosest first.
    pub targets: Vec<f64>,
    /// The solvers that minimise, best first.
    pub ranked: Vec<Entry<'r>>,
    /// The solvers judged by training errors. Their one target is to make none.
    pub classifiers: Vec<Entry<'r>>,
}

impl<'r> Field<'r> {
    pub fn merge(results: &'r [Results]) -> Self {
        let mut field = Self { sources: vec![], setups: vec![], variants: vec![], races: vec![] };
        for results in results {
            if !field.sources.contains(&results) {
                let shared = field.sources.iter().position(|other| comparable(other, results));
                field.setups.push(shared.map_or(field.n_setups(), |other| field.setups[other]));
                field.sources.push(results);
            }
        }
        let mut by_name = HashMap::new();
        for source in 0..field.sources.len() {
            field.add(source, &mut by_name);
        }
        for race in &mut field.races {
            if by_name[race.problem.name.as_str()].len() > 1 {
                race.title += &source_suffix(race.sources[0]);
            }
        }
        field.name_variants();
        field.races.iter_mut().for_each(Race::rank);
        field
    }

    pub fn n_setups(&self) -> usize {
        self.setups.iter().max().map_or(0, |last| last + 1)
    }

    fn add(&mut self, source: usize, by_name: &mut HashMap<&'r str, Vec<usize>>) {
        let (results, setup) = (self.sources[source], self.setups[source]);
        let mut places = HashMap::new();
        for problem in &results.problems {
            let namesakes = by_name.entry(&problem.name).or_default();
            let joined = namesakes.iter().copied().find(|&place| {
                let race = &self.races[place];
                race.setup == setup
                    && same_problem(race.problem, problem)
                    && race.targets.iter().any(|gap| results.targets.contains(gap))
            });
            let place = joined.unwrap_or_else(|| {
                namesakes.push(self.races.len());
                self.races.push(Race::new(problem, setup, &results.targets));
                self.races.len() - 1
            });
            self.races[place].sources.push(source);
            self.races[place].targets.retain(|gap| results.targets.contains(gap));
            places.insert(&problem.name, place);
        }
        for runs in grouped(&results.runs, |run| (&run.problem, &run.solver)) {
            let name = runs[0].solver.clone();
            let race = &mut self.races[places[&runs[0].problem]];
            race.ranked.push(Entry { variant: 0, name, source, runs, reaches: vec![] });
        }
    }

    /// A solver that two sources bring to one race may be two builds, so it is two variants.
    fn name_variants(&mut self) {
        let mut repeated = HashSet::new();
        for race in &self.races {
            let mut seen = HashSet::new();
            let solvers = race.ranked.iter().map(|entry| -> &'r Run { entry.runs[0] });
            repeated.extend(solvers.map(|run| &run.solver).filter(|&name| !seen.insert(name)));
        }
        let mut places = HashMap::new();
        for entry in self.races.iter_mut().flat_map(|race| &mut race.ranked) {
            if repeated.contains(&entry.name) {
                entry.name += &source_suffix(entry.source);
            }
            entry.variant = *places.entry(entry.name.clone()).or_insert_with(|| {
                self.variants.push((entry.name.clone(), &entry.runs[0].method));
                self.variants.len() - 1
            });
        }
    }
}

impl<'r> Race<'r> {
    fn new(problem: &'r Problem, setup: usize, targets: &[f64]) -> Self {
        let (title, targets) = (problem.name.clone(), targets.to_vec());
        Self {
            title,
            problem,
            setup,
            sources: vec![],
            targets,
            ranked: vec![],
            classifiers: vec![],
        }
    }

    /// By the tightest target reached, then the time to it, then the last gap.
    fn rank(&mut self) {
        self.classifiers = self.ranked.extract_if(.., |entry| !entry.minimises()).collect();
        for entry in &mut self.classifiers {
            entry.reaches = vec![Reach::new(&entry.runs, 0.0)];
        }
        for entry in &mut self.ranked {
            entry.reaches = self.targets.iter().map(|&gap| Reach::new(&entry.runs, gap)).collect();
        }
        let key = |entry: &Entry| match entry.furthest() {
            Some((target, time)) => (target + 1, time.spread.median),
            None => (0, entry.final_gap().unwrap_or(f64::INFINITY)),
        };
        self.ranked.sort_by(|a, b| {
            let (a, b) = (key(a), key(b));
            b.0.cmp(&a.0).then(a.1.total_cmp(&b.1))
        });
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'r>> + Clone {
        self.ranked.iter().chain(&self.classifiers)
    }

    /// The solvers that reached a target, fastest first, in groups that tie with their first.
    pub fn order(&self, target: usize) -> Vec<Vec<(&Entry<'r>, Time)>> {
        let timed =
            self.ranked.iter().filter_map(|entry| Some((entry, entry.reaches[target].time?)));
        tied_groups(timed.collect())
    }

    /// The tightest target that any solver reached.
    pub fn decisive_target(&self) -> Option<usize> {
        Some(self.ranked.first()?.furthest()?.0)
    }
}

/// Sorts by time, and cuts where a time no longer ties with the first of its group.
pub fn tied_groups<T>(mut timed: Vec<(T, Time)>) -> Vec<Vec<(T, Time)>> {
    timed.sort_by(|a, b| a.1.spread.median.total_cmp(&b.1.spread.median));
    let mut groups: Vec<Vec<(T, Time)>> = Vec::new();
    for item in timed {
        match groups.last_mut() {
            Some(group) if group[0].1.ties(item.1) => group.push(item),
            _ => groups.push(vec![item]),
        }
    }
    groups
}

/// The items that share a key, in the order in which the keys first occur.
pub fn grouped<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// What tells apart names that several sources share.
pub fn source_suffix(source: usize) -> String {
    format!(" (results {})", source + 1)
}

fn comparable(a: &Results, b: &Results) -> bool {
    (&a.machine, a.threads, a.debug_build) == (&b.machine, b.threads, b.debug_build)
}

/// The optimum stands in for the options that results do not record, such as the target column.
fn same_problem(a: &Problem, b: &Problem) -> bool {
    let rounding = 1e-10 * a.objective_at_zero.abs();
    let slack = rounding + a.optimum_bound.unwrap_or(0.0) + b.optimum_bound.unwrap_or(0.0);
    let data = |problem: &Problem| {
        (problem.data.sha256.clone(), problem.test.as_ref().map(|test| test.sha256.clone()))
    };
    let model = |p: &Problem| (p.model, p.n_parameters, p.intercept, p.standardize, p.l1, p.l2);
    data(a) == data(b) && model(a) == model(b) && (a.optimum - b.optimum).abs() <= slack
}

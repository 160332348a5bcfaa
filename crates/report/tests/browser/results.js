// Made-up results, for pages that no quick race would give.

const TARGETS = [1e-2, 1e-4, 1e-6];

// A run whose gap falls by `rate` each iteration, at `seconds` an iteration.
export function run(problem, solver, { rate = 0.5, seconds = 1e-3, seed = null, length = 40 } = {}) {
  const iterations = Array.from({ length: length + 1 }, (_, count) => count);
  const gap = iterations.map((count) => rate ** count);
  const targets = TARGETS.map((target) => [target, gap.findIndex((value) => value <= target)])
    .filter(([, count]) => count >= 0)
    .map(([target, count]) => ({
      gap: target,
      iterations: count,
      passes: 2 * count,
      seconds: count * seconds,
      timings: [0.98, 1, 1.03].map((noise) => noise * count * seconds),
      cpu_timings: [],
    }));
  const reached = targets.length === TARGETS.length;
  return {
    problem,
    solver,
    method: solver.split("[")[0],
    source: "built_in",
    guarantee: "exact",
    parameters: {},
    seed,
    status: reached ? "reached" : "budget",
    message: reached ? "" : `it spent its ${length} iterations`,
    final_gap: gap.at(-1),
    held_out: { loss: 0.3, accuracy: 0.9 },
    targets,
    trace: {
      gap,
      iterations,
      seconds: iterations.map((count) => count * seconds),
      passes: iterations.map((count) => 2 * count),
      test_loss: gap.map((value) => 0.3 + 0.39 * value),
      test_accuracy: gap.map((value) => 0.9 - 0.4 * value),
    },
  };
}

export function perceptron(problem) {
  const made = run(problem, "perceptron", { rate: 0.9 });
  made.trace.training_errors = made.trace.gap.map((value) => Math.round(500 * value));
  return { ...made, guarantee: "non_minimising", targets: [], final_training_errors: 7 };
}

export function problem(family, grid = {}) {
  const coordinates = Object.entries(grid).map((entry) => entry.join("="));
  return {
    name: coordinates.length ? `${family}[${coordinates}]` : family,
    family,
    grid,
    model: "logistic",
    data: { source: family, sha256: "0".repeat(64) },
    ...{ n_events: 1000, n_features: 10, n_classes: 2, n_parameters: 11, n_stored: 10000 },
    ...{ sparse: false, intercept: true, standardize: false, l2: 0.01, l1: 0 },
    ...{ objective_at_zero: Math.LN2, optimum: 0.25, optimum_kind: "certified", notes: [] },
  };
}

export function results(problems, runs, title = "Made-up") {
  return {
    format_version: 1,
    title,
    started: 0,
    logitlab_version: "0.1.0",
    debug_build: false,
    machine: { cpu: title, cores: 2, simd: "AVX2", memory_bytes: 8e9, system: "linux", id: "0" },
    threads: 2,
    config: title,
    targets: TARGETS,
    budget: { seconds: 5 },
    seeds: 3,
    repeats: 3,
    problems,
    runs,
  };
}

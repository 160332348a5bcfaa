# The regression gate: `cargo xtask regress --base REV`. docs/regression.md explains the tiers.
build: [cargo, build, --release, --package, logitlab-cli]
base_program: ../../target/release/logitlab
baseline: baseline.csv

# Ill-conditioned or threaded, so only statuses and optima are judged.
answers:
  problems:
    - { name: wdbc, data: wdbc, C: 1 }
    - { name: party, data: anes96_pid }
    - { name: spambase, data: spambase, C: 1 }
    - { name: reviews, data: movie_reviews, C: 1 }
    - { name: reviews-lasso, data: movie_reviews, l1: 1.0e-2 }
    - { name: tall, data: { rows: 40000, columns: 20, balance: 0.05, condition: 1.0e6 }, C: 1 }
  solvers:
    - auto
    - { name: newton-cg, problems: [wdbc, party, spambase, tall] }
    - { name: newton, problems: [wdbc, party, spambase, tall] }
    - { name: fisher, problems: [wdbc, party, spambase, tall] }
    - { name: bfgs, problems: [wdbc, party] }
  targets: [1.0e-4, 1.0e-10]
  budget: { passes: 5000, seconds: 60 }
  seeds: 1
  repeats: 1
  threads: 2

# Well-conditioned, so that the order of a sum changes no count.
work:
  problems:
    - { name: dense, data: { rows: 1500, columns: 12, correlation: 0.3 }, l2: 1.0e-2 }
    - { name: softmax, data: { kind: multi-class, rows: 600, columns: 6, classes: 4 }, l2: 3.0e-2 }
    - { name: text, data: { kind: text, rows: 120, columns: 200 }, l2: 1.0e-2 }
    - { name: events, data: { kind: events, rows: 400, columns: 40, classes: 3 }, l2: 3.0e-2 }
    - { name: choices, data: { kind: grouped, rows: 400, columns: 5, classes: 4 }, l2: 3.0e-2 }
    - { name: lasso, data: { rows: 400, columns: 30 }, l1: 2.0e-2 }
  solvers:
    - all
    - { name: gradient, momentum: nesterov }
    - { name: proximal-newton, model: columns }
  targets: [1.0e-2, 1.0e-3, 1.0e-4, 1.0e-6, 1.0e-9]
  budget: { passes: 400, seconds: 60 }
  seeds: 1
  repeats: 1
  threads: 1

# Each run spends most of its time in one or two kernels.
time:
  problems:
    - { name: dense-rows, data: { rows: 600, columns: 200, correlation: 0.8 }, l2: 1.0e-2 }
    - { name: long-rows, data: { rows: 600, columns: 600, correlation: 0.5 }, l2: 3.0e-2 }
    - { name: short-rows, data: { rows: 12000, columns: 4, correlation: 0.8 }, l2: 1.0e-3 }
    - { name: sparse-rows, data: { kind: text, rows: 1000, columns: 2000, density: 0.05 }, l2: 3.0e-4 }
    - { name: indicators, data: { kind: events, rows: 1000, columns: 300, classes: 12 }, features: all, l2: 1.0e-2 }
    - { name: sparse-hessian, data: { kind: text, rows: 4000, columns: 200 }, l2: 1.0e-4 }
    - { name: wide-lasso, data: { kind: text, rows: 2000, columns: 3000 }, l1: 3.0e-4 }
  solvers:
    - { name: lbfgs, problems: [dense-rows, short-rows, sparse-rows, indicators] }
    - { name: gradient, problems: [long-rows] }
    - { name: newton, problems: [dense-rows, sparse-hessian] }
    - { name: sdca, problems: [sparse-rows, indicators] }
    - { name: auto, problems: [short-rows, sparse-hessian, wide-lasso] }
  targets: 1.0e-6
  budget: { passes: 2000, seconds: 60 }
  seeds: 1
  repeats: 6

# `auto` against the libraries that are fastest on each of 13 real problems, to a gap of 1e-6.
# `cargo xtask install-peers` installs them. peers-survey.yaml tries all their settings, and
# docs/peers.md says how each is called. Most of the time goes to covtype-7, which comes last.
title: auto against its peers

problems:
  - { name: spambase, data: spambase, C: 1 }
  - { name: a9a, data: a9a, C: 1 }
  - { name: w8a, data: w8a, C: 1 }
  - { name: ijcnn1, data: ijcnn1, C: 1 }
  - { name: letter, data: letter, C: 1, budget: { seconds: 3 } }
  - { name: usps, data: usps, C: 1, budget: { seconds: 4 } }
  - { name: leukemia-lasso, data: leukemia, l1: 3.854529979e-3 }
  - { name: covtype, data: covtype.binary, C: 1, budget: { seconds: 6 } }
  - { name: news-wide, data: 20news.binary, C: 10, intercept: false, budget: { seconds: 4 } }
  - { name: news-lasso, data: 20news.binary, l1: 3.182733544e-5, budget: { seconds: 10 } }
  - { name: news-20, data: 20news, C: 10, budget: { seconds: 20 } }
  - { name: chunk, data: conll2000_chunk, features: all, C: 1, budget: { seconds: 20 } }
  - { name: covtype-7, data: covtype, C: 1, budget: { seconds: 300 } }

solvers:
  - auto

  - &liblinear
    name: liblinear
    command: [../peers/.venv/bin/python, ../peers/run_liblinear.py]
    solver: primal
    first_tolerance: 1.0e-4
    problems: [spambase, a9a, w8a, ijcnn1, covtype, news-wide]
  - { <<: *liblinear, solver: dual, first_tolerance: 1.0e-1, problems: news-wide }
  - { <<: *liblinear, solver: l1, problems: [leukemia-lasso, news-lasso] }

  - &sklearn
    name: sklearn
    command: [../peers/.venv/bin/python, ../peers/run_sklearn.py]
    solver: newton-cholesky
    layout: dense
    first_tolerance: 1.0e-4
    problems: covtype-7
  - { <<: *sklearn, threads: [1, 2], problems: [spambase, ijcnn1, covtype] }
  - { <<: *sklearn, solver: newton-cg, threads: [1, 2], problems: [letter, usps] }
  - { <<: *sklearn, solver: newton-cg, layout: sparse, threads: 1, problems: a9a }
  - { <<: *sklearn, solver: newton-cg, layout: sparse, threads: 1, first_tolerance: 1.0e-6, problems: news-20 }
  - { <<: *sklearn, solver: lbfgs, layout: sparse, threads: 1, first_tolerance: 1.0e-6, problems: w8a }

  - name: glum
    command: [../peers/.venv/bin/python, ../peers/run_glum.py]
    layout: [sparse, split]
    threads: [1, 2]
    problems: [a9a, covtype]

  - name: skglm
    command: [../peers/.venv/bin/python, ../peers/run_skglm.py]
    first_tolerance: 1.0e-6
    startup_seconds: 300
    problems: [leukemia-lasso, news-lasso]

  - name: cyanure
    command: [../peers/.venv/bin/python, ../peers/run_cyanure.py]
    first_tolerance: 1.0e-4
    problems: [news-wide, chunk]

  - name: glmnet
    command: [../peers/.r/bin/Rscript, ../peers/run_glmnet.R]
    first_tolerance: 1.0e-7
    problems: [spambase, leukemia-lasso]

targets: 1.0e-6
budget: { seconds: 1 }
seeds: 3
repeats: 5
threads: 2

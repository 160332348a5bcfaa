# As peers.yaml, on other data sets and at other penalties.
title: auto against its peers, on further problems

problems:
  - { name: mushrooms, data: mushrooms, C: 1 }
  - { name: a9a-100, data: a9a, C: 100 }
  - { name: a9a-0.01, data: a9a, C: 0.01 }
  - { name: digits, data: digits, C: 1 }
  - { name: reviews, data: movie_reviews, C: 1 }
  - { name: reviews-l1, data: movie_reviews, l1: 5e-4 }
  - { name: w8a-l1, data: w8a, l1: 2e-5 }
  - { name: news-l1-weak, data: 20news.binary, l1: 3.182733544e-6, budget: { seconds: 8 } }
  - { name: digits-l1, data: digits, l1: 5.56e-4, budget: { seconds: 8 } }

solvers:
  - auto
  - &liblinear
    name: liblinear
    command: [../peers/.venv/bin/python, ../peers/run_liblinear.py]
    solver: l1
    first_tolerance: 1.0e-4
    problems: [reviews-l1, w8a-l1, news-l1-weak]
  - { <<: *liblinear, solver: primal, problems: [mushrooms, a9a-100, a9a-0.01, reviews] }
  - &sklearn
    name: sklearn
    command: [../peers/.venv/bin/python, ../peers/run_sklearn.py]
    solver: newton-cholesky
    threads: 1
    first_tolerance: 1.0e-4
    problems: [mushrooms, a9a-100, digits]
  - { <<: *sklearn, solver: newton-cg, problems: [digits, reviews, a9a-0.01] }
  - name: glmnet
    command: [../peers/.r/bin/Rscript, ../peers/run_glmnet.R]
    first_tolerance: 1.0e-7
    path: 8
    problems: [reviews-l1, w8a-l1, digits-l1]

targets: 1.0e-6
budget: { seconds: 2 }
repeats: 3
threads: 2

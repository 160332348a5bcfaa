# Every peer at every setting, to find those that peers.yaml should race. It takes hours; try a
# part with `--only PROBLEM` or `--only SOLVER`.
title: A survey of the peers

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
  - { name: covtype-7, data: covtype, C: 1, budget: { seconds: 180 } }
  - { name: ppattach, data: ppattach, C: 1, budget: { seconds: 30, iterations: 5 } }

solvers:
  - { name: gis, problems: ppattach }
  - { name: iis, problems: ppattach }
  - name: nltk
    command: [../peers/.venv/bin/python, ../peers/run_nltk.py]
    algorithm: [gis, iis]
    problems: ppattach

  - name: auto
    problems: &all
      [spambase, a9a, w8a, ijcnn1, letter, usps, leukemia-lasso, covtype, news-wide, news-lasso,
       news-20, chunk, covtype-7]
  - name: liblinear
    command: [../peers/.venv/bin/python, ../peers/run_liblinear.py]
    solver: [primal, dual, l1]
    threads: [1, 2]
    problems: *all
  - name: sklearn
    command: [../peers/.venv/bin/python, ../peers/run_sklearn.py]
    solver: [lbfgs, newton-cg, newton-cholesky, liblinear, sag, saga]
    layout: [dense, sparse]
    threads: [1, 2]
    problems: *all
  - name: glum
    command: [../peers/.venv/bin/python, ../peers/run_glum.py]
    layout: [dense, sparse, split]
    threads: [1, 2]
    problems: [spambase, a9a, w8a, ijcnn1, covtype, leukemia-lasso]
  - name: skglm
    command: [../peers/.venv/bin/python, ../peers/run_skglm.py]
    startup_seconds: 300
    problems: *all
  - name: cyanure
    command: [../peers/.venv/bin/python, ../peers/run_cyanure.py]
    solver: [auto, miso, catalyst-miso, qning-miso]
    threads: [1, 2]
    problems: *all
  - name: glmnet
    command: [../peers/.r/bin/Rscript, ../peers/run_glmnet.R]
    path: [1, 8]
    problems: *all

targets: 1.0e-6
budget: { seconds: 1 }
repeats: 3
threads: 2

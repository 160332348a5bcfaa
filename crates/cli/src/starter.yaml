# Run it with `logitlab bench logitlab.yaml`. `logitlab solvers` lists the solvers with their
# parameters, and `logitlab datasets` the data sets that can be named in place of a file.
title: A first race

problems:
  # Wisconsin diagnostic breast cancer: William Wolberg, W. Nick Street and Olvi Mangasarian (1995),
  # UCI Machine Learning Repository, CC BY 4.0.
  - name: tumours
    data: wdbc.csv              # CSV, LIBSVM or events, from this file's folder
    target: y
    standardize: true
    l2: [1.0e-2, 1.0e-4]        # a list is a grid

solvers:
  - auto
  - newton
  - lbfgs
  - gradient
  - { name: minibatch, batch_size: [8, 64] }
  # - { plugin: libmy_solver.so }
  # - { name: mine, command: [python3, mine.py] }

targets: [1.0e-2, 1.0e-4, 1.0e-6]   # gaps: (F − F*) / (F(0) − F*)
budget: { seconds: 1, passes: 2000 }
seeds: 3
repeats: 5

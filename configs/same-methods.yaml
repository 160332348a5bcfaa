# The classical solvers against the same methods in scikit-learn and NLTK. `cargo xtask install-peers`
# installs those. NLTK ignores the penalty, so compare its seconds per iteration, in the trace.
title: The same method, here and elsewhere

problems:
  - { name: spambase, data: spambase, C: 1, standardize: true }
  - { name: a9a, data: a9a, C: 1 }
  - { name: w8a, data: w8a, C: 1 }
  - { name: ijcnn1, data: ijcnn1, C: 1 }
  - { name: letter, data: letter, C: 1, budget: { seconds: 4 } }
  - { name: ppattach, data: ppattach, C: 1, budget: { seconds: 30, iterations: 3 } }

solvers:
  - { name: newton, problems: &tables [spambase, a9a, w8a, ijcnn1, letter] }
  - { name: lbfgs, problems: *tables }
  - name: sklearn
    command: [../peers/.venv/bin/python, ../peers/run_sklearn.py]
    solver: [newton-cholesky, lbfgs]
    threads: [1, 2]
    first_tolerance: 1.0e-4
    problems: *tables
  - { name: gis, problems: ppattach }
  - { name: iis, problems: ppattach }
  - name: nltk
    command: [../peers/.venv/bin/python, ../peers/run_nltk.py]
    algorithm: [gis, iis]
    problems: ppattach

targets: 1.0e-6
budget: { seconds: 2 }
repeats: 3
threads: 2

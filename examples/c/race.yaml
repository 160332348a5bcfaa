# The solver in C against two built-in ones. The top of spectral.c says how to compile it.
problems:
  - name: spambase
    data: ../../datasets/spambase.csv
    target: y
    standardize: true
    l2: 1.0e-2
solvers:
  - { plugin: ../../target/libspectral.so }
  - gradient
  - lbfgs
targets: [1.0e-2, 1.0e-4, 1.0e-6]
budget: { seconds: 5 }
repeats: 3

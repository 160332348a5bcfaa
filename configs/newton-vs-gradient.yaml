# The textbook claim: Newton's method needs far fewer iterations than gradient descent, and wins on
# time until the features grow many. The report plots both against the number of columns.
title: Newton against gradient descent, as the features grow

problems:
  - name: correlated
    data: { kind: two-class, rows: 10000, columns: [8, 16, 32, 64, 128, 256, 512, 1024, 2048], correlation: 0.9 }
    l2: 1.0e-3
  - name: independent
    data: { kind: two-class, rows: 10000, columns: [8, 16, 32, 64, 128, 256, 512, 1024, 2048] }
    l2: 1.0e-3

solvers:
  - newton
  - gradient
  - { name: gradient, momentum: nesterov }
  - newton-cg
  - lbfgs

targets: [1.0e-2, 1.0e-4, 1.0e-6]
budget: { seconds: 10 }
repeats: 3

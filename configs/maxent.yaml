# Iterative scaling against quasi-Newton methods on maximum-entropy models with a Gaussian prior.
title: GIS and IIS against quasi-Newton

problems:
  - name: reviews             # scaled word counts: long events of very unequal length
    data: movie_reviews
    features: seen
    standardize: true
    l2: 1
  - name: digits              # real-valued features and ten classes
    data: digits
    features: seen
    l2: 1.0e-1
  - name: tagging             # a few indicator predicates an event, as in a tagger
    data: { kind: events, rows: 20000, columns: 2000, classes: 8, density: 0.005 }
    test: { sample: 1 }
    C: 1
  - name: choices             # signed general features f(x, y), five candidates an event
    data: { kind: grouped, rows: 5000, columns: 30 }
    test: { sample: 1 }
    l2: 1.0e-3

solvers:
  - gis
  - iis
  - gradient
  - lbfgs
  - { name: bfgs, problems: &narrow [digits, choices] }
  - { name: dfp, problems: *narrow }
  - newton-cg
  - auto

targets: [1.0e-2, 1.0e-4, 1.0e-6]
budget: { seconds: 3 }
repeats: 5

# Every classical solver, and `auto`, with default parameters on real data that ship with logitlab.
title: The classical solvers on real data

problems:
  - name: spam                # two classes: 4,601 e-mails by 57 frequencies
    data: spambase
    standardize: true
    l2: 1.0e-3
  - name: digits              # ten classes: 1,797 images of 8 × 8 pixels
    data: digits
    standardize: true
    l2: 1.0e-2
  - name: reviews             # sparse text: 2,000 film reviews by 24,087 word counts
    data: movie_reviews
    l2: 1.0e-1
  - name: reviews-maxent      # maximum entropy: a weight for each (word, label) pair that was seen
    data: movie_reviews
    features: seen
    standardize: true
    l2: 1

solvers:
  - auto
  - gradient
  - { name: gradient, step: [constant, decay] }
  - { name: gradient, momentum: nesterov }
  - sgd
  - minibatch
  - perceptron
  - { name: newton, problems: &narrow [spam, digits] }   # these four keep a dense matrix, which
  - { name: fisher, problems: *narrow }                  # for the reviews takes 5 GB or more
  - { name: dfp, problems: *narrow }
  - { name: bfgs, problems: *narrow }
  - newton-cg
  - lbfgs
  - gis
  - iis

targets: [1.0e-2, 1.0e-4, 1.0e-6]
budget: { seconds: 0.5, passes: 10000 }
seeds: 3
repeats: 5

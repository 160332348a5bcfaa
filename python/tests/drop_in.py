"""A pytest plugin that runs scikit-learn's own tests on these estimators; see docs/python.md."""

from sklearn import linear_model

import logitlab

OURS = logitlab.LogisticRegression, logitlab.LogisticRegressionCV
linear_model.LogisticRegression, linear_model.LogisticRegressionCV = OURS

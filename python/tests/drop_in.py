"""A pytest plugin that runs scikit-learn's own tests on these estimators; see docs/python.md."""

import logitlab
from sklearn import linear_model

OURS = logitlab.LogisticRegression, logitlab.LogisticRegressionCV
linear_model.LogisticRegression, linear_model.LogisticRegressionCV = OURS

"""Bagging cuts a tree's variance, and does little for a stable learner."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression

import bagblend as bb

X, y = make_friedman1(1000, n_features=5, noise=1.0, random_state=0)
data = X[:300], y[:300], X[300:], y[300:]

estimators = {
    "tree": bb.TreeRegressor(),
    "bagged trees": bb.BaggingRegressor(bb.TreeRegressor(), 50),
    "linear": LinearRegression(),
    "bagged linear": bb.BaggingRegressor(LinearRegression(), 20),
}
results = {
    name: bb.diagnostics.bias_variance(estimator, *data, n_rounds=30, random_state=0)
    for name, estimator in estimators.items()
}
for name, (loss, bias, variance) in results.items():
    print(f"{name:<14} loss {loss:5.2f} = bias {bias:5.2f} + variance {variance:5.2f}")

_, biases, variances = zip(*results.values(), strict=True)
_, ax = plt.subplots(layout="constrained")
ax.bar(list(results), biases, label="bias and noise")
ax.bar(list(results), variances, bottom=biases, label="variance")
ax.set(ylabel="mean squared error", title="What bagging removes")
ax.legend()
plt.show()

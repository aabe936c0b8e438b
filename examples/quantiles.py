"""A forest's quantiles follow noise that grows from left to right, and is skewed."""

import matplotlib.pyplot as plt
import numpy as np

import bagblend as bb

rng = np.random.default_rng(0)
x = rng.uniform(0, 10, 6000)
y = 2 * np.sin(x) + (0.2 + x / 5) * rng.exponential(size=6000)
X, y, X_test, y_test = x[:3000, None], y[:3000], x[3000:, None], y[3000:]

tree = bb.TreeRegressor(min_samples_leaf=50)
bag = bb.BaggingRegressor(tree, keep_targets=True, oob_score=True, random_state=0).fit(X, y)

low, high = bag.predict_quantiles(X_test, [0.05, 0.95]).T
coverage = np.mean((low <= y_test) & (y_test <= high))
print(f"{coverage:.0%} of new targets lie between the 5% and 95% quantiles")

grid = np.linspace(0, 10, 400)
low, median, high = bag.predict_quantiles(grid[:, None], [0.05, 0.5, 0.95]).T
_, ax = plt.subplots(layout="constrained")
ax.scatter(X_test, y_test, s=3, color="grey", label="new rows")
ax.fill_between(grid, low, high, alpha=0.3, label="5% to 95%")
ax.plot(grid, median, label="median")
ends = bag.predict_interval(grid[:, None], level=0.9)
ax.plot(grid, ends, "--", color="black", linewidth=1, label=["90% interval", "_upper"])
ax.set(xlabel="x", ylabel="y", title="Quantiles follow the noise")
ax.legend()
plt.show()

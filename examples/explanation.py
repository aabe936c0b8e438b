"""Why a forest predicts what it does: for one patient, and for all of them."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

import bagblend as bb

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
forest = bb.BaggingRegressor(bb.TreeRegressor(min_samples_leaf=5), random_state=0).fit(X, y)

explanation = forest.explain(X)
totals = explanation.base_values + explanation.values.sum(axis=1)
largest_gap = abs(totals - forest.predict(X)).max()
print(f"The values add up to the predictions, to within {largest_gap:.0e}.")

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
bb.plot.explanation(explanation, row=0, max_bars=6, ax=left)
bb.plot.explanation(explanation, ax=right)
plt.show()

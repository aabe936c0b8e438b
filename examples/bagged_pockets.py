"""Bagging 25 pockets of 1,000 updates on noisy data: the vote is steadier than its members."""

import matplotlib.pyplot as plt
import numpy as np

import bagblend as bb

rng = np.random.default_rng(3)
X = rng.uniform(-1, 1, size=(10_060, 2))
y = np.where(X[:, 1] > 0.6 * X[:, 0], 1, -1)
y[rng.random(len(y)) < 0.15] *= -1
X_train, y_train, X_test, y_test = X[:60], y[:60], X[60:], y[60:]

bag = bb.BaggingClassifier(bb.PocketClassifier(max_updates=1000), 25, random_state=0)
bag.fit(X_train, y_train)

member_error = np.mean([1 - member.score(X_test, y_test) for member in bag.estimators_])
bag_error = 1 - bag.score(X_test, y_test)
print(f"test error: a pocket {member_error:.3f}, their vote {bag_error:.3f}, the noise 0.15")

bb.plot.members(bag, X_train, y_train).set_title("25 bagged pockets")
plt.show()

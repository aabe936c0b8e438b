"""A vote of many perceptrons on separable data lands near the widest margin."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

import bagblend as bb

X, y = make_blobs(60, centers=[(-2, -1.5), (2, 1.5)], cluster_std=0.7, random_state=2)

# Every member sees every row, and differs only in the mistakes that it happens to correct.
bag = bb.BaggingClassifier(bb.PocketClassifier(), 501, bootstrap=False, random_state=0).fit(X, y)
widest = SVC(kernel="linear", C=1e6).fit(X, y)

probes = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), size=(4000, 2))
sides = widest.predict(probes)
member_gap = np.mean(bag.predict_members(probes) != sides[:, np.newaxis])
vote_gap = np.mean(bag.predict(probes) != sides)
print(f"area unlike the widest margin: a perceptron {member_gap:.1%}, the vote {vote_gap:.1%}")

ax = bb.plot.members(bag, X, y)
normal, offset = widest.coef_[0], widest.intercept_[0]
foot = -offset * normal / (normal @ normal)
ax.axline(foot, slope=-normal[0] / normal[1], color="C3", linestyle="--", zorder=5)
ax.set_title("A vote of 501 perceptrons, and the widest margin (dashed)")
plt.show()

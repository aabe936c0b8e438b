"""A vote of one horizontal and two vertical stumps separates what no single stump can."""

import matplotlib.pyplot as plt
import numpy as np

import bagblend as bb

X = np.random.default_rng(0).uniform(0, 1, size=(200, 2))
opinions = {"left": X[:, 0] < 0.7, "right": X[:, 0] > 0.3, "high": X[:, 1] > 0.55}
y = sum(opinions.values()) >= 2

# Each stump learns one of the three cuts.
stumps = [(name, bb.StumpClassifier().fit(X, opinion)) for name, opinion in opinions.items()]
vote = bb.BlendingClassifier(stumps, "uniform", cv="prefit", voting="hard").fit(X, y)

best_stump = bb.StumpClassifier(criterion="error").fit(X, y)
print(f"accuracy: the best stump {best_stump.score(X, y):.2f}, the vote {vote.score(X, y):.2f}")

bb.plot.members(vote, X, y).set_title("A vote of three stumps")
plt.show()

"""A bag exported to ONNX gives the same probabilities in ONNX Runtime."""

import matplotlib.pyplot as plt
import numpy as np
from onnxruntime import InferenceSession
from sklearn.datasets import make_moons

import bagblend as bb

X, y = make_moons(300, noise=0.25, random_state=0)
bag = bb.BaggingClassifier(bb.TreeClassifier(min_samples_leaf=3), 50, random_state=0).fit(X, y)
session = InferenceSession(bb.export.to_onnx(bag).SerializeToString())

across, up = np.meshgrid(np.linspace(-2, 3, 150), np.linspace(-1.5, 2, 150))
grid = np.column_stack([across.ravel(), up.ravel()])
ours = bag.predict_proba(grid)
[theirs] = session.run(["probabilities"], {"X": grid})
difference = abs(ours - theirs).max()
print(f"largest difference: {difference}")

_, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for ax, title, shares in zip(axes, ["bagblend", "ONNX Runtime"], [ours, theirs], strict=True):
    ax.pcolormesh(across, up, shares[:, 1].reshape(up.shape), cmap="coolwarm", alpha=0.6)
    ax.scatter(*X.T, c=y, cmap="coolwarm", s=10)
    ax.set_title(title)
plt.show()

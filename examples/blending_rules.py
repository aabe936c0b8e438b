"""All the blending rules, on scikit-learn's diabetes data."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor

import bagblend as bb

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)

members = [
    ("ridge", Ridge(alpha=0.1)),
    ("neighbours", KNeighborsRegressor(15)),
    ("forest", bb.BaggingRegressor(bb.TreeRegressor(max_features=3), random_state=0)),
    ("stump", bb.StumpRegressor(random_state=0)),
]
rules = {name: name for name in ("best", "uniform", "linear", "greedy", "conditional", "stack")}
rules["weighted"] = bb.rules.Weighted([3, 2, 2, 1])

blends = {
    name: bb.BlendingRegressor(members, rule, random_state=0).fit(X_train, y_train)
    for name, rule in rules.items()
}
models = blends["uniform"].named_estimators_ | blends
scores = {name: model.score(X_test, y_test) for name, model in models.items()}
for name, score in scores.items():
    print(f"{name:<12} test R² {score:.3f}")

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
left.barh(
    list(scores), list(scores.values()), color=["C0" if n in rules else "0.6" for n in scores]
)
left.invert_yaxis()
left.set(xlabel="test R²", title="Members (grey) and rules")
bb.plot.weights(blends["linear"], ax=right).set_title("The linear rule")
plt.show()

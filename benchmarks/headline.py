"""The jobs that lead the report: each benchmark's name, and its title."""

HEADLINE = {
    "stump_fit": "Fit 1,000 stumps",
    "stump_prediction[1-100000-10]": "Predict with 1,000 stumps",
    "fit_pockets[A]": "Fit 200 pockets",
    "predict_with_1000_pockets[A-predict]": "Predict with 1,000 pockets",
    "tree_fit[forest]": "Fit a random forest",
    "tree_fit[bagged]": "Fit bagged trees",
    "forest_prediction[predict]": "Predict with a forest",
    "bootstrap_indices": "Bootstrap indices",
    "weighted_sign_vote[(200000, 1000)-6-C]": "Weighted sign vote",
    "weighted_mean[(200000, 1000)-0.87-C]": "Weighted mean",
    "non_negative_linear_blend[auto]": "Non-negative linear blend",
    "greedy_blend": "Greedy blend",
}

#include "scenarios.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/random.hpp"

namespace testing {

using namespace bagblend;

constexpr std::int64_t kCategories = 20;

Sample::Sample(std::size_t row_count, std::size_t column_count, std::size_t classes, bool gaps)
    : rows(row_count), columns(column_count) {
  detail::Random random(rows * columns + classes);
  const auto uniform = [&] { return static_cast<double>(random.next() >> 11U) * 0x1p-53; };
  for (std::size_t row = 0; row < rows; ++row) {
    double signal = uniform();
    double value = 0;
    for (std::size_t column = 0; column < columns; ++column) {
      if (column % 4 < 2) value = uniform();
      if (column % 4 == 2) value = random.below(4) / 4.0;
      signal += value;
      const bool missing = gaps && column % 2 == 0 && random.below(8) == 0;
      values.push_back(missing ? std::numeric_limits<double>::quiet_NaN() : value);
    }
    if (classes == 0) {
      targets.push_back(1e3 + signal);
    } else {
      const double share =
          std::clamp(2 * signal / static_cast<double>(columns + 1) - 0.4, 0.0, 0.99);
      labels.push_back(static_cast<std::int32_t>(share * static_cast<double>(classes)));
    }
    weights.push_back(row % 11 == 3 ? 0 : uniform());
    groups.push_back(static_cast<std::int32_t>(row / 3));
  }
  floats.assign(values.begin(), values.end());
}

Dataset Sample::data(bool as_floats) const {
  if (!starts.empty()) {
    const SparseView<double> view{stored.data(), indices.data(), starts.data(), rows, columns};
    return {.features = view, .labels = labels, .targets = targets};
  }
  return {.features = as_floats ? Features(row_major(floats.data(), rows, columns))
                                : Features(row_major(values.data(), rows, columns)),
          .labels = labels,
          .targets = targets};
}

Sample Scenario::sample(std::size_t rows) const {
  Sample made(rows, columns, classes, gaps);
  for (std::size_t cell = 0; mostly_zero && cell < made.values.size(); ++cell) {
    if (detail::mix(cell) % 40 != 0) made.values[cell] = made.floats[cell] = 0;
  }
  for (std::size_t row = 0; categories && row < rows; ++row) {
    double& value = made.values[row * columns + 1];
    value = std::floor(value * (kCategories + 1)) + kUnseenCategory;
  }
  for (std::size_t cell = 0; as_sparse && cell <= made.values.size(); ++cell) {
    if (cell % columns == 0) made.starts.push_back(static_cast<std::int32_t>(made.stored.size()));
    if (cell == made.values.size() || made.values[cell] == 0) continue;
    made.stored.push_back(made.values[cell]);
    made.indices.push_back(static_cast<std::int32_t>(cell % columns));
  }
  return made;
}

Bag Scenario::fit(const Sample& sample, const Execution& execution,
                  std::size_t most_members) const {
  Dataset data = sample.data(floats);
  if (weighted) data.weights = sample.weights;
  if (grouped) {
    data.groups = sample.groups;
    data.schema = {.labels = {"no", "yes"},
                   .column_names = {"a", "b", "c", "d", "e", "f", "g"},
                   .categories = {{2, {true, 1, 2.5, "text"}}}};
  }
  if (categories) {
    data.schema.kinds.assign(columns, ColumnKind::number);
    data.schema.kinds[1] = ColumnKind::category;
    for (std::int64_t code = 0; code < kCategories; ++code)
      data.schema.categories[1].push_back(code);
  }
  BagOptions limited = options;
  limited.members = std::min(options.members, most_members);
  Bag bag = fit_bag(data, learner, limited, execution);
  if (!link) return bag;

  Blend blend{.voting = options.voting, .link = *link};
  const double least = *link == Link::average ? 0 : -0.2;
  for (std::size_t member = 1; member <= bag.size(); ++member) {
    blend.weights.push_back(least + static_cast<double>(member % 7) / 10);
  }
  if (*link != Link::average) blend.intercept.assign(std::max<std::size_t>(bag.classes(), 1), 0.3);
  return bag.with_blend(blend).with_metadata({{{"text", "note"}}, {{"array", {1, 2}}}});
}

std::vector<Scenario> scenarios() {
  const Pocket pocket{.max_updates = 80};
  const Tree forest{.max_features = "sqrt"};
  const Tree shallow{.criterion = Criterion::entropy, .max_depth = 4, .min_samples_leaf = 3};
  Tree extra;
  extra.splitter = Splitter::random;
  extra.max_leaf_nodes = 20;
  const BagOptions few{.members = 5, .seed = 1};
  const BagOptions many{.members = 70, .seed = 2};
  const auto with = [](BagOptions options, const Sampling& sampling, Voting voting = Voting::soft) {
    options.sampling = sampling;
    options.voting = voting;
    return options;
  };
  const Sampling blocks{.scheme = Scheme::blocks, .block_length = 5};
  const Sampling half{.fraction = 0.5, .with_replacement = false};
  const Sampling subspaces{.columns = 4, .columns_with_replacement = true};
  return {
      {.name = "pockets", .learner = pocket, .options = {.members = 20}, .floats = true},
      {.name = "many_pockets", .learner = Pocket{.max_updates = 20}, .options = many},
      {.name = "pockets_of_4", .learner = pocket, .classes = 4, .options = with(few, subspaces)},
      {.name = "weighted_pockets",
       .learner = pocket,
       .options = with(few, half),
       .weighted = true,
       .link = Link::softmax},
      {.name = "stumps", .learner = Stump{}, .options = many, .floats = true},
      {.name = "entropy_stumps",
       .learner = Stump{.criterion = Criterion::entropy},
       .classes = 5,
       .options = with(many, {.scheme = Scheme::stratified}),
       .gaps = true,
       .link = Link::softmax},
      {.name = "error_stumps",
       .learner = Stump{.criterion = Criterion::error},
       .options = with(many, {.fraction = 2.0, .columns = 2}, Voting::hard),
       .weighted = true},
      {.name = "regression_stumps",
       .learner = Stump{},
       .classes = 0,
       .options = with(many, blocks),
       .gaps = true,
       .link = Link::sum},
      {.name = "forest", .learner = forest, .options = {.members = 20}, .floats = true},
      {.name = "one_tree",
       .learner = Tree{},
       .classes = 9,
       .options = {.members = 1},
       .gaps = true},
      {.name = "trees_of_2_columns", .learner = Tree{}, .columns = 2, .options = few, .gaps = true},
      {.name = "sparse_forest",
       .learner = forest,
       .classes = 3,
       .columns = 12,
       .options = {.members = 2},
       .gaps = true,
       .mostly_zero = true},
      {.name = "forest_of_a_sparse_matrix",
       .learner = forest,
       .columns = 12,
       .options = {.members = 2},
       .gaps = true,
       .mostly_zero = true,
       .as_sparse = true},
      {.name = "forest_of_categories",
       .learner = forest,
       .classes = 3,
       .options = {.members = 2},
       .gaps = true,
       .categories = true},
      {.name = "extra_trees", .learner = extra, .classes = 0, .options = few, .gaps = true},
      {.name = "balanced_trees",
       .learner = shallow,
       .classes = 3,
       .options = with(few, {.scheme = Scheme::balanced}, Voting::hard),
       .link = Link::average},
      {.name = "grouped_trees",
       .learner = shallow,
       .options = few,
       .weighted = true,
       .grouped = true},
      {.name = "regression_trees", .learner = Tree{}, .classes = 0, .options = few, .gaps = true},
      {.name = "quantile_trees",
       .learner = Tree{.min_samples_leaf = 3},
       .classes = 0,
       .options = {.members = 5, .sampling = half, .keep_targets = true},
       .weighted = true},
      {.name = "weighted_regression_trees",
       .learner = forest,
       .classes = 0,
       .options = with(few, half),
       .weighted = true},
  };
}

}  // namespace testing

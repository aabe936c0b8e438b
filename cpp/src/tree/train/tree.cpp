// Checks a Tree's parameters, and makes it a Learner.
#include "bagblend/tree.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <variant>

#include "runtime/errors.hpp"
#include "tree/train/tree_trainer.hpp"

namespace bagblend {
namespace {

using detail::require;

template <class Limit>
void check_limit(const char* name, const Limit& limit, std::int64_t least) {
  const auto check = [&](auto value, bool valid) {
    require(valid, name, " is ", value, ". Use a whole number of at least ", least,
            ", or a fraction in (0, 1].");
  };
  if (const auto* count = std::get_if<std::int64_t>(&limit)) check(*count, *count >= least);
  if (const auto* share = std::get_if<double>(&limit)) check(*share, *share > 0 && *share <= 1);
}

void check_class_weight(const ClassWeights& class_weight) {
  if (const auto* rule = std::get_if<std::string>(&class_weight)) {
    require(*rule == "balanced", "class_weight '", *rule,
            "' is unknown. Use 'balanced', or a weight for each class.");
  }
  if (const auto* weights = std::get_if<std::vector<double>>(&class_weight)) {
    for (const double weight : *weights) {
      require(std::isfinite(weight) && weight >= 0, "class_weight holds ", weight,
              ". Use finite weights of at least 0.");
    }
  }
}

void check(const Tree& tree) {
  require(tree.max_depth.value_or(1) >= 1, "max_depth is ", tree.max_depth.value_or(1),
          ". Use at least 1, or none for no limit.");
  require(tree.max_leaf_nodes.value_or(2) >= 2, "max_leaf_nodes is ",
          tree.max_leaf_nodes.value_or(2), ". Use at least 2, or none for no limit.");
  check_limit("min_samples_split", tree.min_samples_split, 2);
  check_limit("min_samples_leaf", tree.min_samples_leaf, 1);
  check_limit("max_features", tree.max_features, 1);
  if (const auto* rule = std::get_if<std::string>(&tree.max_features)) {
    require(*rule == "sqrt" || *rule == "log2", "max_features '", *rule,
            "' is unknown. Use 'sqrt', 'log2', a number of columns or a fraction.");
  }
  check_class_weight(tree.class_weight);
  require(tree.min_impurity_decrease >= 0, "min_impurity_decrease is ", tree.min_impurity_decrease,
          ". Use at least 0.");
  require(tree.ccp_alpha >= 0, "ccp_alpha is ", tree.ccp_alpha, ". Use at least 0.");
  require(tree.min_weight_fraction_leaf >= 0 && tree.min_weight_fraction_leaf <= 0.5,
          "min_weight_fraction_leaf is ", tree.min_weight_fraction_leaf,
          ". Use a fraction from 0 to 0.5.");
  for (const int direction : tree.monotonic_cst) {
    require(direction >= -1 && direction <= 1, "monotonic_cst holds ", direction,
            ". Use -1, 0 or 1 for each column.");
  }
}

void check_against(const Tree& tree, const detail::Training& training) {
  const std::size_t classes = training.shape.classes;
  require(classes > 0 || std::holds_alternative<std::monostate>(tree.class_weight),
          "class_weight does not suit regression. Give the rows weights instead.");
  if (const auto* weights = std::get_if<std::vector<double>>(&tree.class_weight)) {
    require(weights->size() == classes, "class_weight has ", weights->size(), " weights for ",
            classes, " classes. Give one for each class.");
  }
  if (!tree.monotonic_cst.empty()) {
    require(tree.monotonic_cst.size() == training.features.columns(), "monotonic_cst has ",
            tree.monotonic_cst.size(), " entries for ", training.features.columns(),
            " columns. Give one for each column.");
    require(classes <= 2, "monotonic_cst cannot hold for ", classes,
            " classes, which have no order. Fit each class against the rest.");
    for (const auto& listed : training.schema.categories) {
      require(tree.monotonic_cst[listed.first] == 0 ||
                  training.schema.kind(listed.first) != ColumnKind::category,
              "monotonic_cst constrains column ", listed.first,
              ", whose categories have no order. Make it an ordered category, or give it 0.");
    }
  }
  if (tree.criterion == Criterion::poisson && classes == 0) {
    const auto [low, high] = std::ranges::minmax(training.targets);
    require(low >= 0 && high > 0,
            "criterion 'poisson' needs targets that are not negative and not ",
            "all 0, but they run from ", low, " to ", high, ". Use 'squared_error'.");
  }
}

// A Value holds no list, so a list is recorded as JSON text.
template <class Number>
Value to_value(const std::vector<Number>& numbers) {
  std::string text = "[";
  for (const Number number : numbers) {
    std::array<char, 32> digits{};
    if (text.size() > 1) text += ',';
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return text + ']';
}

template <class Scalar>
Value to_value(const Scalar& value) {
  return value;
}

template <class... Kinds>
Value to_value(const std::variant<Kinds...>& choice) {
  return std::visit([](const auto& value) { return to_value(value); }, choice);
}

LearnerInfo describe(const Tree& tree) {
  LearnerInfo info{"tree",
                   {{"criterion", std::string(criterion_name(tree.criterion))},
                    {"max_depth", tree.max_depth ? Value(*tree.max_depth) : Value()},
                    {"min_samples_split", to_value(tree.min_samples_split)},
                    {"min_samples_leaf", to_value(tree.min_samples_leaf)},
                    {"max_features", to_value(tree.max_features)}}};
  // The rest are recorded only if set, so that files which lack them describe the same learner.
  const auto record = [&](bool is_set, const char* name, const auto& value) {
    if (is_set) info.parameters[name] = to_value(value);
  };
  record(tree.splitter == Splitter::random, "splitter", std::string("random"));
  record(tree.class_weight.index() != 0, "class_weight", tree.class_weight);
  record(tree.max_leaf_nodes.has_value(), "max_leaf_nodes", tree.max_leaf_nodes.value_or(0));
  record(tree.min_impurity_decrease > 0, "min_impurity_decrease", tree.min_impurity_decrease);
  record(tree.min_weight_fraction_leaf > 0, "min_weight_fraction_leaf",
         tree.min_weight_fraction_leaf);
  record(tree.ccp_alpha > 0, "ccp_alpha", tree.ccp_alpha);
  record(!tree.monotonic_cst.empty(), "monotonic_cst", tree.monotonic_cst);
  record(!tree.count_repeats, "count_repeats", false);
  return info;
}

}  // namespace

Tree::operator Learner() const {
  check(*this);
  return {.info = describe(*this),
          .accepts_missing = true,
          .prepare = [tree = *this](const detail::Training& training) {
            check_against(tree, training);
            return std::make_unique<detail::TreeTrainer>(tree, training);
          }};
}

}  // namespace bagblend

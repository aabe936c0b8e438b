#include "tree/train/options.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>

#include "runtime/errors.hpp"
#include "tree/train/tree_trainer.hpp"

namespace bagblend {
namespace {

template <class Limit>
void check_limit(const char* name, const Limit& limit, std::int64_t least) {
  const auto check = [&](auto value, bool valid) {
    detail::require(valid, name, " is ", value, ". Use a whole number of at least ", least,
                    ", or a fraction in (0, 1].");
  };
  if (const auto* count = std::get_if<std::int64_t>(&limit)) check(*count, *count >= least);
  if (const auto* share = std::get_if<double>(&limit)) check(*share, *share > 0 && *share <= 1);
}

void check(const Tree& tree) {
  detail::require(tree.max_depth.value_or(1) >= 1, "max_depth is ", tree.max_depth.value_or(1),
                  ". Use at least 1, or none for no limit.");
  check_limit("min_samples_split", tree.min_samples_split, 2);
  check_limit("min_samples_leaf", tree.min_samples_leaf, 1);
  check_limit("max_features", tree.max_features, 1);
  if (const auto* rule = std::get_if<std::string>(&tree.max_features)) {
    detail::require(*rule == "sqrt" || *rule == "log2", "max_features '", *rule,
                    "' is unknown. Use 'sqrt', 'log2', a number of columns or a fraction.");
  }
}

template <class Limit>
Value to_value(const Limit& limit) {
  return std::visit([](const auto& value) { return Value(value); }, limit);
}

// Never more than rows + 1, which already forbids every split.
std::size_t resolve_rows(const RowLimit& limit, std::size_t rows) {
  if (const auto* count = std::get_if<std::int64_t>(&limit)) {
    return std::min(static_cast<std::size_t>(*count), rows + 1);
  }
  return static_cast<std::size_t>(std::ceil(std::get<double>(limit) * static_cast<double>(rows)));
}

std::size_t resolve_columns(const ColumnLimit& limit, std::size_t columns) {
  const auto all = static_cast<double>(columns);
  double wanted = all;
  if (const auto* count = std::get_if<std::int64_t>(&limit)) wanted = static_cast<double>(*count);
  if (const auto* share = std::get_if<double>(&limit)) wanted = *share * all;
  if (const auto* rule = std::get_if<std::string>(&limit)) {
    wanted = *rule == "sqrt" ? std::sqrt(all) : std::ilogb(all);
  }
  return static_cast<std::size_t>(std::clamp(wanted, 1.0, all));
}

}  // namespace

Tree::operator Learner() const {
  check(*this);
  return {.info = {"tree",
                   {{"criterion", std::string(criterion_name(criterion))},
                    {"max_depth", max_depth ? Value(*max_depth) : Value()},
                    {"min_samples_split", to_value(min_samples_split)},
                    {"min_samples_leaf", to_value(min_samples_leaf)},
                    {"max_features", to_value(max_features)}}},
          .accepts_missing = true,
          .prepare = [tree = *this](const detail::Training& training) {
            return std::make_unique<detail::TreeTrainer>(tree, training);
          }};
}

detail::TreeOptions detail::resolve_options(const Tree& tree, std::size_t rows,
                                            std::size_t columns) {
  const std::size_t min_leaf = resolve_rows(tree.min_samples_leaf, rows);
  const std::size_t min_split = std::max(resolve_rows(tree.min_samples_split, rows), 2 * min_leaf);
  return {.criterion = tree.criterion,
          .max_depth = static_cast<std::size_t>(tree.max_depth.value_or(kMaxCount)),
          .min_split = static_cast<std::uint32_t>(std::min(min_split, rows + 1)),
          .min_leaf = static_cast<std::uint32_t>(min_leaf),
          .columns_per_node = resolve_columns(tree.max_features, columns)};
}

}  // namespace bagblend

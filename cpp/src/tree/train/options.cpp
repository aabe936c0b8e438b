#include "tree/train/options.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>

namespace bagblend::detail {
namespace {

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

TreeOptions resolve_options(const Tree& tree, std::size_t rows, std::size_t columns) {
  const std::size_t min_leaf = resolve_rows(tree.min_samples_leaf, rows);
  const std::size_t min_split = std::max(resolve_rows(tree.min_samples_split, rows), 2 * min_leaf);
  return {.criterion = tree.criterion,
          .max_depth = static_cast<std::size_t>(tree.max_depth.value_or(kMaxCount)),
          .min_split = static_cast<std::uint32_t>(std::min(min_split, rows + 1)),
          .min_leaf = static_cast<std::uint32_t>(min_leaf),
          .columns_per_node = resolve_columns(tree.max_features, columns),
          .tree = &tree};
}

}  // namespace bagblend::detail

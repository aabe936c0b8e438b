#include "tree/train/columns/duplicate_columns.hpp"

#include <map>
#include <string_view>

#include "runtime/strategy.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// An ordered map, because comparing two columns usually ends at their first rows.
std::vector<std::uint32_t> find_originals(const MatrixView<std::uint32_t>& ranks,
                                          std::span<const std::uint32_t> columns) {
  std::map<std::string_view, std::uint32_t> first_with_ranks;
  std::vector<std::uint32_t> originals(ranks.columns);
  for (const std::uint32_t column : columns) {
    const std::string_view bytes(reinterpret_cast<const char*>(&ranks(0, column)),
                                 ranks.rows * sizeof(std::uint32_t));
    originals[column] = first_with_ranks.emplace(bytes, column).first->second;
  }
  if (first_with_ranks.size() == columns.size()) originals.clear();
  return originals;
}

std::span<const std::uint32_t> DuplicateFilter::keep(std::span<const std::uint32_t> originals,
                                                     std::span<const std::uint32_t> columns,
                                                     std::uint64_t node_seed) {
  if (originals.empty() || !use_strategy(Strategy::duplicate_columns, true)) return columns;
  constexpr std::uint32_t kNowhere = ~0U;
  places_.resize(originals.size(), kNowhere);
  kept_.clear();
  for (const std::uint32_t column : columns) {
    std::uint32_t unlisted = kNowhere;
    std::uint32_t& place = column < originals.size() ? places_[originals[column]] : unlisted;
    if (place == kNowhere) {
      place = static_cast<std::uint32_t>(kept_.size());
      kept_.push_back(column);
    } else if (column_priority(node_seed, column) > column_priority(node_seed, kept_[place])) {
      kept_[place] = column;
    }
  }
  for (const std::uint32_t column : kept_) {
    if (column < originals.size()) places_[originals[column]] = kNowhere;
  }
  return kept_;
}

}  // namespace bagblend::detail

#include "tree/train/twins.hpp"

#include <map>
#include <string_view>

#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// An ordered map, because comparing two columns usually ends at their first rows.
std::vector<std::uint32_t> find_first_twins(const MatrixView<std::uint32_t>& ranks,
                                            std::span<const std::uint32_t> columns) {
  std::map<std::string_view, std::uint32_t> first_with_ranks;
  std::vector<std::uint32_t> first_twins(ranks.columns);
  for (const std::uint32_t column : columns) {
    const std::string_view bytes(reinterpret_cast<const char*>(&ranks(0, column)),
                                 ranks.rows * sizeof(std::uint32_t));
    first_twins[column] = first_with_ranks.emplace(bytes, column).first->second;
  }
  if (first_with_ranks.size() == columns.size()) first_twins.clear();
  return first_twins;
}

std::span<const std::uint32_t> TwinFilter::contenders(std::span<const std::uint32_t> first_twins,
                                                      std::span<const std::uint32_t> columns,
                                                      std::uint64_t node_key) {
  if (first_twins.empty()) return columns;
  places_.resize(first_twins.size());
  contenders_.clear();
  for (const std::uint32_t column : columns) {
    const std::uint32_t first = first_twins[column];
    // A place may be left over from another node.
    std::uint32_t& place = places_[first];
    if (place >= contenders_.size() || first_twins[contenders_[place]] != first) {
      place = static_cast<std::uint32_t>(contenders_.size());
      contenders_.push_back(column);
    } else if (column_priority(node_key, column) > column_priority(node_key, contenders_[place])) {
      contenders_[place] = column;
    }
  }
  return contenders_;
}

}  // namespace bagblend::detail

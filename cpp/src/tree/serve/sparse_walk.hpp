// Walks trees over sparse rows, 64 at a time.
//
// Trees on sparse columns are long chains, down which nearly every row takes the side of zero. So
// the rows at a split are a bit mask, and only those that store a value in its column are tested.
// One step down a chain then serves all the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tree/serve/forest_layout.hpp"

namespace bagblend::detail {

// The place of a column among the plan's plain ones, or their number if no split tests it.
inline std::size_t plain_place(const ForestPlan& plan, std::size_t column) {
  const std::size_t place = plan.plain_places[column];
  return place < plan.plain.size() && plan.plain[place] == column ? place : plan.plain.size();
}

class SparseRows {
 public:
  static constexpr std::size_t kMostRows = 64;

  // The plan has no encodings.
  SparseRows(const ForestPlan& plan, const Features& rows);

  // Writes what a walk of the tree's layout would report for each row.
  void find_leaves(std::size_t tree, std::uint32_t* leaves);

 private:
  struct StoredColumn {
    // Those that store a value.
    std::uint64_t rows = 0;
    // Where the first row's would be in values_.
    std::size_t first = 0;
  };
  struct Branch {
    std::uint32_t link;
    std::uint64_t rows;
  };

  const ForestPlan& plan_;
  std::uint64_t all_rows_;
  // By place in the plan.
  std::vector<StoredColumn> columns_;
  Buffer<double> values_;
};

}  // namespace bagblend::detail

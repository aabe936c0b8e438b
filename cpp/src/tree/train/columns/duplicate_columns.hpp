// Columns with the same ranks in every row offer the same splits, so a node need search only the
// one that would win their ties.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"

namespace bagblend::detail {

// For each of `columns`, its original: the first column with the same ranks. Empty if no two are
// alike. `ranks` lie by column.
std::vector<std::uint32_t> find_originals(const MatrixView<std::uint32_t>& ranks,
                                          std::span<const std::uint32_t> columns);

class DuplicateFilter {
 public:
  // The columns that the node must search. They last until the next call. Columns past the end of
  // `originals` are all kept.
  std::span<const std::uint32_t> keep(std::span<const std::uint32_t> originals,
                                      std::span<const std::uint32_t> columns,
                                      std::uint64_t node_seed);

 private:
  std::vector<std::uint32_t> kept_;
  // For each original, where in kept_ its duplicate is.
  std::vector<std::uint32_t> places_;
};

}  // namespace bagblend::detail

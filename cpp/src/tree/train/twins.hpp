// Columns with the same ranks in every row are *twins*. They offer the same splits, so a node need
// search only the one that would win their ties.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"

namespace bagblend::detail {

// For each of `columns`, the first of its twins; empty if none has any. `ranks` lie by column.
std::vector<std::uint32_t> find_first_twins(const MatrixView<std::uint32_t>& ranks,
                                            std::span<const std::uint32_t> columns);

class TwinFilter {
 public:
  // The columns that the node must search. They last until the next call.
  std::span<const std::uint32_t> contenders(std::span<const std::uint32_t> first_twins,
                                            std::span<const std::uint32_t> columns,
                                            std::uint64_t node_key);

 private:
  std::vector<std::uint32_t> contenders_;
  // Where among them each first twin is represented.
  std::vector<std::uint32_t> places_;
};

}  // namespace bagblend::detail

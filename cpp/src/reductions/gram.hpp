// Gram matrices of members' outputs, from which the blending rules learn their weights.
//
// A block of rows is packed once and multiplied with itself while it is in the cache. Each entry
// is summed in an order that the data alone fixes, so the bits are the same for any thread count
// and instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

// The matrix [scale × values − basis × lines, basis], which is never formed whole.
struct GramRows {
  Features values{};
  double scale = 1.0;
  // (rows, terms) and (terms, columns of values), in C order. There may be no terms.
  std::span<const double> basis{};
  std::span<const double> lines{};
  // One a row, none negative.
  std::span<const double> weights{};
  std::span<const std::int32_t> folds{};

  [[nodiscard]] std::size_t terms() const { return lines.size() / values.columns(); }
  [[nodiscard]] std::size_t width() const { return values.columns() + terms(); }
};

// Σ weight × row × rowᵀ over each fold's rows, as (folds, width × width).
Matrix<double> fold_grams(const GramRows& input, std::size_t folds, const Execution& execution);

// Packed rows and partial sums are padded to a multiple of this, which every tile divides.
inline constexpr std::size_t kGramPadding = 24;

BAGBLEND_DECLARE_KERNELS(
    // Adds these rows' products to the lower triangle of `sums`. `packed` has a line for each row,
    // with zeros in the padding; it and `sums` both have this stride. Meanwhile the `upcoming`
    // rows are fetched into the cache.
    void add_to_gram(const GramRows& input, std::span<const std::size_t> rows,
                     std::span<const std::size_t> upcoming, double* packed, double* sums,
                     std::size_t stride);)

}  // namespace bagblend::detail

// What every reduction does with its weights: check them, scale them and cut the rows into blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "bagblend/reductions.hpp"
#include "runtime/errors.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

enum class WeightRule : std::uint8_t {
  // Only ratios matter: none is negative, and each row has a positive one.
  shares,
  // Any finite numbers.
  free,
};

// The weights of a block of rows.
struct BlockWeights {
  MatrixView<double> weights;
  // Each row's Σ weight, under WeightRule::shares.
  std::span<const double> masses;
};

// Shares are scaled by a power of two where their size could make a sum overflow or underflow.
class Weighting {
 public:
  // `name` is what messages call the (rows, members) input.
  Weighting(const MemberWeights& weights, WeightRule rule, const char* name, std::size_t rows,
            std::size_t members);
  Weighting(const Weighting&) = delete;
  Weighting& operator=(const Weighting&) = delete;

  [[nodiscard]] bool is_shared() const { return given_.row_stride == 0; }
  // The scaled weights if they are shared.
  [[nodiscard]] std::span<const double> shared() const { return shared_; }
  // The weight as the caller gave it, for exact sums.
  [[nodiscard]] double exact(std::size_t row, std::size_t member) const {
    return given_(row, member);
  }

  // A bound on the error of any sum, or difference of two sums, of a row's shares in `Sum`, as a
  // fraction of its mass. It is 0 where those sums are exact.
  template <class Sum>
  [[nodiscard]] double relative_error() const {
    constexpr double kEpsilon = std::numeric_limits<Sum>::epsilon();
    return whole_mass_ * kEpsilon <= 1 ? 0 : kEpsilon * static_cast<double>(given_.columns + 2);
  }

  // Runs body(first_row, block_weights) over blocks that suit the order of `input`, on threads.
  // Each value costs about `nanoseconds`; each row needs `row_bytes` of the body's own.
  template <class T>
  void for_each_block(const MatrixView<T>& input, double nanoseconds, std::size_t row_bytes,
                      const Execution& execution,
                      FunctionRef<void(std::size_t, const BlockWeights&)> body) const {
    require(input.data != nullptr, "the view of the predictions has no data. Point it at them.");
    // Weights that differ by row are scaled into a workspace, which must share the cache.
    const std::size_t cache_bytes = std::size_t{1} << (is_shared() ? 20U : 18U);
    // In Fortran order a block reads a run from every column, and short runs defeat prefetching.
    const std::size_t run_rows = is_shared() && input.columns > 16 ? 32768 : 4096;
    const std::size_t rows = input.row_stride < input.column_stride
                                 ? run_rows
                                 : cache_bytes / (input.columns * sizeof(T));
    run(std::min(rows, cache_bytes / row_bytes), nanoseconds, execution, body);
  }

 private:
  struct Workspace;

  void run(std::size_t block_rows, double nanoseconds, const Execution& execution,
           FunctionRef<void(std::size_t, const BlockWeights&)> body) const;
  void check_row(std::size_t row) const;
  // Writes the row's shares, scaled to a mass of at most 1, and returns that mass.
  double scale_row(std::size_t row, double* scaled) const;
  BlockWeights weigh_rows(std::size_t first, std::size_t count, Workspace& workspace) const;

  WeightRule rule_;
  std::vector<double> ones_;
  MatrixView<double> given_;
  std::vector<double> shared_;
  double shared_mass_ = 0;
  // Σ weight if the weights are shared whole numbers, else infinity.
  double whole_mass_ = std::numeric_limits<double>::infinity();
};

}  // namespace bagblend::detail

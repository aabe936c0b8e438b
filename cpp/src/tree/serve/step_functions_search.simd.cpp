#include "tree/serve/step_functions_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "runtime/job.hpp"
#include "runtime/simd.hpp"
#include "tree/serve/add_rows.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

template <class T>
[[gnu::always_inline]] inline std::size_t count_below(const T* node, Vec<T> value) {
  std::uint64_t below = 0;
  for (std::size_t at = 0; at < kThresholdsPerNode<T>; at += kLanes<T>) {
    below |= mask_bits(load(node + at) < value) << at;
  }
  // Thresholds ascend, so the set bits are the lowest; the baseline has no instruction to count
  // them.
  return static_cast<std::size_t>(kVectorBytes == 16 ? std::countr_one(below)
                                                     : std::popcount(below));
}

// One column of a block of rows, on its way from values to sums.
template <class T>
class BlockColumn {
 public:
  explicit BlockColumn(const MatrixView<T>& block) : block_(block) {
    std::fill(values_.begin() + block.rows, values_.begin() + round_up(block.rows, kGroup), T{});
  }

  void find_steps(const StepFunction& function, const SearchTree<T>& tree, bool has_missing) {
    const MatrixView<T> block = block_;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < block.rows; ++row) values_[row] = block(row, function.column);
    search_root(tree.root);
    for (const Buffer<T>& level : tree.levels) {
      for (std::size_t row = 0; row < block.rows; ++row) {
        const std::size_t first = steps_[row] * kThresholdsPerNode<T>;
        steps_[row] =
            static_cast<Step>(first + count_below(&level[first], broadcast(values_[row])));
      }
    }
    if (!has_missing) return;
    for (std::size_t row = 0; row < block.rows; row += kLanes<T>) {
      const auto missing = load(&values_[row]) != load(&values_[row]);
      store(&steps_[row], missing ? broadcast<Step>(function.missing_step) : load(&steps_[row]));
    }
  }

  void add(const double* table, std::size_t outputs, double* sums) const {
    const std::span<const Step> steps(steps_.data(), block_.rows);
    // Adding is much of the work, and the common widths are quicker as constants.
    if (outputs == 1) return add_rows(steps, table, 1, sums);
    if (outputs == 2) return add_rows(steps, table, 2, sums);
    add_rows(steps, table, outputs, sums);
  }

 private:
  using Step = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  // Vectors of rows in flight.
  static constexpr std::size_t kVectors = 4;
  static constexpr std::size_t kGroup = kVectors * kLanes<T>;

  void search_root(std::span<const T> root) {
    for (std::size_t row = 0; row < block_.rows; row += kGroup) {
      std::array<Vec<Step>, kVectors> steps{};
      for (const T threshold : root) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kVectors; ++part) {
          // True is -1.
          steps[part] -=
              reinterpret<Vec<Step>>(broadcast(threshold) < load(&values_[row + part * kLanes<T>]));
        }
      }
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kVectors; ++part) {
        store(&steps_[row + part * kLanes<T>], steps[part]);
      }
    }
  }

  MatrixView<T> block_;
  alignas(64) std::array<T, kStepBlockRows> values_;
  alignas(64) std::array<Step, kStepBlockRows> steps_;
};

template <class T>
void add_functions(std::span<const StepFunction> functions, const MatrixView<T>& block,
                   bool has_missing, std::size_t outputs, double* sums) {
  BlockColumn<T> column(block);
  for (const StepFunction& function : functions) {
    column.find_steps(function, std::get<SearchTree<T>>(function.trees), has_missing);
    column.add(function.sums.data(), outputs, sums);
  }
}

}  // namespace

void add_step_functions(std::span<const StepFunction> functions, const Features& block,
                        bool has_missing, std::size_t outputs, double* sums) {
  if (const auto* floats = block.as<float>()) {
    add_functions(functions, *floats, has_missing, outputs, sums);
  } else {
    add_functions(functions, *block.as<double>(), has_missing, outputs, sums);
  }
}

BAGBLEND_SIMD_END

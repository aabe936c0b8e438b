#include "tree/serve/step_functions_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "runtime/job.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

template <class T>
[[gnu::always_inline]] inline std::size_t keys_below(const T* node, Vec<T> value) {
  std::uint64_t below = 0;
  for (std::size_t key = 0; key < kKeysPerNode<T>; key += kLanes<T>) {
    below |= mask_bits(load(node + key) < value) << key;
  }
  // Keys ascend, so the set bits are the lowest; the baseline has no instruction to count them.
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
        const std::size_t first = steps_[row] * kKeysPerNode<T>;
        steps_[row] = static_cast<Step>(first + keys_below(&level[first], broadcast(values_[row])));
      }
    }
    if (!has_missing) return;
    for (std::size_t row = 0; row < block.rows; row += kLanes<T>) {
      const auto missing = load(&values_[row]) != load(&values_[row]);
      store(&steps_[row], missing ? broadcast<Step>(function.missing_step) : load(&steps_[row]));
    }
  }

  // `Outputs` is 0 for any number; the common ones get unrolled loops.
  template <std::size_t Outputs>
  void add(const double* __restrict table, std::size_t any_outputs, double* __restrict sums) const {
    const std::size_t outputs = Outputs != 0 ? Outputs : any_outputs;
    for (std::size_t row = 0; row < block_.rows; ++row, sums += outputs) {
      const double* step = table + steps_[row] * outputs;
      if constexpr (Outputs != 0) {
        store(sums, load<double, Outputs>(sums) + load<double, Outputs>(step));
      } else {
        for (std::size_t output = 0; output < outputs; ++output) sums[output] += step[output];
      }
    }
  }

 private:
  using Step = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  // Vectors of rows in flight.
  static constexpr std::size_t kVectors = 4;
  static constexpr std::size_t kGroup = kVectors * kLanes<T>;

  void search_root(std::span<const T> root) {
    for (std::size_t row = 0; row < block_.rows; row += kGroup) {
      std::array<Vec<Step>, kVectors> steps{};
      for (const T key : root) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kVectors; ++part) {
          // True is -1.
          steps[part] -=
              reinterpret<Vec<Step>>(broadcast(key) < load(&values_[row + part * kLanes<T>]));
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
    if (outputs == 1) {
      column.template add<1>(function.sums.data(), outputs, sums);
    } else if (outputs == 2) {
      column.template add<2>(function.sums.data(), outputs, sums);
    } else {
      column.template add<0>(function.sums.data(), outputs, sums);
    }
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

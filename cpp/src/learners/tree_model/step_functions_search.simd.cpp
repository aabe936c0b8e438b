#include "learners/tree_model/step_functions_search.hpp"

#include <bit>
#include <cmath>
#include <type_traits>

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

// A template argument of 0 stands for any number; the common ones get unrolled loops.
template <std::size_t Levels, std::size_t Outputs, bool HasMissing, class T>
void add_function(const StepFunction& function, const SearchTree<T>& tree,
                  const MatrixView<T>& block, std::size_t any_outputs, double* __restrict sums) {
  const std::size_t levels = Levels != 0 ? Levels : tree.levels.size();
  const std::size_t outputs = Outputs != 0 ? Outputs : any_outputs;
  const T* keys = tree.keys.data();
  const double* table = function.sums.data();
  for (std::size_t row = 0; row < block.rows; ++row, sums += outputs) {
    const T value = block(row, function.column);
    std::size_t step = keys_below(keys, broadcast(value));
    for (std::size_t level = 1; level < levels; ++level) {
      step *= kKeysPerNode<T>;
      step += keys_below(keys + tree.levels[level] + step, broadcast(value));
    }
    // No key is below NaN, so its search ends at step 0.
    if constexpr (HasMissing) step += function.missing_step * std::size_t{std::isnan(value)};
    for (std::size_t output = 0; output < outputs; ++output) {
      sums[output] += table[step * outputs + output];
    }
  }
}

template <std::size_t Outputs, bool HasMissing, class T>
void add_functions(std::span<const StepFunction> functions, const MatrixView<T>& block,
                   std::size_t outputs, double* sums) {
  for (const StepFunction& function : functions) {
    const SearchTree<T>* tree = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      tree = &function.floats;
    } else {
      tree = &function.doubles;
    }
    if (tree->levels.size() == 1) {
      add_function<1, Outputs, HasMissing>(function, *tree, block, outputs, sums);
    } else if (tree->levels.size() == 2) {
      add_function<2, Outputs, HasMissing>(function, *tree, block, outputs, sums);
    } else {
      add_function<0, Outputs, HasMissing>(function, *tree, block, outputs, sums);
    }
  }
}

template <bool HasMissing, class T>
void add_for_outputs(std::span<const StepFunction> functions, const MatrixView<T>& block,
                     std::size_t outputs, double* sums) {
  if (outputs == 1) {
    add_functions<1, HasMissing>(functions, block, outputs, sums);
  } else if (outputs == 2) {
    add_functions<2, HasMissing>(functions, block, outputs, sums);
  } else {
    add_functions<0, HasMissing>(functions, block, outputs, sums);
  }
}

}  // namespace

void add_step_functions(std::span<const StepFunction> functions, const Features& block,
                        bool has_missing, std::size_t outputs, double* sums) {
  block.visit([&](const auto& view) {
    if (has_missing) {
      add_for_outputs<true>(functions, view, outputs, sums);
    } else {
      add_for_outputs<false>(functions, view, outputs, sums);
    }
  });
}

BAGBLEND_SIMD_END

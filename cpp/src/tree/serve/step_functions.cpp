#include "tree/serve/step_functions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "data/sparse.hpp"
#include "runtime/strategy.hpp"
#include "tree/serve/round_down.hpp"
#include "tree/serve/step_functions_search.hpp"

namespace bagblend::detail {
namespace {

// The tables may hold this many numbers, and this many more for each that the leaves hold.
constexpr std::size_t kFreeTableSize = std::size_t{1} << 18U;
constexpr std::size_t kTableSizePerLeafEntry = 8;
// Comparing a row with this many thresholds costs about as much as searching a node.
constexpr std::size_t kLargestRoot = 40;

// A stump's split. Sorting these fixes the order of every sum.
struct Cut {
  Condition condition;
  std::uint32_t member;

  bool operator<(const Cut& other) const {
    return std::tie(condition.column, condition.threshold, member) <
           std::tie(other.condition.column, other.condition.threshold, other.member);
  }
};

// A stump's leaves.
constexpr std::uint32_t kLeft = 0;
constexpr std::uint32_t kRight = 1;

void add_leaf(const WeightedMembers& terms, std::size_t member, std::uint32_t leaf, double* sums) {
  const double weight = terms.weights[member];
  terms.members[member]->leaves().emit(
      leaf, terms.signal,
      [&](std::uint32_t output, double amount) { sums[output] += weight * amount; });
}

template <class T>
SearchTree<T> make_search_tree(std::vector<T> thresholds) {
  constexpr std::size_t kNode = kThresholdsPerNode<T>;
  SearchTree<T> tree;
  while (thresholds.size() > kLargestRoot) {
    Buffer<T> level(round_up(thresholds.size() + 1, kNode), std::numeric_limits<T>::infinity());
    std::copy(thresholds.begin(), thresholds.end(), level.begin());
    thresholds.resize(level.size() / kNode - 1);
    for (std::size_t node = 0; node < thresholds.size(); ++node) {
      thresholds[node] = level[node * kNode + kNode - 1];
    }
    tree.levels.insert(tree.levels.begin(), std::move(level));
  }
  tree.root = std::move(thresholds);
  return tree;
}

// A step's sum is the right leaves of the cuts below it plus the left leaves of the rest. Adding
// up differences between leaves would let one huge leaf wipe out the others where it is not used.
StepFunction fold_column(const WeightedMembers& terms, std::span<const Cut> cuts) {
  std::vector<double> thresholds;
  for (const Cut& cut : cuts) {
    if (thresholds.empty() || cut.condition.threshold != thresholds.back()) {
      thresholds.push_back(cut.condition.threshold);
    }
  }
  const std::size_t outputs = terms.shape.outputs();
  const std::size_t steps = thresholds.size() + 1;
  std::vector<double> sums((steps + 1) * outputs);
  std::vector<double> running(outputs);
  const auto add_running = [&](std::size_t step) {
    double* row = &sums[step * outputs];
    std::transform(running.begin(), running.end(), row, row, std::plus{});
  };

  auto below = cuts.begin();
  for (std::size_t step = 1; step < steps; ++step) {
    for (; below != cuts.end() && below->condition.threshold == thresholds[step - 1]; ++below) {
      add_leaf(terms, below->member, kRight, running.data());
      add_leaf(terms, below->member, below->condition.missing_goes_left ? kLeft : kRight,
               &sums[steps * outputs]);
    }
    add_running(step);
  }
  std::fill(running.begin(), running.end(), 0.0);
  auto above = cuts.rbegin();
  for (std::size_t step = thresholds.size(); step-- > 0;) {
    for (; above != cuts.rend() && above->condition.threshold == thresholds[step]; ++above) {
      add_leaf(terms, above->member, kLeft, running.data());
    }
    add_running(step);
  }

  std::vector<float> floats(thresholds.size());
  std::transform(thresholds.begin(), thresholds.end(), floats.begin(), round_down<float>);
  return {.column = cuts.front().condition.column,
          .missing_step = static_cast<std::uint32_t>(steps),
          .trees = {make_search_tree(std::move(thresholds)), make_search_tree(std::move(floats))},
          .sums = std::move(sums)};
}

class StepFunctions final : public Scorer {
 public:
  StepFunctions(std::vector<double> constant, std::vector<StepFunction> functions)
      : constant_(std::move(constant)), functions_(std::move(functions)) {}

  // Few enough that the rows and their sums stay in cache from one column to the next.
  [[nodiscard]] std::size_t block_rows() const override {
    return std::clamp<std::size_t>(4096 / constant_.size(), 8, kStepBlockRows);
  }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return static_cast<double>(functions_.size() + 1) *
           (1.0 + 0.15 * static_cast<double>(constant_.size()));
  }
  void sum(const Features& block, bool has_missing, Need /*need*/, double* sums,
           Job& /*job*/) const override {
    const std::size_t outputs = constant_.size();
    const std::size_t rows = block.rows();
    for (std::size_t output = 0; output < outputs; ++output) {
      for (std::size_t row = 0; row < rows; ++row) sums[row * outputs + output] = constant_[output];
    }
    if (block.is_sparse()) {
      block.visit_sparse([&](const auto& view) { add_sparse(view, has_missing, sums); });
    } else {
      BAGBLEND_KERNEL(add_step_functions)(functions_, block, has_missing, outputs, sums);
    }
  }

 private:
  // Spreads the entries over just the columns that have a function.
  template <class T>
  void add_sparse(const SparseView<T>& view, bool has_missing, double* sums) const {
    Buffer<T> values(functions_.size() * view.rows, 0);
    for_each_entry(view, [&](std::size_t row, std::size_t column, T value) {
      const auto found = std::ranges::lower_bound(functions_, column, {}, &StepFunction::column);
      if (found == functions_.end() || found->column != column) return;
      values[(found - functions_.begin()) * view.rows + row] = value;
    });
    for (std::size_t index = 0; index < functions_.size(); ++index) {
      const MatrixView<T> in_every_column{&values[index * view.rows], view.rows, view.columns, 1,
                                          0};
      BAGBLEND_KERNEL(add_step_functions)({&functions_[index], 1}, in_every_column, has_missing,
                                          constant_.size(), sums);
    }
  }

  // The sum of the members that have no split.
  std::vector<double> constant_;
  std::vector<StepFunction> functions_;
};

bool tables_suit_model(const WeightedMembers& terms, std::span<const Cut> cuts) {
  std::size_t table_rows = 0;
  const Condition* last = nullptr;
  for (const Cut& cut : cuts) {
    const bool starts_column = last == nullptr || cut.condition.column != last->column;
    table_rows += starts_column ? 3 : std::size_t{cut.condition.threshold != last->threshold};
    last = &cut.condition;
  }
  const std::size_t needed = table_rows * terms.shape.outputs();
  std::size_t allowed = kFreeTableSize;
  const auto allow = [&](std::uint32_t, double) { allowed += kTableSizePerLeafEntry; };
  for (auto cut = cuts.begin(); cut != cuts.end() && allowed < needed; ++cut) {
    for (const std::uint32_t leaf : {kLeft, kRight}) {
      terms.members[cut->member]->leaves().emit(leaf, Signal::value, allow);
    }
  }
  return needed <= allowed;
}

}  // namespace

std::unique_ptr<Scorer> fold_stumps(const WeightedMembers& terms,
                                    std::span<const TreeMember* const> trees, Job& job) {
  std::vector<double> constant(terms.shape.outputs());
  std::vector<Cut> cuts;
  for (std::uint32_t member = 0; member < terms.members.size(); ++member) {
    const TreeMember& stump = *trees[member];
    if (stump.splits().size() > 1 || !stump.encodings().empty()) return nullptr;
    if (stump.splits().empty()) {
      add_leaf(terms, member, 0, constant.data());
    } else {
      cuts.push_back({stump.splits()[0].condition, member});
    }
  }
  job.checkpoint();
  std::sort(cuts.begin(), cuts.end());
  if (!use_strategy(Strategy::step_functions, tables_suit_model(terms, cuts))) return nullptr;

  std::vector<StepFunction> functions;
  for (auto first = cuts.begin(); first != cuts.end();) {
    job.checkpoint();
    const auto last = std::find_if(first, cuts.end(), [&](const Cut& cut) {
      return cut.condition.column != first->condition.column;
    });
    functions.push_back(fold_column(terms, {first, last}));
    first = last;
  }
  return std::make_unique<StepFunctions>(std::move(constant), std::move(functions));
}

}  // namespace bagblend::detail

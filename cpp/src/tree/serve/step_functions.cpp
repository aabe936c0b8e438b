#include "tree/serve/step_functions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "tree/model/tree_member.hpp"
#include "tree/serve/step_functions_search.hpp"

namespace bagblend::detail {
namespace {

// The tables may hold this many numbers, and this many more for each that the leaves hold.
constexpr std::size_t kFreeTableSize = std::size_t{1} << 18U;
constexpr std::size_t kTableSizePerLeafEntry = 8;
// Comparing a row with this many keys costs about as much as searching a node.
constexpr std::size_t kLargestRoot = 40;

// Where a member splits. Sorting these fixes the order of every sum.
struct Cut {
  double threshold;
  std::uint32_t column;
  std::uint32_t member;

  bool operator<(const Cut& other) const {
    return std::tie(column, threshold, member) <
           std::tie(other.column, other.threshold, other.member);
  }
};

const TreeMember& stump_at(const Ensemble& ensemble, std::size_t member) {
  return static_cast<const TreeMember&>(*ensemble.members[member]);
}

void add_leaf(const Ensemble& ensemble, std::size_t member, std::uint32_t link, double* sums) {
  const double weight = ensemble.weights[member];
  ensemble.members[member]->leaves().emit(
      link & ~kLeafLink, ensemble.signal,
      [&](std::uint32_t output, double amount) { sums[output] += weight * amount; });
}

float rounded_down(double threshold) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const auto nearest = static_cast<float>(std::clamp<double>(threshold, -kLargest, kLargest));
  return nearest > threshold ? std::nextafter(nearest, -std::numeric_limits<float>::infinity())
                             : nearest;
}

template <class T>
SearchTree<T> make_search_tree(std::vector<T> keys) {
  constexpr std::size_t kNode = kKeysPerNode<T>;
  SearchTree<T> tree;
  while (keys.size() > kLargestRoot) {
    Buffer<T> level(round_up(keys.size() + 1, kNode), std::numeric_limits<T>::infinity());
    std::copy(keys.begin(), keys.end(), level.begin());
    keys.resize(level.size() / kNode - 1);
    for (std::size_t node = 0; node < keys.size(); ++node) {
      keys[node] = level[node * kNode + kNode - 1];
    }
    tree.levels.insert(tree.levels.begin(), std::move(level));
  }
  tree.root = std::move(keys);
  return tree;
}

// A step's sum is the right leaves of the cuts below it plus the left leaves of the rest. Adding
// up differences between leaves would let one huge leaf wipe out the others where it is not used.
StepFunction fold_column(const Ensemble& ensemble, std::span<const Cut> cuts) {
  std::vector<double> thresholds;
  for (const Cut& cut : cuts) {
    if (thresholds.empty() || cut.threshold != thresholds.back()) {
      thresholds.push_back(cut.threshold);
    }
  }
  const std::size_t outputs = ensemble.shape.outputs();
  const std::size_t steps = thresholds.size() + 1;
  std::vector<double> sums((steps + 1) * outputs);
  std::vector<double> running(outputs);
  const auto add_running = [&](std::size_t step) {
    double* row = &sums[step * outputs];
    std::transform(running.begin(), running.end(), row, row, std::plus{});
  };

  auto below = cuts.begin();
  for (std::size_t step = 1; step < steps; ++step) {
    for (; below != cuts.end() && below->threshold == thresholds[step - 1]; ++below) {
      const Split& split = stump_at(ensemble, below->member).splits()[0];
      add_leaf(ensemble, below->member, split.right, running.data());
      add_leaf(ensemble, below->member,
               split.condition.missing_goes_left ? split.left : split.right,
               &sums[steps * outputs]);
    }
    add_running(step);
  }
  std::fill(running.begin(), running.end(), 0.0);
  auto above = cuts.rbegin();
  for (std::size_t step = thresholds.size(); step-- > 0;) {
    for (; above != cuts.rend() && above->threshold == thresholds[step]; ++above) {
      add_leaf(ensemble, above->member, stump_at(ensemble, above->member).splits()[0].left,
               running.data());
    }
    add_running(step);
  }

  std::vector<float> floats(thresholds.size());
  std::transform(thresholds.begin(), thresholds.end(), floats.begin(), rounded_down);
  return {.column = cuts.front().column,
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
    BAGBLEND_KERNEL(add_step_functions)(functions_, block, has_missing, outputs, sums);
  }

 private:
  // The sum of the members that have no split.
  std::vector<double> constant_;
  std::vector<StepFunction> functions_;
};

bool tables_suit_model(const Ensemble& ensemble, std::span<const Cut> cuts) {
  std::size_t table_rows = 0;
  for (std::size_t index = 0; index < cuts.size(); ++index) {
    if (index == 0 || cuts[index].column != cuts[index - 1].column) {
      table_rows += 3;
    } else if (cuts[index].threshold != cuts[index - 1].threshold) {
      ++table_rows;
    }
  }
  const std::size_t needed = table_rows * ensemble.shape.outputs();
  std::size_t allowed = kFreeTableSize;
  const auto allow = [&](std::uint32_t, double) { allowed += kTableSizePerLeafEntry; };
  for (auto cut = cuts.begin(); cut != cuts.end() && allowed < needed; ++cut) {
    const TreeMember& stump = stump_at(ensemble, cut->member);
    for (const std::uint32_t link : {stump.splits()[0].left, stump.splits()[0].right}) {
      stump.leaves().emit(link & ~kLeafLink, Signal::value, allow);
    }
  }
  return needed <= allowed;
}

}  // namespace

std::unique_ptr<Scorer> fold_stumps(const Ensemble& ensemble, Job& job) {
  std::vector<double> constant(ensemble.shape.outputs());
  std::vector<Cut> cuts;
  for (std::uint32_t member = 0; member < ensemble.members.size(); ++member) {
    const TreeMember& stump = stump_at(ensemble, member);
    if (stump.splits().size() > 1) return nullptr;
    if (stump.splits().empty()) {
      add_leaf(ensemble, member, stump.root(), constant.data());
    } else {
      cuts.push_back({stump.splits()[0].condition.threshold, stump.splits()[0].column(), member});
    }
  }
  job.checkpoint();
  std::sort(cuts.begin(), cuts.end());
  if (!tables_suit_model(ensemble, cuts)) return nullptr;

  std::vector<StepFunction> functions;
  for (auto first = cuts.begin(); first != cuts.end();) {
    job.checkpoint();
    const auto last = std::find_if(first, cuts.end(),
                                   [&](const Cut& cut) { return cut.column != first->column; });
    functions.push_back(fold_column(ensemble, {first, last}));
    first = last;
  }
  return std::make_unique<StepFunctions>(std::move(constant), std::move(functions));
}

}  // namespace bagblend::detail

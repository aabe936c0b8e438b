#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "tree/model/tree_builder.hpp"
#include "tree/train/node.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {
namespace {

// A leaf's mean is rounded the same way whatever order its rows were left in.
void sort_by_row(const SampleRows& sample) {
  std::vector<std::tuple<std::uint32_t, std::uint32_t, double>> rows;
  rows.reserve(sample.size());
  for (std::size_t at = 0; at < sample.size(); ++at)
    rows.emplace_back(sample.rows[at], sample.counts[at], sample.targets[at]);
  std::ranges::sort(rows);
  for (std::size_t at = 0; at < sample.size(); ++at)
    std::tie(sample.rows[at], sample.counts[at], sample.targets[at]) = rows[at];
}

class LeafMaker {
 public:
  LeafMaker(const TreeContext& tree, TreeBuilder& builder) : tree_(tree), builder_(builder) {}

  void add(const SampleRows& sample, const EstimateBounds& bounds) {
    if (tree_.classes == 0 && !std::ranges::is_sorted(sample.rows)) sort_by_row(sample);
    const RelativeWeights weight_of(tree_.weights, sample);
    if (tree_.classes == 0) {
      const auto target_of = [&](std::size_t index) { return sample.targets[index]; };
      const TargetMoments moments = target_moments(sample.size(), target_of, weight_of);
      builder_.add_estimate(
          bounds.clip(moments.mean),
          {PowerOfTwo(weight_of.exponent())(moments.weight), sample.size(), moments.variance});
      if (tree_.keep_targets) builder_.keep_targets(sample.size(), target_of, weight_of);
      return;
    }
    const std::span<const std::uint32_t> labels = sample.labels;
    double weight = 0;
    bool is_pure = true;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      weight += weight_of(index);
      is_pure &= labels[index] == labels[0];
    }
    const NodeStatistics statistics{PowerOfTwo(weight_of.exponent())(weight), sample.size()};
    if (bounds.low > 0 || bounds.high < 1) {
      const ClassWeight last = class_weights(labels, weight_of).back();
      const double second = bounds.clip(last.label == 1 ? last.weight / weight : 0);
      builder_.add_probabilities(std::array<ClassWeight, 2>{{{0, 1 - second}, {1, second}}},
                                 statistics);
    } else if (is_pure) {
      builder_.add_class(labels[0], statistics);
    } else {
      builder_.add_class_weights(class_weights(labels, weight_of), statistics);
    }
  }

 private:
  std::span<const ClassWeight> class_weights(std::span<const std::uint32_t> labels,
                                             const RelativeWeights& weight_of) {
    by_label_.resize(tree_.classes);
    present_.clear();
    for (std::size_t index = 0; index < labels.size(); ++index) {
      double& sum = by_label_[labels[index]];
      const double weight = weight_of(index);
      if (sum == 0 && weight > 0) present_.push_back({labels[index], 0});
      sum += weight;
    }
    std::ranges::sort(present_, {}, &ClassWeight::label);
    for (ClassWeight& entry : present_) entry.weight = std::exchange(by_label_[entry.label], 0.0);
    return present_;
  }

  const TreeContext& tree_;
  TreeBuilder& builder_;
  // All zero between leaves.
  std::vector<double> by_label_;
  std::vector<ClassWeight> present_;
};

// In a loop of its own, the cache misses of many splits overlap.
std::vector<double> find_thresholds(const TreeColumns& columns,
                                    std::span<const GrownSplit> splits) {
  std::vector<double> thresholds(splits.size());
  std::ranges::transform(splits, thresholds.begin(), [&](const GrownSplit& split) {
    const double low = columns.value(split.low_row, split.column);
    const double high = columns.value(split.high_row, split.column);
    return std::isnan(high) ? kAbovePresent : threshold_between(low, high, split.fraction);
  });
  return thresholds;
}

std::vector<float> find_importances(std::span<const GrownSplit> splits) {
  if (splits.empty()) return {};
  const int unit = std::ranges::max(splits, {}, &GrownSplit::unit_exponent).unit_exponent;
  const auto decrease = [unit](const GrownSplit& split) {
    return split.unit_exponent == unit ? split.decrease
                                       : std::ldexp(split.decrease, split.unit_exponent - unit);
  };
  double total = 0;
  for (const GrownSplit& split : splits) total += decrease(split);
  std::vector<float> importances(splits.size());
  std::ranges::transform(splits, importances.begin(), [&](const GrownSplit& split) {
    return total > 0 ? static_cast<float>(decrease(split) / total) : 0;
  });
  return importances;
}

}  // namespace

MemberPtr assemble_tree(const TreeContext& tree, std::span<const GrownSplit> splits) {
  const std::vector<double> thresholds = find_thresholds(tree.columns, splits);
  const std::vector<float> importances = find_importances(splits);
  TreeBuilder builder(tree.classes, splits.size());
  for (const Encoding& encoding : tree.columns.encodings()) builder.add_encoding(encoding);
  LeafMaker leaves(tree, builder);

  // A range of the sample is a leaf unless it is the next split's.
  struct Range {
    std::size_t first;
    std::size_t end;
    EstimateBounds bounds;
  };
  std::vector<Range> pending{{0, tree.sample.size(), {}}};
  for (std::size_t next = 0; !pending.empty();) {
    const auto [first, end, bounds] = pending.back();
    pending.pop_back();
    if (next == splits.size() || splits[next].first != first || splits[next].end != end) {
      leaves.add(tree.sample.part(first, end - first), bounds);
      continue;
    }
    const GrownSplit& split = splits[next];
    Condition condition{thresholds[next], tree.columns.source(split.column), split.missing_left};
    condition.encoding = tree.columns.encoding(split.column);
    builder.add_split(condition, importances[next]);
    const int direction = tree.options.direction(split.column);
    pending.push_back({split.middle, end, bounds.of_child(direction, split.middle_estimate, true)});
    pending.push_back(
        {first, split.middle, bounds.of_child(direction, split.middle_estimate, false)});
    ++next;
  }
  return builder.finish();
}

}  // namespace bagblend::detail

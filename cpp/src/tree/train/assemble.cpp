#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "tree/model/tree_builder.hpp"
#include "tree/train/growth.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {
namespace {

class LeafMaker {
 public:
  LeafMaker(const Training& training, TreeBuilder& builder)
      : training_(training), builder_(builder) {}

  void add(const Samples& samples) {
    const RelativeWeights weight_of(training_.weights, samples);
    if (training_.shape.classes == 0) {
      const TargetMoments moments = target_moments(
          samples.size(), [&](std::size_t index) { return samples.targets[index]; }, weight_of);
      builder_.add_estimate(moments.mean, {PowerOfTwo(weight_of.exponent())(moments.weight),
                                           samples.size(), moments.variance});
      return;
    }
    const std::span<const std::uint32_t> labels = samples.labels;
    double weight = 0;
    bool is_pure = true;
    for (std::size_t index = 0; index < labels.size(); ++index) {
      weight += weight_of(index);
      is_pure &= labels[index] == labels[0];
    }
    const NodeStatistics statistics{PowerOfTwo(weight_of.exponent())(weight), samples.size()};
    if (is_pure) {
      builder_.add_class(labels[0], statistics);
    } else {
      builder_.add_class_weights(class_weights(labels, weight_of), statistics);
    }
  }

 private:
  std::span<const ClassWeight> class_weights(std::span<const std::uint32_t> labels,
                                             const RelativeWeights& weight_of) {
    by_label_.resize(training_.shape.classes);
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

  const Training& training_;
  TreeBuilder& builder_;
  // All zero between leaves.
  std::vector<double> by_label_;
  std::vector<ClassWeight> present_;
};

// In a loop of its own, the cache misses of many splits overlap.
std::vector<double> find_thresholds(const Features& features, std::span<const Fork> forks) {
  std::vector<double> thresholds(forks.size());
  features.visit([&](const auto& view) {
    std::ranges::transform(forks, thresholds.begin(), [&](const Fork& fork) {
      const double low = view(fork.low_row, fork.column);
      const double high = view(fork.high_row, fork.column);
      return std::isnan(high) ? kAbovePresent : threshold_between(low, high);
    });
  });
  return thresholds;
}

std::vector<float> find_importances(std::span<const Fork> forks) {
  if (forks.empty()) return {};
  const int unit = std::ranges::max(forks, {}, &Fork::unit_exponent).unit_exponent;
  const auto decrease = [unit](const Fork& fork) {
    return fork.unit_exponent == unit ? fork.decrease
                                      : std::ldexp(fork.decrease, fork.unit_exponent - unit);
  };
  double total = 0;
  for (const Fork& fork : forks) total += decrease(fork);
  std::vector<float> importances(forks.size());
  std::ranges::transform(forks, importances.begin(), [&](const Fork& fork) {
    return total > 0 ? static_cast<float>(decrease(fork) / total) : 0;
  });
  return importances;
}

}  // namespace

MemberPtr assemble_tree(const Plot& plot, std::span<const Fork> forks) {
  const std::vector<double> thresholds = find_thresholds(plot.training.features, forks);
  const std::vector<float> importances = find_importances(forks);
  TreeBuilder builder(plot.training.shape.classes, forks.size());
  LeafMaker leaves(plot.training, builder);

  // A range of samples is a leaf unless it is the next fork's.
  std::vector<std::pair<std::size_t, std::size_t>> pending{{0, plot.samples.size()}};
  for (std::size_t next = 0; !pending.empty();) {
    const auto [first, end] = pending.back();
    pending.pop_back();
    if (next == forks.size() || forks[next].first != first || forks[next].end != end) {
      leaves.add(plot.samples.part(first, end - first));
      continue;
    }
    const Fork& fork = forks[next];
    builder.add_split({thresholds[next], fork.column, fork.missing_left}, importances[next]);
    pending.emplace_back(fork.middle, end);
    pending.emplace_back(first, fork.middle);
    ++next;
  }
  return builder.finish();
}

}  // namespace bagblend::detail

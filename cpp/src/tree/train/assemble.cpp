#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "tree/model/tree_member.hpp"
#include "tree/train/growth.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {
namespace {

class LeafMaker {
 public:
  explicit LeafMaker(const Plot& plot) : plot_(plot), leaves_(plot.training.shape.classes) {}

  // The link to a new leaf of the samples [first, end).
  std::uint32_t add(std::size_t first, std::size_t end) {
    const Samples samples = plot_.samples.part(first, end - first);
    return kLeafLink | (leaves_.classes() == 0 ? add_mean(samples) : add_classes(samples));
  }
  Leaves& leaves() { return leaves_; }

 private:
  std::uint32_t add_mean(const Samples& samples) {
    const RelativeWeights weight_of(plot_.training.weights, samples);
    return leaves_.add_estimate(leaf_estimate(
        samples.size(), [&](std::size_t index) { return samples.targets[index]; }, weight_of));
  }

  std::uint32_t add_classes(const Samples& samples) {
    const std::span<const std::uint32_t> labels = samples.labels;
    if (std::ranges::equal(labels.first(labels.size() - 1), labels.subspan(1))) return labels[0];
    const RelativeWeights weight_of(plot_.training.weights, samples);
    by_label_.resize(leaves_.classes());
    present_.clear();
    for (std::size_t index = 0; index < labels.size(); ++index) {
      double& sum = by_label_[labels[index]];
      const double weight = weight_of(index);
      if (sum == 0 && weight > 0) present_.push_back({labels[index], 0});
      sum += weight;
    }
    std::ranges::sort(present_, {}, &ClassWeight::label);
    for (ClassWeight& entry : present_) entry.weight = std::exchange(by_label_[entry.label], 0.0);
    return leaves_.add_distribution(present_);
  }

  const Plot& plot_;
  Leaves leaves_;
  // All zero between leaves.
  std::vector<double> by_label_;
  std::vector<ClassWeight> present_;
};

// Left to the end, where the cache misses of many splits overlap.
void set_tests(const Features& features, std::span<const Fork> forks, std::span<Split> splits) {
  features.visit([&](const auto& view) {
    for (std::size_t index = 0; index < forks.size(); ++index) {
      Split& split = splits[index];
      split.test = forks[index].test;
      const double low = view(forks[index].low_row, split.column());
      const double high = view(forks[index].high_row, split.column());
      split.threshold = std::isnan(high) ? kAbovePresent : threshold_between(low, high);
    }
  });
}

void set_importances(std::span<const Fork> forks, std::span<Split> splits) {
  const int unit = std::ranges::max(forks, {}, &Fork::unit_exponent).unit_exponent;
  const auto decrease = [unit](const Fork& fork) {
    return fork.unit_exponent == unit ? fork.decrease
                                      : std::ldexp(fork.decrease, fork.unit_exponent - unit);
  };
  double total = 0;
  for (const Fork& fork : forks) total += decrease(fork);
  for (std::size_t index = 0; index < forks.size(); ++index) {
    splits[index].importance = total > 0 ? static_cast<float>(decrease(forks[index]) / total) : 0;
  }
}

}  // namespace

MemberPtr assemble_tree(const Plot& plot, std::span<const Fork> forks) {
  LeafMaker leaves(plot);
  if (plot.training.shape.classes == 0) leaves.leaves().reserve(forks.size() + 1);
  std::vector<Split> splits(forks.size());

  // A range is a leaf unless it is the next fork's.
  struct Branch {
    std::size_t first;
    std::size_t end;
    std::uint32_t* link;
  };
  std::uint32_t root = 0;
  std::uint32_t next = 0;
  std::vector<Branch> pending{{0, plot.samples.size(), &root}};
  while (!pending.empty()) {
    const auto [first, end, link] = pending.back();
    pending.pop_back();
    if (next == forks.size() || forks[next].first != first || forks[next].end != end) {
      *link = leaves.add(first, end);
      continue;
    }
    pending.push_back({forks[next].middle, end, &splits[next].right});
    pending.push_back({first, forks[next].middle, &splits[next].left});
    *link = next++;
  }

  if (!forks.empty()) {
    set_tests(plot.training.features, forks, splits);
    set_importances(forks, splits);
  }
  return std::make_shared<TreeMember>(root, std::move(splits), std::move(leaves.leaves()));
}

}  // namespace bagblend::detail

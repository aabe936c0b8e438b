#include "tree/train/node_sums.hpp"

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"

BAGBLEND_SIMD_BEGIN

CountTotals sum_counts(const SampleRows& sample, double* weights) {
  const std::uint32_t* all_counts = sample.counts.data();
  const std::uint32_t* labels = sample.labels.data();
  Words all{};
  Words odd_labels{};
  Words largest{};
  for_each_vector<kWordLanes>(sample.size(), [&](std::size_t first, std::size_t count) {
    const Words counts = load_partial(all_counts + first, count);
    all += counts;
    largest = maximum(largest, counts);
    if (labels != nullptr) odd_labels += counts & -(load_partial(labels + first, count) & 1U);
    store(weights + first, low_reals(counts));
    store(weights + first + kRealLanes, high_reals(counts));
  });
  return {fold<Fold::sum>(all), fold<Fold::sum>(odd_labels), fold<Fold::most>(largest)};
}

TargetRange range_of(std::span<const double> targets) {
  Reals low = broadcast(targets[0]);
  Reals high = low;
  for_each_vector<kRealLanes>(targets.size(), [&](std::size_t first, std::size_t count) {
    const Reals values = first_lanes<double>(count) ? load_partial(&targets[first], count) : low;
    low = minimum(low, values);
    high = maximum(high, values);
  });
  return {fold<Fold::least>(low), fold<Fold::most>(high)};
}

double scale_targets(std::span<const double> targets, const double* weights, TargetScale scale,
                     double* weighted) {
  Reals sums{};
  for_each_vector<kRealLanes>(targets.size(), [&](std::size_t first, std::size_t count) {
    Reals values = load_partial(&targets[first], count);
    scale.apply(values);
    values = first_lanes<double>(count) ? load(weights + first) * values : Reals{};
    store(weighted + first, values);
    sums += values;
  });
  return fold<Fold::sum>(sums);
}

BAGBLEND_SIMD_END

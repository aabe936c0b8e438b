#include "learners/tree/node.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learners/splits/criteria.hpp"

namespace bagblend::detail {
namespace {

// The exponent that brings `total` just under the limit of nearest_whole.
int headroom(double total) { return kSumBits - 1 - range_exponent(0, total); }

void load_counts(Node& node) {
  std::uint32_t count = 0;
  std::uint32_t count_bits = 0;
  double* weights = node.weights.data();
  for (const Sample sample : node.samples) {
    count += sample.count;
    count_bits |= sample.count;
    *weights++ = static_cast<std::int32_t>(sample.count);
  }
  node.count = count;
  node.count_bits = count_bits;
  node.weight = count;
  node.unit_exponent = 0;
}

// Each node has its own unit, so rows too light to register beside heavy ones count in full once
// they are apart. Until then they weigh one unit, never nothing.
void load_real_weights(const Training& training, Node& node) {
  const RelativeWeights relative(training.weights, node.samples);
  double total = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    total += node.weights[index] = relative(node.samples[index]);
  }
  const PowerOfTwo scale(headroom(total));
  double weight = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    weight += node.weights[index] = std::max(1.0, nearest_whole(scale(node.weights[index])));
  }
  node.weight = weight;
  node.unit_exponent = relative.exponent() - headroom(total);
}

// The functions below find the targets in node.amounts, and leave the amounts there.

void scale_counted_targets(double low, double high, TargetScale& scale, Node& node) {
  const TargetScale own(low, high, node.weight);
  if (scale.yields_to(own)) scale = own;
  const TargetScale fixed = scale;
  for (std::size_t index = 0; index < node.size(); ++index) {
    node.amounts[index] = node.weights[index] * fixed(node.amounts[index]);
  }
  node.unit_exponent = -2 * scale.exponent();
}

// A light outlier must not set the unit, so the products are scaled, not the targets. They are
// centred on the target nearest the mean, which keeps whole targets whole.
void scale_weighted_targets(const Training& training, double low, double high, Node& node) {
  const std::span<double> amounts(node.amounts.data(), node.size());
  const RelativeWeights relative(training.weights, node.samples);
  const auto weight_of = [&](std::size_t index) { return relative(node.samples[index]); };
  const int range = range_exponent(low, high);
  std::transform(amounts.begin(), amounts.end(), amounts.begin(), PowerOfTwo(-range));
  const double mean =
      leaf_estimate(node.size(), [&](std::size_t index) { return amounts[index]; }, weight_of);
  const double centre =
      std::ranges::min(amounts, {}, [mean](double target) { return std::abs(target - mean); });

  double spread = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    amounts[index] = weight_of(index) * (amounts[index] - centre);
    spread += std::abs(amounts[index]);
  }
  const PowerOfTwo scale(headroom(spread));
  for (double& amount : amounts) amount = nearest_whole(scale(amount));
  node.unit_exponent = 2 * (relative.exponent() + range - headroom(spread)) - node.unit_exponent;
}

bool load_targets(const Training& training, TargetScale& scale, Node& node) {
  if (node.amounts.size() < node.size()) node.amounts.resize(node.size());
  double low = node.samples[0].outcome;
  double high = low;
  for (std::size_t index = 0; index < node.size(); ++index) {
    const double target = node.amounts[index] = node.samples[index].outcome;
    low = std::min(low, target);
    high = std::max(high, target);
  }
  if (low == high) return false;
  if (node.has_real_weights) {
    scale_weighted_targets(training, low, high, node);
  } else {
    scale_counted_targets(low, high, scale, node);
  }

  std::int64_t sum = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    sum += static_cast<std::int64_t>(node.amounts[index]);
  }
  node.totals = {node.weight, static_cast<double>(sum)};
  const double mean = node.totals[1] / node.weight;
  for (std::size_t index = 0; index < node.size(); ++index) {
    node.slots[index] = node.amounts[index] > mean * node.weights[index] ? 1 : 0;
  }
  return true;
}

// The common case needs no table.
bool load_two_labels(Node& node) {
  std::int64_t second = 0;
  const std::span<const Sample> samples = node.samples;
  const double* weights = node.weights.data();
  std::uint32_t* slots = node.slots.data();
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const auto label = static_cast<std::int64_t>(samples[index].outcome);
    slots[index] = static_cast<std::uint32_t>(label);
    second += static_cast<std::int64_t>(weights[index]) & -label;
  }
  node.totals = {node.weight - static_cast<double>(second), static_cast<double>(second)};
  return node.totals[0] > 0 && second > 0;
}

}  // namespace

void Node::read_column(std::uint32_t column, Buffer<std::uint32_t>& values) const {
  if (values.size() < size()) values.resize(size());
  const std::uint32_t* source = &ranks(0, column);
  std::ranges::transform(samples, values.begin(),
                         [source, stride = ranks.row_stride](const Sample& sample) {
                           return source[sample.row * stride];
                         });
}

double Node::decrease(double score) const {
  if (is_regression()) return score / weight;
  return std::max(0.0, score - unsplit_class_score(criterion, totals));
}

bool NodeLoader::load(const Training& training, std::span<const Sample> samples, TargetScale& scale,
                      Node& node) {
  node.samples = samples;
  node.has_real_weights = !training.weights.empty();
  if (node.weights.size() < samples.size()) {
    node.weights.resize(samples.size());
    node.slots.resize(samples.size());
  }
  load_counts(node);
  if (node.has_real_weights) load_real_weights(training, node);
  if (node.is_regression()) return load_targets(training, scale, node);
  return training.shape.classes == 2 ? load_two_labels(node) : load_labels(training, node);
}

bool NodeLoader::load_labels(const Training& training, Node& node) {
  class_sums_.resize(training.shape.classes);
  present_.resize(training.shape.classes);
  std::uint32_t classes = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    const auto label = static_cast<std::int32_t>(node.samples[index].outcome);
    ClassSum& sum = class_sums_[label];
    if (sum.weight == 0) {
      sum.slot = classes;
      present_[classes++] = label;
    }
    sum.weight += static_cast<std::int64_t>(node.weights[index]);
    node.slots[index] = sum.slot;
  }
  node.totals.resize(classes);
  for (std::size_t slot = 0; slot < classes; ++slot) {
    node.totals[slot] = static_cast<double>(std::exchange(class_sums_[present_[slot]].weight, 0));
  }
  return classes > 1;
}

RelativeWeights::RelativeWeights(std::span<const double> weights, std::span<const Sample> samples)
    : weights_(weights) {
  if (weights.empty()) return;
  double heaviest = 0;
  for (const Sample sample : samples) heaviest = std::max(heaviest, weights[sample.row]);
  exponent_ = range_exponent(0, heaviest);
  scale_ = PowerOfTwo(-exponent_);
}

}  // namespace bagblend::detail

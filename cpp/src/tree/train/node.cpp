#include "tree/train/node.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tree/train/node_sums.hpp"
#include "tree/train/splits/criteria.hpp"

namespace bagblend::detail {
namespace {

// The exponent that brings `total` just under the limit of nearest_whole.
int headroom(double total) { return kSumBits - 1 - range_exponent(0, total); }

// Each node has its own unit, so rows too light to register beside heavy ones count in full once
// they are apart. Until then they weigh one unit, never nothing.
void load_real_weights(const Training& training, Node& node) {
  const RelativeWeights relative(training.weights, node.samples);
  double total = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    total += node.weights[index] = relative(index);
  }
  const PowerOfTwo scale(headroom(total));
  double weight = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    weight += node.weights[index] = std::max(1.0, nearest_whole(scale(node.weights[index])));
  }
  node.weight = weight;
  node.unit_exponent = relative.exponent() - headroom(total);
}

// The next two write node.amounts, and return their sum.

double scale_counted_targets(TargetRange range, TargetScale& scale, Node& node) {
  const TargetScale own(range.low, range.high, node.weight);
  if (scale.yields_to(own)) scale = own;
  node.unit_exponent = -2 * scale.exponent();
  return BAGBLEND_KERNEL(scale_targets)(node.samples.targets, node.weights.data(), scale,
                                        node.amounts.data());
}

// A light outlier must not set the unit, so the products are scaled, not the targets. They are
// centred on the target nearest the mean, which keeps whole targets whole.
double scale_weighted_targets(const Training& training, TargetRange targets, Node& node) {
  const std::span<double> amounts(node.amounts.data(), node.size());
  const RelativeWeights weight_of(training.weights, node.samples);
  const int range = range_exponent(targets.low, targets.high);
  std::ranges::transform(node.samples.targets, amounts.begin(), PowerOfTwo(-range));
  const double mean = target_moments(
                          node.size(), [&](std::size_t index) { return amounts[index]; }, weight_of)
                          .mean;
  const double centre =
      std::ranges::min(amounts, {}, [mean](double target) { return std::abs(target - mean); });

  double spread = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    amounts[index] = weight_of(index) * (amounts[index] - centre);
    spread += std::abs(amounts[index]);
  }
  const PowerOfTwo scale(headroom(spread));
  std::int64_t sum = 0;
  for (double& amount : amounts) {
    amount = nearest_whole(scale(amount));
    sum += static_cast<std::int64_t>(amount);
  }
  node.unit_exponent = 2 * (weight_of.exponent() + range - headroom(spread)) - node.unit_exponent;
  return static_cast<double>(sum);
}

bool load_targets(const Training& training, TargetScale& scale, Node& node) {
  const TargetRange range = BAGBLEND_KERNEL(range_of)(node.samples.targets);
  if (range.low == range.high) return false;
  node.amounts.resize(node.weights.size());
  node.totals.resize(2);
  node.totals[0] = node.weight;
  node.totals[1] = node.has_real_weights ? scale_weighted_targets(training, range, node)
                                         : scale_counted_targets(range, scale, node);
  return true;
}

// The common case needs no table. `second` counts the rows of the second class.
bool load_two_labels(std::int64_t second, Node& node) {
  node.slots = node.samples.labels.data();
  if (node.has_real_weights) {
    second = 0;
    for (std::size_t index = 0; index < node.size(); ++index) {
      second += static_cast<std::int64_t>(node.weights[index]) * node.slots[index];
    }
  }
  node.totals.resize(2);
  node.totals[1] = static_cast<double>(second);
  node.totals[0] = node.weight - node.totals[1];
  return node.totals[0] > 0 && second > 0;
}

}  // namespace

// Each node takes the next numbers, so the last one's need no erasing.
void Node::place_rows() {
  if (places.size() < ranks.rows || end_place > kMaxCount) {
    places.assign(ranks.rows, 0);
    end_place = 1;
  }
  first_place = end_place;
  std::uint32_t place = first_place;
  for (const std::uint32_t row : samples.rows) places[row] = place++;
  end_place = place;
}

double Node::decrease(double score) const {
  if (is_regression()) return score / weight;
  return std::max(0.0, score - unsplit_class_score(criterion, totals));
}

bool NodeLoader::load(const Training& training, const Samples& samples, TargetScale& scale,
                      Node& node) {
  node.samples = samples;
  node.has_real_weights = !training.weights.empty();
  if (node.weights.size() < samples.size() + kNodeSlack) {
    node.weights.resize(samples.size() + kNodeSlack);
  }
  const CountSums counts = BAGBLEND_KERNEL(sum_counts)(samples, node.weights.data());
  node.count = counts.all;
  node.largest_count = counts.largest;
  node.weight = counts.all;
  node.unit_exponent = 0;
  if (node.has_real_weights) load_real_weights(training, node);
  if (node.is_regression()) return load_targets(training, scale, node);
  return training.shape.classes == 2 ? load_two_labels(counts.odd_labels, node)
                                     : load_labels(training, node);
}

bool NodeLoader::load_labels(const Training& training, Node& node) {
  class_weights_.resize(training.shape.classes);
  class_slots_.resize(training.shape.classes);
  present_.resize(training.shape.classes + 1);
  const std::span<const std::uint32_t> labels = node.samples.labels;
  std::size_t classes = 0;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    std::int64_t& weight = class_weights_[labels[index]];
    present_[classes] = labels[index];
    classes += weight == 0;
    weight += static_cast<std::int64_t>(node.weights[index]);
  }
  node.totals.resize(classes);
  for (std::uint32_t slot = 0; slot < classes; ++slot) {
    node.totals[slot] = static_cast<double>(std::exchange(class_weights_[present_[slot]], 0));
    class_slots_[present_[slot]] = slot;
  }
  if (classes == 1) return false;
  slots_.resize(node.weights.size());
  std::ranges::transform(labels, slots_.begin(),
                         [this](std::uint32_t label) { return class_slots_[label]; });
  node.slots = slots_.data();
  return true;
}

RelativeWeights::RelativeWeights(std::span<const double> weights, const Samples& samples)
    : weights_(weights), rows_(samples.rows.data()), counts_(samples.counts.data()) {
  if (weights.empty()) return;
  double heaviest = 0;
  for (const std::uint32_t row : samples.rows) heaviest = std::max(heaviest, weights[row]);
  exponent_ = range_exponent(0, heaviest);
  scale_ = PowerOfTwo(-exponent_);
}

}  // namespace bagblend::detail

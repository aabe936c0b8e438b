#include "tree/train/node.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "tree/train/node_sums.hpp"
#include "tree/train/small_side.hpp"
#include "tree/train/splits/criteria.hpp"

namespace bagblend::detail {
namespace {

// The exponent that brings `total` just under the limit of nearest_whole.
int headroom(double total) { return kSumBits - 1 - range_exponent(0, total); }

// Each node has its own unit, so rows too light to register beside heavy ones count in full once
// they are apart. Until then they weigh one unit, never nothing.
void load_real_weights(const TreeContext& tree, Node& node) {
  const RelativeWeights relative(tree.weights, node.sample);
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
  node.weight_exponent = relative.exponent() - headroom(total);
}

// The next two write node.weighted_targets, and return their sum.

double scale_counted_targets(TargetRange range, TargetScale& scale, Node& node) {
  const TargetScale own(range.low, range.high, node.weight);
  if (scale.yields_to(own)) scale = own;
  node.target_exponent = -scale.exponent();
  node.centre = scale.centre();
  return BAGBLEND_KERNEL(scale_targets)(node.sample.targets, node.weights.data(), scale,
                                        node.weighted_targets.data());
}

// A light outlier must not set the unit, so the products are scaled, not the targets. They are
// centred on the target nearest the mean, which keeps whole targets whole, unless the criterion
// needs them as they are.
double scale_weighted_targets(const TreeContext& tree, TargetRange extremes, Node& node) {
  const std::span<double> targets(node.weighted_targets.data(), node.size());
  const RelativeWeights weight_of(tree.weights, node.sample);
  const bool is_centred = node.criterion == Criterion::squared_error;
  const int range = range_exponent(is_centred ? extremes.low : 0, extremes.high);
  std::ranges::transform(node.sample.targets, targets.begin(), PowerOfTwo(-range));
  double centre = 0;
  if (is_centred) {
    const auto target_of = [&](std::size_t index) { return targets[index]; };
    const double mean = target_moments(node.size(), target_of, weight_of).mean;
    centre =
        std::ranges::min(targets, {}, [mean](double target) { return std::abs(target - mean); });
  }

  double spread = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    targets[index] = weight_of(index) * (targets[index] - centre);
    spread += std::abs(targets[index]);
  }
  const PowerOfTwo scale(headroom(spread));
  std::int64_t sum = 0;
  for (double& target : targets) {
    target = nearest_whole(scale(target));
    sum += static_cast<std::int64_t>(target);
  }
  node.target_exponent = weight_of.exponent() + range - headroom(spread);
  node.centre = PowerOfTwo(range)(centre);
  return static_cast<double>(sum);
}

bool load_targets(const TreeContext& tree, TargetScale& scale, Node& node) {
  const TargetRange range = BAGBLEND_KERNEL(range_of)(node.sample.targets);
  if (range.low == range.high) return false;
  node.target_range = range;
  node.weighted_targets.resize(node.weights.size());
  node.totals.resize(2);
  node.totals[0] = node.weight;
  const bool is_squared = node.criterion == Criterion::squared_error;
  node.totals[1] = node.has_real_weights || !is_squared ? scale_weighted_targets(tree, range, node)
                                                        : scale_counted_targets(range, scale, node);
  node.unit_exponent =
      is_squared ? 2 * node.target_exponent - node.weight_exponent : node.target_exponent;
  return true;
}

// The common case needs no table. `second` counts the rows of the second class.
bool load_two_labels(std::int64_t second, Node& node) {
  node.local_labels = node.sample.labels.data();
  if (node.has_real_weights) {
    second = 0;
    for (std::size_t index = 0; index < node.size(); ++index) {
      second += static_cast<std::int64_t>(node.weights[index]) * node.local_labels[index];
    }
  }
  node.totals.resize(2);
  node.totals[1] = static_cast<double>(second);
  node.totals[0] = node.weight - node.totals[1];
  return node.totals[0] > 0 && second > 0;
}

// Each node takes the next numbers, so the last one's need no erasing.
void place_rows(Node& node) {
  const std::size_t rows = node.columns->shared().rows();
  if (node.places.size() < rows || node.end_place > kMaxCount) {
    node.places.assign(rows, 0);
    node.end_place = 1;
  }
  std::uint32_t place = node.first_place = node.end_place;
  for (const std::uint32_t row : node.sample.rows) node.places[row] = place++;
  node.end_place = place;
}

}  // namespace

double Node::decrease(double score) const {
  if (criterion == Criterion::squared_error) return score / weight;
  return std::max(0.0, score - unsplit_score(criterion, totals));
}

bool NodeLoader::load(const TreeContext& tree, PendingNode& pending, Node& node) {
  const bool is_in_place = std::exchange(node.left_size, 0) == pending.size && pending.depth > 0 &&
                           node.sample.rows.data() == &tree.sample.rows[pending.first];
  node.bounds = pending.bounds;
  node.seed = pending.seed;
  if (is_in_place && shrink_to_left(pending, node)) {
    return node.count >= tree.options.min_split && set_limits(tree.options, node);
  }
  return load_rows(tree, pending, node);
}

bool NodeLoader::load_rows(const TreeContext& tree, PendingNode& pending, Node& node) {
  node.criterion = tree.options.criterion;
  node.sample = tree.sample.part(pending.first, pending.size);
  node.has_real_weights = !tree.weights.empty();
  if (node.weights.size() < node.size() + kNodeSlack) node.weights.resize(node.size() + kNodeSlack);
  const CountTotals counts = BAGBLEND_KERNEL(sum_counts)(node.sample, node.weights.data());
  node.counts_repeats = tree.options.tree->count_repeats && counts.largest > 1;
  node.count = node.counts_repeats ? counts.all : pending.size;
  if (node.count < tree.options.min_split) return false;
  node.largest_count = counts.largest;
  node.weight = counts.all;
  node.weight_exponent = 0;
  if (node.has_real_weights) load_real_weights(tree, node);
  node.unit_exponent = node.weight_exponent;
  if (pending.depth == 0) {
    tree_weight_ = node.weight;
    tree_weight_exponent_ = node.weight_exponent;
  }
  if (!set_limits(tree.options, node)) return false;
  const bool is_impure = node.is_regression() ? load_targets(tree, pending.scale, node)
                         : tree.classes == 2  ? load_two_labels(counts.odd_labels, node)
                                              : load_labels(tree.classes, node);
  if (!is_impure) return false;

  node.splitter = tree.options.tree->splitter;
  node.job = &tree.job;
  node.columns = &tree.columns;
  node.layout = tree.columns.shared().layout_for(node.size(), tree.options.columns_per_node);
  if (tree.columns.shared().is_sparse() || node.sparse_table() != nullptr) place_rows(node);
  return true;
}

bool NodeLoader::set_limits(const TreeOptions& options, Node& node) const {
  const bool weight_is_count = !node.has_real_weights && node.weight == node.count;
  node.min_weight = weight_is_count ? options.min_leaf : 1;
  node.min_count = weight_is_count || options.min_leaf == 1 ? 0 : options.min_leaf;
  if (const double fraction = options.tree->min_weight_fraction_leaf; fraction > 0) {
    const double least =
        std::ldexp(fraction * tree_weight_, tree_weight_exponent_ - node.weight_exponent);
    node.min_weight = std::max(node.min_weight, std::ceil(least));
  }
  return 2 * node.min_weight <= node.weight;
}

double NodeLoader::improvement(const Node& node, double decrease) const {
  if (node.criterion == Criterion::entropy) decrease /= std::numbers::ln2;
  return std::ldexp(decrease / tree_weight_, node.unit_exponent - tree_weight_exponent_);
}

bool NodeLoader::load_labels(std::size_t all_classes, Node& node) {
  class_weights_.resize(all_classes);
  local_label_of_.resize(all_classes);
  present_.resize(all_classes + 1);
  const std::span<const std::uint32_t> labels = node.sample.labels;
  std::size_t classes = 0;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    std::int64_t& weight = class_weights_[labels[index]];
    present_[classes] = labels[index];
    classes += weight == 0;
    weight += static_cast<std::int64_t>(node.weights[index]);
  }
  node.totals.resize(classes);
  for (std::uint32_t local = 0; local < classes; ++local) {
    node.totals[local] = static_cast<double>(std::exchange(class_weights_[present_[local]], 0));
    local_label_of_[present_[local]] = local;
  }
  if (classes == 1) return false;
  local_labels_.resize(node.weights.size());
  std::ranges::transform(labels, local_labels_.begin(),
                         [this](std::uint32_t label) { return local_label_of_[label]; });
  node.local_labels = local_labels_.data();
  return true;
}

RelativeWeights::RelativeWeights(std::span<const double> weights, const SampleRows& sample)
    : weights_(weights), rows_(sample.rows.data()), counts_(sample.counts.data()) {
  if (weights.empty()) return;
  double heaviest = 0;
  for (const std::uint32_t row : sample.rows) heaviest = std::max(heaviest, weights[row]);
  exponent_ = range_exponent(0, heaviest);
  scale_ = PowerOfTwo(-exponent_);
}

}  // namespace bagblend::detail

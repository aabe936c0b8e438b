#include "tree/model/tree_builder.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

// The root is no split's child.
constexpr std::uint32_t kNoChild = 0;

// Rounds to the top six bytes, which hold any count exactly, and which are all that a file then
// needs. The cap keeps sums over the leaves finite.
double rounded_statistic(double value) {
  constexpr std::uint64_t kDropped = 0xFFFF;
  const auto bits = std::bit_cast<std::uint64_t>(std::min(value, 0x1p990));
  return std::bit_cast<double>((bits + kDropped / 2) & ~kDropped);
}

}  // namespace

TreeBuilder::TreeBuilder(std::size_t classes, std::size_t splits)
    : leaves_(Leaves::with_capacity(classes, splits + 1)) {
  splits_.reserve(splits);
  importances_.reserve(splits);
}

std::uint32_t TreeBuilder::add_encoding(Encoding encoding) {
  require(encodings_.size() < kMaxEncodings,
          "a tree encodes too many category columns. Use fewer.");
  encodings_.push_back(std::move(encoding));
  return static_cast<std::uint32_t>(encodings_.size());
}

void TreeBuilder::add_split(const Condition& condition, float importance) {
  const auto number = static_cast<std::uint32_t>(splits_.size());
  attach(number);
  open_.push_back(number);
  splits_.push_back({condition, kNoChild, kNoChild});
  importances_.push_back(importance);
}

void TreeBuilder::add_estimate(double estimate, const NodeStatistics& statistics) {
  attach_leaf(statistics);
  leaves_.add_estimate(estimate);
}

void TreeBuilder::add_class(std::uint32_t label, const NodeStatistics& statistics) {
  attach_leaf(statistics);
  leaves_.add_certain(label);
}

void TreeBuilder::add_class_weights(std::span<const ClassWeight> weights,
                                    const NodeStatistics& statistics) {
  double total = 0;
  for (const ClassWeight& entry : weights) total += entry.weight;
  attach_leaf(statistics);
  leaves_.add_distribution(weights, total);
}

void TreeBuilder::add_probabilities(std::span<const ClassWeight> weights,
                                    const NodeStatistics& statistics) {
  attach_leaf(statistics);
  leaves_.add_distribution(weights, 1);
}

MemberPtr TreeBuilder::finish() {
  std::vector<Encoding> used = take_used_encodings();
  return std::make_shared<TreeMember>(std::move(splits_), std::move(importances_),
                                      std::move(leaves_), std::move(statistics_), std::move(used),
                                      std::move(targets_));
}

// Numbers them again, in order of first use.
std::vector<Encoding> TreeBuilder::take_used_encodings() {
  std::vector<Encoding> used;
  if (encodings_.empty()) return used;
  std::vector<std::uint32_t> numbers(encodings_.size());
  for (Split& split : splits_) {
    if (split.condition.encoding == 0) continue;
    const std::size_t index = split.condition.encoding - 1;
    if (numbers[index] == 0) {
      used.push_back(std::move(encodings_[index]));
      numbers[index] = static_cast<std::uint32_t>(used.size());
    }
    split.condition.encoding = numbers[index] & kMaxEncodings;
  }
  return used;
}

void TreeBuilder::attach(std::uint32_t link) {
  if (open_.empty()) return;
  Split& parent = splits_[open_.back()];
  if (parent.left == kNoChild) {
    parent.left = link;
  } else {
    parent.right = link;
    open_.pop_back();
  }
}

void TreeBuilder::attach_leaf(const NodeStatistics& statistics) {
  attach(kLeafLink | static_cast<std::uint32_t>(leaves_.size()));
  if (statistics.rows == 0) return;
  if (statistics_.empty()) statistics_.reserve(splits_.capacity() + 1);
  // Shares of a node's weight are always defined.
  const double weight = std::max(statistics.weight, std::numeric_limits<double>::min());
  statistics_.push_back(
      {rounded_statistic(weight), statistics.rows, rounded_statistic(statistics.variance)});
}

}  // namespace bagblend::detail

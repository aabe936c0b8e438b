// The training targets in the leaves of a regression tree, for quantiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/bytes.hpp"

namespace bagblend::detail {

struct WeightedTarget {
  double target;
  double weight;
};

class LeafTargets {
 public:
  // A leaf's entries ascend by target, with no two equal.
  struct Entry {
    double target;
    // Of this entry and those before it, in a unit of the leaf's own.
    double cumulative_weight;
  };

  // Adds the next leaf, and sorts `rows`.
  void add(std::span<WeightedTarget> rows, double estimate);

  [[nodiscard]] bool kept() const { return starts_.size() > 1; }
  // Empty if all the leaf's targets equal its estimate, as in most leaves of a full-depth tree.
  [[nodiscard]] std::span<const Entry> of(std::uint32_t leaf) const {
    return {entries_.data() + starts_[leaf], entries_.data() + starts_[leaf + 1]};
  }

  void write(ByteWriter& writer) const;
  static LeafTargets read(ByteReader& reader, std::size_t leaves);

 private:
  // Where each leaf starts in entries_, then the end.
  std::vector<std::uint32_t> starts_{0};
  std::vector<Entry> entries_;
};

}  // namespace bagblend::detail

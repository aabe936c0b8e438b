// What a member can answer. Every member maps a row to a leaf, so that code which works member by
// member (out-of-bag, diagnostics) is written once for all learners.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/model/signal.hpp"

namespace bagblend::detail {

struct ClassWeight {
  std::uint32_t label;
  double weight;
};

// The values of leaves 0, 1, ...
class Leaves {
 public:
  // Leaf k is certain of class k. `classes` is 0 for regression.
  explicit Leaves(std::size_t classes);
  // No leaves yet.
  static Leaves with_capacity(std::size_t classes, std::size_t leaves);

  void add_estimate(double estimate);
  void add_certain(std::uint32_t label) { codes_.push_back(label); }
  // Each class has the probability weight / total. Labels ascend; zeros are skipped.
  void add_distribution(std::span<const ClassWeight> weights, double total);

  [[nodiscard]] std::size_t classes() const { return classes_; }
  [[nodiscard]] std::size_t size() const { return codes_.size(); }
  [[nodiscard]] bool is_certain(std::uint32_t leaf) const { return codes_[leaf] < classes_; }
  [[nodiscard]] bool all_certain() const { return entries_.empty(); }
  [[nodiscard]] double estimate(std::uint32_t leaf) const { return entries_[leaf].value; }
  [[nodiscard]] std::uint32_t vote(std::uint32_t leaf) const {
    return is_certain(leaf) ? codes_[leaf] : most_probable(leaf);
  }

  // Calls take(output, amount) for each output that the leaf adds to: a class, or 0 in regression.
  template <class Take>
  void emit(std::uint32_t leaf, const Signal& signal, const Take& take) const {
    if (classes_ == 0) {
      take(0U, signal.amount(estimate(leaf)));
    } else if (is_certain(leaf) || signal == Signal::vote) {
      take(vote(leaf), signal.amount(1));
    } else {
      for (const Entry* entry = &entries_[codes_[leaf] - classes_];; ++entry) {
        take(entry->label, signal.amount(entry->value));
        if (entry->is_last) return;
      }
    }
  }

 private:
  struct Entry {
    double value;
    std::uint32_t label;
    bool is_last;
  };

  [[nodiscard]] std::uint32_t most_probable(std::uint32_t leaf) const;
  [[nodiscard]] std::uint32_t next_code() const;

  std::uint32_t classes_;
  // By leaf: its class if it is certain of one, and otherwise `classes` plus the index of its first
  // entry.
  std::vector<std::uint32_t> codes_;
  // One for each class present in a leaf, or one for its estimate.
  std::vector<Entry> entries_;
};

}  // namespace bagblend::detail

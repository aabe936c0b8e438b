// What a member can answer. Every member maps a row to a leaf, so that code which works member by
// member (out-of-bag, diagnostics) is written once for all learners.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/bytes.hpp"

namespace bagblend::detail {

// What a leaf contributes to a blend.
enum class Signal : std::uint8_t {
  // Its probabilities, or its regression estimate.
  value,
  // 1 for its most probable class, the first among equals.
  vote,
  // log(p / kProbabilityFloor), or 0 below the floor. The shift keeps absent classes at 0, and a
  // softmax ignores it.
  log_probability,
};

struct ClassWeight {
  std::uint32_t label;
  double weight;
};

// Leaf k < classes is certain of class k and takes no room. Any other leaf is a run of entries, one
// for each class present, and its number is `classes` plus the index of the first.
class Leaves {
 public:
  // `classes` is 0 for regression.
  explicit Leaves(std::size_t classes) : classes_(static_cast<std::uint32_t>(classes)) {}
  static Leaves read(ByteReader& reader, std::size_t classes);
  void write(ByteWriter& writer) const { writer.put_array(entries_); }

  void reserve(std::size_t entries) { entries_.reserve(entries); }
  std::uint32_t add_estimate(double estimate);
  // Labels ascend; entries of weight zero are skipped.
  std::uint32_t add_distribution(std::span<const ClassWeight> weights);

  [[nodiscard]] std::size_t classes() const { return classes_; }
  [[nodiscard]] bool is_certain(std::uint32_t leaf) const { return leaf < classes_; }
  [[nodiscard]] bool all_certain() const { return entries_.empty(); }
  // Every leaf's number is below this.
  [[nodiscard]] std::size_t end() const { return classes_ + entries_.size(); }
  [[nodiscard]] bool contains(std::uint32_t leaf) const;
  [[nodiscard]] double estimate(std::uint32_t leaf) const { return entries_[leaf].value; }
  [[nodiscard]] std::uint32_t vote(std::uint32_t leaf) const {
    return is_certain(leaf) ? leaf : most_probable(leaf);
  }

  // Calls take(output, amount) for each output that the leaf adds to: a class, or 0 in regression.
  template <class Take>
  void emit(std::uint32_t leaf, Signal signal, const Take& take) const {
    const auto amount = [signal](double value) {
      return signal == Signal::log_probability ? shifted_log(value) : value;
    };
    if (is_certain(leaf) || signal == Signal::vote) {
      take(vote(leaf), amount(1.0));
      return;
    }
    for (const Entry* entry = &entries_[leaf - classes_];; ++entry) {
      take(entry->label, amount(entry->value));
      if (entry->is_last != 0) return;
    }
  }

 private:
  struct Entry {
    double value;
    std::uint32_t label;
    std::uint32_t is_last;
  };

  static double shifted_log(double probability);
  [[nodiscard]] std::uint32_t most_probable(std::uint32_t leaf) const;
  [[nodiscard]] std::uint32_t next_leaf() const;

  std::uint32_t classes_;
  std::vector<Entry> entries_;
};

}  // namespace bagblend::detail

// What a member can answer. Every member maps a row to a leaf, so that code which works member by
// member (out-of-bag, diagnostics) is written once for all learners.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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

// The values of leaves 0, 1, ... Each leaf has a *code*: its class if it is certain of one, and
// otherwise `classes` plus the index of its first entry. It has an entry for each class present, or
// one for its estimate.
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
  [[nodiscard]] std::size_t end() const { return size(); }
  [[nodiscard]] bool contains(std::uint32_t leaf) const { return leaf < size(); }
  [[nodiscard]] std::uint32_t code(std::uint32_t leaf) const { return codes_[leaf]; }
  // Every code is below this.
  [[nodiscard]] std::size_t code_limit() const { return classes_ + entries_.size(); }
  [[nodiscard]] bool is_certain(std::uint32_t leaf) const { return code(leaf) < classes_; }
  [[nodiscard]] bool all_certain() const { return entries_.empty(); }
  [[nodiscard]] double estimate(std::uint32_t leaf) const { return entries_[leaf].value; }
  [[nodiscard]] std::uint32_t vote(std::uint32_t leaf) const { return vote_of_code(code(leaf)); }

  // What a probability or an estimate contributes.
  static double amount(double value, Signal signal) {
    return signal == Signal::log_probability ? shifted_log(value) : value;
  }

  // Calls take(output, amount) for each output that the leaf adds to: a class, or 0 in regression.
  template <class Take>
  void emit(std::uint32_t leaf, Signal signal, const Take& take) const {
    emit_code(classes_ == 0 ? leaf : code(leaf), signal, take);
  }
  template <class Take>
  void emit_code(std::uint32_t code, Signal signal, const Take& take) const {
    if (code < classes_ || signal == Signal::vote) {
      take(vote_of_code(code), amount(1.0, signal));
      return;
    }
    for (const Entry* entry = &entries_[code - classes_];; ++entry) {
      take(entry->label, amount(entry->value, signal));
      if (entry->is_last) return;
    }
  }

 private:
  struct Entry {
    double value;
    std::uint32_t label;
    bool is_last;
  };

  static double shifted_log(double probability);
  [[nodiscard]] std::uint32_t vote_of_code(std::uint32_t code) const {
    return code < classes_ ? code : most_probable(code);
  }
  [[nodiscard]] std::uint32_t most_probable(std::uint32_t code) const;
  [[nodiscard]] std::uint32_t next_code() const;

  std::uint32_t classes_;
  std::vector<std::uint32_t> codes_;
  std::vector<Entry> entries_;
};

}  // namespace bagblend::detail

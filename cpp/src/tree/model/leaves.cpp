#include "tree/model/leaves.hpp"

#include <numeric>

#include "bagblend/matrix.hpp"
#include "runtime/errors.hpp"

namespace bagblend::detail {

Leaves::Leaves(std::size_t classes)
    : classes_(static_cast<std::uint32_t>(classes)), codes_(classes) {
  std::iota(codes_.begin(), codes_.end(), 0U);
}

Leaves Leaves::with_capacity(std::size_t classes, std::size_t leaves) {
  Leaves empty(0);
  empty.classes_ = static_cast<std::uint32_t>(classes);
  empty.codes_.reserve(leaves);
  if (classes == 0) empty.entries_.reserve(leaves);
  return empty;
}

std::uint32_t Leaves::next_code() const {
  const std::size_t code = classes_ + entries_.size();
  require(code < kMaxCount, "a tree has too many leaves. Limit its depth.");
  return static_cast<std::uint32_t>(code);
}

void Leaves::add_estimate(double estimate) {
  codes_.push_back(next_code());
  entries_.push_back({estimate, 0, true});
}

void Leaves::add_distribution(std::span<const ClassWeight> weights, double total) {
  const std::size_t first = entries_.size();
  codes_.push_back(next_code());
  for (const auto& [label, weight] : weights) {
    const double probability = weight / total;
    if (probability > 0) entries_.push_back({probability, label, false});
  }
  entries_.back().is_last = true;
  if (entries_.size() == first + 1) {
    codes_.back() = entries_.back().label;
    entries_.pop_back();
  }
}

std::uint32_t Leaves::most_probable(std::uint32_t leaf) const {
  const Entry* best = &entries_[codes_[leaf] - classes_];
  for (const Entry* entry = best; !entry->is_last;) {
    if ((++entry)->value > best->value) best = entry;
  }
  return best->label;
}

}  // namespace bagblend::detail

#include "tree/model/leaves.hpp"

#include <cmath>

#include "bagblend/learner.hpp"
#include "runtime/errors.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {

Leaves Leaves::read(ByteReader& reader, std::size_t classes) {
  Leaves leaves(classes);
  leaves.entries_ = reader.get_array<Entry>();
  require_sound(leaves.entries_.size() + classes <= kMaxCount, "a member has too many leaves");
  const Entry* before = nullptr;
  for (const Entry& entry : leaves.entries_) {
    const bool sound =
        classes == 0
            ? std::isfinite(entry.value) && entry.label == 0 && entry.is_last == 1
            : entry.value > 0 && entry.value <= 1 && entry.label < classes && entry.is_last <= 1;
    require_sound(sound, "a leaf is out of range");
    require_sound(before == nullptr || before->label < entry.label, "a leaf repeats a class");
    before = entry.is_last != 0 ? nullptr : &entry;
  }
  require_sound(before == nullptr, "a leaf has no end");
  return leaves;
}

std::uint32_t Leaves::next_leaf() const {
  require(end() < kMaxCount, "a tree has too many leaves. Limit its depth.");
  return static_cast<std::uint32_t>(end());
}

std::uint32_t Leaves::add_estimate(double estimate) {
  const std::uint32_t leaf = next_leaf();
  entries_.push_back({estimate, 0, 1});
  return leaf;
}

std::uint32_t Leaves::add_distribution(std::span<const ClassWeight> weights) {
  double total = 0;
  std::size_t present = 0;
  std::uint32_t last_present = 0;
  for (const auto& [label, weight] : weights) {
    total += weight;
    if (weight > 0) {
      ++present;
      last_present = label;
    }
  }
  if (present <= 1) return last_present;

  const std::uint32_t leaf = next_leaf();
  for (const auto& [label, weight] : weights) {
    const double probability = weight / total;
    if (probability > 0) entries_.push_back({probability, label, 0});
  }
  entries_.back().is_last = 1;
  return leaf;
}

bool Leaves::contains(std::uint32_t leaf) const {
  if (is_certain(leaf)) return true;
  const std::size_t first = leaf - classes_;
  return first < entries_.size() && (first == 0 || entries_[first - 1].is_last != 0);
}

double Leaves::shifted_log(double probability) {
  return probability > kProbabilityFloor ? portable_log(probability / kProbabilityFloor) : 0;
}

std::uint32_t Leaves::most_probable(std::uint32_t leaf) const {
  const Entry* best = &entries_[leaf - classes_];
  for (const Entry* entry = best; entry->is_last == 0;) {
    if ((++entry)->value > best->value) best = entry;
  }
  return best->label;
}

}  // namespace bagblend::detail

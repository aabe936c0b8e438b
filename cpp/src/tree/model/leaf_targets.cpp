#include "tree/model/leaf_targets.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "bagblend/matrix.hpp"
#include "tree/model/byte_planes.hpp"

namespace bagblend::detail {

void LeafTargets::add(std::span<WeightedTarget> rows, double estimate) {
  if (std::ranges::any_of(rows, [=](const auto& row) { return row.target != estimate; })) {
    // A total order makes the rounding of the sums the same with any standard library.
    std::ranges::sort(rows, [](const WeightedTarget& a, const WeightedTarget& b) {
      return a.target != b.target ? a.target < b.target : a.weight < b.weight;
    });
    double sum = 0;
    for (const auto& [target, weight] : rows) {
      if (weight == 0) continue;
      // Adding zero turns -0 into 0.
      if (sum == 0 || entries_.back().target != target) entries_.push_back({target + 0.0, 0});
      entries_.back().cumulative_weight = sum += weight;
    }
  }
  starts_.push_back(static_cast<std::uint32_t>(entries_.size()));
}

void LeafTargets::write(ByteWriter& writer) const {
  std::string bytes;
  if (kept()) {
    append_planes<std::uint32_t>(bytes, starts_.size() - 1,
                                 [&](auto at) { return starts_[at + 1] - starts_[at]; });
    append_planes<double>(bytes, entries_.size(), [&](auto at) { return entries_[at].target; });
    append_planes<double>(bytes, entries_.size(),
                          [&](auto at) { return entries_[at].cumulative_weight; });
  }
  writer.put_array(bytes);
}

LeafTargets LeafTargets::read(ByteReader& reader, std::size_t leaves) {
  const std::string planes = reader.get_text();
  LeafTargets result;
  if (planes.empty()) return result;
  std::string_view bytes = planes;
  std::size_t size = 0;
  for (const std::uint32_t count : take_planes<std::uint32_t>(bytes, leaves)) {
    size += count;
    // A sound entry has at least a byte.
    require_sound(size <= std::min(planes.size(), kMaxCount), "a length runs past its end");
    result.starts_.push_back(static_cast<std::uint32_t>(size));
  }
  const auto targets = take_planes<double>(bytes, size);
  const auto weights = take_planes<double>(bytes, size);
  require_sound(bytes.empty(), "a tree goes on past its last target");
  result.entries_.reserve(size);
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    const std::size_t first = result.starts_[leaf];
    const std::size_t end = result.starts_[leaf + 1];
    for (std::size_t at = first; at < end; ++at) {
      const bool ascends = at == first
                               ? weights[at] > 0 && std::isnormal(weights[end - 1])
                               : weights[at] >= weights[at - 1] && targets[at] > targets[at - 1];
      require_sound(ascends && std::isfinite(targets[at]), "a leaf's targets are out of range");
      result.entries_.push_back({targets[at], weights[at]});
    }
  }
  return result;
}

}  // namespace bagblend::detail

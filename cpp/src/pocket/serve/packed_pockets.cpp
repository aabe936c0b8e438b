#include "pocket/serve/packed_pockets.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bagblend::detail {

PackedPockets::PackedPockets(const WeightedMembers& terms, Axes shared_axes, Job& job)
    : axes(std::move(shared_axes)),
      pairs(pairs_in(axes.width())),
      classes(terms.shape.classes),
      planes(planes_for(classes)),
      weights(terms.weights) {
  for (const Member* member : terms.members) members.push_back(&pocket_of(member));
  panels.assign(panel_start(groups(), 0), 0);
  std::vector<double> errors(groups());
  job.for_each(groups(), 2.0 * static_cast<double>(panels.size()),
               [&](std::size_t group, std::size_t /*worker*/) {
                 errors[group] = BAGBLEND_KERNEL(pack_group)(*this, group);
               });
  error = std::ranges::max(errors);

  const bool is_plain = std::ranges::all_of(weights, [](double weight) { return weight == 1; });
  weights.resize(groups() * kGroupSize, 0);
  safe_leads.resize(groups());
  heaviest.resize(groups());
  for (std::size_t group = groups(); group-- > 0;) {
    safe_leads[group] = total_weight;
    for (std::size_t lane = 0; lane < kGroupSize; ++lane) {
      const double size = std::abs(weights[group * kGroupSize + lane]);
      total_weight += size;
      heaviest[group] = std::max(heaviest[group], size);
    }
  }
  // More than the rounding of 2^31 additions.
  for (double& lead : safe_leads) lead += 0x1p-20 * total_weight;

  if (planes > 1 || is_plain) return;
  weights_by_votes.assign(weights.size() / 4 * 16 * 2, 0);
  for (std::size_t member = 0; member < weights.size(); ++member) {
    for (std::size_t votes = 0; votes < 16; ++votes) {
      weights_by_votes[(member / 4 * 16 + votes) * 2 + (votes >> member % 4 & 1U)] +=
          weights[member];
    }
  }
}

}  // namespace bagblend::detail

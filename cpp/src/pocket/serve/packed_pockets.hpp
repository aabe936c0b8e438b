// Many pockets laid side by side for prediction, one per lane, in *groups* of 64.
//
// Each row is rounded once and screened against a group at a time (see rounding.hpp). A vote that
// stays in doubt goes to the member, so the votes are Member::route's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "bag/router.hpp"
#include "bag/scorer.hpp"
#include "pocket/model/pocket_member.hpp"
#include "pocket/model/rounding.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

inline constexpr std::size_t kGroupSize = 64;

struct PackedPockets {
  // `shared_axes` holds every member's axes, each once.
  PackedPockets(const WeightedMembers& terms, Axes shared_axes, Job& job);

  [[nodiscard]] std::size_t groups() const { return divide_up(members.size(), kGroupSize); }
  [[nodiscard]] std::size_t size_of(std::size_t group) const {
    return std::min(kGroupSize, members.size() - group * kGroupSize);
  }
  // Where the panel of one plane of a group's members starts in `panels`.
  [[nodiscard]] std::size_t panel_start(std::size_t group, std::size_t plane) const {
    return (group * planes + plane) * pairs * 2 * kGroupSize;
  }

  Axes axes;
  std::size_t pairs;
  std::size_t classes;
  std::size_t planes;
  std::vector<const PocketMember*> members;
  // A member's planes share one stretch, so that their integer scores compare.
  Buffer<std::int16_t> panels;
  // The farthest that rounding moved a plane.
  double error = 0;

  // One per member, padded with zeros to whole groups.
  std::vector<double> weights;
  // The sum of their sizes.
  double total_weight = 0;
  // By group: a lead that the members after it cannot overturn, and its largest weight in size.
  std::vector<double> safe_leads;
  std::vector<double> heaviest;
  // For two classes and unequal weights: by four members and by their 16 ways to vote, the weight
  // that each class gets.
  Buffer<double> weights_by_votes;
};

BAGBLEND_DECLARE_KERNELS(
    // Fills the panels of one group, and returns its error.
    double pack_group(PackedPockets& packed, std::size_t group);
    // Writes (rows, classes) sums of the voters' weights.
    void sum_votes(const PackedPockets& packed, const Features& block, Need need, double* sums,
                   Job& job);
    // Passes each member's votes on the block to `take`, in turn.
    void list_votes(const PackedPockets& packed, const Features& block, LeafSink take, Job& job);)

}  // namespace bagblend::detail

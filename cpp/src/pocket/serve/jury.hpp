// Many pockets laid side by side for prediction, one a lane, in *groups* of 64.
//
// Each row is rounded once and screened against a group at a time (see rounding.hpp). A vote that
// stays in doubt goes to the sketch, if any, then to the member, so the votes are Member::route's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "pocket/model/pocket_member.hpp"
#include "pocket/model/product.hpp"
#include "pocket/serve/sketch.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

inline constexpr std::size_t kGroupSize = 64;

struct Jury {
  // `shared_axes` holds every member's axes, each once.
  Jury(const Ensemble& ensemble, Axes shared_axes, Job& job);

  [[nodiscard]] std::size_t groups() const { return divide_up(members.size(), kGroupSize); }
  [[nodiscard]] std::size_t size_of(std::size_t group) const {
    return std::min(kGroupSize, members.size() - group * kGroupSize);
  }
  // Where the panel of one plane of a group's members starts in `panels`.
  [[nodiscard]] std::size_t panel_start(std::size_t group, std::size_t plane) const {
    return (group * planes + plane) * layout.panel_pairs() * 2 * kGroupSize;
  }

  Axes axes;
  Layout layout;
  std::size_t classes;
  std::size_t planes;
  std::vector<const PocketMember*> members;
  // A member's planes share one stretch, so that their integer scores compare.
  Buffer<std::int16_t> panels;
  // The farthest that rounding moved a plane.
  double error = 0;
  // A second screen, between the integers and the members.
  std::optional<Sketch> sketch;

  // One a member, padded with zeros to whole groups.
  std::vector<double> weights;
  // The sum of their sizes.
  double total_weight = 0;
  // By group: a lead that the members after it cannot overturn, and its largest weight in size.
  std::vector<double> safe_leads;
  std::vector<double> heaviest;
  // For two classes and unequal weights: by four members and by their 16 ways to vote, the weight
  // that each class gets.
  Buffer<double> quartets;
};

BAGBLEND_DECLARE_KERNELS(
    // Fills the panels of one group, and returns its error.
    double seat_group(Jury& jury, std::size_t group);
    // Writes (rows, classes) sums of the voters' weights.
    void sum_votes(const Jury& jury, const Features& block, Need need, double* sums, Job& job);
    // Passes every vote to `sink`, which numbers the block's rows from `first_row`.
    void list_votes(const Jury& jury, const Features& block, std::size_t first_row, VoteSink sink,
                    Job& job);)

}  // namespace bagblend::detail

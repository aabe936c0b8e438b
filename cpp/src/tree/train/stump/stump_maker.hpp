// Turns the results of the lanes' exact search into members. One thread's workspace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "tree/model/tree_builder.hpp"
#include "tree/train/stump/search.hpp"

namespace bagblend::detail {

class StumpMaker {
 public:
  StumpMaker(const Training& training, const BlockedColumns& columns, const LaneCounts& counts)
      : training_(training), columns_(columns), counts_(counts) {}

  // Writes members[lane] for each of `lanes`. LaneState 0 holds the member numbered `first_member`.
  void make(std::size_t first_member, LaneSet lanes, const PerLane<LaneState>& states,
            std::span<MemberPtr> members);

 private:
  [[nodiscard]] double threshold(std::size_t lane, const Candidate& best) const;
  Condition add_split(TreeBuilder& builder, std::size_t lane, const LaneState& state) const;
  [[nodiscard]] PerLane<std::uint32_t> rows_on_left(std::vector<std::size_t> lanes,
                                                    const PerLane<LaneState>& states) const;
  MemberPtr classifier(std::size_t lane, const LaneState& state, std::size_t rows,
                       std::size_t left_rows);
  MemberPtr regressor(std::size_t member, std::size_t lane, const LaneState& state);
  void divide(Condition condition);

  const Training& training_;
  const BlockedColumns& columns_;
  const LaneCounts& counts_;
  std::vector<ClassWeight> class_weights_;
  // 0, 1, ... for each row.
  std::vector<std::uint32_t> all_rows_;
  Tally tally_;
  // Indices into the tally, for each side.
  std::array<Buffer<std::uint32_t>, 2> sides_;
};

}  // namespace bagblend::detail

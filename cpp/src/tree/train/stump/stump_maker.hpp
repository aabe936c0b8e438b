// Turns the result of a lane's exact search into a member. One thread's workspace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "bag/trainer.hpp"
#include "tree/model/tree_member.hpp"
#include "tree/train/stump/search.hpp"

namespace bagblend::detail {

class StumpMaker {
 public:
  StumpMaker(const Training& training, const BlockedColumns& columns, const LaneCounts& counts)
      : training_(training), columns_(columns), counts_(counts) {}

  MemberPtr classifier(std::size_t lane, const Lane& state);
  MemberPtr regressor(std::size_t member, std::size_t lane, const Lane& state);

 private:
  [[nodiscard]] double threshold(std::size_t lane, const Candidate& best) const;
  [[nodiscard]] Split best_split(std::size_t lane, const Lane& state) const;
  void divide(const Split& split);

  const Training& training_;
  const BlockedColumns& columns_;
  const LaneCounts& counts_;
  std::vector<ClassWeight> class_weights_;
  Tally tally_;
  // Indices into the tally, for each side.
  std::array<Buffer<std::uint32_t>, 2> sides_;
};

}  // namespace bagblend::detail

// A fitted member in its plain form.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bag/model_shape.hpp"
#include "bag/router.hpp"
#include "bag/scorer.hpp"
#include "bagblend/learner.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/bytes.hpp"
#include "runtime/job.hpp"
#include "tree/model/leaves.hpp"

namespace bagblend::detail {

using MemberPtr = std::shared_ptr<const Member>;

using Ensemble = WeightedMembers;

// Takes the votes of members first_member, first_member + 1, ... on one row. Members come 64 at a
// time, but for the last few, and a row's votes all come on one thread.
using VoteSink = FunctionRef<void(std::size_t row, std::size_t first_member,
                                  std::span<const std::int32_t> votes)>;

}  // namespace bagblend::detail

namespace bagblend {

// Immutable. Columns are numbered as in the whole data, whatever subset the member trained on.
class Member {
 public:
  virtual ~Member() = default;

  [[nodiscard]] const detail::Leaves& leaves() const { return leaves_; }
  [[nodiscard]] virtual bool accepts_missing() const { return false; }
  // Writes the leaf of each listed row.
  virtual void route(const Features& features, std::span<const std::uint32_t> rows,
                     std::uint32_t* leaves) const = 0;
  // The leaves that rows can reach, if there are at most two. A lone leaf is given twice.
  [[nodiscard]] virtual std::optional<std::array<std::uint32_t, 2>> two_leaves() const {
    return std::nullopt;
  }
  // The same member for data that holds just `columns`, which ascend and may repeat.
  [[nodiscard]] virtual detail::MemberPtr restricted_to(
      std::span<const std::uint32_t> columns) const = 0;
  // Adds `weight` × each column's share of the member's impurity decrease.
  virtual void add_importances(double /*weight*/, std::span<double> /*totals*/) const {}
  virtual void write(detail::ByteWriter& writer) const = 0;
  // Compiles an ensemble of members like this one. The default routes them one by one.
  [[nodiscard]] virtual std::unique_ptr<detail::Scorer> compile(const detail::Ensemble& ensemble,
                                                                detail::Job& job) const;
  // A router for members like this one, which outlive it and will each get about `rows` rows.
  [[nodiscard]] virtual std::unique_ptr<detail::Router> router(
      std::span<const detail::MemberPtr> members, const detail::ModelShape& shape, std::size_t rows,
      detail::Job& job) const;

  // For members like this one whose leaves are all certain: passes every vote to `sink`, on many
  // threads, if that is quicker than routing them one by one. Otherwise returns false.
  virtual bool vote_together(std::span<const detail::MemberPtr> /*members*/,
                             const Features& /*features*/, detail::Job& /*job*/,
                             detail::VoteSink /*sink*/) const {
    return false;
  }

 protected:
  explicit Member(detail::Leaves leaves) : leaves_(std::move(leaves)) {}

 private:
  detail::Leaves leaves_;
};

}  // namespace bagblend

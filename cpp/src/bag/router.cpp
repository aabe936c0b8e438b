// The router that serves any learner.
#include "bag/router.hpp"

#include <numeric>

#include "bag/ensemble.hpp"

namespace bagblend {
namespace detail {
namespace {

class PlainRouter final : public Router {
 public:
  explicit PlainRouter(std::span<const MemberPtr> members) : members_(members) {}

  [[nodiscard]] std::size_t block_rows() const override { return 8192; }

  void route(const Features& block, bool /*has_missing*/, const RowSets& wanted, Job& job,
             LeafSink take) const override {
    for (std::size_t first = 0; first < members_.size(); first += kGroup) {
      const std::size_t end = std::min(first + kGroup, members_.size());
      if (!take_votes(first, end, block, job, take))
        route_each(first, end, block, wanted, job, take);
    }
  }

 private:
  static constexpr std::size_t kGroup = 64;

  // Voting together on every row beats routing a third of them.
  bool take_votes(std::size_t first, std::size_t end, const Features& block, Job& job,
                  LeafSink take) const {
    const auto group = members_.subspan(first, end - first);
    if (!group.front()->leaves().all_certain()) return false;
    // A power of two would crowd a row's votes into one cache set.
    const std::size_t stride = round_up(block.rows(), 32) + 16;
    Buffer<std::uint32_t> leaves(group.size() * stride);
    const auto keep = [&](std::size_t row, std::size_t member,
                          std::span<const std::int32_t> votes) {
      std::uint32_t* target = &leaves[member * stride + row];
      for (std::size_t at = 0; at < votes.size(); ++at) target[at * stride] = votes[at];
    };
    if (!group.front()->vote_together(group, block, job, keep)) return false;
    for (std::size_t at = 0; at < group.size(); ++at) take(first + at, &leaves[at * stride]);
    return true;
  }

  void route_each(std::size_t first, std::size_t end, const Features& block, const RowSets& wanted,
                  Job& job, LeafSink take) const {
    Buffer<std::uint32_t> rows(block.rows());
    Buffer<std::uint32_t> found(block.rows());
    Buffer<std::uint32_t> leaves(block.rows(), 0);
    std::iota(rows.begin(), rows.end(), 0U);
    for (std::size_t member = first; member < end; ++member) {
      job.checkpoint();
      if (wanted.data == nullptr) {
        members_[member]->route(block, rows, leaves.data());
      } else {
        const std::size_t count =
            BAGBLEND_KERNEL(list_rows)({&wanted(member, 0), wanted.columns}, 0, rows.data());
        members_[member]->route(block, {rows.data(), count}, found.data());
        for (std::size_t at = 0; at < count; ++at) leaves[rows[at]] = found[at];
      }
      take(member, leaves.data());
    }
  }

  std::span<const MemberPtr> members_;
};

}  // namespace
}  // namespace detail

std::unique_ptr<detail::Router> Member::router(std::span<const detail::MemberPtr> members,
                                               const detail::ModelShape& /*shape*/,
                                               std::size_t /*rows*/, detail::Job& /*job*/) const {
  return std::make_unique<detail::PlainRouter>(members);
}

std::unique_ptr<detail::Router> Ensemble::router(std::size_t /*rows*/, detail::Job& /*job*/) const {
  return std::make_unique<detail::PlainRouter>(members_);
}

}  // namespace bagblend

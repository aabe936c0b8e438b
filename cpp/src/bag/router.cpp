// The router that serves any learner.
#include "bag/router.hpp"

#include <numeric>

#include "bag/ensemble.hpp"

namespace bagblend::detail {
namespace {

class PlainRouter final : public Router {
 public:
  explicit PlainRouter(std::span<const MemberPtr> members) : members_(members) {}

  [[nodiscard]] std::size_t block_rows() const override { return 8192; }

  void route(const Features& block, bool /*has_missing*/, const RowSets& wanted, Job& job,
             LeafSink take) const override {
    Buffer<std::uint32_t> rows(block.rows());
    Buffer<std::uint32_t> found(block.rows());
    Buffer<std::uint32_t> leaves(block.rows(), 0);
    std::iota(rows.begin(), rows.end(), 0U);
    for (std::size_t member = 0; member < members_.size(); ++member) {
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

 private:
  std::span<const MemberPtr> members_;
};

}  // namespace

std::unique_ptr<Router> Ensemble::router(std::size_t /*rows*/, Job& /*job*/) const {
  return std::make_unique<PlainRouter>(members_);
}

}  // namespace bagblend::detail

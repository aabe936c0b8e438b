// The permutation router that serves any learner: it routes a tile again for each column.
#include "bag/permutation_router.hpp"

#include <numeric>

#include "bag/ensemble.hpp"

namespace bagblend::detail {
namespace {

class PlainPermutationRouter final : public PermutationRouter {
 public:
  PlainPermutationRouter(std::span<const MemberPtr> members, const Features& features)
      : members_(members),
        features_(features),
        copy_(permuted_tile_rows(features) * features.columns()) {
    std::iota(places_.begin(), places_.end(), 0U);
  }

  std::span<const PermutedLeaf> route(std::size_t member, std::span<const std::uint32_t> columns,
                                      std::span<const std::uint32_t> rows,
                                      const std::uint32_t* donors, std::uint32_t* leaves,
                                      Job& job) override {
    const auto fill = [&](std::size_t column, const std::uint32_t* sources) {
      features_.visit_any([&](const auto& view) {
        for (std::size_t place = 0; place < rows.size(); ++place) {
          copy_[place * view.columns + column] = view(sources[place], column);
        }
      });
    };
    for (const std::uint32_t column : columns) fill(column, rows.data());
    const Features copy = row_major(copy_.data(), rows.size(), features_.columns());
    const std::span places(places_.data(), rows.size());
    members_[member]->route(copy, places, leaves);

    std::array<std::uint32_t, kMaxPermutedRows> reached;
    found_.clear();
    for (const std::uint32_t column : columns) {
      job.checkpoint();
      fill(column, donors);
      members_[member]->route(copy, places, reached.data());
      fill(column, rows.data());
      for (const std::uint32_t place : places) {
        if (reached[place] != leaves[place]) found_.push_back({place, column, reached[place]});
      }
    }
    return found_;
  }

 private:
  std::span<const MemberPtr> members_;
  const Features& features_;
  Buffer<double> copy_;
  std::array<std::uint32_t, kMaxPermutedRows> places_{};
  Buffer<PermutedLeaf> found_;
};

}  // namespace

std::unique_ptr<PermutationRouter> Ensemble::permutation_router(const Features& features) const {
  return std::make_unique<PlainPermutationRouter>(members_, features);
}

}  // namespace bagblend::detail

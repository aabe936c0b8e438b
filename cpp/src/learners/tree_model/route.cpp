// Routes rows through the plain tree. Many are in flight at once, so that no step waits for the one
// before it, and no branch depends on a row's values.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "learners/tree_model/tree_member.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kRowsInFlight = 128;

// NaN is neither above nor below a threshold.
std::uint32_t follow(const Split& split, double value) {
  const std::uint32_t missing_goes_left = split.test / kMissingGoesLeft;
  const std::uint32_t goes_left = std::uint32_t{!(value > split.threshold)} &
                                  (std::uint32_t{value <= split.threshold} | missing_goes_left);
  return split.right ^ ((split.left ^ split.right) & (0 - goes_left));
}

template <class T>
void route_rows(const MatrixView<T> view, std::span<const Split> splits,
                std::span<const std::uint32_t> rows, std::uint32_t* leaves) {
  struct Walker {
    const T* row;
    std::uint32_t link;
    std::uint32_t place;
  };
  std::array<Walker, kRowsInFlight + 1> walkers;
  Walker* end = walkers.data();
  Walker* const limit = end + kRowsInFlight;
  const auto step = [&](const Split& split, const T* row, std::uint32_t place) {
    const std::uint32_t link = follow(split, row[split.column() * view.column_stride]);
    leaves[place] = link & ~kLeafLink;
    *end = {row, link, place};
    end += link < kLeafLink;
  };
  const Split root = splits.front();
  for (std::uint32_t next = 0; next < rows.size() || end != walkers.data();) {
    const std::size_t room = static_cast<std::size_t>(limit - end);
    for (const std::size_t stop = std::min(rows.size(), next + room); next < stop; ++next) {
      step(root, &view(rows[next], 0), next);
    }
    const std::span<const Walker> active(walkers.data(), end);
    end = walkers.data();
    for (const Walker& walker : active) step(splits[walker.link], walker.row, walker.place);
  }
}

}  // namespace

void TreeMember::route(const Features& features, std::span<const std::uint32_t> rows,
                       std::uint32_t* leaves) const {
  if (splits_.empty()) {
    std::fill_n(leaves, rows.size(), root_ & ~kLeafLink);
    return;
  }
  features.visit([&](const auto& view) { route_rows(view, splits(), rows, leaves); });
}

}  // namespace bagblend::detail

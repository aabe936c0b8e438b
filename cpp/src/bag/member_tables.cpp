// Members find their leaves for a tile of the table one after another, and the tile is then written
// row by row: written member by member, every cell would fall on another cache line.
#include "bag/member_tables.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <type_traits>

namespace bagblend::detail {
namespace {

constexpr std::size_t kTileRows = 1024;
constexpr std::size_t kTileMembers = 64;
// Not a power of two, which would crowd a row's leaves into one cache set.
constexpr std::size_t kLeafStride = kTileRows + 16;

// Writes the cells for one member's leaf: its vote, or its outputs. `Width` is their number, or 0
// for any; the common ones are copied with no loop.
template <class Cell, std::size_t Width>
class CellWriter {
 public:
  // A few leaves, up to `highest`, are worked out once, so that writing them is a copy.
  void prepare(const Leaves& leaves, std::uint32_t highest, std::size_t rows) {
    leaves_ = &leaves;
    width_ = Width != 0 ? Width : leaves.classes();
    is_listed_ = highest < rows && highest < listed_.size() / width_;
    for (std::uint32_t leaf = 0; is_listed_ && leaf <= highest; ++leaf) {
      if (leaves.contains(leaf)) work_out(leaf, &listed_[leaf * width_]);
    }
  }

  // Returns the end of the cells.
  Cell* write(std::uint32_t leaf, Cell* cells) const {
    const std::size_t width = Width != 0 ? Width : width_;
    if (is_listed_) {
      for (std::size_t at = 0; at < width; ++at) cells[at] = listed_[leaf * width + at];
    } else {
      work_out(leaf, cells);
    }
    return cells + width;
  }

 private:
  void work_out(std::uint32_t leaf, Cell* cells) const {
    if constexpr (std::is_integral_v<Cell>) {
      *cells = static_cast<Cell>(leaves_->vote(leaf));
    } else {
      std::fill_n(cells, Width != 0 ? Width : width_, 0.0);
      leaves_->emit(leaf, Signal::value,
                    [&](std::size_t output, double amount) { cells[output] = amount; });
    }
  }

  const Leaves* leaves_;
  std::size_t width_;
  bool is_listed_;
  // The writers of a tile must not lie a power of two apart either.
  std::array<Cell, 200> listed_;
};

template <class Cell, std::size_t Width>
Matrix<Cell> tabulate(const BagState& state, const Features& features, const Execution& execution) {
  Job job(execution);
  state.feature_check(features).check_all(job);
  const std::size_t members = state.members.size();
  const std::size_t width = Width != 0 ? Width : state.shape.classes;
  Matrix<Cell> table(features.rows(), members * width);

  const Member& front = *state.members.front();
  CellWriter<Cell, Width> for_votes;
  for_votes.prepare(front.leaves(), static_cast<std::uint32_t>(state.shape.outputs() - 1),
                    features.rows());
  const auto take_votes = [&](std::size_t row, std::size_t first,
                              std::span<const std::int32_t> votes) {
    Cell* cells = table.row(row) + first * width;
    for (const std::int32_t vote : votes) {
      cells = for_votes.write(static_cast<std::uint32_t>(vote), cells);
    }
  };
  if (front.vote_together(state.members, features, job, take_votes)) return table;

  const std::size_t tiles_across = divide_up(members, kTileMembers);
  const std::size_t tiles = divide_up(features.rows(), kTileRows) * tiles_across;
  const double nanoseconds = 5.0 * static_cast<double>(table.rows() * table.columns());
  job.for_each(tiles, nanoseconds, [&](std::size_t tile, std::size_t /*worker*/) {
    const std::size_t first_row = tile / tiles_across * kTileRows;
    const std::size_t first = tile % tiles_across * kTileMembers;
    const std::size_t count = std::min(kTileRows, features.rows() - first_row);
    const std::size_t stride = count == kTileRows ? kLeafStride : count;
    std::array<std::uint32_t, kTileRows> rows;
    std::iota(rows.begin(), rows.begin() + count, static_cast<std::uint32_t>(first_row));
    Buffer<CellWriter<Cell, Width>> writers(std::min(kTileMembers, members - first));
    Buffer<std::uint32_t> leaves(writers.size() * stride);
    for (std::size_t index = 0; index < writers.size(); ++index) {
      job.checkpoint();
      const Member& member = *state.members[first + index];
      const std::span<std::uint32_t> found(&leaves[index * stride], count);
      member.route(features, {rows.data(), count}, found.data());
      std::uint32_t highest = 0;
      for (const std::uint32_t leaf : found) highest = std::max(highest, leaf);
      writers[index].prepare(member.leaves(), highest, count);
    }
    for (std::size_t at = 0; at < count; ++at) {
      Cell* cells = table.row(first_row + at) + first * width;
      for (std::size_t index = 0; index < writers.size(); ++index) {
        cells = writers[index].write(leaves[index * stride + at], cells);
      }
    }
  });
  return table;
}

}  // namespace

Matrix<std::int32_t> tabulate_votes(const BagState& state, const Features& features,
                                    const Execution& execution) {
  return tabulate<std::int32_t, 1>(state, features, execution);
}

Matrix<double> tabulate_outputs(const BagState& state, const Features& features,
                                const Execution& execution) {
  if (state.shape.outputs() == 1) return tabulate<double, 1>(state, features, execution);
  if (state.shape.outputs() == 2) return tabulate<double, 2>(state, features, execution);
  return tabulate<double, 0>(state, features, execution);
}

}  // namespace bagblend::detail

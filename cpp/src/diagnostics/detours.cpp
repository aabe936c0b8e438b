// In a tree, a borrowed value changes nothing until the first split on the row's own path that it
// would pass on the other side: the fork. So each row walks its path once beside its donor, and
// only forks walk on. Many walks are in flight at once, and no branch depends on a value.
#include "diagnostics/detours.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace bagblend::detail {
namespace {

constexpr std::size_t kTileRows = 128;
constexpr std::size_t kTileCells = std::size_t{1} << 17U;

}  // namespace

template <class T>
struct DetourFinder::Tile {
  std::size_t rows;
  std::size_t columns;
  std::size_t column_stride;
  // By place: the start of the row, then that of its donor.
  std::array<std::array<const T*, 2>, kTileRows> starts;

  [[nodiscard]] double value(std::size_t place, std::size_t column, bool from_donor) const {
    return starts[place][from_donor][column * column_stride];
  }
};

DetourFinder::DetourFinder(const Features& features)
    : features_(features),
      tile_rows_(std::min(kTileRows, divide_up(kTileCells, features.columns()))),
      detours_(tile_rows_ * features.columns() + 1),
      has_forked_(tile_rows_ * features.columns(), 0) {}

std::span<const Detour> DetourFinder::find(const Member& member,
                                           std::span<const std::uint32_t> columns,
                                           std::span<const std::uint32_t> rows,
                                           const std::uint32_t* donors, std::uint32_t* leaves,
                                           Job& job) {
  const std::size_t found = features_.visit([&]<class T>(const MatrixView<T>& view) {
    Tile<T> tile{rows.size(), view.columns, view.column_stride, {}};
    for (std::size_t place = 0; place < rows.size(); ++place) {
      tile.starts[place] = {&view(rows[place], 0), &view(donors[place], 0)};
    }
    const auto* const tree = dynamic_cast<const TreeMember*>(&member);
    if (tree != nullptr && !tree->splits().empty()) {
      const std::size_t forks = find_forks(tile, tree->splits().data(), leaves);
      follow_forks(tile, tree->splits().data(), forks);
      return forks;
    }
    member.route(features_, rows, leaves);
    return tree != nullptr ? 0 : try_each_column(tile, member, columns, leaves, job);
  });
  return {detours_.data(), found};
}

// Lists the forks as detours whose `leaf` is the link taken there.
template <class T>
std::size_t DetourFinder::find_forks(const Tile<T>& tile, const Split* splits,
                                     std::uint32_t* leaves) {
  struct Walker {
    std::uint32_t place;
    std::uint32_t link;
  };
  std::array<Walker, kTileRows> walkers;
  for (std::uint32_t place = 0; place < tile.rows; ++place) walkers[place] = {place, 0};
  Detour* fork = detours_.data();
  std::uint8_t* const flags = has_forked_.data();
  for (Walker* end = walkers.data() + tile.rows; end != walkers.data();) {
    const std::span<const Walker> active(walkers.data(), end);
    end = walkers.data();
    for (const Walker walker : active) {
      const Split split = splits[walker.link];
      const std::uint32_t own = split.follow(tile.value(walker.place, split.column(), false));
      const std::uint32_t other = split.follow(tile.value(walker.place, split.column(), true));
      std::uint8_t& has_forked = flags[walker.place * tile.columns + split.column()];
      const auto forks = static_cast<std::uint8_t>((own != other) & ~has_forked);
      has_forked |= forks;
      *fork = {walker.place, split.column(), other};
      fork += forks;
      leaves[walker.place] = own & ~kLeafLink;
      *end = {walker.place, own};
      end += own < kLeafLink;
    }
  }
  return static_cast<std::size_t>(fork - detours_.data());
}

template <class T>
void DetourFinder::follow_forks(const Tile<T>& tile, const Split* splits, std::size_t forks) {
  std::array<Detour*, 4 * kTileRows> walkers;
  Detour** end = walkers.data();
  Detour* next = detours_.data();
  Detour* const last = next + forks;
  while (next != last || end != walkers.data()) {
    for (; next != last && end != walkers.data() + walkers.size(); ++next) {
      has_forked_[next->place * tile.columns + next->column] = 0;
      *end = next;
      end += next->leaf < kLeafLink;
      next->leaf &= ~kLeafLink;
    }
    const std::span<Detour* const> active(walkers.data(), end);
    end = walkers.data();
    for (Detour* const detour : active) {
      const Split& split = splits[detour->leaf];
      const std::uint32_t link =
          split.follow(tile.value(detour->place, split.column(), split.column() == detour->column));
      detour->leaf = link & ~kLeafLink;
      *end = detour;
      end += link < kLeafLink;
    }
  }
}

template <class T>
std::size_t DetourFinder::try_each_column(const Tile<T>& tile, const Member& member,
                                          std::span<const std::uint32_t> columns,
                                          const std::uint32_t* leaves, Job& job) {
  copy_.resize(has_forked_.size());
  const auto fill = [&](std::size_t column, bool from_donor) {
    for (std::size_t place = 0; place < tile.rows; ++place) {
      copy_[place * tile.columns + column] = tile.value(place, column, from_donor);
    }
  };
  for (const std::uint32_t column : columns) fill(column, false);
  const Features copy = row_major(copy_.data(), tile.rows, tile.columns);
  std::array<std::uint32_t, kTileRows> places;
  std::array<std::uint32_t, kTileRows> reached;
  std::iota(places.begin(), places.end(), 0U);

  std::size_t found = 0;
  for (const std::uint32_t column : columns) {
    job.checkpoint();
    fill(column, true);
    member.route(copy, {places.data(), tile.rows}, reached.data());
    fill(column, false);
    for (std::uint32_t place = 0; place < tile.rows; ++place) {
      detours_[found] = {place, column, reached[place]};
      found += reached[place] != leaves[place];
    }
  }
  return found;
}

}  // namespace bagblend::detail

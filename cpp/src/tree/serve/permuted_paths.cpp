// In a tree, a donor's value changes nothing until the first split on the row's own path that it
// would pass on the other side: the *fork*. So each row walks its path once beside its donor, and
// only forks walk on. Many walks are in flight at once, and no branch depends on a value.
#include <algorithm>
#include <array>

#include "bag/permutation_router.hpp"
#include "runtime/strategy.hpp"
#include "tree/model/tree_member.hpp"
#include "tree/serve/forest.hpp"

namespace bagblend::detail {
namespace {

// Some rows, each beside its donor.
template <class View>
struct Tile {
  Tile(const View& view, std::span<const std::uint32_t> listed, const std::uint32_t* donors)
      : rows(listed.size()), columns(view.columns), features(view) {
    for (std::size_t place = 0; place < rows; ++place)
      pairs[place] = {listed[place], donors[place]};
  }

  [[nodiscard]] double value(std::size_t place, std::size_t column, bool from_donor) const {
    return features(pairs[place][from_donor], column);
  }

  std::size_t rows;
  std::size_t columns;
  View features;
  std::array<std::array<std::uint32_t, 2>, kMaxPermutedRows> pairs{};
};

class PermutedPaths final : public PermutationRouter {
 public:
  PermutedPaths(const Forest& forest, const Features& features)
      : forest_(forest),
        features_(features),
        has_forked_(permuted_tile_rows(features) * features.columns(), 0),
        found_(has_forked_.size() + 1) {}

  std::span<const PermutedLeaf> route(std::size_t member,
                                      std::span<const std::uint32_t> /*columns*/,
                                      std::span<const std::uint32_t> rows,
                                      const std::uint32_t* donors, std::uint32_t* leaves,
                                      Job& /*job*/) override {
    const TreeMember& tree = forest_.tree(member);
    if (tree.splits().empty()) {
      tree.route(features_, rows, leaves);
      return {};
    }
    return features_.visit_any([&]<class View>(const View& view) {
      const Tile<View> tile(view, rows, donors);
      const std::size_t forks = find_forks(tile, tree, leaves);
      follow_forks(tile, tree, forks);
      return std::span<const PermutedLeaf>(found_.data(), forks);
    });
  }

 private:
  // Lists the forks with the link taken there as their `leaf`.
  template <class View>
  std::size_t find_forks(const Tile<View>& tile, const TreeMember& tree, std::uint32_t* leaves) {
    struct Walker {
      std::uint32_t place;
      std::uint32_t link;
    };
    std::array<Walker, kMaxPermutedRows> walkers;
    for (std::uint32_t place = 0; place < tile.rows; ++place) walkers[place] = {place, 0};
    PermutedLeaf* fork = found_.data();
    std::uint8_t* const flags = has_forked_.data();
    for (Walker* end = walkers.data() + tile.rows; end != walkers.data();) {
      const std::span<const Walker> active(walkers.data(), end);
      end = walkers.data();
      for (const Walker walker : active) {
        const Split split = tree.splits()[walker.link];
        const std::uint32_t own =
            tree.follow(split, tile.value(walker.place, split.column(), false));
        const std::uint32_t other =
            tree.follow(split, tile.value(walker.place, split.column(), true));
        std::uint8_t& has_forked = flags[walker.place * tile.columns + split.column()];
        const auto forks = static_cast<std::uint8_t>((own != other) & ~has_forked);
        has_forked |= forks;
        *fork = {walker.place, split.column(), other};
        fork += forks;
        leaves[walker.place] = leaf_of(own);
        *end = {walker.place, own};
        end += !is_leaf(own);
      }
    }
    return static_cast<std::size_t>(fork - found_.data());
  }

  template <class View>
  void follow_forks(const Tile<View>& tile, const TreeMember& tree, std::size_t forks) {
    std::array<PermutedLeaf*, 4 * kMaxPermutedRows> walkers;
    PermutedLeaf** end = walkers.data();
    PermutedLeaf* next = found_.data();
    PermutedLeaf* const last = next + forks;
    while (next != last || end != walkers.data()) {
      for (; next != last && end != walkers.data() + walkers.size(); ++next) {
        has_forked_[next->place * tile.columns + next->column] = 0;
        *end = next;
        end += !is_leaf(next->leaf);
        next->leaf = leaf_of(next->leaf);
      }
      const std::span<PermutedLeaf* const> active(walkers.data(), end);
      end = walkers.data();
      for (PermutedLeaf* const fork : active) {
        const Split& split = tree.splits()[fork->leaf];
        const std::uint32_t link = tree.follow(
            split, tile.value(fork->place, split.column(), split.column() == fork->column));
        fork->leaf = leaf_of(link);
        *end = fork;
        end += !is_leaf(link);
      }
    }
  }

  const Forest& forest_;
  const Features& features_;
  // By (row, column); all zero between calls.
  Buffer<std::uint8_t> has_forked_;
  // Room for every (row, column) of a tile, and one to spare.
  Buffer<PermutedLeaf> found_;
};

}  // namespace

std::unique_ptr<PermutationRouter> Forest::permutation_router(const Features& features) const {
  if (!use_strategy(Strategy::permuted_paths, true)) return Ensemble::permutation_router(features);
  return std::make_unique<PermutedPaths>(*this, features);
}

}  // namespace bagblend::detail

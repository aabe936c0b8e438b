#include "tree/serve/forest_walk.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "runtime/lanes.simd.hpp"
#include "runtime/simd.hpp"
#include "tree/serve/add_rows.simd.hpp"
#include "tree/serve/stream_in.hpp"
#include "tree/serve/top_levels.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// A walker is one row on its way down one tree. All in flight take a step, those on a leaf drop
// out, and new rows or trees take their places. So there are always enough to hide the latency of
// memory, whatever the depth of the leaves and however few the rows.
template <class Key>
class Walk {
 public:
  Walk(const ForestLayout<Key>& forest, std::size_t first_tree, const KeyBlock<Key>& block,
       std::uint32_t* leaves)
      : forest_(forest),
        nodes_(forest.nodes(first_tree).data()),
        block_(block),
        offset_mask_(static_cast<Key>(forest.second_copy() - 1 + block.second_copy)),
        leaves_(leaves) {}

  // `wanted` is the rows that need a leaf, or null for all.
  void start(std::size_t index, const std::uint64_t* wanted, std::size_t first_place) {
    const PackedTree<Key>& tree = forest_.tree(index);
    if (!tree.encodings.empty()) encode(tree.encodings);
    const TopLevels<Key> top(tree, block_, offset_mask_);
    const auto root = static_cast<Key>(forest_.nodes(index).data() - nodes_);
    if (!tree.fits_in_top) stream_in(std::as_bytes(forest_.nodes(index)), block_.rows);
    for (std::size_t row = 0; row < block_.rows; row += kChunkRows) {
      const std::size_t count = std::min(kChunkRows, block_.rows - row);
      const std::size_t place = first_place + row;
      if (count < kFewestTopRows) {
        constexpr std::uint32_t kAtRoot[kFewestTopRows]{};
        launch_some(row, (1U << count) - 1, kAtRoot, root, place);
      } else if (tree.fits_in_top) {
        top.cross(row, count, leaves_ + place);
      } else if (tree.fixed_steps > 0) {
        top.cross(row, count, leaves_ + place);
        descend(nodes_ + root, tree.fixed_steps, row, count, leaves_ + place);
      } else {
        std::uint32_t exits[kChunkRows];
        top.cross(row, count, exits);
        if (wanted == nullptr) {
          launch(row, count, exits, root, place);
        } else {
          launch_some(row, wanted[row / kChunkRows], exits, root, place);
        }
      }
      if (active_ >= kInFlight) advance_below(kInFlight);
    }
  }

  void finish() { advance_below(1); }

 private:
  static constexpr std::size_t kWidth = kLanes<Key>;
  static constexpr std::size_t kChunkRows = kRowsPerWord;
  static constexpr std::size_t kFewestTopRows = 4;
  static constexpr std::size_t kInFlight = 192;
  static constexpr std::size_t kCapacity = kInFlight + kChunkRows + kLineRows<Key>;

  // Fills a tree's scratch columns.
  void encode(std::span<const PackedEncoding<Key>> encodings) const {
    for (std::size_t row = 0; row < block_.rows; row += kLineRows<Key>) {
      Key* group = block_.row(row);
      const std::size_t count = std::min(kLineRows<Key>, block_.rows - row);
      for (const PackedEncoding<Key>& encoding : encodings) {
        const std::uint32_t* keys = encoding.keys.data();
        const Key* indices = group + encoding.indices;
        Key* scratch = group + encoding.scratch;
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < count; ++lane) scratch[lane] = keys[indices[lane]];
      }
    }
  }

  // Turns the top levels' exits into leaves. A shallow tree needs no walkers: all rows take every
  // step.
  void descend(const PackedNode<Key>* nodes, unsigned steps, std::size_t row, std::size_t count,
               std::uint32_t* exits) const {
    const std::size_t end = round_up(count, kLineRows<Key>);
    for (; steps > 1; --steps) step_groups<false>(nodes, block_.row(row), exits, exits + end);
    step_groups<true>(nodes, block_.row(row), exits, exits + end);
  }

  // Inlined, GCC would keep a copy of the group's offset for each lane and run out of registers.
  template <bool IsLast>
  [[gnu::noinline]] void step_groups(const PackedNode<Key>* nodes, const Key* group,
                                     std::uint32_t* at, const std::uint32_t* end) const {
    const unsigned offset_bits = forest_.offset_bits();
    const Key offset_mask = offset_mask_;
    for (const std::size_t stride = block_.stride; at < end;
         at += kLineRows<Key>, group += stride) {
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < kLineRows<Key>; ++lane) {
        const Key next = child(nodes, at[lane], group + lane, offset_bits, offset_mask);
        // A store that may alias keeps GCC from vectorising this with slow gathers.
        store(at + lane, static_cast<std::uint32_t>(IsLast ? ~nodes[next].threshold : next));
      }
    }
  }

  [[gnu::always_inline]] static Key child(const PackedNode<Key>* nodes, Key at, const Key* row,
                                          unsigned offset_bits, Key offset_mask) {
    const PackedNode<Key>& node = nodes[at];
    const Key left = at + (node.links >> offset_bits);
    return node.threshold < row[node.links & offset_mask] ? left + 1 : left;
  }

  void launch(std::size_t row, std::size_t count, const std::uint32_t* exits, Key root,
              std::size_t place) {
    for (std::size_t done = 0; done < count; done += kLineRows<Key>) {
      const auto group = static_cast<Key>(block_.row(row + done) - block_.keys);
      const auto first_place = static_cast<Key>(place + done);
      const std::size_t first = active_ + done;
#pragma GCC unroll 1
      for (Key lane = 0; lane < kLineRows<Key>; ++lane) {
        at_[first + lane] = root + exits[done + lane];
        rows_[first + lane] = group + lane;
        places_[first + lane] = first_place + lane;
      }
    }
    active_ += count;
  }

  void launch_some(std::size_t row, std::uint64_t chosen, const std::uint32_t* exits, Key root,
                   std::size_t place) {
    std::size_t active = active_;
    for (; chosen != 0; chosen &= chosen - 1, ++active) {
      const auto next = static_cast<std::size_t>(std::countr_zero(chosen));
      at_[active] = root + exits[next];
      rows_[active] = static_cast<Key>(block_.row(row + next) - block_.keys);
      places_[active] = static_cast<Key>(place + next);
    }
    active_ = active;
  }

  [[gnu::noinline]] void advance_below(std::size_t limit) {
    const PackedNode<Key>* nodes = nodes_;
    std::size_t arrived = 0;
    while (active_ >= limit) {
      // A loop with nothing else in it lets the most cache misses overlap.
      const std::size_t active = active_;
#pragma GCC unroll 8
      for (std::size_t one = 0; one < active; ++one)
        std::memcpy(fetched_ + 2 * one, nodes + at_[one], sizeof *nodes);
      arrived = step(arrived);
    }
#pragma GCC unroll 4
    for (std::size_t one = 0; one < arrived; ++one) {
      leaves_[arrived_places_[one]] = ~static_cast<std::uint32_t>(arrived_leaves_[one]);
    }
  }

  // Moves each walker on from its fetched node, or to the list of those that have arrived, whose
  // new length it returns.
  [[gnu::always_inline]] std::size_t step(std::size_t arrived) {
    const Key* keys = block_.keys;
    const unsigned offset_bits = forest_.offset_bits();
    const Key offset_mask = offset_mask_;
    const std::size_t active = active_;
    std::size_t kept = 0;
#if BAGBLEND_VECTOR_BYTES >= 32
    for (std::size_t one = 0; one < active; one += kWidth) {
      constexpr std::make_index_sequence<kWidth> kEach;
      const Vec<Key> low = load(fetched_ + 2 * one);
      const Vec<Key> high = load(fetched_ + 2 * one + kWidth);
      const Vec<Key> links = alternate_lanes<0>(low, high, kEach);
      const Vec<Key> thresholds = alternate_lanes<1>(low, high, kEach);
      const Vec<Key> rows = load(rows_ + one);
      const Vec<Key> places = load(places_ + one);
      const std::uint64_t in_use = (std::uint64_t{1} << std::min(kWidth, active - one)) - 1;
      const std::uint64_t on_split = mask_bits(thresholds <= kMissingKey<Key>);
      const Selection<Key> going(in_use & on_split);
      const Selection<Key> done(in_use & ~on_split);
      const Vec<Key> left = load(at_ + one) + (links >> offset_bits);
      going.pack(at_ + kept,
                 going.gather(keys, rows + (links & offset_mask)) <= thresholds ? left : left + 1);
      going.pack(rows_ + kept, rows);
      going.pack(places_ + kept, places);
      kept += going.size();
      done.pack(arrived_places_ + arrived, places);
      done.pack(arrived_leaves_ + arrived, thresholds);
      arrived += done.size();
    }
#else
    for (std::size_t one = 0; one < active; ++one) {
      const Key threshold = fetched_[2 * one + 1];
      const Key place = places_[one];
      at_[kept] = at_[one];
      rows_[kept] = rows_[one];
      places_[kept] = place;
      leaves_[place] = ~static_cast<std::uint32_t>(threshold);
      kept += threshold <= kMissingKey<Key>;
    }
    // In scalars, dropping out costs more than a few idle steps on a leaf.
    const PackedNode<Key>* nodes = nodes_;
    for (std::size_t steps = 0; steps < 4; ++steps) {
#pragma GCC unroll 4
      for (std::size_t one = 0; one < kept; ++one) {
        at_[one] = child(nodes, at_[one], keys + rows_[one], offset_bits, offset_mask);
      }
    }
#endif
    active_ = kept;
    return arrived;
  }

  const ForestLayout<Key>& forest_;
  const PackedNode<Key>* nodes_;
  const KeyBlock<Key> block_;
  const Key offset_mask_;
  std::uint32_t* leaves_;
  std::size_t active_ = 0;
  // For each walker: its node, its row's offset in the block, and the place of its leaf.
  alignas(64) Key at_[kCapacity];
  alignas(64) Key rows_[kCapacity];
  alignas(64) Key places_[kCapacity];
  alignas(64) Key fetched_[2 * kCapacity];
  alignas(64) Key arrived_places_[kCapacity];
  alignas(64) Key arrived_leaves_[kCapacity];
};

}  // namespace

template <class Key>
void find_leaves(const ForestLayout<Key>& forest, std::size_t first_tree, std::size_t trees,
                 const KeyBlock<Key>& block, const RowSets& wanted, std::uint32_t* leaves) {
  Walk<Key> walk(forest, first_tree, block, leaves);
  for (std::size_t done = 0; done < trees; ++done) {
    const std::size_t tree = first_tree + done;
    walk.start(tree, wanted.data == nullptr ? nullptr : &wanted(tree, 0), done * block.rows);
  }
  walk.finish();
}

void add_table_rows(std::span<const std::uint32_t> leaves, const double* table, std::size_t outputs,
                    double* sums) {
  add_rows(leaves, table, outputs, sums);
}

template void find_leaves(const ForestLayout<std::uint32_t>&, std::size_t, std::size_t,
                          const KeyBlock<std::uint32_t>&, const RowSets&, std::uint32_t*);
template void find_leaves(const ForestLayout<std::uint64_t>&, std::size_t, std::size_t,
                          const KeyBlock<std::uint64_t>&, const RowSets&, std::uint32_t*);

BAGBLEND_SIMD_END

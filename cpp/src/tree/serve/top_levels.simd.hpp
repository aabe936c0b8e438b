// Takes rows through the top levels of a tree. Every node is tested, a vector of rows at a time,
// which needs no gather: a column's keys lie side by side.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/simd.hpp"
#include "tree/serve/forest_walk.hpp"

BAGBLEND_SIMD_BEGIN

inline constexpr InstructionSet kInstructionSet = kVectorBytes == 64   ? InstructionSet::avx512
                                                  : kVectorBytes == 32 ? InstructionSet::avx2
                                                                       : InstructionSet::baseline;

template <class Key>
class TopLevels {
 public:
  TopLevels(const PackedTree<Key>& tree, const KeyBlock<Key>& block, Key offset_mask)
      : tree_(tree), block_(block), offset_mask_(offset_mask) {}

  // Writes the exits of the whole groups that hold `count` rows from `row`, which starts a group.
  template <unsigned Depth = most_top_levels<Key>(kInstructionSet)>
  void cross(std::size_t row, std::size_t count, std::uint32_t* exits) const {
    if constexpr (Depth > 0) {
      if (tree_.top_levels < Depth) return cross<Depth - 1>(row, count, exits);
    }
    const std::size_t end = round_up(count, kLineRows<Key>);
    std::size_t done = 0;
    for (; done + 4 * kWidth <= end; done += 4 * kWidth)
      cross_vectors<Depth, 4>(row + done, exits + done);
    for (; done < end; done += kWidth) cross_vectors<Depth, 1>(row + done, exits + done);
  }

 private:
  static constexpr std::size_t kWidth = kLanes<Key>;

  template <unsigned Depth, std::size_t Vectors>
  [[gnu::noinline]] void cross_vectors(std::size_t row, std::uint32_t* exits) const {
    const Key* rows[Vectors];
    for (std::size_t part = 0; part < Vectors; ++part) rows[part] = block_.row(row + part * kWidth);
    Vec<Key> picked[Vectors];
    pick<Depth, Vectors>(0, 0, rows, picked);
    for (std::size_t part = 0; part < Vectors; ++part) {
      store(exits + part * kWidth,
            __builtin_convertvector(picked[part], Vec<std::uint32_t, kWidth>));
    }
  }

  // Each node picks between the exits that its two subtrees picked. `path` spells its turns.
  template <unsigned Depth, std::size_t Vectors>
  [[gnu::always_inline]] void pick(std::size_t node, std::size_t path, const Key* const* rows,
                                   Vec<Key>* picked) const {
    if constexpr (Depth == 0) {
      for (std::size_t part = 0; part < Vectors; ++part)
        picked[part] = broadcast(tree_.exits[path]);
    } else {
      Vec<Key> left[Vectors];
      Vec<Key> right[Vectors];
      pick<Depth - 1, Vectors>(2 * node + 1, 2 * path, rows, left);
      pick<Depth - 1, Vectors>(2 * node + 2, 2 * path + 1, rows, right);
      const Key offset = tree_.top[node].links & offset_mask_;
      const Vec<Key> threshold = broadcast(tree_.top[node].threshold);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < Vectors; ++part) {
        picked[part] = load(rows[part] + offset) <= threshold ? left[part] : right[part];
      }
    }
  }

  const PackedTree<Key>& tree_;
  const KeyBlock<Key>& block_;
  Key offset_mask_;
};

BAGBLEND_SIMD_END

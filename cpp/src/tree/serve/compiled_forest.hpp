// Finds the leaves of a block of rows, in whichever layout suits the block.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "data/sparse.hpp"
#include "runtime/strategy.hpp"
#include "tree/serve/forest_layout.hpp"
#include "tree/serve/forest_walk.hpp"
#include "tree/serve/sparse_walk.hpp"

namespace bagblend::detail {

class CompiledForest {
 public:
  // Whether the plan can be laid out. Only a tree of a billion nodes on as many columns cannot.
  static bool supports(const ForestPlan& plan) { return plan.fits<std::uint64_t>(); }

  explicit CompiledForest(ForestPlan plan) : plan_(std::move(plan)), narrow_(plan_), wide_(plan_) {}

  [[nodiscard]] const ForestPlan& plan() const { return plan_; }

  // Keys and sums share the second-level cache with one tree.
  [[nodiscard]] std::size_t block_rows(std::size_t outputs) const {
    constexpr std::size_t kBlockBytes = std::size_t{1} << 19U;
    const std::size_t row_bytes = 4 * plan_.width() + 8 * outputs;
    return std::clamp<std::size_t>(kBlockBytes / row_bytes / 64 * 64, 64, 4096);
  }

  // Walks a batch of trees at a time. Calls take(tree, leaves) for each tree, and after each batch
  // end_batch(KeyBlock&, next tree), which may drop rows from the block.
  template <class Take, class EndBatch>
  void walk(const Features& features, bool has_missing, const RowSets& wanted, Job& job,
            const Take& take, const EndBatch& end_batch) const {
    // Keys take room for every column that the forest tests.
    constexpr std::size_t kMostKeyedColumns = 1024;
    const bool has_floats =
        features.visit_any([](const auto& view) { return sizeof view(0, 0) == sizeof(float); });
    if (features.is_sparse() && plan_.encoded.empty() &&
        use_strategy(Strategy::row_masks, plan_.width() > kMostKeyedColumns)) {
      walk_sparse(features, job, take);
    } else if (plan_.fits<std::uint32_t>() && has_floats) {
      walk_in(narrow_, features, has_missing, wanted, job, take, end_batch);
    } else {
      walk_in(wide_, features, has_missing, wanted, job, take, end_batch);
    }
  }

 private:
  template <class Take>
  void walk_sparse(const Features& features, Job& job, const Take& take) const {
    constexpr std::size_t kRows = SparseRows::kMostRows;
    std::vector<SparseRows> parts;
    for (std::size_t first = 0; first < features.rows(); first += kRows) {
      parts.emplace_back(plan_, features.slice(first, std::min(kRows, features.rows() - first)));
    }
    Buffer<std::uint32_t> leaves(features.rows());
    for (std::size_t tree = 0; tree < plan_.trees.size(); ++tree) {
      job.checkpoint();
      for (std::size_t part = 0; part < parts.size(); ++part)
        parts[part].find_leaves(tree, &leaves[part * kRows]);
      take(tree, std::span<const std::uint32_t>(leaves));
    }
  }

  template <class Key>
  void scatter_keys(const Features& features, const KeyBlock<Key>& block) const {
    std::fill_n(block.keys, divide_up(block.rows, kLineRows<Key>) * block.stride,
                sortable_key<Key>(0));
    features.visit_sparse([&](const auto& view) {
      for_each_entry(view, [&](std::size_t row, std::size_t column, auto value) {
        const std::size_t place = plain_place(plan_, column);
        if (place == plan_.plain.size()) return;
        Key* target = block.row(row) + place * kLineRows<Key>;
        const Key key = sortable_key<Key>(static_cast<RealOf<Key>>(value));
        target[block.second_copy] = std::isnan(value) ? 0 : key;
        *target = std::isnan(value) ? kMissingKey<Key> : key;
      });
    });
  }

  template <class Key, class Take, class EndBatch>
  void walk_in(ForestLayout<Key>& layout, const Features& features, bool has_missing,
               const RowSets& wanted, Job& job, const Take& take, const EndBatch& end_batch) const {
    layout.complete(job);
    const std::size_t second_copy = has_missing ? layout.second_copy() : 0;
    const std::size_t stride = second_copy + plan_.width() * kLineRows<Key>;
    Buffer<Key> keys(divide_up(features.rows(), kLineRows<Key>) * stride);
    KeyBlock<Key> block{keys.data(), features.rows(), stride, second_copy};
    if (features.is_sparse()) {
      scatter_keys(features, block);
    } else {
      BAGBLEND_KERNEL(fill_keys<Key>)(features, plan_.plain, block);
    }
    if (!plan_.encoded.empty()) fill_indices(features, block);

    // Enough that the last, deepest walks of a batch are a small part of it.
    constexpr std::size_t kLeavesPerBatch = 8192;
    const std::size_t trees = plan_.trees.size();
    const std::size_t capacity = std::clamp(kLeavesPerBatch, block.rows, block.rows * trees);
    Buffer<std::uint32_t> leaves(capacity + kLineRows<Key>);
    for (std::size_t first = 0; first < trees && block.rows > 0;) {
      if (first > 0) job.checkpoint();
      const std::size_t end = batch_end(first, std::min(trees, first + capacity / block.rows));
      BAGBLEND_KERNEL(find_leaves<Key>)(layout, first, end - first, block, wanted, leaves.data());
      for (const std::uint32_t* found = leaves.data(); first < end; ++first, found += block.rows) {
        take(first, std::span(found, block.rows));
      }
      end_batch(block, end);
    }
  }

  template <class Key>
  void fill_indices(const Features& features, const KeyBlock<Key>& block) const {
    constexpr std::size_t kRows = kLineRows<Key>;
    // Whole lines are walked, so the places after the last row need keys too.
    Key* last_group = block.row((block.rows - 1) / kRows * kRows);
    std::fill(last_group + plan_.plain.size() * kRows, last_group + plan_.width() * kRows, 0);
    features.visit_any([&](const auto& view) {
      for (std::size_t row = 0; row < block.rows; ++row) {
        Key* target = block.row(row) + plan_.plain.size() * kRows;
        for (const auto& [column, size] : plan_.encoded) {
          *target = static_cast<Key>(encoding_index(view(row, column), size));
          target += kRows;
        }
      }
    });
  }

  // A batch has 32-bit node numbers, and ends where the scratch columns start again.
  [[nodiscard]] std::size_t batch_end(std::size_t first, std::size_t limit) const {
    std::size_t end = plan_.encoded.empty() ? limit : first + 1;
    while (end < limit && plan_.scratch_starts[end] > 0) ++end;
    while (!std::in_range<std::uint32_t>(plan_.first_nodes[end] - plan_.first_nodes[first])) --end;
    return end;
  }

  ForestPlan plan_;
  mutable ForestLayout<std::uint32_t> narrow_;
  mutable ForestLayout<std::uint64_t> wide_;
};

}  // namespace bagblend::detail

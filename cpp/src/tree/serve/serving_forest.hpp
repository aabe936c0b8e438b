// A forest in whichever layout suits a block of rows: what its scorer and its router share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tree/serve/forest_layout.hpp"
#include "tree/serve/forest_walk.hpp"

namespace bagblend::detail {

class ServingForest {
 public:
  ServingForest(Ensemble ensemble, Tickets tickets, Job& job)
      : ensemble_(std::move(ensemble)),
        survey_(ensemble_, tickets, job),
        narrow_(ensemble_, survey_),
        wide_(ensemble_, survey_) {}

  [[nodiscard]] const Ensemble& ensemble() const { return ensemble_; }
  [[nodiscard]] std::size_t trees() const { return ensemble_.members.size(); }
  [[nodiscard]] std::size_t nodes() const { return survey_.first_nodes.back(); }
  [[nodiscard]] std::size_t slots() const { return survey_.columns.size(); }

  // Tiles and sums share the second-level cache with one tree.
  [[nodiscard]] std::size_t block_rows() const {
    constexpr std::size_t kBlockBytes = std::size_t{1} << 19U;
    const std::size_t row_bytes = 4 * slots() + 8 * ensemble_.shape.outputs();
    return std::clamp<std::size_t>(kBlockBytes / row_bytes / 64 * 64, 64, 4096);
  }

  // Turns the block into tiles and calls use(layout, tiles).
  template <class Use>
  void with_tiles(const Features& block, bool has_missing, Job& job, const Use& use) const {
    if (survey_.fits_32_bits && block.as<float>() != nullptr) {
      with_tiles_for(narrow_, block, has_missing, job, use);
    } else {
      with_tiles_for(wide_, block, has_missing, job, use);
    }
  }

  // Finds the tickets of a batch of trees at a time. Calls take(tree, tickets) for each tree, and
  // end_batch(next tree), which may drop rows from the tiles, after each batch.
  template <class Key, class Take, class EndBatch>
  void walk(const ForestLayout<Key>& layout, const Tiles<Key>& tiles, const RowSets& wanted,
            Job& job, const Take& take, const EndBatch& end_batch) const {
    // Enough that the last, deepest walks of a batch are a small part of it.
    constexpr std::size_t kTicketsPerBatch = 8192;
    const std::size_t capacity = std::clamp(kTicketsPerBatch, tiles.rows, tiles.rows * trees());
    Buffer<std::uint32_t> tickets(capacity + kTileRows<Key>);
    for (std::size_t first = 0; first < trees() && tiles.rows > 0;) {
      if (first > 0) job.checkpoint();
      const std::size_t end = batch_end(first, capacity / tiles.rows);
      BAGBLEND_KERNEL(find_tickets<Key>)(layout, first, end - first, tiles, wanted, tickets.data());
      for (const std::uint32_t* found = tickets.data(); first < end; ++first, found += tiles.rows) {
        take(first, found);
      }
      end_batch(end);
    }
  }

 private:
  template <class Key, class Use>
  void with_tiles_for(ForestLayout<Key>& layout, const Features& block, bool has_missing, Job& job,
                      const Use& use) const {
    layout.complete(job);
    const std::size_t second_copy = has_missing ? layout.second_copy() : 0;
    const std::size_t stride = second_copy + slots() * kTileRows<Key>;
    Buffer<Key> keys(divide_up(block.rows(), kTileRows<Key>) * stride);
    Tiles<Key> tiles{keys.data(), block.rows(), stride, second_copy};
    BAGBLEND_KERNEL(fill_tiles<Key>)(block, survey_.columns, tiles);
    use(std::as_const(layout), tiles);
  }

  [[nodiscard]] std::size_t batch_end(std::size_t first, std::size_t most_trees) const {
    std::size_t end = std::min(trees(), first + most_trees);
    const auto span = [&] { return survey_.first_nodes[end] - survey_.first_nodes[first]; };
    while (!std::in_range<std::uint32_t>(span())) --end;
    return end;
  }

  Ensemble ensemble_;
  ForestSurvey survey_;
  mutable ForestLayout<std::uint32_t> narrow_;
  mutable ForestLayout<std::uint64_t> wide_;
};

}  // namespace bagblend::detail

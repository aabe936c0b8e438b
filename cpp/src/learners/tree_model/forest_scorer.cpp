// Turns a block into tiles once, finds its tickets for a batch of trees at a time, and adds their
// signals tree by tree, so that a row's sums never depend on its block.
#include "learners/tree_model/forest_scorer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "learners/tree_model/forest_layout.hpp"
#include "learners/tree_model/forest_walk.hpp"
#include "learners/tree_model/stream_in.hpp"

namespace bagblend::detail {
namespace {

// Tiles and sums share the second-level cache with one tree.
constexpr std::size_t kBlockBytes = std::size_t{1} << 19U;
// Enough that the last, deepest walks of a batch are a small part of it.
constexpr std::size_t kTicketsPerBatch = 8192;
// Fewer rows than this are not worth dropping.
constexpr std::size_t kFewestRowsToDrop = 32;

// The rows of a block that more trees could still change. They stay packed at the front of the
// tiles and the sums: a settled row trades places with the last open one.
template <class Key>
class OpenRows {
 public:
  OpenRows(Tiles<Key>& tiles, std::size_t slots, double* sums, std::size_t classes)
      : tiles_(tiles), slots_(slots), sums_(sums), classes_(classes), rows_(tiles.rows) {}

  void drop_leads_above(double margin) {
    for (std::size_t row = tiles_.rows; row-- > 0;) {
      if (lead(row) <= margin) continue;
      const std::size_t last = --tiles_.rows;
      swap_sums(row, last);
      traded_with_.push_back(static_cast<std::uint32_t>(row));
      copy_keys(tiles_.row(last), tiles_.row(row));
      if (tiles_.second_copy != 0) {
        copy_keys(tiles_.row(last) + tiles_.second_copy, tiles_.row(row) + tiles_.second_copy);
      }
    }
  }

  void restore_order() {
    for (std::size_t trade = traded_with_.size(); trade-- > 0;) {
      swap_sums(traded_with_[trade], rows_ - 1 - trade);
    }
  }

 private:
  [[nodiscard]] double lead(std::size_t row) const {
    double first = -std::numeric_limits<double>::infinity();
    double second = first;
    for (const double sum : std::span(sums_ + row * classes_, classes_)) {
      second = std::max(second, std::min(first, sum));
      first = std::max(first, sum);
    }
    return first - second;
  }
  void swap_sums(std::size_t one, std::size_t other) {
    for (std::size_t label = 0; label < classes_; ++label) {
      std::swap(sums_[one * classes_ + label], sums_[other * classes_ + label]);
    }
  }
  void copy_keys(const Key* source, Key* target) const {
    const std::size_t end = slots_ * kTileRows<Key>;
    for (std::size_t offset = 0; offset < end; offset += kTileRows<Key>) {
      target[offset] = source[offset];
    }
  }

  Tiles<Key>& tiles_;
  std::size_t slots_;
  double* sums_;
  std::size_t classes_;
  std::size_t rows_;
  std::vector<std::uint32_t> traded_with_;
};

class ForestScorer final : public Scorer {
 public:
  ForestScorer(const Ensemble& ensemble, Job& job)
      : ensemble_(ensemble),
        survey_(ensemble_, job),
        narrow_(ensemble_, survey_),
        wide_(ensemble_, survey_),
        swings_(trees() + 1) {
    if (ensemble_.shape.classes > 0) {
      ensemble_.members[0]->leaves().emit(0, ensemble_.signal,
                                          [&](std::uint32_t, double amount) { certain_ = amount; });
    }
    for (std::size_t tree = trees(); tree-- > 0;) {
      swings_[tree] = swings_[tree + 1] + std::abs(ensemble_.weights[tree]) * certain_;
    }
    const std::size_t nodes = survey_.first_nodes.back() / trees();
    steps_per_row_ = trees() * static_cast<std::size_t>(std::bit_width(nodes));
  }

  [[nodiscard]] std::size_t block_rows() const override {
    const std::size_t row_bytes = 4 * survey_.columns.size() + 8 * ensemble_.shape.outputs();
    return std::clamp<std::size_t>(kBlockBytes / row_bytes / 64 * 64, 64, 4096);
  }

  [[nodiscard]] double nanoseconds_per_row() const override {
    return 0.5 * static_cast<double>(steps_per_row_ + survey_.columns.size());
  }

  void sum(const Features& block, bool has_missing, Need need, double* sums,
           Job& job) const override {
    if (survey_.fits_32_bits && block.as<float>() != nullptr) {
      sum_with(narrow_, block, has_missing, need, sums, job);
    } else {
      sum_with(wide_, block, has_missing, need, sums, job);
    }
  }

 private:
  [[nodiscard]] std::size_t trees() const { return ensemble_.members.size(); }

  template <class Key>
  void sum_with(ForestLayout<Key>& forest, const Features& block, bool has_missing, Need need,
                double* sums, Job& job) const {
    forest.complete(job);
    const std::size_t rows = block.rows();
    const std::size_t slots = survey_.columns.size();
    const std::size_t second_copy = has_missing ? forest.second_copy() : 0;
    const std::size_t stride = second_copy + slots * kTileRows<Key>;
    Buffer<Key> keys(divide_up(rows, kTileRows<Key>) * stride);
    Tiles<Key> tiles{keys.data(), rows, stride, second_copy};
    BAGBLEND_KERNEL(fill_tiles<Key>)(block, survey_.columns, tiles);
    std::fill_n(sums, rows * ensemble_.shape.outputs(), 0.0);

    const std::size_t capacity = std::clamp(kTicketsPerBatch, rows, rows * trees());
    Buffer<std::uint32_t> tickets(capacity + kTileRows<Key>);
    OpenRows<Key> open(tiles, slots, sums, ensemble_.shape.classes);
    // Dropping a row copies its keys, which shallow trees do not repay.
    const bool may_drop =
        need == Need::winner && rows >= kFewestRowsToDrop && steps_per_row_ > 16 * slots;
    std::size_t next_drop = 0;
    for (std::size_t first = 0; first < trees() && tiles.rows > 0;) {
      if (first > 0) job.checkpoint();
      const std::size_t end = batch_end(first, capacity / tiles.rows);
      BAGBLEND_KERNEL(find_tickets<Key>)(forest, first, end - first, tiles, tickets.data());
      for (const std::uint32_t* found = tickets.data(); first < end; ++first, found += tiles.rows) {
        add_signals(first, forest.tree(first).table, {found, tiles.rows}, sums);
      }
      if (may_drop && end >= next_drop && end < trees() && 2 * swings_[end] < swings_[0]) {
        open.drop_leads_above(swings_[end] + rounding_margin());
        next_drop = end + trees() / 16;
      }
    }
    open.restore_order();
  }

  [[nodiscard]] std::size_t batch_end(std::size_t first, std::size_t most_trees) const {
    std::size_t end = std::min(trees(), first + most_trees);
    const auto nodes = [&] { return survey_.first_nodes[end] - survey_.first_nodes[first]; };
    while (!std::in_range<std::uint32_t>(nodes())) --end;
    return end;
  }

  // Covers the rounding of two sums and of the swings, with room for the link that follows.
  [[nodiscard]] double rounding_margin() const {
    return swings_[0] * 0x1p-48 * static_cast<double>(trees());
  }

  void add_signals(std::size_t tree, const std::vector<double>& table,
                   std::span<const std::uint32_t> tickets, double* sums) const {
    const std::size_t outputs = ensemble_.shape.outputs();
    if (!table.empty()) {
      stream_in(std::as_bytes(std::span(table)), tickets.size() / 8);
      BAGBLEND_KERNEL(add_table_rows)(tickets, table.data(), outputs, sums);
      return;
    }
    const double weight = ensemble_.weights[tree];
    const double certain = weight * certain_;
    for (const std::uint32_t leaf : tickets) {
      if (leaf < outputs) [[likely]] {
        sums[leaf] += certain;
      } else {
        ensemble_.members[tree]->leaves().emit(
            leaf, ensemble_.signal,
            [&](std::uint32_t label, double amount) { sums[label] += weight * amount; });
      }
      sums += outputs;
    }
  }

  Ensemble ensemble_;
  ForestSurvey survey_;
  mutable ForestLayout<std::uint32_t> narrow_;
  mutable ForestLayout<std::uint64_t> wide_;
  // The signal of a leaf that is certain of its class, which no other leaf exceeds.
  double certain_ = 0;
  // The most that the trees from each on can change a lead.
  std::vector<double> swings_;
  std::size_t steps_per_row_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> compile_forest(const Ensemble& ensemble, Job& job) {
  return std::make_unique<ForestScorer>(ensemble, job);
}

}  // namespace bagblend::detail

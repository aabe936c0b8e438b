// Turns a block into tiles once, finds its tickets for a batch of trees at a time, and adds their
// signals tree by tree, so that a row's sums never depend on its block.
#include "tree/serve/forest_scorer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "tree/serve/serving_forest.hpp"
#include "tree/serve/stream_in.hpp"

namespace bagblend::detail {
namespace {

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
      : forest_(ensemble, Tickets::quickest_to_sum, job),
        outputs_(ensemble.shape.outputs()),
        swings_(trees() + 1),
        steps_per_row_(trees() *
                       static_cast<std::size_t>(std::bit_width(forest_.nodes() / trees()))) {
    if (ensemble.shape.classes > 0) certain_ = Leaves::amount(1, ensemble.signal);
    for (std::size_t tree = trees(); tree-- > 0;) {
      swings_[tree] = swings_[tree + 1] + std::abs(ensemble.weights[tree]) * certain_;
    }
  }

  [[nodiscard]] std::size_t block_rows() const override { return forest_.block_rows(); }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 0.5 * static_cast<double>(steps_per_row_ + forest_.slots());
  }

  void sum(const Features& block, bool has_missing, Need need, double* sums,
           Job& job) const override {
    std::fill_n(sums, block.rows() * outputs_, 0.0);
    forest_.with_tiles(block, has_missing, job, [&](const auto& layout, auto& tiles) {
      sum_tiles(layout, tiles, need, sums, job);
    });
  }

 private:
  [[nodiscard]] std::size_t trees() const { return forest_.trees(); }

  template <class Key>
  void sum_tiles(const ForestLayout<Key>& layout, Tiles<Key>& tiles, Need need, double* sums,
                 Job& job) const {
    OpenRows<Key> open(tiles, forest_.slots(), sums, outputs_);
    // Dropping a row copies its keys, which shallow trees do not repay.
    const bool may_drop = need == Need::winner && tiles.rows >= kFewestRowsToDrop &&
                          steps_per_row_ > 16 * forest_.slots();
    std::size_t next_drop = 0;
    const auto add_tree = [&](std::size_t tree, const std::uint32_t* tickets) {
      add_signals(tree, layout.tree(tree).table, {tickets, tiles.rows}, sums);
    };
    const auto drop_settled_rows = [&](std::size_t end) {
      if (may_drop && end >= next_drop && end < trees() && 2 * swings_[end] < swings_[0]) {
        open.drop_leads_above(swings_[end] + rounding_margin());
        next_drop = end + trees() / 16;
      }
    };
    forest_.walk(layout, tiles, {}, job, add_tree, drop_settled_rows);
    open.restore_order();
  }

  // Covers the rounding of two sums and of the swings, with room for the link that follows.
  [[nodiscard]] double rounding_margin() const {
    return swings_[0] * 0x1p-48 * static_cast<double>(trees());
  }

  void add_signals(std::size_t tree, const std::vector<double>& table,
                   std::span<const std::uint32_t> tickets, double* sums) const {
    const Ensemble& ensemble = forest_.ensemble();
    const std::size_t outputs = outputs_;
    if (!table.empty()) {
      stream_in(std::as_bytes(std::span(table)), tickets.size() / 8);
      BAGBLEND_KERNEL(add_table_rows)(tickets, table.data(), outputs, sums);
      return;
    }
    const double weight = ensemble.weights[tree];
    const double certain = weight * certain_;
    for (const std::uint32_t leaf : tickets) {
      if (leaf < outputs) [[likely]] {
        sums[leaf] += certain;
      } else {
        ensemble.members[tree]->leaves().emit_code(
            leaf, ensemble.signal,
            [&](std::uint32_t label, double amount) { sums[label] += weight * amount; });
      }
      sums += outputs;
    }
  }

  ServingForest forest_;
  std::size_t outputs_;
  // The signal of a leaf that is certain of its class, which no other leaf exceeds.
  double certain_ = 0;
  // The most that the trees from each on can change a lead.
  std::vector<double> swings_;
  std::size_t steps_per_row_;
};

}  // namespace

std::unique_ptr<Scorer> compile_forest(const Ensemble& ensemble, Job& job) {
  return std::make_unique<ForestScorer>(ensemble, job);
}

}  // namespace bagblend::detail

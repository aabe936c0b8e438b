// Adds up the signals of a compiled forest's leaves tree by tree, as the plain scorer does.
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

#include "runtime/strategy.hpp"
#include "tree/serve/compiled_forest.hpp"
#include "tree/serve/stream_in.hpp"

namespace bagblend::detail {
namespace {

// Keeps the rows that more trees could still change at the front of the keys and the sums: a row
// whose winner is settled trades places with the last open one.
class OpenRows {
 public:
  OpenRows(double* sums, std::size_t rows, std::size_t classes)
      : sums_(sums), rows_(rows), classes_(classes) {}

  // Moves the keys of the block's first `columns`.
  template <class Key>
  void drop_leads_above(double margin, KeyBlock<Key>& block, std::size_t columns) {
    for (std::size_t row = block.rows; row-- > 0;) {
      if (lead(row) <= margin) continue;
      const std::size_t last = --block.rows;
      swap_sums(row, last);
      traded_with_.push_back(static_cast<std::uint32_t>(row));
      const auto copy_keys = [&, source = block.row(last),
                              target = block.row(row)](std::size_t at) {
        for (const std::size_t end = at + columns * kLineRows<Key>; at < end;
             at += kLineRows<Key>) {
          target[at] = source[at];
        }
      };
      copy_keys(0);
      if (block.second_copy != 0) copy_keys(block.second_copy);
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
    std::swap_ranges(sums_ + one * classes_, sums_ + (one + 1) * classes_,
                     sums_ + other * classes_);
  }

  double* sums_;
  std::size_t rows_;
  std::size_t classes_;
  std::vector<std::uint32_t> traded_with_;
};

// A table of (leaves, outputs) weighted signals spares a branch that would be mispredicted, but
// adds a zero for each absent class. Empty where that would not pay.
std::vector<double> tabulate(const Leaves& leaves, const WeightedMembers& terms, double weight) {
  const std::size_t outputs = terms.shape.outputs();
  std::size_t uncertain = 0;
  for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) uncertain += !leaves.is_certain(leaf);
  const std::size_t most_outputs = leaves.size() <= 256 ? 256 : 32;
  if (!use_strategy(Strategy::leaf_tables,
                    8 * uncertain >= leaves.size() && outputs <= most_outputs)) {
    return {};
  }
  std::vector<double> table(leaves.size() * outputs);
  for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    leaves.emit(leaf, terms.signal, [&](std::size_t output, double amount) {
      table[leaf * outputs + output] = weight * amount;
    });
  }
  return table;
}

using Tables = std::vector<std::vector<double>>;

class ForestScorer final : public Scorer {
 public:
  ForestScorer(const WeightedMembers& terms, ForestPlan plan, Tables tables)
      : terms_(terms),
        trees_(terms.members.size()),
        outputs_(terms.shape.outputs()),
        steps_per_row_(trees_ * static_cast<std::size_t>(std::bit_width(plan.nodes() / trees_))),
        certain_(terms.signal.amount(1)),
        forest_(std::move(plan)),
        tables_(std::move(tables)),
        swings_(trees_ + 1) {
    for (std::size_t tree = trees_; tree-- > 0;) {
      swings_[tree] = swings_[tree + 1] + std::abs(terms.weights[tree]) * certain_;
    }
  }

  [[nodiscard]] std::size_t block_rows() const override { return forest_.block_rows(outputs_); }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 0.5 * static_cast<double>(steps_per_row_ + forest_.plan().width());
  }

  void sum(const Features& block, bool has_missing, Need need, double* sums,
           Job& job) const override {
    std::fill_n(sums, block.rows() * outputs_, 0.0);
    // Dropping a row copies its keys, which a few rows or shallow trees do not repay.
    const std::size_t columns = forest_.plan().first_scratch();
    const bool drops_rows =
        need == Need::winner &&
        use_strategy(Strategy::early_exit, block.rows() >= 32 && steps_per_row_ > 16 * columns);
    OpenRows open(sums, block.rows(), outputs_);
    std::size_t next_drop = 0;
    const auto add_tree = [&](std::size_t tree, std::span<const std::uint32_t> leaves) {
      add_signals(tree, leaves, sums);
    };
    const auto drop_settled_rows = [&](auto& keys, std::size_t end) {
      if (drops_rows && end >= next_drop && end < trees_ && 2 * swings_[end] < swings_[0]) {
        open.drop_leads_above(swings_[end] + rounding_margin(), keys, columns);
        next_drop = end + trees_ / 16;
      }
    };
    forest_.walk(block, has_missing, {}, job, add_tree, drop_settled_rows);
    open.restore_order();
  }

 private:
  // Covers the rounding of two sums and of the swings, with room for the link that follows.
  [[nodiscard]] double rounding_margin() const {
    return swings_[0] * 0x1p-48 * static_cast<double>(trees_);
  }

  void add_signals(std::size_t tree, std::span<const std::uint32_t> reached, double* sums) const {
    const std::size_t outputs = outputs_;
    if (const std::span<const double> table = tables_[tree]; !table.empty()) {
      stream_in(std::as_bytes(table), reached.size() / 8);
      BAGBLEND_KERNEL(add_table_rows)(reached, table.data(), outputs, sums);
      return;
    }
    const auto classes = static_cast<std::uint32_t>(terms_.shape.classes);
    const double weight = terms_.weights[tree];
    const double certain = weight * certain_;
    for (const std::uint32_t report : reached) {
      if (report < classes) [[likely]] {
        sums[report] += certain;
      } else {
        terms_.members[tree]->leaves().emit(
            report - classes, terms_.signal,
            [&](std::uint32_t output, double amount) { sums[output] += weight * amount; });
      }
      sums += outputs;
    }
  }

  const WeightedMembers& terms_;
  std::size_t trees_;
  std::size_t outputs_;
  std::size_t steps_per_row_;
  // The signal of a leaf that is certain of its class, which no other leaf exceeds.
  double certain_;
  CompiledForest forest_;
  Tables tables_;
  // The most that the trees from each on can change a lead.
  std::vector<double> swings_;
};

}  // namespace

std::unique_ptr<Scorer> make_forest_scorer(const WeightedMembers& terms, ForestPlan plan,
                                           Job& job) {
  Tables tables(plan.trees.size());
  job.for_each(tables.size(), static_cast<double>(plan.nodes()), [&](std::size_t tree, auto) {
    tables[tree] = tabulate(plan.trees[tree]->leaves(), terms, terms.weights[tree]);
    plan.reports_classes[tree] = tables[tree].empty();
  });
  return std::make_unique<ForestScorer>(terms, std::move(plan), std::move(tables));
}

}  // namespace bagblend::detail

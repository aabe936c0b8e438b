// The same stumps from the tree trainer, one at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "bagblend/criterion.hpp"
#include "tree/train/tree_trainer.hpp"

namespace bagblend::detail {

inline std::unique_ptr<TreeTrainer> make_single_trainer(
    Criterion criterion, const Training& training, std::span<const std::uint32_t> columns = {}) {
  return make_tree_trainer({.criterion = criterion, .max_depth = 1}, training, columns);
}

// Makes such trainers on demand, for many threads. Each ranks its columns first, which is slow.
class SingleTrainers {
 public:
  SingleTrainers(Criterion criterion, const Training& training)
      : criterion_(criterion), training_(training) {}

  TreeTrainer& for_any_column() {
    const std::scoped_lock lock(mutex_);
    if (!whole_) whole_ = make_single_trainer(criterion_, training_);
    return *whole_;
  }

  // The columns may repeat, in any order. Bags tend to agree on a few, so those are ranked apart,
  // until that has cost half as much as ranking them all.
  TreeTrainer& for_columns(std::vector<std::uint32_t> columns) {
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    std::unique_lock lock(mutex_);
    for (const Narrow& narrow : narrow_) {
      if (std::ranges::includes(narrow.columns, columns)) return *narrow.trainer;
    }
    ranked_ += columns.size();
    if (whole_ || 2 * ranked_ > training_.features.columns() || narrow_.size() == kMostNarrow) {
      lock.unlock();
      return for_any_column();
    }
    narrow_.push_back({columns, make_single_trainer(criterion_, training_, columns)});
    return *narrow_.back().trainer;
  }

 private:
  // Each has its own workspaces.
  static constexpr std::size_t kMostNarrow = 2;

  struct Narrow {
    std::vector<std::uint32_t> columns;
    std::unique_ptr<TreeTrainer> trainer;
  };

  Criterion criterion_;
  const Training& training_;
  std::mutex mutex_;
  std::size_t ranked_ = 0;
  std::vector<Narrow> narrow_;
  std::unique_ptr<TreeTrainer> whole_;
};

}  // namespace bagblend::detail

#include "tree/train/columns/sparse_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "data/sortable_key.hpp"
#include "tree/train/columns/value_ranks.hpp"

namespace bagblend::detail {
namespace {

struct Entry {
  double value;
  std::uint32_t row;
  // In the arrays of the features.
  std::uint32_t place;
};

constexpr std::uint32_t kZeros = ~0U;

// Sorts one column's entries, among which one of row kZeros may stand for all the zeros.
class ColumnRanker {
 public:
  std::span<const std::uint32_t> rank(std::span<Entry> entries) {
    const auto key = [](const Entry& entry) {
      return std::isnan(entry.value) ? ~std::uint64_t{0} : sortable_key<std::uint64_t>(entry.value);
    };
    std::ranges::sort(entries, {},
                      [&](const Entry& entry) { return std::pair(key(entry), entry.row); });
    order_.resize(entries.size());
    std::iota(order_.begin(), order_.end(), 0U);
    below_.clear();
    for (std::size_t at = 0; at < entries.size() && !std::isnan(entries[at].value); ++at) {
      below_.push_back(at == 0 ? 0 : below_.back() + (entries[at].value != entries[at - 1].value));
    }
    ranks_.resize(entries.size());
    rank_by_value(
        {0, order_, below_, {}}, [&](std::uint32_t at) { return entries[at].value; },
        ranks_.data());
    return ranks_;
  }

  std::vector<Entry> column;

 private:
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> below_;
  std::vector<std::uint32_t> ranks_;
};

}  // namespace

SparseTable::SparseTable(const Features& features, Job& job) : columns_(features.columns() + 1) {
  features.visit_sparse([&](const auto& view) { rank_columns(view, job); });
}

template <class T>
void SparseTable::rank_columns(const SparseView<T>& view, Job& job) {
  const auto end = static_cast<std::size_t>(view.starts[view.rows]);
  // The values are read once, since another thread may be writing them.
  std::vector<Entry> stored;
  stored.reserve(end - view.starts[0]);
  for (std::uint32_t row = 0; row < view.rows; ++row) {
    for (std::int32_t at = view.starts[row]; at < view.starts[row + 1]; ++at) {
      const double value = view.values[at];
      if (value == 0) continue;
      stored.push_back({value, row, static_cast<std::uint32_t>(at)});
      ++columns_[view.indices[at]].start;
    }
  }
  std::uint32_t total = 0;
  for (Column& column : columns_) column.start = total += column.start;
  // Filling each column from its end leaves `start` at its start.
  Buffer<std::uint32_t> grouped(total);
  for (std::uint32_t index = total; index-- > 0;) {
    grouped[--columns_[view.indices[stored[index].place]].start] = index;
  }

  by_column_.resize(total);
  row_ranks_.resize(end);
  by_row_ = {row_ranks_.data(), view.indices, view.starts, view.rows, view.columns};
  PerWorker<ColumnRanker> rankers(job);
  const auto rank_column = [&](std::size_t index, ColumnRanker& ranker) {
    std::vector<Entry>& entries = ranker.column;
    entries.clear();
    for (std::uint32_t at = columns_[index].start; at < columns_[index + 1].start; ++at) {
      entries.push_back(stored[grouped[at]]);
    }
    if (entries.size() < view.rows) entries.push_back({0, kZeros, 0});
    const std::span<const std::uint32_t> ranks = ranker.rank(entries);
    Keyed* next = by_column_.data() + columns_[index].start;
    for (std::size_t at = 0; at < entries.size(); ++at) {
      if (entries[at].row == kZeros) {
        columns_[index].zero_rank = ranks[at];
      } else {
        *next++ = keyed(ranks[at], entries[at].row);
        row_ranks_[entries[at].place] = ranks[at];
      }
    }
  };
  const std::size_t block = divide_up(view.columns, 64 * job.threads());
  job.for_each_block(view.columns, block, 50.0 * total,
                     [&](std::size_t first, std::size_t count, std::size_t worker) {
                       for (std::size_t index = first; index < first + count; ++index) {
                         if (!column(index).empty()) rank_column(index, rankers.get(worker));
                       }
                     });
}

}  // namespace bagblend::detail
